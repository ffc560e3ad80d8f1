//! Failures as GitHub Actions' annotations, which it shows beside the line in a pull request.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::summary::alike;
use super::{Issue, Report, failure};
use crate::base::{Key, SourceLine, files, text};

/// GitHub shows this many errors of one step, and drops the rest without a word.
const MOST_SHOWN: usize = 10;
/// A message may have 64 KiB.
const MESSAGE_LINES: usize = 200;

pub struct Annotation {
    pub testset: String,
    pub title: String,
    pub source: Option<SourceLine>,
    pub message: String,
}

pub struct Actions {
    /// The project's root, from the repository's.
    prefix: PathBuf,
}

fn escaped(text: &str) -> String {
    text::printable(text).replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    escaped(text).replace(':', "%3A").replace(',', "%2C")
}

impl Actions {
    /// `None` anywhere else.
    pub fn detect(root: &Path) -> Option<Self> {
        std::env::var_os("GITHUB_ACTIONS").filter(|value| value == "true")?;
        let checkout = std::env::var_os("GITHUB_WORKSPACE").and_then(|path| Path::new(&path).canonicalize().ok());
        Some(Self {
            prefix: checkout.and_then(|checkout| root.strip_prefix(checkout).ok()).unwrap_or(Path::new("")).into(),
        })
    }

    /// The runner obeys commands anywhere in a log, and `text` may hold what a kernel printed.
    pub fn as_text(text: &str) -> String {
        let token = Key::of(text);
        format!("::stop-commands::{token}\n{text}\n::{token}::")
    }

    fn command(&self, annotation: &Annotation) -> String {
        let place = annotation.source.as_ref().map_or(String::new(), |SourceLine { file, line }| {
            format!("file={},line={line},", property(&files::join(&self.prefix, file).to_string_lossy()))
        });
        let message = text::head(&annotation.message, MESSAGE_LINES);
        format!("::error {place}title={}::{}", property(&annotation.title), escaped(&message))
    }

    /// The commands for as many annotations as GitHub shows. Each testset gets one before any gets its second, and
    /// the last counts those that are left out.
    pub fn commands(&self, annotations: Vec<Annotation>) -> Vec<String> {
        let mut seen: HashMap<&str, usize> = HashMap::new();
        let mut ranked: Vec<(usize, &Annotation)> = Vec::new();
        for annotation in &annotations {
            let earlier = seen.entry(&annotation.testset).or_default();
            ranked.push((*earlier, annotation));
            *earlier += 1;
        }
        ranked.sort_by_key(|(earlier, _)| *earlier);
        let left_out = if ranked.len() > MOST_SHOWN { ranked.split_off(MOST_SHOWN - 1) } else { Vec::new() };
        let mut commands: Vec<String> = ranked.iter().map(|(_, annotation)| self.command(annotation)).collect();
        if !left_out.is_empty() {
            commands.push(self.command(&Annotation {
                testset: String::new(),
                title: format!("{} more failures are in the log", left_out.len()),
                source: None,
                message: text::join(left_out.iter().map(|(_, annotation)| &annotation.title), "\n"),
            }));
        }
        commands
    }
}

impl Annotation {
    pub fn of_issue(issue: Issue) -> Self {
        Self { title: issue.testset.clone(), testset: issue.testset, source: issue.source, message: issue.message }
    }

    /// One for each planning issue, and then one for each group of cases that fail alike, the largest first.
    pub fn of_report(report: &Report) -> Vec<Self> {
        let issues = report.planning_issues.iter().filter(|issue| issue.known_failure.is_none());
        let mut groups = alike(report);
        groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
        let cases = groups.into_iter().map(|group| Self {
            testset: group[0].testset.clone(),
            title: format!("{} on {}: {}", group[0].function, report.platform, text::count(group.len(), "case")),
            source: group[0].findings.iter().find_map(|finding| finding.source.clone()),
            message: failure::block(report, group[0]),
        });
        issues.cloned().map(Self::of_issue).chain(cases).collect()
    }
}
