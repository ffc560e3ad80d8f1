//! Estimates what a run costs, without a clock, so that a search repeats exactly.
//!
//! The unit is one instruction of the kernel under the sanitizers, which takes QEMU some ten nanoseconds.

use std::time::Duration;

use super::space::{Shape, Space};
use crate::spec::Reference;

/// What it costs to boot the target again.
pub const BOOT_COST: u64 = 4_000_000;
/// What even an empty run costs, with a reference in Python and with any other.
const FIXED_PYTHON_COST: u64 = 60_000;
const FIXED_COST: u64 = 10_000;
const BYTE_COST: u64 = 3;
/// A loop in Python takes this many times as long as the kernel's.
const PYTHON_FACTOR: u64 = 10;
/// What exact arithmetic with floats costs for each unit of work.
const EXACT_FLOAT_COST: u64 = 60;
/// A search starts with this limit for one run. The limit grows to a share of all that the search has spent.
const FIRST_MOST_COST: u64 = 30_000_000;
const MOST_COST_DIVISOR: u64 = 16;
/// A shape is large if it has more work than this, and more than twice that of the largest listed shape.
const SMALL_WORK: u64 = 400;
/// Large shapes may cost one part in this many of what the others have cost.
const LARGE_DIVISOR: u64 = 3;
/// The steps of one unit of work, until a run has been observed.
const ASSUMED_RATE: f64 = 20.0;
/// A run is suspected to hang after this many times its estimated steps, and at least so many more.
const STEP_FACTOR: u64 = 16;
const LEAST_STEP_LIMIT: u64 = 200_000;
/// A suspected hang is confirmed by this many steps for each second of the time limit.
const STEPS_IN_A_SECOND: f64 = 5e6;

#[derive(Debug, Clone, Copy)]
pub struct CostModel {
    fixed: u64,
    step_cost: u64,
    work_cost: u64,
    small_work: u64,
    /// The steps for each unit of work in the run with the most work, and that work.
    rate: f64,
    work_of_rate: u64,
    /// The most steps by which a run has exceeded its estimate.
    surprise: u64,
    /// No run may cost more, since the reference has hung on one that did.
    ceiling: u64,
    pub spent: u64,
    spent_on_large: u64,
}

impl CostModel {
    pub fn new(space: &Space<'_>) -> Self {
        let listed = &space.largest_listed;
        let is_python = matches!(listed.spec.reference, Reference::Python { .. });
        let has_floats = listed.inputs.iter().any(|input| input.element().is_float());
        let is_exact_float = has_floats && matches!(listed.spec.reference, Reference::Exact(_));
        Self {
            fixed: if is_python { FIXED_PYTHON_COST } else { FIXED_COST },
            step_cost: if is_python { PYTHON_FACTOR } else { 1 },
            work_cost: if is_exact_float { EXACT_FLOAT_COST } else { 0 },
            small_work: SMALL_WORK.max(2 * listed.work),
            rate: ASSUMED_RATE,
            work_of_rate: 0,
            surprise: 0,
            ceiling: u64::MAX,
            spent: 0,
            spent_on_large: 0,
        }
    }

    /// Makes a shape large if it has more than twice the work of `shape`, even if the sweep lists it.
    pub fn take_as_small(&mut self, shape: &Shape) {
        self.small_work = SMALL_WORK.max(2 * shape.work);
    }

    /// What has been learnt, for another search that has spent nothing yet.
    pub fn for_next_search(self) -> Self {
        Self { spent: 0, spent_on_large: 0, ..self }
    }

    fn estimated_steps(&self, shape: &Shape) -> u64 {
        (self.rate * shape.work as f64).min(1e15) as u64
    }

    /// What a run costs that takes `steps`, or else the estimated steps.
    pub fn cost(&self, shape: &Shape, steps: Option<u64>) -> u64 {
        let steps = steps.unwrap_or_else(|| self.estimated_steps(shape));
        self.fixed + self.step_cost * steps + self.work_cost * shape.work + BYTE_COST * shape.bytes as u64
    }

    pub fn is_large(&self, shape: &Shape) -> bool {
        shape.work > self.small_work
    }

    /// The most that one run may cost at present.
    pub fn most_cost(&self) -> u64 {
        FIRST_MOST_COST.max(self.spent / MOST_COST_DIVISOR).min(self.ceiling)
    }

    pub fn has_room_for_large(&self) -> bool {
        self.spent_on_large * LARGE_DIVISOR <= self.spent - self.spent_on_large
    }

    pub fn affords(&self, shape: &Shape) -> bool {
        !self.is_large(shape) || (self.has_room_for_large() && self.cost(shape, None) <= self.most_cost())
    }

    /// Pays for a run in advance, and gives its estimated cost.
    pub fn charge(&mut self, shape: &Shape) -> u64 {
        let cost = self.cost(shape, None);
        self.spent += cost;
        if self.is_large(shape) {
            self.spent_on_large += cost;
        }
        cost
    }

    /// Learns from a run that has come to its end. A run that leaves early, as on a zero pivot, lowers no estimate
    /// much.
    pub fn observe(&mut self, shape: &Shape, steps: u64) {
        let rate = steps as f64 / shape.work as f64;
        if shape.work > self.work_of_rate {
            self.rate = rate.max(self.rate / 2.0).max(1.0);
            self.work_of_rate = shape.work;
        } else if shape.work * 2 > self.work_of_rate {
            self.rate = self.rate.max(rate);
        }
        if !self.is_large(shape) {
            self.surprise = self.surprise.max(steps.saturating_sub(self.estimated_steps(shape)));
        }
    }

    /// Learns from a run that was suspected to hang, so that the next one like it is not.
    pub fn observe_slow_run(&mut self, shape: &Shape, steps: u64) {
        if self.is_large(shape) {
            self.rate = self.rate.max(steps as f64 / shape.work as f64);
        } else {
            self.surprise = self.surprise.max(steps);
        }
    }

    /// Keeps later runs well below the cost of `shape`, on which the reference has hung.
    pub fn retreat_from(&mut self, shape: &Shape) {
        self.ceiling = self.ceiling.min(self.cost(shape, None) / 4);
    }

    /// The steps after which a run is suspected to hang.
    pub fn step_limit(&self, shape: &Shape) -> u64 {
        LEAST_STEP_LIMIT + STEP_FACTOR * self.estimated_steps(shape) + 4 * self.surprise
    }

    /// The steps after which a run does hang.
    pub fn patient_step_limit(&self, shape: &Shape, timeout: Duration) -> u64 {
        ((timeout.as_secs_f64() * STEPS_IN_A_SECOND) as u64).max(2 * self.step_limit(shape))
    }
}
