//! Takes one shift's cases, a few at a time, from points to verdicts.

use super::programs::Runnable;
use super::result::BenchKey;
use super::runner::Ledger;
use super::schedule::Shift;
use super::{CaseResult, Runner};
use crate::base::{Finding, FindingKind};
use crate::codegen::StubId;
use crate::judge::{Status, judge};
use crate::plan::Test;
use crate::platform::{Flow, Job, Outcome, Session};
use crate::reference::{Expectation, Prepared, References};
use crate::spec::{Param, Signature};
use crate::stimulus::{StartState, Streams};

/// These two bound the memory that a worker holds: a case's cost is at least five times its bytes.
const BATCH_CASES: usize = 64;
const BATCH_COST: u64 = 20_000_000;

/// A case that has its expectation.
struct Ready {
    test: usize,
    number: usize,
    case: Prepared,
    expectation: Expectation,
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
            references: References::new(self.host, self.python, self.options.timeout),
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
                    let streams = Streams::new(options.seed, &test.variant.function, point);
                    let start = StartState::new(&spec, test.device.l1_bytes > 0, &streams);
                    cases.push(Prepared { start, spec, seed: streams.python_seed() });
                    numbers.push(case);
                }
                Err(error) => fail(case, Finding::of_diagnostic(FindingKind::Reference, &error)),
            }
        }
        let expectations = self.references.expect(test, runnable.reference.as_ref(), &cases);
        let mut ready = Vec::new();
        for ((number, case), expectation) in numbers.into_iter().zip(cases).zip(expectations) {
            match expectation {
                Ok(expectation) => ready.push(Ready { test: index, number, case, expectation }),
                Err(finding) => fail(number, finding),
            }
        }
        ready
    }

    fn run(&mut self, ready: &[Ready]) {
        let (tests, ledger) = (&self.runner.plan.tests, self.ledger);
        let jobs: Vec<Job<'_>> = (ready.iter())
            .map(|Ready { test, case: Prepared { spec, start, .. }, expectation, number }| {
                let test = &tests[*test];
                let signature = Signature::of_kernel(spec, &test.variant.function);
                Job {
                    device: &test.device,
                    stub: StubId::of(&test.testset.info().id, &signature),
                    start,
                    foreseen: expectation.foreseen(start),
                    has_setup: signature.has_setup(),
                    timeout: self.runner.timeout(test, &test.cases[*number]),
                    fill: Job::FILL,
                }
            })
            .collect();
        self.session.run(&jobs, |position, outcome| {
            let Ready { test, number, case, expectation } = &ready[position];
            let result = result_of(&tests[*test], *number, case, expectation, outcome);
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

fn result_of(test: &Test, number: usize, case: &Prepared, expectation: &Expectation, outcome: Outcome) -> CaseResult {
    let planned = &test.cases[number];
    let findings =
        outcome.end.as_ref().map_or_else(|finding| vec![finding.clone()], |end| judge(case, expectation, end));
    let mut result = CaseResult {
        output: outcome.output,
        seconds: (outcome.seconds * 1e6).round() / 1e6,
        ..CaseResult::new(test, planned, findings)
    };
    if let Ok(end) = outcome.end {
        (result.counters, result.stack_bytes) = (end.counters, end.stack_bytes);
    }
    if result.status == Status::Passed && planned.point.get("trial").is_none_or(|trial| *trial == Param::Integer(0)) {
        result.bench = Some(BenchKey { dimension: case.spec.dimension.clone(), ops: case.spec.ops });
    }
    result
}
