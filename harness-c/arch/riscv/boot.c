/* Sets up a bare RV32 core from the linker script's symbols, and reports its traps. */
#include "harness.h"

enum { CSR_FCSR = 0x003, CSR_MTVAL = 0x343, CSR_PMPCFG0 = 0x3a0, CSR_PMPADDR0 = 0x3b0 };

extern uint32_t xc_ram_start[], xc_code_start[], xc_code_end[], xc_statics_start[], xc_bss_start[], xc_statics_end[];
extern uint32_t xc_tls_start[], xc_arena_start[], xc_arena_end[], xc_l1_start[], xc_l1_end[];
extern uint32_t xc_stack_start[], xc_stack_end[];
extern const xc_function __init_array_start[], __init_array_end[];

/* Locked entries bind machine mode too: nothing below RAM may be touched, and code may not be written. */
static void protect_memory(void)
{
    enum { LOCKED_RANGE = 0x88, READ_EXECUTE = 5 };
    XC_CSR_WRITE(CSR_PMPADDR0, (uintptr_t)xc_ram_start >> 2);
    XC_CSR_WRITE(CSR_PMPADDR0 + 1, (uintptr_t)xc_code_start >> 2);
    XC_CSR_WRITE(CSR_PMPADDR0 + 2, (uintptr_t)xc_code_end >> 2);
    XC_CSR_WRITE(CSR_PMPCFG0, LOCKED_RANGE | (LOCKED_RANGE | READ_EXECUTE) << 16);
}

_Noreturn void xc_boot(void)
{
    xc_fill(xc_bss_start, xc_statics_end, 0);
    if (XC_PMP)
        protect_memory();
    xc_statics = (xc_range){xc_statics_start, xc_statics_end};
    xc_arena = (xc_range){xc_arena_start, xc_arena_end};
    xc_l1 = (xc_range){xc_l1_start, xc_l1_end};
    xc_stacks[0] = (xc_range){xc_stack_start, xc_stack_end};
    for (unsigned core = 1; core < XC_CORES; core++) {
        uint32_t *start = xc_stacks[core - 1].end;
        xc_stacks[core] = (xc_range){start, start + (XC_TEAM_STACK_BYTES + XC_RED_ZONE) / 4};
    }
    for (const xc_function *constructor = __init_array_start; constructor < __init_array_end; constructor++)
        (*constructor)();
    xc_main();
}

_Noreturn void xc_trap(uint32_t cause, uintptr_t pc, uintptr_t ra, uintptr_t sp)
{
    uintptr_t address;
    XC_CSR_READ(CSR_MTVAL, address);
    if (xc_stack_overflowed(sp))
        xc_fail(XC_FAULT_STACK, xc_core_id(), pc, address, ra);
    xc_fail(XC_FAULT_TRAP, cause, pc, address, ra);
}

void xc_context_init(xc_context *context, xc_range stack, xc_function entry)
{
    context->ra = (uintptr_t)entry;
    context->sp = (uintptr_t)stack.end;
    context->tp = (uintptr_t)xc_tls_start;
    __asm__("mv %0, gp" : "=r"(context->gp));
}

void xc_arch_reset(void)
{
#ifdef __riscv_flen
    XC_CSR_WRITE(CSR_FCSR, 0);
#endif
}
