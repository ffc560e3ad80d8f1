//! Chooses the cases of a test that run again on corner inputs, and gives each of them a budget.
//!
//! The choice depends only on the test's own cases, so it is the same in any run that takes the whole test.

use std::cmp::Reverse;

use super::{Case, KernelTest, TestInfo};
use crate::config::{CornerFlags, PlatformConfig, VLEN};
use crate::spec::{CaseSpec, Param, Reference};

/// The budgets are in the unit of [`Case::cost`]. The versions and devices of one testset share this one.
const TESTSET_BUDGET: u64 = 26_000_000;
/// Whatever its share, a case gets the runs that its role asks for as long as they cost no more than this.
const RESERVE: u64 = 2_000_000;
/// Most of a share goes on pairs of inputs, so a function of one input gets one part in this many.
const ONE_INPUT_DIVISOR: u64 = 3;
/// A slow platform gets one part in this many of a share, and of the reserve.
const SLOW_SHARE_DIVISOR: u64 = 40;
const SLOW_RESERVE_DIVISOR: u64 = 3;
/// The first runs of a case are `least`, `greatest`, `nan` and `edges`. Every chosen case gets them, however large.
const LEAST_RUNS: u8 = 4;
/// This many of a case's first runs are those that matter most for long arrays.
const LONG_ARRAY_RUNS: u8 = 12;
/// After this many runs, nearly every corner has had one.
const ESSENTIAL_RUNS: u8 = 24;
/// What one answer of a Python reference adds to the cost of a run.
const PYTHON_COST: u64 = 60_000;

/// Arrays from this length on are likely to go through both the unrolled body of a loop and its tail.
const LEAST_UNROLLED: u32 = 9;
/// Up to this length, an array holds more pairs of edge values at little more cost.
const WIDE_LENGTH: u32 = 128;
/// So many more cases may be chosen for the values of sweeps that are no sizes, such as a shift.
const MOST_VARIANTS: usize = 6;

/// The lengths of a case's arrays.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shape {
    shortest: u32,
    longest: u32,
    /// The exponent of the greatest power of two that divides any length. It is 0 if all lengths are odd.
    evenness: u32,
}

impl Shape {
    /// A golden vector has no corners, and so no shape.
    pub fn of(spec: &CaseSpec) -> Option<Self> {
        if matches!(spec.reference, Reference::Stored(_)) {
            return None;
        }
        let has_input_array = spec.arrays().any(|(_, _, array)| array.is_read());
        let arrays = || spec.arrays().filter(|(_, _, array)| array.is_read() || !has_input_array);
        let lengths = || arrays().map(|(_, _, array)| array.len as u32);
        Some(Self {
            shortest: lengths().min().unwrap_or(1),
            longest: lengths().max().unwrap_or(1),
            evenness: lengths().map(u32::trailing_zeros).max().unwrap_or(0),
        })
    }
}

/// How much one case may spend on its corner runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CornerBudget {
    /// The user has given the number of runs.
    Runs(u32),
    Cost {
        share: u32,
        /// The runs that the reserve pays for.
        wanted_runs: u8,
        /// Whether a slow platform makes the budget smaller.
        is_reduced: bool,
    },
}

impl CornerBudget {
    /// The number of corner runs, if one run costs `cost`, and if corners vary `input_count` arguments.
    pub fn runs(self, cost: u64, input_count: usize) -> usize {
        let (mut share, wanted_runs) = match self {
            Self::Runs(runs) => return runs as usize,
            Self::Cost { share, wanted_runs, .. } => (u64::from(share), u64::from(wanted_runs)),
        };
        let mut reserve = RESERVE;
        if input_count < 2 {
            share /= ONE_INPUT_DIVISOR;
        }
        if self.is_reduced() {
            share /= SLOW_SHARE_DIVISOR;
            reserve /= SLOW_RESERVE_DIVISOR;
        }
        let of_reserve = (reserve / cost).clamp(LEAST_RUNS.into(), wanted_runs);
        of_reserve.max(share / cost) as usize
    }

    pub fn is_reduced(self) -> bool {
        matches!(self, Self::Cost { is_reduced: true, .. })
    }
}

/// What one corner run of a case takes from its budget. `instructions` is what the seeded run has counted.
///
/// The part of the cost that grows with the case counts twice, since a reference does the same work again.
pub fn cost_of_corner_run(test: &KernelTest, case: &Case, instructions: Option<u64>) -> u64 {
    let growing = (case.cost - Case::FIXED_COST).max(instructions.unwrap_or(0));
    let sites = 1 + test.oracles.len() as u64;
    let of_python = if test.python_reference.is_some() { PYTHON_COST } else { 0 };
    (Case::FIXED_COST + 2 * growing) * sites + of_python
}

/// Why a case is chosen.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Role {
    /// The case has a tail after a few rounds of an unrolled loop.
    Tail,
    /// The case holds many pairs of edge values, and is still cheap.
    Wide,
    Largest,
    Short,
    /// The case leaves another number of elements after its last block of four than the cases before.
    OtherTail,
    /// The case has the shape of the case with a tail, but another value of some sweep.
    Variant,
}

impl Role {
    /// The role's share of its test's budget.
    fn weight(self) -> u64 {
        match self {
            Self::Tail | Self::Wide => 4,
            Self::Largest | Self::Short | Self::OtherTail | Self::Variant => 1,
        }
    }

    fn wanted_runs(self) -> u8 {
        match self {
            Self::Tail => ESSENTIAL_RUNS,
            Self::Largest => LONG_ARRAY_RUNS,
            Self::Wide | Self::Short | Self::OtherTail | Self::Variant => LEAST_RUNS,
        }
    }
}

/// Gives budgets to the cases of one test.
pub struct CornerPlanner<'a> {
    pub flags: &'a CornerFlags,
    pub platform: &'a PlatformConfig,
    pub info: &'a TestInfo,
    pub test: &'a KernelTest,
}

impl CornerPlanner<'_> {
    /// With the whole budget of its test, a case gets all the corner runs that any other selection would give it.
    pub fn give_whole_budget(&self, case: &mut Case) {
        if case.shape.is_some() {
            case.corners = Some(self.budget(1, 1, ESSENTIAL_RUNS));
            case.tries_vector_sizes = self.has_vector_sizes();
        }
    }

    /// Each vector length has its own chosen cases.
    pub fn choose_some(&self, cases: &mut [Case]) {
        let has_vlens = !self.info.device.vlens.is_empty();
        for cases in cases.chunk_by_mut(|one, next| !has_vlens || one.point.get(VLEN) == next.point.get(VLEN)) {
            self.choose_among(cases);
        }
    }

    fn has_vector_sizes(&self) -> bool {
        self.info.device.isa.has_vectors() && self.flags.runs != Some(0)
    }

    fn choose_among(&self, cases: &mut [Case]) {
        let chosen = choose(cases);
        let total: u64 = chosen.iter().map(|(_, role)| role.weight()).sum();
        for &(index, _) in &chosen {
            let roles = || chosen.iter().filter(|(other, _)| *other == index).map(|(_, role)| *role);
            let weight = roles().map(Role::weight).sum();
            let wanted_runs = roles().map(Role::wanted_runs).fold(LEAST_RUNS, u8::max);
            cases[index].corners = Some(self.budget(weight, total, wanted_runs));
            cases[index].tries_vector_sizes = self.has_vector_sizes() && roles().any(|role| role == Role::Tail);
        }
    }

    fn budget(&self, weight: u64, total_weight: u64, wanted_runs: u8) -> CornerBudget {
        if let Some(runs) = self.flags.runs {
            return CornerBudget::Runs(runs);
        }
        let is_reduced = self.platform.is_slow() || self.test.oracles.iter().any(|oracle| oracle.platform.is_slow());
        let vlen_count = self.info.device.vlens.len().max(1);
        let of_test = TESTSET_BUDGET / (self.info.testset.variants.len() * vlen_count) as u64;
        CornerBudget::Cost { share: (of_test * weight / total_weight) as u32, wanted_runs, is_reduced }
    }
}

/// Gives the index of each chosen case with its role. One case may have several roles.
fn choose(cases: &[Case]) -> Vec<(usize, Role)> {
    let mut shapes: Vec<Shape> = cases.iter().filter_map(|case| case.shape).collect();
    shapes.dedup();
    // An empty array mostly leaves the kernel nothing to do.
    if shapes.iter().any(|shape| shape.shortest > 0) {
        shapes.retain(|shape| shape.shortest > 0);
    }
    let Some(&largest) = shapes.iter().max_by_key(|shape| (shape.longest, shape.shortest)) else { return Vec::new() };
    let best = |key: fn(&Shape) -> [i64; 4]| shapes.iter().copied().min_by_key(key).unwrap_or(largest);
    let tail = best(rank_as_tail);

    let mut wide = best(rank_as_wide);
    // Two cases of nearly one size would try the same pairs, and one case with both shares gets further.
    if tail.shortest >= wide.shortest - wide.shortest / 4 && tail.longest <= wide.longest {
        wide = tail;
    }

    let mut chooser = Chooser { cases, chosen: Vec::new() };
    chooser.add(tail, Role::Tail);
    chooser.add(wide, Role::Wide);
    chooser.add(largest, Role::Largest);
    chooser.add(best(rank_as_short), Role::Short);
    for rest in 0..4 {
        let has_rest = |shape: &Shape| shape.longest >= LEAST_UNROLLED && shape.longest % 4 == rest;
        if ![tail, wide, largest].iter().any(has_rest)
            && let Some(shape) = shapes.iter().copied().filter(has_rest).min_by_key(|shape| shape.longest)
        {
            chooser.add(shape, Role::OtherTail);
        }
    }
    chooser.add_variants();
    chooser.chosen
}

/// The three functions rank a shape for a role. The least rank is the best.
fn rank_as_tail(shape: &Shape) -> [i64; 4] {
    let has_no_tail = shape.longest < 3 || shape.evenness >= 3;
    let is_ill_sized = !(LEAST_UNROLLED..=WIDE_LENGTH).contains(&shape.longest) || shape.shortest == 1;
    // Three elements after the last block of four go through a tail of two and a tail of one.
    let has_short_tail = shape.longest % 4 != 3;
    let unevenness = 2 * shape.evenness + u32::from(has_short_tail);
    [has_no_tail.into(), is_ill_sized.into(), unevenness.into(), shape.longest.abs_diff(WIDE_LENGTH).into()]
}

fn rank_as_wide(shape: &Shape) -> [i64; 4] {
    let excess = shape.longest.saturating_sub(WIDE_LENGTH);
    let is_too_short = shape.longest < LEAST_UNROLLED;
    [is_too_short.into(), excess.into(), -i64::from(shape.shortest), -i64::from(shape.longest)]
}

fn rank_as_short(shape: &Shape) -> [i64; 4] {
    // With two elements, one element can carry into the other or tie with it.
    let is_ill_sized = !(2..LEAST_UNROLLED).contains(&shape.longest);
    [is_ill_sized.into(), shape.longest.into(), shape.shortest.into(), 0]
}

struct Chooser<'a> {
    cases: &'a [Case],
    chosen: Vec<(usize, Role)>,
}

impl Chooser<'_> {
    /// Roles that ask for one shape share one case, which then gets further in its sequence of runs.
    fn add(&mut self, shape: Shape, role: Role) {
        let of_that_shape = self.chosen.iter().find(|(index, _)| self.cases[*index].shape == Some(shape));
        let index = of_that_shape.map(|(index, _)| *index).or_else(|| self.freshest(shape, &[]));
        self.chosen.extend(index.map(|index| (index, role)));
    }

    /// Adds cases with the shape of the first chosen case, until those have each value of each sweep between them.
    fn add_variants(&mut self) {
        let Some(&(first, _)) = self.chosen.first() else { return };
        let Some(shape) = self.cases[first].shape else { return };
        let mut taken = vec![first];
        while taken.len() <= MOST_VARIANTS
            && let Some(index) = self.freshest(shape, &taken).filter(|&index| self.new_values(index, &taken) > 0)
        {
            taken.push(index);
            self.chosen.push((index, Role::Variant));
        }
    }

    /// The case of this shape with the most values that no case of `taken` has. Among equals, the last case is taken,
    /// since sweeps tend to list the plainest value first, such as a shift of 0.
    fn freshest(&self, shape: Shape, taken: &[usize]) -> Option<usize> {
        let has_shape = |index: &usize| self.cases[*index].shape == Some(shape);
        (0..self.cases.len()).filter(has_shape).min_by_key(|&index| Reverse((self.new_values(index, taken), index)))
    }

    fn new_values(&self, index: usize, taken: &[usize]) -> usize {
        let is_taken = |name: &str, value: &Param| {
            name == "trial" || taken.iter().any(|&other| self.cases[other].point.get(name) == Some(value))
        };
        self.cases[index].point.0.iter().filter(|(name, value)| !is_taken(name, value)).count()
    }
}
