/* Turns the readings of call.S into counts that are net of the harness's own. */
#include "harness.h"

enum { HIGH_WORD = XC_COUNTERS, DETOURED, READINGS, ROUNDS = 12 };

XC_STATE uint32_t xc_started[READINGS], xc_stopped[READINGS];
XC_STATE xc_function xc_callee;
XC_STATE xc_context xc_before_call;
XC_STATE uint64_t xc_discount[XC_COUNTERS];

static XC_STATE uint32_t call_cost[XC_COUNTERS], inline_cost[XC_COUNTERS];
/* Each has a bit for each counter. */
static XC_STATE uint32_t dead, noisy;

XC_STATE uint32_t xc_icache_between_calls = ~0u;

/* A cache that is off keeps its lines. So the harness, which is larger than the cache, does not evict the kernel. */
void xc_meter_spare_cache(bool spare)
{
    xc_icache_between_calls = spare ? 0 : ~0u;
#if XC_ICACHE
    *(volatile uint32_t *)(uintptr_t)XC_ICACHE = xc_icache_between_calls;
#endif
}

static void nothing(void) {}

static void keep_least(uint32_t cost[XC_COUNTERS], bool first)
{
    for (unsigned i = 0; i < XC_COUNTERS; i++) {
        uint32_t spent = xc_stopped[i] - xc_started[i];
        cost[i] = first || spent < cost[i] ? spent : cost[i];
    }
}

/* `spent` is what a counter read for each of the same empty calls. Cold caches cost a real core some cycles, but never
 * thousands, and no instructions. */
static void judge_counter(unsigned counter, const uint32_t spent[ROUNDS])
{
    uint32_t most = 0, at_least = 0;
    for (unsigned round = 0; round < ROUNDS; round++) {
        most = spent[round] > most ? spent[round] : most;
        at_least += spent[round] == call_cost[counter];
    }
    if (most == 0)
        dead |= 1u << counter;
    else if (most - call_cost[counter] > 5000 || (counter == XC_INSTRUCTIONS && at_least < ROUNDS / 2))
        noisy |= 1u << counter;
}

void xc_meter_health(uint32_t *dead_counters, uint32_t *noisy_counters)
{
    *dead_counters = dead;
    *noisy_counters = noisy;
}

void xc_meter_calibrate(void)
{
    uint32_t cycles[ROUNDS], instructions[ROUNDS];
    xc_meter_spare_cache(true);
    for (unsigned round = 0; round < ROUNDS; round++) {
        xc_metered(nothing)();
        cycles[round] = xc_stopped[XC_CYCLES] - xc_started[XC_CYCLES];
        instructions[round] = xc_stopped[XC_INSTRUCTIONS] - xc_started[XC_INSTRUCTIONS];
        keep_least(call_cost, round == 0);
        xc_meter_start();
        xc_meter_stop();
        keep_least(inline_cost, round == 0);
    }
    xc_meter_spare_cache(false);
    judge_counter(XC_CYCLES, cycles);
    judge_counter(XC_INSTRUCTIONS, instructions);
    /* The return instruction is the function's own. */
    call_cost[XC_INSTRUCTIONS] -= !!XC_CSR_INSTRUCTIONS;
    call_cost[XC_CYCLES] -= !!XC_CSR_CYCLES;
    xc_callee = NULL;
}

void xc_meter_collect(uint64_t totals[XC_COUNTERS])
{
#if XC_ABI
    if (xc_callee)
        xc_abi_check(xc_callee);
#endif
    for (unsigned i = 0; i < XC_COUNTERS; i++) {
        uint64_t spent = xc_stopped[i] - xc_started[i];
        /* Only the instructions have more than 32 bits. */
        uint64_t discount = i == XC_INSTRUCTIONS ? xc_discount[i] : (uint32_t)xc_discount[i];
        uint64_t own = discount + (xc_callee ? call_cost[i] : inline_cost[i]);
        if (i == XC_INSTRUCTIONS && XC_CSR_DETOURED != 0)
            own += xc_stopped[DETOURED] - xc_started[DETOURED];
        if (i == XC_INSTRUCTIONS && XC_CSR_INSTRUCTIONS_HIGH != 0)
            spent += (uint64_t)(xc_stopped[HIGH_WORD] - xc_started[HIGH_WORD] - (xc_stopped[i] < xc_started[i])) << 32;
        totals[i] += spent > own ? spent - own : 0;
    }
    xc_callee = NULL;
}
