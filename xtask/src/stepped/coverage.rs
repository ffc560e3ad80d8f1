//! Looks at which instructions a piece of assembled code holds.

use std::collections::HashSet;

use super::encodings::{Encoding, is_compressed};
use crate::arch::Arch;

const OPCODE_MASK: u32 = 0x7f;
const SYSTEM_OPCODE: u32 = 0x73;
/// `lr` and `sc` both have `LR_OR_SC` under this mask.
const LR_OR_SC_MASK: u32 = 0xf000_007f;
const LR_OR_SC: u32 = 0x1000_002f;
/// A system instruction has its CSR, or else its function, from this bit on.
const CSR_SHIFT: u32 = 20;
/// `ecall`, `ebreak` and the FPU's CSRs have the numbers from 0 to this.
const LAST_FLOAT_CSR: u32 = 3;

/// Cuts code into its instructions, each as a word.
fn instructions(mut code: &[u8]) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || take_instruction(&mut code))
}

fn take_instruction(code: &mut &[u8]) -> Option<u32> {
    let first_byte = *code.first()?;
    let length = if is_compressed(first_byte.into()) { 2 } else { 4 };
    let mut word = [0; 4];
    word[..length].copy_from_slice(code.split_off(..length)?);
    Some(u32::from_le_bytes(word))
}

/// Whether the code reads or writes what no case's state holds: the reservation, the privilege, or a CSR beyond the
/// FPU's.
pub fn uses_hidden_state(code: &[u8]) -> bool {
    let uses_reservation = |word: u32| word & LR_OR_SC_MASK == LR_OR_SC;
    let uses_system_state = |word: u32| word & OPCODE_MASK == SYSTEM_OPCODE && word >> CSR_SHIFT > LAST_FLOAT_CSR;
    instructions(code).any(|word| uses_reservation(word) || uses_system_state(word))
}

/// Names the instructions of the device's extensions that none of `codes` holds.
pub fn uncovered<'a>(
    arch: &Arch,
    codes: impl Iterator<Item = &'a [u8]>,
    has_extension: impl Fn(char) -> bool,
) -> Vec<String> {
    let words: HashSet<u32> = codes.flat_map(instructions).collect();
    let covered: HashSet<&str> =
        words.into_iter().filter_map(|word| Encoding::of(arch, word)).map(|encoding| encoding.name).collect();
    let mut missing = Vec::new();
    for encoding in Encoding::all(arch) {
        let is_available = has_extension(encoding.extension) && (has_extension('c') || !encoding.is_compressed());
        if is_available && !covered.contains(encoding.name) {
            missing.push(encoding.name.to_owned());
        }
    }
    missing
}
