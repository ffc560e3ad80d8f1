//! A profile: the instructions and the cycles of one case, by core, by function, by line and by address.

use std::collections::BTreeMap;
use std::iter::Sum;
use std::ops::{Add, AddAssign};

use serde::{Deserialize, Serialize};

use crate::base::SourceLine;

/// What some code has cost. The cycles are 0 on a platform that has none.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Spent {
    pub instructions: u64,
    pub cycles: u64,
}

/// What a profile is ranked by: cycles where the platform has them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Instructions,
    Cycles,
}

pub struct Profile {
    /// The case's id.
    pub id: String,
    pub unit: Unit,
    /// The cost of each core. The first core also has all that runs outside a fork.
    pub cores: Vec<Spent>,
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
    pub own: Spent,
    pub with_callees: Spent,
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
    /// The cycles of those instructions, on a platform that has cycles.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cycles: Option<u64>,
    #[serde(skip)]
    pub with_callees: Spent,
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
    pub spent: Spent,
    pub source: Option<SourceLine>,
}

#[derive(Default)]
pub struct CallCost {
    pub calls: u64,
    /// The cost of the callee, and of all that it has called.
    pub spent: Spent,
}

/// What is read back of an earlier profile.
pub struct Baseline {
    pub id: String,
    pub lines: Vec<LineCost>,
}

impl Spent {
    pub fn of(self, unit: Unit) -> u64 {
        match unit {
            Unit::Instructions => self.instructions,
            Unit::Cycles => self.cycles,
        }
    }

    pub fn times(self, runs: u64) -> Self {
        Self { instructions: self.instructions * runs, cycles: self.cycles * runs }
    }

    /// The cycles beyond the one that each instruction takes.
    pub fn stalls(self) -> u64 {
        self.cycles.saturating_sub(self.instructions)
    }
}

impl Add for Spent {
    type Output = Self;

    /// A baseline is a file, and may hold any numbers.
    fn add(self, other: Self) -> Self {
        Self {
            instructions: self.instructions.saturating_add(other.instructions),
            cycles: self.cycles.saturating_add(other.cycles),
        }
    }
}

impl AddAssign for Spent {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sum for Spent {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), Add::add)
    }
}

impl Unit {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Instructions => "instruction",
            Self::Cycles => "cycle",
        }
    }

    pub fn plural(self) -> String {
        format!("{}s", self.noun())
    }
}

impl Profile {
    pub fn total(&self) -> Spent {
        self.cores.iter().copied().sum()
    }
}

impl Baseline {
    pub fn total(&self) -> Spent {
        self.lines.iter().map(LineCost::own).sum()
    }

    pub fn has_cycles(&self) -> bool {
        self.lines.iter().all(|line| line.cycles.is_some())
    }
}

impl LineCost {
    pub fn own(&self) -> Spent {
        Spent { instructions: self.instructions, cycles: self.cycles.unwrap_or(0) }
    }

    pub fn file(&self) -> Option<&str> {
        self.source.as_ref().map(|source| source.file.as_str())
    }
}
