#include "../reference.h"

/* A macro, because the element type differs between versions. */
#define RETURN_INTEGER_DOT(shift)                                                                                      \
    do {                                                                                                               \
        exact_sum sum = {0, 0};                                                                                        \
        for (uint32_t k = 0; k < len; k++) {                                                                           \
            exact_add(&sum, a[k], b[k]);                                                                               \
        }                                                                                                              \
        return exact_result(sum, shift);                                                                               \
    } while (0)

int32_t dot_ref_i8(const int8_t *a, const int8_t *b, uint32_t len) {
    RETURN_INTEGER_DOT(0);
}

int32_t dot_ref_i16(const int16_t *a, const int16_t *b, uint32_t len) {
    RETURN_INTEGER_DOT(0);
}

int32_t dot_ref_i32(const int32_t *a, const int32_t *b, uint32_t len) {
    RETURN_INTEGER_DOT(0);
}

int32_t dot_ref_q16(const int16_t *a, const int16_t *b, uint32_t len, uint32_t shift) {
    RETURN_INTEGER_DOT(shift);
}

int32_t dot_ref_q32(const int32_t *a, const int32_t *b, uint32_t len, uint32_t shift) {
    RETURN_INTEGER_DOT(shift);
}

float dot_ref_f32(const float *a, const float *b, uint32_t len) {
    double sum = 0;
    for (uint32_t k = 0; k < len; k++) {
        sum += (double)a[k] * b[k];
    }
    return (float)sum;
}
