//! One implementation's part in instruction tests: assembling, booting once, and running case after case.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use rand_chacha::rand_core::Rng;

use super::coverage::uses_hidden_state;
use super::machine::{BEFORE_DATA, Round, State};
use crate::base::{Finding, FindingKind, Result};
use crate::build::{Assembled, Target};
use crate::config::{Device, Feature};
use crate::platform::{Image, Link, Loan, Platform};
use crate::spec::stepped::{
    CODE_AT, CODE_BYTES, DATA_AT, DATA_BYTES, ILLEGAL_INSTRUCTION, Instructions, NamedState, Register,
};
use crate::stimulus::Streams;

/// Each case's code, or why it has none.
pub fn assemble_all(target: &Target<'_>, cases: &[&Instructions]) -> Result<Vec<Result<Vec<u8>, Finding>>> {
    let mut pieces: Vec<&str> = cases.iter().map(|case| case.asm.as_str()).collect();
    pieces.sort_unstable();
    pieces.dedup();
    let assembled = pieces
        .chunks(4096)
        .map(|some| target.assemble(some, target.platform.ram.start + CODE_AT))
        .collect::<Result<Vec<_>>>()?;
    let codes: HashMap<&str, &Assembled> = pieces.iter().copied().zip(assembled.iter().flatten()).collect();
    let code = |case: &&Instructions| {
        let (line, words) = match codes[case.asm.as_str()] {
            Ok(code) if (1..=CODE_BYTES).contains(&code.len()) => return Ok(code.clone()),
            Ok(code) => (1, format!("there are {} bytes of code, and the limits are 1 and {CODE_BYTES}", code.len())),
            Err(error) => error.clone(),
        };
        let written = &case.at.file.text[case.at.span.clone()];
        let skipped = usize::from(written.trim_start_matches(['"', '\'']).starts_with(['\n', '\r']));
        let line = case.at.line() + if written.contains('\n') { skipped + line.max(1) - 1 } else { 0 };
        Err(Finding::new(FindingKind::Build, format!("the assembler says: {words}"))
            .with_source(crate::base::SourceLine::new(&case.at.file.name, line)))
    };
    Ok(cases.iter().map(code).collect())
}

impl State {
    /// What the case does not name is seeded.
    fn seeded(case: &Instructions, streams: &Streams, has_floats: bool, code: u32) -> Self {
        let mut rng = streams.stream("registers", 0);
        let value = |register: Register| match (register, rng.next_u32()) {
            (Register::Pc, _) => (register, code),
            (Register::X(0) | Register::Fflags | Register::Frm, _) => (register, 0),
            pair => pair,
        };
        let last = [Some(&case.start), case.end.as_ref()]
            .into_iter()
            .flatten()
            .filter_map(|state| state.memory.keys().next_back())
            .max();
        let length =
            if case.end.is_none() { DATA_BYTES } else { last.map_or(0, |last| last + 64).clamp(128, DATA_BYTES) };
        let mut state = Self {
            registers: Register::all(has_floats).map(value).collect(),
            memory: vec![0; BEFORE_DATA + length],
            trap: None,
        };
        streams.stream("memory", 0).fill_bytes(&mut state.memory);
        state.with(&case.start)
    }

    fn with(mut self, named: &NamedState) -> Self {
        self.registers.extend(&named.registers);
        named.memory.iter().for_each(|(at, byte)| self.memory[BEFORE_DATA + at] = *byte);
        Self { trap: named.trap, ..self }
    }
}

enum Core<'a> {
    Debugged(Box<Loan<'a>>, Vec<u32>),
    Routine(Box<dyn Link + 'a>),
}

pub struct Implementation<'a> {
    platform: &'a Platform<'a>,
    has_floats: bool,
    /// Where there is no debugger.
    routine: Option<PathBuf>,
    core: Option<Core<'a>>,
}

/// One case on one implementation.
pub struct Observed {
    pub name: String,
    /// Where its RAM starts.
    pub ram: u32,
    pub expected: Option<State>,
    pub end: Result<State, Finding>,
}

impl<'a> Implementation<'a> {
    pub fn new(platform: &'a Platform<'a>, device: &Device, target: &Target<'_>) -> Result<Self> {
        let has_gdb = platform.config.has(device, Feature::Gdb);
        let routine = (!has_gdb).then(|| target.state_routine()).transpose()?;
        Ok(Self { platform, has_floats: has_gdb && device.has_extension('f'), routine, core: None })
    }

    pub fn run(&mut self, case: &Instructions, code: &[u8], streams: &Streams, timeout: Duration) -> Observed {
        let config = self.platform.config;
        let (code_at, data_at) = (config.ram.start + CODE_AT, config.ram.start + DATA_AT);
        let (start, code_end) = (State::seeded(case, streams, self.has_floats, code_at), code_at + code.len() as u32);
        let named_pc =
            case.end.as_ref().and_then(|end| end.registers.get(&Register::Pc).filter(|_| end.trap.is_none()));
        let is_alone = uses_hidden_state(code);
        if is_alone {
            self.discard();
        }
        let boot =
            if self.core.is_none() { Duration::from_secs_f64(config.boot_seconds * 10.0) } else { Duration::ZERO };
        let stops = [code_end].into_iter().chain(named_pc.copied()).collect();
        let end = self.try_run(&Round {
            platform: config,
            code,
            start: &start,
            stops,
            deadline: Instant::now() + timeout + boot,
        });
        let end = end.and_then(|end| {
            end.ok_or_else(|| {
                Finding::new(
                    FindingKind::Timeout,
                    format!("{} did not reach the end within {} s", config.name, timeout.as_secs_f64()),
                )
            })
        });
        if is_alone {
            self.discard();
        } else if end.is_err() {
            self.rest();
        }
        let expected = case.end.as_ref().map(|named| {
            // A trap may happen anywhere unless the case says, except that a core which strays meets illegal instructions.
            let is_own = |pc| (code_at..code_end).contains(&pc) || (data_at..data_at + DATA_BYTES as u32).contains(&pc);
            let trapped = end.as_ref().ok().and_then(|end| Some((end.trap?, end.registers[&Register::Pc])));
            let pc = match trapped.filter(|_| named.trap.is_some()) {
                Some((ILLEGAL_INSTRUCTION, pc)) if !is_own(pc) => code_at,
                Some((_, pc)) => pc,
                None => code_end,
            };
            let mut unchanged = start.clone();
            unchanged.registers.insert(Register::Pc, pc);
            unchanged.with(named)
        });
        Observed { name: config.name.clone(), ram: config.ram.start, expected, end }
    }

    fn try_run(&mut self, round: &Round<'_>) -> Result<Option<State>, Finding> {
        let failed =
            |message: String| Finding::new(FindingKind::Platform, format!("{}: {message}", round.platform.name));
        let core = match (self.core.take(), &self.routine) {
            (Some(core), _) => Ok(core),
            (None, Some(elf)) => self.platform.link(elf).map(Core::Routine),
            (None, None) => self
                .platform
                .board(&Image::empty(round.platform.ram.start))
                .map(|loan| Core::Debugged(Box::new(loan), Vec::new())),
        };
        match self.core.insert(core.map_err(|error| failed(error.summary()))?) {
            Core::Routine(link) => round.by_routine(&mut **link).map_err(failed),
            Core::Debugged(loan, breakpoints) => {
                let end = loan.probe().converse(|client| round.over_gdb(client, breakpoints));
                end.inspect_err(|_| loan.probe().disconnect()).map_err(|error| failed(error.to_string()))
            }
        }
    }

    /// A reset leaves most CSRs as they are, so the next case also gets a new server, if that is ours.
    fn discard(&mut self) {
        if let Some(mut loan) = self.rest() {
            loan.probe().retire_server();
        }
    }

    /// Lets go of the core. A board returns to its rack when the result is dropped.
    fn rest(&mut self) -> Option<Box<Loan<'a>>> {
        let Core::Debugged(mut loan, breakpoints) = self.core.take()? else { return None };
        loan.clear_breakpoints(&breakpoints);
        Some(loan)
    }
}

impl Drop for Implementation<'_> {
    fn drop(&mut self) {
        self.rest();
    }
}
