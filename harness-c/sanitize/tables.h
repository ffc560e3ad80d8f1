/* The sanitizers' notes, and the tables that say what lies where. The observer reads these from within QEMU, so it
 * defines xc_address and XC_AT in its own way. */
#ifndef XC_TABLES_H
#define XC_TABLES_H

#include <crosscheck.h>
#include <stdbool.h>

#include "protocol.h"

#ifndef XC_AT
typedef uintptr_t xc_address;
/* A pointer to what the target holds at an address. */
#define XC_AT(type, address) ((const type *)(address))
#endif

/* The other side is xtask/src/sanitize/notes.rs. */
enum xc_note_kind {
    XC_NOTE_ACCESS = 1, /* object, its index, offset, its size, bytes, is a write; a global's name */
    XC_NOTE_OPERATION,  /* operation and type, line, both words of the left and the right operand; the file */
    XC_NOTE_RACE,       /* address, core, is a write, the other's pc, core, is a write */
    XC_NOTE_ABI,        /* the register's place in an xc_context, or 0 and an xc_return_form */
    XC_NOTE_FULL,       /* too little memory to go on looking for races */
    XC_NOTE_BAD_FREE,
};

enum xc_object {
    XC_OBJECT_ARGUMENT,
    XC_OBJECT_L1,
    XC_OBJECT_HEAP,
    XC_OBJECT_GLOBAL,
    XC_OBJECT_LOCAL,
    XC_OBJECT_NONE,  /* L1 that is not allocated */
    XC_OBJECT_INPUT, /* an argument that holds the access, and may not be written */
    XC_OBJECT_FAR,   /* memory that is not the kernel's; the offset is the address */
};
enum { XC_OBJECT_FREED = 8 };

typedef struct {
    uint32_t kind, pc, values[6];
} xc_note;

typedef struct {
    xc_address start, end;
} xc_span;

/* An allocation, with the padding on both sides. */
typedef struct {
    xc_address start, end, padding;
    bool is_l1, is_freed;
} xc_chunk;

/* A global variable, as the compiler describes it. */
typedef struct {
    xc_address start, bytes, bytes_with_padding, name, unused[4];
} xc_global;

/* What the C library is doing for memory.c. */
enum xc_library_task { XC_LIBRARY_IDLE, XC_LIBRARY_ALLOCATES, XC_LIBRARY_COPIES };

/* Where a case's objects lie. A value that changes during the case is given by its address. */
typedef struct {
    uint32_t cores, extent_count, unit_count;
    xc_span stacks[XC_MAX_CORES];
    xc_span arguments; /* the part of the arena that holds buffers and guards */
    xc_span l1;
    xc_address shadow_offset;
    xc_address extents;      /* an xc_extent for each array */
    xc_address units;        /* an xc_span of xc_globals for each source */
    xc_address chunks;       /* the xc_chunks */
    xc_address chunk_count;  /* a uint32_t */
    xc_address heap_end;     /* an xc_address; the heap starts behind the arguments */
    xc_address library_task; /* a uint32_t that holds an xc_library_task */
} xc_memory_map;

#endif
