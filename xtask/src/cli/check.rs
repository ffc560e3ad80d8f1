//! `list` and `check`: the commands that stop short of running.

use super::args::SelectArgs;
use super::exit::Exit;
use super::output::{self, note, say};
use super::rerun;
use super::test::observed_warnings;
use super::workspace::{Purpose, Workspace};
use crate::base::{Finding, Result, interrupt, text};
use crate::plan::{Plan, Test};
use crate::report::{Actions, Annotation, Issue};

pub fn exit_for(workspace: &Workspace, plan: &Plan, has_failure: bool) -> Exit {
    match interrupt::signal() {
        Some(signal) => Exit::Interrupted(signal),
        None if has_failure || plan.issues.iter().any(|issue| workspace.excuse(issue).is_none()) => Exit::Failed,
        None if plan.tests.is_empty() && !plan.others_have_work => Exit::NothingRan,
        None => Exit::Success,
    }
}

pub fn show_issues(workspace: &Workspace, plan: &Plan) {
    show_issues_and_annotate(workspace, plan, Vec::new());
}

/// Under GitHub Actions, the issues compete with `more` for the annotations that are shown.
fn show_issues_and_annotate(workspace: &Workspace, plan: &Plan, more: Vec<Annotation>) {
    let mut annotations = Vec::new();
    for issue in plan.issues.iter().filter(|issue| workspace.excuse(issue).is_none()) {
        annotations.push(Annotation::of_issue(Issue::new(issue, None)));
        note(format!("error: {}\n", text::printable(&issue.diagnostic.to_string())));
    }
    annotations.extend(more);
    if let Some(actions) = Actions::detect(&workspace.project.root) {
        actions.commands(annotations).into_iter().for_each(note);
    }
}

pub fn list(args: &SelectArgs) -> Result<Exit> {
    let args = &rerun::selection(args)?;
    let workspace = Workspace::open(&args.paths, &args.setup)?;
    let (plan, _) = workspace.plan(args, None)?;
    let mut ids = plan.tests.iter().flat_map(|test| test.cases.iter().map(|case| test.case_id(case)));
    output::data(|out| ids.try_for_each(|id| writeln!(out, "{id}")))?;
    show_issues(&workspace, &plan);
    Ok(exit_for(&workspace, &plan, false))
}

pub fn check(args: &SelectArgs) -> Result<Exit> {
    let args = &rerun::selection(args)?;
    let workspace = Workspace::open(&args.paths, &args.setup)?;
    let (mut plan, _) = workspace.plan(args, None)?;
    workspace.require_tools(&plan, Purpose::Check)?;
    super::commands::catch_signals()?;
    let (programs, compiled) = workspace.build(&mut plan)?;
    for warning in observed_warnings(&plan.warnings, &programs.warnings).warnings {
        text::warn(&warning);
    }
    let has_headers = |test: &Test| !test.testset.info().sources.headers.is_empty();
    if (!workspace.project.library.headers.is_empty() || plan.tests.iter().any(has_headers))
        && let Err(why) = crate::headers::require_libclang()
    {
        text::warn(&format!("no testset was held against its prototype: {}", why.summary()));
    }
    let mut failures: Vec<(&Finding, Vec<&Test>)> = Vec::new();
    let of_kernels =
        programs.tests.iter().enumerate().filter_map(|(index, built)| Some((index, built.as_ref()?.as_ref().err()?)));
    let mut broken = std::collections::HashSet::new();
    for (index, finding) in of_kernels.chain(programs.stepped.failures()).filter(|(index, _)| broken.insert(*index)) {
        let test = &plan.tests[index];
        match failures.iter_mut().find(|(known, _)| known.detail == finding.detail && known.message == finding.message)
        {
            Some((_, tests)) => tests.push(test),
            None => failures.push((finding, vec![test])),
        }
    }
    let mut annotations = Vec::new();
    let mut blocks = Vec::new();
    for (finding, tests) in &failures {
        let detail = text::indent(finding.detail.as_deref().unwrap_or(""), 4)
            + &finding.source.as_ref().map_or(String::new(), |source| format!("\n  at {source}"));
        let more =
            if tests.len() > 1 { format!(" and {}", text::count(tests.len() - 1, "more test")) } else { String::new() };
        annotations.push(Annotation {
            testset: tests[0].testset.info().id.clone(),
            title: tests[0].name(),
            source: finding.source.clone(),
            message: format!("{}\n{detail}", finding.message),
        });
        blocks.push(text::printable(&format!("ERROR {}{more}\n  {}\n{detail}\n", tests[0].name(), finding.message)));
    }
    show_issues_and_annotate(&workspace, &plan, annotations);
    blocks.into_iter().for_each(say);
    let built = plan.tests.iter().filter(|test| test.has_work_of(test.testset.info().kind)).count() - broken.len();
    let (tests, cases) = (text::count(plan.tests.len(), "test"), text::count(plan.case_count(), "case"));
    say(format!(
        "built {built} of {tests} with {cases} for {}; compiled {}",
        workspace.platform.name,
        text::count(compiled, "file")
    ));
    Ok(exit_for(&workspace, &plan, !failures.is_empty()))
}
