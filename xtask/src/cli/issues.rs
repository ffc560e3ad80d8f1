//! Prints planning issues, for the commands that write no report.

use crate::base::output::note;
use crate::base::text;
use crate::plan::PlanningIssue;
use crate::report::{Actions, Annotation, Issue};
use crate::workspace::Workspace;

/// Prints the issues that no known failure covers.
pub fn show_issues(workspace: &Workspace, issues: &[PlanningIssue]) {
    show_issues_and_annotate(workspace, issues, Vec::new());
}

/// The same as [`show_issues`]. Under GitHub Actions, the issues compete with `more` for the annotations.
pub fn show_issues_and_annotate(workspace: &Workspace, issues: &[PlanningIssue], more: Vec<Annotation>) {
    let mut annotations = Vec::new();
    for issue in issues.iter().filter(|issue| workspace.excuse(issue).is_none()) {
        annotations.push(Annotation::of_issue(Issue::new(issue, None)));
        note(format!("error: {}\n", text::printable(&issue.diagnostic.to_string())));
    }
    annotations.extend(more);
    if let Some(actions) = Actions::detect(&workspace.project.root) {
        actions.commands(annotations).into_iter().for_each(note);
    }
}
