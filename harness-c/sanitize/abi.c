/* Compares the registers that a call must preserve, as call.S saved them on both sides of it, and checks the upper
 * bits of the register that returns its result. */
#include "sanitize.h"

XC_STATE xc_context xc_abi_before, xc_abi_after;
XC_STATE intptr_t xc_abi_returned_integer;
XC_STATE uint64_t xc_abi_returned_float;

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

/* A float register holds a narrower value below ones. An ABI that returns the value in a0 leaves those bits open. */
static bool is_nan_boxed(uint32_t value_bits)
{
    uint32_t register_bits = 32 * PRESERVED_FLOAT_WORDS;
    if (register_bits <= value_bits)
        return true;
    uint64_t upper_bits = UINT64_MAX >> (64 - register_bits) >> value_bits << value_bits;
    return (xc_abi_returned_float & upper_bits) == upper_bits;
}

/* A caller uses the whole register, and extends nothing itself. */
static bool has_return_form(enum xc_return_form form)
{
    intptr_t returned = xc_abi_returned_integer;
    switch (form) {
    case XC_RETURNS_I8:
        return returned == (int8_t)returned;
    case XC_RETURNS_U8:
        return returned == (uint8_t)returned;
    case XC_RETURNS_I16:
        return returned == (int16_t)returned;
    case XC_RETURNS_U16:
        return returned == (uint16_t)returned;
    case XC_RETURNS_32_BITS:
        return returned == (int32_t)returned;
    case XC_RETURNS_FLOAT:
        return is_nan_boxed(32);
    case XC_RETURNS_HALF_FLOAT:
        return is_nan_boxed(16);
    default:
        return true;
    }
}

void xc_abi_check(xc_function callee)
{
    if (!has_return_form(xc_returned_form))
        xc_report((xc_note){XC_NOTE_ABI, (uint32_t)(uintptr_t)callee + 1, {0, xc_returned_form}}, NULL);
    /* The first is the return address. */
    for (uint32_t i = 1; i < INTEGERS; i++)
        compare(callee, i, INTEGER_WORDS * i, INTEGER_WORDS);
    for (uint32_t i = 0; i < FLOATS; i++)
        compare(callee, INTEGERS + i, INTEGER_WORDS * INTEGERS + 2 * i, PRESERVED_FLOAT_WORDS);
}
