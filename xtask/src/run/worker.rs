//! Takes one shift's cases, a few at a time, from points to verdicts.

use super::programs::Runnable;
use super::result::BenchKey;
use super::runner::Ledger;
use super::schedule::Shift;
use super::{CaseResult, Runner};
use crate::base::{Finding, FindingKind};
use crate::judge::{Status, judge, margins};
use crate::plan::Test;
use crate::platform::{Flow, Job, Outcome, Session};
use crate::reference::{Prepared, References, Standard};
use crate::spec::Param;

/// These two bound the memory that a worker holds: a case's cost is at least five times its bytes.
const BATCH_CASES: usize = 64;
const BATCH_COST: u64 = 20_000_000;

/// A case that has its expectation.
struct Ready {
    test: usize,
    number: usize,
    case: Prepared,
    standard: Standard,
}

struct Worker<'a> {
    runner: &'a Runner<'a>,
    ledger: &'a Ledger<'a>,
    session: Session<'a>,
    references: References<'a>,
}

impl<'a> Runner<'a> {
    pub(super) fn work(&'a self, shift: &Shift<'_>, ledger: &'a Ledger<'a>) {
        let session = self.platform.session(shift.parts[0].1.kernel.clone());
        let mut worker = Worker {
            runner: self,
            ledger,
            session,
            references: References::new(self.platforms, self.python, self.options.timeout),
        };
        worker.session.warm_up();
        // With the SDK each batch is a build, so one holds as much as it can, of several tests too.
        let gathers = self.platform.config.sdk().is_some();
        let (mut ready, mut held) = (Vec::new(), 0);
        for (test, runnable, cases) in &shift.parts {
            let mut rest = &cases[..];
            while !rest.is_empty() && !ledger.should_stop() {
                let mut cost = 0;
                let fits = |&&case: &&usize| {
                    cost += self.plan.tests[*test].cases[case].cost;
                    cost <= BATCH_COST
                };
                let batch;
                (batch, rest) = rest.split_at(rest.iter().take(BATCH_CASES).take_while(fits).count().max(1));
                ready.extend(worker.prepare(*test, runnable, batch));
                held += cost;
                if !gathers || held > 10 * BATCH_COST {
                    worker.run(&std::mem::take(&mut ready));
                    held = 0;
                }
            }
        }
        if !ledger.should_stop() {
            worker.run(&ready);
        }
    }
}

impl<'a> Worker<'a> {
    /// Cases whose references fail get their results here.
    fn prepare(&mut self, index: usize, runnable: &Runnable, batch: &[usize]) -> Vec<Ready> {
        let (test, options, ledger): (&'a Test, _, _) =
            (&self.runner.plan.tests[index], self.runner.options, self.ledger);
        let fail =
            |case: usize, finding| ledger.enter(index, case, CaseResult::new(test, &test.cases[case], vec![finding]));
        let points: Vec<_> = batch.iter().map(|&case| &test.cases[case].point).collect();
        let (mut numbers, mut cases) = (Vec::new(), Vec::new());
        for ((&case, point), spec) in batch.iter().zip(&points).zip(test.testset.resolve(&test.variant, &points)) {
            match spec {
                Ok(spec) => {
                    cases.push(Prepared::new(test, point, spec, options.seed));
                    numbers.push(case);
                }
                Err(error) => fail(case, Finding::of_diagnostic(FindingKind::Reference, &error)),
            }
        }
        let config = self.runner.platform.config;
        if config.mailbox_bytes().is_some() && test.oracles.iter().any(|oracle| oracle.platform.name == config.name) {
            // The oracle needs the board.
            self.session.rest();
        }
        let expectations = self.references.expect(test, &runnable.references, &cases);
        let mut ready = Vec::new();
        for ((number, case), expectation) in numbers.into_iter().zip(cases).zip(expectations) {
            match expectation {
                Ok(standard) => ready.push(Ready { test: index, number, case, standard }),
                Err(finding) => fail(number, finding),
            }
        }
        ready
    }

    fn run(&mut self, ready: &[Ready]) {
        let (tests, ledger) = (&self.runner.plan.tests, self.ledger);
        let jobs: Vec<Job<'_>> = (ready.iter())
            .map(|Ready { test, case: Prepared { spec, start, .. }, standard, number }| {
                let (test, foreseen) = (&tests[*test], standard.of_reference(spec).foreseen(start));
                Job::of_kernel(
                    test,
                    &test.device,
                    spec,
                    start,
                    foreseen,
                    self.runner.timeout(test, &test.cases[*number]),
                )
            })
            .collect();
        self.session.run(&jobs, |position, outcome| {
            let Ready { test, number, case, standard } = &ready[position];
            let result = result_of(&tests[*test], *number, case, standard, outcome);
            let is_damaged = result.findings.iter().any(|finding| finding.kind == FindingKind::Guard);
            ledger.enter(*test, *number, result);
            match () {
                () if ledger.should_stop() => Flow::Stop,
                () if is_damaged => Flow::Reboot,
                () => Flow::Continue,
            }
        });
    }
}

fn result_of(test: &Test, number: usize, case: &Prepared, standard: &Standard, outcome: Outcome) -> CaseResult {
    let planned = &test.cases[number];
    let findings = outcome.end.as_ref().map_or_else(|finding| vec![finding.clone()], |end| judge(case, standard, end));
    let mut result = CaseResult {
        output: outcome.output,
        seconds: (outcome.seconds * 1e6).round() / 1e6,
        ..CaseResult::new(test, planned, findings)
    };
    if let Ok(end) = outcome.end {
        (result.counters, result.stack_bytes) = (end.counters, end.stack_bytes);
        result.margins = margins(case, standard.of_reference(&case.spec), &end);
    }
    if result.status == Status::Passed && planned.point.get("trial").is_none_or(|trial| *trial == Param::Integer(0)) {
        result.bench = Some(BenchKey { dimension: case.spec.dimension.clone(), ops: case.spec.ops });
    }
    result
}
