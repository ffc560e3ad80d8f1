/* The memory that a case starts with: fresh statics, an empty heap, and the L1 that its buffers leave. */
#include "harness.h"

enum { L1_ALLOCATIONS = 64 };
/* The arena is aligned as far as any argument can ask for. */
enum { ARENA_ALIGNMENT = 64 };

extern uint32_t __start_xc_state[], __stop_xc_state[];

XC_STATE xc_range xc_arena, xc_l1, xc_statics;

static XC_STATE const uint32_t *first_statics;
XC_STATE char *xc_heap_next;
static XC_STATE char *heap_limit;

/* Offsets into L1, in rising order. */
static XC_STATE struct {
    uint32_t start, end;
} taken[L1_ALLOCATIONS];
static XC_STATE unsigned taken_count;
static XC_STATE uint32_t l1_dirty, l1_fill = ~0u;

void xc_memory_start(void)
{
    size_t words = (size_t)(xc_statics.end - xc_statics.start);
    xc_arena.start += -(uintptr_t)xc_arena.start % ARENA_ALIGNMENT / 4;
    if (words > (size_t)(xc_arena.end - xc_arena.start))
        xc_fail(XC_FAULT_JOB, 0, 0, 0, 0);
    xc_arena.end -= words;
    first_statics = xc_arena.end;
    xc_copy(xc_arena.end, xc_statics.start, words);
}

/* A hosted linker puts the harness's own state among the statics. */
static void restore_statics(void)
{
    uint32_t *start = xc_statics.start, *end = xc_statics.end, *resume = start;
    if ((uintptr_t)__start_xc_state >= (uintptr_t)start && (uintptr_t)__start_xc_state < (uintptr_t)end) {
        xc_copy(start, first_statics, (size_t)(__start_xc_state - start));
        resume = (uint32_t *)(((uintptr_t)__stop_xc_state + 3) & ~(uintptr_t)3);
    }
    xc_copy(resume, first_statics + (resume - start), (size_t)(end - resume));
}

void xc_memory_reset(uint32_t *heap_end)
{
    restore_statics();
    xc_heap_next = (char *)xc_arena.start + xc_case.main_used;
    heap_limit = (char *)heap_end;
    if (l1_fill != xc_case.fill)
        l1_dirty = xc_case.l1_bytes;
    xc_fill(xc_l1.start + xc_case.l1_used / 4, xc_l1.start + l1_dirty / 4, xc_case.fill);
    l1_fill = xc_case.fill;
    l1_dirty = xc_case.l1_used;
    taken_count = 0;
}

void *xc_heap_grow(ptrdiff_t bytes)
{
    if (bytes > heap_limit - xc_heap_next)
        return NULL;
    if (xc_case.flags & XC_JOB_IS_SANITIZED && bytes > 0) {
        uint32_t *first_word = (uint32_t *)(((uintptr_t)xc_heap_next + 3) & ~(uintptr_t)3);
        xc_fill(first_word, (uint32_t *)(xc_heap_next + bytes - 3), xc_case.fill);
    }
    xc_heap_next += bytes;
    return xc_heap_next - bytes;
}

void *xc_l1_alloc(size_t bytes)
{
    if (bytes > xc_case.l1_bytes || taken_count == L1_ALLOCATIONS)
        return NULL;
    uint32_t size = bytes ? ((uint32_t)bytes + 7) & ~7u : 8, start = xc_case.l1_used;
    unsigned at = 0;
    for (; at < taken_count && taken[at].start - start < size; at++)
        start = taken[at].end;
    if (start + size > xc_case.l1_bytes)
        return NULL;
    for (unsigned i = taken_count++; i > at; i--)
        taken[i] = taken[i - 1];
    taken[at].start = start;
    taken[at].end = start + size;
    l1_dirty = start + size > l1_dirty ? start + size : l1_dirty;
    return (char *)xc_l1.start + start;
}

void xc_l1_free(void *memory)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < taken_count; i++)
        if ((char *)xc_l1.start + taken[i].start != memory)
            taken[kept++] = taken[i];
    taken_count = kept;
}
