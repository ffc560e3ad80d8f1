#include <stddef.h>
#include <stdint.h>

void *memmove_ref(uint8_t *dst, const uint8_t *src, size_t len) {
    for (size_t done = 0; done < len; done++) {
        size_t k = (uintptr_t)dst < (uintptr_t)src ? done : len - 1 - done;
        dst[k] = src[k];
    }
    return dst;
}
