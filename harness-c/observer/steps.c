/* Counts the instructions of a case outside the harness, and stops a case that exceeds its job's limit. */
#include <unistd.h>

#include "observer.h"

#include "protocol.h"

enum { STEPS_IN_A_UNIT = 1024 };

typedef struct {
    xc_address start;
    uint32_t instructions;
} block;

uint64_t xc_steps;
static uint64_t limit = UINT64_MAX;

/* The runner ends QEMU once it has read the message. */
static _Noreturn void stop_at(xc_address pc)
{
    xc_message_start(XC_MESSAGE_HANG);
    xc_message_add(&pc, sizeof pc);
    xc_message_send();
    for (;;)
        pause();
}

static void count(unsigned core, void *data)
{
    const block *running = data;
    (void)core;
    xc_steps += running->instructions;
    if (xc_steps > limit && xc_is_in_case)
        stop_at(running->start);
}

void xc_steps_watch(struct qemu_plugin_tb *translated, xc_address start)
{
    block *fresh = xc_allocate(sizeof *fresh);
    *fresh = (block){start, (uint32_t)qemu_plugin_tb_n_insns(translated)};
    qemu_plugin_register_vcpu_tb_exec_cb(translated, count, QEMU_NO_REGISTERS, fresh);
}

void xc_steps_start_case(void)
{
    uint64_t units = xc_options.steps ? XC_AT(xc_job, xc_options.xc_case)->step_limit : 0;
    limit = units ? units * STEPS_IN_A_UNIT : UINT64_MAX;
    xc_steps = 0;
}
