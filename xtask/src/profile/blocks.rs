//! Says what a block means for the counts. A profile counts just what the harness's meter counts.
//!
//! The meter in harness-c/arch/riscv/call.S reads the counter of instructions before and after a call. The team in
//! harness-c/team/cooperative.c reads it before and after its own work. So each reading turns the counting on or off.

use std::ops::Range;

use super::model::Spent;
use crate::base::Result;
use crate::code::{Effect, Image, Instruction};
use crate::platform::BlockCount;

/// The places in a program that a profile must know.
pub struct Landmarks {
    counter_csr: u32,
    harness_end: u32,
    meter: Range<u32>,
    meter_stop: u32,
    /// A kernel may read the counter through this function, which starts and ends nothing.
    kernels_counter: Option<u32>,
    pub context_switch: u32,
    /// A program without a team has no such function.
    pub fork: Option<u32>,
}

impl Landmarks {
    pub fn of(image: &Image, counter_csr: u32) -> Result<Self> {
        Ok(Self {
            counter_csr,
            harness_end: image.harness_symbol("xc_harness_end")?,
            meter: image.harness_symbol("xc_poison_registers")?..image.harness_symbol("xc_meter_end")?,
            meter_stop: image.harness_symbol("xc_meter_stop")?,
            kernels_counter: image.symbol("xc_counter"),
            context_switch: image.harness_symbol("xc_context_switch")?,
            fork: image.symbol("xc_team_fork"),
        })
    }

    pub fn is_harness(&self, address: u32) -> bool {
        address < self.harness_end
    }
}

pub struct Block {
    pub start: u32,
    pub last: Instruction,
    /// The address of the function that holds the block.
    pub function: u32,
    /// The address of each instruction that counts, and what one run of it costs.
    pub counted: Vec<(u32, Spent)>,
    /// What one run of all those instructions costs.
    pub spent: Spent,
    pub is_meter: bool,
    /// Whether the block ends with one of the readings that turn the counting on or off.
    pub ends_with_reading: bool,
}

impl Block {
    /// `cycles` has the cycles of each instruction, or is empty.
    pub fn new(
        &BlockCount { start, end, .. }: &BlockCount,
        cycles: &[u32],
        image: &Image,
        landmarks: &Landmarks,
    ) -> Self {
        let mut instructions = image.decode(start..end);
        // Code that a kernel has written itself is not in the image.
        let last = instructions.last().copied().unwrap_or(Instruction { address: start, end, effect: Effect::None });
        // The call that stops the meter behind an inlined kernel is the meter's own.
        if last.effect == (Effect::Call { target: Some(landmarks.meter_stop) }) {
            instructions.pop();
            instructions.pop_if(|before| matches!(before.effect, Effect::SetsUpperBits { .. }));
        }
        let function = image.function_at(start).map_or(start, |function| function.code.start);
        let mut counted = Vec::new();
        for (index, instruction) in instructions.iter().enumerate() {
            let cycles = cycles.get(index).copied().unwrap_or(0);
            counted.push((instruction.address, Spent { instructions: 1, cycles: cycles.into() }));
        }
        Self {
            start,
            last,
            function,
            spent: counted.iter().map(|&(_, spent)| spent).sum(),
            counted,
            is_meter: landmarks.meter.contains(&start),
            ends_with_reading: last.effect == Effect::AccessesCsr(landmarks.counter_csr)
                && landmarks.is_harness(start)
                && Some(function) != landmarks.kernels_counter,
        }
    }

    /// Whether a register says where the program goes on, as it does in a return.
    pub fn may_return(&self) -> bool {
        self.last.effect == Effect::Jump { target: None }
    }
}
