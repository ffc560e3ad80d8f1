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

#ifdef XC_READ_AS_COUNTING_STARTS
/* The readings themselves add up the other counters: each fork in xc_discount, and the running core's stretch here. */
enum { ACCOUNTED = XC_COUNTERS_PRESENT & 1 << XC_INSTRUCTIONS };
XC_STATE volatile uint64_t xc_stretch[XC_COUNTERS];

/* What the readings at the two ends of a stretch add to each of those counters. */
static XC_STATE uint32_t reading_cost[XC_COUNTERS];

/* The last round has warm caches. One cycle remains for the reading that counts as an instruction. */
static void calibrate_others(void)
{
    for (unsigned round = 0; round < 3; round++) {
        uint32_t unused[XC_COUNTERS];
        XC_READ_AS_COUNTING_STARTS(unused, "sub", xc_stretch);
        XC_READ_AS_COUNTING_STOPS(unused, "add", xc_stretch);
        (void)unused;
        for (unsigned i = 0; i < XC_COUNTERS; i++) {
            reading_cost[i] = (uint32_t)xc_stretch[i];
            xc_stretch[i] = 0;
        }
    }
    reading_cost[XC_CYCLES] -= reading_cost[XC_CYCLES] != 0;
}

static void account_for_others(void)
{
    /* The two ends of the fork have the same readings as those of a stretch. */
    bool ends_fork = team.returned == team.size;
    for (unsigned i = 0; i < XC_COUNTERS; i++) {
        uint32_t spent = (uint32_t)xc_stretch[i];
        xc_stretch[i] = 0;
        if (spent > reading_cost[i] + team.busiest[i])
            team.busiest[i] = spent - reading_cost[i];
        if (ends_fork)
            xc_discount[i] += reading_cost[i];
    }
}
#else
enum { ACCOUNTED = XC_COUNTERS_PRESENT };
#define XC_READ_AS_COUNTING_STARTS(values, operation, sums) xc_counters_read(values)
#define XC_READ_AS_COUNTING_STOPS(values, operation, sums) xc_counters_read(values)

static void calibrate_others(void) {}
static void account_for_others(void) {}
#endif

void xc_team_start(void)
{
    calibrate_others();
    xc_main();
}

/* Everything inside a fork is discounted; the busiest core's share of each stretch is then put back. */
static inline __attribute__((always_inline)) void account(bool was_kernel)
{
    uint32_t now[XC_COUNTERS];
    if (was_kernel)
        XC_READ_AS_COUNTING_STOPS(now, "add", xc_stretch);
    else
        XC_READ_AS_COUNTING_STARTS(now, "add", xc_discount);
#pragma GCC unroll 8
    for (unsigned i = 0; i < XC_COUNTERS; i++) {
        if (!(ACCOUNTED >> i & 1))
            continue;
        uint32_t spent = now[i] - team.entered[i];
        xc_discount[i] += now[i] - team.last[i];
        team.last[i] = now[i];
        if (was_kernel && spent > team.busiest[i])
            team.busiest[i] = spent;
    }
}

/* The books wait until the stretch has ended, so that they stay out of it. No core gets the vectors of another. */
static inline __attribute__((always_inline)) void enter_kernel(void)
{
    xc_poison_vectors();
    XC_READ_AS_COUNTING_STARTS(team.entered, "sub", xc_stretch);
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

static __attribute__((noinline)) void pass_on(void)
{
    account_for_others();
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
    account(true);
    team.returned++;
    pass_on();
}

void xc_team_fork(unsigned cores, void (*entry)(void *), void *arg)
{
    if (team.size || cores > xc_case.cores)
        xc_fail(XC_FAULT_FORK, team.size ? 0 : cores, 0, 0, XC_CALLER());
    XC_READ_AS_COUNTING_STOPS(team.last, "sub", xc_discount);
    team.entry = entry;
    team.arg = arg;
    team.size = cores ? cores : xc_case.cores;
    team.returned = 0;
    xc_stacks_used = team.size > xc_stacks_used ? team.size : xc_stacks_used;
    for (unsigned core = 1; core < team.size; core++)
        xc_context_init(&team.contexts[core], xc_stacks[core], member);
    member();
    team.size = 0;
    account(false);
}

void xc_team_barrier(void)
{
    if (!team.size)
        return;
    account(true);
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
