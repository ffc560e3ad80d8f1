/* The checks of a stand-alone reproducer. */
#ifndef CROSSCHECK_CHECKS_H
#define CROSSCHECK_CHECKS_H

#include <fenv.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "crosscheck_structs.h"

#ifdef __has_feature
#if __has_feature(address_sanitizer)
#define __SANITIZE_ADDRESS__ 1
#endif
#endif

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, bytes) ((void)0)
#endif

enum { XC_GUARD, XC_READABLE, XC_WRITABLE };

static int xc_failures;

/* Memory, what it held before the call, and what may be done to each byte. */
#define BLOCK(name, size) static unsigned char name[size] __attribute__((aligned(16))), name##_before[size], name##_use[size]

#define PLACE(block, at, values, size, is_writable) xc_place(block, block##_use, at, values, size, is_writable)
#define KEEP(block, start, end) memset(block##_use + start, XC_READABLE, end - start)
#define SEAL(block) xc_seal(block, block##_before, block##_use, sizeof block)
#define CHECK_GUARDS(block) xc_check_guards(#block, block, block##_before, block##_use, sizeof block)

static inline void *xc_place(unsigned char *block, unsigned char *use, size_t at, const void *values, size_t size, int is_writable)
{
    for (size_t i = at; i < at + size; i++)
        use[i] = use[i] == XC_WRITABLE || is_writable ? XC_WRITABLE : XC_READABLE;
    return memcpy(block + at, values, size);
}

__attribute__((no_sanitize_address, unused)) static void xc_seal(volatile unsigned char *block, unsigned char *before,
                                                                 const unsigned char *use, size_t size)
{
    for (size_t i = 0; i < size; i++)
        before[i] = block[i] = use[i] == XC_GUARD ? (unsigned char)(0xa5 + 7 * i) : block[i];
    for (size_t start = 0, end = 0; start < size; start = ++end) {
        while (end < size && use[end] == XC_GUARD)
            end++;
        ASAN_POISON_MEMORY_REGION((void *)(block + start), end - start);
    }
}

__attribute__((no_sanitize_address, unused)) static void xc_check_guards(const char *name, const unsigned char *block,
                                                                         const unsigned char *before, const unsigned char *use, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (use[i] != XC_WRITABLE && block[i] != before[i] && !xc_failures++)
            printf("a write to %s, at byte %u of %s\n", use[i] ? "an input" : "a guard", (unsigned)i, name);
}

static inline void xc_show_signed(const char *name, unsigned at, long long expected, long long actual)
{
    printf("%s[%u]: expected %lld, got %lld\n", name, at, expected, actual);
}

static inline void xc_show_unsigned(const char *name, unsigned at, unsigned long long expected, unsigned long long actual)
{
    printf("%s[%u]: expected %llu, got %llu\n", name, at, expected, actual);
}

static inline void xc_show_double(const char *name, unsigned at, double expected, double actual)
{
    printf("%s[%u]: expected %.17g, got %.17g\n", name, at, expected, actual);
}

/* A double does not hold every integer of 64 bits. */
#define XC_SHOW_MISMATCH(name, at, expected, actual)                                                                   \
    _Generic((actual),                                                                                                 \
        long: xc_show_signed,                                                                                          \
        long long: xc_show_signed,                                                                                     \
        unsigned long: xc_show_unsigned,                                                                               \
        unsigned long long: xc_show_unsigned,                                                                          \
        default: xc_show_double)(name, at, expected, actual)

/* A row is the expected value, the ends of the interval, flags and a power of two that integers are compared modulo.
 * The flags admit inf (1), -inf (2) and NaN (4), or mark an element that is no part of the signal (8). */
#define CHECK(name, values, snr_db, allowed_noise, ...)                                                                \
    do {                                                                                                               \
        static const struct {                                                                                          \
            __typeof__(*values) expected, low, high;                                                                   \
            int flags, modulo_bits;                                                                                    \
        } rows[] = {__VA_ARGS__}, *row = rows;                                                                         \
        double signal = 0, noise = 0;                                                                                  \
        for (unsigned xc_at = 0; xc_at < sizeof rows / sizeof *rows; xc_at++, row++) {                                 \
            __typeof__(*values) actual = values[xc_at];                                                                \
            double near = (double)actual, error = near - (double)row->expected;                                        \
            uint64_t mask = row->modulo_bits ? ~0ull >> (64 - row->modulo_bits) : 0, low = mask ? (uint64_t)row->low : 0; \
            bool is_right = isnan(near)   ? row->flags & 4                                                             \
                            : isinf(near) ? row->flags & (near > 0 ? 1 : 2)                                            \
                            : mask ? (((uint64_t)actual - low) & mask) <= (((uint64_t)row->high - low) & mask)         \
                                   : row->low <= actual && actual <= row->high;                                        \
            if (!is_right && xc_failures++ < 8)                                                                        \
                XC_SHOW_MISMATCH(name, xc_at, row->expected, actual);                                                  \
            signal += isfinite(error) && !(row->flags & 8) ? (double)row->expected * (double)row->expected : 0;        \
            noise += isfinite(error) ? error * error : 0;                                                              \
        }                                                                                                              \
        if (sqrt(noise) > allowed_noise && 10 * log10(signal / noise) < snr_db && xc_failures++ < 8)                   \
            printf("%s: the signal-to-noise ratio is %.1f dB\n", name, 10 * log10(signal / noise));                    \
    } while (0)

static inline int xc_rounding_mode(void)
{
#if defined __riscv_flen || defined __riscv_zfinx
    int mode;
    __asm__ volatile("frrm %0" : "=r"(mode));
    return mode;
#else
    return fegetround();
#endif
}

static inline void xc_check_rounding_mode(int before)
{
    if (xc_rounding_mode() != before && xc_failures++ < 8)
        printf("the call changed the rounding mode from %d to %d\n", before, xc_rounding_mode());
}

/* Fills the registers that a call may change. The compiler then sets those that carry arguments. */
#ifdef __riscv
#define XC_SET(instruction, name, word) __asm__ volatile(instruction " " name ", %0" : : "r"(word) : name, "memory");
#define XC_SET_EACH(instruction, kind, word)                                                                           \
    XC_SET(instruction, kind "0", word) XC_SET(instruction, kind "1", word) XC_SET(instruction, kind "2", word)        \
    XC_SET(instruction, kind "3", word) XC_SET(instruction, kind "4", word) XC_SET(instruction, kind "5", word)        \
    XC_SET(instruction, kind "6", word)

#ifdef __riscv_vector
/* The C library's start-up code leaves the vector unit off. */
__attribute__((constructor(101))) static void xc_turn_vectors_on(void)
{
    __asm__ volatile("csrs mstatus, %0" : : "r"(1 << 9));
}

/* The values are those of the harness. */
static inline void xc_poison_vectors(uint32_t word)
{
    bool is_negative = word >> 31, is_nan = (word >> 23 & 0xff) == 0xff;
    unsigned long vl = is_nan ? 0 : is_negative ? 1 : 3;
    unsigned long vtype = is_nan ? 0x10 : is_negative ? 0x09 : 0;
    unsigned long vcsr = is_nan ? 4 : is_negative ? 0 : 7;
    __asm__ volatile("vsetvli t0, zero, e16, m8, ta, ma\n vmv.v.x v0, %0\n vmv.v.x v8, %0\n vmv.v.x v16, %0\n"
                     "vmv.v.x v24, %0\n vsetvl zero, %1, %2\n csrw vcsr, %3"
                     :
                     : "r"(word >> 16), "r"(vl), "r"(vtype), "r"(vcsr)
                     : "t0", "memory");
}
#else
#define xc_poison_vectors(word) ((void)0)
#endif

__attribute__((noinline, unused)) static void xc_poison_registers(uint32_t word)
{
    unsigned long whole = (unsigned long)((uint64_t)word << 32 | word);
    xc_poison_vectors(word);
#ifdef __riscv_flen
    XC_SET_EACH("fmv.w.x", "ft", word) XC_SET_EACH("fmv.w.x", "fa", word) XC_SET("fmv.w.x", "fa7", word)
    XC_SET("fmv.w.x", "ft7", word) XC_SET("fmv.w.x", "ft8", word) XC_SET("fmv.w.x", "ft9", word)
    XC_SET("fmv.w.x", "ft10", word) XC_SET("fmv.w.x", "ft11", word)
#endif
    XC_SET_EACH("mv", "t", whole) XC_SET_EACH("mv", "a", whole) XC_SET("mv", "a7", whole)
}
#else
#define xc_poison_registers(word) ((void)0)
#endif

static inline int64_t offset_in(const void *buffer, const void *pointer)
{
    return pointer ? (const char *)pointer - (const char *)buffer : INT64_MIN;
}

static inline int verdict(void)
{
    puts(xc_failures ? "FAILED" : "passed");
    exit(xc_failures != 0);
}

void xc_initialiser_failed(unsigned slot, int status)
{
    printf("the initialiser of argument %u has returned %d\n", slot, status);
    xc_failures++;
    verdict();
}

void xc_field_changed(unsigned slot, unsigned field)
{
    if (xc_failures++ < 8)
        printf("the call changed field %u of argument %u, a struct that is an input\n", field, slot);
}

#endif
