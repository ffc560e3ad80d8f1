#include "dsp_half.h"

#include <stddef.h>

#include "history.h"

#ifdef DSP_HAS_HALF_FLOATS

/* The sum of a[a_at + k] * b[b_at + k * b_step] for k below len. */
#define DEFINE_PRODUCTS(version, element)                                                                              \
    static element products_##version(const element *a, size_t a_at, const element *b, size_t b_at, size_t b_step,     \
                                      size_t len) {                                                                    \
        float sum = 0;                                                                                                 \
        for (size_t k = 0; k < len; k++) {                                                                             \
            sum += (float)a[a_at + k] * (float)b[b_at + k * b_step];                                                   \
        }                                                                                                              \
        return (element)sum;                                                                                           \
    }

DEFINE_PRODUCTS(f16, _Float16)
DEFINE_PRODUCTS(bf16, __bf16)

_Float16 dsp_dot_f16(const _Float16 *a, const _Float16 *b, uint32_t len) { return products_f16(a, 0, b, 0, 1, len); }

void dsp_mat_mul_f16(const _Float16 *a, const _Float16 *b, uint32_t m, uint32_t n, uint32_t o, _Float16 *c) {
    for (size_t row = 0; row < m; row++) {
        for (size_t column = 0; column < o; column++) {
            c[row * o + column] = products_f16(a, row * n, b, column, o, n);
        }
    }
}

void dsp_fir_init_f16(dsp_fir_f16_state *state, const _Float16 *coeffs, uint32_t taps, _Float16 *history) {
    *state = (dsp_fir_f16_state){coeffs, history, taps, 0};
    for (size_t k = 0; k < 2 * (size_t)taps; k++) {
        history[k] = 0;
    }
}

void dsp_fir_f16(dsp_fir_f16_state *state, const _Float16 *in, uint32_t len, _Float16 *out) {
    for (size_t t = 0; t < len; t++) {
        REMEMBER(state, in[t]);
        out[t] = products_f16(state->coeffs, 0, state->history, state->newest, 1, state->taps);
    }
}

void dsp_add_f16(const _Float16 *a, const _Float16 *b, uint32_t len, _Float16 *out) {
    for (size_t k = 0; k < len; k++) {
        out[k] = a[k] + b[k];
    }
}

__bf16 dsp_dot_bf16(const __bf16 *a, const __bf16 *b, uint32_t len) { return products_bf16(a, 0, b, 0, 1, len); }

void dsp_mat_mul_bf16(const __bf16 *a, const __bf16 *b, uint32_t m, uint32_t n, uint32_t o, __bf16 *c) {
    for (size_t row = 0; row < m; row++) {
        for (size_t column = 0; column < o; column++) {
            c[row * o + column] = products_bf16(a, row * n, b, column, o, n);
        }
    }
}

void dsp_fir_init_bf16(dsp_fir_bf16_state *state, const __bf16 *coeffs, uint32_t taps, __bf16 *history) {
    *state = (dsp_fir_bf16_state){coeffs, history, taps, 0};
    for (size_t k = 0; k < 2 * (size_t)taps; k++) {
        history[k] = 0;
    }
}

void dsp_fir_bf16(dsp_fir_bf16_state *state, const __bf16 *in, uint32_t len, __bf16 *out) {
    for (size_t t = 0; t < len; t++) {
        REMEMBER(state, in[t]);
        out[t] = products_bf16(state->coeffs, 0, state->history, state->newest, 1, state->taps);
    }
}

void dsp_add_bf16(const __bf16 *a, const __bf16 *b, uint32_t len, __bf16 *out) {
    for (size_t k = 0; k < len; k++) {
        out[k] = a[k] + b[k];
    }
}

#endif
