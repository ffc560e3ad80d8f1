/* Reads the count of instructions, and in the same statement adds up the other counters. The compiler sees only the
 * reading, so the code around it is the same on every platform, and a team has the same instructions everywhere. */
#ifndef XC_OTHERS_H
#define XC_OTHERS_H

#define XC_TEXT(tokens) XC_TEXT_AS_IT_STANDS(tokens)
#define XC_TEXT_AS_IT_STANDS(tokens) #tokens

#if __riscv_xlen == 64
#define XC_MOVE_SCRATCH(way) way "d t0, 0(sp);" way "d t1, 8(sp);" way "d t2, 16(sp);"
#define XC_SCRATCH_BYTES "32"
#else
#define XC_MOVE_SCRATCH(way) way "w t0, 0(sp);" way "w t1, 4(sp);" way "w t2, 8(sp);"
#define XC_SCRATCH_BYTES "16"
#endif

#define XC_READ_TEXT(to, csr) ".insn i 0x73, 2, " to ", x0, (" XC_TEXT(csr) " ^ 0x800) - 0x800\n"

/* `sums` has 64 bits for each counter, of which only the lower 32 are kept up. */
#define XC_SUM_ONE(operation, csr, offset)                                                                             \
    ".if " XC_TEXT(csr) "\n lw t2, " offset "(t0)\n" XC_READ_TEXT("t1", csr) operation " t2, t2, t1\n"                 \
    "sw t2, " offset "(t0)\n .endif\n"
#define XC_SUM_CYCLES(operation) XC_SUM_ONE(operation, XC_CSR_CYCLES, "0")
#define XC_SUM_STALLS(operation)                                                                                       \
    XC_SUM_ONE(operation, XC_CSR_IMISS, "16")                                                                          \
    XC_SUM_ONE(operation, XC_CSR_LD_STALL, "24") XC_SUM_ONE(operation, XC_CSR_TCDM_CONT, "32")
#define XC_WITH_SCRATCH(sums, work)                                                                                    \
    "addi sp, sp, -" XC_SCRATCH_BYTES ";" XC_MOVE_SCRATCH("s") "la t0, " #sums "\n" work                               \
    XC_MOVE_SCRATCH("l") "addi sp, sp, " XC_SCRATCH_BYTES "\n"

#define XC_READ_BETWEEN(values, before, after)                                                                         \
    do {                                                                                                               \
        uintptr_t whole;                                                                                               \
        __asm__ volatile(before ".if " XC_TEXT(XC_CSR_INSTRUCTIONS) "\n" XC_READ_TEXT("%0", XC_CSR_INSTRUCTIONS)       \
                         ".endif\n" after : "=r"(whole));                                                              \
        (values)[1] = whole;                                                                                           \
    } while (0)

/* The cycles are read closest to the code that counts. `operation` is "add" or "sub". */
#define XC_READ_AS_COUNTING_STARTS(values, operation, sums)                                                            \
    XC_READ_BETWEEN(values, XC_WITH_SCRATCH(sums, XC_SUM_STALLS(operation) XC_SUM_CYCLES(operation)), "")
#define XC_READ_AS_COUNTING_STOPS(values, operation, sums)                                                             \
    XC_READ_BETWEEN(values, "", XC_WITH_SCRATCH(sums, XC_SUM_CYCLES(operation) XC_SUM_STALLS(operation)))

#endif
