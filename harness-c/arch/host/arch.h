/* What the portable harness needs to know of a Linux process. It has no counters. */
#ifndef XC_ARCH_H
#define XC_ARCH_H

#include <fenv.h>
#include <stdint.h>
#include <ucontext.h>

/* Unmapped pages bound the stacks, and how much of them host code uses says nothing about a chip. */
#define XC_RED_ZONE 4096
#define XC_STACKS_PAINTED 0
#define XC_CONTEXT_SP(context) ((void)(context), (uint32_t *)0)

#define XC_COUNTERS_PRESENT 0

typedef ucontext_t xc_context;

static inline void xc_counters_read(uint32_t *values)
{
    (void)values;
}

static inline uint32_t xc_vector_bits(void)
{
    return 0;
}

static inline void xc_poison_vectors(void) {}

/* The rounding mode, numbered as in RISC-V's frm. */
static inline uint32_t xc_rounding_mode(void)
{
    switch (fegetround()) {
    case FE_TOWARDZERO:
        return 1;
    case FE_DOWNWARD:
        return 2;
    case FE_UPWARD:
        return 3;
    default:
        return 0;
    }
}

#endif
