/* The part of PMSIS that kernels use, on top of crosscheck.h, for any platform and the stock compiler. */
#ifndef XC_PMSIS_H
#define XC_PMSIS_H

#include <crosscheck.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "xc_builtins.h"

/* Static data lies in main memory, whatever it asks for. */
#define PI_L2
#define PI_L1
#define PI_CL_L1
#define PI_FC_L1

#define ARCHI_FC_CID 31

/* Cores and teams. Calls whose arguments differ between versions of the SDK take any. */
#define pi_cluster_id() (xc_device_is_cluster() ? 0u : (unsigned)ARCHI_FC_CID)
#define pi_core_id() xc_core_id()
#define pi_is_fc() (!xc_device_is_cluster())
#define hal_cluster_id pi_cluster_id
#define hal_core_id pi_core_id
#define hal_is_fc pi_is_fc
#define pi_cl_cluster_nb_pe_cores() xc_device_cores()
#define pi_cl_cluster_nb_cores() xc_device_cores()
#define pi_cl_team_nb_cores() ((int)xc_team_size())
#define pi_cl_team_fork(cores, entry, arg) xc_team_fork((unsigned)(cores), (void (*)(void *))(entry), (void *)(arg))
#define pi_cl_team_barrier(...) xc_team_barrier()
#define pi_cl_team_critical_enter() xc_critical_enter()
#define pi_cl_team_critical_exit() xc_critical_exit()

/* Memory. The fabric controller's L1 is the heap. */
#define pi_cl_l1_malloc(device, bytes) ((void)(device), xc_l1_alloc((size_t)(bytes)))
#define pi_cl_l1_free(device, memory, bytes) ((void)(device), (void)(bytes), xc_l1_free(memory))
#define pi_l1_malloc pi_cl_l1_malloc
#define pi_l1_free pi_cl_l1_free
#define pi_l2_malloc(bytes) malloc((size_t)(bytes))
#define pi_l2_free(memory, bytes) ((void)(bytes), free(memory))
#define pi_fc_l1_malloc pi_l2_malloc
#define pi_fc_l1_free pi_l2_free

/* DMA is a copy by the core, complete when the call returns. */
typedef enum { PI_CL_DMA_DIR_LOC2EXT, PI_CL_DMA_DIR_EXT2LOC } pi_cl_dma_dir_e;

typedef struct {
    int id;
} pi_cl_dma_cmd_t;

XC_BUILTIN void pi_cl_dma_cmd(uint32_t ext, uint32_t loc, uint32_t size, pi_cl_dma_dir_e dir, pi_cl_dma_cmd_t *cmd)
{
    void *far = (void *)(uintptr_t)ext, *near = (void *)(uintptr_t)loc;
    (void)cmd;
    memmove(dir == PI_CL_DMA_DIR_EXT2LOC ? near : far, dir == PI_CL_DMA_DIR_EXT2LOC ? far : near, size);
}

/* Rows of `length` bytes lie `stride` apart outside L1, and end to end inside it. */
XC_BUILTIN void pi_cl_dma_cmd_2d(uint32_t ext, uint32_t loc, uint32_t size, uint32_t stride, uint32_t length,
                                 pi_cl_dma_dir_e dir, pi_cl_dma_cmd_t *cmd)
{
    for (uint32_t at = 0; length && at < size; at += length, ext += stride)
        pi_cl_dma_cmd(ext, loc + at, size - at < length ? size - at : length, dir, cmd);
}

#define pi_cl_dma_cmd_wait(cmd) ((void)(cmd))
#define pi_cl_dma_flush() ((void)0)

/* Counters. A kernel's own readings leave the harness's undisturbed. An event that the platform lacks reads 0. */
enum {
    PI_PERF_CYCLES,
    PI_PERF_INSTR,
    PI_PERF_IMISS,
    PI_PERF_LD_STALL,
    PI_PERF_TCDM_CONT,
    PI_PERF_ACTIVE_CYCLES,
    PI_PERF_JR_STALL,
    PI_PERF_LD,
    PI_PERF_ST,
    PI_PERF_JUMP,
    PI_PERF_BRANCH,
    PI_PERF_BTAKEN,
    PI_PERF_RVC,
    PI_PERF_LD_EXT,
    PI_PERF_ST_EXT,
    PI_PERF_LD_EXT_CYC,
    PI_PERF_ST_EXT_CYC,
};

/* While it runs, a count is the reading minus its base. While it is stopped, the base is the count. */
struct xc_perf {
    unsigned is_running, base[PI_PERF_ACTIVE_CYCLES];
};
__attribute__((weak)) struct xc_perf xc_perf_of_core[XC_MAX_CORES];

static inline void xc_perf_switch(unsigned run)
{
    struct xc_perf *perf = &xc_perf_of_core[xc_core_id()];
    for (unsigned event = 0; event < PI_PERF_ACTIVE_CYCLES && perf->is_running != run; event++)
        perf->base[event] = xc_counter(event) - perf->base[event];
    perf->is_running = run;
}

static inline void pi_perf_reset(void)
{
    struct xc_perf *perf = &xc_perf_of_core[xc_core_id()];
    for (unsigned event = 0; event < PI_PERF_ACTIVE_CYCLES; event++)
        perf->base[event] = perf->is_running ? xc_counter(event) : 0;
}

static inline unsigned pi_perf_read(int id)
{
    const struct xc_perf *perf = &xc_perf_of_core[xc_core_id()];
    unsigned event = id == PI_PERF_ACTIVE_CYCLES ? PI_PERF_CYCLES : (unsigned)id;
    if (event >= PI_PERF_ACTIVE_CYCLES)
        return 0;
    return perf->is_running ? xc_counter(event) - perf->base[event] : perf->base[event];
}

#define pi_perf_conf(events) ((void)(events))
#define pi_perf_start() xc_perf_switch(1)
#define pi_perf_stop() xc_perf_switch(0)

#include "rt/rt_api.h"

#endif
