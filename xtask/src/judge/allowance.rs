//! Says how far a corner run may exceed a tolerance that was chosen for random data. docs/corners.md states the rules.

use super::comparison::log_of_signal;
use crate::reference::{Criteria, Expectation, Expected, FreeElements, Prepared, SeededRun};
use crate::spec::Tolerance;

/// An error is gross if it is more than this share of the scale. A right standard deviation from the sum of squares
/// can be off by 1% of a constant input.
const GROSS_SHARE: f64 = 0.02;
/// On the seed's own values, an error is gross beyond this many times the tolerance, and once more for every so many
/// elements of the longest input.
const TOLERANCE_FACTOR: f64 = 16.0;
const ELEMENTS_OF_A_TOLERANCE: f64 = 16.0;
/// An error is not gross if it is within this many times what rounding the inputs does to the reference's own result.
const SENSITIVITY_FACTOR: f64 = 4.0;
/// Noise is not gross if it is within this many times the allowed noise. Errors that random data averages out add up
/// on constant data.
const NOISE_FACTOR: f64 = 4.0;

/// The sizes of one corner run's inputs, beside its case's seeded run.
pub struct Allowance<'a> {
    seeded: &'a SeededRun,
    /// The largest magnitude among the floats that the corner has set.
    largest_input: f64,
    /// The largest share of its range's largest magnitude that any input reaches.
    loudness: f64,
    /// The underflow level of the narrowest float input.
    underflow_level: f64,
    /// Whether a search has put an infinity or a NaN among the inputs, which the results must then pass on as the
    /// reference's do.
    must_pass_on_specials: bool,
    /// Whether a search has left all values to the seed. The tolerance was chosen for such data, if at other sizes.
    has_seeded_values: bool,
}

/// What further runs of the reference say of one result.
#[derive(Debug, Clone, Copy, Default)]
pub struct Leeway {
    /// How far the reference's own values move when the inputs are rounded otherwise or underflow.
    pub sensitivity: f64,
    /// How far rounding can move a sum of all the inputs' terms. It is infinite where such a sum can overflow. Only a
    /// search has arrays that are long enough, and floats that are large enough, to need it.
    pub accumulation: f64,
}

impl Leeway {
    /// Gives the accumulation of each result. `of_magnitudes` is what the reference expects where each float is
    /// replaced by its magnitude, so that nothing cancels. `terms` is the length of the longest input.
    pub fn accumulations(of_magnitudes: &Expectation, terms: usize) -> Vec<f64> {
        let mut all = vec![0.0; of_magnitudes.calls[0].len()];
        for (position, expected) in of_magnitudes.calls.iter().flat_map(|results| results.iter().enumerate()) {
            let Some(format) = expected.element.float_format() else { continue };
            let values = (0..expected.len()).filter(|&index| !expected.is_unwritten(index));
            let sum = terms as f64 * largest(values.map(|index| format.to_f64(expected.nominal_at(index)).abs()));
            let can_overflow = sum > format.to_f64(format.greatest_finite_bits());
            let error = if can_overflow { f64::INFINITY } else { sum * 2_f64.powi(-format.precision()) };
            all[position] = error.max(all[position]);
        }
        all
    }
}

impl<'a> Allowance<'a> {
    pub fn new(case: &Prepared, seeded: &'a SeededRun) -> Self {
        let must_pass_on_specials = case.spec.unvaried.is_some() && !case.has_finite_inputs();
        let has_seeded_values =
            case.spec.unvaried.is_some() && seeded.inputs.iter().all(|input| case.spec.args[input.arg].is_random());
        let mut allowance = Self {
            seeded,
            largest_input: 0.0,
            loudness: 0.0,
            underflow_level: 0.0,
            must_pass_on_specials,
            has_seeded_values,
        };
        for input in seeded.inputs.iter() {
            let element = input.element();
            let bytes = case.bytes_of(input.arg);
            let magnitudes = element.load_all(&bytes).map(|bits| element.to_f64(bits).abs());
            let largest = largest(magnitudes.filter(|magnitude| magnitude.is_finite()));
            allowance.loudness = allowance.loudness.max(largest / input.largest_magnitude()).min(1.0);
            if let Some(format) = element.float_format() {
                allowance.largest_input = allowance.largest_input.max(largest);
                allowance.underflow_level = allowance.underflow_level.max(format.underflow_level());
            }
        }
        allowance
    }

    /// Whether the allowance changes what is expected of any result.
    pub fn bears_on(expectation: &Expectation) -> bool {
        expectation.results().any(|expected| has_float_tolerance(expected) || expected.tolerance.snr_db.is_some())
    }

    /// The criteria that a corner run meets without a warning. A quiet signal may have as much noise as the seeded one.
    pub fn without_warning(&self, criteria: &Criteria) -> Criteria {
        change_each(criteria, |position, expected| expected.allowed_noise = self.allowed_noise(position, expected))
    }

    /// The criteria that a corner run meets unless it is grossly wrong. `leeways` has an entry for each result, or is
    /// empty if the reference has not been asked for those.
    pub fn short_of_gross(&self, criteria: &Criteria, leeways: &[Leeway]) -> Criteria {
        change_each(criteria, |position, expected| {
            let Leeway { sensitivity, accumulation } = leeways.get(position).copied().unwrap_or_default();
            let slack = self.gross_error(position, expected) + SENSITIVITY_FACTOR * sensitivity + accumulation;
            expected.allowed_noise = NOISE_FACTOR * self.allowed_noise(position, expected) + slack;
            if has_float_tolerance(expected) {
                expected.free_elements = match (accumulation.is_infinite(), self.must_pass_on_specials) {
                    (true, _) => FreeElements::All,
                    (false, true) => FreeElements::None,
                    (false, false) => FreeElements::NotFinite,
                };
                if expected.tolerance.has_slack_per_element() {
                    expected.tolerance.abs += slack;
                }
            }
        })
    }

    /// What each call of the seeded run has expected of the result at `position`.
    fn seeded_results(&self, position: usize) -> impl Iterator<Item = &Expected> {
        self.seeded.expectation.calls.iter().filter_map(move |results| results.get(position))
    }

    /// The noise that the result's `snr_db` allows beside the louder of its own signal and the seeded one.
    fn allowed_noise(&self, position: usize, expected: &Expected) -> f64 {
        let Some(snr_db) = expected.tolerance.snr_db else { return 0.0 };
        let signal = self.seeded_results(position).map(log_of_signal).fold(log_of_signal(expected), f64::max);
        10_f64.powf(signal - snr_db / 20.0)
    }

    fn gross_error(&self, position: usize, expected: &Expected) -> f64 {
        // Where terms cancel, the seeded results show how large the terms are.
        let of_seeded = largest(self.seeded_results(position).flat_map(Expected::magnitudes)) * self.loudness;
        let scale = largest(expected.magnitudes()).max(of_seeded);
        match expected.element.float_format() {
            Some(format) => {
                let underflow_level = self.underflow_level.max(format.underflow_level());
                let mut gross = GROSS_SHARE * scale.max(self.largest_input);
                let Tolerance { abs, rel, ulp, .. } = expected.tolerance;
                if self.has_seeded_values && expected.tolerance.has_slack_per_element() {
                    let tolerance = abs + scale * (rel + ulp * 2_f64.powi(1 - format.precision()));
                    let elements = self.seeded.inputs.iter().map(|input| input.count).max().unwrap_or(1);
                    gross = gross.min(tolerance * (TOLERANCE_FACTOR + elements as f64 / ELEMENTS_OF_A_TOLERANCE));
                }
                underflow_level.max(gross)
            }
            None => GROSS_SHARE * scale,
        }
    }
}

/// For each result, the farthest that any of its finite values lies from its place in another expectation.
pub fn distances(expectation: &Expectation, other: &Expectation) -> Vec<f64> {
    let mut farthest = vec![0.0; expectation.calls[0].len()];
    for (results, other_results) in expectation.calls.iter().zip(&other.calls) {
        for (farthest, (expected, moved)) in farthest.iter_mut().zip(results.iter().zip(other_results)) {
            let value = |of: &Expected, index: usize| of.element.to_f64(of.nominal_at(index));
            for index in (0..expected.len()).filter(|&index| value(expected, index).is_finite()) {
                let distance = (value(expected, index) - value(moved, index)).abs();
                *farthest = if distance.is_nan() { f64::INFINITY } else { distance.max(*farthest) };
            }
        }
    }
    farthest
}

/// A proven bound holds for all inputs, and a result without a tolerance is meant to match by its bits.
fn has_float_tolerance(expected: &Expected) -> bool {
    expected.element.is_float() && !expected.tolerance.is_exact() && !expected.has_bounds()
}

fn change_each(criteria: &Criteria, change: impl Fn(usize, &mut Expected)) -> Criteria {
    let mut changed = criteria.clone();
    for results in changed.expectations_mut().flat_map(|expectation| &mut expectation.calls) {
        for (position, expected) in results.iter_mut().enumerate() {
            change(position, expected);
        }
    }
    changed
}

fn largest(magnitudes: impl Iterator<Item = f64>) -> f64 {
    magnitudes.fold(0.0, f64::max)
}
