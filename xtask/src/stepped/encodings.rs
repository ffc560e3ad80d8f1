//! The encodings of the instructions that coverage counts: those of RV32 and RV64 with the extensions M, A, F and C,
//! and the CSR instructions, `fence.i` and `mret`.

use crate::arch::Arch;

/// How to recognize one instruction.
pub struct Encoding {
    pub name: &'static str,
    /// The letter of the instruction's extension.
    pub extension: char,
    /// The width of the registers, for an instruction that only RV32 or only RV64 has.
    xlen: Option<u32>,
    mask: u32,
    /// What the instruction has under the mask.
    bits: u32,
}

impl Encoding {
    const fn new(name: &'static str, extension: char, mask: u32, bits: u32) -> Self {
        Self { name, extension, xlen: None, mask, bits }
    }

    const fn only_with_xlen(self, xlen: u32) -> Self {
        Self { xlen: Some(xlen), ..self }
    }

    /// The instructions of one architecture. Where a word matches several encodings, the first counts.
    pub fn all(arch: &Arch) -> impl Iterator<Item = &'static Self> {
        let own_xlen = arch.xlen();
        ENCODINGS.iter().filter(move |encoding| encoding.xlen.is_none_or(|xlen| xlen == own_xlen))
    }

    /// Finds the instruction that a word holds. Sixteen zeros are no instruction.
    pub fn of(arch: &Arch, word: u32) -> Option<&'static Self> {
        if word == 0 {
            return None;
        }
        Self::all(arch).find(|encoding| word & encoding.mask == encoding.bits)
    }

    /// A compressed instruction needs the extension C besides its own.
    pub fn is_compressed(&self) -> bool {
        is_compressed(self.bits)
    }
}

/// An instruction has 16 bits unless its two lowest are set.
pub fn is_compressed(word: u32) -> bool {
    word & 0b11 != 0b11
}

const ENCODINGS: &[Encoding] = &[
    Encoding::new("ecall", 'i', 0xffff_ffff, 0x73),
    Encoding::new("ebreak", 'i', 0xffff_ffff, 0x0010_0073),
    Encoding::new("lui", 'i', 0x7f, 0x37),
    Encoding::new("auipc", 'i', 0x7f, 0x17),
    Encoding::new("jal", 'i', 0x7f, 0x6f),
    Encoding::new("jalr", 'i', 0x707f, 0x67),
    Encoding::new("beq", 'i', 0x707f, 0x63),
    Encoding::new("bne", 'i', 0x707f, 0x1063),
    Encoding::new("blt", 'i', 0x707f, 0x4063),
    Encoding::new("bge", 'i', 0x707f, 0x5063),
    Encoding::new("bltu", 'i', 0x707f, 0x6063),
    Encoding::new("bgeu", 'i', 0x707f, 0x7063),
    Encoding::new("lb", 'i', 0x707f, 0x3),
    Encoding::new("lh", 'i', 0x707f, 0x1003),
    Encoding::new("lw", 'i', 0x707f, 0x2003),
    Encoding::new("lbu", 'i', 0x707f, 0x4003),
    Encoding::new("lhu", 'i', 0x707f, 0x5003),
    Encoding::new("sb", 'i', 0x707f, 0x23),
    Encoding::new("sh", 'i', 0x707f, 0x1023),
    Encoding::new("sw", 'i', 0x707f, 0x2023),
    Encoding::new("addi", 'i', 0x707f, 0x13),
    Encoding::new("slti", 'i', 0x707f, 0x2013),
    Encoding::new("sltiu", 'i', 0x707f, 0x3013),
    Encoding::new("xori", 'i', 0x707f, 0x4013),
    Encoding::new("ori", 'i', 0x707f, 0x6013),
    Encoding::new("andi", 'i', 0x707f, 0x7013),
    Encoding::new("fence", 'i', 0x707f, 0xf),
    Encoding::new("slli", 'i', 0xfc00_707f, 0x1013),
    Encoding::new("srli", 'i', 0xfc00_707f, 0x5013),
    Encoding::new("srai", 'i', 0xfc00_707f, 0x4000_5013),
    Encoding::new("add", 'i', 0xfe00_707f, 0x33),
    Encoding::new("sub", 'i', 0xfe00_707f, 0x4000_0033),
    Encoding::new("sll", 'i', 0xfe00_707f, 0x1033),
    Encoding::new("slt", 'i', 0xfe00_707f, 0x2033),
    Encoding::new("sltu", 'i', 0xfe00_707f, 0x3033),
    Encoding::new("xor", 'i', 0xfe00_707f, 0x4033),
    Encoding::new("srl", 'i', 0xfe00_707f, 0x5033),
    Encoding::new("sra", 'i', 0xfe00_707f, 0x4000_5033),
    Encoding::new("or", 'i', 0xfe00_707f, 0x6033),
    Encoding::new("and", 'i', 0xfe00_707f, 0x7033),
    Encoding::new("mret", 'i', 0xffff_ffff, 0x3020_0073),
    Encoding::new("fence.i", 'i', 0x707f, 0x100f),
    Encoding::new("csrrw", 'i', 0x707f, 0x1073),
    Encoding::new("csrrs", 'i', 0x707f, 0x2073),
    Encoding::new("csrrc", 'i', 0x707f, 0x3073),
    Encoding::new("csrrwi", 'i', 0x707f, 0x5073),
    Encoding::new("csrrsi", 'i', 0x707f, 0x6073),
    Encoding::new("csrrci", 'i', 0x707f, 0x7073),
    Encoding::new("mul", 'm', 0xfe00_707f, 0x0200_0033),
    Encoding::new("mulh", 'm', 0xfe00_707f, 0x0200_1033),
    Encoding::new("mulhsu", 'm', 0xfe00_707f, 0x0200_2033),
    Encoding::new("mulhu", 'm', 0xfe00_707f, 0x0200_3033),
    Encoding::new("div", 'm', 0xfe00_707f, 0x0200_4033),
    Encoding::new("divu", 'm', 0xfe00_707f, 0x0200_5033),
    Encoding::new("rem", 'm', 0xfe00_707f, 0x0200_6033),
    Encoding::new("remu", 'm', 0xfe00_707f, 0x0200_7033),
    Encoding::new("lr.w", 'a', 0xf800_707f, 0x1000_202f),
    Encoding::new("sc.w", 'a', 0xf800_707f, 0x1800_202f),
    Encoding::new("amoswap.w", 'a', 0xf800_707f, 0x0800_202f),
    Encoding::new("amoadd.w", 'a', 0xf800_707f, 0x202f),
    Encoding::new("amoxor.w", 'a', 0xf800_707f, 0x2000_202f),
    Encoding::new("amoand.w", 'a', 0xf800_707f, 0x6000_202f),
    Encoding::new("amoor.w", 'a', 0xf800_707f, 0x4000_202f),
    Encoding::new("amomin.w", 'a', 0xf800_707f, 0x8000_202f),
    Encoding::new("amomax.w", 'a', 0xf800_707f, 0xa000_202f),
    Encoding::new("amominu.w", 'a', 0xf800_707f, 0xc000_202f),
    Encoding::new("amomaxu.w", 'a', 0xf800_707f, 0xe000_202f),
    Encoding::new("flw", 'f', 0x707f, 0x2007),
    Encoding::new("fsw", 'f', 0x707f, 0x2027),
    Encoding::new("fmadd.s", 'f', 0x0600_007f, 0x43),
    Encoding::new("fmsub.s", 'f', 0x0600_007f, 0x47),
    Encoding::new("fnmsub.s", 'f', 0x0600_007f, 0x4b),
    Encoding::new("fnmadd.s", 'f', 0x0600_007f, 0x4f),
    Encoding::new("fadd.s", 'f', 0xfe00_007f, 0x53),
    Encoding::new("fsub.s", 'f', 0xfe00_007f, 0x0800_0053),
    Encoding::new("fmul.s", 'f', 0xfe00_007f, 0x1000_0053),
    Encoding::new("fdiv.s", 'f', 0xfe00_007f, 0x1800_0053),
    Encoding::new("fsqrt.s", 'f', 0xfe00_007f, 0x5800_0053),
    Encoding::new("fsgnj.s", 'f', 0xfe00_707f, 0x2000_0053),
    Encoding::new("fsgnjn.s", 'f', 0xfe00_707f, 0x2000_1053),
    Encoding::new("fsgnjx.s", 'f', 0xfe00_707f, 0x2000_2053),
    Encoding::new("fmin.s", 'f', 0xfe00_707f, 0x2800_0053),
    Encoding::new("fmax.s", 'f', 0xfe00_707f, 0x2800_1053),
    Encoding::new("feq.s", 'f', 0xfe00_707f, 0xa000_2053),
    Encoding::new("flt.s", 'f', 0xfe00_707f, 0xa000_1053),
    Encoding::new("fle.s", 'f', 0xfe00_707f, 0xa000_0053),
    Encoding::new("fmv.x.w", 'f', 0xfe00_707f, 0xe000_0053),
    Encoding::new("fclass.s", 'f', 0xfe00_707f, 0xe000_1053),
    Encoding::new("fmv.w.x", 'f', 0xfe00_707f, 0xf000_0053),
    Encoding::new("fcvt.w.s", 'f', 0xfff0_007f, 0xc000_0053),
    Encoding::new("fcvt.wu.s", 'f', 0xfff0_007f, 0xc010_0053),
    Encoding::new("fcvt.s.w", 'f', 0xfff0_007f, 0xd000_0053),
    Encoding::new("fcvt.s.wu", 'f', 0xfff0_007f, 0xd010_0053),
    Encoding::new("c.nop", 'c', 0xffff, 0x1),
    Encoding::new("c.ebreak", 'c', 0xffff, 0x9002),
    Encoding::new("c.jr", 'c', 0xf07f, 0x8002),
    Encoding::new("c.jalr", 'c', 0xf07f, 0x9002),
    Encoding::new("c.addi16sp", 'c', 0xef83, 0x6101),
    Encoding::new("c.sub", 'c', 0xfc63, 0x8c01),
    Encoding::new("c.xor", 'c', 0xfc63, 0x8c21),
    Encoding::new("c.or", 'c', 0xfc63, 0x8c41),
    Encoding::new("c.and", 'c', 0xfc63, 0x8c61),
    Encoding::new("c.srli", 'c', 0xec03, 0x8001),
    Encoding::new("c.srai", 'c', 0xec03, 0x8401),
    Encoding::new("c.andi", 'c', 0xec03, 0x8801),
    Encoding::new("c.mv", 'c', 0xf003, 0x8002),
    Encoding::new("c.add", 'c', 0xf003, 0x9002),
    Encoding::new("c.addi4spn", 'c', 0xe003, 0x0),
    Encoding::new("c.lw", 'c', 0xe003, 0x4000),
    Encoding::new("c.sw", 'c', 0xe003, 0xc000),
    Encoding::new("c.addi", 'c', 0xe003, 0x1),
    Encoding::new("c.jal", 'c', 0xe003, 0x2001).only_with_xlen(32),
    Encoding::new("c.li", 'c', 0xe003, 0x4001),
    Encoding::new("c.lui", 'c', 0xe003, 0x6001),
    Encoding::new("c.j", 'c', 0xe003, 0xa001),
    Encoding::new("c.beqz", 'c', 0xe003, 0xc001),
    Encoding::new("c.bnez", 'c', 0xe003, 0xe001),
    Encoding::new("c.slli", 'c', 0xe003, 0x2),
    Encoding::new("c.lwsp", 'c', 0xe003, 0x4002),
    Encoding::new("c.swsp", 'c', 0xe003, 0xc002),
    Encoding::new("c.flw", 'f', 0xe003, 0x6000).only_with_xlen(32),
    Encoding::new("c.fsw", 'f', 0xe003, 0xe000).only_with_xlen(32),
    Encoding::new("c.flwsp", 'f', 0xe003, 0x6002).only_with_xlen(32),
    Encoding::new("c.fswsp", 'f', 0xe003, 0xe002).only_with_xlen(32),
    Encoding::new("lwu", 'i', 0x707f, 0x6003).only_with_xlen(64),
    Encoding::new("ld", 'i', 0x707f, 0x3003).only_with_xlen(64),
    Encoding::new("sd", 'i', 0x707f, 0x3023).only_with_xlen(64),
    Encoding::new("addiw", 'i', 0x707f, 0x1b).only_with_xlen(64),
    Encoding::new("slliw", 'i', 0xfe00_707f, 0x101b).only_with_xlen(64),
    Encoding::new("srliw", 'i', 0xfe00_707f, 0x501b).only_with_xlen(64),
    Encoding::new("sraiw", 'i', 0xfe00_707f, 0x4000_501b).only_with_xlen(64),
    Encoding::new("addw", 'i', 0xfe00_707f, 0x3b).only_with_xlen(64),
    Encoding::new("subw", 'i', 0xfe00_707f, 0x4000_003b).only_with_xlen(64),
    Encoding::new("sllw", 'i', 0xfe00_707f, 0x103b).only_with_xlen(64),
    Encoding::new("srlw", 'i', 0xfe00_707f, 0x503b).only_with_xlen(64),
    Encoding::new("sraw", 'i', 0xfe00_707f, 0x4000_503b).only_with_xlen(64),
    Encoding::new("mulw", 'm', 0xfe00_707f, 0x0200_003b).only_with_xlen(64),
    Encoding::new("divw", 'm', 0xfe00_707f, 0x0200_403b).only_with_xlen(64),
    Encoding::new("divuw", 'm', 0xfe00_707f, 0x0200_503b).only_with_xlen(64),
    Encoding::new("remw", 'm', 0xfe00_707f, 0x0200_603b).only_with_xlen(64),
    Encoding::new("remuw", 'm', 0xfe00_707f, 0x0200_703b).only_with_xlen(64),
    Encoding::new("lr.d", 'a', 0xf800_707f, 0x1000_302f).only_with_xlen(64),
    Encoding::new("sc.d", 'a', 0xf800_707f, 0x1800_302f).only_with_xlen(64),
    Encoding::new("amoswap.d", 'a', 0xf800_707f, 0x0800_302f).only_with_xlen(64),
    Encoding::new("amoadd.d", 'a', 0xf800_707f, 0x302f).only_with_xlen(64),
    Encoding::new("amoxor.d", 'a', 0xf800_707f, 0x2000_302f).only_with_xlen(64),
    Encoding::new("amoand.d", 'a', 0xf800_707f, 0x6000_302f).only_with_xlen(64),
    Encoding::new("amoor.d", 'a', 0xf800_707f, 0x4000_302f).only_with_xlen(64),
    Encoding::new("amomin.d", 'a', 0xf800_707f, 0x8000_302f).only_with_xlen(64),
    Encoding::new("amomax.d", 'a', 0xf800_707f, 0xa000_302f).only_with_xlen(64),
    Encoding::new("amominu.d", 'a', 0xf800_707f, 0xc000_302f).only_with_xlen(64),
    Encoding::new("amomaxu.d", 'a', 0xf800_707f, 0xe000_302f).only_with_xlen(64),
    Encoding::new("fcvt.l.s", 'f', 0xfff0_007f, 0xc020_0053).only_with_xlen(64),
    Encoding::new("fcvt.lu.s", 'f', 0xfff0_007f, 0xc030_0053).only_with_xlen(64),
    Encoding::new("fcvt.s.l", 'f', 0xfff0_007f, 0xd020_0053).only_with_xlen(64),
    Encoding::new("fcvt.s.lu", 'f', 0xfff0_007f, 0xd030_0053).only_with_xlen(64),
    Encoding::new("c.addiw", 'c', 0xe003, 0x2001).only_with_xlen(64),
    Encoding::new("c.subw", 'c', 0xfc63, 0x9c01).only_with_xlen(64),
    Encoding::new("c.addw", 'c', 0xfc63, 0x9c21).only_with_xlen(64),
    Encoding::new("c.ld", 'c', 0xe003, 0x6000).only_with_xlen(64),
    Encoding::new("c.sd", 'c', 0xe003, 0xe000).only_with_xlen(64),
    Encoding::new("c.ldsp", 'c', 0xe003, 0x6002).only_with_xlen(64),
    Encoding::new("c.sdsp", 'c', 0xe003, 0xe002).only_with_xlen(64),
];
