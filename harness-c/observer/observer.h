/* The observer is a plugin of QEMU, and so runs on the host. It watches an unmodified program, and only reports.
 * The other side is xtask/src/platform/observer/. */
#ifndef XC_OBSERVER_H
#define XC_OBSERVER_H

#include "messages.h"
#include "qemu.h"

/* RAM lies below 4 GiB, so only the sanitizer's tables need the width of the target's pointers. */
#ifndef XC_POINTER
#define XC_POINTER uint32_t
#endif
typedef XC_POINTER xc_address;
#define XC_AT(type, address) ((const type *)xc_in_ram((xc_address)(address), sizeof(type)))

/* The plugin's options. Each comes as `name=number`, and is 0 if it is not given. */
#define XC_OPTIONS(each)                                                                                               \
    each(blocks)   /* 1 to count the blocks of the user's code */                                                      \
    each(path)     /* 1 to count the blocks of all code, and to send their order */                                    \
    each(accesses) /* 1 to check loads and stores; the harness must have the sanitizer `access` */                     \
    each(steps)    /* 1 to count the instructions outside the harness, and to hold them to each job's limit */         \
    each(footprints) /* 1 to note how far the accesses reach around each array; the job must have extents */           \
    each(probe)    /* 1 to say that the plugin is loaded, and end QEMU */                                              \
    each(xlen) each(ram_start) each(ram_bytes)                                                                         \
    /* The others are the values of the program's symbols. */                                                          \
    each(xc_stacks_paint) each(xc_console_finish) each(xc_tag) each(xc_returned) each(xc_map)                          \
    each(xc_code_start) each(xc_harness_end) each(xc_libraries_start) each(xc_libraries_end) each(xc_code_end)         \
    each(xc_statics_start) each(xc_arena_end) each(xc_case) each(xc_extents) each(xc_arena) each(xc_in_setup)        \
    each(xc_returned_form)

#define XC_FIELD(name) uint32_t name;
extern struct xc_options {
    XC_OPTIONS(XC_FIELD)
} xc_options;

enum xc_owner { XC_HARNESS, XC_USER, XC_LIBRARY };

/* plugin.c */
extern bool xc_is_in_case;
enum xc_owner xc_owner_of(uint64_t pc);
const void *xc_in_ram(uint64_t address, size_t bytes); /* gives zeros for an address outside RAM */
void *xc_allocate(size_t bytes);
void xc_message_start(enum xc_message kind);
void xc_message_add(const void *bytes, size_t count);
void xc_message_send(void);

/* blocks.c */
void xc_blocks_watch(struct qemu_plugin_tb *translated, uint32_t start, uint32_t end);
void xc_blocks_start_case(void);
void xc_blocks_end_case(void);

/* steps.c */
extern uint64_t xc_steps;
void xc_steps_watch(struct qemu_plugin_tb *translated, uint32_t start);
void xc_steps_start_case(void);

/* footprints.c */
void xc_footprints_watch(struct qemu_plugin_insn *instruction);
void xc_footprints_start_case(void);
void xc_footprints_end_case(void);

/* accesses32.c and accesses64.c */
typedef struct {
    void (*watch)(struct qemu_plugin_insn *instruction);
    void (*start_case)(void);
} xc_access_checker;
extern const xc_access_checker xc_accesses32, xc_accesses64;

#endif
