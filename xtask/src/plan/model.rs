//! The plan: all that a run will do. Once it is made, no later stage changes it.

use super::{Shard, Test, WholePlan};
use crate::base::{Diagnostic, FindingKind};
use crate::config::KnownFailure;

/// The most cases in a plan.
pub const MAX_CASES: u128 = 2_000_000;

#[derive(Default)]
pub struct Plan {
    pub tests: Vec<Test>,
    pub issues: Vec<PlanningIssue>,
    /// Under `--shard`: which shard the plan is, and what it is a part of.
    pub shard: Option<(Shard, WholePlan)>,
    /// Whether an earlier run has chosen the cases, so that the plan may lack those which a flag is meant for.
    pub is_partial: bool,
    /// What planning has found that fails nothing.
    pub warnings: Vec<String>,
    /// Whether `--shard` has taken away a case that runs.
    pub others_have_work: bool,
}

/// Something wrong with a testset, which keeps some or all of its cases out of the run.
#[derive(Debug, Clone)]
pub struct PlanningIssue {
    pub testset: String,
    pub diagnostic: Diagnostic,
}

impl PlanningIssue {
    /// The project's reason for accepting the issue, if a known failure covers it.
    pub fn excuse<'a>(&self, known_failures: &'a [KnownFailure], platform: &str) -> Option<&'a str> {
        let covers = |known: &&KnownFailure| {
            known.kinds.contains(&FindingKind::Planning) && known.covers(&self.testset, platform)
        };
        known_failures.iter().find(covers).map(|known| known.reason.as_str())
    }
}
