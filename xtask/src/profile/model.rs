//! A profile: the instructions of one case, by core, by function, by line and by address.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::base::SourceLine;

pub struct Profile {
    /// The case's id.
    pub id: String,
    /// The instructions of each core. The first core also has all that runs outside a fork.
    pub cores: Vec<u64>,
    /// The dearest function comes first.
    pub functions: Vec<FunctionCost>,
    /// The lines are in the order of their functions, and then of their numbers. Their `instructions` sum to the total.
    pub lines: Vec<LineCost>,
    /// The functions as they lie in the program, by their addresses.
    pub code: BTreeMap<u32, CodeCost>,
}

/// A function of the source, which may be inlined in several places.
pub struct FunctionCost {
    pub name: String,
    /// A function of the C library or of the harness has no file.
    pub file: Option<String>,
    pub own: u64,
    pub with_callees: u64,
    /// The calls of a function that is inlined cannot be counted.
    pub calls: u64,
    pub is_inlined: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LineCost {
    pub function: String,
    /// The source is absent for the instructions that no line of the user's has led to.
    pub source: Option<SourceLine>,
    pub text: String,
    /// The line's own instructions, and those of its callees that have no lines.
    pub instructions: u64,
    #[serde(skip)]
    pub with_callees: u64,
}

/// A function of the program, with all that is inlined there.
#[derive(Default)]
pub struct CodeCost {
    pub name: String,
    /// The line of the function's first instruction.
    pub source: Option<SourceLine>,
    /// The instructions that have run, by their addresses.
    pub instructions: BTreeMap<u32, InstructionCost>,
    /// The calls that the function has made, by the addresses of the call and of the callee.
    pub calls: BTreeMap<(u32, u32), CallCost>,
}

pub struct InstructionCost {
    pub runs: u64,
    pub source: Option<SourceLine>,
}

#[derive(Default)]
pub struct CallCost {
    pub calls: u64,
    /// The instructions of the callee, and of all that it has called.
    pub instructions: u64,
}

/// What is read back of an earlier profile.
pub struct Baseline {
    pub id: String,
    pub lines: Vec<LineCost>,
}

impl Profile {
    pub fn total(&self) -> u64 {
        self.cores.iter().sum()
    }
}

impl Baseline {
    pub fn total(&self) -> u64 {
        self.lines.iter().fold(0, |sum, line| sum.saturating_add(line.instructions))
    }
}

impl LineCost {
    pub fn file(&self) -> Option<&str> {
        self.source.as_ref().map(|source| source.file.as_str())
    }
}
