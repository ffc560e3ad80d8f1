//! Works around a bug of QEMU 7, which aborts as it translates `vfcvt.rtz` or its widening or narrowing form.
//!
//! In the copy of the program that QEMU loads, each such instruction becomes a jump to a detour. The detour sets the
//! rounding mode, converts with the plain form, and puts the mode back. It adds its further instructions to `mscratch`,
//! which the harness takes off every count. So results and counts are those of the program as it was built.

use std::path::Path;

use object::{Object, ObjectSection};

use super::qemu;
use crate::arch::Core;
use crate::base::{Diagnostic, Result};
use crate::code::Image;
use crate::config::PlatformConfig;

/// All the conversions of vectors have these bits under this mask. The field `vs1` tells them apart.
const CONVERSION_MASK: u32 = 0xfc00_707f;
const CONVERSION: u32 = 0x4800_1057;
const VS1_SHIFT: u32 = 15;
/// These bits of `vs1` are set in the conversions that round towards zero, and clear in their plain forms.
const TOWARDS_ZERO: u32 = 0b110 << VS1_SHIFT;

/// `csrw mtval, t0` and `fsrmi t0, 1`
const BEFORE: [u32; 2] = [0x3432_9073, 0x0020_d2f3];
/// `fsrm t0`, `csrr t0, mscratch`, `addi t0, t0, 9`, `csrw mscratch, t0` and `csrr t0, mtval`. With the two jumps, a
/// detour has 9 instructions besides the conversion.
const AFTER: [u32; 5] = [0x0022_9073, 0x3400_22f3, 0x0092_8293, 0x3402_9073, 0x3430_22f3];
const INSTRUCTION_BYTES: u32 = 4;
/// A jump reaches this far in either direction.
const JUMP_REACH: i32 = 1 << 20;

/// Instructions, and the address of the first.
struct Patch {
    address: u32,
    words: Vec<u32>,
}

/// The bytes of `elf` with its detours. There are none if the platform can run the file as it is.
pub fn with_detours(platform: &PlatformConfig, core: &Core, elf: &Path) -> Result<Option<Vec<u8>>> {
    if !core.isa.has_vectors() || !qemu::aborts_on_conversions(platform, &core.isa) {
        return Ok(None);
    }
    let patches = patches_for(&Image::read(elf)?);
    if patches.is_empty() {
        return Ok(None);
    }
    let bytes = std::fs::read(elf).map_err(|error| Diagnostic::io("read", elf, error))?;
    apply(&patches, &bytes).map(Some).map_err(|error| Diagnostic::io("read", elf, error))
}

/// The bytes of the file that the platform is to load.
pub fn bytes_to_load(platform: &PlatformConfig, core: &Core, elf: &Path) -> Result<Vec<u8>> {
    match with_detours(platform, core, elf)? {
        Some(patched) => Ok(patched),
        None => std::fs::read(elf).map_err(|error| Diagnostic::io("read", elf, error)),
    }
}

/// A conversion that has no room for its detour, or is too far from it, stays. The platform's `errors` explain the abort.
fn patches_for(image: &Image) -> Vec<Patch> {
    let mut patches = Vec::new();
    let (Some(mut next), Some(end)) = (image.symbol("xc_detours"), image.symbol("xc_detours_end")) else {
        return patches;
    };
    for instruction in image.functions().iter().flat_map(|function| image.instructions_of(function)) {
        let Some(word) = image.word_at(instruction.address).filter(|&word| rounds_towards_zero(word)) else { continue };
        let mut words = [&BEFORE[..], &[word & !TOWARDS_ZERO], &AFTER].concat();
        let last = next + INSTRUCTION_BYTES * words.len() as u32;
        if last + INSTRUCTION_BYTES <= end
            && let (Some(there), Some(back)) = (jump(instruction.address, next), jump(last, instruction.end))
        {
            words.push(back);
            patches.push(Patch { address: next, words });
            patches.push(Patch { address: instruction.address, words: vec![there] });
            next = last + INSTRUCTION_BYTES;
        }
    }
    patches
}

fn rounds_towards_zero(word: u32) -> bool {
    word & CONVERSION_MASK == CONVERSION && word & TOWARDS_ZERO == TOWARDS_ZERO
}

/// Encodes `j`, if that reaches.
fn jump(from: u32, to: u32) -> Option<u32> {
    const JAL: u32 = 0x6f;
    let offset = to.wrapping_sub(from);
    let bits = |lowest: u32, width: u32| offset >> lowest & ((1 << width) - 1);
    let word = bits(20, 1) << 31 | bits(1, 10) << 21 | bits(11, 1) << 20 | bits(12, 8) << 12 | JAL;
    (-JUMP_REACH..JUMP_REACH).contains(&(offset as i32)).then_some(word)
}

fn apply(patches: &[Patch], elf: &[u8]) -> object::Result<Vec<u8>> {
    let mut patched = elf.to_vec();
    let file = object::File::parse(elf)?;
    for section in file.sections().filter(|section| section.kind() == object::SectionKind::Text) {
        let Some((start_in_file, size)) = section.file_range() else { continue };
        for Patch { address, words } in patches {
            if let Some(offset) = u64::from(*address).checked_sub(section.address()).filter(|offset| *offset < size) {
                let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
                patched[(start_in_file + offset) as usize..][..bytes.len()].copy_from_slice(&bytes);
            }
        }
    }
    Ok(patched)
}
