//! Encodes a start state as the job that the harness reads. The structs named `xc_…` are in
//! harness-c/core/protocol.h.

use std::time::Duration;

use super::{Digest, HEADER_BYTES, WORD_BYTES, WordReader, digest};
use crate::codegen::StubId;
use crate::config::Device;
use crate::plan::TestInfo;
use crate::spec::{BlockLayout, CaseSpec, Layout, Poison, Signature, Space};
use crate::stimulus::{Load, StartState};

/// `XC_JOB_MAGIC`
const MAGIC: u32 = 0x424f_4a58;
/// `XC_PLACE_L1`
const PLACE_L1: u32 = 0x8000_0000;
/// `XC_EXTENT_IS_INPUT`
const EXTENT_IS_INPUT: u32 = 0x8000_0000;
/// `XC_JOB_HAS_SETUP`
const HAS_SETUP: u32 = 1;
/// `XC_JOB_IS_SANITIZED`
const IS_SANITIZED: u32 = 2;
/// `XC_JOB_SENDS_COMPARISONS`
const SENDS_COMPARISONS: u32 = 4;
/// A job's limit of steps travels in units of this many.
const STEPS_IN_A_UNIT: u64 = 1024;
/// The offset of the header's word that counts the bytes after the header.
const BODY_BYTES_AT: usize = WORD_BYTES;
/// The offset of the header's word that says how much main memory the job needs.
const MEMORY_BYTES_AT: usize = 3 * WORD_BYTES;
/// With this value as both `keep` and `set`, an `xc_load` is followed by its bytes.
const LITERAL: u32 = u32::MAX;
/// A pattern costs five words, and so does the load that follows it.
const SHORTEST_PATTERN_BYTES: usize = 48;
/// Room for all of a usual job but its buffers.
const USUAL_OVERHEAD_BYTES: usize = 512;

/// A block as it will probably be after a call.
#[derive(Clone)]
pub struct Foreseen {
    pub bytes: Vec<u8>,
    pub(super) digest: Digest,
}

impl Foreseen {
    fn new(bytes: Vec<u8>) -> Self {
        Self { digest: digest(&bytes), bytes }
    }

    /// Takes the bytes of each block, for each call.
    pub fn all(calls: Vec<Vec<Vec<u8>>>) -> Vec<Vec<Self>> {
        calls.into_iter().map(|blocks| blocks.into_iter().map(Self::new).collect()).collect()
    }
}

/// What a search asks of one run.
#[derive(Debug, Clone, Copy, Default)]
pub struct JobExtras {
    /// The run counts as a hang after so many instructions. Only an observer that watches steps can tell.
    pub step_limit: Option<u64>,
    /// Whether a program that is built for it sends the operands of its comparisons.
    pub sends_comparisons: bool,
}

/// One run of one case, as a session is asked for it.
pub struct Job<'a> {
    pub device: &'a Device,
    /// The bits that the core's vector registers must have.
    pub vlen: Option<u32>,
    pub stub: StubId,
    pub start: &'a StartState,
    /// By call, the blocks as they will probably end. The target sends only those whose digests differ.
    pub foreseen: Vec<Vec<Foreseen>>,
    pub has_setup: bool,
    /// Whether the call may be inlined, and so may cost nothing.
    pub is_inline: bool,
    pub timeout: Duration,
    /// The word that unused stack and L1 hold.
    pub fill: u32,
    pub poison: Poison,
    pub is_sanitized: bool,
    /// The arguments that may not be written, by their indices. Only a sanitized job sends them.
    pub inputs: Vec<usize>,
    /// Whether the blocks of main memory lie far apart, so that an access which misses one hits no other.
    pub is_spread: bool,
    /// Whether the counters are wanted, so that the caches are worth warming.
    pub is_counted: bool,
    pub extras: JobExtras,
}

impl<'a> Job<'a> {
    /// A value for [`Self::fill`] that is no small number and no address, and as a float is huge.
    pub const FILL: u32 = 0x5eed_c0de;

    pub fn of_kernel(
        test: &TestInfo,
        device: &'a Device,
        spec: &CaseSpec,
        start: &'a StartState,
        foreseen: Vec<Vec<Vec<u8>>>,
        timeout: Duration,
    ) -> Self {
        let signature = Signature::of_kernel(spec, &test.variant.function);
        let stub = StubId::of(&test.testset.id, &signature);
        Self {
            device,
            // An oracle may have other lengths than the device under test, or none.
            vlen: spec
                .vlen
                .filter(|vlen| std::ptr::eq(device, &*test.device) || device.vlens.contains(vlen))
                .or_else(|| device.usual_core().vlen),
            stub,
            start,
            foreseen: Foreseen::all(foreseen),
            has_setup: signature.has_setup(),
            is_inline: signature.inline,
            timeout,
            fill: Self::FILL,
            poison: spec.poison,
            is_sanitized: false,
            inputs: Vec::new(),
            is_spread: false,
            is_counted: true,
            extras: JobExtras::default(),
        }
    }

    /// The main memory that an encoded job needs.
    pub fn memory_bytes(encoded: &[u8]) -> usize {
        WordReader(&encoded[MEMORY_BYTES_AT..]).word() as usize
    }

    /// `repeats` is the most extra passes that the harness may make to warm the caches.
    pub fn encode(&self, tag: u32, repeats: u32) -> Vec<u8> {
        let packed = &self.start.layout;
        let spread = self.is_spread.then(|| packed.spread());
        let layout = spread.as_ref().unwrap_or(packed);
        let mut out = JobWriter(Vec::with_capacity(USUAL_OVERHEAD_BYTES + packed.main_bytes + packed.l1_bytes));
        // The header's two sizes are known only at the end.
        out.put(&[MAGIC, 0, tag, 0]);
        self.put_settings(&mut out, layout, repeats);
        self.put_slots(&mut out, layout);
        for block in &layout.blocks {
            out.put(&[place(block, 0), block.bytes as u32]);
        }
        if self.is_sanitized {
            self.put_extents(&mut out, layout);
        }
        for (loads, foreseen) in self.start.loads.iter().zip(&self.foreseen) {
            out.put_call(layout, loads, foreseen);
        }

        let body_bytes = out.0.len() - HEADER_BYTES;
        out.overwrite(BODY_BYTES_AT, body_bytes);
        out.overwrite(MEMORY_BYTES_AT, body_bytes + layout.main_bytes);
        out.0
    }

    /// Writes the `xc_job`.
    fn put_settings(&self, out: &mut JobWriter, layout: &Layout, repeats: u32) {
        let mut flags = 0;
        let mut extents = 0;
        if self.has_setup {
            flags |= HAS_SETUP;
        }
        if self.is_sanitized {
            flags |= IS_SANITIZED;
            extents = layout.blocks.iter().map(|block| block.members.len()).sum();
        }
        if self.extras.sends_comparisons {
            flags |= SENDS_COMPARISONS;
        }
        let step_units = self.extras.step_limit.unwrap_or(0).div_ceil(STEPS_IN_A_UNIT);
        out.put(&self.stub.0);
        out.put(&[
            self.start.loads.len() as u32,
            if self.is_counted { repeats } else { 0 },
            self.start.scalars.len() as u32,
            layout.blocks.len() as u32,
            self.device.cores,
            flags,
            layout.main_bytes as u32,
            layout.l1_bytes as u32,
            self.device.l1_bytes,
            self.fill,
            extents as u32,
            self.poison.word(),
            step_units.try_into().unwrap_or(u32::MAX),
            self.vlen.unwrap_or(0),
        ]);
    }

    /// Writes two words for each argument: an array's place, or a scalar's bits.
    fn put_slots(&self, out: &mut JobWriter, layout: &Layout) {
        for (arg, scalar) in self.start.scalars.iter().enumerate() {
            let slot = match layout.find(arg) {
                Some((block, bytes)) => u64::from(place(&layout.blocks[block], bytes.start)),
                None => *scalar,
            };
            out.put(&[slot as u32, (slot >> 32) as u32]);
        }
    }

    /// Writes an `xc_extent` for each array.
    fn put_extents(&self, out: &mut JobWriter, layout: &Layout) {
        for block in &layout.blocks {
            for (arg, bytes) in &block.members {
                let flag = if self.inputs.contains(arg) { EXTENT_IS_INPUT } else { 0 };
                out.put(&[place(block, bytes.start), bytes.len() as u32, *arg as u32 | flag]);
            }
        }
    }
}

/// How the harness names the byte at `offset` of a block.
fn place(block: &BlockLayout, offset: usize) -> u32 {
    let in_arena = (block.offset + offset) as u32;
    match block.space {
        Space::Main => in_arena,
        Space::L1 => in_arena | PLACE_L1,
    }
}

/// The bytes of a job that is being encoded.
struct JobWriter(Vec<u8>);

impl JobWriter {
    fn put(&mut self, words: &[u32]) {
        for word in words {
            self.0.extend_from_slice(&word.to_le_bytes());
        }
    }

    fn overwrite(&mut self, at: usize, word: usize) {
        self.0[at..at + WORD_BYTES].copy_from_slice(&(word as u32).to_le_bytes());
    }

    /// Writes the number of `xc_load`s, those loads, and the digest of each block.
    fn put_call(&mut self, layout: &Layout, loads: &[Load], foreseen: &[Foreseen]) {
        let count_at = self.0.len();
        self.put(&[0]);
        let mut count = 0;
        for load in loads {
            count += self.put_load(&layout.blocks[load.block], load);
        }
        self.overwrite(count_at, count);
        for block in foreseen {
            self.put(&block.digest);
        }
    }

    /// Writes a load as patterns where it can, and as bytes between them. Gives the number of `xc_load`s that it took.
    fn put_load(&mut self, block: &BlockLayout, load: &Load) -> usize {
        let mut count = 0;
        let mut sent = 0;
        for (range, pattern) in &load.patterns {
            let whole_words = range.start.next_multiple_of(WORD_BYTES)..range.end / WORD_BYTES * WORD_BYTES;
            let first_word = whole_words.start / WORD_BYTES;
            if whole_words.len() < SHORTEST_PATTERN_BYTES
                || !pattern.matches(first_word, &load.bytes[whole_words.clone()])
            {
                continue;
            }
            if sent < whole_words.start {
                self.put_literal(place(block, load.at + sent), &load.bytes[sent..whole_words.start]);
                count += 1;
            }
            let pattern = pattern.skip(first_word);
            self.put(&[place(block, whole_words.start), whole_words.len() as u32]);
            self.put(&[pattern.seed, pattern.keep, pattern.set]);
            count += 1;
            sent = whole_words.end;
        }
        if sent < load.bytes.len() {
            self.put_literal(place(block, load.at + sent), &load.bytes[sent..]);
            count += 1;
        }
        count
    }

    /// Writes one `xc_load` with its bytes, padded to whole words.
    fn put_literal(&mut self, place: u32, bytes: &[u8]) {
        self.put(&[place, bytes.len() as u32, 0, LITERAL, LITERAL]);
        self.0.extend_from_slice(bytes);
        self.0.resize(self.0.len().next_multiple_of(WORD_BYTES), 0);
    }
}

#[cfg(test)]
mod tests;
