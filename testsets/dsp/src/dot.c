#include "dsp.h"

#include "arithmetic.h"
#include "share.h"

/* Partial sums are joined before rounding, so an integer result does not depend on the number of cores. */
#define DEFINE_TEAM_SUM(version, element)                                                                              \
    typedef struct {                                                                                                   \
        const element *a, *b;                                                                                          \
        uint32_t len;                                                                                                  \
        sum_##version *partial;                                                                                        \
    } job_##version;                                                                                                   \
                                                                                                                       \
    static void worker_##version(void *arg) {                                                                          \
        const job_##version *job = arg;                                                                                \
        share part = own_share(job->len);                                                                              \
        job->partial[xc_core_id()] =                                                                                   \
            products_##version(job->a, part.first, job->b, part.first, 1, part.end - part.first);                      \
    }                                                                                                                  \
                                                                                                                       \
    static sum_##version team_sum_##version(const element *a, const element *b, uint32_t len, uint32_t cores) {        \
        sum_##version partial[XC_MAX_CORES];                                                                           \
        job_##version job = {a, b, len, partial};                                                                      \
        xc_team_fork(cores, worker_##version, &job);                                                                   \
        sum_##version sum = 0;                                                                                         \
        for (uint32_t core = 0; core < cores; core++) {                                                                \
            sum += partial[core];                                                                                      \
        }                                                                                                              \
        return sum;                                                                                                    \
    }

DEFINE_TEAM_SUM(i8, int8_t)
DEFINE_TEAM_SUM(i16, int16_t)
DEFINE_TEAM_SUM(i32, int32_t)
DEFINE_TEAM_SUM(q16, int16_t)
DEFINE_TEAM_SUM(q32, int32_t)
DEFINE_TEAM_SUM(f32, float)

int32_t dsp_dot_i8(const int8_t *a, const int8_t *b, uint32_t len) {
    return result_i8(products_i8(a, 0, b, 0, 1, len), 0);
}

int32_t dsp_dot_i16(const int16_t *a, const int16_t *b, uint32_t len) {
    return result_i16(products_i16(a, 0, b, 0, 1, len), 0);
}

int32_t dsp_dot_i32(const int32_t *a, const int32_t *b, uint32_t len) {
    return result_i32(products_i32(a, 0, b, 0, 1, len), 0);
}

int32_t dsp_dot_q16(const int16_t *a, const int16_t *b, uint32_t len, uint32_t shift) {
    return result_q16(products_q16(a, 0, b, 0, 1, len), shift);
}

int32_t dsp_dot_q32(const int32_t *a, const int32_t *b, uint32_t len, uint32_t shift) {
    return result_q32(products_q32(a, 0, b, 0, 1, len), shift);
}

float dsp_dot_f32(const float *a, const float *b, uint32_t len) {
    return result_f32(products_f32(a, 0, b, 0, 1, len), 0);
}

int32_t dsp_dot_i8_parallel(const int8_t *a, const int8_t *b, uint32_t len, uint32_t cores) {
    return result_i8(team_sum_i8(a, b, len, cores), 0);
}

int32_t dsp_dot_i16_parallel(const int16_t *a, const int16_t *b, uint32_t len, uint32_t cores) {
    return result_i16(team_sum_i16(a, b, len, cores), 0);
}

int32_t dsp_dot_i32_parallel(const int32_t *a, const int32_t *b, uint32_t len, uint32_t cores) {
    return result_i32(team_sum_i32(a, b, len, cores), 0);
}

int32_t dsp_dot_q16_parallel(const int16_t *a, const int16_t *b, uint32_t len, uint32_t shift, uint32_t cores) {
    return result_q16(team_sum_q16(a, b, len, cores), shift);
}

int32_t dsp_dot_q32_parallel(const int32_t *a, const int32_t *b, uint32_t len, uint32_t shift, uint32_t cores) {
    return result_q32(team_sum_q32(a, b, len, cores), shift);
}

float dsp_dot_f32_parallel(const float *a, const float *b, uint32_t len, uint32_t cores) {
    return result_f32(team_sum_f32(a, b, len, cores), 0);
}
