//! What the observer has seen of one job.

use std::ops::Range;

use crate::platform::{Comparison, Note};

/// `XC_REPEATS`
const REPEATS: u32 = 0x8000_0000;

/// Each part is empty unless it is among the observer's subjects.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Observation {
    /// The blocks that have run, in the setup or in a call. A job that hangs has none.
    pub blocks: Vec<BlockCount>,
    pub path: Path,
    /// For each of the blocks, the cycles of each instruction. Only an RTL core has cycles.
    pub cycles: Vec<Vec<u32>>,
    pub accesses: Vec<ObservedAccess>,
    pub footprints: Vec<Footprint>,
    /// The instructions that have run outside the harness. The number comes with the blocks.
    pub steps: u64,
    /// The program itself sends these, to a job that asks for them.
    pub comparisons: Vec<Comparison>,
}

/// Some instructions that run from the first to the last. Only the last can be a branch, a jump or an access to a CSR.
/// Blocks may overlap.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct BlockCount {
    pub start: u32,
    pub end: u32,
    pub runs: u64,
    /// How often the next block has started at `end`. After a branch, that is how often the branch was not taken.
    pub falls: u64,
}

/// A load or a store that the sanitizer `access` forbids.
#[derive(Debug, Clone, PartialEq)]
pub struct ObservedAccess {
    /// The note's `pc` is the instruction's own address.
    pub note: Note,
    /// The instruction as QEMU disassembles it, unless the disassembler does not know it.
    pub instruction: Option<String>,
    /// For an instruction of a library: the address of the user's call that has led there.
    pub call: Option<u32>,
}

/// What the setup and the calls have done around one array.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Footprint {
    pub arg: usize,
    /// The bytes from the first to the last that was read, and the same for writes. The array starts at 0.
    pub read: Range<i32>,
    pub written: Range<i32>,
    /// Whether a byte of the array was read before anything had written it.
    pub reads_first: bool,
    /// Whether a byte of the array was read after it had been written.
    pub reads_back: bool,
    /// Whether a call has written, and not only the setup.
    pub writes_in_call: bool,
}

/// The order in which blocks have run.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Path {
    words: Vec<u32>,
    /// Whether the path was too long to keep.
    pub is_lost: bool,
}

/// One block that runs some times in a row.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Step {
    /// An index into [`Observation::blocks`].
    pub block: usize,
    pub runs: u64,
}

impl Path {
    /// A path takes four bytes for each step, and at most eight for a loop that is one block.
    pub const MOST_WORDS: usize = 1 << 28;

    pub(super) fn extend(&mut self, words: impl ExactSizeIterator<Item = u32>) {
        self.is_lost |= self.words.len() + words.len() > Self::MOST_WORDS;
        if self.is_lost {
            self.words = Vec::new();
        } else {
            self.words.extend(words);
        }
    }

    pub fn steps(&self) -> impl Iterator<Item = Step> {
        let with_repeats = self.words.chunk_by(|_, next| next & REPEATS != 0);
        with_repeats.map(|words| Step {
            block: words[0] as usize,
            runs: 1 + words[1..].iter().map(|repeats| u64::from(repeats & !REPEATS)).sum::<u64>(),
        })
    }
}

impl Observation {
    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty() && self.accesses.is_empty() && self.comparisons.is_empty()
    }

    /// Takes back what follows `pc` in the block with this index, whose last run has trapped there.
    pub(super) fn cut_at_trap(&mut self, last_block: usize, pc: u32) {
        let Some(block) = self.blocks.get_mut(last_block) else { return };
        if (block.start..block.end).contains(&pc) {
            block.runs = block.runs.saturating_sub(1);
            let start = block.start;
            self.blocks.push(BlockCount { start, end: pc + 1, runs: 1, falls: 0 });
        }
    }
}
