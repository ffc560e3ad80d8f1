#include "dsp.h"

#include "arithmetic.h"
#include "share.h"

typedef struct {
    const void *a, *b;
    uint32_t len;
    void *out;
} add_job;

#define DEFINE_WORKER(version, element)                                                                                \
    static void worker_##version(void *arg) {                                                                          \
        const add_job *job = arg;                                                                                      \
        const element *a = job->a, *b = job->b;                                                                        \
        element *out = job->out;                                                                                       \
        share part = own_share(job->len);                                                                              \
        dsp_add_##version(a + part.first, b + part.first, part.end - part.first, out + part.first);                    \
    }

DEFINE_WORKER(i32, int32_t)
DEFINE_WORKER(f32, float)

void dsp_add_i8(const int8_t *a, const int8_t *b, uint32_t len, int8_t *out) {
    for (uint32_t k = 0; k < len; k++) {
        out[k] = saturate_8(a[k] + b[k]);
    }
}

void dsp_add_i16(const int16_t *a, const int16_t *b, uint32_t len, int16_t *out) {
    for (uint32_t k = 0; k < len; k++) {
        out[k] = saturate_16(a[k] + b[k]);
    }
}

void dsp_add_i32(const int32_t *a, const int32_t *b, uint32_t len, int32_t *out) {
    for (uint32_t k = 0; k < len; k++) {
        out[k] = saturate_32((int64_t)a[k] + b[k]);
    }
}

void dsp_add_f32(const float *a, const float *b, uint32_t len, float *out) {
    for (uint32_t k = 0; k < len; k++) {
        out[k] = a[k] + b[k];
    }
}

void dsp_add_i32_parallel(const int32_t *a, const int32_t *b, uint32_t len, uint32_t cores, int32_t *out) {
    xc_team_fork(cores, worker_i32, &(add_job){a, b, len, out});
}

void dsp_add_f32_parallel(const float *a, const float *b, uint32_t len, uint32_t cores, float *out) {
    xc_team_fork(cores, worker_f32, &(add_job){a, b, len, out});
}
