//! Runs the shifts side by side, and gathers one result for every case of the plan.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use super::schedule::{self, Shift};
use super::{CaseResult, Event, Programs};
use crate::base::{FindingKind, interrupt};
use crate::config::{Counter, KnownFailure, Sanitizers, Suppression};
use crate::judge::Status;
use crate::plan::{Case, Plan, Skip, SkipReason, Test};
use crate::platform::{Platform, Platforms};
use crate::reference::PythonReferences;

pub struct RunOptions {
    pub seed: u64,
    pub timeout: Duration,
    pub fail_fast: bool,
    pub sanitizers: Sanitizers,
    /// Whether the sanitizers' findings leave the verdict alone.
    pub is_report_only: bool,
}

pub struct Runner<'a> {
    pub plan: &'a Plan,
    pub programs: &'a Programs,
    pub platform: &'a Platform<'a>,
    pub platforms: &'a Platforms<'a>,
    pub settings: &'a crate::build::BuildSettings,
    pub python: &'a PythonReferences<'a>,
    pub known_failures: &'a [KnownFailure],
    pub suppressions: &'a [Suppression],
    pub options: &'a RunOptions,
    pub listener: &'a (dyn Fn(Event<'_>) + Sync),
}

/// The results so far.
pub(super) struct Ledger<'a> {
    runner: &'a Runner<'a>,
    /// Where each test's results start.
    offsets: Vec<usize>,
    results: Vec<OnceLock<CaseResult>>,
    has_failure: AtomicBool,
}

impl Ledger<'_> {
    pub fn enter(&self, test: usize, case: usize, mut result: CaseResult) {
        let runner = self.runner;
        if result.status.is_bad() {
            let known: Vec<_> = runner
                .known_failures
                .iter()
                .filter(|known| known.covers(result.id.as_str(), &runner.platform.config.name))
                .collect();
            let excuses: Option<Vec<_>> = result
                .findings
                .iter()
                .filter(|finding| !finding.report_only)
                .map(|finding| known.iter().find(|known| known.kinds.contains(&finding.kind)))
                .collect();
            match excuses.as_ref().and_then(|excuses| excuses.first()) {
                Some(known) => {
                    (result.status, result.known_failure) = (Status::KnownFailure, Some(known.reason.clone()))
                }
                None => self.has_failure.store(true, Ordering::Relaxed),
            }
        }
        (runner.listener)(Event::Finished(&result));
        let _ = self.results[self.offsets[test] + case].set(result);
    }

    pub fn should_stop(&self) -> bool {
        interrupt::requested() || (self.runner.options.fail_fast && self.has_failure.load(Ordering::Relaxed))
    }
}

/// Why a case has no result.
fn unfinished() -> Skip {
    match interrupt::requested() {
        true => SkipReason::Interrupted.because("not run: the run was interrupted"),
        false => SkipReason::FailFast.because("not run: --fail-fast stopped the run"),
    }
}

/// The results of a run that was interrupted before it could start any case.
pub fn not_run(plan: &Plan) -> Vec<CaseResult> {
    let cases = plan.tests.iter().flat_map(|test| test.cases.iter().map(move |case| (test, case)));
    cases.map(|(test, case)| CaseResult::skipped(test, case, case.skip.clone().unwrap_or_else(unfinished))).collect()
}

impl Runner<'_> {
    /// A case that is known to hang is not waited for as long.
    pub(super) fn timeout(&self, test: &Test, case: &Case) -> Duration {
        let mut hangs = self.known_failures.iter().filter(|known| known.kinds.contains(&FindingKind::Timeout));
        let is_known = hangs.any(|known| known.covers(test.case_id(case).as_str(), &self.platform.config.name));
        self.options.timeout / if is_known { 10 } else { 1 }
    }

    /// In plan order.
    pub fn run(&self) -> Vec<CaseResult> {
        let (tests, config) = (&self.plan.tests, self.platform.config);
        let ledger = Ledger {
            runner: self,
            offsets: tests
                .iter()
                .scan(0, |next, test| Some(std::mem::replace(next, *next + test.cases.len())))
                .collect(),
            results: (0..self.plan.case_count()).map(|_| OnceLock::new()).collect(),
            has_failure: self
                .plan
                .issues
                .iter()
                .any(|issue| issue.excuse(self.known_failures, &config.name).is_none())
                .into(),
        };
        for (index, (test, built)) in tests.iter().zip(&self.programs.tests).enumerate() {
            for (number, case) in test.cases.iter().enumerate() {
                match (&case.skip, built) {
                    (Some(skip), _) => ledger.enter(index, number, CaseResult::skipped(test, case, skip.clone())),
                    // An interrupt fails the compilations that it cuts short.
                    (None, Some(Err(finding))) if !interrupt::requested() => {
                        ledger.enter(index, number, CaseResult::new(test, case, vec![finding.clone()]));
                    }
                    (None, None) if test.testset.expected_error().is_some() => {
                        ledger.enter(index, number, CaseResult::new(test, case, Vec::new()));
                    }
                    _ => {}
                }
            }
        }
        let runnable = self
            .programs
            .tests
            .iter()
            .enumerate()
            .filter_map(|(index, built)| Some((index, built.as_ref()?.as_ref().ok()?)));
        let workers = rayon::current_num_threads().min(config.most_sessions().unwrap_or(usize::MAX));
        let (shifts, next) = (schedule::shifts(self.plan, runnable, workers, config), AtomicUsize::new(0));
        let shared = if config.csr(Counter::Cycles).is_some() { &[] } else { &shifts[..] };
        rayon::broadcast(|thread| {
            if thread.index() >= workers {
                return;
            }
            while let Some(shift) = shifts.get(next.fetch_add(1, Ordering::Relaxed)).filter(|_| !ledger.should_stop()) {
                if !shift.is_done() {
                    self.work(shift, shared, &ledger);
                }
            }
            while !shared.iter().all(Shift::is_done) && !ledger.should_stop() {
                match shared.iter().find_map(|shift| shift.helper(config.boot_seconds)) {
                    Some(helper) => self.work(&helper, shared, &ledger),
                    None => std::thread::sleep(Duration::from_millis(10)),
                }
            }
        });
        self.run_stepped(&ledger);
        let unfinished = unfinished();
        let mut cases = tests.iter().flat_map(|test| test.cases.iter().map(move |case| (test, case)));
        let complete = |result: OnceLock<CaseResult>| {
            let (test, case) = cases.next()?;
            Some(result.into_inner().unwrap_or_else(|| CaseResult::skipped(test, case, unfinished.clone())))
        };
        ledger.results.into_iter().map_while(complete).collect()
    }
}
