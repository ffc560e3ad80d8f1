//! The link to a board. It fills and empties the buffers of harness-c/ports/mailbox.c whenever the core stops at the
//! breakpoint there.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::{BoardPool, BorrowedBoard, LoadableProgram};
use crate::arch::Arch;
use crate::base::{Diagnostic, Result, interrupt};
use crate::platform::gdb::GdbError;
use crate::platform::link::{Hang, Link, Termination};
use crate::platform::wire::WordReader;

// The header `xc_mailbox` has four words: `magic`, `in_bytes`, `in_taken` and `out_bytes`.
const MAGIC: u32 = 0x584f_424d;
const HEADER_BYTES: usize = 16;
const IN_BYTES_AT: u32 = 4;
const OUT_BYTES_AT: u32 = 12;
/// The breakpoint is on a `nop` of this length. Resuming after it spares a step off the breakpoint.
const NOP_BYTES: u32 = 4;

#[derive(Clone, Copy, PartialEq)]
enum CoreState {
    /// The core has not run yet.
    Loaded,
    Running,
    /// The core is at the mailbox's breakpoint, and has read all of its input.
    NeedsInput,
    /// The core is at the mailbox's breakpoint with input left, so it waits for its output to be taken.
    HasOutput,
    /// The link has stopped the core, wherever it was.
    Halted {
        pc: u32,
    },
    /// The core has stopped by itself, away from the mailbox's breakpoint.
    Stuck {
        pc: u32,
    },
}

/// Where the harness has the parts of its mailbox.
struct Addresses {
    header: u32,
    input: u32,
    output: u32,
    /// The breakpoint.
    stop: u32,
    /// The flag that tells the harness that a halt has disturbed its counts.
    halted: u32,
}

pub struct Mailbox<'a> {
    board: BorrowedBoard<'a>,
    arch: &'static Arch,
    addresses: Addresses,
    /// The size of each of the two buffers.
    capacity: usize,
    core: CoreState,
    unsent: VecDeque<u8>,
    /// How many bytes of the output buffer have been read.
    output_taken: u32,
    /// The time that was spent on talking to the server since [`Link::overhead`] last asked.
    transfer_time: Duration,
}

impl<'a> Mailbox<'a> {
    /// Waits for a board and loads the program. The core starts at the first exchange.
    pub fn start(boards: &'a BoardPool, program: &LoadableProgram, capacity: u32) -> Result<Self> {
        let addresses = Addresses {
            header: program.symbol("xc_mailbox")?,
            input: program.symbol("xc_mailbox_in")?,
            output: program.symbol("xc_mailbox_out")?,
            stop: program.symbol("xc_mailbox_stop")?,
            halted: program.symbol("xc_halted")?,
        };
        let mut mailbox = Self {
            board: boards.boot(program)?,
            arch: program.core.isa.arch,
            addresses,
            capacity: capacity as usize,
            core: CoreState::Loaded,
            unsent: VecDeque::new(),
            output_taken: 0,
            transfer_time: Duration::ZERO,
        };
        mailbox.set_breakpoint().map_err(|error| Diagnostic::new(error.to_string()))?;
        Ok(mailbox)
    }

    fn set_breakpoint(&mut self) -> Result<(), GdbError> {
        self.board.client()?.set_breakpoint(self.addresses.stop)
    }

    /// Fills the input buffer, and marks the output buffer as empty.
    fn refill(&mut self) -> Result<(), GdbError> {
        let client = self.board.client()?;
        let count = self.capacity.min(self.unsent.len());
        let bytes: Vec<u8> = self.unsent.drain(..count).collect();
        client.write(self.addresses.input, &bytes)?;
        let counts = [count as u32, 0, 0].map(u32::to_le_bytes);
        client.write(self.addresses.header + IN_BYTES_AT, counts.as_flattened())
    }

    fn write_word(&mut self, address: u32, word: u32) -> Result<(), GdbError> {
        self.board.client()?.write(address, &word.to_le_bytes())
    }

    fn leave_breakpoint(&mut self) -> Result<(), GdbError> {
        self.output_taken = 0;
        self.board.client()?.registers(self.arch).set_pc(self.addresses.stop + NOP_BYTES)
    }

    /// Gives the stopped core what it waits for, and lets it run.
    fn resume(&mut self) -> Result<(), GdbError> {
        match self.core {
            CoreState::Loaded => self.refill()?,
            CoreState::NeedsInput => {
                self.refill()?;
                self.leave_breakpoint()?;
            }
            CoreState::HasOutput => {
                self.write_word(self.addresses.header + OUT_BYTES_AT, 0)?;
                self.leave_breakpoint()?;
            }
            CoreState::Halted { .. } => self.write_word(self.addresses.halted, 1)?,
            CoreState::Running | CoreState::Stuck { .. } => {}
        }
        self.core = CoreState::Running;
        self.board.client()?.resume()
    }

    /// Finds out why the core has stopped, and gives its new output. After a halt the core may be in the middle of
    /// changing the header, so this only reads.
    fn collect_output(&mut self, was_halted: bool) -> Result<Vec<u8>, GdbError> {
        let client = self.board.client()?;
        let pc = client.registers(self.arch).pc()?;
        let header = client.read(self.addresses.header, HEADER_BYTES)?;
        let [magic, in_bytes, in_taken, out_bytes] = WordReader(&header).words();
        if magic != MAGIC || !(self.output_taken..=self.capacity as u32).contains(&out_bytes) {
            return Err(GdbError::Garbled("a mailbox that has been overwritten, or could not be read"));
        }
        let is_at_breakpoint = pc == self.addresses.stop;
        self.core = if is_at_breakpoint && in_taken == in_bytes {
            CoreState::NeedsInput
        } else if is_at_breakpoint {
            CoreState::HasOutput
        } else if was_halted {
            CoreState::Halted { pc }
        } else {
            CoreState::Stuck { pc }
        };
        let from = std::mem::replace(&mut self.output_taken, out_bytes);
        client.read(self.addresses.output + from, (out_bytes - from) as usize)
    }

    /// Lets the core run for a moment, and gives its output if it has stopped.
    fn run_briefly(&mut self, deadline: Instant) -> Result<Vec<u8>, GdbError> {
        let started = Instant::now();
        if self.core != CoreState::Running {
            self.resume()?;
        }
        let resumed = Instant::now();
        self.board.probe().drain_log();
        let has_stopped = self.board.client()?.stops_by(deadline.min(resumed + interrupt::POLL))?;
        let waited = resumed.elapsed();
        // Earlier cases of the batch may have ended long ago. Only a look at the mailbox tells.
        let is_overdue = !has_stopped && started > deadline;
        if is_overdue {
            self.board.client()?.halt()?;
        }
        let bytes = if has_stopped || is_overdue { self.collect_output(is_overdue)? } else { Vec::new() };
        self.transfer_time += started.elapsed().saturating_sub(waited);
        Ok(bytes)
    }

    /// Leaves the board as its next user expects it: halted, and without a breakpoint.
    fn tidy_up(&mut self) -> Result<(), GdbError> {
        let client = self.board.client()?;
        if self.core == CoreState::Running {
            client.halt()?;
        }
        client.clear_breakpoint(self.addresses.stop)
    }
}

impl Link for Mailbox<'_> {
    fn submit(&mut self, job: Vec<u8>) {
        self.unsent.extend(job);
    }

    fn exchange(&mut self, deadline: Instant) -> Result<Vec<u8>, Termination> {
        if let CoreState::Stuck { pc } = self.core {
            return Err(Termination { is_trap: true, pc: Some(pc), ..Termination::new("breakpoint") });
        }
        match self.run_briefly(deadline) {
            Ok(bytes) => Ok(bytes),
            Err(error) => {
                let log = self.log();
                self.board.probe().disconnect();
                Err(Termination { log, ..Termination::new(error.to_string()) })
            }
        }
    }

    fn overhead(&mut self) -> Duration {
        std::mem::take(&mut self.transfer_time)
    }

    fn find_hang(&mut self) -> Option<Hang> {
        match self.core {
            CoreState::Halted { pc } => Some(Hang::at(pc)),
            _ => None,
        }
    }

    fn log(&mut self) -> String {
        self.board.probe().log()
    }
}

impl Drop for Mailbox<'_> {
    fn drop(&mut self) {
        if self.tidy_up().is_err() {
            self.board.probe().disconnect();
        }
    }
}
