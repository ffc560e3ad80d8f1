/* What the portable harness needs to know of a RISC-V core. */
#ifndef XC_ARCH_H
#define XC_ARCH_H

/* Below each stack's stated size: a write here is an overflow. The linker script leaves room for it. */
#define XC_RED_ZONE 64
#define XC_STACKS_PAINTED 1

/* A platform defines the CSR of each counter that it has; 0 stands for none. */
#define XC_COUNTERS_PRESENT                                                                                            \
    ((XC_CSR_CYCLES != 0) | (XC_CSR_INSTRUCTIONS != 0) << 1 | (XC_CSR_IMISS != 0) << 2 |                               \
     (XC_CSR_LD_STALL != 0) << 3 | (XC_CSR_TCDM_CONT != 0) << 4)

/* CSR instructions are spelled with .insn, because new assemblers want zicsr in -march for them, and adding
 * that can select the wrong multilib. PULP's GCC 7 is older than both. */
#if __GNUC__ >= 9 || defined __clang__
#define XC_HAS_INSN 1
#else
#define XC_HAS_INSN 0
#endif

/* The detours of xtask/src/platform/detours.rs add up their further instructions in mscratch. */
#if XC_DETOUR_BYTES
#define XC_CSR_DETOURED 0x340
#else
#define XC_CSR_DETOURED 0
#endif

/* With Zfinx, a core has a rounding mode and no float registers. */
#if defined __riscv_flen || defined __riscv_zfinx
#define XC_HAS_FCSR 1
#else
#define XC_HAS_FCSR 0
#endif

#ifdef __ASSEMBLER__

/* These move a whole integer register. */
#if __riscv_xlen == 64
#define LOAD_REGISTER ld
#define STORE_REGISTER sd
#else
#define LOAD_REGISTER lw
#define STORE_REGISTER sw
#endif
#define REGISTER_BYTES (__riscv_xlen / 8)

.macro read_csr to, csr
#if XC_HAS_INSN
    .insn i 0x73, 2, \to, x0, (((\csr) ^ 0x800) - 0x800)
#else
    csrr \to, \csr
#endif
.endm

.macro write_csr csr, from
#if XC_HAS_INSN
    .insn i 0x73, 1, x0, \from, (((\csr) ^ 0x800) - 0x800)
#else
    csrw \csr, \from
#endif
.endm

/* The registers that a call must preserve, at the start of an xc_context. */
.macro callee_saved integer, float, base
    .set offset, 0
    .irp register, ra, sp, s0, s1, s2, s3, s4, s5, s6, s7, s8, s9, s10, s11, gp, tp
    \integer \register, offset(\base)
    .set offset, offset + REGISTER_BYTES
    .endr
#ifdef __riscv_flen
    .irp register, fs0, fs1, fs2, fs3, fs4, fs5, fs6, fs7, fs8, fs9, fs10, fs11
    \float \register, offset(\base)
    .set offset, offset + 8
    .endr
#endif
.endm

#if defined __riscv_flen && __riscv_flen == 64
#define SAVE(base) callee_saved STORE_REGISTER, fsd, base
#define RESTORE(base) callee_saved LOAD_REGISTER, fld, base
#else
#define SAVE(base) callee_saved STORE_REGISTER, fsw, base
#define RESTORE(base) callee_saved LOAD_REGISTER, flw, base
#endif

#else

#include <stdint.h>

#if XC_HAS_INSN
#define XC_CSR_READ_WHOLE(csr, to)                                                                                     \
    __asm__ volatile(".insn i 0x73, 2, %0, x0, %1" : "=r"(to) : "i"(((csr) ^ 0x800) - 0x800))
#define XC_CSR_WRITE(csr, from)                                                                                        \
    __asm__ volatile(".insn i 0x73, 1, x0, %0, %1" : : "r"((uintptr_t)(from)), "i"(((csr) ^ 0x800) - 0x800))
#else
#define XC_CSR_READ_WHOLE(csr, to) __asm__ volatile("csrr %0, %1" : "=r"(to) : "i"(csr))
#define XC_CSR_WRITE(csr, from) __asm__ volatile("csrw %1, %0" : : "r"((uintptr_t)(from)), "i"(csr))
#endif

/* `to` may be narrower than a register. */
#define XC_CSR_READ(csr, to)                                                                                           \
    do {                                                                                                               \
        uintptr_t whole;                                                                                               \
        XC_CSR_READ_WHOLE(csr, whole);                                                                                 \
        to = whole;                                                                                                    \
    } while (0)

enum { XC_CSR_FRM = 0x002, XC_CSR_FCSR = 0x003, XC_CSR_MSTATUS = 0x300, XC_CSR_MTVEC = 0x305, XC_CSR_MTVAL = 0x343 };
enum { XC_CSR_PMPCFG0 = 0x3a0, XC_CSR_PMPADDR0 = 0x3b0, XC_CSR_VLENB = 0xc22, XC_CSR_MHARTID = 0xf14 };

typedef struct {
    uintptr_t ra, sp, s[12], gp, tp;
    uint64_t fs[12];
} xc_context;

#define XC_CONTEXT_SP(context) ((uint32_t *)(context)->sp)

static inline __attribute__((always_inline)) void xc_counters_read(uint32_t *values)
{
    uint32_t detoured = 0;
    if (XC_CSR_DETOURED)
        XC_CSR_READ(XC_CSR_DETOURED, detoured);
    if (XC_CSR_CYCLES)
        XC_CSR_READ(XC_CSR_CYCLES, values[0]);
    if (XC_CSR_INSTRUCTIONS)
        XC_CSR_READ(XC_CSR_INSTRUCTIONS, values[1]);
    if (XC_CSR_INSTRUCTIONS != 0 && XC_CSR_DETOURED != 0)
        values[1] -= detoured;
    if (XC_CSR_IMISS)
        XC_CSR_READ(XC_CSR_IMISS, values[2]);
    if (XC_CSR_LD_STALL)
        XC_CSR_READ(XC_CSR_LD_STALL, values[3]);
    if (XC_CSR_TCDM_CONT)
        XC_CSR_READ(XC_CSR_TCDM_CONT, values[4]);
}

#if XC_COUNTERS_PRESENT & ~2 && XC_HAS_INSN
#include "others.h"
#endif

/* The value of frm. */
static inline __attribute__((always_inline)) uint32_t xc_rounding_mode(void)
{
    uint32_t mode = 0;
    if (XC_HAS_FCSR)
        XC_CSR_READ(XC_CSR_FRM, mode);
    return mode;
}

/* The number of bits in a vector register, or 0 where the program has no vectors. */
static inline uint32_t xc_vector_bits(void)
{
    uint32_t bytes = 0;
#ifdef __riscv_vector
    XC_CSR_READ(XC_CSR_VLENB, bytes);
#endif
    return 8 * bytes;
}

void xc_poison_registers(void);

#ifdef __riscv_vector
void xc_poison_vectors(void);
#else
static inline void xc_poison_vectors(void) {}
#endif

extern const uint32_t xc_vectors[];

/* Sends this core's traps to the harness, and turns on its FPU and its counters. */
void xc_core_start(void);

#endif
#endif
