//! A start state, as the harness reads it.

use std::time::Duration;

use super::digest;
use crate::codegen::StubId;
use crate::config::Device;
use crate::plan::TestInfo;
use crate::spec::{BlockLayout, CaseSpec, Signature, Space};
use crate::stimulus::{Load, StartState};

const MAGIC: u32 = 0x424f_4a58;
const PLACE_L1: u32 = 0x8000_0000;
const HAS_SETUP: u32 = 1;
const IS_SANITIZED: u32 = 2;
/// A pattern costs five words, and so does the load that follows it.
const SHORTEST_PATTERN: usize = 48;

#[derive(Clone)]
pub struct Foreseen {
    pub bytes: Vec<u8>,
    pub(super) digest: [u32; 2],
}

impl Foreseen {
    pub fn all(calls: Vec<Vec<Vec<u8>>>) -> Vec<Vec<Self>> {
        let one = |bytes: Vec<u8>| Self { digest: digest(&bytes), bytes };
        calls.into_iter().map(|blocks| blocks.into_iter().map(one).collect()).collect()
    }
}

pub struct Job<'a> {
    pub device: &'a Device,
    pub stub: StubId,
    pub start: &'a StartState,
    /// By call, the blocks as they will probably end. The target sends only those whose digests differ.
    pub foreseen: Vec<Vec<Foreseen>>,
    pub has_setup: bool,
    /// Whether the call may be inlined, and so may cost nothing.
    pub is_inline: bool,
    pub timeout: Duration,
    /// What unused stack and L1 hold.
    pub fill: u32,
    pub is_sanitized: bool,
}

struct Words(Vec<u8>);

impl Words {
    fn put(&mut self, words: &[u32]) {
        words.iter().for_each(|word| self.0.extend_from_slice(&word.to_le_bytes()));
    }

    fn set(&mut self, at: usize, word: usize) {
        self.0[at..at + 4].copy_from_slice(&(word as u32).to_le_bytes());
    }

    /// Gives the number of loads that it took.
    fn put_load(&mut self, block: &BlockLayout, load: &Load) -> usize {
        let (mut count, mut sent) = (0, 0);
        let patterns =
            load.patterns.iter().map(|(range, pattern)| (range.start.next_multiple_of(4)..range.end / 4 * 4, pattern));
        let patterns = patterns.filter(|(range, pattern)| {
            range.len() >= SHORTEST_PATTERN && pattern.matches(range.start / 4, &load.bytes[range.clone()])
        });
        let end = load.bytes.len();
        for (range, pattern) in patterns.map(|(range, pattern)| (range, Some(pattern))).chain([(end..end, None)]) {
            if sent < range.start {
                self.put(&[place(block, load.at + sent), (range.start - sent) as u32, 0, !0, !0]);
                self.0.extend(&load.bytes[sent..range.start]);
                self.0.resize(self.0.len().next_multiple_of(4), 0);
                count += 1;
            }
            if let Some(pattern) = pattern.map(|pattern| pattern.skip(range.start / 4)) {
                self.put(&[place(block, range.start), range.len() as u32, pattern.seed, pattern.keep, pattern.set]);
                count += 1;
            }
            sent = range.end;
        }
        count
    }
}

fn place(block: &BlockLayout, at: usize) -> u32 {
    (block.offset + at) as u32 | if block.space == Space::L1 { PLACE_L1 } else { 0 }
}

impl<'a> Job<'a> {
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
            stub,
            start,
            foreseen: Foreseen::all(foreseen),
            has_setup: signature.has_setup(),
            is_inline: signature.inline,
            timeout,
            fill: Self::FILL,
            is_sanitized: false,
        }
    }

    /// A value for [`Self::fill`] that is no small number and no address, and as a float is huge.
    pub const FILL: u32 = 0x5eed_c0de;

    /// The main memory that an encoded job needs.
    pub fn memory_bytes(encoded: &[u8]) -> usize {
        u32::from_le_bytes(encoded.as_chunks().0[3]) as usize
    }

    /// `repeats` is the most extra passes that the harness may make to warm the caches.
    pub fn encode(&self, tag: u32, repeats: u32) -> Vec<u8> {
        let (StartState { layout, scalars, loads }, device) = (self.start, self.device);
        let mut words = Words(Vec::with_capacity(512 + layout.main_bytes + layout.l1_bytes));
        words.put(&[MAGIC, 0, tag, 0]);
        words.put(&self.stub.0);
        words.put(&[loads.len() as u32, repeats, scalars.len() as u32, layout.blocks.len() as u32, device.cores]);
        words.put(&[
            u32::from(self.has_setup) * HAS_SETUP + u32::from(self.is_sanitized) * IS_SANITIZED,
            layout.main_bytes as u32,
            layout.l1_bytes as u32,
        ]);
        let members = layout
            .blocks
            .iter()
            .filter(|_| self.is_sanitized)
            .flat_map(|block| block.members.iter().map(move |member| (block, member)));
        words.put(&[device.l1_bytes, self.fill, members.clone().count() as u32]);
        for (arg, scalar) in scalars.iter().enumerate() {
            let slot =
                layout.find(arg).map_or(*scalar, |(block, range)| place(&layout.blocks[block], range.start).into());
            words.put(&[slot as u32, (slot >> 32) as u32]);
        }
        layout.blocks.iter().for_each(|block| words.put(&[place(block, 0), block.bytes as u32]));
        members
            .for_each(|(block, (arg, range))| words.put(&[place(block, range.start), range.len() as u32, *arg as u32]));
        for (loads, foreseen) in loads.iter().zip(&self.foreseen) {
            let count_at = words.0.len();
            words.put(&[0]);
            let count = loads.iter().map(|load| words.put_load(&layout.blocks[load.block], load)).sum();
            words.set(count_at, count);
            foreseen.iter().for_each(|block| words.put(&block.digest));
        }
        let body = words.0.len() - 16;
        words.set(4, body);
        words.set(12, body + layout.main_bytes);
        words.0
    }
}
