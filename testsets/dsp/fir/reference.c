/* Only the state's type comes from the library. Here the history is a plain shift register. */
#include "dsp.h"

#include "../reference.h"

/* A macro, because the element type differs between versions. */
#define INTEGER_FIR(shift)                                                                                             \
    do {                                                                                                               \
        for (uint32_t t = 0; t < len; t++) {                                                                           \
            for (uint32_t k = state->taps - 1; k > 0; k--) {                                                           \
                state->history[k] = state->history[k - 1];                                                             \
            }                                                                                                          \
            state->history[0] = in[t];                                                                                 \
            exact_sum sum = {0, 0};                                                                                    \
            for (uint32_t k = 0; k < state->taps; k++) {                                                               \
                exact_add(&sum, state->coeffs[k], state->history[k]);                                                  \
            }                                                                                                          \
            out[t] = exact_result(sum, shift);                                                                         \
        }                                                                                                              \
    } while (0)

void fir_ref_i16(dsp_fir_i16_state *state, const int16_t *in, uint32_t len, int32_t *out) {
    INTEGER_FIR(0);
}

void fir_ref_q16(dsp_fir_q16_state *state, const int16_t *in, uint32_t len, uint32_t shift, int32_t *out) {
    INTEGER_FIR(shift);
}

void fir_ref_q32(dsp_fir_q32_state *state, const int32_t *in, uint32_t len, uint32_t shift, int32_t *out) {
    INTEGER_FIR(shift);
}

void fir_ref_f32(dsp_fir_f32_state *state, const float *in, uint32_t len, float *out) {
    for (uint32_t t = 0; t < len; t++) {
        for (uint32_t k = state->taps - 1; k > 0; k--) {
            state->history[k] = state->history[k - 1];
        }
        state->history[0] = in[t];
        double sum = 0;
        for (uint32_t k = 0; k < state->taps; k++) {
            sum += (double)state->coeffs[k] * state->history[k];
        }
        out[t] = (float)sum;
    }
}
