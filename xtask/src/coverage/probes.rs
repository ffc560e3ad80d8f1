//! Decides which instructions prove that a line was reached.
//!
//! An optimiser moves instructions of a line above the branch that guards the line, so one that has run proves little.
//! The debug information also marks where each statement starts, but a scheduler moves those marks too. So a line
//! needs both: a mark, and one of the instructions that belong with that mark.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};

use super::flow::Flow;
use crate::base::SourceLine;
use crate::code::{Effect, Instruction, Statement};

/// An instruction with its lines in the user's files. Those of inlined functions come before those of their calls.
pub struct Placed {
    pub instruction: Instruction,
    pub lines: Vec<SourceLine>,
    /// Whether the first of the lines is the instruction's own, and not the call of something inlined that is ours.
    pub is_users: bool,
}

/// The ways to prove that one line was reached.
#[derive(Debug, Serialize, Deserialize)]
pub struct Probes(Vec<Proof>);

/// The instruction at `start` must have run, and so must one of `witnesses` if there are any.
#[derive(Debug, Serialize, Deserialize)]
struct Proof {
    start: u32,
    witnesses: Vec<u32>,
}

impl Probes {
    /// How often the line was reached, by its busiest proof.
    pub fn count(&self, runs_at: impl Fn(u32) -> u64) -> u64 {
        let count = |Proof { start, witnesses }: &Proof| {
            let witnessed = witnesses.iter().map(|&address| runs_at(address)).max();
            runs_at(*start).min(witnessed.unwrap_or(u64::MAX))
        };
        self.0.iter().map(count).max().unwrap_or(0)
    }
}

/// The addresses that have to do with one line.
#[derive(Default)]
struct LineCode {
    marks: Vec<u32>,
    /// One instruction of the line from each block that has any.
    instructions: Vec<u32>,
    branches: Vec<u32>,
}

/// Gives the probes of each line that has an instruction in `code`. `statements` are those that start within `code`.
pub fn probes_of(code: &[Placed], statements: &[Statement]) -> BTreeMap<SourceLine, Probes> {
    let flow = Flow::of(&Vec::from_iter(code.iter().map(|placed| placed.instruction)));
    let mut all: BTreeMap<SourceLine, LineCode> = BTreeMap::new();
    for Placed { instruction, lines, .. } in code {
        let address = instruction.address;
        for source in lines {
            let line = all.entry(source.clone()).or_default();
            if line.instructions.last().is_none_or(|&last| flow.block_of(last) != flow.block_of(address)) {
                line.instructions.push(address);
            }
            if matches!(instruction.effect, Effect::Branch { .. }) {
                line.branches.push(address);
            }
        }
    }
    for Statement { address, source } in statements {
        if let Some(line) = all.get_mut(source) {
            line.marks.push(*address);
        }
    }
    all.into_iter().map(|(source, line)| (source, line.probes(&flow))).collect()
}

impl LineCode {
    fn probes(mut self, flow: &Flow) -> Probes {
        let alone = |&start: &u32| Proof { start, witnesses: Vec::new() };
        self.marks.dedup();
        let marked: HashSet<usize> = self.marks.iter().map(|&address| flow.block_of(address)).collect();
        let marks = self.marks.iter().map(|&start| Proof { start, witnesses: self.witnesses(start, &marked, flow) });
        // No compiler moves a branch above another.
        let branches = self.branches.iter().map(alone);
        Probes(marks.chain(branches).chain(self.unmarked_copies(&marked, flow).iter().map(alone)).collect())
    }

    /// The instructions that prove the line without a mark. GCC marks neither the statements of a template nor the
    /// second line of a long statement, and may lose the mark of one copy of a statement.
    ///
    /// Such an instruction shares no way through the function with a mark. It also does not lie on every way to
    /// another instruction of the line, since it may have been moved up from there.
    fn unmarked_copies(&self, marked: &HashSet<usize>, flow: &Flow) -> Vec<u32> {
        let before_a_mark = flow.leading_to(marked.iter().copied());
        let is_copy = |address: &u32| {
            let block = flow.block_of(*address);
            !before_a_mark.contains(&block)
                && (marked.is_empty() || flow.leading_to([block]).is_disjoint(marked))
                && !self.instructions.iter().any(|&other| flow.leads_through(flow.block_of(other), block))
        };
        self.instructions.iter().copied().filter(is_copy).collect()
    }

    /// Instructions that lie behind a mark, in a block without a mark of its own, may be where that mark has come from.
    /// Where there are none, any instruction of the line will do, and one in the mark's own block needs no check.
    fn witnesses(&self, mark: u32, marked: &HashSet<usize>, flow: &Flow) -> Vec<u32> {
        let home = flow.block_of(mark);
        let is_behind = |address: &u32| {
            let block = flow.block_of(*address);
            !marked.contains(&block) && flow.leads_through(block, home)
        };
        let behind: Vec<u32> = self.instructions.iter().copied().filter(is_behind).collect();
        if !behind.is_empty() {
            behind
        } else if self.instructions.iter().any(|&address| flow.block_of(address) == home) {
            Vec::new()
        } else {
            self.instructions.clone()
        }
    }
}
