//! Picks the numbers that a report draws for a mismatch.

use super::comparison::Comparison;
use crate::base::Plot;
use crate::spec::{Element, Interval};

/// A plot shows at most this many elements.
const PLOTTED: usize = 48;
/// A plot starts this many elements before the first wrong element.
const LEAD_IN: usize = PLOTTED / 4;

/// Gives the elements around the first of the `wrong` indices.
pub fn plot(comparison: &Comparison<'_>, wrong: &[usize]) -> Plot {
    let element = comparison.element();
    let len = comparison.expected.len();
    let first_wrong = wrong.first().copied().unwrap_or(0);
    let start = first_wrong.saturating_sub(LEAD_IN).min(len.saturating_sub(PLOTTED));
    let window = start..len.min(start + PLOTTED);

    let intervals: Vec<Interval> = window.clone().map(|index| comparison.expected.interval(index)).collect();
    let has_band = intervals.iter().any(|interval| interval.low < interval.high);
    let allowed =
        if has_band { intervals.iter().map(|interval| drawn_ends(element, interval)).collect() } else { Vec::new() };
    Plot {
        start,
        expected: window.clone().map(|index| drawn(element, comparison.nominal_at(index))).collect(),
        actual: window.clone().map(|index| drawn(element, comparison.actual_at(index))).collect(),
        allowed,
        wrong: wrong.iter().copied().filter(|index| window.contains(index)).collect(),
    }
}

/// A value goes through its text, so that an `f32` keeps its few digits. Only a finite value can be drawn.
fn drawn(element: Element, bits: u64) -> Option<f64> {
    let value: f64 = element.show(bits).parse().ok()?;
    value.is_finite().then_some(value)
}

/// An interval of the whole type, as an SNR alone gives, has no ends to draw. An interval that wraps is cut off at the
/// ends of the type.
fn drawn_ends(element: Element, interval: &Interval) -> [Option<f64>; 2] {
    let (least, greatest) = element.ranks();
    let is_whole_type = interval.low == least && interval.high == greatest;
    if is_whole_type || !interval.has_finite_values() {
        return [None, None];
    }
    [interval.low, interval.high].map(|rank| drawn(element, element.at_rank(rank.clamp(least, greatest))))
}
