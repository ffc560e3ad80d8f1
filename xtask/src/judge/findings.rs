//! Finds all that is wrong with the end state of a case.

use super::comparison::Comparison;
use super::mismatch::find_mismatch;
use crate::base::Finding;
use crate::platform::{EndState, illegal_writes};
use crate::reference::{Criteria, Expectation, Expected, Prepared};

/// Gives the writes where no call may write, and then the results that differ from the reference's or an oracle's.
/// A case with none of these gets the faults of its oracles.
pub fn judge(case: &Prepared, criteria: &Criteria, end: &EndState) -> Vec<Finding> {
    let mut findings = illegal_writes(&case.spec, &case.start, end);
    findings.extend(mismatches(case, &criteria.expectation, end));
    for oracle in &criteria.oracle_results {
        let Some(expectation) = &oracle.expectation else { continue };
        for finding in mismatches(case, expectation, end) {
            findings.push(Finding { message: format!("{}, against {}", finding.message, oracle.name), ..finding });
        }
    }
    if findings.is_empty() {
        findings.extend(criteria.oracle_results.iter().filter_map(|oracle| oracle.fault.clone()));
    }
    findings
}

/// Only the first call that goes wrong is reported, since the later calls start from its state.
fn mismatches(case: &Prepared, expectation: &Expectation, end: &EndState) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (call, (results, ended)) in expectation.calls.iter().zip(&end.calls).enumerate() {
        let returned = ended.returned.to_le_bytes();
        for expected in results {
            let actual = expected.subject.bytes(&case.start, expected.element, &ended.blocks, &returned);
            let comparison = Comparison { spec: &case.spec, expected, actual, call };
            if let Some(finding) = find_mismatch(&comparison, || bytes_before(case, expected, end, call)) {
                findings.push(finding.in_call(call, case.spec.calls));
            }
        }
        if !findings.is_empty() {
            break;
        }
    }
    findings
}

/// What a result's bytes were before a call.
fn bytes_before(case: &Prepared, expected: &Expected, end: &EndState, call: usize) -> Vec<u8> {
    let previous = &end.calls[call.saturating_sub(1)].blocks;
    let blocks = case.start.before(call, previous);
    expected.subject.bytes(&case.start, expected.element, &blocks, &[0; 8]).to_vec()
}
