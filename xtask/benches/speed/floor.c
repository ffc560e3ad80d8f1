/* The least that a runner can do: read each product's inputs, multiply, and write the result. */
#include <semihost.h>
#include <stdint.h>
#include <stdlib.h>

void product(const int32_t *a, const int32_t *b, uint32_t m, uint32_t n, uint32_t o, int32_t *c);

static int32_t in[2 * 32 * 32], out[32 * 32];

int main(void)
{
    int inputs = sys_semihost_open("inputs", SH_OPEN_R_B), outputs = sys_semihost_open("outputs", SH_OPEN_W_B);
    uint32_t shape[3];
    while (sys_semihost_read(inputs, shape, sizeof shape) == 0) {
        uint32_t m = shape[0], n = shape[1], o = shape[2];
        sys_semihost_read(inputs, in, 4 * (m * n + n * o));
        product(in, in + m * n, m, n, o, out);
        sys_semihost_write(outputs, out, 4 * m * o);
    }
    exit(0);
}
