//! The state of a core that an instruction test sets before its code, and reads back after it.

use std::collections::BTreeMap;

use rand_chacha::rand_core::Rng;

use crate::arch::Arch;
use crate::spec::stepped::{DATA_BYTES, Instructions, NamedState, Register};
use crate::stimulus::Streams;

/// This many bytes before the data are watched too.
pub const BEFORE_DATA: usize = 64;
/// Memory is watched this far beyond the last byte that a case names.
const AFTER_NAMED_DATA: usize = 64;
const LEAST_WATCHED_DATA: usize = 128;

#[derive(Debug, Clone, PartialEq)]
pub struct State {
    /// After a trap, the pc is that of the instruction which trapped.
    pub registers: BTreeMap<Register, u64>,
    /// The watched bytes, which start [`BEFORE_DATA`] bytes before the data.
    pub memory: Vec<u8>,
    /// The value of `mcause`, after a trap.
    pub trap: Option<u32>,
}

impl State {
    /// The state that a case starts in. What the case does not name is seeded.
    pub fn seeded(case: &Instructions, streams: &Streams, arch: &Arch, has_floats: bool, code_at: u32) -> Self {
        let mut random = streams.stream("registers", 0);
        let mut upper_words = streams.stream("upper words", 0);
        let mut registers = BTreeMap::new();
        for register in Register::all(has_floats) {
            // Every register draws a word, even one with a fixed value, so each has its own place in the stream.
            let drawn = u64::from(random.next_u32());
            let value = match register {
                Register::Pc => code_at.into(),
                Register::X(0) | Register::Fflags | Register::Frm => 0,
                Register::X(_) => (drawn | u64::from(upper_words.next_u32()) << 32) & arch.register_mask(),
                Register::F(_) => drawn,
            };
            registers.insert(register, value);
        }
        let mut memory = vec![0; BEFORE_DATA + watched_data_bytes(case)];
        streams.stream("memory", 0).fill_bytes(&mut memory);
        Self { registers, memory, trap: None }.with(&case.start)
    }

    /// Overwrites the parts that a testset names.
    pub fn with(mut self, named: &NamedState) -> Self {
        self.registers.extend(&named.registers);
        for (offset, byte) in &named.memory {
            self.memory[BEFORE_DATA + offset] = *byte;
        }
        self.trap = named.trap;
        self
    }

    /// A state without floats. `general` has the general registers and the pc, by their numbers.
    pub fn of_general(arch: &Arch, general: Vec<u64>, memory: Vec<u8>, trap: Option<u32>) -> Self {
        Self { registers: general_registers(arch).zip(general).collect(), memory, trap }
    }

    /// The values of the general registers and the pc, by their numbers.
    pub fn general(&self, arch: &Arch) -> Vec<u64> {
        general_registers(arch).map(|register| self.registers[&register]).collect()
    }

    pub fn pc(&self) -> u64 {
        self.registers[&Register::Pc]
    }
}

fn general_registers(arch: &Arch) -> impl Iterator<Item = Register> {
    (0..arch.registers.pc as u8).map(Register::X).chain([Register::Pc])
}

/// A case without an expected end may write anywhere in the data, so all of the data is watched.
fn watched_data_bytes(case: &Instructions) -> usize {
    let Some(end) = &case.end else { return DATA_BYTES };
    match case.start.memory.keys().chain(end.memory.keys()).max() {
        Some(last_named) => (last_named + AFTER_NAMED_DATA).clamp(LEAST_WATCHED_DATA, DATA_BYTES),
        None => LEAST_WATCHED_DATA,
    }
}
