/* A team as the PULP SDK provides it. */
#include <pmsis.h>

#include "harness.h"

static XC_STATE struct {
    void (*entry)(void *);
    void *arg;
    unsigned size; /* 0 outside a fork */
} team;

void xc_team_start(void)
{
    xc_main();
}

static void member(void *unused)
{
    (void)unused;
    XC_CSR_WRITE(XC_CSR_MTVEC, xc_vectors);
    team.entry(team.arg);
}

void xc_team_fork(unsigned cores, void (*entry)(void *), void *arg)
{
    if (team.size || cores > XC_CORES)
        xc_fail(XC_FAULT_FORK, team.size ? 0 : cores, 0, 0, XC_CALLER());
    team.entry = entry;
    team.arg = arg;
    team.size = cores ? cores : XC_CORES;
    if (XC_CORES == 1)
        member(NULL);
    else
        pi_cl_team_fork((int)team.size, member, NULL);
    team.size = 0;
}

void xc_team_barrier(void)
{
    if (team.size > 1)
        pi_cl_team_barrier();
}

void xc_critical_enter(void)
{
    if (team.size > 1)
        pi_cl_team_critical_enter();
}

void xc_critical_exit(void)
{
    if (team.size > 1)
        pi_cl_team_critical_exit();
}

/* The other cores run the SDK's code between forks, so their registers are the SDK's. */
void xc_team_reset(void) {}
void xc_team_check_rounding_mode(void) {}

/* Kernels print through the SDK, which has its own lock. */
void xc_team_lock_output(void) {}
void xc_team_unlock_output(void) {}

unsigned xc_core_id(void)
{
    return team.size > 1 ? pi_core_id() : 0;
}

unsigned xc_team_size(void)
{
    return team.size ? team.size : 1;
}
