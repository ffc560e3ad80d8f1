//! Gives candidates to an executor, and says what has come of each.

use std::time::Instant;

use super::candidate::{Candidate, Purpose};
use super::cost::{BOOT_COST, CostModel};
use super::space::Space;
use crate::base::{Finding, FindingKind};
use crate::exec::{CaseResult, Executor, ReadyCase};
use crate::platform::JobExtras;
use crate::programs::BuiltKernel;
use crate::reference::{Prepared, RunKind};

/// What has come of one candidate.
pub enum Ran {
    /// The reference has rejected the input, for this reason.
    Discarded(Box<Finding>),
    Judged {
        result: Box<CaseResult>,
        cost_a_boot: bool,
    },
}

/// A control is given each run that fails. If it answers with a finding, the input is discarded. In the search for what
/// catches a mutant, that is the finding of the unchanged kernel.
pub type Control<'c> = &'c mut dyn FnMut(&ReadyCase<'_>, &CaseResult) -> Option<Finding>;

pub struct Runner<'r, 'c, 'e> {
    pub executor: &'r mut Executor<'e>,
    pub control: Option<&'r mut Control<'c>>,
    pub kernel: &'r BuiltKernel,
    pub space: &'r Space<'r>,
    pub model: CostModel,
    /// What this runner's runs have cost.
    pub spent: u64,
    /// Whether the reference has taken all of its time limit.
    pub has_reference_hung: bool,
}

impl Runner<'_, '_, '_> {
    /// Gives what has come of the first candidates. A run that costs a boot is the last.
    pub fn run(&mut self, candidates: &[Candidate]) -> Vec<Ran> {
        let cases = candidates.iter().map(|one| self.prepare(one, self.model.step_limit(&one.shape))).collect();
        self.run_prepared(candidates, cases)
    }

    /// Runs a candidate with a limit of steps that only a hang exceeds.
    pub fn run_patiently(&mut self, candidate: &Candidate) -> Option<Ran> {
        let limit = self.model.patient_step_limit(&candidate.shape, self.executor.environment.options.timeout);
        let case = self.prepare(candidate, limit);
        self.run_prepared(std::slice::from_ref(candidate), vec![case]).pop()
    }

    fn prepare(&self, candidate: &Candidate, step_limit: u64) -> Prepared {
        let seed = self.executor.environment.options.seed;
        let case = Prepared::new(self.space.info, &candidate.shape.point, candidate.spec(self.space), seed);
        let sends_comparisons = matches!(candidate.purpose, Purpose::Watched | Purpose::Followed);
        Prepared {
            kind: RunKind::Searched,
            extras: JobExtras { step_limit: Some(step_limit), sends_comparisons },
            ..case
        }
    }

    fn run_prepared(&mut self, candidates: &[Candidate], cases: Vec<Prepared>) -> Vec<Ran> {
        let started = Instant::now();
        let expected = self.executor.expect(self.kernel, cases);
        let is_late = started.elapsed() >= self.executor.environment.options.reference_timeout;
        self.has_reference_hung = is_late && expected.iter().any(Result::is_err);

        let ready: Vec<&ReadyCase<'_>> = expected.iter().flatten().collect();
        let results = self.executor.results(&ready);
        let is_cut_short = results.len() < ready.len();
        let mut results = results.into_iter().peekable();
        let mut all = Vec::new();
        for (candidate, expected) in candidates.iter().zip(&expected) {
            let ready = match expected {
                Ok(ready) => ready,
                Err(rejection) => {
                    self.spent += self.model.cost(&candidate.shape, None);
                    all.push(Ran::Discarded(Box::new(rejection.clone())));
                    continue;
                }
            };
            let Some(result) = results.next() else { break };
            let ends_boot = |finding: &Finding| matches!(finding.kind, FindingKind::Trap | FindingKind::Timeout);
            let cost_a_boot = (is_cut_short && results.peek().is_none()) || result.findings.iter().any(ends_boot);
            self.spent +=
                self.model.cost(&candidate.shape, steps_of(&result)) + if cost_a_boot { BOOT_COST } else { 0 };
            all.push(match self.rejection(ready, &result) {
                Some(rejection) => Ran::Discarded(Box::new(rejection)),
                None => Ran::Judged { result: Box::new(result), cost_a_boot },
            });
        }
        all
    }

    /// The finding by which an oracle or the control rejects an input that has run.
    fn rejection(&mut self, ready: &ReadyCase<'_>, result: &CaseResult) -> Option<Finding> {
        if !result.status.is_bad() {
            return None;
        }
        if result.findings.iter().all(|finding| finding.kind == FindingKind::Reference) {
            return result.findings.first().cloned();
        }
        self.control.as_mut()?(ready, result)
    }
}

/// The instructions of a run, if the observer has counted them.
pub fn steps_of(result: &CaseResult) -> Option<u64> {
    result.observation.as_ref().map(|observation| observation.steps).filter(|steps| *steps > 0)
}
