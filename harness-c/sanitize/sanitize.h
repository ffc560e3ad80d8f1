/* The run time of the sanitizers. It only reports: the runner decides what a note means for the verdict. */
#ifndef XC_SANITIZE_H
#define XC_SANITIZE_H

#include "harness.h"
#include "tables.h"

/* Sends it, unless this case has sent one of its kind from the same pc. */
void xc_report(xc_note note, const char *text);

/* memory.c */
extern xc_chunk xc_chunks[];
extern uint32_t xc_chunk_count;
extern volatile uint32_t xc_library_task;

/* access.c or race.c */
void xc_check(uintptr_t address, size_t bytes, bool is_write, uintptr_t pc);
void xc_check_reset(void);

#endif
