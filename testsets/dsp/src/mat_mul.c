#include "dsp.h"

#include "arithmetic.h"
#include "share.h"

typedef struct {
    const void *a, *b;
    uint32_t m, n, o, shift;
    void *c;
} mat_mul_job;

#define DEFINE_ROWS(version, element, result)                                                                          \
    static inline void rows_##version(mat_mul_job job, share rows) {                                                   \
        const element *a = job.a, *b = job.b;                                                                          \
        result *c = job.c;                                                                                             \
        for (size_t row = rows.first; row < rows.end; row++) {                                                         \
            for (size_t column = 0; column < job.o; column++) {                                                        \
                sum_##version sum = products_##version(a, row * job.n, b, column, (ptrdiff_t)job.o, job.n);            \
                c[row * job.o + column] = result_##version(sum, job.shift);                                            \
            }                                                                                                          \
        }                                                                                                              \
    }

DEFINE_ROWS(i8, int8_t, int32_t)
DEFINE_ROWS(i16, int16_t, int32_t)
DEFINE_ROWS(i32, int32_t, int32_t)
DEFINE_ROWS(q16, int16_t, int32_t)
DEFINE_ROWS(q32, int32_t, int32_t)
DEFINE_ROWS(f32, float, float)

#define DEFINE_WORKER(version)                                                                                         \
    static void worker_##version(void *arg) {                                                                          \
        const mat_mul_job *job = arg;                                                                                  \
        rows_##version(*job, own_share(job->m));                                                                       \
    }

DEFINE_WORKER(i16)
DEFINE_WORKER(q16)
DEFINE_WORKER(f32)

void dsp_mat_mul_i8(const int8_t *a, const int8_t *b, uint32_t m, uint32_t n, uint32_t o, int32_t *c) {
    rows_i8((mat_mul_job){a, b, m, n, o, 0, c}, whole(m));
}

void dsp_mat_mul_i16(const int16_t *a, const int16_t *b, uint32_t m, uint32_t n, uint32_t o, int32_t *c) {
    rows_i16((mat_mul_job){a, b, m, n, o, 0, c}, whole(m));
}

void dsp_mat_mul_i32(const int32_t *a, const int32_t *b, uint32_t m, uint32_t n, uint32_t o, int32_t *c) {
    rows_i32((mat_mul_job){a, b, m, n, o, 0, c}, whole(m));
}

void dsp_mat_mul_q16(const int16_t *a, const int16_t *b, uint32_t m, uint32_t n, uint32_t o, uint32_t shift,
                     int32_t *c) {
    rows_q16((mat_mul_job){a, b, m, n, o, shift, c}, whole(m));
}

void dsp_mat_mul_q32(const int32_t *a, const int32_t *b, uint32_t m, uint32_t n, uint32_t o, uint32_t shift,
                     int32_t *c) {
    rows_q32((mat_mul_job){a, b, m, n, o, shift, c}, whole(m));
}

void dsp_mat_mul_f32(const float *a, const float *b, uint32_t m, uint32_t n, uint32_t o, float *c) {
    rows_f32((mat_mul_job){a, b, m, n, o, 0, c}, whole(m));
}

void dsp_mat_mul_i16_parallel(const int16_t *a, const int16_t *b, uint32_t m, uint32_t n, uint32_t o, uint32_t cores,
                              int32_t *c) {
    xc_team_fork(cores, worker_i16, &(mat_mul_job){a, b, m, n, o, 0, c});
}

void dsp_mat_mul_q16_parallel(const int16_t *a, const int16_t *b, uint32_t m, uint32_t n, uint32_t o, uint32_t shift,
                              uint32_t cores, int32_t *c) {
    xc_team_fork(cores, worker_q16, &(mat_mul_job){a, b, m, n, o, shift, c});
}

void dsp_mat_mul_f32_parallel(const float *a, const float *b, uint32_t m, uint32_t n, uint32_t o, uint32_t cores,
                              float *c) {
    xc_team_fork(cores, worker_f32, &(mat_mul_job){a, b, m, n, o, 0, c});
}
