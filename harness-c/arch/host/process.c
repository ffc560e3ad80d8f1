/* The harness as a Linux process. */
#define _GNU_SOURCE
#include <execinfo.h>
#include <fenv.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>

#include "harness.h"

/* The headers of glibc before 2.28 lack this flag. A kernel that lacks it takes the address as a hint. */
#ifndef MAP_FIXED_NOREPLACE
#define MAP_FIXED_NOREPLACE 0x100000
#endif

enum { STACK_BYTES = 4 << 20, L1_BYTES = 16 << 20, GAP_BYTES = 16 << 20 };

extern uint32_t __data_start[], _end[];
extern const char __executable_start[], etext[];

XC_STATE uint64_t xc_discount[XC_COUNTERS];

xc_function xc_metered(xc_function function)
{
    return function;
}

void xc_meter_start(void) {}
void xc_meter_stop(void) {}
void xc_meter_calibrate(void) {}

void xc_meter_health(uint32_t *dead_counters, uint32_t *noisy_counters)
{
    *dead_counters = *noisy_counters = 0;
}

void xc_meter_spare_cache(bool spare)
{
    (void)spare;
}

void xc_meter_collect(uint64_t totals[XC_COUNTERS])
{
    (void)totals;
}

void xc_context_init(xc_context *context, xc_range stack, xc_function entry)
{
    getcontext(context);
    context->uc_stack.ss_sp = stack.start;
    context->uc_stack.ss_size = (size_t)(stack.end - stack.start) * 4;
    context->uc_link = NULL;
    makecontext(context, entry, 0);
}

void xc_context_switch(xc_context *from, xc_context *to)
{
    swapcontext(from, to);
}

void xc_arch_reset(void)
{
    fesetenv(FE_DFL_ENV);
}

static bool is_ours(uintptr_t pc)
{
    return pc >= (uintptr_t)__executable_start && pc < (uintptr_t)etext;
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    /* The first two frames are this handler and the kernel's return path; the third is the fault. */
    void *frames[32];
    int count = backtrace(frames, 32), at = 2;
    uintptr_t address = (uintptr_t)info->si_addr, pc = 0, caller = 0;
    (void)context;
    if (at < count && is_ours((uintptr_t)frames[at]))
        pc = (uintptr_t)frames[at];
    for (at++; at < count && !caller; at++)
        caller = is_ours((uintptr_t)frames[at]) ? (uintptr_t)frames[at] : 0;
    uintptr_t stack = (uintptr_t)xc_stacks[xc_core_id()].start;
    if (number == SIGSEGV && address < stack && stack - address < GAP_BYTES / 2)
        xc_fail(XC_FAULT_STACK, xc_core_id(), pc, address, caller);
    xc_fail(XC_FAULT_SIGNAL, (uint32_t)number, pc, address, caller);
}

static xc_range map_at(uintptr_t address, size_t bytes)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE;
    uint32_t *start = mmap((void *)address, bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
    if ((uintptr_t)start != address) {
        perror("crosscheck: cannot map memory below 4 GiB");
        xc_port_close();
    }
    return (xc_range){start, start + bytes / 4};
}

/* Kernels for 32-bit chips keep addresses in uint32_t, so all that they can point at lies below 4 GiB.
 * Memory starts above where the program's heap may be placed. */
static xc_range map(size_t bytes)
{
    static XC_STATE uintptr_t next = 0x60000000;
    next += bytes + GAP_BYTES;
    return map_at(next - bytes - GAP_BYTES, bytes);
}

static ssize_t print(void *cookie, const char *bytes, size_t count)
{
    (void)cookie;
    for (size_t i = 0; i < count; i++)
        xc_console_put(bytes[i]);
    return (ssize_t)count;
}

static void catch_signals(void)
{
    static const int numbers[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT};
    stack_t alternate = {.ss_sp = map(STACK_BYTES).start, .ss_size = STACK_BYTES};
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = (int)(SA_SIGINFO | SA_ONSTACK | SA_RESETHAND)};
    sigaltstack(&alternate, NULL);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        sigaction(numbers[i], &action, NULL);
}

int main(void)
{
    mallopt(M_MMAP_MAX, 0); /* keeps large allocations below 4 GiB too */
    xc_statics = (xc_range){__data_start, _end};
    xc_arena = map(XC_RAM_BYTES);
    xc_l1 = map(L1_BYTES);
    for (unsigned core = 0; core < XC_MAX_CORES; core++)
        xc_stacks[core] = map(STACK_BYTES);
#if XC_ACCESS
    uintptr_t shadow = ((uintptr_t)xc_stacks[0].start >> 3) + XC_SHADOW_OFFSET;
    map_at(shadow, (size_t)((char *)xc_stacks[XC_MAX_CORES - 1].end - (char *)xc_stacks[0].start) / 8 + 4096);
#endif
    catch_signals();
    stdout = stderr = fopencookie(NULL, "w", (cookie_io_functions_t){.write = print});
    setvbuf(stdout, NULL, _IONBF, 0);
    xc_main();
}
