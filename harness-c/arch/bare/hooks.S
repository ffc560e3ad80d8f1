/* What a debugger calls between two steps of an interleaving test. It restores the integer registers itself. */
#include "arch.h"

.macro floats instruction
#ifdef __riscv_flen
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
#if __riscv_flen == 64
    f\instruction\()d f\n, 8 * \n(sp)
#else
    f\instruction\()w f\n, 8 * \n(sp)
#endif
    .endr
#endif
.endm

/* Calls the check in a0, then the other thread in a1 if the check gave 0, and gives the check's result. Either may be 0. */
    .section .text.xc_hooks, "ax"
    .globl xc_hooks
xc_hooks:
    mv s0, ra
    mv s1, a1
    addi sp, sp, -272
    floats s
#ifdef __riscv_flen
    read_csr s2, 0x003 /* fcsr */
#endif
    beqz a0, 1f
    jalr a0
1:  mv s3, a0
    bnez a0, 2f
    beqz s1, 2f
    jalr s1
#ifdef __riscv_atomic
/* Another core's store would have ended this one's reservation. */
    addi t0, sp, 256
    sc.w zero, zero, (t0)
#endif
2:  floats l
#ifdef __riscv_flen
    write_csr 0x003, s2
#endif
    mv a0, s3
    jr s0
