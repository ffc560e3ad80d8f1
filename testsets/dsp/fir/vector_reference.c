/* The references of the vector and the 16-bit versions. The histories are plain shift registers. */
#include "dsp_half.h"

void fir_ref_i16(dsp_fir_i16_state *state, const int16_t *in, uint32_t len, int32_t *out);
void fir_ref_f32(dsp_fir_f32_state *state, const float *in, uint32_t len, float *out);

void fir_ref_i16_rvv(dsp_fir_i16_state *state, const int16_t *in, uint32_t len, int32_t *out) {
    fir_ref_i16(state, in, len, out);
}

void fir_ref_f32_rvv(dsp_fir_f32_state *state, const float *in, uint32_t len, float *out) {
    fir_ref_f32(state, in, len, out);
}

#ifdef DSP_HAS_HALF_FLOATS

#define HALF_FIR(element)                                                                                              \
    for (uint32_t t = 0; t < len; t++) {                                                                               \
        for (uint32_t k = state->taps - 1; k > 0; k--) {                                                               \
            state->history[k] = state->history[k - 1];                                                                 \
        }                                                                                                              \
        state->history[0] = in[t];                                                                                     \
        double sum = 0;                                                                                                \
        for (uint32_t k = 0; k < state->taps; k++) {                                                                   \
            sum += (double)state->coeffs[k] * (double)state->history[k];                                               \
        }                                                                                                              \
        out[t] = (element)sum;                                                                                         \
    }

void fir_ref_f16(dsp_fir_f16_state *state, const _Float16 *in, uint32_t len, _Float16 *out) { HALF_FIR(_Float16) }

void fir_ref_f16_rvv(dsp_fir_f16_state *state, const _Float16 *in, uint32_t len, _Float16 *out) { HALF_FIR(_Float16) }

void fir_ref_bf16(dsp_fir_bf16_state *state, const __bf16 *in, uint32_t len, __bf16 *out) { HALF_FIR(__bf16) }

#endif
