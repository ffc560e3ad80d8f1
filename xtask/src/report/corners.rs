//! What a report says of the corner runs that have failed no case: how many there were, and what they warn of.

use super::Report;
use super::grouping::group_by;
use crate::base::text;
use crate::exec::{CaseResult, CornerRemark, CornerTally};

fn tallies(cases: &[CaseResult]) -> impl Iterator<Item = (&CaseResult, &CornerTally)> {
    cases.iter().filter_map(|case| Some((case, case.corners.as_deref()?)))
}

impl Report {
    /// The line that counts the corner runs, if there were any.
    pub(super) fn corner_line(&self) -> Option<String> {
        let case_count = tallies(&self.cases).count();
        if case_count == 0 {
            return None;
        }
        let mut line =
            format!("{} in {}", text::count(self.count_corner_runs(), "corner run"), text::count(case_count, "case"));
        if tallies(&self.cases).any(|(_, tally)| tally.is_reduced) {
            line += ", fewer than usual on so slow a platform; --corner-runs asks for more";
        }
        Some(line)
    }

    pub(super) fn count_corner_runs(&self) -> usize {
        tallies(&self.cases).map(|(_, tally)| tally.runs).sum()
    }
}

pub fn corner_warnings(cases: &[CaseResult]) -> Vec<String> {
    let mut warnings = Vec::new();
    for (runs, example) in by_testset(cases, |tally| tally.beyond_tolerance.as_ref()) {
        warnings.push(format!(
            "cancellation or underflow may explain a result beyond its tolerance in {runs}, such as {example}"
        ));
    }
    for (runs, example) in by_testset(cases, |tally| tally.without_reference.as_ref()) {
        warnings.push(format!("the reference has failed in {runs}, which judged nothing, such as {example}"));
    }
    let cut_short: Vec<&CaseResult> =
        tallies(cases).filter(|(_, tally)| tally.is_cut_short).map(|(case, _)| case).collect();
    if let Some(first) = cut_short.first() {
        let count = text::count(cut_short.len(), "case");
        warnings.push(format!("--timeout has cut the corner runs of {count} short, such as {}", first.id));
    }
    warnings
}

/// For each testset with such remarks, gives the number of their runs in words, and the first of those runs.
fn by_testset(cases: &[CaseResult], remark_of: fn(&CornerTally) -> Option<&CornerRemark>) -> Vec<(String, String)> {
    let remarks = tallies(cases).filter_map(|(case, tally)| Some((case, remark_of(tally)?)));
    let mut described = Vec::new();
    for group in group_by(remarks, |(case, _)| &case.testset) {
        let runs = group.iter().map(|(_, remark)| remark.runs).sum();
        let (case, CornerRemark { first, .. }) = group[0];
        let corner = first.corner.as_ref().map_or(String::new(), |corner| format!(" {corner}"));
        described.push((text::count(runs, "corner run"), format!("{}{corner}: {}", case.id, first.message)));
    }
    described
}
