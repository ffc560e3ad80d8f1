/* The versions with the suffix _rvv, which use the vector extension. Each computes what the version without the suffix
 * does, but may sum floats in another order. They need Zve32f and Zvfh, and suit any vector length. */
#ifndef DSP_VECTOR_H
#define DSP_VECTOR_H

#include "dsp_half.h"

int32_t dsp_dot_i16_rvv(const int16_t *a, const int16_t *b, uint32_t len);
float dsp_dot_f32_rvv(const float *a, const float *b, uint32_t len);

void dsp_mat_mul_i16_rvv(const int16_t *a, const int16_t *b, uint32_t m, uint32_t n, uint32_t o, int32_t *c);
void dsp_mat_mul_f32_rvv(const float *a, const float *b, uint32_t m, uint32_t n, uint32_t o, float *c);

void dsp_fir_i16_rvv(dsp_fir_i16_state *state, const int16_t *in, uint32_t len, int32_t *out);
void dsp_fir_f32_rvv(dsp_fir_f32_state *state, const float *in, uint32_t len, float *out);

void dsp_add_i16_rvv(const int16_t *a, const int16_t *b, uint32_t len, int16_t *out);
void dsp_add_f32_rvv(const float *a, const float *b, uint32_t len, float *out);

#ifdef DSP_HAS_HALF_FLOATS
_Float16 dsp_dot_f16_rvv(const _Float16 *a, const _Float16 *b, uint32_t len);
void dsp_mat_mul_f16_rvv(const _Float16 *a, const _Float16 *b, uint32_t m, uint32_t n, uint32_t o, _Float16 *c);
void dsp_fir_f16_rvv(dsp_fir_f16_state *state, const _Float16 *in, uint32_t len, _Float16 *out);
void dsp_add_f16_rvv(const _Float16 *a, const _Float16 *b, uint32_t len, _Float16 *out);
#endif

#endif
