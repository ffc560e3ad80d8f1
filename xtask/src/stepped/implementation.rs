//! One implementation's part in instruction tests: it boots once, and runs case after case.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::coverage::uses_hidden_state;
use super::instruction_run::InstructionRun;
use super::state::State;
use crate::arch::{Arch, Core};
use crate::base::{Finding, FindingKind, Result};
use crate::build::Target;
use crate::config::{Device, Feature};
use crate::platform::{BorrowedBoard, Link, LoadableProgram, Platform};
use crate::spec::stepped::{CODE_AT, DATA_AT, DATA_BYTES, ILLEGAL_INSTRUCTION, Instructions, NamedState, Register};
use crate::stimulus::Streams;

/// One device on one platform, which keeps its core between cases.
pub struct Implementation<'a> {
    platform: &'a Platform<'a>,
    /// What the platform's core must be.
    wanted: Core,
    has_floats: bool,
    /// The program that loads and stores states, where the platform has no debugger.
    routine: Option<PathBuf>,
    core: Option<BootedCore<'a>>,
}

enum BootedCore<'a> {
    Debugged { board: Box<BorrowedBoard<'a>>, breakpoints: Vec<u32> },
    Routine(Box<dyn Link + 'a>),
}

/// What came of one case on one implementation.
pub struct Observed {
    /// The name of the implementation's platform.
    pub name: String,
    pub arch: &'static Arch,
    pub ram_start: u32,
    pub expected: Option<State>,
    pub end: Result<State, Finding>,
}

impl<'a> Implementation<'a> {
    pub fn new(platform: &'a Platform<'a>, device: &Device, target: &Target<'_>) -> Result<Self> {
        let has_gdb = platform.config.has(device, Feature::Gdb);
        let routine = if has_gdb { None } else { Some(target.state_routine()?) };
        let has_floats = has_gdb && device.has_extension('f');
        Ok(Self { platform, wanted: device.usual_core(), has_floats, routine, core: None })
    }

    pub fn run(&mut self, case: &Instructions, code: &[u8], streams: &Streams, timeout: Duration) -> Observed {
        let config = self.platform.config;
        let arch = self.wanted.isa.arch;
        let code_at = config.ram.start + CODE_AT;
        let start = State::seeded(case, streams, arch, self.has_floats, code_at);
        let mut stops = vec![code_at + code.len() as u32];
        if let Some(named) = &case.end
            && named.trap.is_none()
            && let Some(pc) = named.registers.get(&Register::Pc)
        {
            stops.extend(u32::try_from(*pc));
        }

        // Hidden state must neither reach this case from another, nor another from this one.
        let needs_own_core = uses_hidden_state(code);
        if needs_own_core {
            self.discard_core();
        }
        let boot_time = if self.core.is_none() { self.platform.boot_allowance() } else { Duration::ZERO };
        let deadline = Instant::now() + timeout + boot_time;
        let run = InstructionRun {
            platform: config,
            arch,
            has_vectors: self.wanted.isa.has_vectors(),
            code,
            start: &start,
            stops,
            deadline,
        };
        let end = self.execute(&run, timeout);
        if needs_own_core {
            self.discard_core();
        } else if end.is_err() {
            self.release_core();
        }

        let expected = case.end.as_ref().map(|named| expected_state(&run, named, end.as_ref().ok()));
        Observed { name: config.name.clone(), arch, ram_start: config.ram.start, expected, end }
    }

    fn execute(&mut self, run: &InstructionRun<'_>, timeout: Duration) -> Result<State, Finding> {
        let name = &run.platform.name;
        match self.execute_on_core(run) {
            Ok(Some(end)) => Ok(end),
            Ok(None) => {
                let message = format!("{name} did not reach the end within {} s", timeout.as_secs_f64());
                Err(Finding::new(FindingKind::Timeout, message))
            }
            Err(message) => Err(Finding::new(FindingKind::Platform, format!("{name}: {message}"))),
        }
    }

    /// Gives the end state, or `None` at the deadline.
    fn execute_on_core(&mut self, run: &InstructionRun<'_>) -> Result<Option<State>, String> {
        let core = match self.core.take() {
            Some(core) => core,
            None => self.boot().map_err(|error| error.summary())?,
        };
        match self.core.insert(core) {
            BootedCore::Routine(link) => run.by_routine(&mut **link),
            BootedCore::Debugged { board, breakpoints } => {
                let end = board.probe().with_client(|client| run.over_gdb(client, breakpoints));
                end.map_err(|error| error.to_string())
            }
        }
    }

    fn boot(&self) -> Result<BootedCore<'a>> {
        if let Some(routine) = &self.routine {
            return Ok(BootedCore::Routine(self.platform.link(routine, &self.wanted, None)?));
        }
        let nothing = LoadableProgram::empty(&self.wanted, self.platform.config.ram.start);
        let board = self.platform.boot_board(&nothing)?;
        Ok(BootedCore::Debugged { board: Box::new(board), breakpoints: Vec::new() })
    }

    /// A reset leaves most CSRs as they are, so the next case also gets a new server, if the server is ours.
    fn discard_core(&mut self) {
        if let Some(mut board) = self.release_core() {
            board.probe().retire_server();
        }
    }

    /// Lets go of the core. A board returns to its pool when the result is dropped.
    fn release_core(&mut self) -> Option<Box<BorrowedBoard<'a>>> {
        let BootedCore::Debugged { mut board, breakpoints } = self.core.take()? else { return None };
        board.clear_breakpoints(&breakpoints);
        Some(board)
    }
}

impl Drop for Implementation<'_> {
    fn drop(&mut self) {
        self.release_core();
    }
}

/// The start state, changed by what the case names of its end.
fn expected_state(run: &InstructionRun<'_>, named: &NamedState, end: Option<&State>) -> State {
    let mut unchanged = run.start.clone();
    unchanged.registers.insert(Register::Pc, unnamed_pc(run, named, end));
    unchanged.with(named)
}

/// The pc that is expected unless the case names one. An expected trap may happen anywhere, except that an illegal
/// instruction outside the case's code and data only shows that the core has strayed.
fn unnamed_pc(run: &InstructionRun<'_>, named: &NamedState, end: Option<&State>) -> u64 {
    let code_at = u64::from(run.platform.ram.start + CODE_AT);
    let code = code_at..code_at + run.code.len() as u64;
    let data_at = u64::from(run.platform.ram.start + DATA_AT);
    let data = data_at..data_at + DATA_BYTES as u64;
    let Some(end) = end else { return code.end };
    if named.trap.is_none() || end.trap.is_none() {
        return code.end;
    }
    let has_strayed = !code.contains(&end.pc()) && !data.contains(&end.pc());
    if has_strayed && end.trap == Some(ILLEGAL_INSTRUCTION) { code.start } else { end.pc() }
}
