//! One case that did not pass: what, where, and how to see it again.

use serde::{Deserialize, Serialize};

use super::Report;
use crate::base::text;
use crate::exec::CaseResult;
use crate::judge::Status;

const OUTPUT_LINES: usize = 20;

/// How to run one of this run's cases by itself.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Again {
    /// `cargo xtask` or `crosscheck`
    pub program: String,
    /// The paths, and every flag that shaped the cases.
    pub args: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tflags: Option<String>,
}

impl Again {
    pub fn command(&self, case: &CaseResult) -> String {
        let words = self.args.iter().map(String::as_str).chain(["--case", case.id.as_str()]);
        let variable =
            self.tflags.as_ref().map_or(String::new(), |flags| format!("TFLAGS={} ", text::shell_word(flags)));
        format!("{variable}{} test {}", self.program, text::join(words.map(text::shell_word), " "))
    }
}

pub fn label(status: Status) -> &'static str {
    ["PASS", "FAIL", "CRASH", "TIMEOUT", "ERROR", "SKIP", "KNOWN"][status as usize]
}

pub fn block(report: &Report, case: &CaseResult) -> String {
    let mut lines = vec![format!("{} {}", label(case.status), case.id)];
    for finding in case.findings.iter().filter(|finding| !finding.report_only) {
        lines.push(text::indent(&finding.message, 2));
        lines.extend(finding.detail.iter().map(|detail| text::indent(detail, 4)));
        lines.extend(finding.source.iter().map(|source| format!("  at {source}")));
    }
    if !case.output.is_empty() {
        lines.push(format!("  it printed:\n{}", text::indent(&text::head(&case.output, OUTPUT_LINES), 4)));
    }
    if case.status.is_bad() {
        lines.push(format!("  again: {}", report.again.command(case)));
    }
    text::printable(&lines.join("\n"))
}
