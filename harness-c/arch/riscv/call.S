/* The metered call. It leaves the argument registers and the stack as the stub set them, so it suits every
 * prototype, and what it costs is the same each time and can be taken off exactly. */
#include "arch.h"

.macro sample csr, offset
    .if \csr
    read_csr t1, \csr
    sw t1, \offset(t0)
    .endif
.endm

.macro sample_all into
    la t0, \into
    sample XC_CSR_CYCLES, 0
    sample XC_CSR_INSTRUCTIONS, 4
    sample XC_CSR_INSTRUCTIONS_HIGH, 20
    sample XC_CSR_IMISS, 8
    sample XC_CSR_LD_STALL, 12
    sample XC_CSR_TCDM_CONT, 16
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

    .text
/* Relaxation would shorten these sequences in some programs and not in others. */
    .option norelax
    .globl xc_call
xc_call:
    la t0, xc_before_call
    SAVE(t0)
#if XC_ABI
/* Values that a kernel will not leave there by chance. */
    .set value, 0x5ca1ab1e
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
    li s\n, value + \n * 0x01010101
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
    lw t2, xc_callee
    cache_on
    sample_all xc_started
    jalr t2
    sample_all xc_stopped
    cache_as_before
#if XC_ABI
    la t0, xc_abi_after
    SAVE(t0)
#endif
/* A kernel that breaks the calling convention must not take the harness with it. */
    la t0, xc_before_call
    RESTORE(t0)
    ret

    .globl xc_meter_start
xc_meter_start:
    cache_on
    sample_all xc_started
    ret

    .globl xc_meter_stop
xc_meter_stop:
    sample_all xc_stopped
    cache_as_before
    ret
