/* Sets up a bare core from the linker script's symbols. */
#include "harness.h"

extern uint32_t xc_ram_start[], xc_code_start[], xc_code_end[], xc_statics_start[], xc_bss_start[], xc_statics_end[];
extern uint32_t xc_arena_start[], xc_arena_end[], xc_l1_start[], xc_l1_end[];
extern uint32_t xc_stack_start[], xc_stack_end[];
extern const xc_function __init_array_start[], __init_array_end[];

/* Locked entries bind machine mode too: nothing below RAM may be touched, and code may not be written. They can
 * outlast a reset, so the second is not for a core that is loaded again and again. */
static void protect_memory(void)
{
    enum { LOCKED_RANGE = 0x88, READ_EXECUTE = 5 };
    XC_CSR_WRITE(XC_CSR_PMPADDR0, (uintptr_t)xc_ram_start >> 2);
    XC_CSR_WRITE(XC_CSR_PMPADDR0 + 1, (uintptr_t)xc_code_start >> 2);
    XC_CSR_WRITE(XC_CSR_PMPADDR0 + 2, (uintptr_t)xc_code_end >> 2);
    XC_CSR_WRITE(XC_CSR_PMPCFG0, LOCKED_RANGE | (XC_MAILBOX_BYTES ? 0 : LOCKED_RANGE | READ_EXECUTE) << 16);
}

_Noreturn void xc_boot(void)
{
    xc_core_start();
#define STORE(address, value) *(volatile uint32_t *)(uintptr_t)(address) = (value);
    XC_START_STORES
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
    xc_team_start();
}
