//! Jobs and records as bytes. The other side is harness-c/core/protocol.h.

mod job;
mod record;
mod transcript;

pub use job::{Foreseen, Job};
pub use record::{Decoder, Fault, Note, Record};
pub use transcript::Transcript;

/// The harness's checksum. Each step is a bijection of the state, so a change to one word always shows.
fn digest(bytes: &[u8]) -> [u32; 2] {
    bytes.as_chunks().0.iter().fold([0, 0], |[mixed, sum]: [u32; 2], word| {
        let mixed = (mixed ^ u32::from_le_bytes(*word) ^ 0x5a5).wrapping_mul(0x9e37_79b1);
        let mixed = mixed ^ mixed >> 15;
        [mixed, sum.wrapping_add(mixed)]
    })
}
