//! Expected results from the outputs of a golden vector.

use std::sync::Arc;

use super::{CheckedResult, Expectation, Expected, Prepared};
use crate::spec::{CaseSpec, Stored};

/// `outputs` has one entry for each checked result of the case.
pub fn expect(outputs: &[Arc<Stored>], case: &Prepared) -> Expectation {
    let spec = &case.spec;
    let mut expectation = Expectation::without_results(spec);
    for (checked, stored) in CheckedResult::to_compute(spec).zip(outputs) {
        for (call, results) in expectation.calls.iter_mut().enumerate() {
            results.push(expected_in_call(spec, checked, stored, call));
        }
    }
    expectation
}

fn expected_in_call(spec: &CaseSpec, checked: CheckedResult, stored: &Stored, call: usize) -> Expected {
    let len = checked.subject.len(spec);
    let size = checked.size(spec);
    let mut expected = Expected::new(checked, stored.nominal[call * size..][..size].to_vec());
    expected.bounds = stored.bounds[call * len..][..len].to_vec();
    expected.unwritten = stored.unwritten.iter().skip(call * len).take(len).copied().collect();
    // A tolerance that the export has applied is not applied twice.
    if checked.tolerance.is_exact() || checked.tolerance == stored.tolerance {
        expected.is_widened = true;
        expected.tolerance = stored.tolerance;
        expected.signed_zeros = stored.signed_zeros;
    }
    expected
}
