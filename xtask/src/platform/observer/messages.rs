//! Decodes the observer's messages, which `enum xc_message` in harness-c/observer/messages.h describes.

use std::collections::HashSet;

use super::{BlockCount, Footprint, Observation, ObservedAccess};
use crate::base::text;
use crate::platform::Note;
use crate::platform::wire::WordReader;

const BLOCKS: u32 = 1;
const PATH: u32 = 2;
const ACCESS: u32 = 3;
const HANG: u32 = 4;
const FOOTPRINTS: u32 = 5;
const CYCLES: u32 = 6;
const FOOTPRINT_BYTES: usize = 24;
const HEADER_BYTES: usize = 12;
const BLOCK_BYTES: usize = 24;

/// Gathers the observation of one job after the other.
#[derive(Default)]
pub struct MessageDecoder {
    bytes: Vec<u8>,
    /// How many of the bytes have been decoded.
    decoded: usize,
    observation: Observation,
    /// The index of the block that has run last. It is absent until the job's blocks have come.
    last_block: Option<usize>,
    /// The instruction and the call of each access so far.
    sites: HashSet<(u32, Option<u32>)>,
    /// The pc at which the observer has stopped a job for exceeding its limit of steps.
    pub hang: Option<u32>,
}

impl MessageDecoder {
    pub fn push(&mut self, bytes: &[u8]) {
        self.bytes.drain(..self.decoded);
        self.decoded = 0;
        self.bytes.extend(bytes);
    }

    /// Decodes the whole messages of the job with this tag. The messages of later jobs stay.
    pub fn decode(&mut self, tag: u32) -> Result<(), &'static str> {
        let bytes = std::mem::take(&mut self.bytes);
        let mut outcome = Some(());
        while outcome.is_some()
            && let Some((header, rest)) = bytes[self.decoded..].split_at_checked(HEADER_BYTES)
            && let [kind, its_tag, payload_bytes] = WordReader(header).words()
            && its_tag == tag
            && let Some(payload) = rest.get(..payload_bytes as usize)
        {
            outcome = self.add(kind, payload);
            self.decoded += HEADER_BYTES + payload.len();
        }
        self.bytes = bytes;
        outcome.ok_or("an observation that makes no sense")
    }

    pub fn has_blocks(&self) -> bool {
        self.last_block.is_some()
    }

    /// Ends the job's observation. `trap` is the pc of the trap that has ended the job, if one has.
    pub fn finish(&mut self, trap: Option<u32>) -> Observation {
        if let (Some(last_block), Some(pc)) = (self.last_block.take(), trap) {
            self.observation.cut_at_trap(last_block, pc);
        }
        self.sites.clear();
        std::mem::take(&mut self.observation)
    }

    fn add(&mut self, kind: u32, payload: &[u8]) -> Option<()> {
        match kind {
            BLOCKS => {
                let (last_block, rest) = payload.split_first_chunk()?;
                let (steps, blocks) = rest.split_first_chunk()?;
                self.observation.steps = u64::from_le_bytes(*steps);
                self.last_block = Some(u32::from_le_bytes(*last_block) as usize);
                self.observation.blocks = blocks.as_chunks().0.iter().map(read_block).collect();
            }
            PATH => self.observation.path.extend(payload.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word))),
            ACCESS => {
                let access = read_access(payload)?;
                if self.sites.insert((access.note.pc, access.call)) {
                    self.observation.accesses.push(access);
                }
            }
            FOOTPRINTS => self.observation.footprints = payload.as_chunks().0.iter().map(read_footprint).collect(),
            CYCLES => self.observation.cycles = read_cycles(payload)?,
            HANG => self.hang = Some(u32::from_le_bytes(*payload.first_chunk()?)),
            _ => return None,
        }
        Some(())
    }
}

fn read_block(bytes: &[u8; BLOCK_BYTES]) -> BlockCount {
    let mut reader = WordReader(bytes);
    let [start, end] = reader.words();
    BlockCount { start, end, runs: reader.double_word(), falls: reader.double_word() }
}

fn read_cycles(payload: &[u8]) -> Option<Vec<Vec<u32>>> {
    let words: Vec<u32> = payload.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect();
    let mut rest = &words[..];
    let mut blocks = Vec::new();
    while let Some((&instructions, after_count)) = rest.split_first() {
        let cycles;
        (cycles, rest) = after_count.split_at_checked(instructions as usize)?;
        blocks.push(cycles.to_vec());
    }
    Some(blocks)
}

fn read_footprint(bytes: &[u8; FOOTPRINT_BYTES]) -> Footprint {
    let [arg, flags, read_start, read_end, written_start, written_end] = WordReader(bytes).words();
    Footprint {
        arg: arg as usize,
        read: read_start as i32..read_end as i32,
        written: written_start as i32..written_end as i32,
        reads_first: flags & 1 != 0,
        reads_back: flags & 2 != 0,
        writes_in_call: flags & 4 != 0,
    }
}

fn read_access(payload: &[u8]) -> Option<ObservedAccess> {
    let (head, rest) = payload.split_first_chunk::<8>()?;
    let [call, text_bytes] = WordReader(head).words();
    let (instruction, note) = rest.split_at_checked(text_bytes as usize)?;
    let instruction = without_encoding(&String::from_utf8_lossy(instruction));
    // The disassembler of QEMU 7.2 says this of instructions that QEMU does run, such as those of Zfh.
    let is_unknown = instruction == "illegal";
    Some(ObservedAccess {
        note: Note::decode(note)?,
        instruction: (!is_unknown).then_some(instruction),
        call: (call != 0).then_some(call),
    })
}

/// Some versions of QEMU put an instruction's encoding before its name, and a comment behind its operands.
fn without_encoding(disassembly: &str) -> String {
    let is_encoding = |word: &&str| word.len() >= 4 && word.chars().all(|c| c.is_ascii_hexdigit());
    text::join(disassembly.split_whitespace().skip_while(is_encoding).take_while(|word| *word != "#"), " ")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::platform::observer::Step;

    fn message(kind: u32, tag: u32, words: &[u32]) -> Vec<u8> {
        [kind, tag, 4 * words.len() as u32].iter().chain(words).flat_map(|word| word.to_le_bytes()).collect()
    }

    fn two_jobs() -> Vec<u8> {
        let access = [0, 4, u32::from_le_bytes(*b"lh a"), 1, 0x100, 0, 0, 2, 2, 2, 0];
        let blocks = [0, 12, 0, 0x100, 0x110, 3, 0, 1, 0];
        let path = [0, 0x8000_0002];
        [message(ACCESS, 1, &access), message(PATH, 1, &path), message(BLOCKS, 1, &blocks), message(BLOCKS, 2, &blocks)]
            .concat()
    }

    #[test]
    fn each_job_gets_its_own_messages_however_the_bytes_are_cut() {
        let mut decoder = MessageDecoder::default();
        for piece in two_jobs().chunks(5) {
            decoder.push(piece);
            decoder.decode(1).unwrap();
        }
        let first = decoder.finish(None);
        assert_eq!(first.blocks, [BlockCount { start: 0x100, end: 0x110, runs: 3, falls: 1 }]);
        assert_eq!(first.steps, 12);
        assert_eq!(Vec::from_iter(first.path.steps()), [Step { block: 0, runs: 3 }]);
        assert_eq!((first.accesses[0].note.pc, first.accesses[0].instruction.as_deref()), (0x100, Some("lh a")));

        assert!(!decoder.has_blocks());
        decoder.decode(2).unwrap();
        let second = decoder.finish(Some(0x104));
        let runs: Vec<_> = second.blocks.iter().map(|block| (block.end, block.runs)).collect();
        assert_eq!((runs, second.accesses.len()), (vec![(0x110, 2), (0x105, 1)], 0));
    }

    #[test]
    fn no_bytes_make_it_panic() {
        crate::base::fuzz::mutations(&[&two_jobs()], |bytes| {
            let mut decoder = MessageDecoder::default();
            decoder.push(bytes);
            let _ = decoder.decode(1);
            assert!(decoder.finish(Some(0x104)).blocks.len() <= bytes.len());
        });
    }
}
