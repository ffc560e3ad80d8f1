/* The discrete Fourier transform by its definition, in double precision. */
#include <math.h>

#include "../reference.h"

#define MAX_LEN 256
#define PI 3.14159265358979323846

static void dft(const double *in, uint32_t len, double *out) {
    for (uint32_t bin = 0; bin < len; bin++) {
        double re = 0, im = 0;
        for (uint32_t t = 0; t < len; t++) {
            double angle = -2 * PI * (bin * t % len) / len;
            re += in[2 * t] * cos(angle) - in[2 * t + 1] * sin(angle);
            im += in[2 * t] * sin(angle) + in[2 * t + 1] * cos(angle);
        }
        out[2 * bin] = re;
        out[2 * bin + 1] = im;
    }
}

void fft_ref_q16(int16_t *data, uint32_t len) {
    static double in[2 * MAX_LEN], out[2 * MAX_LEN];
    for (uint32_t k = 0; k < 2 * len; k++) {
        in[k] = data[k];
    }
    dft(in, len, out);
    for (uint32_t k = 0; k < 2 * len; k++) {
        /* sin(PI) is not quite 0; the small addend keeps that from deciding a tie. */
        data[k] = (int16_t)clamp((int64_t)floor(out[k] / len + 0.5 + 1e-6), INT16_MIN, INT16_MAX);
    }
}

void fft_ref_f32(float *data, uint32_t len) {
    static double in[2 * MAX_LEN], out[2 * MAX_LEN];
    for (uint32_t k = 0; k < 2 * len; k++) {
        in[k] = data[k];
    }
    dft(in, len, out);
    for (uint32_t k = 0; k < 2 * len; k++) {
        data[k] = (float)out[k];
    }
}
