/* Compares the registers that a call must preserve, as call.S saved them on both sides of it. */
#include "sanitize.h"

XC_STATE xc_context xc_abi_before, xc_abi_after;

enum { INTEGERS = 16, FLOATS = 12, INTEGER_WORDS = sizeof(uintptr_t) / 4 };

/* The ABI says how much of a float register a call must preserve, whatever the FPU has. */
#if defined __riscv_float_abi_double
enum { PRESERVED_FLOAT_WORDS = 2 };
#elif defined __riscv_float_abi_single
enum { PRESERVED_FLOAT_WORDS = 1 };
#else
enum { PRESERVED_FLOAT_WORDS = 0 };
#endif

static void compare(xc_function callee, uint32_t place, uint32_t first_word, uint32_t words)
{
    const uint32_t *before = (const uint32_t *)&xc_abi_before, *after = (const uint32_t *)&xc_abi_after;
    for (uint32_t word = first_word; word < first_word + words; word++)
        if (before[word] != after[word])
            xc_report((xc_note){XC_NOTE_ABI, (uint32_t)(uintptr_t)callee + 1, {place}}, NULL);
}

void xc_abi_check(xc_function callee)
{
    /* The first is the return address. */
    for (uint32_t i = 1; i < INTEGERS; i++)
        compare(callee, i, INTEGER_WORDS * i, INTEGER_WORDS);
    for (uint32_t i = 0; i < FLOATS; i++)
        compare(callee, INTEGERS + i, INTEGER_WORDS * INTEGERS + 2 * i, PRESERVED_FLOAT_WORDS);
}
