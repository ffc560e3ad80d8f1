/* A small DSP library, the subject of the sample testsets.
 *
 * A function's suffix names its version:
 *   i8, i16, i32  integers. A sum of products wraps to 32 bits.
 *   q16, q32      fixed point. The exact result is divided by 2^shift once, with halves rounded up; shift is below 32.
 *   f32           single precision.
 *   _parallel     the same on a team of `cores` cores, from 1 to XC_MAX_CORES.
 *
 * An output must not overlap an input unless its function says so. */
#ifndef DSP_H
#define DSP_H

#include <stdint.h>

/* The sum of a[k] * b[k]. */
int32_t dsp_dot_i8(const int8_t *a, const int8_t *b, uint32_t len);
int32_t dsp_dot_i16(const int16_t *a, const int16_t *b, uint32_t len);
int32_t dsp_dot_i32(const int32_t *a, const int32_t *b, uint32_t len);
int32_t dsp_dot_q16(const int16_t *a, const int16_t *b, uint32_t len, uint32_t shift);
int32_t dsp_dot_q32(const int32_t *a, const int32_t *b, uint32_t len, uint32_t shift);
float dsp_dot_f32(const float *a, const float *b, uint32_t len);
int32_t dsp_dot_i8_parallel(const int8_t *a, const int8_t *b, uint32_t len, uint32_t cores);
int32_t dsp_dot_i16_parallel(const int16_t *a, const int16_t *b, uint32_t len, uint32_t cores);
int32_t dsp_dot_i32_parallel(const int32_t *a, const int32_t *b, uint32_t len, uint32_t cores);
int32_t dsp_dot_q16_parallel(const int16_t *a, const int16_t *b, uint32_t len, uint32_t shift, uint32_t cores);
int32_t dsp_dot_q32_parallel(const int32_t *a, const int32_t *b, uint32_t len, uint32_t shift, uint32_t cores);
float dsp_dot_f32_parallel(const float *a, const float *b, uint32_t len, uint32_t cores);

/* c (m x o) = a (m x n) times b (n x o), all in row-major order. */
void dsp_mat_mul_i8(const int8_t *a, const int8_t *b, uint32_t m, uint32_t n, uint32_t o, int32_t *c);
void dsp_mat_mul_i16(const int16_t *a, const int16_t *b, uint32_t m, uint32_t n, uint32_t o, int32_t *c);
void dsp_mat_mul_i32(const int32_t *a, const int32_t *b, uint32_t m, uint32_t n, uint32_t o, int32_t *c);
void dsp_mat_mul_q16(const int16_t *a, const int16_t *b, uint32_t m, uint32_t n, uint32_t o, uint32_t shift,
                     int32_t *c);
void dsp_mat_mul_q32(const int32_t *a, const int32_t *b, uint32_t m, uint32_t n, uint32_t o, uint32_t shift,
                     int32_t *c);
void dsp_mat_mul_f32(const float *a, const float *b, uint32_t m, uint32_t n, uint32_t o, float *c);
void dsp_mat_mul_i16_parallel(const int16_t *a, const int16_t *b, uint32_t m, uint32_t n, uint32_t o, uint32_t cores,
                              int32_t *c);
void dsp_mat_mul_q16_parallel(const int16_t *a, const int16_t *b, uint32_t m, uint32_t n, uint32_t o, uint32_t shift,
                              uint32_t cores, int32_t *c);
void dsp_mat_mul_f32_parallel(const float *a, const float *b, uint32_t m, uint32_t n, uint32_t o, uint32_t cores,
                              float *c);

/* Full convolution: len_a + len_b - 1 outputs, or none if an input is empty. */
void dsp_conv_i8(const int8_t *a, uint32_t len_a, const int8_t *b, uint32_t len_b, int32_t *out);
void dsp_conv_i16(const int16_t *a, uint32_t len_a, const int16_t *b, uint32_t len_b, int32_t *out);
void dsp_conv_i32(const int32_t *a, uint32_t len_a, const int32_t *b, uint32_t len_b, int32_t *out);
void dsp_conv_q16(const int16_t *a, uint32_t len_a, const int16_t *b, uint32_t len_b, uint32_t shift, int32_t *out);
void dsp_conv_q32(const int32_t *a, uint32_t len_a, const int32_t *b, uint32_t len_b, uint32_t shift, int32_t *out);
void dsp_conv_f32(const float *a, uint32_t len_a, const float *b, uint32_t len_b, float *out);
void dsp_conv_i16_parallel(const int16_t *a, uint32_t len_a, const int16_t *b, uint32_t len_b, uint32_t cores,
                           int32_t *out);
void dsp_conv_q16_parallel(const int16_t *a, uint32_t len_a, const int16_t *b, uint32_t len_b, uint32_t shift,
                           uint32_t cores, int32_t *out);
void dsp_conv_f32_parallel(const float *a, uint32_t len_a, const float *b, uint32_t len_b, uint32_t cores, float *out);

typedef struct {
    const int16_t *coeffs;
    int16_t *history;
    uint32_t taps;
    uint32_t newest;
} dsp_fir_i16_state, dsp_fir_q16_state;

typedef struct {
    const int32_t *coeffs;
    int32_t *history;
    uint32_t taps;
    uint32_t newest;
} dsp_fir_q32_state;

typedef struct {
    const float *coeffs;
    float *history;
    uint32_t taps;
    uint32_t newest;
} dsp_fir_f32_state;

/* Starts a filter of at least one tap from silence. It keeps using coeffs, and history, of 2 * taps elements. */
void dsp_fir_init_i16(dsp_fir_i16_state *state, const int16_t *coeffs, uint32_t taps, int16_t *history);
void dsp_fir_init_q16(dsp_fir_q16_state *state, const int16_t *coeffs, uint32_t taps, int16_t *history);
void dsp_fir_init_q32(dsp_fir_q32_state *state, const int32_t *coeffs, uint32_t taps, int32_t *history);
void dsp_fir_init_f32(dsp_fir_f32_state *state, const float *coeffs, uint32_t taps, float *history);

/* Filters the next len samples: out[t] is the sum of coeffs[k] * in[t - k], reaching back into earlier calls. */
void dsp_fir_i16(dsp_fir_i16_state *state, const int16_t *in, uint32_t len, int32_t *out);
void dsp_fir_q16(dsp_fir_q16_state *state, const int16_t *in, uint32_t len, uint32_t shift, int32_t *out);
void dsp_fir_q32(dsp_fir_q32_state *state, const int32_t *in, uint32_t len, uint32_t shift, int32_t *out);
void dsp_fir_f32(dsp_fir_f32_state *state, const float *in, uint32_t len, float *out);

/* out[k] = a[k] + b[k]. Integers saturate. out may be a or b. */
void dsp_add_i8(const int8_t *a, const int8_t *b, uint32_t len, int8_t *out);
void dsp_add_i16(const int16_t *a, const int16_t *b, uint32_t len, int16_t *out);
void dsp_add_i32(const int32_t *a, const int32_t *b, uint32_t len, int32_t *out);
void dsp_add_f32(const float *a, const float *b, uint32_t len, float *out);
void dsp_add_i32_parallel(const int32_t *a, const int32_t *b, uint32_t len, uint32_t cores, int32_t *out);
void dsp_add_f32_parallel(const float *a, const float *b, uint32_t len, uint32_t cores, float *out);

/* out[k] = in[k] * factor. Integers and fixed point saturate. out may be in. */
void dsp_scale_i8(const int8_t *in, int8_t factor, uint32_t len, int8_t *out);
void dsp_scale_i16(const int16_t *in, int16_t factor, uint32_t len, int16_t *out);
void dsp_scale_i32(const int32_t *in, int32_t factor, uint32_t len, int32_t *out);
void dsp_scale_q16(const int16_t *in, int16_t factor, uint32_t len, uint32_t shift, int16_t *out);
void dsp_scale_q32(const int32_t *in, int32_t factor, uint32_t len, uint32_t shift, int32_t *out);
void dsp_scale_f32(const float *in, float factor, uint32_t len, float *out);

#define DSP_FFT_MAX_LEN 256

/* Forward transform, in place, of len complex points stored as real, imaginary. len is a power of two up to
 * DSP_FFT_MAX_LEN. q16 divides the result by len, and may saturate if a point's magnitude exceeds 32767. */
void dsp_fft_q16(int16_t *data, uint32_t len);
void dsp_fft_f32(float *data, uint32_t len);
void dsp_fft_q16_parallel(int16_t *data, uint32_t len, uint32_t cores);
void dsp_fft_f32_parallel(float *data, uint32_t len, uint32_t cores);

#endif
