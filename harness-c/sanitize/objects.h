/* Finds the object that an access is meant for. Only stacks have shadow memory, which the compiler writes. Everything
 * else is looked up in tables, which are exact to the byte and small enough for a board.
 *
 * access.c uses this file on the target. The observer uses it within QEMU, on the target's own tables. */
#ifndef XC_OBJECTS_H
#define XC_OBJECTS_H

#include "tables.h"

/* The compiler marks the red zones at both ends of a frame with these bytes. */
enum { XC_LOWEST_RED_ZONE = (int8_t)0xf1, XC_HIGHEST_RED_ZONE = (int8_t)0xf3 };

typedef struct {
    uint32_t kind, index;
    bool is_input;
    xc_address start, end, name;
} xc_found;

static inline bool xc_is_in(xc_address address, xc_span span)
{
    return address >= span.start && address < span.end;
}

static inline int8_t xc_shadow(const xc_memory_map *map, xc_address address)
{
    return *XC_AT(int8_t, (address >> 3) + map->shadow_offset);
}

static inline bool xc_is_poisoned(const xc_memory_map *map, xc_address address)
{
    int8_t shadow = xc_shadow(map, address);
    return shadow && (int8_t)(address & 7) >= shadow;
}

/* Finds the local variable that a poisoned byte is nearest to. */
static inline void xc_find_local(const xc_memory_map *map, xc_address address, xc_span stack, xc_found *found)
{
    int8_t shadow = xc_shadow(map, address);
    xc_address near = address;
    for (xc_address step = 1; xc_is_poisoned(map, near) && step < 1024; step++) {
        bool has_lower = shadow != XC_LOWEST_RED_ZONE && xc_is_in(address - step, stack);
        if (has_lower && !xc_is_poisoned(map, address - step))
            near = address - step;
        else if (shadow != XC_HIGHEST_RED_ZONE && xc_is_in(address + step, stack))
            near = address + step;
    }
    found->kind = XC_OBJECT_LOCAL;
    for (found->start = near; found->start > stack.start && !xc_is_poisoned(map, found->start - 1);)
        found->start--;
    for (found->end = near; found->end < stack.end && !xc_is_poisoned(map, found->end);)
        found->end++;
}

static inline xc_address xc_distance(xc_address address, xc_address start, xc_address end)
{
    return address < start ? start - address : address >= end ? address - end + 1 : 0;
}

/* Finds the nearest argument in the same memory. Of aliased arguments that hold all of the access, one that may be
 * written wins. */
static inline void xc_find_argument(const xc_memory_map *map, xc_address address, xc_address bytes, xc_found *found)
{
    xc_address least = (xc_address)-1;
    for (uint32_t i = 0; i < map->extent_count; i++) {
        const xc_extent *extent = XC_AT(xc_extent, map->extents + i * sizeof *extent);
        xc_span arena = extent->place & XC_PLACE_L1 ? map->l1 : map->arguments;
        if (!xc_is_in(address, arena))
            continue;
        xc_address start = arena.start + (extent->place & ~XC_PLACE_L1), end = start + extent->bytes;
        xc_address off = xc_distance(address, start, end) + xc_distance(address + bytes - 1, start, end);
        if (off < least || (off == 0 && found->is_input)) {
            least = off;
            found->kind = XC_OBJECT_ARGUMENT;
            found->index = extent->argument & ~XC_EXTENT_IS_INPUT;
            found->is_input = extent->argument & XC_EXTENT_IS_INPUT;
            found->start = start;
            found->end = end;
        }
    }
}

static inline bool xc_find_chunk(const xc_memory_map *map, xc_address address, xc_found *found)
{
    uint32_t count = *XC_AT(uint32_t, map->chunk_count);
    for (uint32_t i = 0; i < count; i++) {
        const xc_chunk *chunk = XC_AT(xc_chunk, map->chunks + i * sizeof *chunk);
        if (address + chunk->padding >= chunk->start && address < chunk->end + chunk->padding) {
            found->kind = (chunk->is_l1 ? XC_OBJECT_L1 : XC_OBJECT_HEAP) | (chunk->is_freed ? XC_OBJECT_FREED : 0);
            found->start = chunk->start;
            found->end = chunk->end;
            return true;
        }
    }
    return false;
}

static inline bool xc_find_global(const xc_memory_map *map, xc_address address, xc_found *found)
{
    for (uint32_t unit = 0; unit < map->unit_count; unit++) {
        xc_span globals = *XC_AT(xc_span, map->units + unit * sizeof globals);
        for (xc_address at = globals.start; at < globals.end; at += sizeof(xc_global)) {
            const xc_global *global = XC_AT(xc_global, at);
            if (address - global->start < global->bytes_with_padding) {
                found->kind = XC_OBJECT_GLOBAL;
                found->start = global->start;
                found->end = global->start + global->bytes;
                found->name = global->name;
                return true;
            }
        }
    }
    return false;
}

static inline const xc_span *xc_stack_of(const xc_memory_map *map, xc_address address)
{
    for (uint32_t core = 0; core < map->cores && core < XC_MAX_CORES; core++)
        if (xc_is_in(address, map->stacks[core]))
            return &map->stacks[core];
    return NULL;
}

/* Gives false in memory that has no objects, and on a stack unless the access touches a red zone. */
static inline bool xc_find(const xc_memory_map *map, xc_address address, xc_address bytes, xc_found *found)
{
    found->kind = XC_OBJECT_NONE;
    found->index = found->start = found->end = found->name = 0;
    found->is_input = false;
    const xc_span *stack = xc_stack_of(map, address);
    if (stack) {
        for (xc_address at = address; at - address < bytes && at < stack->end; at++)
            if (xc_is_poisoned(map, at)) {
                xc_find_local(map, at, *stack, found);
                return true;
            }
        return false;
    }
    if (xc_find_chunk(map, address, found))
        return true;
    if (xc_is_in(address, map->arguments) || xc_is_in(address, map->l1)) {
        xc_find_argument(map, address, bytes, found);
        return true;
    }
    return xc_find_global(map, address, found);
}

static inline bool xc_is_within(xc_address address, xc_address bytes, const xc_found *found)
{
    if (found->kind & XC_OBJECT_FREED)
        return false;
    return address >= found->start && address <= found->end && bytes <= found->end - address;
}

/* Whether the object stays where it is until the case ends. */
static inline bool xc_is_lasting(const xc_found *found)
{
    return found->kind == XC_OBJECT_ARGUMENT || found->kind == XC_OBJECT_GLOBAL;
}

static inline xc_note xc_access_note(xc_address pc, xc_address address, xc_address bytes, bool is_write,
                                     const xc_found *found)
{
    uint32_t offset = (uint32_t)(address - found->start), size = (uint32_t)(found->end - found->start);
    uint32_t kind = found->kind, index = found->index;
    return (xc_note){XC_NOTE_ACCESS, (uint32_t)pc, {kind, index, offset, size, (uint32_t)bytes, is_write}};
}

#endif
