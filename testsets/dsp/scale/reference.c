#include "../reference.h"

void scale_ref_i8(const int8_t *in, int8_t factor, uint32_t len, int8_t *out) {
    for (uint32_t k = 0; k < len; k++) {
        out[k] = (int8_t)clamp((int64_t)in[k] * factor, INT8_MIN, INT8_MAX);
    }
}

void scale_ref_i16(const int16_t *in, int16_t factor, uint32_t len, int16_t *out) {
    for (uint32_t k = 0; k < len; k++) {
        out[k] = (int16_t)clamp((int64_t)in[k] * factor, INT16_MIN, INT16_MAX);
    }
}

void scale_ref_i32(const int32_t *in, int32_t factor, uint32_t len, int32_t *out) {
    for (uint32_t k = 0; k < len; k++) {
        out[k] = (int32_t)clamp((int64_t)in[k] * factor, INT32_MIN, INT32_MAX);
    }
}

void scale_ref_q16(const int16_t *in, int16_t factor, uint32_t len, uint32_t shift, int16_t *out) {
    for (uint32_t k = 0; k < len; k++) {
        out[k] = (int16_t)clamp(divide_nearest((int64_t)in[k] * factor, shift), INT16_MIN, INT16_MAX);
    }
}

void scale_ref_q32(const int32_t *in, int32_t factor, uint32_t len, uint32_t shift, int32_t *out) {
    for (uint32_t k = 0; k < len; k++) {
        out[k] = (int32_t)clamp(divide_nearest((int64_t)in[k] * factor, shift), INT32_MIN, INT32_MAX);
    }
}

void scale_ref_f32(const float *in, float factor, uint32_t len, float *out) {
    for (uint32_t k = 0; k < len; k++) {
        out[k] = (float)((double)in[k] * factor);
    }
}
