//! Finds all that is wrong with the end state of a case.

use std::cell::LazyCell;

use super::comparison::Comparison;
use super::inputs::inputs_at;
use super::mismatch::find_mismatch;
use super::rounding_mode::changed_rounding_mode;
use crate::base::Finding;
use crate::platform::{EndState, illegal_writes};
use crate::reference::{Criteria, Expectation, Prepared};

/// Gives the writes where no call may write, the results that differ from the reference's or an oracle's, and a
/// changed rounding mode. A case with none of these gets the faults of its oracles.
pub fn judge(case: &Prepared, criteria: &Criteria, end: &EndState) -> Vec<Finding> {
    let mut findings = illegal_writes(&case.spec, &case.start, end);
    let keeps_to_its_buffers = findings.is_empty();
    findings.extend(mismatches(case, &criteria.expectation, end));
    for oracle in &criteria.oracle_results {
        let Some(expectation) = &oracle.expectation else { continue };
        // An oracle that alone writes where it may not can have spoilt its own results.
        if oracle.fault.is_some() && keeps_to_its_buffers {
            continue;
        }
        for finding in mismatches(case, expectation, end) {
            findings.push(Finding { message: format!("{}, against {}", finding.message, oracle.name), ..finding });
        }
    }
    findings.extend(changed_rounding_mode(end));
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
            let blocks_before = LazyCell::new(|| case.start.before(call, &end.calls[call.saturating_sub(1)].blocks));
            let bytes_before =
                || expected.subject.bytes(&case.start, expected.element, &blocks_before, &[0; 8]).to_vec();
            if let Some(mut finding) = find_mismatch(&comparison, bytes_before) {
                let index = finding.index.map(|index| index as usize);
                finding.inputs = inputs_at(case, expected.subject, index, &blocks_before);
                findings.push(finding.in_call(call, case.spec.calls));
            }
        }
        if !findings.is_empty() {
            break;
        }
    }
    findings
}
