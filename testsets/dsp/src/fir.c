#include "dsp.h"

#include "arithmetic.h"

/* The history is a ring stored twice over, so that the last `taps` samples always lie side by side, newest first. */
#define DEFINE_FIR(version, element, result)                                                                           \
    static inline void start_##version(dsp_fir_##version##_state *state, const element *coeffs, uint32_t taps,         \
                                       element *history) {                                                             \
        *state = (dsp_fir_##version##_state){coeffs, history, taps, 0};                                                \
        for (size_t k = 0; k < 2 * (size_t)taps; k++) {                                                                \
            history[k] = 0;                                                                                            \
        }                                                                                                              \
    }                                                                                                                  \
                                                                                                                       \
    static inline void filter_##version(dsp_fir_##version##_state *state, const element *in, uint32_t len,             \
                                        uint32_t shift, result *out) {                                                 \
        uint32_t taps = state->taps, newest = state->newest;                                                           \
        for (uint32_t t = 0; t < len; t++) {                                                                           \
            newest = (newest == 0 ? taps : newest) - 1;                                                                \
            state->history[newest] = state->history[newest + taps] = in[t];                                            \
            out[t] = result_##version(products_##version(state->coeffs, 0, state->history, newest, 1, taps), shift);   \
        }                                                                                                              \
        state->newest = newest;                                                                                        \
    }

DEFINE_FIR(i16, int16_t, int32_t)
DEFINE_FIR(q16, int16_t, int32_t)
DEFINE_FIR(q32, int32_t, int32_t)
DEFINE_FIR(f32, float, float)

void dsp_fir_init_i16(dsp_fir_i16_state *state, const int16_t *coeffs, uint32_t taps, int16_t *history) {
    start_i16(state, coeffs, taps, history);
}

void dsp_fir_init_q16(dsp_fir_q16_state *state, const int16_t *coeffs, uint32_t taps, int16_t *history) {
    start_q16(state, coeffs, taps, history);
}

void dsp_fir_init_q32(dsp_fir_q32_state *state, const int32_t *coeffs, uint32_t taps, int32_t *history) {
    start_q32(state, coeffs, taps, history);
}

void dsp_fir_init_f32(dsp_fir_f32_state *state, const float *coeffs, uint32_t taps, float *history) {
    start_f32(state, coeffs, taps, history);
}

void dsp_fir_i16(dsp_fir_i16_state *state, const int16_t *in, uint32_t len, int32_t *out) {
    filter_i16(state, in, len, 0, out);
}

void dsp_fir_q16(dsp_fir_q16_state *state, const int16_t *in, uint32_t len, uint32_t shift, int32_t *out) {
    filter_q16(state, in, len, shift, out);
}

void dsp_fir_q32(dsp_fir_q32_state *state, const int32_t *in, uint32_t len, uint32_t shift, int32_t *out) {
    filter_q32(state, in, len, shift, out);
}

void dsp_fir_f32(dsp_fir_f32_state *state, const float *in, uint32_t len, float *out) {
    filter_f32(state, in, len, 0, out);
}
