//! How close each checked result came to failing, and whether its check was too weak to mean much.

use serde::{Deserialize, Serialize};

use super::comparison::Comparison;
use crate::platform::EndState;
use crate::reference::{Expectation, Expected, Prepared};

/// How close one checked result came to failing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Margin {
    pub arg: String,
    /// The largest error, and what was allowed for that element. Each is absent where it is not finite.
    pub error: Option<f64>,
    pub allowed: Option<f64>,
    /// Whether the tolerance or the bound would have let zeros pass.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub zero_passes: bool,
    /// Whether zeros would have passed with no tolerance, by the reference's own interval.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub by_bound: bool,
    /// The kind of inputs, if every element is NaN both as expected and as found.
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

/// Gives one margin for each checked result, over all calls.
pub fn margins(case: &Prepared, expectation: &Expectation, end: &EndState) -> Vec<Margin> {
    let returned: Vec<[u8; 8]> = end.calls.iter().map(|ended| ended.returned.to_le_bytes()).collect();
    let mut margins = Vec::new();
    for position in 0..expectation.calls[0].len() {
        let mut by_call = Vec::new();
        for (call, (results, ended)) in expectation.calls.iter().zip(&end.calls).enumerate() {
            let expected = &results[position];
            let actual = expected.subject.bytes(&case.start, expected.element, &ended.blocks, &returned[call]);
            by_call.push(Comparison { spec: &case.spec, expected, actual, call });
        }
        margins.push(margin(case, &by_call));
    }
    margins
}

/// `by_call` has one result as each call gave it.
fn margin(case: &Prepared, by_call: &[Comparison<'_>]) -> Margin {
    let mut error = 0.0;
    let mut allowed = 0.0;
    for comparison in by_call {
        if let Some((index, largest)) = largest_error(comparison)
            && largest.total_cmp(&error).is_ge()
        {
            error = largest;
            allowed = comparison.allowed(index);
        }
    }
    let first = by_call[0].expected;
    let zero_passes = by_call.iter().all(|call| admits_zeros(call.expected)) && by_call.iter().any(has_signal);
    Margin {
        arg: first.subject.name(&case.spec).to_owned(),
        error: error.is_finite().then_some(error),
        allowed: allowed.is_finite().then_some(allowed),
        zero_passes,
        by_bound: zero_passes && first.tolerance.is_exact(),
        all_nan: all_nan(case, by_call),
    }
}

/// The index of the element with the largest error, and that error.
fn largest_error(comparison: &Comparison<'_>) -> Option<(usize, f64)> {
    let len = comparison.expected.len();
    // Where all the bytes agree, the first element stands for the others.
    let count = if comparison.is_identical() { len.min(1) } else { len };
    let errors = (0..count)
        .filter(|&index| !comparison.expected.is_ignored(index))
        .map(|index| (index, comparison.error(index)));
    errors.max_by(|(_, a), (_, b)| a.total_cmp(b))
}

fn admits_zeros(expected: &Expected) -> bool {
    let has_slack = !expected.tolerance.is_exact() || !expected.bounds.is_empty();
    let needs_signal = expected.tolerance.snr_db.is_some_and(|least| least > 0.0);
    has_slack && !needs_signal && written(expected).all(|index| expected.admits(index, 0))
}

/// Whether the right result is anything but zeros.
fn has_signal(comparison: &Comparison<'_>) -> bool {
    let expected = comparison.expected;
    written(expected).any(|index| expected.element.rank(expected.nominal_at(index)) != 0)
}

fn all_nan(case: &Prepared, by_call: &[Comparison<'_>]) -> Option<NanInputs> {
    if !by_call.iter().all(is_nan_on_both_sides) {
        None
    } else if case.has_finite_inputs() {
        Some(NanInputs::Finite)
    } else {
        Some(NanInputs::NotFinite)
    }
}

fn is_nan_on_both_sides(comparison: &Comparison<'_>) -> bool {
    let expected = comparison.expected;
    let has_floats = expected.element.is_float() && written(expected).next().is_some();
    has_floats && written(expected).all(|index| comparison.are_both_nan(index))
}

/// The indices of the elements that the reference has written.
fn written(expected: &Expected) -> impl Iterator<Item = usize> {
    (0..expected.len()).filter(|&index| !expected.is_unwritten(index))
}
