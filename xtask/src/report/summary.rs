//! What the terminal shows when a run has ended.

use std::collections::HashMap;
use std::hash::Hash;

use super::{Failures, Report, failure};
use crate::base::text::without_numbers;
use crate::base::{Finding, FindingKind, text};
use crate::exec::CaseResult;
use crate::judge::Status;

/// Groups by `key`, in the order of each group's first member.
pub(super) fn grouped<'a, K: Hash + Eq>(
    cases: impl Iterator<Item = &'a CaseResult>,
    key: impl Fn(&'a CaseResult) -> K,
) -> Vec<Vec<&'a CaseResult>> {
    let (mut positions, mut groups) = (HashMap::new(), Vec::<Vec<_>>::new());
    for case in cases {
        let position = *positions.entry(key(case)).or_insert(groups.len());
        groups.resize_with(positions.len(), Vec::new);
        groups[position].push(case);
    }
    groups
}

/// Cases of one function fail alike if the same things go wrong in the same way in the same places. One broken file
/// or tool fails many functions alike.
fn likeness(case: &CaseResult) -> impl Hash + Eq {
    let is_shared = case
        .findings
        .iter()
        .all(|finding| matches!(finding.kind, FindingKind::Build | FindingKind::Platform | FindingKind::Reference));
    let of_finding = |finding: &Finding| {
        let is_placed = !is_shared || (finding.kind == FindingKind::Reference && finding.source.is_some());
        let place = if is_placed {
            finding.source.as_ref().map(ToString::to_string)
        } else {
            finding.detail.as_deref().map(without_numbers)
        };
        (finding.kind, without_numbers(&finding.message), finding.is_slight, place)
    };
    let function = (!is_shared).then_some((&case.testset, &case.function));
    (case.status, function, case.findings.iter().map(of_finding).collect::<Vec<_>>())
}

/// The cases that have findings, known failures among them, in groups that fail alike.
pub fn alike_findings(report: &Report) -> Vec<Vec<&CaseResult>> {
    grouped(report.cases.iter().filter(|case| !case.findings.is_empty()), likeness)
}

/// The cases that did not pass, in groups that fail alike.
pub(super) fn alike(report: &Report) -> Vec<Vec<&CaseResult>> {
    grouped(report.cases.iter().filter(|case| case.status.is_bad()), likeness)
}

/// Each distinct finding of `--sanitizer-reporting report-only`, once.
fn reported(report: &Report) -> Vec<String> {
    let (mut positions, mut all) = (HashMap::new(), Vec::new());
    for case in &report.cases {
        for finding in case.findings.iter().filter(|finding| finding.report_only) {
            let key = (finding.kind, &finding.source, without_numbers(&finding.message));
            let position = *positions.entry(key).or_insert(all.len());
            all.extend((position == all.len()).then_some((finding, case, 0)));
            all[position].2 += 1;
        }
    }
    let block = |(finding, case, count): (&Finding, _, usize)| {
        let at = finding.source.as_ref().map_or(String::new(), |source| format!("\n  at {source}"));
        format!(
            "NOTE {}: {}{at}\n  in {}, such as: {}",
            finding.kind,
            finding.message,
            text::count(count, "case"),
            report.again.command(case)
        )
    };
    all.into_iter().map(block).collect()
}

/// With `shows_output`, passed cases show what they printed too.
pub fn summary(report: &Report, shows_output: bool) -> String {
    let (known, issues): (Vec<_>, Vec<_>) =
        report.planning_issues.iter().partition(|issue| issue.known_failure.is_some());
    let mut parts: Vec<String> = issues.iter().map(|issue| format!("error: {}", issue.detail)).collect();
    for group in alike(report) {
        let tests = grouped(group.iter().copied(), |case| (&case.testset, &case.device, &case.function)).len();
        let more = match (group.len() - 1, tests) {
            (0, _) => String::new(),
            (more, 1) => format!("\n  and {} like it", text::count(more, "more case")),
            (more, tests) => format!("\n  and {} like it, in {tests} tests", text::count(more, "more case")),
        };
        parts.push(failure::block(report, group[0]) + &more);
    }
    parts.extend(reported(report));
    let talkative = report.cases.iter().filter(|case| !case.status.is_bad() && !case.output.is_empty());
    if shows_output {
        parts.extend(talkative.clone().map(|case| failure::block(report, case)));
    }
    let mut lines: Vec<String> = report.warnings.iter().map(|warning| format!("warning: {warning}")).collect();
    if let Some(names) = report.uncovered.as_ref().filter(|names| !names.is_empty()) {
        lines.push(format!("no case covers {}: {}", text::count(names.len(), "instruction"), names.join(" ")));
    }
    if let (count @ 1.., false) = (talkative.count(), shows_output) {
        lines.push(format!(
            "{} printed something: see the reports, or run one with --case",
            text::count(count, "passed case")
        ));
    }
    for group in grouped(report.cases.iter().filter(|case| case.skip.is_some()), |case| {
        case.skip.as_ref().map(|skip| &skip.message)
    }) {
        lines.extend(
            group[0].skip.iter().map(|skip| format!("skipped {}: {}", text::count(group.len(), "case"), skip.message)),
        );
    }
    if let count @ 1.. = Failures::count(&report.not_repeated) {
        let when = if report.has_failure() { ", once this run's pass" } else { "" };
        lines.push(format!(
            "--rerun-failed has yet to repeat {} under the flags that found them{when}",
            text::count(count, "earlier failure")
        ));
    }
    let counts = [(issues.len(), "planning issue"), (known.len(), "known planning issue")];
    let issues: String = counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, noun)| format!("; {}", text::count(*count, noun)))
        .collect();
    let counts = tally(|status| report.count(status));
    lines.push(format!(
        "{} on {}, seed {}: {counts}{}",
        text::count(report.cases.len(), "case"),
        report.platform,
        report.seed,
        issues
    ));
    parts.push(lines.join("\n"));
    text::printable(&parts.join("\n\n"))
}

/// "3 passed, 1 timed out"
pub fn tally(count: impl Fn(Status) -> usize) -> String {
    let words = |(status, count): (Status, usize)| match status {
        Status::Error | Status::KnownFailure => text::count(count, &status.name().replace('_', " ")),
        _ => format!("{count} {}", status.name().replace('_', " ")),
    };
    let counts = Status::ALL.map(|status| (status, count(status)));
    text::join(counts.into_iter().filter(|&(status, count)| count > 0 || status == Status::Passed).map(words), ", ")
}
