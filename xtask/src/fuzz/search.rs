//! The search of one test. Several threads may work on it at once, each with an executor of its own.

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::candidate::{Candidate, Purpose};
use super::departure::Departure;
use super::dice::Dice;
use super::discovery::{Discovery, render};
use super::exhaustive::Completeness;
use super::runner::{Control, Ran, Runner, steps_of};
use super::shrink::Shrinker;
use super::space::Space;
use super::store::Stored;
use super::supply::Supply;
use super::symptom::{KnownSymptoms, Symptom};
use crate::base::{Finding, FindingKind, Key, Result};
use crate::config::{CornerFlags, CornerRules, CornerSettings, PlatformConfig};
use crate::exec::{CaseResult, Executor};
use crate::plan::{Case, Test};
use crate::programs::BuiltKernel;
use crate::spec::{Number, Reference};

/// A search ends once this many of its runs have cost a boot, if those are more than one run in so many.
const MOST_BOOTS: u64 = 24;
const BOOT_ODDS: u64 = 8;
const FEW_SEARCHES: usize = 16;

/// What all the searches of one command share.
#[derive(Clone, Copy)]
pub struct SearchSettings<'s> {
    pub platform: &'s PlatformConfig,
    pub corner_flags: &'s CornerFlags,
    pub project_corners: &'s CornerSettings,
    pub seed: u64,
    /// How many searches there are at once. Each remembers the less, the more there are.
    pub search_count: usize,
    /// The folder in which earlier searches have left their corpus. Without it, a search starts afresh.
    pub resumes_from: Option<&'s Path>,
    /// What the shrinking of one failure may cost.
    pub shrink_cost: u64,
    /// Whether a failure is shrunk below the listed sizes too.
    pub minimises_sizes: bool,
    /// Whether variables also leave the pattern of their listed values, and sizes start below those. Only a search with
    /// a [`Control`] can afford that, since many such inputs break a contract that the testset does not state.
    pub leaves_patterns: bool,
}

impl SearchSettings<'_> {
    /// One search's part of `most` remembered things. A few searches have them all, and none has less than a sixteenth.
    pub(super) fn share_of(&self, most: usize) -> usize {
        (most * FEW_SEARCHES / self.search_count.max(FEW_SEARCHES)).max(most / 16)
    }
}

/// What a search has done so far.
#[derive(Default, Clone)]
pub struct SearchSummary {
    pub runs: u64,
    /// The runs whose inputs the reference has rejected, and the first reason.
    pub discarded: u64,
    pub first_rejection: Option<Finding>,
    /// The runs beyond a float tolerance that the allowance has excused.
    pub excused: u64,
    pub known_failures: u64,
    pub edges: usize,
    pub discoveries: usize,
    pub most_elements: usize,
    /// The completeness is present for a function with few inputs.
    pub completeness: Option<Completeness>,
    /// Whether some sizes or parameters were left out, since they need C that is not compiled.
    pub needs_other_code: bool,
    /// A size that keeps to the powers of two or the factor of its sweep, although `[fuzz]` does not say so.
    pub patterned_size: Option<Arc<str>>,
    /// What the search has cost, in the unit of the cost model.
    pub spent: u64,
    /// How many runs have reached something new.
    pub novelties: u64,
    pub boots: u64,
}

pub struct Search<'t> {
    pub kernel: &'t BuiltKernel,
    space: Space<'t>,
    earlier_runs: u64,
    state: Mutex<State<'t>>,
}

struct State<'t> {
    supply: Supply<'t>,
    known: KnownSymptoms,
    discoveries: Vec<Discovery>,
    summary: SearchSummary,
    /// Whether the platform has failed, so that no run says anything.
    is_broken: bool,
}

/// A run with a symptom that is not known yet.
struct Failure {
    candidate: Candidate,
    result: CaseResult,
    symptom: Symptom,
    cost_a_boot: bool,
}

impl<'t> Search<'t> {
    /// Gives nothing for a test whose reference is stored vectors, since those hold only for their own inputs.
    pub fn new(test: &'t Test, kernel: &'t BuiltKernel, settings: SearchSettings<'t>) -> Option<Self> {
        let kernel_test = test.as_kernel()?;
        let (replays, mut cases): (Vec<&Case>, Vec<&Case>) =
            test.cases_to_run().partition(|case| case.point.fuzz_input().is_some());
        cases.sort_by_key(|case| case.cost);
        let (largest, smallest) = (cases.last()?, cases.first()?);
        let spec = kernel_test.specs(&test.info.variant, &[largest]).pop()?.ok()?;
        if matches!(spec.reference, Reference::Stored(_)) {
            return None;
        }
        let testset = &kernel_test.testset;
        let rules =
            CornerRules::whether_on_or_off(settings.corner_flags, settings.project_corners, testset.corner_settings());
        let space = Space::new(&test.info, kernel_test, settings, rules, [&largest.point, &smallest.point], spec);

        let stored = settings.resumes_from.map(|folder| Stored::read(folder, &test.info)).unwrap_or_default();
        let mut supply =
            Supply::new(&space, cases, settings.seed, Dice::new(settings.seed, &test.info.name(), stored.runs));
        let saved = replays.iter().filter_map(|case| testset.saved_inputs().replayed_at(&case.point));
        let earlier = saved.filter_map(|input| Candidate::from_saved(&space, input)).chain(stored.candidates(&space));
        supply.waiting.extend(earlier.map(|candidate| candidate.with_all_values(&space, settings.seed)));
        if let (Some(exhaustive), Some((key, tried))) = (&mut supply.exhaustive, stored.enumerated)
            && Some(key) == verdicts_key(&space, kernel)
            && tried < exhaustive.progress.total
        {
            exhaustive.resume_at(tried);
        }
        let known = KnownSymptoms::default();
        let state =
            State { supply, known, discoveries: Vec::new(), summary: SearchSummary::default(), is_broken: false };
        Some(Self { kernel, space, earlier_runs: stored.runs, state: Mutex::new(state) })
    }

    fn state(&self) -> MutexGuard<'_, State<'t>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Works on the supply of candidates between two steps.
    pub(super) fn with_supply<T>(&self, work: impl FnOnce(&mut Supply<'t>, &Space<'t>) -> T) -> T {
        work(&mut self.state().supply, &self.space)
    }

    /// Makes the search try a value more often than chance would.
    pub fn suggest(&self, value: Number) {
        self.state().supply.add_word(value);
    }

    pub fn summary(&self) -> SearchSummary {
        let state = self.state();
        let supply = &state.supply;
        SearchSummary {
            edges: supply.corpus.edge_count(),
            discoveries: state.discoveries.len(),
            most_elements: supply.most_elements,
            completeness: supply.exhaustive.as_ref().map(|exhaustive| exhaustive.progress),
            needs_other_code: self.space.needs_other_code(),
            patterned_size: self.space.patterned_size.clone(),
            ..state.summary.clone()
        }
    }

    /// Whether more runs would show nothing: all inputs are tried, or nearly every run ends in a known crash.
    pub fn is_over(&self) -> bool {
        let state = self.state();
        let SearchSummary { runs, boots, .. } = state.summary;
        state.supply.is_spent() || state.is_broken || (boots >= MOST_BOOTS && boots * BOOT_ODDS > runs)
    }

    /// Runs one batch of at most `most_runs` candidates, and shrinks its new failures.
    pub fn step(&self, executor: &mut Executor<'_>, control: Option<&mut Control<'_>>, most_runs: u64) {
        let (mut batch, model) = {
            let State { supply, known, .. } = &mut *self.state();
            (supply.next_batch(&self.space, known, most_runs), supply.model)
        };
        let space = &self.space;
        let mut runner =
            Runner { executor, control, kernel: self.kernel, space, model, spent: 0, has_reference_hung: false };
        let outcomes = runner.run(&batch);

        let mut failures = Vec::new();
        let mut state = self.state();
        state.supply.undone.extend(batch.split_off(outcomes.len()));
        for (candidate, outcome) in batch.into_iter().zip(outcomes) {
            let is_rejected = matches!(outcome, Ran::Discarded(_));
            if is_rejected && runner.has_reference_hung && model.is_large(&candidate.shape) {
                state.supply.model.retreat_from(&candidate.shape);
            }
            failures.extend(self.take_in(&mut state, candidate, outcome));
        }
        drop(state);
        for failure in failures {
            self.investigate(&mut runner, failure);
        }
        self.state().summary.spent += runner.spent;
    }

    /// Counts a run and learns from it. Gives its failures, as far as they are not known.
    fn take_in(&self, state: &mut State<'t>, candidate: Candidate, outcome: Ran) -> Vec<Failure> {
        let summary = &mut state.summary;
        summary.runs += 1;
        if let (Purpose::Enumerated(_), Some(exhaustive)) = (candidate.purpose, &mut state.supply.exhaustive) {
            exhaustive.progress.tried += 1;
        }
        let (result, cost_a_boot) = match outcome {
            Ran::Judged { result, cost_a_boot } => (result, cost_a_boot),
            Ran::Discarded(rejection) => {
                summary.discarded += 1;
                summary.first_rejection.get_or_insert(*rejection);
                return Vec::new();
            }
        };
        summary.excused += u64::from(result.excused.is_some());
        summary.known_failures += u64::from(result.known_failure.is_some());
        summary.boots += u64::from(cost_a_boot);
        if !cost_a_boot {
            summary.novelties += u64::from(state.supply.learn(&self.space, &candidate, &result));
        }
        let mut symptoms = Symptom::all_of(&result);
        if !symptoms.is_empty() {
            let departures = Departure::all_of(&self.space, &candidate);
            symptoms.retain(|symptom| !state.known.covers(symptom, &departures));
        }
        let failure =
            |symptom| Failure { candidate: candidate.clone(), result: (*result).clone(), symptom, cost_a_boot };
        symptoms.into_iter().map(failure).collect()
    }

    fn investigate(&self, runner: &mut Runner<'_, '_, '_>, failure: Failure) {
        let Failure { candidate, symptom, cost_a_boot, .. } = &failure;
        let departures = Departure::all_of(&self.space, candidate);
        if !self.state().known.claim(symptom, &departures) {
            return;
        }
        let is_real = symptom.kind != FindingKind::Timeout || self.confirm_hang(runner, candidate).is_some();
        let (symptom, cost_a_boot) = (symptom.clone(), *cost_a_boot);
        let discovery = if is_real { self.shrink(runner, failure) } else { None };

        let mut state = self.state();
        state.known.release(&symptom);
        state.is_broken |= symptom.kind == FindingKind::Platform;
        let Some(discovery) = discovery else { return };
        let is_new = !state.known.covers(&symptom, &discovery.departures);
        state.known.add(symptom.clone(), departures, false);
        state.known.add(symptom, discovery.departures.clone(), cost_a_boot);
        if is_new {
            state.summary.novelties += 1;
            state.discoveries.push(discovery);
        }
    }

    /// Gives the result of a longer run, if that hangs too. Otherwise the kernel is only slow, and the costs are
    /// mended.
    fn confirm_hang(&self, runner: &mut Runner<'_, '_, '_>, candidate: &Candidate) -> Option<CaseResult> {
        let Ran::Judged { result, .. } = runner.run_patiently(candidate)? else { return None };
        if result.findings.iter().any(|finding| finding.kind == FindingKind::Timeout) {
            return Some(*result);
        }
        let supply = &mut self.state().supply;
        supply.model.observe_slow_run(&candidate.shape, steps_of(&result)?);
        runner.model = supply.model;
        if result.status.is_bad() {
            supply.undone.push_back(candidate.clone().with_purpose(Purpose::Plain));
        }
        None
    }

    fn shrink(&self, runner: &mut Runner<'_, '_, '_>, failure: Failure) -> Option<Discovery> {
        let Failure { candidate, result, symptom, .. } = failure;
        let space = &self.space;
        let whole = candidate.clone().with_all_values(space, self.space.settings.seed);
        let budget = if symptom.kind == FindingKind::Platform { 0 } else { self.space.settings.shrink_cost };
        let most_spent = runner.spent + budget;
        let mut shrinker = Shrinker { runner, symptom: &symptom, best: candidate.clone(), result, most_spent };
        if candidate.purpose == Purpose::Listed {
            // A listed case may fail only because its tolerance has no allowance, and other values would prove nothing.
            if !shrinker.run_as_best(whole) {
                return Some(Discovery::new(space, &candidate, shrinker.result, symptom, Vec::new()));
            }
        } else if candidate.has_seeded_values() {
            // The same holds for the seed's values at another point, but that point can be shrunk.
            shrinker.run_as_best(whole);
        } else {
            shrinker.best = whole;
        }
        let departures = shrinker.approach_testset();
        if self.space.settings.minimises_sizes {
            shrinker.minimise_sizes();
        }
        let Shrinker { best, mut result, .. } = shrinker;
        if symptom.kind == FindingKind::Timeout {
            result = self.confirm_hang(runner, &best)?;
        }
        let best = best.with_values_as_run(space);
        Some(Discovery::new(space, &best, result, symptom, departures))
    }

    /// Whether the seed's own values fail at the point and the offsets of a discovery's input.
    pub fn fails_with_seeded_values(&self, executor: &mut Executor<'_>, discovery: &Discovery) -> bool {
        let mut candidate = discovery.candidate.clone().with_purpose(Purpose::Listed);
        candidate.variation.values.clear();
        candidate.variation.poison = Default::default();
        let (space, model) = (&self.space, self.state().supply.model);
        let mut runner =
            Runner { executor, control: None, kernel: self.kernel, space, model, spent: 0, has_reference_hung: false };
        matches!(runner.run(&[candidate]).pop(), Some(Ran::Judged { result, .. }) if result.status.is_bad())
    }

    /// Leaves the corpus and the findings in `folder`, for the next search.
    pub fn store(&self, folder: &Path) -> Result<()> {
        let state = self.state();
        let supply = &state.supply;
        let found = state.discoveries.iter().map(|discovery| &discovery.candidate);
        // A short search may not have come to all that an earlier one has left.
        let unread = supply.waiting.iter().filter(|candidate| candidate.purpose == Purpose::Plain);
        let inputs =
            found.chain(&supply.corpus.members).chain(unread).map(|one| render(&self.space, one, None)).collect();
        let undone = supply.undone.iter().filter_map(|candidate| match candidate.purpose {
            Purpose::Enumerated(number) => Some(number),
            _ => None,
        });
        let passed = supply.exhaustive.as_ref().filter(|_| state.discoveries.is_empty());
        let enumerated =
            verdicts_key(&self.space, self.kernel).zip(passed.map(|all| undone.fold(all.issued, u64::min)));
        let runs = self.earlier_runs + state.summary.runs;
        Stored { test: self.space.info.name(), runs, enumerated, inputs }.write(folder, self.space.info)
    }

    pub fn take_discoveries(&self) -> Vec<Discovery> {
        std::mem::take(&mut self.state().discoveries)
    }
}

/// A key that changes whenever the verdict of an input could. What a script in Python depends on is not known ahead,
/// and what a plugin in Rust does not at all.
fn verdicts_key(space: &Space<'_>, kernel: &BuiltKernel) -> Option<Key> {
    if matches!(space.largest_listed.spec.reference, Reference::Python { .. } | Reference::Rust { .. }) {
        return None;
    }
    let references = &kernel.references;
    let programs = references.c.iter().chain(references.oracles.iter().map(|(_, program)| program));
    let keys: Vec<Key> = programs.chain([&kernel.program]).map(|program| program.key).collect();
    Some(Key::of((keys, &space.info.testset.at.file.text, format!("{:?}", space.test.axes))))
}
