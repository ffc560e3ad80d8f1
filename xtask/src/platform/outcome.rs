//! What a platform says of a case.

use serde::{Deserialize, Serialize};

use crate::base::Finding;

/// A counter that the platform cannot measure is absent.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counters {
    pub cycles: Option<u64>,
    pub instructions: Option<u64>,
    pub imiss: Option<u64>,
    pub ld_stall: Option<u64>,
    pub tcdm_cont: Option<u64>,
}

/// A counter that the platform's settings name, and that does not count.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct BadCounter {
    pub counter: String,
    pub reads: Reading,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reading {
    /// The counter does not move, so its value is left out.
    Zero,
    /// The same empty call gives widely different counts.
    Noise,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct CallEnd {
    pub blocks: Vec<Vec<u8>>,
    pub returned: u64,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct EndState {
    pub calls: Vec<CallEnd>,
    pub counters: Counters,
    pub bad_counters: Vec<BadCounter>,
    pub stack_bytes: Option<u32>,
}

#[derive(Debug, Clone)]
pub struct Outcome {
    pub end: Result<EndState, Finding>,
    /// What the code printed.
    pub output: String,
    pub seconds: f64,
    pub notes: Vec<super::Note>,
    pub(super) is_deadlock: bool,
}

impl Outcome {
    /// Whether the case has no end state because a core waits at a barrier that another core will never reach.
    pub fn is_deadlock(&self) -> bool {
        self.is_deadlock
    }
}
