//! Recognises the instructions of the vector extension.

const OPCODE_MASK: u32 = 0x7f;
const LOAD_FLOAT: u32 = 0x07;
const STORE_FLOAT: u32 = 0x27;
const VECTOR_OPERATION: u32 = 0x57;
const SYSTEM: u32 = 0x73;
/// The CSRs `vstart`, `vxsat`, `vxrm`, `vcsr`, `vl`, `vtype` and `vlenb`.
const CSRS: [u32; 7] = [0x008, 0x009, 0x00a, 0x00f, 0xc20, 0xc21, 0xc22];

/// Whether the instruction at the start of `word` needs a vector unit.
pub fn is_vector_instruction(word: u32) -> bool {
    let funct3 = word >> 12 & 7;
    match word & OPCODE_MASK {
        VECTOR_OPERATION => true,
        // The other widths are those of scalar floats.
        LOAD_FLOAT | STORE_FLOAT => matches!(funct3, 0 | 5..=7),
        SYSTEM => funct3 != 0 && CSRS.contains(&(word >> 20)),
        _ => false,
    }
}
