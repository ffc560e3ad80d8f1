#include "dsp.h"

#include "arithmetic.h"

void dsp_scale_i8(const int8_t *in, int8_t factor, uint32_t len, int8_t *out) {
    for (uint32_t k = 0; k < len; k++) {
        out[k] = saturate_8(in[k] * factor);
    }
}

void dsp_scale_i16(const int16_t *in, int16_t factor, uint32_t len, int16_t *out) {
    for (uint32_t k = 0; k < len; k++) {
        out[k] = saturate_16(in[k] * factor);
    }
}

void dsp_scale_i32(const int32_t *in, int32_t factor, uint32_t len, int32_t *out) {
    for (uint32_t k = 0; k < len; k++) {
        out[k] = saturate_32((int64_t)in[k] * factor);
    }
}

void dsp_scale_q16(const int16_t *in, int16_t factor, uint32_t len, uint32_t shift, int16_t *out) {
    for (uint32_t k = 0; k < len; k++) {
        out[k] = saturate_16((int32_t)(((int64_t)in[k] * factor + half_of_step(shift)) >> shift));
    }
}

void dsp_scale_q32(const int32_t *in, int32_t factor, uint32_t len, uint32_t shift, int32_t *out) {
    for (uint32_t k = 0; k < len; k++) {
        out[k] = saturate_32(((int64_t)in[k] * factor + half_of_step(shift)) >> shift);
    }
}

void dsp_scale_f32(const float *in, float factor, uint32_t len, float *out) {
    for (uint32_t k = 0; k < len; k++) {
        out[k] = in[k] * factor;
    }
}
