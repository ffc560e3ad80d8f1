#include <stdint.h>

void NAME(const int32_t *a, const int32_t *b, uint32_t m, uint32_t n, uint32_t o, int32_t *c)
{
    for (uint32_t i = 0; i < m; i++)
        for (uint32_t k = 0; k < o; k++) {
            uint32_t sum = 0;
            for (uint32_t j = 0; j < n; j++)
                sum += (uint32_t)a[i * n + j] * (uint32_t)b[j * o + k];
            c[i * o + k] = (int32_t)sum;
        }
}
