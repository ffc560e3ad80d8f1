/* The older run time's names for what pmsis.h offers. */
#ifndef XC_RT_API_H
#define XC_RT_API_H

#include "../pmsis.h"

#define RT_L2_DATA
#define RT_L1_DATA
#define RT_CL_DATA
#define RT_FC_DATA

#define rt_cluster_id pi_cluster_id
#define rt_core_id pi_core_id
#define rt_is_fc pi_is_fc
#define rt_nb_pe pi_cl_cluster_nb_pe_cores
#define rt_team_fork pi_cl_team_fork
#define rt_team_barrier pi_cl_team_barrier
#define rt_team_critical_enter pi_cl_team_critical_enter
#define rt_team_critical_exit pi_cl_team_critical_exit

enum { RT_ALLOC_FC_DATA, RT_ALLOC_L2_CL_DATA, RT_ALLOC_PERIPH, RT_ALLOC_CL_DATA };
#define rt_alloc(where, bytes) ((where) == RT_ALLOC_CL_DATA ? xc_l1_alloc((size_t)(bytes)) : malloc((size_t)(bytes)))
#define rt_free(where, memory, bytes) ((void)(bytes), (where) == RT_ALLOC_CL_DATA ? xc_l1_free(memory) : free(memory))

typedef pi_cl_dma_cmd_t rt_dma_copy_t;
typedef pi_cl_dma_dir_e rt_dma_dir_e;
#define RT_DMA_DIR_LOC2EXT PI_CL_DMA_DIR_LOC2EXT
#define RT_DMA_DIR_EXT2LOC PI_CL_DMA_DIR_EXT2LOC
#define rt_dma_memcpy(ext, loc, size, dir, merge, copy) ((void)(merge), pi_cl_dma_cmd(ext, loc, size, dir, copy))
#define rt_dma_memcpy_2d(ext, loc, size, stride, length, dir, merge, copy)                                             \
    ((void)(merge), pi_cl_dma_cmd_2d(ext, loc, size, stride, length, dir, copy))
#define rt_dma_wait pi_cl_dma_cmd_wait

typedef int rt_perf_t;
#define RT_PERF_CYCLES PI_PERF_CYCLES
#define RT_PERF_INSTR PI_PERF_INSTR
#define RT_PERF_IMISS PI_PERF_IMISS
#define RT_PERF_LD_STALL PI_PERF_LD_STALL
#define RT_PERF_TCDM_CONT PI_PERF_TCDM_CONT
#define RT_PERF_ACTIVE_CYCLES PI_PERF_ACTIVE_CYCLES
#define RT_PERF_JR_STALL PI_PERF_JR_STALL
#define RT_PERF_LD PI_PERF_LD
#define RT_PERF_ST PI_PERF_ST
#define RT_PERF_JUMP PI_PERF_JUMP
#define RT_PERF_BRANCH PI_PERF_BRANCH
#define RT_PERF_LD_EXT_CYC PI_PERF_LD_EXT_CYC
#define RT_PERF_ST_EXT_CYC PI_PERF_ST_EXT_CYC
#define rt_perf_init(perf) ((void)(perf))
#define rt_perf_conf(perf, events) ((void)(perf), pi_perf_conf(events))
#define rt_perf_reset(perf) ((void)(perf), pi_perf_reset())
#define rt_perf_start(perf) ((void)(perf), pi_perf_start())
#define rt_perf_stop(perf) ((void)(perf), pi_perf_stop())
#define rt_perf_read pi_perf_read

#endif
