//! Assembles one job's records into an end state, and refuses any that is missing or out of place.

use std::collections::HashSet;

use super::{Job, Note, Record, digest};
use crate::base::text;
use crate::config::{Counter, PlatformConfig};
use crate::platform::{BadCounter, CallEnd, Counters, EndState, Reading};

/// The harness sends no more than this of what a case prints.
const CONSOLE_LIMIT: usize = 4096;

#[derive(Default)]
pub struct Transcript {
    calls: Vec<CallEnd>,
    blocks: Vec<Vec<u8>>,
    sent: Option<Vec<u8>>,
    output: Vec<u8>,
    printed: usize,
    pub notes: Vec<Note>,
    sites: HashSet<[u32; 4]>,
}

impl Transcript {
    /// Gives the end state after its last record.
    pub fn take(
        &mut self,
        job: &Job<'_>,
        platform: &PlatformConfig,
        record: Record,
    ) -> Result<Option<EndState>, &'static str> {
        let foreseen = job.foreseen.get(self.calls.len());
        let next_block = foreseen.and_then(|blocks| blocks.get(self.blocks.len()));
        match (record, next_block) {
            (Record::Output(bytes), _) if self.output.len() < CONSOLE_LIMIT => self.output.extend(bytes),
            // A program has only so many sites, and any of them may be the one that no suppression covers.
            (Record::Note(note), _) => {
                if self.sites.insert(note.site()) {
                    self.notes.push(note);
                }
            }
            (Record::Block(bytes), Some(block)) if self.sent.is_none() && bytes.len() == block.bytes.len() => {
                self.sent = Some(bytes)
            }
            (Record::Digest(claimed), Some(block)) => {
                if self.sent.as_deref().map_or(block.digest, digest) != claimed {
                    return Err("a digest without the bytes that it stands for");
                }
                self.blocks.push(self.sent.take().unwrap_or_else(|| block.bytes.clone()));
            }
            (Record::Return(returned), None) if foreseen.is_some() => {
                self.calls.push(CallEnd { blocks: std::mem::take(&mut self.blocks), returned });
            }
            (Record::Done { counters, stack, printed, dead, noisy }, None) if foreseen.is_none() => {
                self.printed = printed as usize;
                let has_bit = |bits: u32, counter: Counter| bits >> counter as u32 & 1 != 0;
                let mut bad_counters = Vec::new();
                let mut count = |counter: Counter| {
                    platform.csr(counter)?;
                    let value = counters[counter as usize];
                    // Even an empty function has its return instruction.
                    let is_never_zero = !job.is_inline && matches!(counter, Counter::Cycles | Counter::Instructions);
                    if has_bit(noisy, counter) {
                        bad_counters.push(BadCounter { counter: counter.name().to_owned(), reads: Reading::Noise });
                    } else if has_bit(dead, counter) || (is_never_zero && value == 0) {
                        bad_counters.push(BadCounter { counter: counter.name().to_owned(), reads: Reading::Zero });
                        return None;
                    }
                    Some(value)
                };
                let counters = Counters {
                    cycles: count(Counter::Cycles),
                    instructions: count(Counter::Instructions),
                    imiss: count(Counter::Imiss),
                    ld_stall: count(Counter::LdStall),
                    tcdm_cont: count(Counter::TcdmCont),
                };
                let stack_bytes = (!platform.is_host()).then_some(stack);
                let calls = std::mem::take(&mut self.calls);
                return Ok(Some(EndState { calls, counters, bad_counters, stack_bytes }));
            }
            _ => return Err("a record out of its order"),
        }
        Ok(None)
    }

    /// Whether only the repeats that warm the caches are left.
    pub fn has_all_calls(&self, job: &Job<'_>) -> bool {
        self.calls.len() == job.foreseen.len()
    }

    pub fn output(&self) -> String {
        let shown = text::printable(&String::from_utf8_lossy(&self.output));
        match self.printed.saturating_sub(self.output.len()) {
            0 if self.output.len() < CONSOLE_LIMIT => shown,
            0 => format!("{shown}\n... cut at {CONSOLE_LIMIT} bytes"),
            more => format!("{shown}\n... and {}", text::count(more, "more byte")),
        }
    }
}
