//! Holds each checked result against what it may be.

use serde::{Deserialize, Serialize};

use super::comparison::Comparison;
use crate::base::Finding;
use crate::platform::{EndState, illegal_writes};
use crate::reference::{Criteria, Expectation, Expected, Prepared};

/// How close one checked result came to failing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Margin {
    pub arg: String,
    /// The largest error, and what was allowed for that element. They are absent where they are not finite.
    pub error: Option<f64>,
    pub allowed: Option<f64>,
    /// Whether its tolerance or its bound would have let zeros pass.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub zero_passes: bool,
    /// Whether zeros would have passed with no tolerance, by the reference's own interval.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub by_bound: bool,
    /// Present where every element is NaN, both as expected and as found.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub all_nan: Option<NanInputs>,
}

/// What a result that is all NaN was computed from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NanInputs {
    Finite,
    /// An input is NaN or infinite, so a NaN may be just what the case is about.
    NotFinite,
}

pub fn judge(case: &Prepared, criteria: &Criteria, end: &EndState) -> Vec<Finding> {
    let mut findings = illegal_writes(&case.spec, &case.start, end);
    findings.extend(mismatches(case, &criteria.expectation, end));
    for oracle_result in &criteria.oracle_results {
        let against = |finding: Finding| Finding {
            message: format!("{}, against {}", finding.message, oracle_result.name),
            ..finding
        };
        findings.extend(
            oracle_result.expectation.iter().flat_map(|expectation| mismatches(case, expectation, end)).map(against),
        );
    }
    if findings.is_empty() {
        findings.extend(criteria.oracle_results.iter().filter_map(|oracle_result| oracle_result.fault.clone()));
    }
    findings
}

/// Only the first call that goes wrong is reported, since the later ones start from its state.
fn mismatches(Prepared { spec, start, .. }: &Prepared, expectation: &Expectation, end: &EndState) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (call, (results, ended)) in expectation.calls.iter().zip(&end.calls).enumerate() {
        let returned = ended.returned.to_le_bytes();
        for expected in results {
            let actual = expected.subject.bytes(start, expected.element, &ended.blocks, &returned);
            let comparison = Comparison { spec, expected, actual, call };
            let before = || {
                let blocks = start.before(call, &end.calls[call.saturating_sub(1)].blocks);
                expected.subject.bytes(start, expected.element, &blocks, &[0; 8]).to_vec()
            };
            findings.extend(comparison.mismatch(before).map(|finding| finding.in_call(call, spec.calls)));
        }
        if !findings.is_empty() {
            break;
        }
    }
    findings
}

/// One for each checked result, over all calls.
pub fn margins(case: &Prepared, expectation: &Expectation, end: &EndState) -> Vec<Margin> {
    let Prepared { spec, start, .. } = case;
    let returned: Vec<[u8; 8]> = end.calls.iter().map(|ended| ended.returned.to_le_bytes()).collect();
    let of_result = |position: usize| {
        let mut calls = Vec::new();
        for (call, (results, ended)) in expectation.calls.iter().zip(&end.calls).enumerate() {
            let expected = &results[position];
            let actual = expected.subject.bytes(start, expected.element, &ended.blocks, &returned[call]);
            calls.push(Comparison { spec, expected, actual, call });
        }
        margin(case, &calls)
    };
    (0..expectation.calls[0].len()).map(of_result).collect()
}

/// `calls` has one result as each call gave it.
fn margin(case: &Prepared, calls: &[Comparison<'_>]) -> Margin {
    let (mut error, mut allowed) = (0.0, 0.0);
    for comparison in calls {
        let expected = comparison.expected;
        let count = if comparison.actual == expected.nominal { expected.len().min(1) } else { expected.len() };
        let errors = (0..count).map(|index| (comparison.error(index), index));
        if let Some((largest, index)) = errors.max_by(|a, b| a.0.total_cmp(&b.0))
            && largest.total_cmp(&error).is_ge()
        {
            error = largest;
            allowed = comparison.allowed(index);
        }
    }
    let first = calls[0].expected;
    let zero_passes = calls.iter().all(|call| admits_zeros(call.expected)) && calls.iter().any(has_signal);
    let is_all_nan = first.element.is_float() && first.len() > 0 && calls.iter().all(is_nan_on_both_sides);
    let nan_inputs = || if case.has_finite_inputs() { NanInputs::Finite } else { NanInputs::NotFinite };
    Margin {
        arg: first.subject.name(&case.spec).to_owned(),
        error: Some(error).filter(|error| error.is_finite()),
        allowed: Some(allowed).filter(|allowed| allowed.is_finite()),
        zero_passes,
        by_bound: zero_passes && first.tolerance.is_exact(),
        all_nan: is_all_nan.then(nan_inputs),
    }
}

fn admits_zeros(expected: &Expected) -> bool {
    let has_slack = !expected.tolerance.is_exact() || !expected.bounds.is_empty();
    has_slack
        && expected.tolerance.snr_db.is_none_or(|least| least <= 0.0)
        && (0..expected.len()).all(|index| expected.is_unwritten(index) || expected.admits(index, 0))
}

/// Whether the right result is anything but zeros.
fn has_signal(call: &Comparison<'_>) -> bool {
    let expected = call.expected;
    (0..expected.len()).any(|index| !expected.is_unwritten(index) && expected.element.rank(call.pair(index).0) != 0)
}

fn is_nan_on_both_sides(call: &Comparison<'_>) -> bool {
    let expected = call.expected;
    let is_nan = |bits: u64| expected.element.to_f64(bits).is_nan();
    let mut written = (0..expected.len()).filter(|&index| !expected.is_unwritten(index)).peekable();
    written.peek().is_some()
        && written.map(|index| call.pair(index)).all(|(nominal, actual)| is_nan(nominal) && is_nan(actual))
}
