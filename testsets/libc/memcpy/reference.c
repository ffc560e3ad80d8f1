#include <stddef.h>
#include <stdint.h>

void *memcpy_ref(uint8_t *dst, const uint8_t *src, size_t len) {
    for (size_t k = 0; k < len; k++) {
        dst[k] = src[k];
    }
    return dst;
}
