//! The coverage of a run, as report.json stores it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::base::SourceLine;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Coverage {
    /// The folder that the names of the files are relative to.
    pub root: PathBuf,
    /// Every build of every function, in the order of their identities.
    pub functions: Vec<BuiltFunction>,
    /// The text of each file that has a line of those functions.
    pub sources: BTreeMap<String, String>,
}

/// A function as the compiler has built it, with all that is inlined there. Other flags may give another build.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct BuiltFunction {
    pub symbol: String,
    /// The line of the function's first instruction.
    pub source: SourceLine,
    /// How often the first instruction has run.
    pub calls: u64,
    /// Whether a program that has run holds the function.
    pub is_linked: bool,
    /// Whether the function is a testset's reference, or only serves one.
    pub is_reference: bool,
    /// How often each line that has instructions was reached.
    pub lines: BTreeMap<SourceLine, u64>,
    /// The conditional branches, in the order of their addresses.
    pub branches: Vec<Branch>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Branch {
    pub source: SourceLine,
    /// The number that tells `beq` from `bne` and the other instructions.
    pub condition: u8,
    /// The direction of the jump, and then that of the next instruction.
    pub directions: [Direction; 2],
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Direction {
    pub runs: u64,
    /// The other line of the branch's file that this direction comes to first, if that is known.
    pub line: Option<usize>,
}

/// Two builds with one identity have the same branches, wherever they are linked.
type Identity = (String, String, Vec<(SourceLine, u8)>);

impl BuiltFunction {
    fn identity(&self) -> Identity {
        let branches = self.branches.iter().map(|branch| (branch.source.clone(), branch.condition));
        (self.source.file.clone(), self.symbol.clone(), branches.collect())
    }

    pub fn has_run(&self) -> bool {
        self.calls > 0 || self.lines.values().any(|&runs| runs > 0)
    }

    /// A reference is no code under test, unless a kernel calls it too.
    pub fn counts(&self) -> bool {
        self.is_linked || !self.is_reference
    }

    fn add(&mut self, other: Self) {
        self.calls = self.calls.saturating_add(other.calls);
        self.is_linked |= other.is_linked;
        self.is_reference |= other.is_reference;
        for (line, runs) in other.lines {
            let sum = self.lines.entry(line).or_default();
            *sum = sum.saturating_add(runs);
        }
        for (branch, other_branch) in self.branches.iter_mut().zip(other.branches) {
            for (sum, part) in branch.directions.iter_mut().zip(other_branch.directions) {
                sum.runs = sum.runs.saturating_add(part.runs);
            }
        }
    }
}

impl Coverage {
    /// Adds the coverage of another shard.
    pub fn add(&mut self, other: Self) {
        self.sources.extend(other.sources);
        self.add_functions(other.functions);
    }

    pub(super) fn add_functions(&mut self, functions: Vec<BuiltFunction>) {
        let mut by_identity: BTreeMap<Identity, BuiltFunction> = BTreeMap::new();
        for function in self.functions.drain(..).chain(functions) {
            let identity = function.identity();
            match by_identity.get_mut(&identity) {
                Some(known) => known.add(function),
                None => drop(by_identity.insert(identity, function)),
            }
        }
        self.functions = by_identity.into_values().collect();
    }
}
