//! What one probe of a function has shown.

use std::collections::{BTreeMap, BTreeSet};

use super::formula::Values;
use super::hints::Hint;
use super::model::{Leaf, Model};
use crate::base::Key;
use crate::platform::Footprint;

/// A call counts as a hang after this many instructions.
pub const STEP_LIMIT: u64 = 4_000_000;
/// Where a call that works takes this many, one that is cut short may only be long.
const COSTLY: u64 = STEP_LIMIT / 8;

/// How a call has gone, from the worst to the best.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// The call has crashed or hung.
    Fault,
    /// The initialiser has returned an error.
    Uninitialised,
    /// The function has returned an error.
    Refused,
    /// The function has written nothing, although it could have.
    Idle,
    Works,
}

#[derive(Clone)]
pub struct Sample {
    pub values: Values,
    pub verdict: Verdict,
    /// The words for a fault or a refusal.
    pub trouble: String,
    /// Whether the call has not ended within the limit of steps.
    pub is_cut_short: bool,
    /// The footprint of each leaf. That of a number is empty.
    pub footprints: Vec<Footprint>,
    /// The lines of the function that were reached.
    pub lines: BTreeSet<usize>,
    /// How many different blocks have run, and how many instructions.
    pub blocks: usize,
    pub steps: u64,
    /// The elements that the last call has left changed, by the name of their array or field.
    pub results: BTreeMap<String, Vec<f64>>,
    pub returned: Option<i128>,
}

impl Sample {
    /// How many elements of a leaf's array lie up to the furthest access.
    pub fn extent(&self, index: usize, leaf: &Leaf) -> i64 {
        let Footprint { read, written, .. } = &self.footprints[index];
        (read.end.max(written.end).max(0) as u64).div_ceil(leaf.ty.element.bytes() as u64) as i64
    }

    pub fn extents(&self, model: &Model) -> Vec<i64> {
        model.open_arrays().into_iter().map(|index| self.extent(index, &model.leaves[index])).collect()
    }

    /// The first leaf that was read or written before its start.
    pub fn underrun(&self) -> Option<usize> {
        self.footprints.iter().position(|footprint| footprint.read.start < 0 || footprint.written.start < 0)
    }

    /// A key that is equal for two samples with the same results.
    pub fn key_of_results(&self) -> Key {
        let bits: Vec<Vec<u64>> =
            self.results.values().map(|all| all.iter().map(|one| one.to_bits()).collect()).collect();
        Key::of((bits, self.returned))
    }
}

/// Removes the calls that were cut short, if others show that the function is costly.
pub fn remove_long_calls(samples: &mut Vec<Sample>) {
    if samples.iter().any(|sample| sample.verdict > Verdict::Fault && sample.steps > COSTLY) {
        samples.retain(|sample| !sample.is_cut_short);
    }
}

/// How much some samples' results are worth comparing.
#[derive(Debug, Clone, Copy)]
pub struct Quality {
    /// The share of the calls that have worked.
    pub working: f64,
    /// The share of the numbers that are finite and not huge, in the result that has the fewest.
    pub tame: f64,
    /// The share of the numbers that are none of the two most common values, in the result that has the most.
    pub varied: f64,
}

/// A float beyond this comes from a filter that is unstable, or from a division by almost nothing.
const HUGE: f64 = 1e5;
/// A result with this many elements shows in a single call whether it varies.
const LONG_RESULT: usize = 8;

impl Quality {
    /// A call works if its verdict is at least `wanted`.
    pub fn of(samples: &[Sample], wanted: Verdict, model: &Model) -> Self {
        let working: Vec<&Sample> = samples.iter().filter(|sample| sample.verdict >= wanted).collect();
        let mut by_result: BTreeMap<&str, Vec<&[f64]>> = BTreeMap::new();
        for (name, values) in working.iter().flat_map(|sample| &sample.results) {
            by_result.entry(name).or_default().push(values);
        }
        let leaf_of = |name: &str| model.leaves.iter().find(|leaf| leaf.path == name);
        if by_result.keys().any(|name| leaf_of(name).is_none_or(|leaf| leaf.hint != Hint::Scratch)) {
            by_result.retain(|name, _| leaf_of(name).is_none_or(|leaf| leaf.hint != Hint::Scratch));
        }
        let returns_float = super::guess::coarsest_float(&model.prototype.returns).is_some();
        let is_float = |name: &str| leaf_of(name).map_or(returns_float, |leaf| leaf.ty.element.is_float());
        let mut floats: Vec<Vec<f64>> =
            by_result.iter().filter(|(name, _)| is_float(name)).map(|(_, by_call)| by_call.concat()).collect();
        // A result that is always the same huge number is a limit, such as `FLT_MAX`, and no overflow.
        floats.retain(|values| !values.iter().all(|value| value.is_finite() && *value == values[0]));
        let tame_share =
            |values: &[f64]| values.iter().filter(|value| value.abs() < HUGE).count() as f64 / values.len() as f64;
        Self {
            working: working.len() as f64 / samples.len().max(1) as f64,
            tame: floats.iter().map(|values| tame_share(values)).fold(1.0, f64::min),
            varied: by_result.values().map(|by_call| variety(by_call)).fold(0.0, f64::max),
        }
    }

    pub fn is_good(self) -> bool {
        self.working >= 0.75 && self.tame >= 0.97 && self.varied >= 0.4
    }

    /// More variety than a good quality has is worth nothing.
    pub fn score(self) -> f64 {
        2.0 * self.working + 2.0 * self.tame.powi(4) + 2.0 * self.varied.min(0.5)
    }
}

/// Long results must vary within each call, since a clamp with random ends varies only from call to call.
fn variety(by_call: &[&[f64]]) -> f64 {
    let long: Vec<f64> = by_call.iter().filter(|one| one.len() >= LONG_RESULT).map(|one| varied_share(one)).collect();
    if long.is_empty() { varied_share(&by_call.concat()) } else { long.iter().sum::<f64>() / long.len() as f64 }
}

fn varied_share(values: &[f64]) -> f64 {
    let mut counts: BTreeMap<u64, usize> = BTreeMap::new();
    for value in values.iter().filter(|value| value.is_finite()) {
        *counts.entry(value.to_bits()).or_default() += 1;
    }
    let mut counts: Vec<usize> = counts.into_values().collect();
    counts.sort_unstable_by(|a, b| b.cmp(a));
    // Each of the two most common values counts once, unless there is only one value.
    let varied = counts.iter().skip(2).sum::<usize>() + if counts.len() > 1 { 2 } else { 0 };
    varied as f64 / values.len().max(1) as f64
}
