//! The verdict on a case.

use serde::{Deserialize, Serialize};

/// Of the first five, a later one is the graver. `exec::Verdicts` gives a case its status.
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

    /// Whether it makes the run fail.
    pub fn is_bad(self) -> bool {
        matches!(self, Self::Failed | Self::Crashed | Self::TimedOut | Self::Error)
    }

    pub fn name(self) -> &'static str {
        ["passed", "failed", "crashed", "timed_out", "error", "skipped", "known_failure"][self as usize]
    }
}
