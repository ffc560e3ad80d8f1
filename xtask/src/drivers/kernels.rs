//! One thread's work on kernels in a batch run: it takes a boot queue's cases, a few at a time, through an executor.

use std::ops::ControlFlow;

use super::results::Results;
use super::schedule::{BATCH_COST, Batch, BootQueue};
use crate::base::{Finding, FindingKind};
use crate::exec::{Environment, Evidence, Executor, ReadyCase};
use crate::plan::Case;
use crate::reference::Prepared;

/// On a platform where each run of jobs costs a build, cases are gathered until they cost this much.
const GATHERED_COST: u64 = 10 * BATCH_COST;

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
    }
    if !results.should_stop() {
        worker.run();
    }
}

struct Worker<'e, 'a> {
    environment: &'e Environment<'e>,
    results: &'e Results<'e>,
    executor: Executor<'e>,
    /// The cases that wait for [`Self::run`].
    ready: Vec<ReadyCase<'a>>,
    /// The plan's case for each of `ready`.
    planned: Vec<&'a Case>,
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
                    self.planned.push(case);
                    self.ready.push(ready);
                }
                Err(finding) => fail(case, finding),
            }
        }
    }

    fn run(&mut self) {
        self.executor.run(&self.ready, |index, result| {
            self.results.add(self.planned[index], result);
            if self.results.should_stop() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        self.ready.clear();
        self.planned.clear();
    }
}
