//! Assembles one job's records into an end state, and refuses any record that is missing or out of place.
//!
//! For each call the harness sends each block's digest, after the block's bytes if those were not foreseen, and then
//! the return value. A summary follows the last call. Printed text, notes and comparisons may come at any time.

use std::collections::HashSet;

use super::record::{CaseSummary, NoteSite};
use super::{Comparison, Digest, Foreseen, Job, Note, Record, digest};
use crate::base::text;
use crate::config::{Counter, PlatformConfig};
use crate::platform::{BadCounter, CallEnd, Counters, EndState, Reading};

/// The harness sends no more than this of what a case prints.
const CONSOLE_LIMIT: usize = 4096;

/// What the records of one job have said so far.
#[derive(Default)]
pub struct Transcript {
    finished_calls: Vec<CallEnd>,
    /// The blocks of the present call whose digests have come.
    blocks: Vec<Vec<u8>>,
    /// The bytes of a block whose digest has yet to come.
    unconfirmed_block: Option<Vec<u8>>,
    output: Vec<u8>,
    printed_bytes: usize,
    pub notes: Vec<Note>,
    note_sites: HashSet<NoteSite>,
    pub comparisons: Vec<Comparison>,
}

/// The part of a job's answer that must come next.
enum Awaited<'a> {
    Block(&'a Foreseen),
    Return,
    Summary,
}

impl Transcript {
    /// Gives the end state if this is the job's last record. An error's words follow "the target sent".
    pub fn add(
        &mut self,
        job: &Job<'_>,
        platform: &PlatformConfig,
        record: Record,
    ) -> Result<Option<EndState>, &'static str> {
        match (record, self.awaited(job)) {
            (Record::Output(bytes), _) if self.output.len() < CONSOLE_LIMIT => self.output.extend(bytes),
            // A program has only so many sites, and any of them may be the one that no suppression covers.
            (Record::Note(note), _) => {
                if self.note_sites.insert(note.site()) {
                    self.notes.push(note);
                }
            }
            (Record::Comparison(comparison), _) if job.extras.sends_comparisons => self.comparisons.push(comparison),
            (Record::Block(bytes), Awaited::Block(foreseen))
                if self.unconfirmed_block.is_none() && bytes.len() == foreseen.bytes.len() =>
            {
                self.unconfirmed_block = Some(bytes);
            }
            (Record::Digest(claimed), Awaited::Block(foreseen)) => self.confirm_block(claimed, foreseen)?,
            (Record::Return(returned), Awaited::Return) => {
                self.finished_calls.push(CallEnd { blocks: std::mem::take(&mut self.blocks), returned });
            }
            (Record::Done(summary), Awaited::Summary) => return Ok(Some(self.finish(job, platform, &summary))),
            _ => return Err("a record out of its order"),
        }
        Ok(None)
    }

    fn awaited<'j>(&self, job: &'j Job<'_>) -> Awaited<'j> {
        let Some(blocks) = job.foreseen.get(self.finished_calls.len()) else { return Awaited::Summary };
        match blocks.get(self.blocks.len()) {
            Some(block) => Awaited::Block(block),
            None => Awaited::Return,
        }
    }

    /// Keeps the bytes that were sent, or else the foreseen ones, provided that they have the claimed digest.
    fn confirm_block(&mut self, claimed: Digest, foreseen: &Foreseen) -> Result<(), &'static str> {
        let bytes = match self.unconfirmed_block.take() {
            Some(sent) if digest(&sent) == claimed => sent,
            None if foreseen.digest == claimed => foreseen.bytes.clone(),
            _ => return Err("a digest without the bytes that it stands for"),
        };
        self.blocks.push(bytes);
        Ok(())
    }

    fn finish(&mut self, job: &Job<'_>, platform: &PlatformConfig, summary: &CaseSummary) -> EndState {
        self.printed_bytes = summary.printed_bytes as usize;
        let mut reader = CounterReader { job, platform, summary, bad_counters: Vec::new() };
        let counters = Counters {
            cycles: reader.read(Counter::Cycles),
            instructions: reader.read(Counter::Instructions),
            imiss: reader.read(Counter::Imiss),
            ld_stall: reader.read(Counter::LdStall),
            tcdm_cont: reader.read(Counter::TcdmCont),
        };
        EndState {
            calls: std::mem::take(&mut self.finished_calls),
            counters,
            bad_counters: reader.bad_counters,
            stack_bytes: if platform.is_host() { None } else { Some(summary.stack_bytes) },
            rounding_modes: summary.rounding_modes,
        }
    }

    /// Whether only the repeats that warm the caches are left.
    pub fn has_all_calls(&self, job: &Job<'_>) -> bool {
        self.finished_calls.len() == job.foreseen.len()
    }

    /// What the code has printed, with a last line that says how much is missing.
    pub fn output(&self) -> String {
        let shown = text::printable(&String::from_utf8_lossy(&self.output));
        match self.printed_bytes.saturating_sub(self.output.len()) {
            0 if self.output.len() < CONSOLE_LIMIT => shown,
            0 => format!("{shown}\n... cut at {CONSOLE_LIMIT} bytes"),
            more => format!("{shown}\n... and {}", text::count(more, "more byte")),
        }
    }
}

/// Takes counts from a summary, and collects the counters that cannot be trusted.
struct CounterReader<'a> {
    job: &'a Job<'a>,
    platform: &'a PlatformConfig,
    summary: &'a CaseSummary,
    bad_counters: Vec<BadCounter>,
}

impl CounterReader<'_> {
    /// Gives nothing for a counter that the platform lacks, or that does not move.
    fn read(&mut self, counter: Counter) -> Option<u64> {
        self.platform.csr(counter)?;
        let value = self.summary.counters[counter as usize];
        // Even an empty function has its return instruction.
        let is_never_zero = !self.job.is_inline && matches!(counter, Counter::Cycles | Counter::Instructions);
        if self.summary.noisy.contains(counter) {
            self.bad_counters.push(BadCounter { counter: counter.name().to_owned(), reads: Reading::Noise });
        } else if self.summary.dead.contains(counter) || (is_never_zero && value == 0) {
            self.bad_counters.push(BadCounter { counter: counter.name().to_owned(), reads: Reading::Zero });
            return None;
        }
        Some(value)
    }
}
