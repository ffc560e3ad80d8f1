/* The versions for 16-bit floats, which need clang 19 or later.
 *
 *   f16   _Float16, with 11 bits of precision.
 *   bf16  __bf16, with 8 bits of precision and the range of a float.
 *
 * Each sum of products is made in float, and rounded once. dsp.h describes the functions. */
#ifndef DSP_HALF_H
#define DSP_HALF_H

#include "dsp.h"

#if __clang_major__ >= 19
#define DSP_HAS_HALF_FLOATS 1

typedef struct {
    const _Float16 *coeffs;
    _Float16 *history;
    uint32_t taps;
    uint32_t newest;
} dsp_fir_f16_state;

typedef struct {
    const __bf16 *coeffs;
    __bf16 *history;
    uint32_t taps;
    uint32_t newest;
} dsp_fir_bf16_state;

_Float16 dsp_dot_f16(const _Float16 *a, const _Float16 *b, uint32_t len);
__bf16 dsp_dot_bf16(const __bf16 *a, const __bf16 *b, uint32_t len);

void dsp_mat_mul_f16(const _Float16 *a, const _Float16 *b, uint32_t m, uint32_t n, uint32_t o, _Float16 *c);
void dsp_mat_mul_bf16(const __bf16 *a, const __bf16 *b, uint32_t m, uint32_t n, uint32_t o, __bf16 *c);

void dsp_fir_init_f16(dsp_fir_f16_state *state, const _Float16 *coeffs, uint32_t taps, _Float16 *history);
void dsp_fir_init_bf16(dsp_fir_bf16_state *state, const __bf16 *coeffs, uint32_t taps, __bf16 *history);
void dsp_fir_f16(dsp_fir_f16_state *state, const _Float16 *in, uint32_t len, _Float16 *out);
void dsp_fir_bf16(dsp_fir_bf16_state *state, const __bf16 *in, uint32_t len, __bf16 *out);

void dsp_add_f16(const _Float16 *a, const _Float16 *b, uint32_t len, _Float16 *out);
void dsp_add_bf16(const __bf16 *a, const __bf16 *b, uint32_t len, __bf16 *out);

#endif
#endif
