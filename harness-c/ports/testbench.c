/* Jobs and records as two files, which the test bench of an RTL core copies into its memory and out of it. The test
 * bench also does the work of words/loops.c, since a simulated cycle takes as long as a thousand real ones. */
#include "../testbench/services.h"
#include "harness.h"

void xc_bus_fault(void);
__asm__(".pushsection .text\n .globl xc_bus_fault\n"
        "xc_bus_fault: la sp, xc_harness_stack_end\n tail xc_report_bus_fault\n"
        ".popsection");

/* The reset has lost the stack pointer, but a stack that overflows is accessed close to that pointer. */
_Noreturn void xc_report_bus_fault(void)
{
    uint32_t cause = XC_SERVICE_REGISTER(XC_SERVICE_ARGUMENT(0));
    uintptr_t pc = XC_SERVICE_REGISTER(XC_SERVICE_ARGUMENT(1));
    uintptr_t address = XC_SERVICE_REGISTER(XC_SERVICE_ARGUMENT(2));
    uintptr_t caller = XC_SERVICE_REGISTER(XC_SERVICE_ARGUMENT(3));
    if (address != pc && xc_stack_overflowed(address))
        xc_fail(XC_FAULT_STACK, xc_core_id(), pc, address, caller);
    xc_fail(XC_FAULT_TRAP, cause, pc, address, caller);
}

void xc_port_open(void)
{
    xc_service(XC_ON_BUS_FAULT, (uintptr_t)xc_bus_fault, 0, 0);
}

bool xc_port_read(void *bytes, size_t count)
{
    return xc_service(XC_READ_JOBS, (uintptr_t)bytes, count, 0);
}

void xc_port_write(const void *bytes, size_t count)
{
    xc_service(XC_WRITE_RECORDS, (uintptr_t)bytes, count, 0);
}

void xc_port_close(void)
{
    for (;;)
        xc_service(XC_FINISH, 0, 0, 0);
}

void xc_copy(uint32_t *to, const uint32_t *from, size_t count)
{
    xc_service(XC_COPY, (uintptr_t)to, (uintptr_t)from, count);
}

void xc_fill(uint32_t *from, uint32_t *to, uint32_t word)
{
    xc_service(XC_FILL, (uintptr_t)from, (uintptr_t)to, word);
}

void xc_fill_pattern(uint32_t *from, uint32_t *to, const xc_load *load)
{
    XC_SERVICE_REGISTER(XC_SERVICE_ARGUMENT(3)) = load->keep;
    XC_SERVICE_REGISTER(XC_SERVICE_ARGUMENT(4)) = load->set;
    xc_service(XC_FILL_PATTERN, (uintptr_t)from, (uintptr_t)to, load->seed);
}

void xc_digest(const uint32_t *words, size_t count, uint32_t state[2])
{
    xc_service(XC_DIGEST, (uintptr_t)words, count, (uintptr_t)state);
}

uint32_t *xc_skip(uint32_t *from, uint32_t *to, uint32_t word)
{
    return (uint32_t *)xc_service(XC_SKIP, (uintptr_t)from, (uintptr_t)to, word);
}
