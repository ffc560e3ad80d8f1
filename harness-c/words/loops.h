/* The harness's loops over whole words. Either words/loops.c or ports/testbench.c defines them. */
#ifndef XC_LOOPS_H
#define XC_LOOPS_H

#include <stddef.h>

#include "../core/protocol.h"

void xc_copy(uint32_t *to, const uint32_t *from, size_t count);
void xc_fill(uint32_t *from, uint32_t *to, uint32_t word);
void xc_fill_pattern(uint32_t *from, uint32_t *to, const xc_load *load);
void xc_digest(const uint32_t *words, size_t count, uint32_t state[2]);
/* Gives the first address that does not hold `word`, or else `to`. */
uint32_t *xc_skip(uint32_t *from, uint32_t *to, uint32_t word);

#endif
