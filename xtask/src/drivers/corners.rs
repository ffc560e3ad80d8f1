//! Runs a case that has passed on its seeded inputs again on corner inputs, until one run fails or its budget is spent.

use std::collections::VecDeque;
use std::iter::Peekable;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::passed_run::PassedRun;
use super::schedule::BATCH_COST;
use crate::base::{Finding, FindingKind, FoundAtCorner, interrupt};
use crate::config::Corner;
use crate::corners::{CornerRun, CornerRuns, Input};
use crate::exec::{CaseResult, CornerRemark, CornerTally, Environment, Executor, ReadyCase};
use crate::judge::Status;
use crate::plan::{Case, KernelTest, VectorSize, cost_of_corner_run, vector_sizes};
use crate::reference::{Prepared, RunKind, SeededRun};
use crate::spec::Variation;

/// The first batch of a case is small, in case its reference is slow. Each later batch is twice as large.
const FIRST_BATCH_RUNS: usize = 16;
const MOST_BATCH_RUNS: usize = 128;
/// The corner runs of one case share one time limit, and get at least this long.
const LEAST_TIME: Duration = Duration::from_secs(3);

/// One further run of a case.
enum Run {
    /// The run has the case's sizes, and other data or poison.
    Data(CornerRun),
    Size(Box<VectorSize>),
}

/// The corner runs of one case.
pub struct CornerSearch<'k> {
    pub case: &'k Case,
    seeded: ReadyCase<'k>,
    /// The result of the seeded run, to which the corner runs add.
    result: CaseResult,
    tally: CornerTally,
    /// The corner run that has failed, if one has.
    failing: Option<ReadyCase<'k>>,
    /// How the runs that change the inputs are judged.
    kind: RunKind,
    seed: u64,
    /// The runs that an executor has left undone. They come before those of `runs`.
    put_back: VecDeque<Run>,
    runs: Peekable<Box<dyn Iterator<Item = Run>>>,
    batch_runs: usize,
    most_batch_runs: usize,
    time_left: Duration,
    /// The corner runs that have passed. The list is present only where a caller wants them.
    pub(super) passed: Option<Vec<PassedRun<'k>>>,
}

impl<'k> CornerSearch<'k> {
    /// Whether a case with this result of its seeded run has corner runs to come.
    pub fn is_due(case: &Case, result: &CaseResult) -> bool {
        case.corners.is_some() && result.status == Status::Passed
    }

    pub fn new(
        environment: &Environment<'_>,
        test: &KernelTest,
        case: &'k Case,
        seeded: ReadyCase<'k>,
        result: CaseResult,
    ) -> Self {
        let cost = cost_of_corner_run(test, case, result.counters.instructions);
        let inputs: Arc<[Input]> = Input::all(&seeded.case.spec).into();
        let run_count = case.corners.map_or(0, |budget| budget.runs(cost, inputs.len()));
        let runs = CornerRuns::new(inputs.clone(), &seeded.case.streams, &test.corners.skipped);
        let mut sizes = Vec::new();
        if case.tries_vector_sizes && !test.corners.skipped.contains(&Corner::VectorSizes) {
            sizes =
                vector_sizes(environment.platform.config, &seeded.kernel.test, test, &case.point, &seeded.case.spec);
        }
        let sizes = sizes.into_iter().map(|size| Run::Size(size.into()));
        let runs: Box<dyn Iterator<Item = Run>> = Box::new(runs.take(run_count).map(Run::Data).chain(sizes));
        let kind = if test.corners.is_strict {
            RunKind::StrictCorner
        } else {
            RunKind::Corner(Arc::new(SeededRun { inputs, expectation: seeded.expectation().clone() }))
        };
        let gathers = environment.platform.config.builds_each_batch();
        Self {
            case,
            seeded,
            result,
            tally: CornerTally {
                is_reduced: case.corners.is_some_and(|budget| budget.is_reduced()),
                ..Default::default()
            },
            failing: None,
            kind,
            seed: environment.options.seed,
            put_back: VecDeque::new(),
            runs: runs.peekable(),
            batch_runs: if gathers { MOST_BATCH_RUNS } else { FIRST_BATCH_RUNS },
            most_batch_runs: ((BATCH_COST / cost) as usize).clamp(1, MOST_BATCH_RUNS),
            time_left: environment.options.timeout.max(LEAST_TIME),
            passed: None,
        }
    }

    /// Gives the case's result, and the run that shows it: the failing corner run, or else the seeded run.
    pub fn finish(mut self) -> (ReadyCase<'k>, CaseResult) {
        self.result.corners = Some(Box::new(self.tally));
        (self.failing.unwrap_or(self.seeded), self.result)
    }

    fn next_batch(&mut self) -> Vec<Run> {
        if self.failing.is_some() || (self.put_back.is_empty() && self.runs.peek().is_none()) {
            return Vec::new();
        }
        if self.time_left.is_zero() {
            self.tally.is_cut_short = true;
            return Vec::new();
        }
        let size = self.batch_runs.min(self.most_batch_runs);
        self.batch_runs = 2 * size;
        let put_back = std::iter::from_fn(|| self.put_back.pop_front());
        put_back.chain(&mut self.runs).take(size).collect()
    }

    fn prepare(&self, run: &Run) -> Prepared {
        let ReadyCase { kernel, case, .. } = &self.seeded;
        let run = match run {
            Run::Data(run) => run,
            Run::Size(size) => return self.prepare_size(size),
        };
        // The tolerance was chosen for the seeded inputs, so a run that keeps those has no allowance.
        let kind = if run.changes_inputs() { self.kind.clone() } else { RunKind::StrictCorner };
        Prepared { kind, ..case.with_spec(&kernel.test, run.apply_to(&case.spec)) }
    }

    /// A tolerance was chosen for the listed sizes, so another size is judged as an input of `fuzz` is.
    fn prepare_size(&self, size: &VectorSize) -> Prepared {
        let is_strict = matches!(self.kind, RunKind::StrictCorner);
        let spec = Variation::default().apply_to(&Arc::new(size.spec.clone()), is_strict);
        Prepared { kind: RunKind::Searched, ..Prepared::new(&self.seeded.kernel.test, &size.point, spec, self.seed) }
    }

    /// Adds what one run has shown.
    fn add(&mut self, run: &Run, ready: ReadyCase<'k>, mut result: CaseResult) {
        if self.failing.is_some() {
            return;
        }
        let (notes, faults): (Vec<Finding>, Vec<Finding>) =
            result.findings.drain(..).partition(|finding| finding.report_only);
        if !faults.is_empty() && faults.iter().all(|fault| fault.kind == FindingKind::Reference) {
            return self.add_without_reference(run, faults[0].clone());
        }
        self.tally.runs += 1;
        for note in notes {
            let likeness = note.likeness();
            if !self.result.findings.iter().any(|known| known.likeness() == likeness) {
                self.result.findings.push(self.at_corner(run, note));
            }
        }
        if let Some(excused) = result.excused.take() {
            let excused = self.at_corner(run, *excused);
            count_in(&mut self.tally.beyond_tolerance, excused);
        }
        if result.status != Status::Passed {
            result.findings = faults.into_iter().map(|fault| self.at_corner(run, fault)).collect();
            self.result.take_verdict_of(result);
            self.failing = Some(ready);
        } else if let Some(passed) = &mut self.passed {
            passed.push(PassedRun::new(ready, &result));
        }
    }

    /// Inputs on which the reference fails may well lie outside the function's domain, so they fail no kernel.
    fn add_without_reference(&mut self, run: &Run, fault: Finding) {
        let fault = self.at_corner(run, fault);
        count_in(&mut self.tally.without_reference, fault);
    }

    fn at_corner(&self, run: &Run, finding: Finding) -> Finding {
        let (corner, with) = match run {
            Run::Data(run) => (run.corner, run.words(&self.seeded.case.spec)),
            Run::Size(size) => {
                (Corner::VectorSizes, format!("{} = {}, which the sweep does not list", size.variable, size.size))
            }
        };
        Finding { corner: Some(Box::new(FoundAtCorner { name: corner.to_string(), with })), ..finding }
    }
}

fn count_in(remark: &mut Option<CornerRemark>, finding: Finding) {
    let first = Finding { detail: None, plot: None, ..finding };
    remark.get_or_insert(CornerRemark { runs: 0, first }).runs += 1;
}

/// Takes the searches to their ends, with a batch of each in every call of the executor. Gives false if the run was
/// interrupted.
pub fn run_searches(executor: &mut Executor<'_>, searches: &mut [CornerSearch<'_>]) -> bool {
    loop {
        if interrupt::requested() {
            return false;
        }
        let started = Instant::now();
        if !run_next_batches(executor, searches) {
            return true;
        }
        let time_of_each = started.elapsed() / searches.len() as u32;
        for search in &mut *searches {
            search.time_left = search.time_left.saturating_sub(time_of_each);
        }
    }
}

/// Gives false if no search has a run left.
fn run_next_batches(executor: &mut Executor<'_>, searches: &mut [CornerSearch<'_>]) -> bool {
    let mut has_runs = false;
    // Each run has the index of its search.
    let mut runs: Vec<(usize, Run)> = Vec::new();
    let mut ready = Vec::new();
    for (index, search) in searches.iter_mut().enumerate() {
        let mut batch = search.next_batch();
        if batch.is_empty() {
            continue;
        }
        has_runs = true;
        let prepared = batch.iter().map(|run| search.prepare(run)).collect();
        let all_expected = executor.expect(search.seeded.kernel, prepared);
        for unanswered in batch.split_off(all_expected.len()).into_iter().rev() {
            search.put_back.push_front(unanswered);
        }
        for (run, expected) in batch.into_iter().zip(all_expected) {
            match expected {
                Ok(expected) => {
                    runs.push((index, run));
                    ready.push(expected);
                }
                Err(fault) => search.add_without_reference(&run, fault),
            }
        }
    }

    let results = executor.results(&ready);
    let undone = runs.split_off(results.len());
    for (((index, run), ready), result) in runs.into_iter().zip(ready).zip(results) {
        searches[index].add(&run, ready, result);
    }
    for (index, run) in undone.into_iter().rev() {
        searches[index].put_back.push_front(run);
    }
    has_runs
}

/// Takes one case on from its seeded run, through the corner runs that are due. Gives the run that shows its result.
pub fn with_corners<'k>(
    executor: &mut Executor<'_>,
    test: &KernelTest,
    case: &'k Case,
    (seeded, result): (ReadyCase<'k>, CaseResult),
) -> (ReadyCase<'k>, CaseResult) {
    if !CornerSearch::is_due(case, &result) {
        return (seeded, result);
    }
    let mut searches = [CornerSearch::new(executor.environment, test, case, seeded, result)];
    run_searches(executor, &mut searches);
    let [search] = searches;
    search.finish()
}
