//! The cases of instruction tests and interleaving tests, which a debugger drives.

use std::collections::BTreeMap;

use crate::base::Location;

// The code and the data of an instruction test, from the start of RAM. harness-c/stepped/state.S has the same numbers.
pub const CODE_AT: u32 = 0x1a00;
pub const CODE_BYTES: usize = 1024;
pub const DATA_AT: u32 = 0x2040;
pub const DATA_BYTES: usize = 1024;

pub const ILLEGAL_INSTRUCTION: u32 = 2;
pub const BREAKPOINT: u32 = 3;
pub const ECALL: u32 = 11;

/// The traps as a testset names them, each with its `mcause`.
pub const TRAPS: &[(&str, u32)] = &[
    ("misaligned_instruction", 0),
    ("instruction_access_fault", 1),
    ("illegal_instruction", ILLEGAL_INSTRUCTION),
    ("breakpoint", BREAKPOINT),
    ("misaligned_load", 4),
    ("load_access_fault", 5),
    ("misaligned_store", 6),
    ("store_access_fault", 7),
    ("ecall", ECALL),
];

const INTEGER_ABI_NAMES: &str =
    "zero ra sp gp tp t0 t1 t2 s0 s1 a0 a1 a2 a3 a4 a5 a6 a7 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 t3 t4 t5 t6";
const FLOAT_ABI_NAMES: &str = "ft0 ft1 ft2 ft3 ft4 ft5 ft6 ft7 fs0 fs1 fa0 fa1 fa2 fa3 fa4 fa5 fa6 fa7 \
    fs2 fs3 fs4 fs5 fs6 fs7 fs8 fs9 fs10 fs11 ft8 ft9 ft10 ft11";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Register {
    Pc,
    X(u8),
    F(u8),
    Fflags,
    Frm,
}

impl Register {
    /// Every register. Seeded values are drawn in this order, so the order may never change.
    pub fn all(with_floats: bool) -> impl Iterator<Item = Self> {
        let integers = [Self::Pc].into_iter().chain((0..32).map(Self::X));
        let floats = (0..32).map(Self::F).chain([Self::Fflags, Self::Frm]);
        integers.chain(floats).filter(move |register| with_floats || !register.is_float())
    }

    pub fn abi_name(self) -> Option<&'static str> {
        match self {
            Self::X(number) => INTEGER_ABI_NAMES.split(' ').nth(number.into()),
            Self::F(number) => FLOAT_ABI_NAMES.split(' ').nth(number.into()),
            Self::Pc | Self::Fflags | Self::Frm => None,
        }
    }

    /// Finds a register by its number, such as `x10`, or by its ABI name, such as `a0`.
    pub fn named(name: &str) -> Option<Self> {
        let name = if name == "fp" { "s0".to_owned() } else { name.to_lowercase() };
        Self::all(true).find(|register| register.abi_name() == Some(&name) || register.to_string() == name)
    }

    pub fn is_float(self) -> bool {
        !matches!(self, Self::Pc | Self::X(_))
    }
}

impl std::fmt::Display for Register {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Pc => f.write_str("pc"),
            Self::X(number) => write!(f, "x{number}"),
            Self::F(number) => write!(f, "f{number}"),
            Self::Fflags => f.write_str("fflags"),
            Self::Frm => f.write_str("frm"),
        }
    }
}

/// The parts of a core's state that a testset names.
#[derive(Debug, Clone, Default)]
pub struct NamedState {
    pub registers: BTreeMap<Register, u64>,
    /// The named bytes, by their offset into the data.
    pub memory: BTreeMap<usize, u8>,
    pub trap: Option<u32>,
}

/// One case of an instruction test.
#[derive(Debug, Clone)]
pub struct Instructions {
    pub asm: String,
    pub at: Location,
    pub start: NamedState,
    pub end: Option<NamedState>,
}

/// One case of an interleaving test.
#[derive(Debug, Clone)]
pub struct Interleaving {
    /// The compiler's flag for the level of optimisation.
    pub optimize: String,
    /// Whether each step gets a run with one interruption. Otherwise one run is interrupted at every step.
    pub is_each_point: bool,
    pub expects_failure: bool,
    /// The other thread acts for this many steps, then rests for as many.
    pub rest_after: usize,
}

impl Instructions {
    /// Whether the case names a float register, and so needs an FPU whatever its testset says.
    pub fn names_float_register(&self) -> bool {
        let has_float = |state: &NamedState| state.registers.keys().any(|register| register.is_float());
        has_float(&self.start) || self.end.as_ref().is_some_and(has_float)
    }
}
