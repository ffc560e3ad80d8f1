/* Traps and stack switching. */
#include "arch.h"

    .section .text.xc_vectors, "ax"
/* Some cores always vector, and want the table on a 256-byte boundary. */
    .option push
    .option norvc
    .option norelax
    .balign 256
    .globl xc_vectors
xc_vectors:
    .rept 32
    j trap
    .endr
    .option pop

    .text
/* Nothing returns from a trap, so the harness's stack is free. A real team often traps all at once: there the
 * first core to test-and-set the lock reports, and the others wait. */
trap:
#if XC_CLUSTER
    lw t0, xc_trap_lock
    beqz t0, 2f
1:  lw t1, 0(t0)
    bnez t1, 1b
2:
#endif
    read_csr a0, 0x342 /* mcause */
    read_csr a1, 0x341 /* mepc */
    mv a2, ra
    mv a3, sp
    la sp, xc_harness_stack_end
    tail xc_trap

    .globl xc_context_switch
xc_context_switch:
    SAVE(a0)
    RESTORE(a1)
    ret
