/* The arithmetic that the kernels share, once for each version. */
#ifndef DSP_ARITHMETIC_H
#define DSP_ARITHMETIC_H

#include <stddef.h>
#include <stdint.h>

/* Integer sums are unsigned because they may wrap. A 64-bit sum that wrapped still holds every bit that a 32-bit
 * result needs after a shift below 32. */
typedef uint32_t sum_i8, sum_i16, sum_i32;
typedef uint64_t sum_q16, sum_q32;
typedef float sum_f32;

/* The sum of a[a_at + k] * b[b_at + k * b_step] for k below len. Start positions are indices, so that an empty sum
 * forms no pointer outside its array. */
#define DEFINE_PRODUCTS(version, element, product)                                                                     \
    static inline sum_##version products_##version(const element *a, size_t a_at, const element *b, size_t b_at,       \
                                                   ptrdiff_t b_step, size_t len) {                                     \
        sum_##version sum = 0;                                                                                         \
        for (size_t k = 0; k < len; k++) {                                                                             \
            sum += (sum_##version)((product)a[a_at + k] * (product)b[b_at + k * (size_t)b_step]);                      \
        }                                                                                                              \
        return sum;                                                                                                    \
    }

DEFINE_PRODUCTS(i8, int8_t, int32_t)
DEFINE_PRODUCTS(i16, int16_t, int32_t)
DEFINE_PRODUCTS(i32, int32_t, uint32_t)
DEFINE_PRODUCTS(q16, int16_t, int32_t)
DEFINE_PRODUCTS(q32, int32_t, int64_t)
DEFINE_PRODUCTS(f32, float, float)

static inline uint32_t half_of_step(uint32_t shift) { return (UINT32_C(1) << shift) >> 1; }

static inline int32_t round_sum(uint64_t sum, uint32_t shift) {
    return (int32_t)(uint32_t)((sum + half_of_step(shift)) >> shift);
}

/* One shape for all versions lets a kernel's body be written once. */
#define result_i8(sum, shift) ((void)(shift), (int32_t)(sum))
#define result_i16(sum, shift) ((void)(shift), (int32_t)(sum))
#define result_i32(sum, shift) ((void)(shift), (int32_t)(sum))
#define result_q16(sum, shift) round_sum(sum, shift)
#define result_q32(sum, shift) round_sum(sum, shift)
#define result_f32(sum, shift) ((void)(shift), (sum))

static inline int8_t saturate_8(int32_t x) { return (int8_t)(x < INT8_MIN ? INT8_MIN : x > INT8_MAX ? INT8_MAX : x); }

static inline int16_t saturate_16(int32_t x) {
    return (int16_t)(x < INT16_MIN ? INT16_MIN : x > INT16_MAX ? INT16_MAX : x);
}

static inline int32_t saturate_32(int64_t x) {
    return (int32_t)(x < INT32_MIN ? INT32_MIN : x > INT32_MAX ? INT32_MAX : x);
}

#endif
