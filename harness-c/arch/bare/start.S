/* Where the program starts. */
#include "arch.h"

    .section .text.xc_start, "ax"
    .globl _start
_start:
    la sp, xc_harness_stack_end
    la tp, xc_tls_start
    tail xc_boot

#if XC_CLUSTER
/* The first core of the cluster takes over the harness's stack, and each other one starts on its own. */
    .globl xc_cluster_entry
    .balign 4
xc_cluster_entry:
    la sp, xc_harness_stack_end
    la tp, xc_tls_start
    read_csr a0, 0xf14 /* mhartid */
    beqz a0, 1f
    li t0, XC_TEAM_STACK_BYTES + XC_RED_ZONE
    mul t0, t0, a0
    la sp, xc_stack_end
    add sp, sp, t0
1:  tail xc_cluster_run
#endif
