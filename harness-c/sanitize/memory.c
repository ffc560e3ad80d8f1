/* Allocations with padding and a quarantine, and checked copies. The linker sends the calls here, with --wrap. */
#include <errno.h>

#include "sanitize.h"

enum { MOST_CHUNKS = 128, PADDING = 32 };

XC_STATE xc_chunk xc_chunks[MOST_CHUNKS];
XC_STATE uint32_t xc_chunk_count;
XC_STATE volatile uint32_t xc_library_task;

void *__real_malloc(size_t bytes), __real_free(void *memory), *__real_realloc(void *memory, size_t bytes);
void *__real_xc_l1_alloc(size_t bytes), __real_xc_l1_free(void *memory);
void *__real_memalign(size_t alignment, size_t bytes);
void *__real_memcpy(void *to, const void *from, size_t bytes);
void *__real_memmove(void *to, const void *from, size_t bytes);
void *__real_memset(void *to, int byte, size_t bytes);

/* Tells the observer what the C library does from now on. Gives the task to go back to. */
static uint32_t start_task(enum xc_library_task task)
{
    uint32_t outer = xc_library_task;
    if (outer == XC_LIBRARY_IDLE)
        xc_library_task = task;
    return outer;
}

/* An alignment of 0 asks for the usual one. */
static void *acquire(size_t bytes, size_t alignment, bool is_l1)
{
    uint32_t outer = start_task(XC_LIBRARY_ALLOCATES);
    void *memory;
    if (is_l1)
        memory = __real_xc_l1_alloc(bytes);
    else
        memory = alignment ? __real_memalign(alignment, bytes) : __real_malloc(bytes);
    xc_library_task = outer;
    return memory;
}

static void release(void *memory, bool is_l1)
{
    uint32_t outer = start_task(XC_LIBRARY_ALLOCATES);
    if (is_l1)
        __real_xc_l1_free(memory);
    else
        __real_free(memory);
    xc_library_task = outer;
}

static void end_quarantine(void)
{
    unsigned kept = 0;
    for (xc_chunk *chunk = xc_chunks; chunk < xc_chunks + xc_chunk_count; chunk++)
        if (chunk->is_freed)
            release((void *)(chunk->start - chunk->padding), chunk->is_l1);
        else
            xc_copy((uint32_t *)&xc_chunks[kept++], (const uint32_t *)chunk, sizeof *chunk / 4);
    xc_chunk_count = kept;
}

/* What fits without a sanitizer fits with one: when memory is short, the quarantine and then the padding go. */
static void *allocate(size_t bytes, size_t alignment, bool is_l1)
{
    char *memory = NULL;
    size_t full_padding = alignment > PADDING ? alignment : PADDING, padding = 0;
    for (unsigned attempt = 0; attempt < 3 && !memory && bytes < 1u << 30; attempt++) {
        padding = attempt < 2 ? full_padding : 0;
        if (attempt || xc_chunk_count == MOST_CHUNKS)
            end_quarantine();
        padding = xc_chunk_count < MOST_CHUNKS ? padding : 0;
        memory = acquire(bytes + 2 * padding, alignment, is_l1);
    }
    if (!memory || xc_chunk_count == MOST_CHUNKS)
        return memory;
    xc_chunk *chunk = &xc_chunks[xc_chunk_count++];
    chunk->start = (uintptr_t)memory + padding;
    chunk->end = chunk->start + bytes;
    chunk->padding = padding;
    chunk->is_l1 = is_l1;
    chunk->is_freed = false;
    return memory + padding;
}

static xc_chunk *find(void *memory)
{
    for (xc_chunk *chunk = xc_chunks; chunk < xc_chunks + xc_chunk_count; chunk++)
        if (chunk->start == (uintptr_t)memory)
            return chunk;
    return NULL;
}

static void give_back(void *memory, bool is_l1, uintptr_t pc)
{
    xc_chunk *chunk = find(memory);
    if (!chunk)
        release(memory, is_l1);
    else if (XC_ACCESS && (chunk->is_freed || chunk->is_l1 != is_l1))
        xc_report((xc_note){XC_NOTE_BAD_FREE, (uint32_t)pc, {0}}, NULL);
    else
        chunk->is_freed = true;
}

/* The C library's memalign() may call malloc(), and then looks at what lies before the memory that it gets. */
void *__wrap_malloc(size_t bytes)
{
    if (xc_library_task == XC_LIBRARY_ALLOCATES)
        return __real_malloc(bytes);
    return allocate(bytes, 0, false);
}

void *__wrap_calloc(size_t count, size_t size)
{
    void *memory = size && count > SIZE_MAX / size ? NULL : allocate(count * size, 0, false);
    return memory ? __real_memset(memory, 0, count * size) : NULL;
}

void *__wrap_realloc(void *old, size_t bytes)
{
    const xc_chunk *chunk = find(old);
    if (old && !chunk)
        return __real_realloc(old, bytes);
    size_t had = chunk ? chunk->end - chunk->start : 0;
    void *memory = allocate(bytes, 0, false);
    if (memory && old) {
        __real_memcpy(memory, old, had < bytes ? had : bytes);
        give_back(old, false, XC_CALLER());
    }
    return memory;
}

void *__wrap_memalign(size_t alignment, size_t bytes)
{
    return alignment < 1u << 30 ? allocate(bytes, alignment, false) : NULL;
}

void *__wrap_aligned_alloc(size_t alignment, size_t bytes)
{
    return __wrap_memalign(alignment, bytes);
}

int __wrap_posix_memalign(void **result, size_t alignment, size_t bytes)
{
    if (alignment < sizeof(void *) || alignment & (alignment - 1))
        return EINVAL;
    void *memory = __wrap_memalign(alignment, bytes);
    if (!memory)
        return ENOMEM;
    *result = memory;
    return 0;
}

void __wrap_free(void *memory)
{
    give_back(memory, false, XC_CALLER());
}

void *__wrap_xc_l1_alloc(size_t bytes)
{
    return allocate(bytes, 0, true);
}

void __wrap_xc_l1_free(void *memory)
{
    give_back(memory, true, XC_CALLER());
}

static void *checked_copy(void *(*copy)(void *, const void *, size_t), void *to, const void *from, size_t bytes,
                          uintptr_t pc)
{
    xc_check((uintptr_t)from, bytes, false, pc);
    xc_check((uintptr_t)to, bytes, true, pc);
    uint32_t outer = start_task(XC_LIBRARY_COPIES);
    void *result = copy(to, from, bytes);
    xc_library_task = outer;
    return result;
}

void *__wrap_memcpy(void *to, const void *from, size_t bytes)
{
    return checked_copy(__real_memcpy, to, from, bytes, XC_CALLER());
}

void *__wrap_memmove(void *to, const void *from, size_t bytes)
{
    return checked_copy(__real_memmove, to, from, bytes, XC_CALLER());
}

void *__wrap_memset(void *to, int byte, size_t bytes)
{
    xc_check((uintptr_t)to, bytes, true, XC_CALLER());
    return __real_memset(to, byte, bytes);
}

/* clang calls these for the copies that it makes by itself, such as that of a struct. */
#define COPIES_OF(sanitizer)                                                                                           \
    void *__##sanitizer##_memcpy(void *, const void *, size_t) __attribute__((alias("__wrap_memcpy")));                \
    void *__##sanitizer##_memmove(void *, const void *, size_t) __attribute__((alias("__wrap_memmove")));              \
    void *__##sanitizer##_memset(void *, int, size_t) __attribute__((alias("__wrap_memset")));

COPIES_OF(asan)
COPIES_OF(tsan)
