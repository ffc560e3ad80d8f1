//! The text that shows one case: what went wrong, where, and the command to see it again.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Report;
use crate::base::text;
use crate::exec::CaseResult;
use crate::judge::Status;

/// A block shows this many lines of what the case printed.
const OUTPUT_LINES: usize = 20;

/// How to run one of this run's cases by itself.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Again {
    /// The program is `cargo xtask` or `crosscheck`.
    pub program: String,
    /// The paths, and every flag that shaped the cases.
    pub args: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tflags: Option<String>,
}

impl Again {
    /// The command, quoted for a shell.
    pub fn command(&self, case: &CaseResult) -> String {
        self.command_line(&["test"], &["--case", case.id.as_str()])
    }

    /// The command that profiles the case `id`, with one more flag.
    pub fn profile_command(&self, id: &str, flag: &str, path: &Path) -> String {
        self.command_line(&["profile", id], &[flag, &path.to_string_lossy()])
    }

    fn command_line(&self, first_words: &[&str], last_words: &[&str]) -> String {
        let words = [first_words, &Vec::from_iter(self.args.iter().map(String::as_str)), last_words].concat();
        let command = format!("{} {}", self.program, text::join(words.into_iter().map(text::shell_word), " "));
        match &self.tflags {
            Some(flags) => format!("TFLAGS={} {command}", text::shell_word(flags)),
            None => command,
        }
    }
}

fn label(status: Status) -> &'static str {
    match status {
        Status::Passed => "PASS",
        Status::Failed => "FAIL",
        Status::Crashed => "CRASH",
        Status::TimedOut => "TIMEOUT",
        Status::Error => "ERROR",
        Status::Skipped => "SKIP",
        Status::KnownFailure => "KNOWN",
    }
}

/// Shows a case's status, its findings and what it printed. Only a case that fails the run gets an `again:` line.
pub fn failure_block(report: &Report, case: &CaseResult) -> String {
    let mut lines = vec![format!("{} {}", label(case.status), case.id)];
    let findings = || case.findings.iter().filter(|finding| !finding.report_only);
    if let Some(corner) = findings().find_map(|finding| finding.corner.as_ref()) {
        lines.push(format!("  {corner}"));
    }
    for finding in findings() {
        lines.push(text::indent(&finding.message, 2));
        if let Some(detail) = &finding.detail {
            lines.push(text::indent(detail, 4));
        }
        if let Some(inputs) = &finding.inputs {
            lines.push(format!("    inputs: {inputs}"));
        }
        if let Some(source) = &finding.source {
            lines.push(format!("  at {source}"));
        }
    }
    if !case.output.is_empty() {
        lines.push("  it printed:".to_owned());
        lines.push(text::indent(&text::head(&case.output, OUTPUT_LINES), 4));
    }
    if case.status.is_bad() {
        lines.push(format!("  again: {}", report.again.command(case)));
    }
    text::printable(&lines.join("\n"))
}
