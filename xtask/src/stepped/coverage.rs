//! Which instructions the assembled code holds.

use std::collections::HashSet;

/// By extension: a mask, and each instruction's name and bits under it. The first match counts.
const ENCODINGS: &[(char, u32, &str)] = &[
    ('i', 0xffff_ffff, "ecall=73 ebreak=100073"),
    ('i', 0x7f, "lui=37 auipc=17 jal=6f"),
    (
        'i',
        0x707f,
        "jalr=67 beq=63 bne=1063 blt=4063 bge=5063 bltu=6063 bgeu=7063 lb=3 lh=1003 lw=2003 lbu=4003 lhu=5003",
    ),
    ('i', 0x707f, "sb=23 sh=1023 sw=2023 addi=13 slti=2013 sltiu=3013 xori=4013 ori=6013 andi=7013 fence=f"),
    ('i', 0xfe00_707f, "slli=1013 srli=5013 srai=40005013 add=33 sub=40000033 sll=1033 slt=2033 sltu=3033 xor=4033"),
    ('i', 0xfe00_707f, "srl=5033 sra=40005033 or=6033 and=7033"),
    (
        'm',
        0xfe00_707f,
        "mul=2000033 mulh=2001033 mulhsu=2002033 mulhu=2003033 div=2004033 divu=2005033 rem=2006033 remu=2007033",
    ),
    (
        'a',
        0xf800_707f,
        "lr.w=1000202f sc.w=1800202f amoswap.w=800202f amoadd.w=202f amoxor.w=2000202f amoand.w=6000202f",
    ),
    ('a', 0xf800_707f, "amoor.w=4000202f amomin.w=8000202f amomax.w=a000202f amominu.w=c000202f amomaxu.w=e000202f"),
    ('f', 0x707f, "flw=2007 fsw=2027"),
    ('f', 0x0600_007f, "fmadd.s=43 fmsub.s=47 fnmsub.s=4b fnmadd.s=4f"),
    ('f', 0xfe00_007f, "fadd.s=53 fsub.s=8000053 fmul.s=10000053 fdiv.s=18000053 fsqrt.s=58000053"),
    (
        'f',
        0xfe00_707f,
        "fsgnj.s=20000053 fsgnjn.s=20001053 fsgnjx.s=20002053 fmin.s=28000053 fmax.s=28001053 feq.s=a0002053",
    ),
    ('f', 0xfe00_707f, "flt.s=a0001053 fle.s=a0000053 fmv.x.w=e0000053 fclass.s=e0001053 fmv.w.x=f0000053"),
    ('f', 0xfff0_007f, "fcvt.w.s=c0000053 fcvt.wu.s=c0100053 fcvt.s.w=d0000053 fcvt.s.wu=d0100053"),
    ('c', 0xffff, "c.nop=1 c.ebreak=9002"),
    ('c', 0xf07f, "c.jr=8002 c.jalr=9002"),
    ('c', 0xef83, "c.addi16sp=6101"),
    ('c', 0xfc63, "c.sub=8c01 c.xor=8c21 c.or=8c41 c.and=8c61"),
    ('c', 0xec03, "c.srli=8001 c.srai=8401 c.andi=8801"),
    ('c', 0xf003, "c.mv=8002 c.add=9002"),
    (
        'c',
        0xe003,
        "c.addi4spn=0 c.lw=4000 c.sw=c000 c.addi=1 c.jal=2001 c.li=4001 c.lui=6001 c.j=a001 c.beqz=c001 c.bnez=e001",
    ),
    ('c', 0xe003, "c.slli=2 c.lwsp=4002 c.swsp=c002"),
    ('f', 0xe003, "c.flw=6000 c.fsw=e000 c.flwsp=6002 c.fswsp=e002"),
];

fn words(mut code: &[u8]) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let bytes = code.split_off(..if code.first()? & 3 == 3 { 4 } else { 2 })?;
        Some(bytes.iter().rev().fold(0, |word, byte| word << 8 | u32::from(*byte)))
    })
}

/// Whether it reads or writes what no case's state holds: the reservation, the privilege, or a CSR beyond the FPU's.
pub fn uses_hidden_state(code: &[u8]) -> bool {
    let (is_lr_or_sc, is_system) = (|word| word & 0xf000_007f == 0x1000_002f, |word| word & 0x7f == 0x73);
    // `ecall`, `ebreak` and the FPU's CSRs have the numbers 0 to 3.
    words(code).any(|word| is_lr_or_sc(word) || (is_system(word) && word >> 20 > 3))
}

/// The instructions of the extensions that `has`, which none of `codes` holds.
pub fn uncovered<'a>(codes: impl Iterator<Item = &'a [u8]>, has: impl Fn(char) -> bool) -> Vec<String> {
    let entries = |&(extension, mask, list): &(char, u32, &'static str)| {
        list.split(' ').filter_map(move |entry| {
            entry
                .split_once('=')
                .and_then(|(name, bits)| Some((extension, mask, name, u32::from_str_radix(bits, 16).ok()?)))
        })
    };
    let all: Vec<_> = ENCODINGS.iter().flat_map(entries).collect();
    let words: HashSet<u32> = codes.flat_map(words).collect();
    // Sixteen zeros are no instruction.
    let name =
        |word: &u32| all.iter().find(|(_, mask, _, bits)| *word != 0 && word & mask == *bits).map(|entry| entry.2);
    let covered: HashSet<&str> = words.iter().filter_map(name).collect();
    let is_missing = |(extension, _, name, _): &&(char, u32, &str, u32)| {
        has(*extension) && (has('c') || !name.starts_with("c.")) && !covered.contains(name)
    };
    all.iter().filter(is_missing).map(|entry| entry.2.to_owned()).collect()
}
