/* One RV32 core's registers: at the start, in a new context, and after a trap. */
#include "harness.h"

enum { ILLEGAL_INSTRUCTION = 2, BREAKPOINT = 3, ENVIRONMENT_CALL = 11 };

void xc_core_start(void)
{
    XC_CSR_WRITE(XC_CSR_MTVEC, xc_vectors);
#ifdef __riscv_flen
    XC_CSR_WRITE(XC_CSR_MSTATUS, 1 << 13);
#endif
#define WRITE(csr, value) XC_CSR_WRITE(csr, value);
    XC_START_CSRS
}

/* gvsoc calls every exception an environment call. */
static uint32_t true_cause(uint32_t cause, const uint16_t *pc)
{
    if (cause != ENVIRONMENT_CALL || (pc[0] == 0x0073 && pc[1] == 0))
        return cause;
    return pc[0] == 0x9002 || (pc[0] == 0x0073 && pc[1] == 0x0010) ? BREAKPOINT : ILLEGAL_INSTRUCTION;
}

_Noreturn void xc_trap(uint32_t cause, uintptr_t pc, uintptr_t ra, uintptr_t sp)
{
    uintptr_t address = 0;
    cause = true_cause(cause, (const uint16_t *)pc);
    /* These have no address, and are all that a core without mtval raises. */
    if (cause != ILLEGAL_INSTRUCTION && cause != BREAKPOINT && cause != ENVIRONMENT_CALL)
        XC_CSR_READ(XC_CSR_MTVAL, address);
    if (xc_stack_overflowed(sp))
        xc_fail(XC_FAULT_STACK, xc_core_id(), pc, address, ra);
    xc_fail(XC_FAULT_TRAP, cause, pc, address, ra);
}

void xc_context_init(xc_context *context, xc_range stack, xc_function entry)
{
    context->ra = (uintptr_t)entry;
    context->sp = (uintptr_t)stack.end;
    /* Otherwise the context would start with what an earlier case has left in it. */
    for (unsigned i = 0; i < sizeof context->s / sizeof *context->s; i++) {
        context->s[i] = (uint32_t)xc_poison;
        context->fs[i] = xc_poison;
    }
    __asm__("mv %0, tp" : "=r"(context->tp));
    __asm__("mv %0, gp" : "=r"(context->gp));
}

void xc_arch_reset(void)
{
    if (XC_HAS_FCSR)
        XC_CSR_WRITE(XC_CSR_FCSR, 0);
}
