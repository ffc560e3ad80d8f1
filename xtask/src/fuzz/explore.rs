//! Explores a kernel that is taken to be right, for cheap inputs that pass and that between them reach much of its
//! code.
//!
//! A short search of a changed kernel starts from those, and so does not have to find its way again.

use super::candidate::{Candidate, Purpose};
use super::cost::CostModel;
use super::runner::Control;
use super::search::Search;
use crate::base::interrupt;
use crate::exec::{CaseResult, Executor, ReadyCase};

/// An exploration ends once it has spent this many times what it had at its last new edge, and has judged enough runs.
const PATIENCE: u64 = 2;
const LEAST_RUNS: u64 = 200;
const MOST_COST: u64 = 600_000_000;
/// What the kept inputs may cost together.
const MOST_KEPT_COST: u64 = 30_000_000;
const BATCH_RUNS: u64 = 64;

pub struct Explored {
    /// The cheapest input comes first.
    pub(super) inputs: Vec<Candidate>,
    pub(super) model: CostModel,
}

impl Search<'_> {
    pub fn explore(self, executor: &mut Executor<'_>) -> Explored {
        self.with_supply(|supply, space| supply.start_small(space));
        let mut discard = |_: &ReadyCase<'_>, result: &CaseResult| result.findings.first().cloned();
        let mut control: Control<'_> = &mut discard;
        let mut edges = 0;
        let mut spent_at_last_edge = 0;
        while !self.is_over() && !interrupt::requested() {
            self.step(executor, Some(&mut control), BATCH_RUNS);
            let summary = self.summary();
            if summary.edges > edges {
                edges = summary.edges;
                spent_at_last_edge = summary.spent;
            }
            let has_enough =
                summary.runs - summary.discarded >= LEAST_RUNS && summary.spent > PATIENCE * spent_at_last_edge;
            if has_enough || summary.spent > MOST_COST {
                break;
            }
        }
        self.with_supply(|supply, _| cheapest_of(&supply.corpus.members, supply.model))
    }

    /// Makes the search try the explored inputs first, and then inputs like them.
    pub fn start_from(&self, explored: &Explored) {
        self.with_supply(|supply, _| supply.start_from(explored));
    }
}

impl Explored {
    /// What it costs to run the inputs once.
    pub fn cost(&self) -> u64 {
        self.inputs.iter().map(|input| self.model.cost(&input.shape, None)).sum()
    }
}

fn cheapest_of(members: &[Candidate], model: CostModel) -> Explored {
    let mut inputs: Vec<Candidate> = members.iter().map(|member| member.clone().with_purpose(Purpose::Plain)).collect();
    inputs.sort_by_key(|input| input.shape.work);
    let mut total_cost = 0;
    inputs.retain(|input| {
        total_cost += model.cost(&input.shape, None);
        total_cost <= MOST_KEPT_COST
    });
    Explored { inputs, model: model.for_next_search() }
}
