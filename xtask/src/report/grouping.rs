//! Groups the cases that fail alike, so that a report can show one of them and a count.

use std::collections::HashMap;
use std::hash::Hash;

use super::Report;
use crate::base::text::without_numbers;
use crate::base::{Finding, FindingKind};
use crate::exec::CaseResult;
use crate::judge::Status;

/// Groups items by `key`, in the order of each group's first member.
pub fn group_by<T: Copy, K: Hash + Eq>(items: impl IntoIterator<Item = T>, key: impl Fn(T) -> K) -> Vec<Vec<T>> {
    let mut positions = HashMap::new();
    let mut groups: Vec<Vec<T>> = Vec::new();
    for item in items {
        let position = *positions.entry(key(item)).or_insert(groups.len());
        if position == groups.len() {
            groups.push(Vec::new());
        }
        groups[position].push(item);
    }
    groups
}

/// The cases that have findings, known failures among them, in groups that fail alike.
pub fn alike_findings(report: &Report) -> Vec<Vec<&CaseResult>> {
    group_by(report.cases.iter().filter(|case| !case.findings.is_empty()), CaseLikeness::of)
}

/// The cases that fail the run, in groups that fail alike.
pub fn alike_failures(report: &Report) -> Vec<Vec<&CaseResult>> {
    group_by(report.cases.iter().filter(|case| case.status.is_bad()), CaseLikeness::of)
}

/// The names that the cases of one test share.
#[derive(PartialEq, Eq, Hash)]
pub struct TestKey<'a> {
    testset: &'a str,
    device: &'a str,
    function: &'a str,
}

impl<'a> TestKey<'a> {
    pub fn of(case: &'a CaseResult) -> Self {
        Self { testset: &case.testset, device: &case.device, function: &case.function }
    }
}

/// Cases of one function fail alike if the same things go wrong in the same way in the same places.
#[derive(PartialEq, Eq, Hash)]
struct CaseLikeness<'a> {
    status: Status,
    /// The testset and the function. They are absent where a broken file or tool may fail many functions alike.
    function: Option<(&'a str, &'a str)>,
    findings: Vec<FindingLikeness>,
}

#[derive(PartialEq, Eq, Hash)]
struct FindingLikeness {
    kind: FindingKind,
    message: String,
    is_slight: bool,
    /// The finding's source line, or the tool's own words where a cause is shared between functions.
    place: Option<String>,
}

impl<'a> CaseLikeness<'a> {
    fn of(case: &'a CaseResult) -> Self {
        let is_about_tools = |finding: &Finding| {
            matches!(finding.kind, FindingKind::Build | FindingKind::Platform | FindingKind::Reference)
        };
        let is_shared = case.findings.iter().all(is_about_tools);
        Self {
            status: case.status,
            function: if is_shared { None } else { Some((&case.testset, &case.function)) },
            findings: case.findings.iter().map(|finding| FindingLikeness::of(finding, is_shared)).collect(),
        }
    }
}

impl FindingLikeness {
    fn of(finding: &Finding, is_shared: bool) -> Self {
        let is_placed_in_reference = finding.kind == FindingKind::Reference && finding.source.is_some();
        let place = if is_shared && !is_placed_in_reference {
            finding.detail.as_deref().map(without_numbers)
        } else {
            finding.source.as_ref().map(ToString::to_string)
        };
        Self { kind: finding.kind, message: without_numbers(&finding.message), is_slight: finding.is_slight, place }
    }
}
