/* Jobs and records, as little-endian 32-bit words. The other side is xtask/src/platform/wire/. */
#ifndef XC_PROTOCOL_H
#define XC_PROTOCOL_H

#include <stdint.h>

#define XC_JOB_MAGIC 0x424f4a58u
#define XC_RECORD_MAGIC 0x43455258u

/* A place is an offset into the main arena or, with this bit, into L1. */
#define XC_PLACE_L1 0x80000000u

/* On the wire a job is: magic, bytes after these four words, tag, main memory needed; xc_job, slots, blocks,
 * extents; then for each call the number of loads, the loads, and one digest per block. */
typedef struct {
    uint32_t stub[2];
    uint32_t calls;
    uint32_t repeats; /* the most passes after the judged one, to warm the caches */
    uint32_t slots;
    uint32_t blocks;
    uint32_t cores;
    uint32_t flags;
    uint32_t main_used;
    uint32_t l1_used;
    uint32_t l1_bytes;
    uint32_t fill; /* what unused stack and L1 hold */
    uint32_t extents;
    uint32_t poison; /* what the registers that carry no argument hold */
    uint32_t step_limit; /* the observer ends the case after so many times 1,024 instructions; 0 is no limit */
    uint32_t vlen;       /* the bits that a vector register must have; 0 is any number */
} xc_job;

enum { XC_JOB_HAS_SETUP = 1, XC_JOB_IS_SANITIZED = 2, XC_JOB_SENDS_COMPARISONS = 4 };

/* A buffer, those that alias it, and the guards around them. */
typedef struct {
    uint32_t place;
    uint32_t bytes;
} xc_block;

/* One array, for a sanitizer. */
typedef struct {
    uint32_t place;
    uint32_t bytes;
    uint32_t argument; /* its index, and XC_EXTENT_IS_INPUT */
} xc_extent;

#define XC_EXTENT_IS_INPUT 0x80000000u

/* With `keep` and `set` both all ones, the bytes follow. Otherwise they are a pattern. */
typedef struct {
    uint32_t place;
    uint32_t bytes;
    uint32_t seed;
    uint32_t keep;
    uint32_t set;
} xc_load;

/* A record is: magic, kind, tag, payload bytes, the payload in whole words, and a digest of all that. */
enum xc_record {
    XC_RECORD_READY = 1, /* the harness has booted */
    XC_RECORD_OUTPUT,    /* printed text */
    XC_RECORD_BLOCK,     /* a block's bytes, sent before its digest when that is not the one the job foresaw */
    XC_RECORD_DIGEST,    /* a block's digest after a call */
    XC_RECORD_RETURN,    /* a call's return value */
    XC_RECORD_DONE,      /* counters, peak stack, bytes printed, counters that are dead or noisy, rounding modes */
    XC_RECORD_FAULT,     /* xc_fault; nothing follows it */
    XC_RECORD_NOTE,      /* a sanitizer's xc_note, and text */
    XC_RECORD_COMPARISON, /* the pc, the operands' bytes, whether they are floats, and both operands in 64 bits */
};

enum xc_fault_kind {
    XC_FAULT_TRAP = 1,
    XC_FAULT_SIGNAL,
    XC_FAULT_EXIT,
    XC_FAULT_ABORT,
    XC_FAULT_STACK,
    XC_FAULT_DEADLOCK,
    XC_FAULT_FORK,
    XC_FAULT_JOB,
    XC_FAULT_MEMORY,
    XC_FAULT_INITIALISER,
    XC_FAULT_FIELD,
    XC_FAULT_VLEN,
};

typedef struct {
    uint32_t kind;
    uint32_t cause;
    uint32_t pc;
    uint32_t address;
    uint32_t caller;
    uint32_t core;
    uint32_t in_setup;
    uint32_t address_high;
} xc_fault;

enum xc_counter { XC_CYCLES, XC_INSTRUCTIONS, XC_IMISS, XC_LD_STALL, XC_TCDM_CONT, XC_COUNTERS };

#endif
