#include "../reference.h"

/* A macro, because the element type differs between versions. */
#define INTEGER_CONV(shift)                                                                                            \
    do {                                                                                                               \
        for (uint32_t t = 0; len_a > 0 && len_b > 0 && t < len_a + len_b - 1; t++) {                                   \
            exact_sum sum = {0, 0};                                                                                    \
            for (uint32_t k = 0; k < len_b; k++) {                                                                     \
                if (k <= t && t - k < len_a) {                                                                         \
                    exact_add(&sum, a[t - k], b[k]);                                                                   \
                }                                                                                                      \
            }                                                                                                          \
            out[t] = exact_result(sum, shift);                                                                         \
        }                                                                                                              \
    } while (0)

void conv_ref_i8(const int8_t *a, uint32_t len_a, const int8_t *b, uint32_t len_b, int32_t *out) {
    INTEGER_CONV(0);
}

void conv_ref_i16(const int16_t *a, uint32_t len_a, const int16_t *b, uint32_t len_b, int32_t *out) {
    INTEGER_CONV(0);
}

void conv_ref_i32(const int32_t *a, uint32_t len_a, const int32_t *b, uint32_t len_b, int32_t *out) {
    INTEGER_CONV(0);
}

void conv_ref_q16(const int16_t *a, uint32_t len_a, const int16_t *b, uint32_t len_b, uint32_t shift, int32_t *out) {
    INTEGER_CONV(shift);
}

void conv_ref_q32(const int32_t *a, uint32_t len_a, const int32_t *b, uint32_t len_b, uint32_t shift, int32_t *out) {
    INTEGER_CONV(shift);
}

void conv_ref_f32(const float *a, uint32_t len_a, const float *b, uint32_t len_b, float *out) {
    for (uint32_t t = 0; len_a > 0 && len_b > 0 && t < len_a + len_b - 1; t++) {
        double sum = 0;
        for (uint32_t k = 0; k < len_b; k++) {
            if (k <= t && t - k < len_a) {
                sum += (double)a[t - k] * b[k];
            }
        }
        out[t] = (float)sum;
    }
}
