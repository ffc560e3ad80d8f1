//! Decides which instructions prove that a line was reached.
//!
//! An optimiser moves instructions of a line above the branch that guards the line, so one that has run proves little.
//! The debug information also marks where each statement starts, and the compiler leaves those marks in their blocks.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::base::SourceLine;
use crate::code::{Effect, Instruction, Statement};

/// An instruction with its lines in the user's files. Those of inlined functions come before those of their calls.
pub struct Placed {
    pub instruction: Instruction,
    pub lines: Vec<SourceLine>,
    /// Whether the first of the lines is the instruction's own, and not the call of something inlined that is ours.
    pub is_users: bool,
}

/// The addresses that tell how often one line was reached.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Probes {
    /// The line was reached each time that one of these has run.
    certain: Vec<u32>,
    /// A statement of the line starts here, but a jump comes here too, and may have passed that statement by.
    doubtful: Vec<u32>,
    /// The line's instructions, of which one must have run for a doubtful address to count.
    instructions: Vec<u32>,
}

impl Probes {
    pub fn count(&self, runs_at: impl Fn(u32) -> u64) -> u64 {
        let most = |addresses: &[u32]| addresses.iter().map(|&address| runs_at(address)).max().unwrap_or(0);
        most(&self.certain).max(most(&self.doubtful).min(most(&self.instructions)))
    }
}

/// Gives the probes of each line that has an instruction in `code`. `statements` are those that start within `code`.
pub fn probes_of(code: &[Placed], statements: &[Statement]) -> BTreeMap<SourceLine, Probes> {
    let mut all: BTreeMap<SourceLine, Probes> = BTreeMap::new();
    for Placed { instruction, lines, .. } in code {
        for line in lines {
            all.entry(line.clone()).or_default().instructions.push(instruction.address);
        }
    }

    let targets: HashSet<u32> = code.iter().filter_map(|placed| placed.instruction.target()).collect();
    for Statement { address, source } in statements {
        let Some(probes) = all.get_mut(source) else { continue };
        if targets.contains(address) && !probes.instructions.contains(address) {
            probes.doubtful.push(*address);
        } else {
            probes.certain.push(*address);
        }
    }
    // The second line of a long statement has no mark of its own.
    for probes in all.values_mut().filter(|probes| probes.certain.is_empty() && probes.doubtful.is_empty()) {
        probes.certain = std::mem::take(&mut probes.instructions);
    }
    // A tracefile makes no sense if a branch has run on a line that has not.
    for placed in code.iter().filter(|placed| matches!(placed.instruction.effect, Effect::Branch { .. })) {
        if let Some(probes) = placed.lines.first().and_then(|line| all.get_mut(line)) {
            probes.certain.push(placed.instruction.address);
        }
    }
    for probes in all.values_mut().filter(|probes| probes.doubtful.is_empty()) {
        probes.instructions.clear();
    }
    all
}
