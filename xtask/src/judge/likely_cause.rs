//! Guesses why a result is wrong, from what all of its wrong elements have in common.

use super::comparison::Comparison;
use crate::reference::Subject;
use crate::spec::{Data, Element};

/// The bits of one wrong element.
struct WrongElement {
    before: u64,
    nominal: u64,
    actual: u64,
}

impl WrongElement {
    fn is_added_to(&self, element: Element) -> bool {
        let sum = element.at_rank(element.rank(self.before) + element.rank(self.nominal));
        self.before != 0 && self.actual == sum
    }
}

/// Gives words for the end of a mismatch's message. `before` has the result's bytes from before the call.
pub fn likely_cause(comparison: &Comparison<'_>, wrong: &[usize], before: &[u8]) -> Option<&'static str> {
    if is_right_in_another_order(comparison, wrong) {
        return Some("that is right for another order of summation, which `standard = \"any_order\"` allows");
    }
    let Subject::Arg(arg) = comparison.expected.subject else { return None };
    let element = comparison.element();
    let elements = || {
        wrong.iter().map(|&index| WrongElement {
            before: element.load(before, index),
            nominal: comparison.nominal_at(index),
            actual: comparison.actual_at(index),
        })
    };
    // Zero is too likely a result to tell anything.
    if elements().all(|wrong| wrong.before == 0 && wrong.nominal != 0) {
        return None;
    }
    let is_unchanged = elements().all(|wrong| wrong.actual == wrong.before);
    if !started_as_pattern(comparison, arg) {
        // A kernel may well write the value that was there, or the reference may.
        return is_unchanged.then_some("the same as before the call");
    }
    if is_unchanged && element.is_float() {
        // The pattern's floats are so huge that a sum with them loses the other term.
        Some("left unwritten, or added to instead of set")
    } else if is_unchanged {
        Some("left unwritten")
    } else if elements().all(|wrong| wrong.nominal == wrong.before) {
        Some("written where the reference writes nothing")
    } else if !element.is_float() && elements().all(|wrong| wrong.is_added_to(element)) {
        Some("added to instead of set")
    } else {
        None
    }
}

fn is_right_in_another_order(comparison: &Comparison<'_>, wrong: &[usize]) -> bool {
    let in_any_order = &comparison.expected.in_any_order;
    let is_admitted = |&index: &usize| in_any_order[index].admits(comparison.element(), comparison.actual_at(index));
    !in_any_order.is_empty() && wrong.iter().all(is_admitted)
}

/// Whether the array held a pattern before the call, which no kernel writes but by a rare chance.
fn started_as_pattern(comparison: &Comparison<'_>, arg: usize) -> bool {
    let spec = comparison.spec;
    let Some(array) = spec.args[arg].array() else { return false };
    let shares_with_input = spec.arrays_in_buffer_of(arg).any(|other| other.is_read());
    let is_freshly_loaded = comparison.call == 0 || array.per_call;
    matches!(array.data, Data::Pattern) && !shares_with_input && is_freshly_loaded
}
