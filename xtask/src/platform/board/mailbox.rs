//! Serves harness-c/ports/mailbox.c: fills and empties its buffers whenever the core stops at its breakpoint.

use std::collections::VecDeque;
use std::path::Path;
use std::time::{Duration, Instant};

use super::Rack;
use super::image::Image;
use super::rack::Loan;
use crate::base::{Diagnostic, Result, interrupt};
use crate::platform::gdb::GdbError;
use crate::platform::link::{Ending, Link};

const MAGIC: u32 = 0x584f_424d;

#[derive(Clone, Copy, PartialEq)]
enum Core {
    Loaded,
    Running,
    /// At the breakpoint, with whether it has read all of its input.
    Waiting(bool),
    /// Stopped by us, anywhere.
    Halted(u32),
    /// Stopped by itself, elsewhere.
    Stuck(u32),
}

pub struct Mailbox<'a> {
    loan: Loan<'a>,
    /// The addresses of `xc_mailbox` and the rest.
    header: u32,
    input: u32,
    output: u32,
    stop: u32,
    halted: u32,
    capacity: usize,
    core: Core,
    unsent: VecDeque<u8>,
    /// How much of the output has been read.
    taken: u32,
    busy: Duration,
}

impl<'a> Mailbox<'a> {
    pub fn start(rack: &'a Rack, elf: &Path, capacity: u32) -> Result<Self> {
        let image = Image::read(elf)?;
        let mut mailbox = Self {
            header: image.symbol("xc_mailbox")?,
            input: image.symbol("xc_mailbox_in")?,
            output: image.symbol("xc_mailbox_out")?,
            stop: image.symbol("xc_mailbox_stop")?,
            halted: image.symbol("xc_halted")?,
            loan: rack.boot(&image)?,
            capacity: capacity as usize,
            core: Core::Loaded,
            unsent: VecDeque::new(),
            taken: 0,
            busy: Duration::ZERO,
        };
        let set = mailbox.loan.probe().client().and_then(|client| client.breakpoint(mailbox.stop, true));
        set.map(|()| mailbox).map_err(|error| Diagnostic::new(error.to_string()))
    }

    fn resume(&mut self) -> Result<(), GdbError> {
        let client = self.loan.probe().client()?;
        if let Core::Loaded | Core::Waiting(true) = self.core {
            let bytes: Vec<u8> = self.unsent.drain(..self.capacity.min(self.unsent.len())).collect();
            client.write(self.input, &bytes)?;
            client.write(self.header + 4, [bytes.len() as u32, 0, 0].map(u32::to_le_bytes).as_flattened())?;
        }
        match self.core {
            Core::Waiting(is_hungry) => {
                if !is_hungry {
                    client.write(self.header + 12, &[0; 4])?;
                }
                self.taken = 0;
                client.set_register("pc", self.stop + 4)?;
            }
            Core::Halted(_) => client.write(self.halted, &1u32.to_le_bytes())?,
            _ => {}
        }
        self.core = Core::Running;
        client.resume()
    }

    /// After a halt the core may be in the middle of changing the header, so this only reads.
    fn collect(&mut self, was_halted: bool) -> Result<Vec<u8>, GdbError> {
        let client = self.loan.probe().client()?;
        let (pc, header) = (client.register("pc")?, client.read(self.header, 16)?);
        let [magic, in_bytes, in_taken, out_bytes] =
            [0, 1, 2, 3].map(|at| u32::from_le_bytes(header.as_chunks().0[at]));
        if magic != MAGIC || !(self.taken..=self.capacity as u32).contains(&out_bytes) {
            return Err(GdbError::Garbled("a mailbox that has been overwritten, or could not be read"));
        }
        self.core = match () {
            () if pc == self.stop => Core::Waiting(in_taken == in_bytes),
            () if was_halted => Core::Halted(pc),
            () => Core::Stuck(pc),
        };
        let from = std::mem::replace(&mut self.taken, out_bytes);
        client.read(self.output + from, (out_bytes - from) as usize)
    }

    fn step(&mut self, deadline: Instant) -> Result<Vec<u8>, GdbError> {
        let started = Instant::now();
        if self.core != Core::Running {
            self.resume()?;
        }
        let resumed = Instant::now();
        let probe = self.loan.probe();
        probe.drain_log();
        let has_stopped = probe.client()?.stops_by(deadline.min(resumed + interrupt::POLL))?;
        let waited = resumed.elapsed();
        // Earlier cases of the batch may have ended long ago. Only a look at the mailbox tells.
        let is_overdue = !has_stopped && started > deadline;
        if is_overdue {
            probe.client()?.halt()?;
        }
        let bytes = if has_stopped || is_overdue { self.collect(is_overdue)? } else { Vec::new() };
        self.busy += started.elapsed().saturating_sub(waited);
        Ok(bytes)
    }
}

impl Link for Mailbox<'_> {
    fn submit(&mut self, job: Vec<u8>) {
        self.unsent.extend(job);
    }

    fn exchange(&mut self, deadline: Instant) -> Result<Vec<u8>, Ending> {
        if let Core::Stuck(pc) = self.core {
            return Err(Ending { is_trap: true, pc: Some(pc), ..Ending::new("breakpoint") });
        }
        self.step(deadline).map_err(|error| {
            let ending = Ending { log: self.log(), ..Ending::new(error.to_string()) };
            self.loan.probe().disconnect();
            ending
        })
    }

    fn overhead(&mut self) -> Duration {
        std::mem::take(&mut self.busy)
    }

    fn find_pc(&mut self) -> Option<u32> {
        if let Core::Halted(pc) = self.core { Some(pc) } else { None }
    }

    fn log(&mut self) -> String {
        self.loan.probe().log()
    }
}

impl Drop for Mailbox<'_> {
    fn drop(&mut self) {
        let probe = self.loan.probe();
        let tidied = probe.client().and_then(|client| {
            if self.core == Core::Running {
                client.halt()?;
            }
            client.breakpoint(self.stop, false)
        });
        if tidied.is_err() {
            probe.disconnect();
        }
    }
}
