/* Entry, traps and stack switching. */
#include "arch.h"

    .section .text.xc_start, "ax"
    .globl _start
_start:
    la sp, xc_harness_stack_end
    la tp, xc_tls_start
    la t0, vectors
    write_csr 0x305, t0 /* mtvec */
#ifdef __riscv_flen
    li t0, 1 << 13
    write_csr 0x300, t0 /* mstatus: the FPU is on */
#endif
    tail xc_boot

    .text
/* Some cores always vector, and want the table on a 256-byte boundary. */
    .option push
    .option norvc
    .option norelax
    .balign 256
vectors:
    .rept 32
    j trap
    .endr
    .option pop

/* Nothing returns from a trap, so the harness's stack is free. */
trap:
    read_csr a0, 0x342 /* mcause */
    read_csr a1, 0x341 /* mepc */
    mv a2, ra
    mv a3, sp
    la sp, xc_harness_stack_end
    la tp, xc_tls_start
    tail xc_trap

    .globl xc_context_switch
xc_context_switch:
    SAVE(a0)
    RESTORE(a1)
    ret

/* The three instructions must be uncompressed and on one page. */
    .globl xc_semihost
    .option push
    .option norvc
    .option norelax
    .balign 16
xc_semihost:
    slli zero, zero, 0x1f
    ebreak
    srai zero, zero, 7
    ret
    .option pop
