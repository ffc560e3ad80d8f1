/* The metered call. It leaves the argument registers and the stack as the stub set them, so it suits every
 * prototype, and what it costs is the same each time and can be taken off exactly. Every other register
 * holds poison when the kernel starts. */
#include "arch.h"

.macro sample csr, offset
    .if \csr
    read_csr t1, \csr
    sw t1, \offset(t0)
    .endif
.endm

/* The cycles are read first, so that no instruction of ours hides the end of a kernel's last, long instruction. */
.macro sample_all into
    .if XC_CSR_CYCLES
    read_csr t1, XC_CSR_CYCLES
    .endif
    la t0, \into
    .if XC_CSR_CYCLES
    sw t1, 0(t0)
    .endif
    sample XC_CSR_INSTRUCTIONS, 4
#if __riscv_xlen == 64
    .if XC_CSR_INSTRUCTIONS_HIGH
    srli t1, t1, 32
    sw t1, 20(t0)
    .endif
#else
    sample XC_CSR_INSTRUCTIONS_HIGH, 20
#endif
    sample XC_CSR_IMISS, 8
    sample XC_CSR_LD_STALL, 12
    sample XC_CSR_TCDM_CONT, 16
    sample XC_CSR_DETOURED, 24
.endm

.macro cache_on
    .if XC_ICACHE
    li t0, XC_ICACHE
    li t1, -1
    sw t1, 0(t0)
    .endif
.endm

.macro cache_as_before
    .if XC_ICACHE
    li t0, XC_ICACHE
    lw t1, xc_icache_between_calls
    sw t1, 0(t0)
    .endif
.endm

/* Each register gets t0 plus a number of its own. */
.macro poison_integers first, registers:vararg
    .set addend, \first
    .irp register, \registers
    addi \register, t0, addend
    .set addend, addend + 0x11
    .endr
.endm

/* t1 holds the address of xc_poison. */
.macro poison_floats registers:vararg
#ifdef __riscv_flen
    .irp register, \registers
#if __riscv_flen == 64
    fld \register, 0(t1)
#else
    flw \register, 0(t1)
#endif
    .endr
#endif
.endm

/* This leaves t0 and t1 as the other two macros need them. */
.macro poison_temporaries
    la t1, xc_poison
    LOAD_REGISTER t0, 0(t1)
    poison_integers 0x001, t2, t3, t4, t5, t6
    poison_floats ft0, ft1, ft2, ft3, ft4, ft5, ft6, ft7, ft8, ft9, ft10, ft11
.endm

/* Each 16 bits of a vector register get the upper half of the poison, which is of the poison's kind in every format.
 * This changes t0, t1 and t2. */
.macro poison_vectors
#ifdef __riscv_vector
    lh t0, xc_poison + 2
    vsetvli t1, zero, e16, m8, ta, ma
    .irp register, v0, v8, v16, v24
    vmv.v.x \register, t0
    .endr
    la t0, xc_vector_junk
    lbu t1, 0(t0)
    lbu t2, 1(t0)
    vsetvl zero, t1, t2
    lbu t1, 2(t0)
    write_csr 0x00f, t1 /* vcsr */
#endif
.endm

/* The readings use t0 and t1, and a reading would tell a kernel of the cases before it. */
.macro poison_after_sampling
    mv t0, t2
    mv t1, t3
.endm

    .text
/* Relaxation would shorten these sequences in some programs and not in others. */
    .option norelax

/* Poisons every register that a call may change, except a0. */
    .globl xc_poison_registers
xc_poison_registers:
    poison_temporaries
    poison_integers 0x101, a1, a2, a3, a4, a5, a6, a7
    poison_floats fa0, fa1, fa2, fa3, fa4, fa5, fa6, fa7
    poison_after_sampling
    ret

/* A stub sets its arguments after it has called this. So only the argument registers that it does not use keep their
 * poison, whatever the prototype. */
    .globl xc_metered
xc_metered:
    STORE_REGISTER a0, xc_callee, t0
    la a0, xc_call
    j xc_poison_registers

xc_call:
    la t0, xc_before_call
    SAVE(t0)
    poison_vectors
    poison_temporaries
    poison_integers 0x201, s0, s1, s2, s3, s4, s5, s6, s7, s8, s9, s10, s11
    poison_floats fs0, fs1, fs2, fs3, fs4, fs5, fs6, fs7, fs8, fs9, fs10, fs11
#if XC_ABI
/* The float registers get values that differ too, so that a kernel which swaps two of them shows. */
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
#if defined __riscv_float_abi_double
/* It fills both words, so a kernel that saves only one of them shows. */
    fcvt.d.w fs\n, s\n
#elif defined __riscv_flen
    fmv.w.x fs\n, s\n
#endif
    .endr
    la t0, xc_abi_before
    SAVE(t0)
#endif
    LOAD_REGISTER ra, xc_callee
    cache_on
    sample_all xc_started
    poison_after_sampling
/* The test bench of an RTL core writes the waveform between these two labels. */
    .globl xc_call_starts, xc_call_has_ended
xc_call_starts:
    jalr ra
xc_call_has_ended:
    sample_all xc_stopped
    cache_as_before
#if XC_ABI
    la t0, xc_abi_after
    SAVE(t0)
    STORE_REGISTER a0, xc_abi_returned_integer, t0
#if defined __riscv_float_abi_double
    fsd fa0, xc_abi_returned_float, t0
#elif defined __riscv_float_abi_single
    fsw fa0, xc_abi_returned_float, t0
#endif
#endif
/* A kernel that breaks the calling convention must not take the harness with it. */
    la t0, xc_before_call
    RESTORE(t0)
    ret

    .globl xc_meter_start
xc_meter_start:
    mv a0, ra
    poison_vectors
    jal xc_poison_registers
    mv ra, a0
    mv a0, a1
    cache_on
    sample_all xc_started
    poison_after_sampling
    ret

    .globl xc_meter_stop
xc_meter_stop:
    sample_all xc_stopped
    cache_as_before
    ret

#ifdef __riscv_vector
    .globl xc_poison_vectors
xc_poison_vectors:
    poison_vectors
    ret
#endif

#if XC_DETOUR_BYTES
/* The runner writes its detours here, as it loads the program. */
    .globl xc_detours, xc_detours_end
    .balign 4
xc_detours:
    .space XC_DETOUR_BYTES
xc_detours_end:
#endif

/* A profile leaves out the code from xc_poison_registers to here, just as the counts do. */
    .globl xc_meter_end
xc_meter_end:
