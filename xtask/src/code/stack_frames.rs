//! Reads how much stack the frames of a function and of its callees take, from what the compiler has told debuggers.
//!
//! A painted stack shows only what a call has written. So it misses the part of the last frame that stays unwritten,
//! although an interrupt would push its own frame below that part.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use addr2line::gimli::{self, BaseAddresses, CallFrameInstruction, CieOrFde, LittleEndian, UnwindSection};
use object::{Object, ObjectSection};

use super::{Effect, Function, Image};

struct Chains<'a> {
    image: &'a Image,
    /// The user's own code, between the harness and the libraries.
    users_code: Range<u32>,
    /// The bytes of each function's own frame, by its address.
    frames: HashMap<u32, u64>,
    /// The deepest chain from each function that has been visited, by its address.
    depths: HashMap<u32, u64>,
}

/// The deepest chain of direct calls from `function` through the user's code. The C library is left out, since most of
/// its deep frames belong to the handling of errors. A function without debug information has a frame of 0 bytes.
pub fn deepest_frames(elf: &Path, function: &str) -> Option<u64> {
    let bytes = std::fs::read(elf).ok()?;
    let image = Image::parse(&bytes).ok()?;
    let users_code = image.symbol("xc_harness_end")?..image.symbol("xc_libraries_start")?;
    let by_name = || image.functions().iter().find(|known| known.symbol == function);
    let start = image.symbol(function).and_then(|address| image.function_at(address)).or_else(by_name)?;
    let frames = frames_of(&bytes, image.arch().registers.bytes as u8)?;
    Some(Chains { image: &image, users_code, frames, depths: HashMap::new() }.depth_from(start))
}

fn frames_of(elf: &[u8], address_bytes: u8) -> Option<HashMap<u32, u64>> {
    let file = object::File::parse(elf).ok()?;
    let mut section = gimli::DebugFrame::new(file.section_by_name(".debug_frame")?.data().ok()?, LittleEndian);
    section.set_address_size(address_bytes);
    let bases = BaseAddresses::default();
    let mut frames = HashMap::new();
    let mut entries = section.entries(&bases);
    while let Ok(Some(entry)) = entries.next() {
        let CieOrFde::Fde(partial) = entry else { continue };
        let Ok(description) = partial.parse(gimli::DebugFrame::cie_from_offset) else { continue };
        let mut bytes = 0;
        let mut instructions = description.instructions(&section, &bases);
        while let Ok(Some(instruction)) = instructions.next() {
            if let CallFrameInstruction::DefCfaOffset { offset } = instruction {
                bytes = bytes.max(offset);
            }
        }
        frames.insert(description.initial_address() as u32, bytes);
    }
    Some(frames)
}

impl Chains<'_> {
    /// A recursive call adds nothing, since only a run can tell how deep it goes.
    fn depth_from(&mut self, function: &Function) -> u64 {
        let start = function.code.start;
        if let Some(&depth) = self.depths.get(&start) {
            return depth;
        }
        self.depths.insert(start, 0);
        let own = self.frames.get(&start).copied().unwrap_or(0);
        let mut depth = own;
        for instruction in self.image.instructions_of(function) {
            let target = instruction.target().filter(|target| self.users_code.contains(target));
            let Some(callee) = target.and_then(|target| self.image.function_at(target)) else { continue };
            // A function has given its frame back before it jumps to another.
            let held = if let Effect::Call { .. } = instruction.effect { own } else { 0 };
            depth = depth.max(held.saturating_add(self.depth_from(callee)));
        }
        self.depths.insert(start, depth);
        depth
    }
}
