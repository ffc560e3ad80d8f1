#include "dsp.h"

#include <crosscheck.h>

#include "arithmetic.h"

typedef struct {
    const void *a, *b;
    uint32_t len_a, len_b, shift;
    void *out;
} conv_job;

/* Outputs near the ends cost less than those in the middle, so cores take turns instead of taking blocks. */
#define DEFINE_OUTPUTS(version, element, result)                                                                       \
    static inline void outputs_##version(conv_job job, size_t start, size_t step) {                                    \
        const element *a = job.a, *b = job.b;                                                                          \
        result *out = job.out;                                                                                         \
        size_t count = job.len_a > 0 && job.len_b > 0 ? (size_t)job.len_a + job.len_b - 1 : 0;                         \
        for (size_t t = start; t < count; t += step) {                                                                 \
            size_t first = t < job.len_b ? 0 : t - job.len_b + 1;                                                      \
            size_t end = t < job.len_a ? t + 1 : job.len_a;                                                            \
            out[t] = result_##version(products_##version(a, first, b, t - first, -1, end - first), job.shift);         \
        }                                                                                                              \
    }

DEFINE_OUTPUTS(i8, int8_t, int32_t)
DEFINE_OUTPUTS(i16, int16_t, int32_t)
DEFINE_OUTPUTS(i32, int32_t, int32_t)
DEFINE_OUTPUTS(q16, int16_t, int32_t)
DEFINE_OUTPUTS(q32, int32_t, int32_t)
DEFINE_OUTPUTS(f32, float, float)

static void worker_i16(void *job) { outputs_i16(*(const conv_job *)job, xc_core_id(), xc_team_size()); }
static void worker_q16(void *job) { outputs_q16(*(const conv_job *)job, xc_core_id(), xc_team_size()); }
static void worker_f32(void *job) { outputs_f32(*(const conv_job *)job, xc_core_id(), xc_team_size()); }

void dsp_conv_i8(const int8_t *a, uint32_t len_a, const int8_t *b, uint32_t len_b, int32_t *out) {
    outputs_i8((conv_job){a, b, len_a, len_b, 0, out}, 0, 1);
}

void dsp_conv_i16(const int16_t *a, uint32_t len_a, const int16_t *b, uint32_t len_b, int32_t *out) {
    outputs_i16((conv_job){a, b, len_a, len_b, 0, out}, 0, 1);
}

void dsp_conv_i32(const int32_t *a, uint32_t len_a, const int32_t *b, uint32_t len_b, int32_t *out) {
    outputs_i32((conv_job){a, b, len_a, len_b, 0, out}, 0, 1);
}

void dsp_conv_q16(const int16_t *a, uint32_t len_a, const int16_t *b, uint32_t len_b, uint32_t shift, int32_t *out) {
    outputs_q16((conv_job){a, b, len_a, len_b, shift, out}, 0, 1);
}

void dsp_conv_q32(const int32_t *a, uint32_t len_a, const int32_t *b, uint32_t len_b, uint32_t shift, int32_t *out) {
    outputs_q32((conv_job){a, b, len_a, len_b, shift, out}, 0, 1);
}

void dsp_conv_f32(const float *a, uint32_t len_a, const float *b, uint32_t len_b, float *out) {
    outputs_f32((conv_job){a, b, len_a, len_b, 0, out}, 0, 1);
}

void dsp_conv_i16_parallel(const int16_t *a, uint32_t len_a, const int16_t *b, uint32_t len_b, uint32_t cores,
                           int32_t *out) {
    xc_team_fork(cores, worker_i16, &(conv_job){a, b, len_a, len_b, 0, out});
}

void dsp_conv_q16_parallel(const int16_t *a, uint32_t len_a, const int16_t *b, uint32_t len_b, uint32_t shift,
                           uint32_t cores, int32_t *out) {
    xc_team_fork(cores, worker_q16, &(conv_job){a, b, len_a, len_b, shift, out});
}

void dsp_conv_f32_parallel(const float *a, uint32_t len_a, const float *b, uint32_t len_b, uint32_t cores, float *out) {
    xc_team_fork(cores, worker_f32, &(conv_job){a, b, len_a, len_b, 0, out});
}
