//! What a platform says of a case: its end state and counters, or why it has none.

use serde::{Deserialize, Serialize};

use super::Observation;
use super::fault::describe_struct_fault;
use super::wire::{FaultKind, Note};
use crate::base::Finding;
use crate::spec::CaseSpec;

/// What a case has cost. A counter that the platform cannot measure is absent.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counters {
    pub cycles: Option<u64>,
    pub instructions: Option<u64>,
    pub imiss: Option<u64>,
    pub ld_stall: Option<u64>,
    pub tcdm_cont: Option<u64>,
}

impl Counters {
    /// The cycles, or on a platform without cycles the instructions.
    pub fn cost(&self) -> Option<u64> {
        self.cycles.or(self.instructions)
    }
}

/// A counter that the platform's settings name, and that does not count.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct BadCounter {
    pub counter: String,
    pub reads: Reading,
}

/// What a bad counter gives instead of a count.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reading {
    /// The counter does not move, so its value is left out.
    Zero,
    /// The same empty call gives widely different counts.
    Noise,
}

/// What one call has left behind.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct CallEnd {
    /// The bytes of each block of the layout, with its guards.
    pub blocks: Vec<Vec<u8>>,
    pub returned: u64,
}

/// What all the calls of a case have left behind, and what they cost.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct EndState {
    pub calls: Vec<CallEnd>,
    pub counters: Counters,
    pub bad_counters: Vec<BadCounter>,
    pub stack_bytes: Option<u32>,
    /// The rounding mode before the first call, and another one if a call has left that. Both are values of `frm`.
    pub rounding_modes: [u32; 2],
}

/// Everything that came of one job.
#[derive(Debug, Clone)]
pub struct Outcome {
    pub end: Result<EndState, Finding>,
    /// What the code printed.
    pub output: String,
    pub seconds: f64,
    pub notes: Vec<Note>,
    /// The observation is empty unless the session has an observer.
    pub observation: Observation,
    /// The fault with which the harness has ended the case. A fault during the boot is not the case's.
    pub(super) fault: Option<FaultKind>,
}

impl Outcome {
    /// The fault with the names of the case's arguments, if the stub has found one in a struct.
    pub fn struct_fault(&self, spec: &CaseSpec) -> Option<Finding> {
        describe_struct_fault(self.fault?, spec)
    }

    /// Whether the case has no end state because a core waits at a barrier that another core will never reach.
    pub fn is_deadlock(&self) -> bool {
        self.fault.is_some_and(FaultKind::is_deadlock)
    }
}
