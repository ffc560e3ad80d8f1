/* The q16 transform by recursion. Each rotation and each halving rounds to the nearest integer, and halves go up. */
#include <math.h>

#include "../reference.h"

#define MAX_LEN 256
#define PI 3.14159265358979323846

typedef struct {
    int64_t re;
    int64_t im;
} point;

static int64_t halved(int64_t x) { return clamp(divide_nearest(x, 1), INT16_MIN, INT16_MAX); }

/* Transforms the `len` points that lie `stride` points apart in `in`. */
static void transform(const int16_t *in, uint32_t len, uint32_t stride, point *out) {
    if (len == 1) {
        out[0] = (point){in[0], in[1]};
        return;
    }
    uint32_t half = len / 2;
    transform(in, half, 2 * stride, out);
    transform(in + 2 * stride, half, 2 * stride, out + half);
    for (uint32_t k = 0; k < half; k++) {
        int64_t cosine = lround(32768 * cos(2 * PI * k / len));
        int64_t sine = lround(32768 * sin(2 * PI * k / len));
        point even = out[k];
        point odd = out[half + k];
        int64_t re = divide_nearest(odd.re * cosine + odd.im * sine, 15);
        int64_t im = divide_nearest(odd.im * cosine - odd.re * sine, 15);
        out[k] = (point){halved(even.re + re), halved(even.im + im)};
        out[half + k] = (point){halved(even.re - re), halved(even.im - im)};
    }
}

void fft_rounded_q16(int16_t *data, uint32_t len) {
    point out[MAX_LEN];
    transform(data, len, 1, out);
    for (uint32_t k = 0; k < len; k++) {
        data[2 * k] = (int16_t)out[k].re;
        data[2 * k + 1] = (int16_t)out[k].im;
    }
}
