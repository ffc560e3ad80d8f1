/* The checks that a stub and a reproducer make of their structs. Each of the two has its own functions for a failure. */
#ifndef CROSSCHECK_STRUCTS_H
#define CROSSCHECK_STRUCTS_H

#include <stddef.h>

/* `slot` is the struct's index among the arguments. */
void xc_initialiser_failed(unsigned slot, int status);
void xc_field_changed(unsigned slot, unsigned field);

/* Not memcmp: that may be the function under test. */
static inline int xc_bytes_differ(const volatile void *one, const volatile void *other, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (((const volatile char *)one)[i] != ((const volatile char *)other)[i])
            return 1;
    return 0;
}

#define XC_EXPECT_STATUS(slot, call, expected)                                                                         \
    do {                                                                                                               \
        long long xc_status = (call);                                                                                  \
        if (xc_status != (expected))                                                                                   \
            xc_initialiser_failed(slot, (int)xc_status);                                                               \
    } while (0)

#define XC_EXPECT_HANDLE(slot, handle) ((handle) ? (void)0 : xc_initialiser_failed(slot, 0))

#define XC_EXPECT_SAME_BITS(slot, field, before, after)                                                                \
    ((before) == (after) ? (void)0 : xc_field_changed(slot, field))
#define XC_EXPECT_SAME_BYTES(slot, field, before, after)                                                               \
    (xc_bytes_differ(&(before), &(after), sizeof(after)) ? xc_field_changed(slot, field) : (void)0)

#endif
