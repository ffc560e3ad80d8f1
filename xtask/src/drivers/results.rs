//! Gathers the results of a batch run from all threads, and tells the run's listener of each.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use crate::base::interrupt;
use crate::exec::CaseResult;
use crate::plan::{Case, Skip, SkipReason, Test};

/// What a run tells its listener, from any thread.
pub enum Event<'a> {
    Finished(&'a CaseResult),
}

pub type Listener<'a> = &'a (dyn Fn(Event<'_>) + Sync);

/// The results so far, which also say when the run should stop.
pub struct Results<'a> {
    listener: Listener<'a>,
    fail_fast: bool,
    has_failure: AtomicBool,
    /// Each result with the position of its case in the plan.
    entries: Mutex<Vec<(usize, CaseResult)>>,
}

impl<'a> Results<'a> {
    pub fn new(listener: Listener<'a>, fail_fast: bool) -> Self {
        Self { listener, fail_fast, has_failure: AtomicBool::new(false), entries: Mutex::default() }
    }

    pub fn add(&self, case: &Case, result: CaseResult) {
        if result.status.is_bad() {
            self.note_failure();
        }
        let result = CaseResult { sample: case.sample, observation: None, ..result };
        (self.listener)(Event::Finished(&result));
        self.entries.lock().unwrap_or_else(PoisonError::into_inner).push((case.position, result));
    }

    pub fn note_failure(&self) {
        self.has_failure.store(true, Ordering::Relaxed);
    }

    pub fn should_stop(&self) -> bool {
        interrupt::requested() || (self.fail_fast && self.has_failure.load(Ordering::Relaxed))
    }

    /// Gives one result for every case of `tests`, in the plan's order. A case that has none yet is skipped.
    pub fn finish<'p>(self, tests: impl Iterator<Item = &'p Test>) -> Vec<CaseResult> {
        let mut entries = self.entries.into_inner().unwrap_or_else(PoisonError::into_inner);
        let mut finished: Vec<usize> = entries.iter().map(|(position, _)| *position).collect();
        finished.sort_unstable();
        let unfinished = why_unfinished();
        for test in tests {
            for case in test.cases.iter().filter(|case| finished.binary_search(&case.position).is_err()) {
                let skip = case.skip.as_ref().unwrap_or(&unfinished);
                let result = CaseResult::skipped(&test.info, &case.point, skip.clone());
                entries.push((case.position, CaseResult { sample: case.sample, ..result }));
            }
        }
        // Results are large, and this sort moves each of them only once.
        entries.sort_by_cached_key(|(position, _)| *position);
        entries.into_iter().map(|(_, result)| result).collect()
    }
}

fn why_unfinished() -> Skip {
    if interrupt::requested() {
        SkipReason::Interrupted.because("not run: the run was interrupted")
    } else {
        SkipReason::FailFast.because("not run: --fail-fast stopped the run")
    }
}
