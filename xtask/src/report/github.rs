//! Failures as GitHub Actions' annotations, which it shows beside the line in a pull request.

use std::path::{Path, PathBuf};

use super::summary::alike;
use super::{Report, failure};
use crate::base::{Key, files, text};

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

    /// `source` is `file:line`.
    pub fn error(&self, title: &str, source: Option<&str>, message: &str) -> String {
        let place = source.and_then(|source| source.rsplit_once(':')).filter(|(_, line)| line.parse::<u32>().is_ok());
        let place = place.map_or(String::new(), |(file, line)| {
            format!("file={},line={line},", property(&files::join(&self.prefix, file).to_string_lossy()))
        });
        format!("::error {place}title={}::{}", property(title), escaped(message))
    }

    /// One for each planning issue, and for each group of cases that fail alike.
    pub fn annotations(&self, report: &Report) -> Vec<String> {
        let issues = report.planning_issues.iter().filter(|issue| issue.known_failure.is_none());
        let issues = issues.map(|issue| self.error(&issue.testset, issue.source.as_deref(), &issue.message));
        let cases = alike(report).into_iter().map(|group| {
            let source = group[0].findings.iter().find_map(|finding| finding.source.as_deref());
            let title = format!("{} on {}: {}", group[0].function, report.platform, text::count(group.len(), "case"));
            self.error(&title, source, &failure::block(report, group[0]))
        });
        issues.chain(cases).collect()
    }
}
