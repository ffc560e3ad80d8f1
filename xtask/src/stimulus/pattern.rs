//! Filler that the target can make by itself, so that the filler need not travel.

use std::ops::Range;

use crate::spec::{Element, FloatFormat};

/// A sequence of 32-bit words that depend on their index alone. The harness has the same formula.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Pattern {
    pub seed: u32,
    /// The bits of each word that come from the seed.
    pub keep: u32,
    /// The bits that are set in every word.
    pub set: u32,
}

/// The seed advances by this much from word to word.
const STEP: u32 = 0x9e37_79b9;
const WORD_BYTES: usize = 4;
/// This many blocks in a row have guards with different bytes.
const DISTINCT_GUARDS: u32 = 6;

impl Pattern {
    pub const ZERO: Self = Self { seed: 0, keep: 0, set: 0 };

    /// The pattern of a block's guards. No byte is 0x00, 0x7f, 0x80 or 0xff, and each of six blocks has bytes of its
    /// own, so that an overrun shows even if it copies from another buffer's guard.
    pub fn guard(seed: u32, block: usize) -> Self {
        Self { seed, keep: 0x8f8f_8f8f, set: 0x1010_1010 * (1 + block as u32 % DISTINCT_GUARDS) }
    }

    /// The pattern that an output starts with. Its values are far from zero, and its floats are finite and huge, so
    /// that adding to the output shows under any tolerance.
    pub fn output(seed: u32, element: Element) -> Self {
        match element.float_format() {
            // The exponent of both formats lies at the top of a word.
            Some(FloatFormat::Binary32 | FloatFormat::Binary64) => Self { seed, keep: 0x87ff_ffff, set: 0x5000_0000 },
            Some(FloatFormat::Brain16) => Self { seed, keep: 0x87ff_87ff, set: 0x5000_5000 },
            Some(FloatFormat::Binary16) => Self { seed, keep: 0x87ff_87ff, set: 0x7000_7000 },
            None => Self { seed, keep: 0x9f9f_9f9f, set: 0x2020_2020 },
        }
    }

    /// The pattern that starts with this pattern's word `index`.
    pub fn skip(self, index: usize) -> Self {
        Self { seed: self.seed.wrapping_add(STEP.wrapping_mul(index as u32)), ..self }
    }

    /// The pattern that has this pattern's words from word `index` on.
    pub fn rewind(self, index: usize) -> Self {
        Self { seed: self.seed.wrapping_sub(STEP.wrapping_mul(index as u32)), ..self }
    }

    fn word(self, index: usize) -> [u8; WORD_BYTES] {
        let seed = self.skip(index).seed;
        let mixed = seed ^ (seed >> 15);
        ((mixed & self.keep) | self.set).to_le_bytes()
    }

    /// Whether `words`, which start at word `index` of a block, are the pattern's.
    pub fn matches(self, index: usize, words: &[u8]) -> bool {
        let from_index = self.skip(index);
        let (words, _) = words.as_chunks::<WORD_BYTES>();
        // A loop without an early exit is vectorised.
        let mut all_match = true;
        for (at, word) in words.iter().enumerate() {
            all_match &= *word == from_index.word(at);
        }
        all_match
    }

    /// Fills `range` of a block with what the pattern has there.
    pub fn fill(self, block: &mut [u8], range: Range<usize>) {
        let words_start = range.start.next_multiple_of(WORD_BYTES).min(range.end);
        let (words, _) = block[words_start..range.end].as_chunks_mut::<WORD_BYTES>();
        let words_end = words_start + words.len() * WORD_BYTES;
        let from_start = self.skip(words_start / WORD_BYTES);
        for (index, word) in words.iter_mut().enumerate() {
            *word = from_start.word(index);
        }
        for at in (range.start..words_start).chain(words_end..range.end) {
            block[at] = self.word(at / WORD_BYTES)[at % WORD_BYTES];
        }
    }
}
