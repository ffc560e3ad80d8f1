/* Painted stacks: how deep a call went, and whether it went too far. */
#include "harness.h"

XC_STATE xc_range xc_stacks[XC_MAX_CORES];
XC_STATE unsigned xc_stacks_used = 1;

/* No job asks for this fill, so the first one paints. */
static XC_STATE uint32_t paint = ~0u;

void xc_stacks_paint(void)
{
    /* The host's stacks are huge, and nothing paints them again after a call. */
    if (!XC_STACKS_PAINTED && (xc_case.flags & XC_JOB_IS_SANITIZED))
        for (unsigned core = 0; core < xc_case.cores; core++)
            xc_fill(xc_stacks[core].end - 4096, xc_stacks[core].end, xc_case.fill);
    if (!XC_STACKS_PAINTED || paint == xc_case.fill)
        return;
    paint = xc_case.fill;
    for (unsigned core = 0; core < xc_case.cores; core++)
        xc_fill(xc_stacks[core].start, xc_stacks[core].end, paint);
}

static bool in_red_zone(xc_range stack, const uint32_t *at)
{
    return at < stack.start + XC_RED_ZONE / 4;
}

bool xc_stack_overflowed(uintptr_t sp)
{
    uintptr_t limit = (uintptr_t)xc_stacks[xc_core_id()].start + XC_RED_ZONE;
    /* A stack pointer that is farther off has been overwritten. */
    return sp < limit && limit - sp < (64u << 20);
}

/* Gives the most that any core used since the last sweep, and paints that again. The stub is parked on
 * the first stack, so that one counts from the stub's frame. */
uint32_t xc_stacks_sweep(const xc_context *stub)
{
    uint32_t peak = 0;
    if (!XC_STACKS_PAINTED)
        return 0;
    for (unsigned core = 0; core < xc_stacks_used; core++) {
        xc_range stack = xc_stacks[core];
        if (core == 0)
            stack.end = XC_CONTEXT_SP(stub);
        uint32_t *at = xc_skip(stack.start, stack.end, paint), bytes = (uint32_t)(stack.end - at) * 4;
        if (in_red_zone(stack, at))
            xc_fail(XC_FAULT_STACK, core, 0, 0, 0);
        xc_fill(at, stack.end, paint);
        peak = bytes > peak ? bytes : peak;
    }
    xc_stacks_used = 1;
    return peak;
}
