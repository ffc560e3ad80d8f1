//! Chooses the next candidates of one search, and learns from their runs.

use std::collections::VecDeque;

use super::candidate::{Candidate, Purpose};
use super::comparisons::{Dictionary, follow_ups};
use super::corpus::Corpus;
use super::cost::CostModel;
use super::departure::Departure;
use super::dice::Dice;
use super::exhaustive::Exhaustive;
use super::explore::Explored;
use super::frontier::Frontier;
use super::runner::steps_of;
use super::seeds::Seeds;
use super::space::Space;
use super::symptom::KnownSymptoms;
use super::vary::Varier;
use crate::exec::CaseResult;
use crate::plan::Case;
use crate::spec::Number;

/// The first batch is small, since nothing is known of its costs. Each later one is twice as large.
const FIRST_BATCH_RUNS: usize = 16;
const MOST_BATCH_RUNS: usize = 256;
const BATCH_COST: u64 = 4_000_000;
/// Where all inputs are counted through, the first batches are guided, and after those one batch in so many.
const FIRST_GUIDED_BATCHES: usize = 4;
const GUIDED_TURN: usize = 16;
const MOST_WAITING: usize = 2048;
/// One in so many candidates at a new point has the seed's own values, on which a tolerance has the least allowance.
const SEEDED_ODDS: usize = 6;
/// One random candidate in so many has its comparisons followed up, whatever it reaches.
const FOLLOWED_ODDS: usize = 400;
/// One in so many of the candidates that are likely to cost a boot is run all the same.
const COSTLY_ODDS: usize = 200;

pub struct Supply<'t> {
    pub model: CostModel,
    pub corpus: Corpus,
    pub exhaustive: Option<Exhaustive>,
    /// The candidates of a batch that ended early. They come first.
    pub undone: VecDeque<Candidate>,
    /// The candidates that comparisons or earlier searches have suggested.
    pub waiting: VecDeque<Candidate>,
    /// The greatest number of elements in any array that has been handed out.
    pub most_elements: usize,
    most_waiting: usize,
    seeds: Seeds<'t>,
    /// The parent of all candidates while the corpus is empty, and of those that grow a size.
    root: Candidate,
    frontier: Frontier,
    dictionary: Dictionary,
    dice: Dice,
    seed: u64,
    batches: usize,
}

impl<'t> Supply<'t> {
    /// `cases` are the listed cases of the test, the cheapest first.
    pub fn new(space: &Space<'_>, cases: Vec<&'t Case>, seed: u64, mut dice: Dice) -> Self {
        let shapes = cases.iter().filter_map(|case| space.shape(&case.point).ok());
        let mut whole_shapes = shapes.filter(|shape| shape.spec.arrays().all(|(_, _, array)| array.len > 0));
        let root = whole_shapes.next().unwrap_or_else(|| space.largest_listed.clone());
        Self {
            model: CostModel::new(space),
            corpus: Corpus::default(),
            exhaustive: Exhaustive::new(space),
            undone: VecDeque::new(),
            waiting: VecDeque::new(),
            most_elements: 0,
            most_waiting: space.settings.share_of(MOST_WAITING),
            seeds: Seeds::new(cases, seed, &mut dice),
            frontier: Frontier::new(space, root.point.clone()),
            root: Candidate::seeded(root).with_all_values(space, seed),
            dictionary: Dictionary::default(),
            dice,
            seed,
            batches: 0,
        }
    }

    /// Starts from small sizes instead of the sweep. That suits a short search where the sweep is known to pass.
    pub fn start_small(&mut self, space: &Space<'_>) {
        let shapes = self.seeds.small_shapes(space, &mut self.dice);
        self.seeds.clear();
        let small = shapes.into_iter().map(|shape| Candidate::seeded(shape).with_all_values(space, self.seed));
        self.waiting.extend(small);
        if let Some(first) = self.waiting.front().filter(|first| first.shape.work < self.root.shape.work) {
            self.root = first.clone();
            self.model.take_as_small(&self.root.shape);
        }
    }

    /// Starts from the inputs that an exploration has kept, instead of the sweep.
    pub fn start_from(&mut self, explored: &Explored) {
        let Some(cheapest) = explored.inputs.first() else { return };
        self.seeds.clear();
        self.root = cheapest.clone();
        self.model = explored.model;
        self.undone.extend(explored.inputs.iter().cloned());
    }

    pub fn add_word(&mut self, word: Number) {
        self.dictionary.add(word, &mut self.dice);
    }

    /// Whether all inputs have been handed out.
    pub fn is_spent(&self) -> bool {
        let is_counted_through = self.exhaustive.as_ref().is_some_and(|all| all.issued == all.progress.total);
        is_counted_through && self.undone.is_empty() && self.batches >= FIRST_GUIDED_BATCHES
    }

    pub fn next_batch(&mut self, space: &Space<'_>, known: &KnownSymptoms, most_runs: u64) -> Vec<Candidate> {
        let size = (FIRST_BATCH_RUNS << self.batches.min(8)).min(MOST_BATCH_RUNS).min(most_runs as usize);
        if !self.undone.is_empty() {
            // The next boot may be as near as the last was, and all that follows it is prepared in vain.
            return self.undone.drain(..self.undone.len().min(size).min(FIRST_BATCH_RUNS * 2)).collect();
        }
        let is_guided = self.batches < FIRST_GUIDED_BATCHES || self.batches.is_multiple_of(GUIDED_TURN);
        let mut batch = Vec::new();
        let mut cost = 0;
        while batch.len() < size && cost < BATCH_COST {
            let next = match &mut self.exhaustive {
                Some(exhaustive) if !is_guided => exhaustive.next(space),
                _ => Some(self.next_guided(space, known, batch.len())),
            };
            let Some(next) = next else { break };
            cost += self.model.charge(&next.shape);
            self.most_elements = self.most_elements.max(next.shape.elements);
            batch.push(next);
        }
        self.batches += 1;
        batch
    }

    /// A known failure that costs a boot each time is mostly avoided.
    fn next_guided(&mut self, space: &Space<'_>, known: &KnownSymptoms, turn: usize) -> Candidate {
        let mut next = self.next_of_any_source(space, turn);
        for _ in (0..8).filter(|_| known.has_costly_departure()) {
            if !known.warns_of(&Departure::all_of(space, &next)) || self.dice.one_in(COSTLY_ODDS) {
                break;
            }
            next = self.next_of_any_source(space, 1);
        }
        next
    }

    fn next_of_any_source(&mut self, space: &Space<'_>, turn: usize) -> Candidate {
        if turn == 0
            && self.batches > 0
            && self.model.has_room_for_large()
            && let Some(shape) = self.frontier.advance(space, &self.model)
        {
            let root = self.root.clone();
            return self.varier(space).moved_to(&root, shape);
        }
        let given = match turn % 4 {
            0 | 2 => self.seeds.next(space).or_else(|| self.next_waiting()),
            1 => None,
            _ => self.next_waiting(),
        };
        given.unwrap_or_else(|| {
            let parent = self.corpus.parent(&mut self.dice).unwrap_or(&self.root).clone();
            let mut child = self.varier(space).vary(&parent);
            if child.shape.point != parent.shape.point && self.dice.one_in(SEEDED_ODDS) {
                child.variation.values.clear();
                return child;
            }
            let is_followed = self.waiting.is_empty() && self.dice.one_in(FOLLOWED_ODDS);
            child.with_purpose(if is_followed { Purpose::Followed } else { Purpose::Plain })
        })
    }

    /// A large candidate waits until there is room for it, and one that costs too much is dropped.
    fn next_waiting(&mut self) -> Option<Candidate> {
        let next = self.waiting.pop_front()?;
        if self.model.affords(&next.shape) {
            return Some(next);
        }
        if !self.model.has_room_for_large() {
            self.waiting.push_back(next);
        }
        None
    }

    fn varier<'v>(&'v mut self, space: &'v Space<'_>) -> Varier<'v> {
        let Self { model, frontier, dictionary, dice, .. } = self;
        Varier { space, model, frontier, dictionary, dice }
    }

    /// Learns from a run that has come to its end. Says whether the run has reached something new.
    pub fn learn(&mut self, space: &Space<'_>, candidate: &Candidate, result: &CaseResult) -> bool {
        if let Some(steps) = steps_of(result) {
            self.model.observe(&candidate.shape, steps);
        }
        let Some(observation) = &result.observation else {
            // Without the observer, only a run that sends its comparisons can show anything new.
            if matches!(candidate.purpose, Purpose::Plain | Purpose::Listed) && self.dice.one_in(16) {
                self.wait([candidate.clone().with_all_values(space, self.seed).with_purpose(Purpose::Watched)]);
            }
            return false;
        };
        let is_new = self.corpus.is_new(observation);
        if !is_new && candidate.purpose != Purpose::Followed {
            return false;
        }
        let whole = candidate.clone().with_all_values(space, self.seed);
        let is_kept = candidate.purpose == Purpose::Followed || self.corpus.add(&whole, &mut self.dice);
        if !observation.comparisons.is_empty() {
            self.dictionary.learn(&observation.comparisons, &mut self.dice);
            self.wait(follow_ups(space, &whole, &observation.comparisons));
        } else if is_kept && candidate.purpose != Purpose::Followed {
            self.wait([whole.with_purpose(Purpose::Followed)]);
        }
        is_new
    }

    /// The newest suggestions come first, since they carry on from the latest progress.
    fn wait(&mut self, candidates: impl IntoIterator<Item = Candidate, IntoIter: DoubleEndedIterator>) {
        for candidate in candidates.into_iter().rev() {
            self.waiting.push_front(candidate);
        }
        self.waiting.truncate(self.most_waiting);
    }
}
