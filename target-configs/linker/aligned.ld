/* This follows riscv.ld, and starts every function at a whole word. An RTL core takes a cycle more to jump to an
 * instruction that straddles two words, so a kernel's cycles would otherwise depend on the code that lies before it. */
SECTIONS {
    .text : SUBALIGN(4) { }
}
