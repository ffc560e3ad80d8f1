#include <stddef.h>
#include <stdint.h>

void *memset_ref(uint8_t *dst, int32_t fill, size_t len) {
    for (size_t k = 0; k < len; k++) {
        dst[k] = (uint8_t)fill;
    }
    return dst;
}
