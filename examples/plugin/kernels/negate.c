#include <stdint.h>

void negate(const int16_t *in, int16_t *out, uint32_t len) {
    for (uint32_t k = 0; k < len; k++) out[k] = in[k] == INT16_MIN ? INT16_MAX : -in[k];
}
