/* What a debugger calls between two steps of an interleaving test. It restores the integer registers itself. */
#include "arch.h"

/* The two bits of mstatus.FS. Both together mean dirty. */
#define FS_INITIAL 0x2000
#define FS_CLEAN 0x4000

#ifdef __riscv_flen
/* QEMU translates this code again at every stop, so the float registers move only after one has been written. */
.macro floats_if_dirty instruction
    read_csr t1, 0x300 /* mstatus */
    li t2, FS_CLEAN | FS_INITIAL
    and t0, t1, t2
    bne t0, t2, 9f
    la t0, floats
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
#if __riscv_flen == 64
    f\instruction\()d f\n, 8 * \n(t0)
#else
    f\instruction\()w f\n, 8 * \n(t0)
#endif
    .endr
9:
.endm

/* After floats_if_dirty. */
.macro mark_clean
    or t1, t1, t2
    li t2, FS_INITIAL
    xor t1, t1, t2
    write_csr 0x300, t1
.endm

    .section .bss.floats, "aw", @nobits
    .balign 8
floats:
    .zero 256
#endif

#ifdef __riscv_vector
/* Stores or loads all vector registers, which lie from s4 on. s5 holds the size of eight of them. */
.macro all_vectors instruction
    mv t0, s4
    .irp register, v0, v8, v16, v24
    \instruction \register, (t0)
    add t0, t0, s5
    .endr
.endm
#endif

/* Calls the check in a0, then the other thread in a1 if the check gave 0, and gives the check's result. Either may be 0. */
    .section .text.xc_hooks, "ax"
    .globl xc_hooks
xc_hooks:
    mv s0, ra
    mv s1, a1
#ifdef __riscv_vector
    read_csr s5, 0xc22 /* vlenb */
    slli s5, s5, 3
    slli t0, s5, 2
    sub sp, sp, t0
    mv s4, sp
    read_csr s6, 0xc20 /* vl */
    read_csr s7, 0xc21 /* vtype */
    read_csr s8, 0x00f /* vcsr */
    all_vectors vs8r.v
#endif
    addi sp, sp, -16
#ifdef __riscv_flen
    floats_if_dirty s
    mark_clean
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
    sc.w zero, zero, (sp)
#endif
2:
#ifdef __riscv_flen
    floats_if_dirty l
/* QEMU sets exception flags without making the state dirty. */
    write_csr 0x003, s2
    mark_clean
#endif
#ifdef __riscv_vector
    all_vectors vl8re8.v
    vsetvl zero, s6, s7
    write_csr 0x00f, s8
#endif
    mv a0, s3
    jr s0
