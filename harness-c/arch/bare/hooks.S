/* What a debugger calls between two steps of an interleaving test. It restores the integer registers itself. */
#include "arch.h"

/* The two bits of mstatus.FS. Both together mean dirty. */
#define FS_INITIAL 0x2000
#define FS_CLEAN 0x4000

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
#ifdef __riscv_flen
/* Saving floats doubles the cost of a step on QEMU, so it starts once the function has made mstatus.FS dirty.
 * There is no check until the function has begun. */
    la t0, has_used_floats
    lw s4, 0(t0)
    read_csr t1, 0x300 /* mstatus */
    li t2, FS_CLEAN | FS_INITIAL
    and t1, t1, t2
    bne t1, t2, 3f
    li s4, 1
3:  snez t1, a0
    and s4, s4, t1
    sw s4, 0(t0)
    beqz s4, 4f
    floats s
4:  read_csr s2, 0x003 /* fcsr */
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
2:
#ifdef __riscv_flen
    write_csr 0x003, s2
    bnez s4, 5f
    read_csr t1, 0x300
    li t2, FS_CLEAN | FS_INITIAL
    or t1, t1, t2
    li t2, FS_INITIAL
    xor t1, t1, t2
    write_csr 0x300, t1
    j 6f
5:  floats l
6:
#endif
    mv a0, s3
    jr s0

    .section .bss.has_used_floats, "aw", @nobits
    .balign 4
has_used_floats:
    .zero 4
