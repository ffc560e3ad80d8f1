/* The calls of -fsanitize=kernel-address. Only stacks have shadow memory, which the compiler writes. Everything else is
 * looked up in tables, which are exact to the byte and small enough for a board. */
#include "sanitize.h"

enum { MOST_UNITS = 256, RECENT = 4 };

/* As GCC lays it out. */
typedef struct {
    uintptr_t start, bytes, bytes_with_padding;
    const char *name;
    uintptr_t unused[4];
} global;

typedef struct {
    uintptr_t start, end;
} span;

typedef struct {
    uint32_t kind, index;
    uintptr_t start, end;
    const char *name;
} object;

static XC_STATE struct {
    const global *first, *last;
} units[MOST_UNITS];
static XC_STATE unsigned unit_count, next_recent;

/* Objects that were just used, and that cannot go away. */
static XC_STATE span recent[RECENT];

void __asan_register_globals(const global *globals, size_t count)
{
    if (unit_count < MOST_UNITS) {
        units[unit_count].first = globals;
        units[unit_count++].last = globals + count;
    }
}

void __asan_unregister_globals(void) {}
void __asan_handle_no_return(void) {}

static int8_t *shadow(uintptr_t address)
{
    return (int8_t *)((address >> 3) + XC_SHADOW_OFFSET);
}

/* The part of a stack whose shadow may be stale: frames that were left by a switch of context. */
void xc_check_reset(void)
{
    for (unsigned core = 0; core < xc_case.cores; core++) {
        uintptr_t start = (uintptr_t)xc_stacks[core].start, end = (uintptr_t)xc_stacks[core].end;
        start = !XC_STACKS_PAINTED ? end - 65536 : start;
        xc_fill((uint32_t *)((uintptr_t)shadow(start) & ~(uintptr_t)3), (uint32_t *)shadow(end + 24), 0);
    }
    for (unsigned i = 0; i < RECENT; i++)
        recent[i].start = recent[i].end = 0;
}

static bool is_in(uintptr_t address, const void *start, const void *end)
{
    return address >= (uintptr_t)start && address < (uintptr_t)end;
}

static bool is_poisoned(uintptr_t address)
{
    return *shadow(address) && (int8_t)(address & 7) >= *shadow(address);
}

/* The local variable that a poisoned byte is nearest to. */
static void find_local(uintptr_t address, xc_range stack, object *found)
{
    uintptr_t near = address;
    for (uintptr_t step = 1; is_poisoned(near) && step < 1024; step++) {
        /* Below a frame's first red zone lies no variable. */
        bool has_lower = *shadow(address) != (int8_t)0xf1 && is_in(address - step, stack.start, stack.end);
        if (has_lower && !is_poisoned(address - step))
            near = address - step;
        else if (*shadow(address) != (int8_t)0xf3 && is_in(address + step, stack.start, stack.end))
            near = address + step;
    }
    found->kind = XC_OBJECT_LOCAL;
    for (found->start = near; found->start > (uintptr_t)stack.start && !is_poisoned(found->start - 1);)
        found->start--;
    for (found->end = near; found->end < (uintptr_t)stack.end && !is_poisoned(found->end);)
        found->end++;
}

static uintptr_t distance(uintptr_t address, uintptr_t start, uintptr_t end)
{
    return address < start ? start - address : address >= end ? address - end + 1 : 0;
}

/* Finds the object that the access is meant for. Gives false in memory that has none. */
static bool find(uintptr_t address, size_t bytes, object *found)
{
    for (unsigned core = 0; core < xc_case.cores; core++) {
        if (!is_in(address, xc_stacks[core].start, xc_stacks[core].end))
            continue;
        for (uintptr_t at = address; at - address < bytes && at < (uintptr_t)xc_stacks[core].end; at++)
            if (is_poisoned(at))
                return find_local(at, xc_stacks[core], found), true;
        return false;
    }
    for (const xc_chunk *chunk = xc_chunks; chunk < xc_chunks + xc_chunk_count; chunk++)
        if (address + chunk->padding >= chunk->start && address < chunk->end + chunk->padding) {
            found->kind = (chunk->is_l1 ? XC_OBJECT_L1 : XC_OBJECT_HEAP) | (chunk->is_freed ? XC_OBJECT_FREED : 0);
            found->start = chunk->start;
            found->end = chunk->end;
            return true;
        }
    if (is_in(address, xc_arena.start, (char *)xc_arena.start + xc_case.main_used) || is_in(address, xc_l1.start, xc_l1.end)) {
        uintptr_t least = UINTPTR_MAX;
        for (const xc_extent *extent = xc_extents; extent < xc_extents + xc_case.extents; extent++) {
            uintptr_t start = (uintptr_t)xc_locate(extent->place), end = start + extent->bytes;
            /* Of aliased arguments, one that holds all of the access wins. */
            uintptr_t off = distance(address, start, end) + distance(address + bytes - 1, start, end);
            if (off < least) {
                least = off;
                found->kind = XC_OBJECT_ARGUMENT;
                found->index = extent->argument;
                found->start = start;
                found->end = end;
            }
        }
        return true;
    }
    for (unsigned unit = 0; unit < unit_count; unit++)
        for (const global *one = units[unit].first; one < units[unit].last; one++)
            if (address - one->start < one->bytes_with_padding) {
                found->kind = XC_OBJECT_GLOBAL;
                found->start = one->start;
                found->end = one->start + one->bytes;
                found->name = one->name;
                return true;
            }
    return false;
}

static __attribute__((noinline)) void look_up(uintptr_t address, size_t bytes, bool is_write, uintptr_t pc)
{
    object found;
    found.kind = XC_OBJECT_NONE;
    found.index = found.start = found.end = 0;
    found.name = NULL;
    if (!bytes || !find(address, bytes, &found))
        return;
    if (address < found.start || address > found.end || bytes > found.end - address || found.kind & XC_OBJECT_FREED) {
        uint32_t offset = (uint32_t)(address - found.start), size = (uint32_t)(found.end - found.start);
        xc_report((xc_note){XC_NOTE_ACCESS, (uint32_t)pc, {found.kind, found.index, offset, size, (uint32_t)bytes, is_write}}, found.name);
    } else if (found.kind == XC_OBJECT_ARGUMENT || found.kind == XC_OBJECT_GLOBAL) {
        recent[next_recent++ % RECENT] = (span){found.start, found.end};
    }
}

static inline __attribute__((always_inline)) void check(uintptr_t address, size_t bytes, bool is_write, uintptr_t pc)
{
#pragma GCC unroll 4
    for (unsigned i = 0; i < RECENT; i++)
        if (address >= recent[i].start && address < recent[i].end && bytes <= recent[i].end - address)
            return;
    look_up(address, bytes, is_write, pc);
}

void xc_check(uintptr_t address, size_t bytes, bool is_write, uintptr_t pc)
{
    check(address, bytes, is_write, pc);
}

#define HOOKS(size)                                                                                                    \
    void __asan_load##size##_noabort(void *address) { check((uintptr_t)address, size, false, XC_CALLER()); }           \
    void __asan_store##size##_noabort(void *address) { check((uintptr_t)address, size, true, XC_CALLER()); }

HOOKS(1)
HOOKS(2)
HOOKS(4)
HOOKS(8)
HOOKS(16)

void __asan_loadN_noabort(void *address, size_t bytes)
{
    check((uintptr_t)address, bytes, false, XC_CALLER());
}

void __asan_storeN_noabort(void *address, size_t bytes)
{
    check((uintptr_t)address, bytes, true, XC_CALLER());
}
