/* The calls of -fsanitize=undefined. Each one's data starts with where it stands in the source. */
#include "sanitize.h"

enum { ADD, SUBTRACT, MULTIPLY, NEGATE, DIVIDE_BY_ZERO, DIVIDE, SHIFT, NULL_POINTER, MISALIGNED, MISSING_RETURN };

typedef struct {
    const char *file;
    uint32_t line, column;
} location;

typedef struct {
    location at;
    const struct {
        uint16_t kind, info;
    } *type;
} typed;

static void report(uint32_t operation, const location *at, uintptr_t pc)
{
    xc_report((xc_note){XC_NOTE_OPERATION, (uint32_t)pc, {operation, at->line}}, at->file);
}

#define HANDLER(name, operation)                                                                                       \
    void __ubsan_handle_##name(void *data, void *left, void *right)                                                    \
    {                                                                                                                  \
        (void)left, (void)right;                                                                                       \
        report(operation, data, XC_CALLER());                                                                          \
    }

/* An integer that is wider than a pointer is passed by its address. */
static bool is_zero(const typed *data, const void *value)
{
    return 1u << (data->type->info >> 1) > 8 * sizeof value ? !*(const uint64_t *)value : !value;
}

HANDLER(add_overflow, ADD)
HANDLER(sub_overflow, SUBTRACT)
HANDLER(mul_overflow, MULTIPLY)
HANDLER(shift_out_of_bounds, SHIFT)
HANDLER(divrem_overflow, is_zero(data, right) ? DIVIDE_BY_ZERO : DIVIDE)

void __ubsan_handle_negate_overflow(void *data, void *value)
{
    (void)value;
    report(NEGATE, data, XC_CALLER());
}

void __ubsan_handle_type_mismatch_v1(void *data, void *pointer)
{
    report(pointer ? MISALIGNED : NULL_POINTER, data, XC_CALLER());
}

/* GCC checks this only in C++. The runner puts this call before each closing brace that the compiler warns of. */
void xc_missing_return(const char *file, unsigned line)
{
    report(MISSING_RETURN, &(location){file, line, 0}, XC_CALLER());
}
