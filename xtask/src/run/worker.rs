//! Takes one shift's cases, a few at a time, from points to verdicts.

use super::examiner::{Examiner, Ready};
use super::programs::Runnable;
use super::runner::Ledger;
use super::schedule::{BATCH_COST, Shift};
use super::{CaseResult, Runner};
use crate::base::{Finding, FindingKind};
use crate::reference::Prepared;

struct Worker<'a> {
    runner: &'a Runner<'a>,
    ledger: &'a Ledger<'a>,
    examiner: Examiner<'a>,
    ready: Vec<Ready<'a>>,
    /// For each of them, the indices of its test and case.
    places: Vec<(usize, usize)>,
}

impl<'a> Runner<'a> {
    pub(super) fn work(&'a self, shift: &Shift<'a>, others: &[Shift<'a>], ledger: &'a Ledger<'a>) {
        let examiner = Examiner::new(self, shift.program.clone());
        let mut worker = Worker { runner: self, ledger, examiner, ready: Vec::new(), places: Vec::new() };
        // With the SDK each batch is a build, so one holds as much as it can, of several tests too.
        let (gathers, mut held) = (self.platform.config.sdk().is_some(), 0);
        while let Some(batch) = shift.next(others).filter(|_| !ledger.should_stop()) {
            worker.prepare(batch.test, batch.runnable, &batch.cases);
            held += batch.cost;
            if !gathers || held > 10 * BATCH_COST {
                worker.run();
                held = 0;
            }
        }
        if !ledger.should_stop() {
            worker.run();
        }
    }
}

impl<'a> Worker<'a> {
    /// Cases whose references fail get their results here.
    fn prepare(&mut self, index: usize, runnable: &'a Runnable, batch: &[usize]) {
        let (test, ledger) = (&self.runner.plan.tests[index], self.ledger);
        let fail =
            |case: usize, finding| ledger.enter(index, case, CaseResult::new(test, &test.cases[case], vec![finding]));
        let planned: Vec<_> = batch.iter().map(|&case| &test.cases[case]).collect();
        let (mut numbers, mut cases) = (Vec::new(), Vec::new());
        for ((&number, &case), spec) in batch.iter().zip(&planned).zip(test.specs(&planned)) {
            match spec {
                Ok(spec) => {
                    cases.push((case, Prepared::new(test, &case.point, spec, self.runner.options.seed)));
                    numbers.push(number);
                }
                Err(error) => fail(number, Finding::of_diagnostic(FindingKind::Reference, &error)),
            }
        }
        for (number, ready) in numbers.into_iter().zip(self.examiner.prepare(test, runnable, cases)) {
            match ready {
                Ok(ready) => {
                    self.ready.push(ready);
                    self.places.push((index, number));
                }
                Err(finding) => fail(number, finding),
            }
        }
    }

    fn run(&mut self) {
        let (ready, places) = (std::mem::take(&mut self.ready), std::mem::take(&mut self.places));
        self.examiner.examine(&ready, |position, result| {
            self.ledger.enter(places[position].0, places[position].1, result);
            !self.ledger.should_stop()
        });
    }
}
