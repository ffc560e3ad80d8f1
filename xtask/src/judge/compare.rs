//! Holds each checked result against what it may be.

use serde::{Deserialize, Serialize};

use super::comparison::Comparison;
use crate::base::Finding;
use crate::platform::{EndState, trespasses};
use crate::reference::{Expectation, Prepared, Standard};

/// How close one checked result came to failing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Margin {
    pub arg: String,
    /// The largest error, and what was allowed for that element. They are absent where they are not finite.
    pub error: Option<f64>,
    pub allowed: Option<f64>,
    /// Whether its tolerance would have let zeros pass.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub zero_passes: bool,
}

pub fn judge(case: &Prepared, standard: &Standard, end: &EndState) -> Vec<Finding> {
    let mut findings = trespasses(&case.spec, &case.start, end);
    findings.extend(mismatches(case, &standard.expectation, end));
    for opinion in &standard.opinions {
        let against =
            |finding: Finding| Finding { message: format!("{}, against {}", finding.message, opinion.name), ..finding };
        findings
            .extend(opinion.expectation.iter().flat_map(|expectation| mismatches(case, expectation, end)).map(against));
    }
    if findings.is_empty() {
        findings.extend(standard.opinions.iter().filter_map(|opinion| opinion.fault.clone()));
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
            let comparison = Comparison { spec, expected, actual };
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
pub fn margins(Prepared { spec, start, .. }: &Prepared, expectation: &Expectation, end: &EndState) -> Vec<Margin> {
    let of_result = |position: usize| {
        let (mut worst, mut zero_passes, mut has_signal) = ((0.0, 0.0), true, false);
        for (results, ended) in expectation.calls.iter().zip(&end.calls) {
            let (expected, returned) = (&results[position], ended.returned.to_le_bytes());
            let actual = expected.subject.bytes(start, expected.element, &ended.blocks, &returned);
            let comparison = Comparison { spec, expected, actual };
            let count = if actual == expected.nominal { expected.len().min(1) } else { expected.len() };
            let errors = (0..count).map(|index| (comparison.error(index), index));
            if let Some((error, index)) =
                errors.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|(error, _)| error.total_cmp(&worst.0).is_ge())
            {
                worst = (error, comparison.allowed(index));
            }
            let tolerance = &expected.tolerance;
            zero_passes &= !tolerance.is_exact()
                && tolerance.snr_db.is_none_or(|least| least <= 0.0)
                && (0..expected.len()).all(|index| expected.admits(index, 0));
            has_signal |=
                zero_passes && (0..expected.len()).any(|index| expected.element.rank(comparison.pair(index).0) != 0);
        }
        let [error, allowed] = [worst.0, worst.1].map(|value: f64| value.is_finite().then_some(value));
        let arg = expectation.calls[0][position].subject.name(spec).to_owned();
        Margin { arg, error, allowed, zero_passes: zero_passes && has_signal }
    };
    (0..expectation.calls[0].len()).map(of_result).collect()
}
