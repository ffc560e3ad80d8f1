/* Exact arithmetic for the references. It shares nothing with the library, and divides where the library shifts. */
#ifndef DSP_REFERENCE_H
#define DSP_REFERENCE_H

#include <stdint.h>

#define TWO_TO_32 INT64_C(4294967296)

/* Stands for high * 2^32 + low, since a sum of 32-bit products outgrows 64 bits. */
typedef struct {
    int64_t high;
    int64_t low;
} exact_sum;

static inline void exact_add(exact_sum *sum, int64_t a, int64_t b) {
    sum->high += a * b / TWO_TO_32;
    sum->low += a * b % TWO_TO_32;
}

/* x / 2^shift, to the nearest integer, with halves going up. */
static inline int64_t divide_nearest(int64_t x, uint32_t shift) {
    int64_t divisor = INT64_C(1) << shift;
    int64_t raised = x + divisor / 2;
    return raised / divisor - (raised % divisor < 0);
}

static inline int32_t exact_result(exact_sum sum, uint32_t shift) {
    uint64_t high = (uint64_t)sum.high * (uint64_t)(TWO_TO_32 / (INT64_C(1) << shift));
    return (int32_t)(uint32_t)(high + (uint64_t)divide_nearest(sum.low, shift));
}

static inline int64_t clamp(int64_t x, int64_t low, int64_t high) { return x < low ? low : x > high ? high : x; }

#endif
