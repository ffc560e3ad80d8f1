/* The loops over whole words that take most of the harness's time. The test bench of an RTL core compiles this file
 * too, and runs the loops on the host. The harness cannot use memcpy and memset, which may be the functions under
 * test. */
#include "loops.h"

void xc_copy(uint32_t *to, const uint32_t *from, size_t count)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        to[i] = from[i];
}

void xc_fill(uint32_t *from, uint32_t *to, uint32_t word)
{
#pragma GCC unroll 8
    for (; from < to; from++)
        *from = word;
}

void xc_fill_pattern(uint32_t *from, uint32_t *to, const xc_load *load)
{
    uint32_t keep = load->keep, set = load->set;
#pragma GCC unroll 4
    for (uint32_t x = load->seed; from < to; x += 0x9e3779b9u)
        *from++ = ((x ^ x >> 15) & keep) | set;
}

/* Each step is a bijection of both the state and the word, so a change to one word always shows. */
void xc_digest(const uint32_t *words, size_t count, uint32_t state[2])
{
    uint32_t mixed = state[0], sum = state[1];
#pragma GCC unroll 16
    for (const uint32_t *end = words + count; words < end; words++) {
        mixed = (mixed ^ *words ^ 0x5a5u) * 0x9e3779b1u;
        mixed ^= mixed >> 15;
        sum += mixed;
    }
    state[0] = mixed;
    state[1] = sum;
}

uint32_t *xc_skip(uint32_t *from, uint32_t *to, uint32_t word)
{
    /* One branch serves many words, since a simulator pays far more for a branch than for a load. */
    for (uint32_t differs = 0; from + 32 <= to; from += 32) {
#pragma GCC unroll 32
        for (unsigned i = 0; i < 32; i++)
            differs |= from[i] ^ word;
        if (differs)
            break;
    }
    while (from < to && *from == word)
        from++;
    return from;
}
