//! Adds to an expectation what the testset itself says of the results, whatever the kind of reference.

use super::{CheckedResult, Expectation, Expected, Subject};
use crate::spec::{CaseSpec, Count};

/// Expects the stated return value, in place of any that a reference has given.
pub fn expect_stated_return(spec: &CaseSpec, expectation: &mut Expectation) {
    let Some(returns) = &spec.returns else { return };
    let Some(bits) = returns.stated else { return };
    let checked = CheckedResult::of_return(&returns.kind);
    for results in &mut expectation.calls {
        results.retain(|expected| expected.subject != Subject::Return);
        results.push(Expected::new(checked, checked.element.pack(&[bits])));
    }
}

/// Frees the elements of each array beyond the count that is expected of its `len_from`.
pub fn limit_lengths(spec: &CaseSpec, expectation: &mut Expectation) {
    for (arg, _, array) in spec.arrays() {
        let counter = match array.len_from {
            Some(Count::Returned) => Subject::Return,
            Some(Count::Output(other)) => Subject::Arg(other),
            None => continue,
        };
        for results in &mut expectation.calls {
            let count = results.iter().find(|expected| expected.subject == counter);
            let Some(count) = count.map(|expected| expected.element.rank(expected.nominal_at(0))) else { continue };
            if let Some(expected) = results.iter_mut().find(|expected| expected.subject == Subject::Arg(arg)) {
                expected.ignored = (0..array.len).map(|index| index as i128 >= count).collect();
            }
        }
    }
}
