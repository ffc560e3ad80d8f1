/* A team on the real cores of a PULP cluster, with the event unit's barriers and mutex. */
#include "harness.h"

#define REGISTER(offset) (*(volatile uint32_t *)(XC_CLUSTER + (offset)))

enum { FETCH_ENABLE = 0x8, BOOT_ADDRESS = 0x40, EVENT_MASK = 0x4000, MUTEX = 0x40c0 };
enum { TEAM_BARRIER = 0x4200, FORK_BARRIER = 0x4220, TARGETS = 0xc, WAIT = 0x1c };
enum { BARRIER_EVENT = 1 << 16, MUTEX_EVENT = 1 << 17 };

/* A load from this far above an L1 word sets it, and gives what it held. */
enum { TEST_AND_SET = 0x100000 };

/* The top of a worker's stack holds its frame while it sleeps, and is not painted. */
enum { WORKER_FRAME = 64 };

/* In L1, where the linker script leaves 256 bytes for it. */
extern volatile struct {
    void (*entry)(void *);
    void *arg;
    uint32_t size; /* 0 outside a fork */
    uint32_t forks, sizes[2];
    uint32_t trap_lock, output_lock;
    /* How far each core has come: the fork's number, then its barriers. */
    uint32_t steps[XC_MAX_CORES], returned_at[XC_MAX_CORES];
    uintptr_t barrier[XC_MAX_CORES];
} xc_team;

XC_STATE volatile char *xc_trap_lock;

void xc_cluster_entry(void);

static inline uint32_t hart(void)
{
    uint32_t id;
    XC_CSR_READ(XC_CSR_MHARTID, id);
    return id;
}

static inline void wait_at(unsigned barrier)
{
    __asm__ volatile("" : : : "memory");
    (void)REGISTER(barrier + WAIT);
    __asm__ volatile("" : : : "memory");
}

/* In the other order, barriers slip. */
static inline void set_members(unsigned barrier, unsigned cores)
{
    REGISTER(barrier) = (1u << cores) - 1;
    REGISTER(barrier + TARGETS) = (1u << cores) - 1;
}

/* Cores join at the team's own barrier, so that one which returns early wakes the others and finds them out. */
static inline __attribute__((always_inline)) void take_part(unsigned core, unsigned size)
{
    xc_team.steps[core] = xc_team.forks << 16;
    xc_team.entry(xc_team.arg);
    uint32_t step = xc_team.returned_at[core] = xc_team.steps[core];
    wait_at(TEAM_BARRIER);
    for (unsigned other = 0; other < size; other++)
        if (xc_team.returned_at[other] != step)
            xc_fail(XC_FAULT_DEADLOCK, 0, 0, 0, xc_team.barrier[other]);
}

/* Runs on the fabric controller, which then sleeps. */
void xc_team_start(void)
{
    xc_fill((uint32_t *)&xc_team, (uint32_t *)(&xc_team + 1), 0);
    xc_trap_lock = (volatile char *)((uintptr_t)&xc_team.trap_lock + TEST_AND_SET);
    for (unsigned core = 0; core < XC_CORES; core++) {
        REGISTER(BOOT_ADDRESS + 4 * core) = (uintptr_t)xc_cluster_entry;
        xc_stacks[core].end -= core ? WORKER_FRAME / 4 : 0;
    }
    REGISTER(FETCH_ENABLE) = (1u << XC_CORES) - 1;
    for (;;)
        __asm__ volatile("wfi");
}

_Noreturn void xc_cluster_run(unsigned core)
{
    xc_core_start();
    REGISTER(EVENT_MASK) = BARRIER_EVENT | MUTEX_EVENT;
    if (core == 0) {
        set_members(FORK_BARRIER, XC_CORES);
        xc_team.forks = 1;
        xc_main();
    }
    while (!xc_team.forks) {
    }
    for (unsigned forks = 1;;) {
        wait_at(FORK_BARRIER);
        /* A core outside the team may look late, when the next fork has been set up. So each fork has its own slot. */
        unsigned size = xc_team.sizes[++forks % 2];
        if (core < size)
            take_part(core, size);
    }
}

void xc_team_fork(unsigned cores, void (*entry)(void *), void *arg)
{
    if (xc_team.size || cores > XC_CORES)
        xc_fail(XC_FAULT_FORK, xc_team.size ? 0 : cores, 0, 0, XC_CALLER());
    cores = cores ? cores : XC_CORES;
    xc_stacks_used = XC_CORES;
    xc_team.entry = entry;
    xc_team.arg = arg;
    xc_team.size = cores;
    xc_team.sizes[++xc_team.forks % 2] = cores;
    set_members(TEAM_BARRIER, cores);
    wait_at(FORK_BARRIER);
    take_part(0, cores);
    xc_team.size = 0;
}

/* A fork of the harness's own must leave the instruction cache and the count of used stacks as they are. */
static void on_every_core(void (*entry)(void *))
{
    unsigned stacks_used = xc_stacks_used;
    xc_meter_spare_cache(true);
    xc_team_fork(XC_CORES, entry, NULL);
    xc_meter_spare_cache(false);
    xc_stacks_used = stacks_used;
}

static void reset_core(void *unused)
{
    (void)unused;
    xc_arch_reset();
    xc_poison_registers();
}

void xc_team_reset(void)
{
    on_every_core(reset_core);
}

static void check_core(void *unused)
{
    (void)unused;
    xc_check_rounding_mode();
}

void xc_team_check_rounding_mode(void)
{
    if (XC_HAS_FCSR)
        on_every_core(check_core);
}

void xc_team_barrier(void)
{
    unsigned core = hart();
    if (!xc_team.size)
        return;
    xc_team.steps[core]++;
    xc_team.barrier[core] = XC_CALLER();
    wait_at(TEAM_BARRIER);
}

void xc_critical_enter(void)
{
    (void)REGISTER(MUTEX);
}

void xc_critical_exit(void)
{
    REGISTER(MUTEX) = 0;
}

void xc_team_lock_output(void)
{
    while (*(volatile uint32_t *)((uintptr_t)&xc_team.output_lock + TEST_AND_SET)) {
    }
}

void xc_team_unlock_output(void)
{
    xc_team.output_lock = 0;
}

unsigned xc_core_id(void)
{
    return hart() < XC_CORES ? hart() : 0;
}

unsigned xc_team_size(void)
{
    return xc_team.size ? xc_team.size : 1;
}
