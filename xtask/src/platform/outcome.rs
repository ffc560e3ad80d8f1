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

#[derive(Debug, Clone, Default, PartialEq)]
pub struct CallEnd {
    pub blocks: Vec<Vec<u8>>,
    pub returned: u64,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct EndState {
    pub calls: Vec<CallEnd>,
    pub counters: Counters,
    pub stack_bytes: Option<u32>,
}

#[derive(Debug, Clone)]
pub struct Outcome {
    pub end: Result<EndState, Finding>,
    /// What the code printed.
    pub output: String,
    pub seconds: f64,
    pub notes: Vec<super::Note>,
}
