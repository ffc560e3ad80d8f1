#include "dsp_vector.h"

#if defined __riscv_vector && defined __riscv_zvfh && defined DSP_HAS_HALF_FLOATS

#include <riscv_vector.h>

#include "history.h"

/* The last round of a sum may be shorter than the others. Its suffix _tu keeps the partial sums in the tail. */
int32_t dsp_dot_i16_rvv(const int16_t *a, const int16_t *b, uint32_t len) {
    size_t lanes = __riscv_vsetvlmax_e32m4();
    vint32m4_t sums = __riscv_vmv_v_x_i32m4(0, lanes);
    for (size_t k = 0, vl; k < len; k += vl) {
        vl = __riscv_vsetvl_e16m2(len - k);
        sums = __riscv_vwmacc_tu(sums, __riscv_vle16_v_i16m2(a + k, vl), __riscv_vle16_v_i16m2(b + k, vl), vl);
    }
    return __riscv_vmv_x(__riscv_vredsum(sums, __riscv_vmv_s_x_i32m1(0, 1), lanes));
}

float dsp_dot_f32_rvv(const float *a, const float *b, uint32_t len) {
    size_t lanes = __riscv_vsetvlmax_e32m4();
    vfloat32m4_t sums = __riscv_vfmv_v_f_f32m4(0, lanes);
    for (size_t k = 0, vl; k < len; k += vl) {
        vl = __riscv_vsetvl_e32m4(len - k);
        sums = __riscv_vfmacc_tu(sums, __riscv_vle32_v_f32m4(a + k, vl), __riscv_vle32_v_f32m4(b + k, vl), vl);
    }
    return __riscv_vfmv_f(__riscv_vfredusum(sums, __riscv_vfmv_s_f_f32m1(0, 1), lanes));
}

_Float16 dsp_dot_f16_rvv(const _Float16 *a, const _Float16 *b, uint32_t len) {
    size_t lanes = __riscv_vsetvlmax_e32m4();
    vfloat32m4_t sums = __riscv_vfmv_v_f_f32m4(0, lanes);
    for (size_t k = 0, vl; k < len; k += vl) {
        vl = __riscv_vsetvl_e16m2(len - k);
        sums = __riscv_vfwmacc_tu(sums, __riscv_vle16_v_f16m2(a + k, vl), __riscv_vle16_v_f16m2(b + k, vl), vl);
    }
    return (_Float16)__riscv_vfmv_f(__riscv_vfredusum(sums, __riscv_vfmv_s_f_f32m1(0, 1), lanes));
}

/* Each round makes as many elements of one row as a group of registers holds. */
void dsp_mat_mul_i16_rvv(const int16_t *a, const int16_t *b, uint32_t m, uint32_t n, uint32_t o, int32_t *c) {
    for (size_t row = 0; row < m; row++) {
        for (size_t column = 0, vl; column < o; column += vl) {
            vl = __riscv_vsetvl_e16m2(o - column);
            vint32m4_t sums = __riscv_vmv_v_x_i32m4(0, vl);
            for (size_t k = 0; k < n; k++) {
                sums = __riscv_vwmacc(sums, a[row * n + k], __riscv_vle16_v_i16m2(b + k * o + column, vl), vl);
            }
            __riscv_vse32(c + row * o + column, sums, vl);
        }
    }
}

void dsp_mat_mul_f32_rvv(const float *a, const float *b, uint32_t m, uint32_t n, uint32_t o, float *c) {
    for (size_t row = 0; row < m; row++) {
        for (size_t column = 0, vl; column < o; column += vl) {
            vl = __riscv_vsetvl_e32m4(o - column);
            vfloat32m4_t sums = __riscv_vfmv_v_f_f32m4(0, vl);
            for (size_t k = 0; k < n; k++) {
                sums = __riscv_vfmacc(sums, a[row * n + k], __riscv_vle32_v_f32m4(b + k * o + column, vl), vl);
            }
            __riscv_vse32(c + row * o + column, sums, vl);
        }
    }
}

void dsp_mat_mul_f16_rvv(const _Float16 *a, const _Float16 *b, uint32_t m, uint32_t n, uint32_t o, _Float16 *c) {
    for (size_t row = 0; row < m; row++) {
        for (size_t column = 0, vl; column < o; column += vl) {
            vl = __riscv_vsetvl_e16m2(o - column);
            vfloat32m4_t sums = __riscv_vfmv_v_f_f32m4(0, vl);
            for (size_t k = 0; k < n; k++) {
                sums = __riscv_vfwmacc(sums, a[row * n + k], __riscv_vle16_v_f16m2(b + k * o + column, vl), vl);
            }
            __riscv_vse16(c + row * o + column, __riscv_vfncvt_f(sums, vl), vl);
        }
    }
}

void dsp_fir_i16_rvv(dsp_fir_i16_state *state, const int16_t *in, uint32_t len, int32_t *out) {
    for (size_t t = 0; t < len; t++) {
        REMEMBER(state, in[t]);
        out[t] = dsp_dot_i16_rvv(state->coeffs, state->history + state->newest, state->taps);
    }
}

void dsp_fir_f32_rvv(dsp_fir_f32_state *state, const float *in, uint32_t len, float *out) {
    for (size_t t = 0; t < len; t++) {
        REMEMBER(state, in[t]);
        out[t] = dsp_dot_f32_rvv(state->coeffs, state->history + state->newest, state->taps);
    }
}

void dsp_fir_f16_rvv(dsp_fir_f16_state *state, const _Float16 *in, uint32_t len, _Float16 *out) {
    for (size_t t = 0; t < len; t++) {
        REMEMBER(state, in[t]);
        out[t] = dsp_dot_f16_rvv(state->coeffs, state->history + state->newest, state->taps);
    }
}

void dsp_add_i16_rvv(const int16_t *a, const int16_t *b, uint32_t len, int16_t *out) {
    for (size_t k = 0, vl; k < len; k += vl) {
        vl = __riscv_vsetvl_e16m2(len - k);
        vint16m2_t x = __riscv_vle16_v_i16m2(a + k, vl), y = __riscv_vle16_v_i16m2(b + k, vl);
        __riscv_vse16(out + k, __riscv_vsadd(x, y, vl), vl);
    }
}

void dsp_add_f32_rvv(const float *a, const float *b, uint32_t len, float *out) {
    for (size_t k = 0, vl; k < len; k += vl) {
        vl = __riscv_vsetvl_e32m4(len - k);
        vfloat32m4_t x = __riscv_vle32_v_f32m4(a + k, vl), y = __riscv_vle32_v_f32m4(b + k, vl);
        __riscv_vse32(out + k, __riscv_vfadd(x, y, vl), vl);
    }
}

void dsp_add_f16_rvv(const _Float16 *a, const _Float16 *b, uint32_t len, _Float16 *out) {
    for (size_t k = 0, vl; k < len; k += vl) {
        vl = __riscv_vsetvl_e16m2(len - k);
        vfloat16m2_t x = __riscv_vle16_v_f16m2(a + k, vl), y = __riscv_vle16_v_f16m2(b + k, vl);
        __riscv_vse16(out + k, __riscv_vfadd(x, y, vl), vl);
    }
}

#endif
