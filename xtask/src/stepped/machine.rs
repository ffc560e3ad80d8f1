//! Takes a whole state through some instructions on one core: over the gdb remote protocol, or by a routine.

use std::collections::BTreeMap;
use std::time::Instant;

use crate::base::interrupt;
use crate::config::PlatformConfig;
use crate::platform::{Client, GdbError, GdbRegister, Link};
use crate::spec::stepped::{BREAKPOINT, CODE_AT, DATA_AT, DATA_BYTES, ECALL, ILLEGAL_INSTRUCTION, Register};

/// This much before the data is watched too.
pub const BEFORE_DATA: usize = 64;
const TRAP_AT: u32 = 0x1000;
const STATE_AT: usize = (0x1f00 - CODE_AT) as usize;
const MEMORY_AT: usize = (DATA_AT - CODE_AT) as usize - BEFORE_DATA;

#[derive(Debug, Clone, PartialEq)]
pub struct State {
    /// After a trap, the pc is that of the instruction which trapped.
    pub registers: BTreeMap<Register, u32>,
    pub memory: Vec<u8>,
    pub trap: Option<u32>,
}

pub struct Round<'a> {
    pub platform: &'a PlatformConfig,
    pub code: &'a [u8],
    pub start: &'a State,
    /// Where it ends: after the code, and where the case expects it to.
    pub stops: Vec<u32>,
    pub deadline: Instant,
}

impl State {
    fn general(&self) -> [u32; 33] {
        std::array::from_fn(|at| self.registers[&if at == 32 { Register::Pc } else { Register::X(at as u8) }])
    }

    fn of(general: [u32; 33], memory: Vec<u8>, trap: Option<u32>) -> Self {
        Self { registers: (0..32).map(Register::X).chain([Register::Pc]).zip(general).collect(), memory, trap }
    }
}

fn locate(client: &Client, register: Register) -> Result<GdbRegister, GdbError> {
    match register {
        Register::Fflags => client.csr("fflags", 1),
        Register::Frm => client.csr("frm", 2),
        _ => client.find(&[&register.to_string(), register.abi_name().unwrap_or("")]),
    }
}

impl Round<'_> {
    /// Gives `None` at the deadline. `breakpoints` are those that are set.
    pub fn over_gdb(&self, client: &mut Client, breakpoints: &mut Vec<u32>) -> Result<Option<State>, GdbError> {
        let ram = self.platform.ram.start;
        let (trap_at, memory_at) = (ram + TRAP_AT, ram + DATA_AT - BEFORE_DATA as u32);
        // A server may keep a breakpoint in memory, where new code would overwrite it.
        breakpoints.extract_if(.., |at| *at != trap_at).try_for_each(|at| client.breakpoint(at, false))?;
        client.write(ram + CODE_AT, &[self.code, &[0; 4]].concat())?;
        client.write(memory_at, &self.start.memory)?;
        for &at in self.stops.iter().chain([&trap_at]) {
            if !breakpoints.contains(&at) {
                client.breakpoint(at, true)?;
                breakpoints.push(at);
            }
        }
        let floats: Vec<_> = self.start.registers.iter().filter(|(register, _)| register.is_float()).collect();
        let places = floats.iter().map(|(register, _)| locate(client, **register)).collect::<Result<Vec<_>, _>>()?;
        // A half-built core may have no CSRs. The value of mstatus turns the FPU on, and interrupts off.
        let status = if floats.is_empty() { 0x1800 } else { 0x7800 };
        let csrs = [("mtvec", trap_at), ("mstatus", status)]
            .into_iter()
            .filter_map(|(name, value)| Some((client.find(&[name]).ok()?, value)));
        let values: Vec<_> = csrs.chain(places.iter().copied().zip(floats.iter().map(|(_, value)| **value))).collect();
        client.set_words(&values)?;
        client.set_general(&self.start.general())?;
        if !client.run_until(self.deadline)? {
            return Ok(None);
        }
        let (mut general, mut trap) = (client.general()?, None);
        if general[32] == trap_at {
            let found = client.words(&[client.find(&["mcause"])?, client.find(&["mepc"])?])?;
            (trap, general[32]) = (Some(found[0]), found[1]);
        } else if !self.stops.contains(&general[32]) {
            // Under a hardware debugger, `ebreak` halts.
            trap = Some(BREAKPOINT);
        }
        let mut end = State::of(general, client.read(memory_at, self.start.memory.len())?, trap);
        end.registers.extend(floats.iter().map(|(register, _)| **register).zip(client.words(&places)?));
        Ok(Some(end))
    }

    /// With harness-c/stepped/state.S. Gives `None` at the deadline.
    pub fn by_routine(&self, link: &mut dyn Link) -> Result<Option<State>, String> {
        let (code_at, mut area) = (self.platform.ram.start + CODE_AT, vec![0; MEMORY_AT + BEFORE_DATA + DATA_BYTES]);
        area[..self.code.len()].copy_from_slice(self.code);
        for stop in
            self.stops.iter().map(|stop| stop.wrapping_sub(code_at) as usize).filter(|stop| *stop < self.code.len())
        {
            area[stop..stop + 2].fill(0);
        }
        let mut general = self.start.general();
        general[0] = general[32];
        area[STATE_AT..][..128].copy_from_slice(&general.map(u32::to_le_bytes).as_flattened()[..128]);
        area[MEMORY_AT..][..self.start.memory.len()].copy_from_slice(&self.start.memory);
        let (length, mut back) = (area.len(), Vec::new());
        link.submit(area);
        while back.len() < length {
            if Instant::now() > self.deadline || interrupt::requested() {
                return Ok(None);
            }
            back.extend(
                link.exchange(self.deadline).map_err(|ending| ending.explained(&self.platform.errors).message)?,
            );
        }
        let mut general: [u32; 33] = std::array::from_fn(|at| u32::from_le_bytes(back[STATE_AT..].as_chunks().0[at]));
        let cause = general[32];
        (general[32], general[0]) = (general[0], 0);
        // gvsoc calls every exception an environment call.
        let cause = match (cause, self.code.get(general[32].wrapping_sub(code_at) as usize..).unwrap_or(&[])) {
            (ECALL, [0x73, 0, 0, 0, ..]) => ECALL,
            (ECALL, [0x73, 0, 0x10, 0, ..] | [0x02, 0x90, ..]) => BREAKPOINT,
            (ECALL, _) => ILLEGAL_INSTRUCTION,
            _ => cause,
        };
        let trap = (!self.stops.contains(&general[32])).then_some(cause);
        Ok(Some(State::of(general, back[MEMORY_AT..][..self.start.memory.len()].to_vec(), trap)))
    }
}
