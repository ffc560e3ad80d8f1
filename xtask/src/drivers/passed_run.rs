//! A [`PassedRun`] is all that it takes to repeat a run on another program, and to compare the two.

use crate::base::Key;
use crate::exec::{CaseResult, ReadyCase};

/// A seeded run or a corner run that has passed.
pub struct PassedRun<'k> {
    pub ready: ReadyCase<'k>,
    /// The run's [`CaseResult::key_of_results`].
    pub results: Option<Key>,
    /// The instructions that the observer has counted.
    pub steps: u64,
}

impl<'k> PassedRun<'k> {
    pub(super) fn new(ready: ReadyCase<'k>, result: &CaseResult) -> Self {
        let steps = result.observation.as_ref().map_or(0, |observation| observation.steps);
        Self { ready, results: result.key_of_results.as_deref().copied(), steps }
    }
}
