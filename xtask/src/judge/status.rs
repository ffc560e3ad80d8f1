//! The verdicts that a case can get. Only `exec::Verdicts` gives a case its verdict.

use serde::{Deserialize, Serialize};

/// The variants from `Passed` to `Error` are in the order of their gravity.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Passed,
    Failed,
    Crashed,
    TimedOut,
    Error,
    Skipped,
    KnownFailure,
}

impl Status {
    pub const ALL: [Self; 7] =
        [Self::Passed, Self::Failed, Self::Crashed, Self::TimedOut, Self::Error, Self::Skipped, Self::KnownFailure];

    /// Whether a case with this status makes the run fail.
    pub fn is_bad(self) -> bool {
        matches!(self, Self::Failed | Self::Crashed | Self::TimedOut | Self::Error)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Crashed => "crashed",
            Self::TimedOut => "timed_out",
            Self::Error => "error",
            Self::Skipped => "skipped",
            Self::KnownFailure => "known_failure",
        }
    }
}
