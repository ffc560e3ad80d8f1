/* What generated call stubs use. Kernels include crosscheck.h instead. */
#ifndef CROSSCHECK_STUB_H
#define CROSSCHECK_STUB_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "crosscheck_structs.h"

/* An array may stand for a pointer to structs, which GCC 14 would otherwise refuse. */
#if __GNUC__ >= 14
#pragma GCC diagnostic warning "-Wincompatible-pointer-types"
#endif

/* A scalar as it travels: floats by their bits. */
typedef union {
    int8_t i8;
    uint8_t u8;
    int16_t i16;
    uint16_t u16;
    int32_t i32;
    uint32_t u32;
    int64_t i64;
    uint64_t u64;
    float f32;
    double f64;
#ifdef __FLT16_MAX__
    _Float16 f16;
#endif
#if defined __BFLT16_MAX__ || __clang_major__ >= 19
    __bf16 bf16;
#endif
} xc_value;

typedef void (*xc_function)(void);

/* The linker collects these in the section xc_stubs, so that a program needs no generated table. */
typedef struct {
    uint32_t id[2];
    xc_function run;
} xc_stub;

#define XC_STUB(low, high, function)                                                                                   \
    static const xc_stub function##_entry __attribute__((used, aligned(sizeof(void *)), section("xc_stubs"))) = {     \
        {low, high}, function}

#define XC_NULL_OFFSET INT64_MIN

extern xc_value xc_returned;

void *xc_buffer(unsigned slot);
xc_value xc_scalar(unsigned slot);

/* Hands control to the harness, which comes back when the next call is due. */
void xc_await_call(void);

/* Gives a function that calls `function` with its own arguments, between two readings of the counters. On
 * RISC-V, `function` finds poison in the registers that carry no argument. */
xc_function xc_metered(xc_function function);

/* How the calling convention fills the register that returns a narrow value. The other side is
 * xtask/src/sanitize/notes.rs. */
enum xc_return_form {
    XC_RETURNS_ANY,
    XC_RETURNS_I8,
    XC_RETURNS_U8,
    XC_RETURNS_I16,
    XC_RETURNS_U16,
    XC_RETURNS_32_BITS,
    XC_RETURNS_FLOAT,
    XC_RETURNS_HALF_FLOAT,
};

/* Not every compiler has names for the 16-bit floats, so their size tells them. */
#define XC_RETURN_FORM(result)                                                                                         \
    __extension__ _Generic((result),                                                                                   \
        signed char: XC_RETURNS_I8,                                                                                    \
        unsigned char: XC_RETURNS_U8,                                                                                  \
        short: XC_RETURNS_I16,                                                                                         \
        unsigned short: XC_RETURNS_U16,                                                                                \
        int: XC_RETURNS_32_BITS,                                                                                       \
        unsigned: XC_RETURNS_32_BITS,                                                                                  \
        float: XC_RETURNS_FLOAT,                                                                                       \
        default: sizeof(result) == 2 ? XC_RETURNS_HALF_FLOAT : XC_RETURNS_ANY)

/* The xc_return_form of the last metered call, for the sanitizer `abi`. */
extern uint8_t xc_returned_form;

/* The same two readings, around code that is not a call. */
void xc_meter_start(void);
void xc_meter_stop(void);

/* Keeps the compiler from moving a value's computation across the readings. */
#define XC_PIN(variable) __asm__ volatile("" : "+g"(variable) : : "memory")
#define XC_PIN_IN_MEMORY(variable) __asm__ volatile("" : : "r"(&variable) : "memory")

#endif
