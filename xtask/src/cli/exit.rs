//! The exit codes, and which of them an outcome earns.

use crate::base::interrupt;
use crate::coverage::Share;
use crate::judge::Status;
use crate::mutate::Mutants;
use crate::plan::Plan;
use crate::report::Report;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    /// Every selected case passed, was skipped or is a known failure.
    Success,
    /// A case did not pass, or a testset could not be read, planned or built.
    Failed,
    /// The flags or the project's settings are wrong, or a tool is missing.
    CannotStart,
    /// `bench compare --fail-above` has found a regression, or a share is under the limit of `--fail-under`.
    Regression,
    /// No case ran, or no benchmark rows paired.
    NothingRan,
    /// The signal with this number has ended the command.
    Interrupted(u8),
}

impl Exit {
    pub fn unless_interrupted(exit: Self) -> Self {
        interrupt::signal().map_or(exit, Self::Interrupted)
    }

    /// The exit of a command that has run cases.
    pub fn of_report(report: &Report) -> Self {
        Self::unless_interrupted(if report.has_failure() || report.interrupted {
            Self::Failed
        } else if report.count(Status::Skipped) == report.cases.len() {
            Self::NothingRan
        } else {
            Self::Success
        })
    }

    /// Turns a success into a failure, and says so through `print`, if under `limit` percent of the lines are reached.
    pub fn gated_by_coverage(self, report: &Report, limit: Option<f64>, print: impl Fn(String)) -> Self {
        match &report.coverage {
            Some(coverage) => self.gated(coverage.line_share(), "the lines are reached", limit, print),
            None => self,
        }
    }

    /// Does the same if under `limit` percent of the mutants are caught. Without any mutant, nothing was missed.
    pub fn gated_by_mutants(self, mutants: &Mutants, limit: Option<f64>, print: impl Fn(String)) -> Self {
        if mutants.mutants.is_empty() {
            return self;
        }
        self.gated(mutants.score().share(), "the mutants are caught", limit, print)
    }

    fn gated(self, share: Share, what: &str, limit: Option<f64>, print: impl Fn(String)) -> Self {
        let Some(limit) = limit.filter(|limit| share.is_under(*limit)) else { return self };
        let percent = share.percent().unwrap_or_else(|| "none".to_owned());
        print(format!("{percent} of {what}, which is under the {limit}% of --fail-under"));
        if self == Self::Success { Self::Regression } else { self }
    }

    /// The exit of a command that has planned cases, and has not run them.
    pub fn of_plan(plan: &Plan, has_failure: bool) -> Self {
        Self::unless_interrupted(if has_failure {
            Self::Failed
        } else if plan.tests.is_empty() && !plan.others_have_work {
            Self::NothingRan
        } else {
            Self::Success
        })
    }
}

impl From<Exit> for std::process::ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(match exit {
            Exit::Success => 0,
            Exit::Failed => 1,
            Exit::CannotStart => 2,
            Exit::Regression => 3,
            Exit::NothingRan => 4,
            Exit::Interrupted(signal) => 128 + signal,
        })
    }
}
