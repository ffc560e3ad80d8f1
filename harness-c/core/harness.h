/* The harness's parts, as they see each other. */
#ifndef XC_HARNESS_H
#define XC_HARNESS_H

#include <crosscheck.h>
#include <crosscheck_stub.h>

#include "../words/loops.h"
#include "arch.h"
#include "protocol.h"

/* Every other static is reset before each case, so that no case depends on the one before it. */
#define XC_STATE __attribute__((section("xc_state")))

#define XC_CALLER() ((uintptr_t)__builtin_return_address(0))

typedef struct {
    uint32_t *start;
    uint32_t *end;
} xc_range;

/* core/main.c */
extern xc_job xc_case;
extern uint32_t xc_tag;
extern uint64_t xc_poison; /* the job's poison in both words, so that it fills a double too */
void xc_check_rounding_mode(void);
extern const xc_extent *xc_extents;
uint32_t *xc_locate(uint32_t place);
extern volatile uint32_t xc_halted; /* set by a debugger that stopped the core, and so spoilt the counters */
_Noreturn void xc_main(void);
_Noreturn void xc_fail(enum xc_fault_kind kind, uint32_t cause, uintptr_t pc, uintptr_t address, uintptr_t caller);

/* core/record.c */
void xc_record(enum xc_record kind, const void *payload, size_t bytes);
void xc_flush(void);
void xc_console_put(char byte);
uint32_t xc_console_finish(void); /* for the observer, this call ends a case */
extern bool xc_console_muted;

/* core/memory.c */
extern xc_range xc_arena, xc_l1;
extern char *xc_heap_next;
void xc_memory_start(void);
void xc_memory_reset(uint32_t *heap_end);
void *xc_heap_grow(ptrdiff_t bytes);

/* core/stack.c */
extern xc_range xc_stacks[XC_MAX_CORES];
extern unsigned xc_stacks_used;
void xc_stacks_paint(void); /* for the observer, this call starts a case */
uint32_t xc_stacks_sweep(const xc_context *stub);
bool xc_stack_overflowed(uintptr_t sp);

/* arch/: the meter. xc_discount is what the harness itself spent during a call. */
extern uint64_t xc_discount[XC_COUNTERS];
void xc_meter_calibrate(void);
void xc_meter_health(uint32_t *dead_counters, uint32_t *noisy_counters);
void xc_meter_spare_cache(bool spare);
void xc_meter_collect(uint64_t totals[XC_COUNTERS]);

/* ports/: both calls move all of their bytes. Reading gives false at the end of the jobs. */
void xc_port_open(void);
bool xc_port_read(void *bytes, size_t count);
void xc_port_write(const void *bytes, size_t count);
_Noreturn void xc_port_close(void);

/* sanitize/, where it is linked in */
void xc_sanitize_reset(void);
void xc_race_end_stretch(void);
void xc_abi_check(xc_function callee);

/* team/ */
_Noreturn void xc_team_start(void); /* runs xc_main on the team's first core */
void xc_team_reset(void); /* rids the other cores of what earlier cases have left in their registers */
void xc_team_check_rounding_mode(void);
void xc_team_lock_output(void);
void xc_team_unlock_output(void);

/* arch/ */
extern xc_range xc_statics;
void xc_context_init(xc_context *context, xc_range stack, xc_function entry);
void xc_context_switch(xc_context *from, xc_context *to);
void xc_arch_reset(void);

#endif
