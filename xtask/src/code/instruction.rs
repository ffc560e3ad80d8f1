//! Decodes the instructions that decide where a program goes next.

use crate::arch::{Arch, RV32};

const BRANCH: u32 = 0x63;
const JAL: u32 = 0x6f;
const JALR: u32 = 0x67;
const AUIPC: u32 = 0x17;
const SYSTEM: u32 = 0x73;
/// The conditions of `beq` and `bne`, which the short branches have too.
const EQUAL: u8 = 0;
const NOT_EQUAL: u8 = 1;

/// A run of bits of an immediate: its lowest bit in the instruction, its width, and its lowest bit in the value.
type Piece = (u32, u32, u32);

/// The last piece of each immediate is the sign.
const BRANCH_OFFSET: &[Piece] = &[(8, 4, 1), (25, 6, 5), (7, 1, 11), (31, 1, 12)];
const JAL_OFFSET: &[Piece] = &[(21, 10, 1), (20, 1, 11), (12, 8, 12), (31, 1, 20)];
const JALR_OFFSET: &[Piece] = &[(20, 11, 0), (31, 1, 11)];
const SHORT_BRANCH_OFFSET: &[Piece] = &[(3, 2, 1), (10, 2, 3), (2, 1, 5), (5, 2, 6), (12, 1, 8)];
const SHORT_JUMP_OFFSET: &[Piece] =
    &[(3, 3, 1), (11, 1, 4), (2, 1, 5), (7, 1, 6), (6, 1, 7), (9, 2, 8), (8, 1, 10), (12, 1, 11)];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Instruction {
    pub address: u32,
    /// The address of the next instruction in memory.
    pub end: u32,
    pub effect: Effect,
}

/// What an instruction means for the course of a program. A target is absent where a register decides it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// `condition` is the field `funct3`, which tells `beq` from `bne` and the others.
    Branch {
        condition: u8,
        target: u32,
    },
    Call {
        target: Option<u32>,
    },
    /// A return is a jump too.
    Jump {
        target: Option<u32>,
    },
    AccessesCsr(u32),
    /// An `auipc` sets this register to this value, perhaps for a far call.
    SetsUpperBits {
        register: u32,
        value: u32,
    },
    None,
}

impl Instruction {
    /// Decodes `code`, which lies at `start`. The list ends before an instruction that is cut off.
    pub fn decode_all(arch: &Arch, start: u32, mut code: &[u8]) -> Vec<Self> {
        let mut all: Vec<Self> = Vec::new();
        let mut address = start;
        while let Some(first) = code.first() {
            let is_short = first & 3 != 3;
            let Some((bytes, rest)) = code.split_at_checked(if is_short { 2 } else { 4 }) else { break };
            let word = bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
            let effect =
                if is_short { short_effect(arch, address, word) } else { long_effect(address, word, all.last()) };
            let end = address.wrapping_add(bytes.len() as u32);
            all.push(Self { address, end, effect });
            address = end;
            code = rest;
        }
        all
    }

    /// Whether the function may go on elsewhere than at the next instruction. A call comes back there.
    pub fn ends_block(&self) -> bool {
        matches!(self.effect, Effect::Branch { .. } | Effect::Jump { .. })
    }

    /// Where a branch, a jump or a call leads, if the code says so.
    pub fn target(&self) -> Option<u32> {
        match self.effect {
            Effect::Branch { target, .. } => Some(target),
            Effect::Call { target } | Effect::Jump { target } => target,
            _ => None,
        }
    }
}

fn bits(word: u32, lowest: u32, width: u32) -> u32 {
    word >> lowest & ((1 << width) - 1)
}

fn plus_offset(base: u32, word: u32, pieces: &[Piece]) -> u32 {
    let mut offset = 0;
    for &(lowest, width, place) in pieces {
        offset |= bits(word, lowest, width) << place;
    }
    let sign = pieces.last().map_or(0, |&(_, _, place)| 1 << place);
    base.wrapping_add((offset ^ sign).wrapping_sub(sign))
}

fn call_or_jump(is_call: bool, target: Option<u32>) -> Effect {
    if is_call { Effect::Call { target } } else { Effect::Jump { target } }
}

fn long_effect(address: u32, word: u32, before: Option<&Instruction>) -> Effect {
    let destination = bits(word, 7, 5);
    let funct3 = bits(word, 12, 3);
    match bits(word, 0, 7) {
        BRANCH => Effect::Branch { condition: funct3 as u8, target: plus_offset(address, word, BRANCH_OFFSET) },
        JAL => call_or_jump(destination != 0, Some(plus_offset(address, word, JAL_OFFSET))),
        JALR => {
            let target = match before.map(|before| before.effect) {
                Some(Effect::SetsUpperBits { register, value }) if register == bits(word, 15, 5) => {
                    Some(plus_offset(value, word, JALR_OFFSET))
                }
                _ => None,
            };
            call_or_jump(destination != 0, target)
        }
        AUIPC => Effect::SetsUpperBits { register: destination, value: address.wrapping_add(word & !0xfff) },
        SYSTEM if funct3 != 0 => Effect::AccessesCsr(bits(word, 20, 12)),
        _ => Effect::None,
    }
}

fn short_effect(arch: &Arch, address: u32, word: u32) -> Effect {
    let quadrant = bits(word, 0, 2);
    let funct3 = bits(word, 13, 3);
    let branch = |condition| Effect::Branch { condition, target: plus_offset(address, word, SHORT_BRANCH_OFFSET) };
    match (quadrant, funct3) {
        // RV64 has `c.addiw` in the place of `c.jal`.
        (1, 1) if *arch != RV32 => Effect::None,
        (1, 1 | 5) => call_or_jump(funct3 == 1, Some(plus_offset(address, word, SHORT_JUMP_OFFSET))),
        (1, 6) => branch(EQUAL),
        (1, 7) => branch(NOT_EQUAL),
        (2, 4) if bits(word, 2, 5) == 0 && bits(word, 7, 5) != 0 => call_or_jump(bits(word, 12, 1) == 1, None),
        _ => Effect::None,
    }
}

#[cfg(test)]
mod tests {
    use super::{Effect, Instruction};
    use crate::arch::{RV32, RV64};

    /// The encodings are the assembler's, for code at 0x1000.
    #[test]
    fn targets_and_kinds_are_those_of_the_assembler() {
        let call = |target| Effect::Call { target };
        let jump = |target| Effect::Jump { target };
        for (code, expected) in [
            ("634bb5d4", Effect::Branch { condition: 4, target: 0x556 }), // blt a0,a1,.-0xaaa
            ("637ab554", Effect::Branch { condition: 7, target: 0x1554 }), // bgeu a0,a1,.+0x554
            ("39d9", Effect::Branch { condition: 0, target: 0xf56 }),     // c.beqz a0,.-0xaa
            ("31e9", Effect::Branch { condition: 1, target: 0x1054 }),    // c.bnez a0,.+0x54
            ("ef524555", call(Some(0x56554))),                            // jal t0,.+0x55554
            ("6ff06fd5", jump(Some(0x556))),                              // jal zero,.-0xaaa
            ("912b", call(Some(0x1554))),                                 // c.jal .+0x554
            ("6db4", jump(Some(0xaaa))),                                  // c.j .-0x556
            ("97200100e780c0ff", call(Some(0x12ffc))),                    // auipc ra,0x12; jalr ra,-4(ra)
            ("17230100e7008500", call(None)),                             // auipc t1,0x12; jalr ra,8(a0)
            ("8280", jump(None)),                                         // c.jr ra
            ("8297", call(None)),                                         // c.jalr a5
            ("2e85", Effect::None),                                       // c.mv a0,a1
            ("0290", Effect::None),                                       // c.ebreak
            ("732320b0", Effect::AccessesCsr(0xb02)),                     // csrr t1,minstret
        ] {
            let code: Vec<u8> = hex::decode(code).unwrap();
            assert_eq!(Instruction::decode_all(&RV32, 0x1000, &code).last().unwrap().effect, expected, "{code:x?}");
        }
        assert_eq!(Instruction::decode_all(&RV32, 0, &[0x13, 0, 0]), []);
        assert_eq!(Instruction::decode_all(&RV64, 0, &[0x91, 0x2b])[0].effect, Effect::None); // c.addiw s7,4
    }
}
