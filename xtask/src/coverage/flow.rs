//! Divides a function into blocks, and finds the blocks through which every way to another block leads.

use std::collections::{BTreeSet, HashSet};

use crate::code::{Effect, Instruction};

pub struct Flow {
    /// The address of each block, in rising order. The function starts with the first.
    starts: Vec<u32>,
    /// For each block, those from which the program can come straight to it.
    predecessors: Vec<Vec<usize>>,
    /// For each block, the last one that every way to it passes. The first block has none, nor has one that no way
    /// leads to.
    dominators: Vec<Option<usize>>,
}

impl Flow {
    /// `code` is in the order of its addresses, and is not empty.
    pub fn of(code: &[Instruction]) -> Self {
        let targets: BTreeSet<u32> = code.iter().filter_map(Instruction::target).collect();
        let blocks = Vec::from_iter(code.chunk_by(|one, next| !one.ends_block() && !targets.contains(&next.address)));
        let starts = Vec::from_iter(blocks.iter().map(|block| block[0].address));
        let lasts = Vec::from_iter(blocks.iter().map(|block| block[block.len() - 1]));

        let mut predecessors = vec![Vec::new(); blocks.len()];
        for (index, last) in lasts.iter().enumerate() {
            let target =
                last.target().filter(|_| last.ends_block()).and_then(|target| starts.binary_search(&target).ok());
            let goes_on = !matches!(last.effect, Effect::Jump { .. }) && index + 1 < blocks.len();
            for successor in target.into_iter().chain(goes_on.then_some(index + 1)) {
                predecessors[successor].push(index);
            }
        }
        // Only a table of jumps can lead to a block that nothing names, and any part of the function may use that.
        for unnamed in predecessors.iter_mut().skip(1).filter(|all| all.is_empty()) {
            unnamed.push(0);
        }
        Self { starts, dominators: dominators(&predecessors), predecessors }
    }

    /// The index of the block that holds `address`.
    pub fn block_of(&self, address: u32) -> usize {
        self.starts.partition_point(|&start| start <= address).saturating_sub(1)
    }

    /// Whether every way to the block `later` passes the other block `earlier`.
    pub fn leads_through(&self, later: usize, earlier: usize) -> bool {
        chain(&self.dominators, later).skip(1).any(|block| block == earlier)
    }

    /// These `blocks`, and all from which some way leads to one of them.
    pub fn leading_to(&self, blocks: impl IntoIterator<Item = usize>) -> HashSet<usize> {
        let mut found = HashSet::new();
        let mut open = Vec::from_iter(blocks);
        while let Some(block) = open.pop() {
            if found.insert(block) {
                open.extend(&self.predecessors[block]);
            }
        }
        found
    }
}

/// A block and all that every way to it passes, the nearest first.
fn chain(dominators: &[Option<usize>], block: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(block), |&block| dominators[block])
}

/// Each round takes for each block what the chains of its predecessors share, until nothing changes.
fn dominators(predecessors: &[Vec<usize>]) -> Vec<Option<usize>> {
    let mut dominators = vec![None; predecessors.len()];
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for (block, all) in predecessors.iter().enumerate().skip(1) {
            let known = all.iter().copied().filter(|&one| one == 0 || dominators[one].is_some());
            let shared = known.reduce(|one, other| {
                let of_one: BTreeSet<usize> = chain(&dominators, one).collect();
                chain(&dominators, other).find(|block| of_one.contains(block)).unwrap_or(0)
            });
            has_changed |= std::mem::replace(&mut dominators[block], shared) != shared;
        }
    }
    dominators
}

#[cfg(test)]
mod tests {
    use super::Flow;
    use crate::code::{Effect, Instruction};

    #[test]
    fn a_block_is_passed_only_if_no_way_goes_round_it() {
        let branch = |target| Effect::Branch { condition: 0, target };
        let jump = |target| Effect::Jump { target };
        // A loop from 1 to 3 holds an `if` whose body, 5, lies behind the return.
        let effects = [branch(4), branch(5), Effect::None, branch(1), jump(None), jump(Some(3))];
        let code = Vec::from_iter((0..).zip(effects).map(|(address, effect)| Instruction {
            address,
            end: address + 1,
            effect,
        }));
        let flow = Flow::of(&code);
        let passed = |later| Vec::from_iter((0..6).filter(|&earlier| flow.leads_through(later, earlier)));
        assert_eq!([1, 2, 3, 4, 5].map(passed), [&[0][..], &[0, 1], &[0, 1], &[0], &[0, 1]]);
        assert_eq!(flow.leading_to([5]), [0, 1, 2, 3, 5].into());
    }
}
