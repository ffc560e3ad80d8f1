/* Notes how far the loads and stores outside the harness reach around each array. An access belongs to the nearest
 * array, so the job must lay its arrays far apart. */
#include <stdlib.h>

#include "observer.h"

#include "protocol.h"

/* Some bytes, from the start of their array. An empty range has no start. */
typedef struct {
    int32_t start, end;
} range;

enum { READS_FIRST = 1, READS_BACK = 2, WRITES_IN_CALL = 4 };

typedef struct {
    struct {
        uint32_t argument, flags;
        range read, written;
    } seen;
    xc_address start;
    uint32_t bytes;
    bool *is_written; /* for each byte */
} array;

static array *arrays;
static uint32_t array_count;
static xc_address arena_start, arena_used;

void xc_footprints_start_case(void)
{
    while (array_count)
        free(arrays[--array_count].is_written);
    free(arrays);
    const xc_job *job = XC_AT(xc_job, xc_options.xc_case);
    xc_address extents = *XC_AT(xc_address, xc_options.xc_extents);
    arena_start = *XC_AT(xc_address, xc_options.xc_arena);
    arena_used = job->main_used;
    arrays = xc_allocate((job->extents + 1) * sizeof *arrays);
    for (; array_count < job->extents; array_count++) {
        const xc_extent *extent = XC_AT(xc_extent, extents + array_count * sizeof(xc_extent));
        array *fresh = &arrays[array_count];
        fresh->seen.argument = extent->argument & ~XC_EXTENT_IS_INPUT;
        fresh->start = arena_start + extent->place;
        fresh->bytes = extent->bytes;
        fresh->is_written = xc_allocate(extent->bytes + 1);
    }
}

static uint32_t distance(const array *to, xc_address address)
{
    if (address < to->start)
        return to->start - address;
    return address - to->start < to->bytes ? 0 : address - to->start - to->bytes + 1;
}

static void widen(range *seen, int32_t start, int32_t end)
{
    bool is_empty = seen->start == seen->end;
    seen->start = is_empty || start < seen->start ? start : seen->start;
    seen->end = is_empty || end > seen->end ? end : seen->end;
}

static void note(unsigned core, uint32_t access, uint64_t wide_address, void *data)
{
    (void)core, (void)data;
    xc_address address = (xc_address)wide_address;
    if (!xc_is_in_case || !array_count || address - arena_start >= arena_used)
        return;
    array *nearest = arrays;
    for (array *other = arrays + 1; other < arrays + array_count; other++)
        if (distance(other, address) < distance(nearest, address))
            nearest = other;

    int32_t start = (int32_t)(address - nearest->start), end = start + (1 << qemu_plugin_mem_size_shift(access));
    bool is_write = qemu_plugin_mem_is_store(access);
    widen(is_write ? &nearest->seen.written : &nearest->seen.read, start, end);
    if (is_write && !*XC_AT(bool, xc_options.xc_in_setup))
        nearest->seen.flags |= WRITES_IN_CALL;
    for (int32_t at = start < 0 ? 0 : start; at < end && at < (int32_t)nearest->bytes; at++) {
        if (is_write)
            nearest->is_written[at] = true;
        else
            nearest->seen.flags |= nearest->is_written[at] ? READS_BACK : READS_FIRST;
    }
}

void xc_footprints_watch(struct qemu_plugin_insn *instruction)
{
    qemu_plugin_register_vcpu_mem_cb(instruction, note, QEMU_NO_REGISTERS, QEMU_LOADS_AND_STORES, NULL);
}

void xc_footprints_end_case(void)
{
    xc_message_start(XC_MESSAGE_FOOTPRINTS);
    for (uint32_t i = 0; i < array_count; i++)
        xc_message_add(&arrays[i].seen, sizeof arrays[i].seen);
    xc_message_send();
}
