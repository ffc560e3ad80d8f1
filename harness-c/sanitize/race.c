/* The calls of -fsanitize=thread. Cooperative cores run each stretch between barriers one after the other, so every
 * access is held against all that earlier cores made in that stretch. */
#include "sanitize.h"

enum { WRITE = 1, LOCKED = 2 };

typedef struct {
    uint32_t word, pc, stretch;
    uint8_t core, how, bytes;
} access;

/* Open addressing. An entry of an earlier stretch is free. */
static XC_STATE access *table;
static XC_STATE uint32_t capacity, used, stretch;
static XC_STATE bool is_locked, is_full;

void xc_check_reset(void)
{
    capacity = used = 0;
    stretch = 1;
    is_locked = is_full = false;
}

void xc_race_end_stretch(void)
{
    stretch++;
    used = 0;
}

void __wrap_xc_critical_enter(void)
{
    is_locked = true;
}

void __wrap_xc_critical_exit(void)
{
    is_locked = false;
}

static access *first_slot(uint32_t word)
{
    return table + ((word * 0x9e3779b1u >> 7) & (capacity - 1));
}

static access *next_slot(access *slot)
{
    return slot + 1 == table + capacity ? table : slot + 1;
}

static bool grow(void)
{
    uint32_t larger = capacity ? capacity * 4 : 256;
    access *old = table, *old_end = old + capacity, *fresh = xc_heap_grow((ptrdiff_t)(larger * sizeof *fresh + 16));
    if (!fresh)
        return false;
    table = (access *)(((uintptr_t)fresh + 15) & ~(uintptr_t)15);
    capacity = larger;
    for (uint32_t i = 0; i < capacity; i++)
        table[i].stretch = 0;
    for (; old < old_end; old++) {
        access *slot = first_slot(old->word);
        while (slot->stretch == stretch && old->stretch == stretch)
            slot = next_slot(slot);
        if (old->stretch == stretch)
            xc_copy((uint32_t *)slot, (const uint32_t *)old, sizeof *slot / 4);
    }
    return true;
}

static void touch(uint32_t word, uint8_t bytes, uint8_t how, uint32_t pc)
{
    uint8_t core = (uint8_t)xc_core_id(), known = 0;
    if (used >= capacity / 2 && !grow()) {
        is_full = true;
        xc_report((xc_note){XC_NOTE_FULL, pc, {0}}, NULL);
        return;
    }
    access *slot = first_slot(word);
    for (; slot->stretch == stretch; slot = next_slot(slot)) {
        if (slot->word != word)
            continue;
        /* A later core conflicts with the first access of a kind, if it does with any. */
        known |= slot->how == how ? slot->bytes : 0;
        uint8_t shared = slot->bytes & bytes;
        if (slot->core != core && shared && ((slot->how | how) & WRITE) && !(slot->how & how & LOCKED)) {
            uint32_t address = word * 4 + (shared & 1 ? 0 : shared & 2 ? 1 : shared & 4 ? 2 : 3);
            xc_report((xc_note){XC_NOTE_RACE, pc, {address, core, how & WRITE, slot->pc, slot->core, slot->how & WRITE}}, NULL);
        }
    }
    if (bytes & ~known) {
        *slot = (access){word, pc, stretch, core, how, bytes};
        used++;
    }
}

static void check(uintptr_t address, size_t bytes, unsigned how, uintptr_t pc)
{
    if (xc_team_size() == 1)
        return;
    for (uintptr_t end = address + bytes; address < end && !is_full;) {
        unsigned skip = address % 4, count = end - address < 4 - skip ? (unsigned)(end - address) : 4 - skip;
        touch((uint32_t)(address / 4), (uint8_t)(((1u << count) - 1) << skip), (uint8_t)(how | (is_locked ? LOCKED : 0)), (uint32_t)pc);
        address += count;
    }
}

void xc_check(uintptr_t address, size_t bytes, bool is_write, uintptr_t pc)
{
    check(address, bytes, is_write, pc);
}

void __tsan_init(void) {}

/* GCC before 11 cannot leave these calls out. */
void __tsan_func_entry(void *caller)
{
    (void)caller;
}

void __tsan_func_exit(void) {}

#define HOOKS(size)                                                                                                    \
    void __tsan_read##size(void *address) { check((uintptr_t)address, size, 0, XC_CALLER()); }                         \
    void __tsan_write##size(void *address) { check((uintptr_t)address, size, WRITE, XC_CALLER()); }                    \
    void __tsan_unaligned_read##size(void *address) { check((uintptr_t)address, size, 0, XC_CALLER()); }               \
    void __tsan_unaligned_write##size(void *address) { check((uintptr_t)address, size, WRITE, XC_CALLER()); }

HOOKS(1)
HOOKS(2)
HOOKS(4)
HOOKS(8)
HOOKS(16)

/* C++ calls this before a constructor or a destructor stores an object's table of virtual functions. */
void __tsan_vptr_update(void **address, void *table)
{
    if (*address != table)
        check((uintptr_t)address, sizeof table, WRITE, XC_CALLER());
}

void __tsan_read_range(void *address, size_t bytes)
{
    check((uintptr_t)address, bytes, 0, XC_CALLER());
}

void __tsan_write_range(void *address, size_t bytes)
{
    check((uintptr_t)address, bytes, WRITE, XC_CALLER());
}

/* An atomic operation counts as one in a critical section. No other core runs meanwhile. */
#define UPDATE(bits, name, result)                                                                                     \
    uint##bits##_t __tsan_atomic##bits##_##name(volatile void *address, uint##bits##_t value, int order)               \
    {                                                                                                                  \
        uint##bits##_t old = *(volatile uint##bits##_t *)address;                                                      \
        (void)order;                                                                                                   \
        check((uintptr_t)address, bits / 8, WRITE | LOCKED, XC_CALLER());                                              \
        *(volatile uint##bits##_t *)address = (uint##bits##_t)(result);                                                \
        return old;                                                                                                    \
    }
#define COMPARE(bits, name)                                                                                            \
    bool __tsan_atomic##bits##_##name(volatile void *address, void *expected, uint##bits##_t value, int order, int other) \
    {                                                                                                                  \
        volatile uint##bits##_t *at = address, *wanted = expected;                                                     \
        bool is_equal = *at == *wanted;                                                                                \
        (void)order, (void)other;                                                                                      \
        check((uintptr_t)address, bits / 8, WRITE | LOCKED, XC_CALLER());                                              \
        *(is_equal ? at : wanted) = is_equal ? value : *at;                                                            \
        return is_equal;                                                                                               \
    }
#define COMPARE_AND_GIVE(bits)                                                                                         \
    uint##bits##_t __tsan_atomic##bits##_compare_exchange_val(volatile void *address, uint##bits##_t expected,         \
                                                              uint##bits##_t value, int order, int other)              \
    {                                                                                                                  \
        volatile uint##bits##_t *at = address;                                                                         \
        uint##bits##_t old = *at;                                                                                      \
        (void)order, (void)other;                                                                                      \
        check((uintptr_t)address, bits / 8, WRITE | LOCKED, XC_CALLER());                                              \
        *at = old == expected ? value : old;                                                                           \
        return old;                                                                                                    \
    }
#define ATOMICS(bits)                                                                                                  \
    uint##bits##_t __tsan_atomic##bits##_load(const volatile void *address, int order)                                 \
    {                                                                                                                  \
        (void)order;                                                                                                   \
        check((uintptr_t)address, bits / 8, LOCKED, XC_CALLER());                                                      \
        return *(const volatile uint##bits##_t *)address;                                                              \
    }                                                                                                                  \
    UPDATE(bits, store, value)                                                                                         \
    UPDATE(bits, exchange, value)                                                                                      \
    UPDATE(bits, fetch_add, old + value)                                                                               \
    UPDATE(bits, fetch_sub, old - value)                                                                               \
    UPDATE(bits, fetch_and, old & value)                                                                               \
    UPDATE(bits, fetch_or, old | value)                                                                                \
    UPDATE(bits, fetch_xor, old ^ value)                                                                               \
    UPDATE(bits, fetch_nand, ~(old & value))                                                                           \
    COMPARE_AND_GIVE(bits)                                                                                             \
    COMPARE(bits, compare_exchange_strong)                                                                             \
    COMPARE(bits, compare_exchange_weak)

ATOMICS(8)
ATOMICS(16)
ATOMICS(32)
ATOMICS(64)

void __tsan_atomic_thread_fence(int order)
{
    (void)order;
}

void __tsan_atomic_signal_fence(int order)
{
    (void)order;
}
