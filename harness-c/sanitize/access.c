/* The calls of -fsanitize=kernel-address. */
#include "objects.h"
#include "sanitize.h"

enum { MOST_UNITS = 256, RECENT = 4, SITES = 64, ALLOCA_RED_ZONE = 32 };

/* The observer finds the map by this name. */
XC_STATE xc_memory_map xc_map;

static XC_STATE xc_span units[MOST_UNITS];

/* Lasting objects that were just used: by any code, and by the calls whose addresses share a slot. */
static XC_STATE xc_span recent[RECENT], by_site[SITES];
static XC_STATE unsigned next_recent;

void __asan_register_globals(const xc_global *globals, size_t count)
{
    if (xc_map.unit_count < MOST_UNITS)
        units[xc_map.unit_count++] = (xc_span){(uintptr_t)globals, (uintptr_t)(globals + count)};
}

void __asan_init(void) {}
void __asan_unregister_globals(void) {}
void __asan_handle_no_return(void) {}
void __asan_before_dynamic_init(void) {}
void __asan_after_dynamic_init(void) {}

static uintptr_t shadow(uintptr_t address)
{
    return (address >> 3) + XC_SHADOW_OFFSET;
}

/* Only the stacks of a case have shadow memory, and a constructor runs on none of those. */
static void paint(uintptr_t start, uintptr_t end, int8_t mark)
{
    if (xc_stack_of(&xc_map, start) && xc_stack_of(&xc_map, end - 1))
        for (uintptr_t at = shadow(start); at < shadow(end); at++)
            *(volatile int8_t *)at = mark;
}

/* The compiler leaves room for red zones around what alloca() gives, and around an array of variable length. */
void __asan_alloca_poison(uintptr_t start, size_t bytes)
{
    uintptr_t end = start + bytes, last_word = end & ~(uintptr_t)7;
    uintptr_t padded_end = (end + ALLOCA_RED_ZONE - 1) & ~(uintptr_t)(ALLOCA_RED_ZONE - 1);
    paint(start - ALLOCA_RED_ZONE, start, XC_LOWEST_RED_ZONE);
    paint(last_word, padded_end + ALLOCA_RED_ZONE, XC_HIGHEST_RED_ZONE);
    if (end != last_word)
        paint(last_word, last_word + 8, (int8_t)(end - last_word));
}

void __asan_allocas_unpoison(uintptr_t lowest, uintptr_t highest)
{
    paint(lowest, highest, 0);
}

/* clang calls these for a long run of equal shadow bytes. */
#define SET_SHADOW(mark)                                                                                               \
    void __asan_set_shadow_##mark(uintptr_t start, size_t bytes)                                                       \
    {                                                                                                                  \
        for (size_t i = 0; i < bytes; i++)                                                                             \
            ((volatile uint8_t *)start)[i] = 0x##mark;                                                                 \
    }

SET_SHADOW(00)
SET_SHADOW(f1)
SET_SHADOW(f2)
SET_SHADOW(f3)

static void draw_map(void)
{
    xc_map.cores = xc_case.cores;
    for (unsigned core = 0; core < xc_case.cores; core++)
        xc_map.stacks[core] = (xc_span){(uintptr_t)xc_stacks[core].start, (uintptr_t)xc_stacks[core].end};
    xc_map.arguments = (xc_span){(uintptr_t)xc_arena.start, (uintptr_t)xc_arena.start + xc_case.main_used};
    xc_map.l1 = (xc_span){(uintptr_t)xc_l1.start, (uintptr_t)xc_l1.end};
    xc_map.shadow_offset = XC_SHADOW_OFFSET;
    xc_map.extents = (uintptr_t)xc_extents;
    xc_map.extent_count = xc_case.extents;
    xc_map.units = (uintptr_t)units;
    xc_map.chunks = (uintptr_t)xc_chunks;
    xc_map.chunk_count = (uintptr_t)&xc_chunk_count;
    xc_map.heap_end = (uintptr_t)&xc_heap_next;
    xc_map.library_task = (uintptr_t)&xc_library_task;
}

void xc_check_reset(void)
{
    draw_map();
    /* The frames that were left by a switch of context have stale shadows. */
    for (unsigned core = 0; core < xc_case.cores; core++) {
        uintptr_t end = xc_map.stacks[core].end, start = XC_STACKS_PAINTED ? xc_map.stacks[core].start : end - 65536;
        xc_fill((uint32_t *)(shadow(start) & ~(uintptr_t)3), (uint32_t *)shadow(end + 24), 0);
    }
    xc_fill((uint32_t *)recent, (uint32_t *)(recent + RECENT), 0);
    xc_fill((uint32_t *)by_site, (uint32_t *)(by_site + SITES), 0);
}

/* This has one branch, since a simulator pays far more for a branch than for arithmetic. */
static inline __attribute__((always_inline)) bool holds(const xc_span *span, uintptr_t address, size_t bytes)
{
    uintptr_t offset = address - span->start, size = span->end - span->start;
    return (offset < size) & (bytes <= size - offset);
}

static inline __attribute__((always_inline)) xc_span *slot_of(uintptr_t pc)
{
    return &by_site[pc / 4 % SITES];
}

static __attribute__((noinline)) void look_up(uintptr_t address, size_t bytes, bool is_write, uintptr_t pc)
{
    xc_found found;
    for (unsigned i = 0; i < RECENT; i++)
        if (holds(&recent[i], address, bytes)) {
            *slot_of(pc) = recent[i];
            return;
        }
    /* Constructors run before the first case has drawn the map. */
    if (!bytes || !xc_map.cores || !xc_find(&xc_map, address, bytes, &found))
        return;
    if (!xc_is_within(address, bytes, &found))
        xc_report(xc_access_note(pc, address, bytes, is_write, &found), (const char *)found.name);
    else if (xc_is_lasting(&found))
        recent[next_recent++ % RECENT] = (xc_span){found.start, found.end};
}

static inline __attribute__((always_inline)) void check(uintptr_t address, size_t bytes, bool is_write, uintptr_t pc)
{
    if (!holds(slot_of(pc), address, bytes))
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
