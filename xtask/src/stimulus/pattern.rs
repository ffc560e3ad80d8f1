//! Filler that the target can make by itself, so that it need not travel.

use crate::spec::Element;

/// Words that depend on their index alone. The harness has the same formula.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Pattern {
    pub seed: u32,
    pub keep: u32,
    pub set: u32,
}

const STEP: u32 = 0x9e37_79b9;

impl Pattern {
    pub const ZERO: Self = Self { seed: 0, keep: 0, set: 0 };

    /// No byte is 0x00, 0x7f, 0x80 or 0xff, and each of six blocks has bytes of its own, so that an overrun
    /// shows even if it copies from another buffer's guard.
    pub fn guard(seed: u32, block: usize) -> Self {
        Self { seed, keep: 0x8f8f_8f8f, set: 0x1010_1010 * (1 + block as u32 % 6) }
    }

    /// Far from zero, and for floats finite and huge, so that adding to it shows under any tolerance.
    pub fn output(seed: u32, element: Element) -> Self {
        let (keep, set) = if element.is_float() { (0x87ff_ffff, 0x5000_0000) } else { (0x9f9f_9f9f, 0x2020_2020) };
        Self { seed, keep, set }
    }

    /// The same words, from word `index` on.
    pub fn skip(self, index: usize) -> Self {
        Self { seed: self.seed.wrapping_add(STEP.wrapping_mul(index as u32)), ..self }
    }

    /// The pattern that has these words from word `index` on.
    pub fn rewind(self, index: usize) -> Self {
        Self { seed: self.seed.wrapping_sub(STEP.wrapping_mul(index as u32)), ..self }
    }

    fn first_word(self) -> [u8; 4] {
        ((self.seed ^ self.seed >> 15) & self.keep | self.set).to_le_bytes()
    }

    /// Whether `words`, which start at word `index` of a block, are the pattern's.
    pub fn matches(self, index: usize, words: &[u8]) -> bool {
        let first = self.skip(index);
        words
            .as_chunks()
            .0
            .iter()
            .enumerate()
            .fold(true, |all, (at, word)| all & (*word == first.skip(at).first_word()))
    }

    /// Fills `range` of a block with what the pattern has there.
    pub fn fill(self, block: &mut [u8], range: std::ops::Range<usize>) {
        let aligned = range.start.next_multiple_of(4).min(range.end);
        let (words, _) = block[aligned..range.end].as_chunks_mut::<4>();
        let tail = aligned + words.len() * 4;
        let first = self.skip(aligned / 4);
        words.iter_mut().enumerate().for_each(|(index, word)| *word = first.skip(index).first_word());
        for at in (range.start..aligned).chain(tail..range.end) {
            block[at] = self.skip(at / 4).first_word()[at % 4];
        }
    }
}
