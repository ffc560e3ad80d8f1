//! The candidates that have reached something new, and what all runs so far have reached.

use std::collections::{HashMap, HashSet};

use super::candidate::Candidate;
use super::dice::Dice;
use crate::platform::{BlockCount, Comparison, Observation};

/// These two limits keep the memory of a long search flat.
const MOST_MEMBERS: usize = 256;
const MOST_MEMBER_BYTES: usize = 16 << 10;
/// Half of all parents are among the newest members.
const NEWEST: usize = 8;

/// A way out of a block: the block's end, and whether the next block has started there.
type Edge = (u32, bool);

#[derive(Default)]
pub struct Corpus {
    pub members: Vec<Candidate>,
    /// For each edge, a bit for each class of counts with which a run has taken that edge.
    edges: HashMap<Edge, u8>,
    /// The places of comparisons, each with a summary of how one run's comparisons there have come out.
    outcomes: HashSet<(u32, Outcomes)>,
}

/// How often the operands were equal, and whether the first was ever less and ever greater.
#[derive(Default, Clone, Copy, PartialEq, Eq, Hash)]
struct Outcomes {
    equal: u8,
    was_less: bool,
    was_greater: bool,
}

/// Counts that differ little are of one class, so that not every length is new.
fn class_bit(count: u64) -> u8 {
    match count {
        0 => 0,
        1 => 1,
        2 => 2,
        3 => 4,
        4..8 => 8,
        8..16 => 16,
        16..32 => 32,
        32..128 => 64,
        _ => 128,
    }
}

impl Corpus {
    pub fn edge_count(&self) -> usize {
        self.edges.len()
    }

    /// Notes what a run has reached, and says whether any of that is new.
    pub fn is_new(&mut self, observation: &Observation) -> bool {
        let mut is_new = false;
        for &BlockCount { end, runs, falls, .. } in &observation.blocks {
            for (has_fallen, count) in [(true, falls), (false, runs.saturating_sub(falls))] {
                if count > 0 {
                    let classes = self.edges.entry((end, has_fallen)).or_default();
                    is_new |= *classes & class_bit(count) == 0;
                    *classes |= class_bit(count);
                }
            }
        }
        self.has_new_outcome(&observation.comparisons) || is_new
    }

    /// A comparison that has become equal is progress, even where the compiler has left no branch for it.
    fn has_new_outcome(&mut self, comparisons: &[Comparison]) -> bool {
        let mut by_place: HashMap<u32, Outcomes> = HashMap::new();
        for Comparison { pc, operands: [first, second], .. } in comparisons {
            let outcomes = by_place.entry(*pc).or_default();
            outcomes.equal = outcomes.equal.saturating_add((first == second).into());
            outcomes.was_less |= first < second;
            outcomes.was_greater |= first > second;
        }
        let known = self.outcomes.len();
        self.outcomes.extend(by_place);
        self.outcomes.len() > known
    }

    /// Says whether the candidate is small enough to be kept. A full corpus loses a member by chance.
    pub fn add(&mut self, candidate: &Candidate, dice: &mut Dice) -> bool {
        if candidate.shape.bytes > MOST_MEMBER_BYTES {
            return false;
        }
        if self.members.len() == MOST_MEMBERS {
            self.members.remove(dice.below(MOST_MEMBERS));
        }
        self.members.push(candidate.clone());
        true
    }

    pub fn parent(&self, dice: &mut Dice) -> Option<&Candidate> {
        let first = if dice.one_in(2) { self.members.len().saturating_sub(NEWEST) } else { 0 };
        dice.pick(&self.members[first..])
    }
}
