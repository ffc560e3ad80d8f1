/* The calls of -fsanitize=undefined. Each one's data starts with where it stands in the source. */
#include "sanitize.h"

/* The other side is xtask/src/sanitize/operations.rs. */
enum {
    ADD,
    SUBTRACT,
    MULTIPLY,
    NEGATE,
    DIVIDE_BY_ZERO,
    DIVIDE,
    SHIFT_AMOUNT,
    NULL_POINTER,
    MISALIGNED,
    MISSING_RETURN,
    SHIFT_OVERFLOW,
    SHIFT_OF_NEGATIVE,
};

typedef struct {
    const char *file;
    uint32_t line, column;
} location;

/* The lowest bit of `info` says whether it is signed, and the others give the logarithm of its width. */
typedef struct {
    uint16_t kind, info;
} type;

/* Only a shift has a second type. */
typedef struct {
    location at;
    const type *left, *right;
} typed;

typedef struct {
    uint64_t value;
    uint32_t bits;
    bool is_signed;
} operand;

/* An integer that is wider than a pointer is passed by its address. */
static operand read_operand(const type *of, const void *passed)
{
    operand read = {(uintptr_t)passed, 1u << (of->info >> 1), of->info & 1};
    if (read.bits > 8 * sizeof passed)
        read.value = *(const uint64_t *)passed;
    else if (read.bits <= 32)
        read.value = read.is_signed ? (uint64_t)(int32_t)read.value : (uint32_t)read.value;
    return read;
}

static void report(uint32_t operation, const location *at, uintptr_t pc)
{
    xc_report((xc_note){XC_NOTE_OPERATION, (uint32_t)pc, {operation, at->line}}, at->file);
}

static void report_with(uint32_t operation, const typed *data, const operand *left, const operand *right, uintptr_t pc)
{
    uint32_t described = operation | left->is_signed << 6 | right->is_signed << 7 | left->bits << 8;
    xc_note note = {XC_NOTE_OPERATION, (uint32_t)pc, {described, data->at.line, (uint32_t)left->value,
                    (uint32_t)(left->value >> 32), (uint32_t)right->value, (uint32_t)(right->value >> 32)}};
    xc_report(note, data->at.file);
}

static uint32_t which_shift(const operand *shifted, const operand *amount)
{
    if (amount->value >= shifted->bits)
        return SHIFT_AMOUNT;
    /* A negative number whose product fits its type is shifted as everyone expects. */
    int64_t value = (int64_t)shifted->value;
    return value < 0 && value >> (shifted->bits - 1 - amount->value) == -1 ? SHIFT_OF_NEGATIVE : SHIFT_OVERFLOW;
}

#define HANDLER(name, right_type, operation)                                                                           \
    void __ubsan_handle_##name(void *data, void *passed_left, void *passed_right)                                      \
    {                                                                                                                  \
        const typed *types = data;                                                                                     \
        operand left = read_operand(types->left, passed_left), right = read_operand(types->right_type, passed_right);  \
        report_with(operation, types, &left, &right, XC_CALLER());                                                     \
    }

HANDLER(add_overflow, left, ADD)
HANDLER(sub_overflow, left, SUBTRACT)
HANDLER(mul_overflow, left, MULTIPLY)
HANDLER(shift_out_of_bounds, right, which_shift(&left, &right))
HANDLER(divrem_overflow, left, right.value ? DIVIDE : DIVIDE_BY_ZERO)

void __ubsan_handle_negate_overflow(void *data, void *passed)
{
    operand negated = read_operand(((const typed *)data)->left, passed);
    report_with(NEGATE, data, &negated, &negated, XC_CALLER());
}

/* GCC 7 has the name without a version. */
void __ubsan_handle_type_mismatch(void *data, void *pointer)
{
    report(pointer ? MISALIGNED : NULL_POINTER, data, XC_CALLER());
}

void __ubsan_handle_type_mismatch_v1(void *data, void *pointer)
{
    report(pointer ? MISALIGNED : NULL_POINTER, data, XC_CALLER());
}

/* Compilers check this only in C++. The runner puts this call before each closing brace that the compiler warns of. */
void xc_missing_return(const char *file, unsigned line)
{
    report(MISSING_RETURN, &(location){file, line, 0}, XC_CALLER());
}
