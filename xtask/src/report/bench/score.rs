//! Rates the change between two rows with PULP-DSP's figure of merit.

use super::comparison::{Change, Pair};
use super::row::Counter;

const WEIGHTS: [(Counter, f64); 4] =
    [(Counter::Cycles, 3.0), (Counter::Imiss, 1.0), (Counter::LdStall, 1.0), (Counter::TcdmCont, 1.0)];

/// The score is positive for an improvement. It is absent if the two rows share none of the scored counters.
pub fn score(pair: &Pair) -> Option<f64> {
    let terms = WEIGHTS.into_iter().filter_map(|(counter, weight)| Some(weight * gain(pair.change(counter)?)));
    terms.reduce(|sum, term| sum + term)
}

/// The fraction by which a count has fallen, kept between -1 and 1.
fn gain(change: Change) -> f64 {
    (-change.percent() / 100.0).clamp(-1.0, 1.0)
}
