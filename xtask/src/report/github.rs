//! Turns failures into annotations of GitHub Actions, which GitHub shows beside the line in a pull request.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::grouping::alike_failures;
use super::{Issue, Report, failure_block};
use crate::base::{Key, SourceLine, files, text};
use crate::exec::CaseResult;

/// GitHub shows this many errors of one step, and drops the rest without a word.
const MOST_SHOWN: usize = 10;
/// A message may have 64 KiB.
const MESSAGE_LINES: usize = 200;

/// One error for GitHub to show.
pub struct Annotation {
    pub testset: String,
    pub title: String,
    pub source: Option<SourceLine>,
    pub message: String,
}

/// The job of GitHub Actions in which this process runs.
pub struct Actions {
    /// The path of the project's root within the repository.
    pub(super) root_in_repository: PathBuf,
}

fn escape_message(text: &str) -> String {
    text::printable(text).replace('%', "%25").replace('\n', "%0A")
}

fn escape_property(text: &str) -> String {
    escape_message(text).replace(':', "%3A").replace(',', "%2C")
}

impl Actions {
    /// Gives `None` outside GitHub Actions.
    pub fn detect(root: &Path) -> Option<Self> {
        if std::env::var_os("GITHUB_ACTIONS")? != "true" {
            return None;
        }
        Some(Self { root_in_repository: path_in_checkout(root).unwrap_or_default() })
    }

    /// Wraps text so that the runner only shows it. The runner obeys commands anywhere in a log, and `text` may hold
    /// what a kernel printed.
    pub fn as_text(text: &str) -> String {
        let token = Key::of(text);
        format!("::stop-commands::{token}\n{text}\n::{token}::")
    }

    /// The commands for as many annotations as GitHub shows. The last command counts those that are left out.
    pub fn commands(&self, annotations: Vec<Annotation>) -> Vec<String> {
        let mut shown = in_turns_by_testset(annotations);
        if shown.len() > MOST_SHOWN {
            let left_out = shown.split_off(MOST_SHOWN - 1);
            shown.push(Annotation::of_left_out(&left_out));
        }
        shown.iter().map(|annotation| self.command(annotation)).collect()
    }

    fn command(&self, annotation: &Annotation) -> String {
        let mut properties = Vec::new();
        if let Some(SourceLine { file, line }) = &annotation.source {
            let path = files::join(&self.root_in_repository, file);
            properties.push(format!("file={}", escape_property(&path.to_string_lossy())));
            properties.push(format!("line={line}"));
        }
        properties.push(format!("title={}", escape_property(&annotation.title)));
        let message = text::head(&annotation.message, MESSAGE_LINES);
        format!("::error {}::{}", properties.join(","), escape_message(&message))
    }
}

fn path_in_checkout(path: &Path) -> Option<PathBuf> {
    let checkout = PathBuf::from(std::env::var_os("GITHUB_WORKSPACE")?).canonicalize().ok()?;
    Some(path.strip_prefix(checkout).ok()?.to_owned())
}

/// Orders annotations so that each testset gets one before any gets its second.
fn in_turns_by_testset(annotations: Vec<Annotation>) -> Vec<Annotation> {
    let mut next_turns: HashMap<String, usize> = HashMap::new();
    let mut with_turns = Vec::new();
    for annotation in annotations {
        let turn = next_turns.entry(annotation.testset.clone()).or_default();
        with_turns.push((*turn, annotation));
        *turn += 1;
    }
    with_turns.sort_by_key(|(turn, _)| *turn);
    with_turns.into_iter().map(|(_, annotation)| annotation).collect()
}

impl Annotation {
    pub fn of_issue(issue: Issue) -> Self {
        Self { title: issue.testset.clone(), testset: issue.testset, source: issue.source, message: issue.message }
    }

    /// An annotation for each planning issue, and then for each group of cases that fail alike, the largest group first.
    pub fn of_report(report: &Report) -> Vec<Self> {
        let mut annotations: Vec<Self> = report.unexcused_issues().cloned().map(Self::of_issue).collect();
        let mut groups = alike_failures(report);
        groups.sort_by_key(|group| Reverse(group.len()));
        annotations.extend(groups.iter().map(|group| Self::of_group(report, group)));
        annotations
    }

    fn of_group(report: &Report, group: &[&CaseResult]) -> Self {
        let first = group[0];
        Self {
            testset: first.testset.clone(),
            title: format!("{} on {}: {}", first.function, report.platform, text::count(group.len(), "case")),
            source: first.findings.iter().find_map(|finding| finding.source.clone()),
            message: failure_block(report, first),
        }
    }

    fn of_left_out(left_out: &[Self]) -> Self {
        Self {
            testset: String::new(),
            title: format!("{} more failures are in the log", left_out.len()),
            source: None,
            message: text::join(left_out.iter().map(|annotation| &annotation.title), "\n"),
        }
    }
}
