/* crosscheck.h for a stand-alone reproducer: cores that take turns from barrier to barrier. */
#include <crosscheck.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static unsigned size, running, returned;
static void (*team_entry)(void *), *team_arg;
static char stacks[XC_MAX_CORES][1 << 16] __attribute__((aligned(16)));

static void member(void);

#ifdef __riscv
#include <setjmp.h>

static jmp_buf contexts[XC_MAX_CORES];
static char is_new[XC_MAX_CORES];

static void prepare(unsigned core)
{
    is_new[core] = 1;
}

static void switch_to(unsigned from, unsigned to)
{
    if (setjmp(contexts[from]))
        return;
    if (!is_new[to])
        longjmp(contexts[to], 1);
    is_new[to] = 0;
    __asm__ volatile("mv sp, %0\n jr %1" : : "r"(stacks[to] + sizeof stacks[to]), "r"(member) : "memory");
}
#else
#include <ucontext.h>

static ucontext_t contexts[XC_MAX_CORES];

static void prepare(unsigned core)
{
    getcontext(&contexts[core]);
    contexts[core].uc_stack = (stack_t){.ss_sp = stacks[core], .ss_size = sizeof stacks[core]};
    makecontext(&contexts[core], member, 0);
}

static void switch_to(unsigned from, unsigned to)
{
    swapcontext(&contexts[from], &contexts[to]);
}
#endif

void xc_team_barrier(void)
{
    unsigned from = running;
    if (size < 2)
        return;
    running = (from + 1) % size;
    if (running == 0 && returned % size) {
        puts("deadlock at a barrier");
        exit(1);
    }
    switch_to(from, running);
}

static void member(void)
{
    team_entry(team_arg);
    returned++;
    xc_team_barrier();
}

void xc_team_fork(unsigned cores, void (*entry)(void *), void *arg)
{
    size = cores ? cores : XC_CORES;
    team_entry = entry;
    team_arg = arg;
    returned = 0;
    for (unsigned core = 1; core < size; core++)
        prepare(core);
    member();
    size = 0;
}

void xc_critical_enter(void) {}
void xc_critical_exit(void) {}
unsigned xc_core_id(void) { return running; }
unsigned xc_team_size(void) { return size ? size : 1; }
unsigned xc_device_cores(void) { return XC_CORES; }
int xc_device_is_cluster(void) { return XC_CORES > 1 || XC_L1_BYTES > 0; }
unsigned xc_counter(unsigned which) { return (void)which, 0; }
/* Not zeros, which would hide a read before the first write. */
void *xc_l1_alloc(size_t bytes)
{
    void *memory = bytes > XC_L1_BYTES ? NULL : malloc(bytes);
    return memory ? memset(memory, 0x5e, bytes) : NULL;
}

void xc_l1_free(void *memory) { free(memory); }
