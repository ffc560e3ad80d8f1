/* One core's registers: at the start, in a new context, and after a trap. */
#include "harness.h"

enum { ILLEGAL_INSTRUCTION = 2, BREAKPOINT = 3, ENVIRONMENT_CALL = 11 };
enum { VECTORS_ON = 1 << 9, FPU_ON = 1 << 13 };

void xc_core_start(void)
{
    XC_CSR_WRITE(XC_CSR_MTVEC, xc_vectors);
#ifdef __riscv_vector
    XC_CSR_WRITE(XC_CSR_MSTATUS, FPU_ON | VECTORS_ON);
#elif defined __riscv_flen
    XC_CSR_WRITE(XC_CSR_MSTATUS, FPU_ON);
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
        context->s[i] = (uintptr_t)xc_poison;
        context->fs[i] = xc_poison;
    }
    __asm__("mv %0, tp" : "=r"(context->tp));
    __asm__("mv %0, gp" : "=r"(context->gp));
}

#ifdef __riscv_vector
/* What call.S puts in vl, vtype and vcsr. */
XC_STATE uint8_t xc_vector_junk[3];

/* Each vtype is a legal one: compilers move whole registers without a vsetvli, and some cores trap on that otherwise.
 * The usual poison rounds to odd, which hardly a kernel wants. */
static void choose_vector_junk(void)
{
    enum { E8_M1 = 0x00, E16_M2 = 0x09, E32_M1 = 0x10 };
    enum { ROUND_UP = 0 << 1, ROUND_DOWN = 2 << 1, ROUND_TO_ODD = 3 << 1, SATURATED = 1 };
    static const uint8_t usual[] = {3, E8_M1, ROUND_TO_ODD | SATURATED};
    static const uint8_t negative[] = {1, E16_M2, ROUND_UP};
    static const uint8_t nan[] = {0, E32_M1, ROUND_DOWN};
    bool is_negative = xc_case.poison >> 31, is_nan = (xc_case.poison >> 23 & 0xff) == 0xff;
    const uint8_t *junk = is_nan ? nan : is_negative ? negative : usual;
    for (unsigned i = 0; i < sizeof xc_vector_junk; i++)
        xc_vector_junk[i] = junk[i];
}
#endif

void xc_arch_reset(void)
{
#ifdef __riscv_vector
    choose_vector_junk();
#endif
    if (XC_HAS_FCSR)
        XC_CSR_WRITE(XC_CSR_FCSR, 0);
}
