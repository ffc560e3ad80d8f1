//! Jobs and records as bytes. The other side is harness-c/core/protocol.h.
//!
//! `job` encodes what goes to the target. `decoder` cuts what comes back into the typed records of `record`, and
//! `transcript` assembles one job's records into its end state. All words are 32 bits wide and little-endian.

mod decoder;
mod job;
mod record;
mod transcript;

pub use decoder::Decoder;
pub use job::{Foreseen, Job, JobExtras};
pub use record::{Comparison, Fault, FaultKind, Note, NoteKind, Record};
pub use transcript::Transcript;

const WORD_BYTES: usize = 4;
/// A job and a record both start with a header of four words.
const HEADER_BYTES: usize = 4 * WORD_BYTES;

/// The harness's checksum of a block or a record.
type Digest = [u32; 2];

/// Each step is a bijection of the state, so a change to one word always shows.
fn digest(bytes: &[u8]) -> Digest {
    let mut mixed: u32 = 0;
    let mut sum: u32 = 0;
    for word in bytes.as_chunks().0 {
        mixed = (mixed ^ u32::from_le_bytes(*word) ^ 0x5a5).wrapping_mul(0x9e37_79b1);
        mixed ^= mixed >> 15;
        sum = sum.wrapping_add(mixed);
    }
    [mixed, sum]
}

/// Reads words from the front of bytes whose length the caller has checked.
pub struct WordReader<'a>(pub &'a [u8]);

impl WordReader<'_> {
    pub fn word(&mut self) -> u32 {
        let (word, rest) = self.0.split_first_chunk().expect("the caller has checked the length");
        self.0 = rest;
        u32::from_le_bytes(*word)
    }

    pub fn words<const COUNT: usize>(&mut self) -> [u32; COUNT] {
        std::array::from_fn(|_| self.word())
    }

    pub fn double_word(&mut self) -> u64 {
        let [low, high] = self.words();
        u64::from(low) | u64::from(high) << 32
    }
}
