#include "../reference.h"

void add_ref_i8(const int8_t *a, const int8_t *b, uint32_t len, int8_t *out) {
    for (uint32_t k = 0; k < len; k++) {
        out[k] = (int8_t)clamp((int64_t)a[k] + b[k], INT8_MIN, INT8_MAX);
    }
}

void add_ref_i16(const int16_t *a, const int16_t *b, uint32_t len, int16_t *out) {
    for (uint32_t k = 0; k < len; k++) {
        out[k] = (int16_t)clamp((int64_t)a[k] + b[k], INT16_MIN, INT16_MAX);
    }
}

void add_ref_i32(const int32_t *a, const int32_t *b, uint32_t len, int32_t *out) {
    for (uint32_t k = 0; k < len; k++) {
        out[k] = (int32_t)clamp((int64_t)a[k] + b[k], INT32_MIN, INT32_MAX);
    }
}

void add_ref_f32(const float *a, const float *b, uint32_t len, float *out) {
    for (uint32_t k = 0; k < len; k++) {
        out[k] = (float)((double)a[k] + b[k]);
    }
}
