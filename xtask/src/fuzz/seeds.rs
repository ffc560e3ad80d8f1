//! The candidates that a search starts from: the cases of the sweep, and their corners.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use super::candidate::{Candidate, Purpose};
use super::dice::Dice;
use super::space::{Shape, Space};
use crate::config::Corner;
use crate::corners::CornerRuns;
use crate::plan::{Case, vector_sizes};

/// A case that `test` gives corner runs gets this many here. The random changes of a search take in the others.
const CORNER_RUNS: usize = 48;
/// A test without corners has them for this many of its cases.
const OTHER_CORNER_CASES: usize = 3;
/// A search that starts small draws this many points first.
const SMALL_SHAPES: u64 = 32;

pub struct Seeds<'t> {
    /// The cases in a random order, so that a short search sees a fair sample.
    cases: Vec<&'t Case>,
    corner_cases: Vec<&'t Case>,
    corner_runs: VecDeque<Candidate>,
    /// The vector lengths whose sizes have been queued.
    sized_vlens: HashSet<Option<u32>>,
    is_turn_of_corners: bool,
    seed: u64,
}

impl<'t> Seeds<'t> {
    pub fn new(mut cases: Vec<&'t Case>, seed: u64, dice: &mut Dice) -> Self {
        dice.shuffle(&mut cases);
        let mut corner_cases: Vec<&Case> = cases.iter().copied().filter(|case| case.corners.is_some()).collect();
        if corner_cases.is_empty() {
            corner_cases.extend(cases.iter().take(OTHER_CORNER_CASES));
        }
        corner_cases.sort_by_key(|case| std::cmp::Reverse(case.cost));
        Self {
            cases,
            corner_cases,
            corner_runs: VecDeque::new(),
            sized_vlens: HashSet::new(),
            is_turn_of_corners: true,
            seed,
        }
    }

    /// Shapes like those of the cases, but with small sizes. Each later shape may be a little larger.
    pub fn small_shapes(&self, space: &Space<'_>, dice: &mut Dice) -> Vec<Arc<Shape>> {
        let mut shapes = Vec::new();
        for (case, turn) in self.cases.iter().cycle().zip(0..SMALL_SHAPES) {
            let mut point = case.point.clone();
            for (variable, (_, value)) in space.variables.iter().zip(&mut point.0) {
                if variable.is_size {
                    *value = variable.value(dice.between(1, 3 + turn / 2).min(variable.last_listed_number() + 3));
                }
            }
            shapes.extend(space.shape(&point));
        }
        shapes
    }

    pub fn clear(&mut self) {
        self.cases.clear();
        self.corner_cases.clear();
    }

    /// The cases and the corner runs take turns.
    pub fn next(&mut self, space: &Space<'_>) -> Option<Candidate> {
        self.is_turn_of_corners = !self.is_turn_of_corners;
        if self.is_turn_of_corners {
            self.next_corner_run(space).or_else(|| self.next_case(space))
        } else {
            self.next_case(space).or_else(|| self.next_corner_run(space))
        }
    }

    fn next_case(&mut self, space: &Space<'_>) -> Option<Candidate> {
        let shape = next_shape(&mut self.cases, space)?;
        Some(Candidate::seeded(shape).with_purpose(Purpose::Listed))
    }

    fn next_corner_run(&mut self, space: &Space<'_>) -> Option<Candidate> {
        if self.corner_runs.is_empty() {
            let shape = next_shape(&mut self.corner_cases, space)?;
            let streams = space.info.streams(self.seed, &shape.point);
            let count = ((1 << 20) / shape.bytes.max(1)).clamp(1, CORNER_RUNS);
            for run in CornerRuns::new(shape.inputs.clone(), &streams, &space.rules.skipped).take(count) {
                self.corner_runs
                    .push_back(Candidate { variation: run.variation(), ..Candidate::seeded(shape.clone()) });
            }
            self.add_vector_sizes(space, &shape);
        }
        self.corner_runs.pop_front()
    }

    /// Each vector length has its sizes tried once, and before the other corners of its first case.
    fn add_vector_sizes(&mut self, space: &Space<'_>, shape: &Shape) {
        if space.rules.skipped.contains(&Corner::VectorSizes) || !self.sized_vlens.insert(shape.spec.vlen) {
            return;
        }
        for size in
            vector_sizes(space.settings.platform, space.info, space.test, &shape.point, &shape.spec).iter().rev()
        {
            if let Ok(shape) = space.shape(&size.point) {
                self.corner_runs.push_front(Candidate::seeded(shape));
            }
        }
    }
}

fn next_shape(cases: &mut Vec<&Case>, space: &Space<'_>) -> Option<Arc<Shape>> {
    std::iter::from_fn(|| cases.pop()).find_map(|case| space.shape(&case.point).ok())
}
