//! One thread's work on kernels in a batch run: it takes a boot queue's cases, a few at a time, through an executor.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use super::corners::{CornerSearch, run_searches};
use super::results::Results;
use super::schedule::{BATCH_COST, Batch, BootQueue};
use crate::base::{Finding, FindingKind};
use crate::exec::{Environment, Evidence, Executor, ReadyCase};
use crate::plan::{Case, KernelTest};
use crate::reference::Prepared;

/// On a platform where each run of jobs costs a build, cases are gathered until they cost this much.
const GATHERED_COST: u64 = 10 * BATCH_COST;
/// On such a platform, this many cases have their corner runs together.
const GATHERED_SEARCHES: usize = 64;

/// Boots the program of `queue`, and runs that queue's cases. Then it takes cases of the same program from `others`.
pub fn run_boot<'a>(
    environment: &Environment<'_>,
    queue: &BootQueue<'a>,
    others: &[BootQueue<'a>],
    results: &Results<'_>,
) {
    let mut worker = Worker {
        environment,
        results,
        executor: Executor::start(environment, queue.program),
        ready: Vec::new(),
        planned: Vec::new(),
        searches: Vec::new(),
    };
    let gathers = environment.platform.config.builds_each_batch();
    let mut gathered_cost = 0;
    while let Some(batch) = queue.next_batch(others) {
        if results.should_stop() {
            return;
        }
        worker.prepare(&batch);
        gathered_cost += batch.cost;
        if !gathers || gathered_cost > GATHERED_COST {
            worker.run();
            gathered_cost = 0;
        }
        if !worker.defers_corners() {
            worker.run_corners();
        }
    }
    if !results.should_stop() {
        worker.run();
        worker.run_corners();
    }
}

struct Worker<'e, 'a> {
    environment: &'e Environment<'e>,
    results: &'e Results<'e>,
    executor: Executor<'e>,
    /// The cases that wait for [`Self::run`].
    ready: Vec<ReadyCase<'a>>,
    /// The plan's test and case for each of `ready`.
    planned: Vec<(&'a KernelTest, &'a Case)>,
    /// The cases that have passed their seeded runs, and wait for [`Self::run_corners`].
    searches: Vec<CornerSearch<'a>>,
}

impl<'a> Worker<'_, 'a> {
    /// Gives each case of a batch its inputs and its expectation. A case for which that fails gets its result here.
    fn prepare(&mut self, batch: &Batch<'a>) {
        let test = &batch.kernel.test;
        let fail = |case: &Case, finding: Finding| {
            self.results.add(case, self.environment.verdicts.settle(test, &case.point, Evidence::of(vec![finding])));
        };
        let mut planned = Vec::new();
        let mut prepared = Vec::new();
        for (&case, spec) in batch.cases.iter().zip(batch.test.specs(&test.variant, &batch.cases)) {
            match spec {
                Ok(spec) => {
                    planned.push(case);
                    prepared.push(Prepared::new(test, &case.point, spec, self.environment.options.seed));
                }
                Err(error) => fail(case, Finding::of_diagnostic(FindingKind::Reference, &error)),
            }
        }
        for (case, ready) in planned.into_iter().zip(self.executor.expect(batch.kernel, prepared)) {
            match ready {
                Ok(ready) => {
                    self.planned.push((batch.test, case));
                    self.ready.push(ready);
                }
                Err(finding) => fail(case, finding),
            }
        }
    }

    fn run(&mut self) {
        let mut awaiting_corners = BTreeMap::new();
        self.executor.run(&self.ready, |index, result| {
            let (_, case) = self.planned[index];
            if CornerSearch::is_due(case, &result) {
                awaiting_corners.insert(index, result);
            } else {
                self.results.add(case, result);
            }
            if self.results.should_stop() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        for (index, (seeded, (test, case))) in self.ready.drain(..).zip(self.planned.drain(..)).enumerate() {
            if let Some(result) = awaiting_corners.remove(&index) {
                self.searches.push(CornerSearch::new(self.environment, test, case, seeded, result));
            }
        }
    }

    /// Whether the corner runs wait for all seeded runs of the boot. They do where a batch costs a build, and where
    /// cycles are counted, since those can depend on what ran before.
    fn defers_corners(&self) -> bool {
        let platform = self.environment.platform.config;
        platform.builds_each_batch() || platform.counts_cycles()
    }

    /// Gives the waiting cases their results. A case whose corner runs are stopped gets none, and so is skipped.
    fn run_corners(&mut self) {
        let at_once = if self.environment.platform.config.builds_each_batch() { GATHERED_SEARCHES } else { 1 };
        while !self.searches.is_empty() {
            // The few searches of one batch are finished even after a failure, so that the cases before it have
            // verdicts.
            if self.defers_corners() && self.results.should_stop() {
                return;
            }
            let count = at_once.min(self.searches.len());
            let mut searches: Vec<CornerSearch<'a>> = self.searches.drain(..count).collect();
            if run_searches(&mut self.executor, &mut searches) {
                for search in searches {
                    let case = search.case;
                    let (_, result) = search.finish();
                    self.results.add(case, result);
                }
            }
        }
    }
}
