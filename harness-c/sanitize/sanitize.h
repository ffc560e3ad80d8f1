/* The run time of the sanitizers. It only reports: the runner decides what a note means for the verdict. */
#ifndef XC_SANITIZE_H
#define XC_SANITIZE_H

#include "harness.h"

/* The other side is xtask/src/sanitize/notes.rs. */
enum xc_note_kind {
    XC_NOTE_ACCESS = 1, /* object, its index, offset, its size, bytes, is a write; a global's name */
    XC_NOTE_OPERATION,  /* operation and type, line, both words of the left and the right operand; the file */
    XC_NOTE_RACE,       /* address, core, is a write, the other's pc, core, is a write */
    XC_NOTE_ABI,        /* the register's place in an xc_context */
    XC_NOTE_FULL,       /* too little memory to go on looking for races */
    XC_NOTE_BAD_FREE,
};

enum xc_object { XC_OBJECT_ARGUMENT, XC_OBJECT_L1, XC_OBJECT_HEAP, XC_OBJECT_GLOBAL, XC_OBJECT_LOCAL, XC_OBJECT_NONE };
enum { XC_OBJECT_FREED = 8 };

typedef struct {
    uint32_t kind, pc, values[6];
} xc_note;

/* Sends it, unless this case has sent one of its kind from the same pc. */
void xc_report(xc_note note, const char *text);

/* An allocation, with the padding on both sides. */
typedef struct {
    uintptr_t start, end, padding;
    bool is_l1, is_freed;
} xc_chunk;

extern xc_chunk xc_chunks[];
extern unsigned xc_chunk_count;

/* access.c or race.c */
void xc_check(uintptr_t address, size_t bytes, bool is_write, uintptr_t pc);
void xc_check_reset(void);

#endif
