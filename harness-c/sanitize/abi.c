/* Compares the registers that a call must preserve, as call.S saved them on both sides of it. */
#include "sanitize.h"

XC_STATE xc_context xc_abi_before, xc_abi_after;

void xc_abi_check(xc_function callee)
{
    const uint32_t *before = (const uint32_t *)&xc_abi_before, *after = (const uint32_t *)&xc_abi_after;
    /* The first is the return address. */
    for (uint32_t i = 1; i < sizeof(xc_context) / 4; i++)
        if (before[i] != after[i])
            xc_report((xc_note){XC_NOTE_ABI, (uintptr_t)callee + 1, {i < 16 ? i : 16 + (i - 16) / 2}}, NULL);
}
