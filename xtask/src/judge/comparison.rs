//! Measures one result of one call against what is expected of it.

use crate::reference::Expected;
use crate::spec::{CaseSpec, Element};

/// One result of one call, beside what is expected of it.
pub struct Comparison<'a> {
    pub spec: &'a CaseSpec,
    pub expected: &'a Expected,
    /// The bytes that the kernel has left.
    pub actual: &'a [u8],
    /// Which of the case's calls gave the result, from 0.
    pub call: usize,
}

impl Comparison<'_> {
    pub fn element(&self) -> Element {
        self.expected.element
    }

    pub fn nominal_at(&self, index: usize) -> u64 {
        self.expected.nominal_at(index)
    }

    pub fn actual_at(&self, index: usize) -> u64 {
        self.element().load(self.actual, index)
    }

    /// Whether the result has the very bytes of the nominal values.
    pub fn is_identical(&self) -> bool {
        self.actual == self.expected.nominal
    }

    pub fn is_wrong(&self, index: usize) -> bool {
        !self.expected.admits(index, self.actual_at(index))
    }

    pub fn are_both_nan(&self, index: usize) -> bool {
        let is_nan = |bits: u64| self.element().to_f64(bits).is_nan();
        is_nan(self.nominal_at(index)) && is_nan(self.actual_at(index))
    }

    /// How far an element lies from its nominal value.
    pub fn error(&self, index: usize) -> f64 {
        let nominal = self.nominal_at(index);
        let actual = self.actual_at(index);
        if nominal == actual {
            return 0.0;
        }
        let error = distance(self.element(), nominal, actual);
        if error.is_nan() && self.are_both_nan(index) { 0.0 } else { error }
    }

    /// How far an element may lie from its nominal value, on the side where it does lie.
    pub fn allowed(&self, index: usize) -> f64 {
        let element = self.element();
        let interval = self.expected.interval(index);
        if !interval.has_finite_values() {
            return 0.0;
        }
        let nominal = self.nominal_at(index);
        let is_below = element.rank(self.actual_at(index)) < element.rank(nominal);
        let end = if is_below { interval.low } else { interval.high };
        if element.is_float() {
            distance(element, nominal, element.at_rank(end))
        } else {
            // The end of an interval that wraps may lie outside the type.
            (end - element.rank(nominal)).abs() as f64
        }
    }

    /// How many steps an element lies outside its interval, if that is a number above 0.
    pub fn steps_outside(&self, index: usize) -> Option<i128> {
        let interval = self.expected.interval(index);
        let actual = self.actual_at(index);
        if !interval.has_finite_values() || !self.element().to_f64(actual).is_finite() {
            return None;
        }
        let steps = interval.steps_outside(self.element().rank(actual));
        (steps > 0).then_some(steps)
    }

    /// The decimal logarithm of the errors' Euclidean norm, over the finite elements that the reference has written.
    pub fn log_of_noise(&self) -> f64 {
        let errors: Vec<f64> = self.expected.signal_indices().map(|index| self.error(index)).collect();
        log_of_norm(&errors)
    }
}

/// The decimal logarithm of the Euclidean norm of the finite values that the reference has written.
pub fn log_of_signal(expected: &Expected) -> f64 {
    log_of_norm(&expected.magnitudes().collect::<Vec<f64>>())
}

/// The distance is exact for integers of any width, as far as an `f64` can hold the difference itself.
fn distance(element: Element, a: u64, b: u64) -> f64 {
    match element.float_format() {
        Some(format) => (format.to_f64(a) - format.to_f64(b)).abs(),
        None => (element.rank(a) - element.rank(b)).abs() as f64,
    }
}

/// The decimal logarithm of the Euclidean norm. The values are scaled, so that no square overflows or vanishes.
fn log_of_norm(magnitudes: &[f64]) -> f64 {
    let scale = magnitudes.iter().copied().fold(0.0, f64::max);
    if scale == 0.0 || scale.is_infinite() {
        return scale.log10();
    }
    let squares: f64 = magnitudes.iter().map(|magnitude| (magnitude / scale).powi(2)).sum();
    scale.log10() + squares.log10() / 2.0
}
