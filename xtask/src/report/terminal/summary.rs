//! What the terminal shows when a run has ended: a block for each thing that went wrong, then remarks and the totals.

use super::{coverage, tally};
use crate::base::{Finding, text};
use crate::exec::CaseResult;
use crate::report::grouping::{TestKey, alike_failures, group_by};
use crate::report::{Failures, Report, failure_block};

/// With `shows_output`, the cases that did not fail show what they printed too.
pub fn summary(report: &Report, shows_output: bool) -> String {
    let mut blocks = Vec::new();
    for issue in report.unexcused_issues() {
        blocks.push(format!("error: {}", issue.detail));
    }
    for group in alike_failures(report) {
        blocks.push(group_block(report, &group));
    }
    blocks.extend(report_only_blocks(report));
    if shows_output {
        blocks.extend(passed_with_output(report).map(|case| failure_block(report, case)));
    }
    blocks.extend(report.coverage.iter().flat_map(coverage::blocks));
    let mut lines = remarks(report, shows_output);
    lines.extend(report.corner_line());
    lines.push(totals(report));
    blocks.push(lines.join("\n"));
    text::printable(&blocks.join("\n\n"))
}

fn passed_with_output(report: &Report) -> impl Iterator<Item = &CaseResult> {
    report.cases.iter().filter(|case| !case.status.is_bad() && !case.output.is_empty())
}

/// Shows the first of some cases that fail alike, and counts the others.
fn group_block(report: &Report, group: &[&CaseResult]) -> String {
    let mut block = failure_block(report, group[0]);
    if group.len() > 1 {
        block += &format!("\n  and {} like it", text::count(group.len() - 1, "more case"));
    }
    let test_count = group_by(group.iter().copied(), TestKey::of).len();
    if test_count > 1 {
        block += &format!(", in {test_count} tests");
    }
    block
}

/// Shows each distinct finding of `--sanitizer-reporting report-only` once.
fn report_only_blocks(report: &Report) -> Vec<String> {
    let mut reported: Vec<(&Finding, &CaseResult)> = Vec::new();
    for case in &report.cases {
        reported.extend(case.findings.iter().filter(|finding| finding.report_only).map(|finding| (finding, case)));
    }
    let groups =
        group_by(reported, |(finding, _)| (finding.kind, &finding.source, text::without_numbers(&finding.message)));

    let mut blocks = Vec::new();
    for group in groups {
        let (finding, case) = group[0];
        let mut block = format!("NOTE {}: {}", finding.kind, finding.message);
        if let Some(corner) = &finding.corner {
            block += &format!("\n  {corner}");
        }
        if let Some(source) = &finding.source {
            block += &format!("\n  at {source}");
        }
        block += &format!("\n  in {}, such as: {}", text::count(group.len(), "case"), report.again.command(case));
        blocks.push(block);
    }
    blocks
}

/// The lines above the totals, about what does not fail the run.
fn remarks(report: &Report, shows_output: bool) -> Vec<String> {
    let mut lines: Vec<String> = report.warnings.iter().map(|warning| format!("warning: {warning}")).collect();
    if let Some(names) = &report.uncovered
        && !names.is_empty()
    {
        lines.push(format!("no case covers {}: {}", text::count(names.len(), "instruction"), names.join(" ")));
    }
    let with_output = passed_with_output(report).count();
    if with_output > 0 && !shows_output {
        let cases = text::count(with_output, "passed case");
        lines.push(format!("{cases} printed something: see the reports, or run one with --case"));
    }
    let skips = report.cases.iter().filter_map(|case| case.skip.as_ref());
    for group in group_by(skips, |skip| &skip.message) {
        lines.push(format!("skipped {}: {}", text::count(group.len(), "case"), group[0].message));
    }
    let not_repeated = Failures::count(&report.not_repeated);
    if not_repeated > 0 {
        let failures = text::count(not_repeated, "earlier failure");
        let when = if report.has_failure() { ", once this run's pass" } else { "" };
        lines.push(format!("--rerun-failed has yet to repeat {failures} under the flags that found them{when}"));
    }
    lines
}

fn totals(report: &Report) -> String {
    let cases = text::count(report.cases.len(), "case");
    let counts = tally(|status| report.count(status));
    let mut line = format!("{cases} on {}, seed {}: {counts}", report.platform, report.seed);
    let unexcused = report.unexcused_issues().count();
    let known = report.planning_issues.len() - unexcused;
    for (count, noun) in [(unexcused, "planning issue"), (known, "known planning issue")] {
        if count > 0 {
            line += &format!("; {}", text::count(count, noun));
        }
    }
    line
}
