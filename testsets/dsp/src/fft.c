/* Radix 2, decimation in time. */
#include "dsp.h"

#include <stdbool.h>

#include "arithmetic.h"
#include "share.h"
#include "sine.h"

typedef struct {
    void *data;
    uint32_t len;
} fft_job;

static inline uint32_t reverse_bits(uint32_t index, uint32_t len) {
    uint32_t reversed = 0;
    for (uint32_t bit = 1; bit < len; bit <<= 1) {
        reversed = reversed << 1 | ((index & bit) != 0);
    }
    return reversed;
}

/* An angle counts DSP_FFT_MAX_LEN to the turn, and stays below half a turn. */
#define SINE(table, angle) ((angle) <= QUARTER ? table[angle] : table[2 * QUARTER - (angle)])
#define COSINE(table, angle) ((angle) <= QUARTER ? table[QUARTER - (angle)] : -table[(angle) - QUARTER])

static inline void butterfly_f32(float *top, float *bottom, uint32_t angle) {
    float cosine = COSINE(sine_f32, angle), sine = SINE(sine_f32, angle);
    float re = bottom[0] * cosine + bottom[1] * sine;
    float im = bottom[1] * cosine - bottom[0] * sine;
    bottom[0] = top[0] - re;
    bottom[1] = top[1] - im;
    top[0] += re;
    top[1] += im;
}

static inline int16_t halve(int32_t x) { return saturate_16((x + 1) >> 1); }

/* Halving at every stage keeps magnitudes from growing. The rotation fits 32 bits: |cos| + |sin| is below 1.5. */
static inline void butterfly_q16(int16_t *top, int16_t *bottom, uint32_t angle) {
    int32_t cosine = COSINE(sine_q16, angle), sine = SINE(sine_q16, angle);
    int32_t re = (bottom[0] * cosine + bottom[1] * sine + (1 << 14)) >> 15;
    int32_t im = (bottom[1] * cosine - bottom[0] * sine + (1 << 14)) >> 15;
    bottom[0] = halve(top[0] - re);
    bottom[1] = halve(top[1] - im);
    top[0] = halve(top[0] + re);
    top[1] = halve(top[1] + im);
}

/* Within a stage every point belongs to one core: a swap is done by the owner of its lower index, and butterflies share
 * no points. Between stages points change hands, hence the barriers. */
#define DEFINE_FFT(version, element)                                                                                   \
    static inline void transform_##version(element *data, uint32_t len, bool in_team) {                                \
        share points = in_team ? own_share(len) : whole(len);                                                          \
        for (uint32_t k = points.first; k < points.end; k++) {                                                         \
            uint32_t mirror = reverse_bits(k, len);                                                                    \
            if (k < mirror) {                                                                                          \
                element re = data[2 * k], im = data[2 * k + 1];                                                        \
                data[2 * k] = data[2 * mirror];                                                                        \
                data[2 * k + 1] = data[2 * mirror + 1];                                                                \
                data[2 * mirror] = re;                                                                                 \
                data[2 * mirror + 1] = im;                                                                             \
            }                                                                                                          \
        }                                                                                                              \
        share pairs = in_team ? own_share(len / 2) : whole(len / 2);                                                   \
        for (uint32_t span = 1, step = DSP_FFT_MAX_LEN / 2; span < len; span *= 2, step /= 2) {                        \
            if (in_team) {                                                                                             \
                xc_team_barrier();                                                                                     \
            }                                                                                                          \
            for (uint32_t pair = pairs.first; pair < pairs.end; pair++) {                                              \
                uint32_t within = pair & (span - 1);                                                                   \
                uint32_t top = 2 * pair - within;                                                                      \
                butterfly_##version(&data[2 * top], &data[2 * (top + span)], within * step);                           \
            }                                                                                                          \
        }                                                                                                              \
    }                                                                                                                  \
                                                                                                                       \
    static void worker_##version(void *arg) {                                                                          \
        const fft_job *job = arg;                                                                                      \
        transform_##version(job->data, job->len, true);                                                                \
    }

DEFINE_FFT(q16, int16_t)
DEFINE_FFT(f32, float)

void dsp_fft_q16(int16_t *data, uint32_t len) {
    transform_q16(data, len, false);
}

void dsp_fft_f32(float *data, uint32_t len) {
    transform_f32(data, len, false);
}

void dsp_fft_q16_parallel(int16_t *data, uint32_t len, uint32_t cores) {
    xc_team_fork(cores, worker_q16, &(fft_job){data, len});
}

void dsp_fft_f32_parallel(float *data, uint32_t len, uint32_t cores) {
    xc_team_fork(cores, worker_f32, &(fft_job){data, len});
}
