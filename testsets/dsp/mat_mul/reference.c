#include "../reference.h"

/* A macro, because the element type differs between versions. */
#define INTEGER_MAT_MUL(shift)                                                                                         \
    do {                                                                                                               \
        for (uint32_t row = 0; row < m; row++) {                                                                       \
            for (uint32_t column = 0; column < o; column++) {                                                          \
                exact_sum sum = {0, 0};                                                                                \
                for (uint32_t k = 0; k < n; k++) {                                                                     \
                    exact_add(&sum, a[row * n + k], b[k * o + column]);                                                \
                }                                                                                                      \
                c[row * o + column] = exact_result(sum, shift);                                                        \
            }                                                                                                          \
        }                                                                                                              \
    } while (0)

void mat_mul_ref_i8(const int8_t *a, const int8_t *b, uint32_t m, uint32_t n, uint32_t o, int32_t *c) {
    INTEGER_MAT_MUL(0);
}

void mat_mul_ref_i16(const int16_t *a, const int16_t *b, uint32_t m, uint32_t n, uint32_t o, int32_t *c) {
    INTEGER_MAT_MUL(0);
}

void mat_mul_ref_i32(const int32_t *a, const int32_t *b, uint32_t m, uint32_t n, uint32_t o, int32_t *c) {
    INTEGER_MAT_MUL(0);
}

void mat_mul_ref_q16(const int16_t *a, const int16_t *b, uint32_t m, uint32_t n, uint32_t o, uint32_t shift,
                     int32_t *c) {
    INTEGER_MAT_MUL(shift);
}

void mat_mul_ref_q32(const int32_t *a, const int32_t *b, uint32_t m, uint32_t n, uint32_t o, uint32_t shift,
                     int32_t *c) {
    INTEGER_MAT_MUL(shift);
}

void mat_mul_ref_f32(const float *a, const float *b, uint32_t m, uint32_t n, uint32_t o, float *c) {
    for (uint32_t row = 0; row < m; row++) {
        for (uint32_t column = 0; column < o; column++) {
            double sum = 0;
            for (uint32_t k = 0; k < n; k++) {
                sum += (double)a[row * n + k] * b[k * o + column];
            }
            c[row * o + column] = (float)sum;
        }
    }
}
