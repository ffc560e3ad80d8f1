/* The conversions of 16-bit floats that clang calls, and that libgcc lacks. They round to the nearest value, with ties
 * to even, whatever the rounding mode. Each is weak, so that a project's own routine wins. */
#include <stdbool.h>
#include <stdint.h>

#define WEAK __attribute__((weak))

typedef struct {
    int exponent_bits, fraction_bits;
} format;

#define HALF ((format){5, 10})
#define BRAIN ((format){8, 7})
#define SINGLE ((format){8, 23})
#define DOUBLE ((format){11, 52})

typedef union {
    uint16_t bits16;
    uint32_t bits32;
    uint64_t bits64;
#ifdef __FLT16_MAX__
    _Float16 half;
#endif
#if __clang_major__ >= 19
    __bf16 brain;
#endif
    float single;
    double twice;
} value;

#define INLINE static inline __attribute__((always_inline, unused))

INLINE int bias(format of)
{
    return (1 << (of.exponent_bits - 1)) - 1;
}

INLINE uint64_t infinity(format of)
{
    return ((UINT64_C(1) << of.exponent_bits) - 1) << of.fraction_bits;
}

/* Gives the bits of the magnitude that is nearest to significand * 2^exponent. */
INLINE uint64_t nearest(format to, uint64_t significand, int exponent)
{
    if (!significand)
        return 0;
    int zeros = __builtin_clzll(significand);
    significand <<= zeros;
    int field = exponent - zeros + 63 + bias(to);
    int dropped = 63 - to.fraction_bits + (field < 1 ? 1 - field : 0);
    if (field > 2 * bias(to))
        return infinity(to);
    if (dropped > 64)
        return 0;
    uint64_t kept = significand >> (dropped - 1) >> 1, rest = significand << (64 - dropped), tie = UINT64_C(1) << 63;
    kept += rest > tie || (rest == tie && (kept & 1));
    /* The leading bit of `kept` adds the last 1 to the field, and a carry out of the fraction adds another. */
    return ((uint64_t)(field < 1 ? 0 : field - 1) << to.fraction_bits) + kept;
}

INLINE uint64_t sign_bit(format of, bool is_set)
{
    return (uint64_t)is_set << (of.exponent_bits + of.fraction_bits);
}

INLINE uint64_t convert(format from, format to, uint64_t bits)
{
    uint64_t sign = sign_bit(to, bits & sign_bit(from, true)), magnitude = bits & (sign_bit(from, true) - 1);
    if (magnitude >= infinity(from))
        return sign | infinity(to) | (uint64_t)(magnitude > infinity(from)) << (to.fraction_bits - 1);
    int field = (int)(magnitude >> from.fraction_bits);
    uint64_t hidden = UINT64_C(1) << from.fraction_bits, significand = (magnitude & (hidden - 1)) | (field ? hidden : 0);
    return sign | nearest(to, significand, (field ? field : 1) - bias(from) - from.fraction_bits);
}

/* Rounds to odd, so that a second rounding to a 16-bit float gives what one rounding would. */
INLINE uint64_t bits_of_odd_double(long double wide)
{
    value near = {.twice = (double)wide};
    if (near.twice == wide || wide != wide)
        return near.bits64;
    bool is_too_far = wide < 0 ? near.twice < wide : near.twice > wide;
    return (near.bits64 - is_too_far) | 1;
}

#ifdef __FLT16_MAX__

INLINE _Float16 half_of(uint64_t bits)
{
    return (value){.bits16 = (uint16_t)bits}.half;
}

/* Nearly every operation on soft 16-bit floats calls this routine and the next, so normal values take a short way. */
WEAK float __extendhfsf2(_Float16 narrow)
{
    uint32_t bits = (value){.half = narrow}.bits16, magnitude = bits & 0x7fff;
    if (magnitude - 0x0400 < 0x7800)
        return (value){.bits32 = (bits ^ magnitude) << 16 | ((magnitude << 13) + 0x38000000)}.single;
    return (value){.bits32 = (uint32_t)convert(HALF, SINGLE, bits)}.single;
}

WEAK _Float16 __truncsfhf2(float wide)
{
    uint32_t bits = (value){.single = wide}.bits32, magnitude = bits & 0x7fffffff;
    if (magnitude - 0x38800000 < 0x0f000000)
        return half_of((bits ^ magnitude) >> 16 | (magnitude - 0x38000000 + 0xfff + (magnitude >> 13 & 1)) >> 13);
    return half_of(convert(SINGLE, HALF, bits));
}

WEAK _Float16 __truncdfhf2(double wide)
{
    return half_of(convert(DOUBLE, HALF, (value){.twice = wide}.bits64));
}

/* The host's libgcc has the other routines. */
#ifdef __riscv
WEAK _Float16 __trunctfhf2(long double wide)
{
    return half_of(convert(DOUBLE, HALF, bits_of_odd_double(wide)));
}

WEAK _Float16 __floatundihf(uint64_t integer)
{
    return half_of(nearest(HALF, integer, 0));
}

WEAK _Float16 __floatdihf(int64_t integer)
{
    return half_of(sign_bit(HALF, integer < 0) | nearest(HALF, integer < 0 ? -(uint64_t)integer : (uint64_t)integer, 0));
}

/* Every finite value fits 32 bits. The volatile keeps the compiler from making a call of the routine itself. */
WEAK int64_t __fixhfdi(_Float16 narrow)
{
    volatile int32_t integer = (int32_t)narrow;
    return integer;
}

WEAK uint64_t __fixunshfdi(_Float16 narrow)
{
    volatile uint32_t integer = (uint32_t)narrow;
    return integer;
}
#endif

#endif

#if __clang_major__ >= 19

INLINE __bf16 brain_of(uint64_t bits)
{
    return (value){.bits16 = (uint16_t)bits}.brain;
}

WEAK __bf16 __truncsfbf2(float wide)
{
    uint32_t bits = (value){.single = wide}.bits32;
    if ((bits & 0x7fffffff) > infinity(SINGLE))
        return brain_of(convert(SINGLE, BRAIN, bits));
    return brain_of((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

WEAK __bf16 __truncdfbf2(double wide)
{
    return brain_of(convert(DOUBLE, BRAIN, (value){.twice = wide}.bits64));
}

#endif
