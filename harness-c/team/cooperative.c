/* A team on one real core. Each member runs to its next barrier in turn, so every run is the same. */
#include "harness.h"

static XC_STATE struct {
    void (*entry)(void *);
    void *arg;
    unsigned size; /* 0 outside a fork */
    unsigned running;
    unsigned returned;
    uintptr_t barrier; /* where a core waits, if any does */
    xc_context contexts[XC_MAX_CORES];
    uint32_t last[XC_COUNTERS];
    uint32_t entered[XC_COUNTERS];
    uint32_t busiest[XC_COUNTERS];
} team;

void xc_team_start(void)
{
    xc_main();
}

/* The instructions are read next to the kernel's code, and the other counters farther out. So a team has the same count
 * of instructions on every platform, whatever else the platform counts. */
enum { INSTRUCTIONS = XC_COUNTERS_PRESENT & 1 << XC_INSTRUCTIONS, OTHERS = XC_COUNTERS_PRESENT & ~INSTRUCTIONS };

/* Keeps the work on the other counters on its own side of a reading of the instructions. */
static inline __attribute__((always_inline)) void keep_apart(void)
{
    if (OTHERS != 0)
        __asm__ volatile("" : : : "memory");
}

/* Everything inside a fork is discounted; the busiest core's share of each stretch is then put back. */
static inline __attribute__((always_inline)) void account_for(unsigned counters, const uint32_t *now, bool was_kernel)
{
#pragma GCC unroll 8
    for (unsigned i = 0; i < XC_COUNTERS; i++) {
        if (!(counters >> i & 1))
            continue;
        uint32_t spent = now[i] - team.entered[i];
        xc_discount[i] += now[i] - team.last[i];
        team.last[i] = now[i];
        if (was_kernel && spent > team.busiest[i])
            team.busiest[i] = spent;
    }
}

static inline __attribute__((always_inline)) void enter_fork(void)
{
    xc_counters_read(INSTRUCTIONS, team.last);
    keep_apart();
    xc_counters_read(OTHERS, team.last);
}

static __attribute__((noinline)) void account_for_others(void)
{
    uint32_t now[XC_COUNTERS];
    xc_counters_read(OTHERS, now);
    account_for(OTHERS, now, false);
}

static inline __attribute__((always_inline)) void leave_fork(void)
{
    uint32_t now[XC_COUNTERS];
    if (OTHERS != 0)
        account_for_others();
    xc_counters_read(INSTRUCTIONS, now);
    account_for(INSTRUCTIONS, now, false);
}

/* The books wait until the stretch has ended, so that they stay out of it. No core gets the vectors of another. */
static inline __attribute__((always_inline)) void enter_kernel(void)
{
    xc_poison_vectors();
    xc_counters_read(OTHERS, team.entered);
    keep_apart();
    xc_counters_read(INSTRUCTIONS, team.entered);
}

static inline __attribute__((always_inline)) void leave_kernel(void)
{
    uint32_t now[XC_COUNTERS];
    xc_counters_read(INSTRUCTIONS, now);
    xc_counters_read(OTHERS, now);
    keep_apart();
    account_for(XC_COUNTERS_PRESENT, now, true);
}

static void end_stretch(void)
{
    if (team.returned && team.barrier)
        xc_fail(XC_FAULT_DEADLOCK, team.returned, 0, 0, team.barrier);
    team.barrier = 0;
#if XC_RACE
    xc_race_end_stretch();
#endif
    for (unsigned i = 0; i < XC_COUNTERS; i++) {
        xc_discount[i] -= team.busiest[i];
        team.busiest[i] = 0;
    }
}

static void pass_on(void)
{
    unsigned from = team.running, to = (from + 1) % team.size;
    if (to == 0)
        end_stretch();
    team.running = to;
    if (to != from)
        xc_context_switch(&team.contexts[from], &team.contexts[to]);
}

static void member(void)
{
    enter_kernel();
    team.entry(team.arg);
    leave_kernel();
    team.returned++;
    pass_on();
}

void xc_team_fork(unsigned cores, void (*entry)(void *), void *arg)
{
    if (team.size || cores > xc_case.cores)
        xc_fail(XC_FAULT_FORK, team.size ? 0 : cores, 0, 0, XC_CALLER());
    enter_fork();
    team.entry = entry;
    team.arg = arg;
    team.size = cores ? cores : xc_case.cores;
    team.returned = 0;
    xc_stacks_used = team.size > xc_stacks_used ? team.size : xc_stacks_used;
    for (unsigned core = 1; core < team.size; core++)
        xc_context_init(&team.contexts[core], xc_stacks[core], member);
    member();
    team.size = 0;
    leave_fork();
}

void xc_team_barrier(void)
{
    if (!team.size)
        return;
    leave_kernel();
    team.barrier = XC_CALLER();
    pass_on();
    enter_kernel();
}

/* The members share one core's registers, and each fork gives them new contexts. */
void xc_team_reset(void) {}
void xc_team_check_rounding_mode(void) {}

/* Cores only change places at barriers, so there is nothing to exclude. */
void xc_critical_enter(void) {}
void xc_critical_exit(void) {}
void xc_team_lock_output(void) {}
void xc_team_unlock_output(void) {}

unsigned xc_core_id(void)
{
    return team.running;
}

unsigned xc_team_size(void)
{
    return team.size ? team.size : 1;
}
