//! The checks of the sanitizer `value`: results that depend on what they should not, and results that are not finite.

use crate::base::{Finding, FindingKind};
use crate::platform::EndState;
use crate::reference::{CheckedResult, Prepared, Subject};
use crate::spec::{CaseSpec, Element};
use crate::stimulus::StartState;

/// One run of a case.
type Run<'a> = (&'a StartState, &'a EndState);

/// The elements of one result, as bits, on both sides of one call.
struct Elements {
    before: Vec<u64>,
    after: Vec<u64>,
}

impl Elements {
    fn of((start, end): Run<'_>, call: usize, subject: Subject, element: Element) -> Self {
        let returned = end.calls[call].returned.to_le_bytes();
        let load_all = |blocks: &[Vec<u8>]| {
            let bytes = subject.bytes(start, element, blocks, &returned);
            (0..bytes.len() / element.bytes()).map(|index| element.load(bytes, index)).collect()
        };
        let blocks_before = start.before(call, &end.calls[call.saturating_sub(1)].blocks);
        Self { before: load_all(&blocks_before), after: load_all(&end.calls[call].blocks) }
    }

    fn is_changed(&self, index: usize) -> bool {
        self.before[index] != self.after[index]
    }
}

/// Finds the first result that differs between two runs which differ only in `cause`.
pub fn dependences(spec: &CaseSpec, runs: [Run<'_>; 2], cause: &str) -> Option<Finding> {
    for call in 0..spec.calls as usize {
        for CheckedResult { subject, element, .. } in CheckedResult::all(spec) {
            let [first, second] = runs.map(|run| Elements::of(run, call, subject, element));
            let is_array = matches!(subject, Subject::Arg(_));
            let Some(index) = first_difference(&first, &second, element, is_array) else { continue };

            let name = subject.name(spec);
            let what = if is_array { format!("{name}[{index}]") } else { "the return value".to_owned() };
            let [first, second] = [first, second].map(|elements| element.show(elements.after[index]));
            let message = format!("{what} depends on {cause}: it was {first} and then {second}");
            let finding = Finding {
                arg: Some(name.to_owned()),
                index: is_array.then_some(index as i64),
                ..Finding::new(FindingKind::Value, message)
            };
            return Some(finding.in_call(call, spec.calls));
        }
    }
    None
}

/// An array's element that both runs leave as it was is not a result, and all NaNs count as equal.
fn first_difference(first: &Elements, second: &Elements, element: Element, is_array: bool) -> Option<usize> {
    let is_result = |index: usize| !is_array || first.is_changed(index) || second.is_changed(index);
    let is_nan = |bits: u64| element.to_f64(bits).is_nan();
    let differ = |one: u64, other: u64| one != other && !(is_nan(one) && is_nan(other));
    (0..first.after.len()).find(|&index| differ(first.after[index], second.after[index]) && is_result(index))
}

/// Finds a NaN or an infinity that finite inputs have put in a buffer which nothing else checks.
pub fn non_finite(case: &Prepared, end: &EndState) -> Option<Finding> {
    let finding = first_non_finite(case, end)?;
    if case.has_finite_inputs() { Some(finding) } else { None }
}

fn first_non_finite(case: &Prepared, end: &EndState) -> Option<Finding> {
    for (arg_index, arg, array) in case.spec.arrays() {
        let element = array.ty.element;
        if array.check.is_some() || !element.is_float() {
            continue;
        }
        for call in 0..case.spec.calls as usize {
            let elements = Elements::of((&case.start, end), call, Subject::Arg(arg_index), element);
            for (index, &bits) in elements.after.iter().enumerate() {
                if elements.is_changed(index) && !element.to_f64(bits).is_finite() {
                    let message = format!("{}[{index}] is {}, and every input is finite", arg.name, element.show(bits));
                    let finding = Finding::new(FindingKind::Value, message);
                    return Some(Finding { arg: Some(arg.name.to_string()), index: Some(index as i64), ..finding });
                }
            }
        }
    }
    None
}
