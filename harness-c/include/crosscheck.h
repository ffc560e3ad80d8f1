/* What a kernel may ask of the harness: a team of cores, and L1 memory. */
#ifndef CROSSCHECK_H
#define CROSSCHECK_H

#include <stddef.h>

#define XC_MAX_CORES 16

#ifdef __cplusplus
extern "C" {
#endif

/* Runs entry(arg) on cores 0 to cores - 1, and returns when all have. 0 means every core. Forks do not nest. */
void xc_team_fork(unsigned cores, void (*entry)(void *), void *arg);

/* Waits until every core of the team has arrived. Outside a fork it returns at once. */
void xc_team_barrier(void);

/* One core at a time runs between these two calls. */
void xc_critical_enter(void);
void xc_critical_exit(void);

/* This core's number in the team, and the team's size: 0 and 1 outside a fork. */
unsigned xc_core_id(void);
unsigned xc_team_size(void);

/* The largest team that the device has. */
unsigned xc_device_cores(void);

/* Whether the device is a cluster: one with L1, or with several cores. */
int xc_device_is_cluster(void);

/* A running count of cycles, instructions, instruction misses, load stalls or TCDM contention, by that order
 * from 0. It stays 0 where the platform has none. */
unsigned xc_counter(unsigned which);

/* Takes from the L1 that the case's buffers leave, or gives NULL. All of it is freed when the case ends. */
void *xc_l1_alloc(size_t bytes);
void xc_l1_free(void *memory);

#ifdef __cplusplus
}
#endif

#endif
