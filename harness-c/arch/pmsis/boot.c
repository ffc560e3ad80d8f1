/* The harness as a PMSIS application: on the fabric controller, or as a task of the cluster. */
#include <pmsis.h>
#include <stdio.h>

#include "application.h"
#include "harness.h"

enum { STACK_WORDS = (XC_STACK_BYTES + XC_RED_ZONE) / 4, INTERRUPTS_ON = 8 };

extern uint32_t xc_statics_start[], xc_statics_end[];

static XC_STATE uint32_t sdk_vectors, sdk_status;

__asm__(".pushsection xc_state, \"aw\"\n .balign 16\n .space 2048\n .globl xc_harness_stack_end\n"
        "xc_harness_stack_end:\n .popsection");

void xc_sdk_enter(void)
{
    XC_CSR_WRITE(XC_CSR_MTVEC, sdk_vectors);
    XC_CSR_WRITE(XC_CSR_MSTATUS, sdk_status);
}

void xc_sdk_leave(void)
{
    XC_CSR_WRITE(XC_CSR_MSTATUS, sdk_status & ~(uint32_t)INTERRUPTS_ON);
    XC_CSR_WRITE(XC_CSR_MTVEC, xc_vectors);
}

void __real_exit(int status);

void xc_sdk_exit(void)
{
    xc_sdk_enter();
    for (;;)
        __real_exit(0);
}

static uint32_t *aligned(void *memory)
{
    return (uint32_t *)(((uintptr_t)memory + 15) & ~(uintptr_t)15);
}

/* `stack` is followed by the L1 for the cases, if there is any. */
static void run(void *stack)
{
    xc_statics = (xc_range){xc_statics_start, xc_statics_end};
    xc_stacks[0] = (xc_range){aligned(stack), aligned(stack) + STACK_WORDS};
    xc_l1 = (xc_range){xc_stacks[0].end, xc_stacks[0].end + XC_L1_BYTES / 4};
    xc_arena = (xc_range){xc_memory, xc_memory + xc_memory_words};
    XC_CSR_READ(XC_CSR_MTVEC, sdk_vectors);
    XC_CSR_READ(XC_CSR_MSTATUS, sdk_status);
#ifdef __riscv_flen
    sdk_status |= 1 << 13;
#endif
    xc_core_start();
    xc_sdk_leave();
    xc_team_start();
}

static int fail(const char *what)
{
    printf("crosscheck: cannot %s\n", what);
    return 1;
}

int main(void)
{
    const uint32_t bytes = STACK_WORDS * 4 + XC_L1_BYTES + 16;
    if (XC_CORES == 1 && XC_L1_BYTES == 0) {
        void *stack = pi_l2_malloc(bytes);
        if (stack)
            run(stack);
        return fail("allocate the stack; lower the device's stack_bytes");
    }
    struct pi_device cluster;
    struct pi_cluster_conf settings;
    struct pi_cluster_task task = {0};
    pi_cluster_conf_init(&settings);
    settings.id = 0;
    pi_open_from_conf(&cluster, &settings);
    if (pi_cluster_open(&cluster))
        return fail("open the cluster");
    void *l1 = pi_cl_l1_malloc(&cluster, bytes);
    if (!l1)
        return fail("allocate L1; lower the device's l1_bytes");
    pi_cluster_task(&task, run, l1);
    task.stack_size = 2048;
    task.slave_stack_size = XC_TEAM_STACK_BYTES;
    pi_cluster_send_task_to_cl(&cluster, &task);
    return fail("start the cluster's task; lower the device's l1_bytes");
}
