//! Takes a whole state through some instructions on one core: over the gdb remote protocol, or through the routine
//! harness-c/stepped/state.S where there is no debugger.

use std::time::Instant;

use super::state::{BEFORE_DATA, State};
use crate::arch::Arch;
use crate::base::interrupt;
use crate::config::PlatformConfig;
use crate::platform::{GdbClient, GdbError, GdbRegister, Link, RegisterAccess};
use crate::spec::Element;
use crate::spec::stepped::{BREAKPOINT, CODE_AT, DATA_AT, DATA_BYTES, ECALL, ILLEGAL_INSTRUCTION, Register};

/// Where a debugger catches traps, from the start of RAM.
const TRAP_VECTOR_AT: u32 = 0x1000;
/// A value of `mstatus` with interrupts off, in which `mret` stays in machine mode.
const MSTATUS_MACHINE_MODE: u64 = 0x1800;
/// The bits of `mstatus` that turn the FPU on.
const MSTATUS_FPU_ON: u64 = 0x6000;
/// The bits of `mstatus` that turn the vector unit on.
const MSTATUS_VECTORS_ON: u64 = 0x600;
/// The bits that a wider float register has set above a single.
const NAN_BOX: u64 = !(u32::MAX as u64);
const FFLAGS_CSR: u32 = 1;
const FRM_CSR: u32 = 2;

// The routine reads one area and writes it back. The area has the code, the registers and the watched memory.
const REGISTERS_IN_AREA: usize = (0x1e80 - CODE_AT) as usize;
const MEMORY_IN_AREA: usize = (DATA_AT - CODE_AT) as usize - BEFORE_DATA;
const AREA_BYTES: usize = MEMORY_IN_AREA + BEFORE_DATA + DATA_BYTES;
/// Sixteen zeros are an illegal instruction, at which the routine takes over.
const ILLEGAL_HALFWORD: [u8; 2] = [0, 0];
const ECALL_CODE: [u8; 4] = [0x73, 0, 0, 0];
const EBREAK_CODE: [u8; 4] = [0x73, 0, 0x10, 0];
const COMPRESSED_EBREAK_CODE: [u8; 2] = [0x02, 0x90];

/// One case's code and start state, ready to run on one core.
pub struct InstructionRun<'a> {
    pub platform: &'a PlatformConfig,
    pub arch: &'static Arch,
    pub has_vectors: bool,
    pub code: &'a [u8],
    pub start: &'a State,
    /// The addresses at which the run ends: after the code, and where the case expects its pc.
    pub stops: Vec<u32>,
    pub deadline: Instant,
}

/// A float register of the state, with the server's number for it.
struct FloatRegister {
    register: Register,
    on_server: GdbRegister,
}

impl InstructionRun<'_> {
    fn code_address(&self) -> u32 {
        self.platform.ram.start + CODE_AT
    }

    fn memory_address(&self) -> u32 {
        self.platform.ram.start + DATA_AT - BEFORE_DATA as u32
    }

    fn trap_vector(&self) -> u32 {
        self.platform.ram.start + TRAP_VECTOR_AT
    }

    fn is_stop(&self, pc: u64) -> bool {
        u32::try_from(pc).is_ok_and(|pc| self.stops.contains(&pc))
    }

    /// Gives the end state, or `None` at the deadline. `breakpoints` lists the breakpoints that are set, from run to run.
    pub fn over_gdb(&self, client: &mut GdbClient, breakpoints: &mut Vec<u32>) -> Result<Option<State>, GdbError> {
        self.load(client, breakpoints)?;
        let mut registers = client.registers(self.arch);
        let floats = self.find_floats(&registers)?;
        self.set_registers(&mut registers, &floats)?;
        if !client.run_until(self.deadline)? {
            return Ok(None);
        }
        self.read_end(client, &floats).map(Some)
    }

    /// Writes the code and the memory, and sets a breakpoint wherever the run may end.
    fn load(&self, client: &mut GdbClient, breakpoints: &mut Vec<u32>) -> Result<(), GdbError> {
        let trap_vector = self.trap_vector();
        // A server may keep a breakpoint in memory, where new code would overwrite it.
        for address in breakpoints.extract_if(.., |address| *address != trap_vector) {
            client.clear_breakpoint(address)?;
        }
        client.write(self.code_address(), &[self.code, &[0; 4]].concat())?;
        client.write(self.memory_address(), &self.start.memory)?;
        for &address in self.stops.iter().chain([&trap_vector]) {
            if !breakpoints.contains(&address) {
                client.set_breakpoint(address)?;
                breakpoints.push(address);
            }
        }
        Ok(())
    }

    fn find_floats(&self, registers: &RegisterAccess<'_>) -> Result<Vec<FloatRegister>, GdbError> {
        let mut floats = Vec::new();
        for &register in self.start.registers.keys().filter(|register| register.is_float()) {
            let on_server = match register {
                Register::Fflags => registers.find_csr("fflags", FFLAGS_CSR)?,
                Register::Frm => registers.find_csr("frm", FRM_CSR)?,
                _ => registers.find(&[&register.to_string(), register.abi_name().unwrap_or("")])?,
            };
            floats.push(FloatRegister { register, on_server });
        }
        Ok(floats)
    }

    fn set_registers(&self, registers: &mut RegisterAccess<'_>, floats: &[FloatRegister]) -> Result<(), GdbError> {
        let mut status = MSTATUS_MACHINE_MODE;
        if !floats.is_empty() {
            status |= MSTATUS_FPU_ON;
        }
        if self.has_vectors {
            status |= MSTATUS_VECTORS_ON;
        }
        let mut values = Vec::new();
        for (name, value) in [("mtvec", self.trap_vector().into()), ("mstatus", status)] {
            // A half-built core may have no CSRs.
            if let Ok(csr) = registers.find(&[name]) {
                values.push((csr, value));
            }
        }
        for float in floats {
            let upper_bits = if let Register::F(_) = float.register { NAN_BOX } else { 0 };
            values.push((float.on_server, upper_bits | self.start.registers[&float.register]));
        }
        registers.write(&values)?;
        registers.set_general(&self.start.general(self.arch))
    }

    fn read_end(&self, client: &mut GdbClient, floats: &[FloatRegister]) -> Result<State, GdbError> {
        let pc = self.arch.registers.pc;
        let mut registers = client.registers(self.arch);
        let mut general = registers.general()?;
        let mut trap = None;
        if general[pc] == u64::from(self.trap_vector()) {
            let csrs = [registers.find(&["mcause"])?, registers.find(&["mepc"])?];
            let values = registers.read(&csrs)?;
            trap = Some(values[0] as u32);
            general[pc] = values[1];
        } else if !self.is_stop(general[pc]) {
            // Under a hardware debugger, `ebreak` halts.
            trap = Some(BREAKPOINT);
        }
        let memory = client.read(self.memory_address(), self.start.memory.len())?;
        let mut end = State::of_general(self.arch, general, memory, trap);

        let on_server: Vec<GdbRegister> = floats.iter().map(|float| float.on_server).collect();
        let values = client.registers(self.arch).read(&on_server)?;
        end.registers
            .extend(floats.iter().map(|float| float.register).zip(values.iter().map(|value| value & !NAN_BOX)));
        Ok(end)
    }

    /// Gives the end state, or `None` at the deadline. The program behind `link` is the routine.
    pub fn by_routine(&self, link: &mut dyn Link) -> Result<Option<State>, String> {
        link.submit(self.start_area());
        let mut area = Vec::new();
        while area.len() < AREA_BYTES {
            if Instant::now() > self.deadline || interrupt::requested() {
                return Ok(None);
            }
            match link.exchange(self.deadline) {
                Ok(bytes) => area.extend(bytes),
                Err(termination) => return Err(termination.explained(&self.platform.errors).message),
            }
        }
        Ok(Some(self.end_in_area(&area)))
    }

    fn register_type(&self) -> Element {
        if self.arch.xlen() == 64 { Element::U64 } else { Element::U32 }
    }

    /// The area has the pc in the place of `x0`, and the other general registers after it.
    fn start_area(&self) -> Vec<u8> {
        let mut area = vec![0; AREA_BYTES];
        area[..self.code.len()].copy_from_slice(self.code);
        for stop in &self.stops {
            let offset = stop.wrapping_sub(self.code_address()) as usize;
            if offset < self.code.len() {
                area[offset..][..ILLEGAL_HALFWORD.len()].copy_from_slice(&ILLEGAL_HALFWORD);
            }
        }
        let mut words = self.start.general(self.arch);
        words[0] = self.start.pc();
        words.truncate(self.arch.registers.pc);
        for (index, word) in words.into_iter().enumerate() {
            self.register_type().store(&mut area[REGISTERS_IN_AREA..], index, word);
        }
        area[MEMORY_IN_AREA..][..self.start.memory.len()].copy_from_slice(&self.start.memory);
        area
    }

    /// The routine writes the registers back in their places, and `mcause` after them.
    fn end_in_area(&self, area: &[u8]) -> State {
        let layout = &self.arch.registers;
        let mut general: Vec<u64> =
            self.register_type().load_all(&area[REGISTERS_IN_AREA..]).take(layout.count()).collect();
        let pc = std::mem::replace(&mut general[0], 0);
        let cause = std::mem::replace(&mut general[layout.pc], pc);
        let trap = if self.is_stop(pc) { None } else { Some(self.true_cause(cause as u32, pc as u32)) };
        let memory = area[MEMORY_IN_AREA..][..self.start.memory.len()].to_vec();
        State::of_general(self.arch, general, memory, trap)
    }

    /// gvsoc calls every exception an environment call, so the instruction at `pc` must tell which it was.
    fn true_cause(&self, cause: u32, pc: u32) -> u32 {
        let offset = pc.wrapping_sub(self.code_address()) as usize;
        let instruction = self.code.get(offset..).unwrap_or(&[]);
        if cause != ECALL || instruction.starts_with(&ECALL_CODE) {
            cause
        } else if instruction.starts_with(&EBREAK_CODE) || instruction.starts_with(&COMPRESSED_EBREAK_CODE) {
            BREAKPOINT
        } else {
            ILLEGAL_INSTRUCTION
        }
    }
}
