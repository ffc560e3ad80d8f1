//! What RV32 and RV64 are: their triples, the widths of C's types, their registers by role and the names of their traps.

use serde::{Deserialize, Serialize};

/// One architecture that devices can have.
#[derive(Debug, Eq)]
pub struct Arch {
    /// The word that a device's `march` starts with, before the letters of the extensions.
    pub name: &'static str,
    /// The triple under which libclang reads headers.
    pub clang_triple: &'static str,
    /// The triple that tells the `cc` crate what the cross compiler builds for.
    pub rust_triple: &'static str,
    /// The `mabi` that passes floats in integer registers. The other ABIs add a letter to it.
    pub integer_abi: &'static str,
    /// What the header of a linked program says.
    pub elf_architecture: object::Architecture,
    pub type_widths: TypeWidths,
    pub registers: Registers,
    pub traps: &'static [Trap],
}

impl PartialEq for Arch {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

/// The widths, in bytes, of the C types that differ between architectures.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TypeWidths {
    pub long: usize,
    /// The width of pointers, `size_t`, `ptrdiff_t` and `intptr_t`.
    pub pointer: usize,
    /// The least width of `int_fast8_t`, `int_fast16_t` and `int_fast32_t`.
    pub fast_integer: usize,
}

/// The widths where no device gives any are those of RV32.
impl Default for TypeWidths {
    fn default() -> Self {
        RV32.type_widths
    }
}

impl TypeWidths {
    pub fn is_default(&self) -> bool {
        *self == Self::default()
    }
}

/// The integer registers by role. The numbers are those of gdb's remote protocol.
#[derive(Debug, PartialEq, Eq)]
pub struct Registers {
    /// The width of one register.
    pub bytes: usize,
    pub return_address: usize,
    pub stack_pointer: usize,
    /// The register of the first argument, which also holds the returned value.
    pub first_argument: usize,
    /// The program counter follows the last general register.
    pub pc: usize,
    /// The names of the registers that a call must preserve, in the order of `xc_context` in harness-c/arch. The
    /// return address stands before them there.
    pub preserved: &'static [&'static str],
    /// The preserved float registers follow the others in `xc_context`. Each has this name, with its number behind it.
    pub preserved_float_prefix: &'static str,
}

impl Registers {
    /// The number of general registers, with the program counter.
    pub fn count(&self) -> usize {
        self.pc + 1
    }

    /// The register of an argument. The first argument has the index 0.
    pub fn argument(&self, index: usize) -> usize {
        self.first_argument + index
    }
}

/// One cause of a trap.
#[derive(Debug, PartialEq, Eq)]
pub struct Trap {
    /// The value of `mcause`.
    pub cause: u32,
    /// The trap's name in messages.
    pub name: &'static str,
    /// Whether `mtval` holds the address that was accessed.
    pub has_address: bool,
}

impl Trap {
    const fn new(cause: u32, name: &'static str) -> Self {
        Self { cause, name, has_address: false }
    }

    const fn at_address(cause: u32, name: &'static str) -> Self {
        Self { cause, name, has_address: true }
    }
}

const RISCV_TRAPS: &[Trap] = &[
    Trap::at_address(0, "misaligned instruction"),
    Trap::at_address(1, "instruction access fault"),
    Trap::new(2, "illegal instruction"),
    Trap::new(3, "breakpoint"),
    Trap::at_address(4, "misaligned load"),
    Trap::at_address(5, "load access fault"),
    Trap::at_address(6, "misaligned store"),
    Trap::at_address(7, "store access fault"),
    Trap::new(8, "environment call"),
    Trap::new(9, "environment call"),
    Trap::new(10, "reserved trap"),
    Trap::new(11, "environment call"),
];

const RISCV_PRESERVED: &[&str] =
    &["sp", "s0", "s1", "s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10", "s11", "gp", "tp"];

pub static RV32: Arch = Arch {
    name: "rv32",
    clang_triple: "riscv32-unknown-elf",
    rust_triple: "riscv32imc-unknown-none-elf",
    integer_abi: "ilp32",
    elf_architecture: object::Architecture::Riscv32,
    type_widths: TypeWidths { long: 4, pointer: 4, fast_integer: 4 },
    registers: Registers {
        bytes: 4,
        return_address: 1,
        stack_pointer: 2,
        first_argument: 10,
        pc: 32,
        preserved: RISCV_PRESERVED,
        preserved_float_prefix: "fs",
    },
    traps: RISCV_TRAPS,
};

pub static RV64: Arch = Arch {
    name: "rv64",
    clang_triple: "riscv64-unknown-elf",
    rust_triple: "riscv64imac-unknown-none-elf",
    integer_abi: "lp64",
    elf_architecture: object::Architecture::Riscv64,
    type_widths: TypeWidths { long: 8, pointer: 8, fast_integer: 4 },
    registers: Registers { bytes: 8, ..RV32.registers },
    traps: RISCV_TRAPS,
};

/// Every architecture that a device may have.
pub static SUPPORTED: [&Arch; 2] = [&RV32, &RV64];

impl Arch {
    /// The number of bits in an integer register.
    pub fn xlen(&self) -> u32 {
        8 * self.registers.bytes as u32
    }

    /// The bits that an integer register has, all set.
    pub fn register_mask(&self) -> u64 {
        u64::MAX >> (64 - self.xlen())
    }

    /// Finds the architecture that a `march` such as `rv32imc` belongs to.
    pub fn of_march(march: &str) -> Option<&'static Self> {
        SUPPORTED.into_iter().find(|arch| march.starts_with(arch.name))
    }

    /// Finds the architecture that a program was linked for.
    pub fn of_elf(architecture: object::Architecture) -> Option<&'static Self> {
        SUPPORTED.into_iter().find(|arch| arch.elf_architecture == architecture)
    }

    pub fn trap(&self, cause: u32) -> Option<&Trap> {
        self.traps.iter().find(|trap| trap.cause == cause)
    }
}
