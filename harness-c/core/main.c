/* The loop that turns each job's start state into an end state. It judges nothing. */
#include "harness.h"

extern const xc_stub __start_xc_stubs[], __stop_xc_stubs[];

XC_STATE xc_job xc_case;
XC_STATE uint32_t xc_tag;
XC_STATE uint64_t xc_poison;
XC_STATE volatile uint32_t xc_halted;
XC_STATE xc_value xc_returned;
XC_STATE uint8_t xc_returned_form;
XC_STATE const xc_extent *xc_extents;
XC_STATE volatile bool xc_in_setup; /* the observer reads it too */

static XC_STATE uint32_t *staged;
static XC_STATE const uint32_t *slots;
static XC_STATE const xc_block *blocks;
static XC_STATE xc_context harness, stub;

/* The rounding mode that the setup has left, and another one if a call has left that. */
static XC_STATE uint32_t rounding_before, rounding_after;

uint32_t *xc_locate(uint32_t place)
{
    char *base = (char *)(place & XC_PLACE_L1 ? xc_l1.start : xc_arena.start);
    return (void *)(base + (place & ~XC_PLACE_L1));
}

void *xc_buffer(unsigned slot)
{
    return xc_locate(slots[2 * slot]);
}

xc_value xc_scalar(unsigned slot)
{
    return (xc_value){.u64 = slots[2 * slot] | (uint64_t)slots[2 * slot + 1] << 32};
}

unsigned xc_device_cores(void)
{
    return xc_case.cores;
}

int xc_device_is_cluster(void)
{
    return xc_case.cores > 1 || xc_case.l1_bytes > 0;
}

unsigned xc_counter(unsigned which)
{
    uint32_t values[XC_COUNTERS] = {0, 0, 0, 0, 0};
    xc_counters_read(values);
    return which < XC_COUNTERS ? values[which] : 0;
}

/* This is for the other cores of a team. They start in mode 0, unless the setup has given them its own. */
void xc_check_rounding_mode(void)
{
    uint32_t mode = xc_rounding_mode();
    if (mode != 0 && mode != rounding_before)
        rounding_after = mode;
}

/* The rounding mode is read here, because on the host each context has its own. */
void xc_await_call(void)
{
    uint32_t mode = xc_rounding_mode();
    if (xc_in_setup)
        rounding_before = mode;
    if (xc_in_setup || mode != rounding_before)
        rounding_after = mode;
    xc_context_switch(&stub, &harness);
}

void xc_fail(enum xc_fault_kind kind, uint32_t cause, uintptr_t pc, uintptr_t address, uintptr_t caller)
{
    xc_fault fault = {kind,         cause,       (uint32_t)pc,                       (uint32_t)address, (uint32_t)caller,
                      xc_core_id(), xc_in_setup, (uint32_t)((uint64_t)address >> 32)};
    xc_team_lock_output();
    xc_console_finish();
    xc_record(XC_RECORD_FAULT, &fault, sizeof fault);
    xc_flush();
    xc_port_close();
}

void xc_initialiser_failed(unsigned slot, int status)
{
    xc_fail(XC_FAULT_INITIALISER, slot, 0, (uintptr_t)status, 0);
}

void xc_field_changed(unsigned slot, unsigned field)
{
    xc_fail(XC_FAULT_FIELD, slot, 0, field, 0);
}

static xc_function find_stub(void)
{
    for (const xc_stub *entry = __start_xc_stubs; entry < __stop_xc_stubs; entry++)
        if (entry->id[0] == xc_case.stub[0] && entry->id[1] == xc_case.stub[1])
            return entry->run;
    xc_fail(XC_FAULT_JOB, 0, 0, 0, 0);
}

static const uint32_t *apply_loads(const uint32_t *next)
{
    for (uint32_t left = *next++; left; left--) {
        xc_load load = *(const xc_load *)next;
        uint32_t *to = xc_locate(load.place), *end = to + load.bytes / 4;
        next += sizeof load / 4;
        if ((load.keep & load.set) == ~0u) {
            uint32_t whole = load.place % 4 ? 0 : load.bytes / 4;
            xc_copy(to, next, whole);
            for (uint32_t at = whole * 4; at < load.bytes; at++)
                ((char *)to)[at] = ((const char *)next)[at];
            next += (load.bytes + 3) / 4;
            continue;
        }
        xc_fill_pattern(to, end, &load);
    }
    return next;
}

static void report_call(const uint32_t *foreseen)
{
    for (uint32_t i = 0; i < xc_case.blocks; i++, foreseen += 2) {
        uint32_t digest[2] = {0, 0}, *words = xc_locate(blocks[i].place);
        xc_digest(words, blocks[i].bytes / 4, digest);
        if (digest[0] != foreseen[0] || digest[1] != foreseen[1])
            xc_record(XC_RECORD_BLOCK, words, blocks[i].bytes);
        xc_record(XC_RECORD_DIGEST, digest, sizeof digest);
    }
    xc_record(XC_RECORD_RETURN, &xc_returned, sizeof xc_returned);
}

typedef struct {
    uint64_t counters[XC_COUNTERS];
    uint32_t stack;
    uint32_t printed;
    uint32_t dead_counters;
    uint32_t noisy_counters;
    uint32_t rounding_before;
    uint32_t rounding_after;
} summary;

/* The stub is a coroutine on a stack of its own: it runs the setup, then one call each time it is resumed. */
static void run_pass(xc_function run, bool judged, summary *done)
{
    const uint32_t *next = (const uint32_t *)(xc_extents + xc_case.extents);
    for (unsigned i = 0; i < XC_COUNTERS; i++)
        done->counters[i] = 0;
    xc_console_muted = !judged;
    xc_memory_reset(staged);
    xc_arch_reset();
#if XC_SANITIZED
    xc_sanitize_reset();
#endif
    for (uint32_t call = 0; call < xc_case.calls; call++, next += 2 * xc_case.blocks) {
        next = apply_loads(next);
        if (call == 0) {
            xc_in_setup = true;
            xc_context_init(&stub, xc_stacks[0], run);
            xc_context_switch(&harness, &stub);
            if (judged && (xc_case.flags & XC_JOB_HAS_SETUP))
                xc_stacks_sweep(&stub);
            xc_in_setup = false;
        }
        xc_returned.u64 = 0;
        xc_returned_form = XC_RETURNS_ANY;
        for (unsigned i = 0; i < XC_COUNTERS; i++)
            xc_discount[i] = 0;
        xc_context_switch(&harness, &stub);
        xc_meter_collect(done->counters);
        if (judged) {
            uint32_t stack = xc_stacks_sweep(&stub);
            done->stack = stack > done->stack ? stack : done->stack;
            report_call(next);
        }
    }
}

/* Misses below a thousandth of the cycles are too few to matter. So is a gain that small in a long call, whose code
 * is too large for the cache. */
static bool is_cold(const summary *done, uint64_t earlier_misses)
{
    uint64_t misses = done->counters[XC_IMISS], cycles = done->counters[XC_CYCLES];
    if (!(XC_COUNTERS_PRESENT >> XC_IMISS & 1))
        return true;
    return misses * 1000 >= cycles && (cycles < 100000 || earlier_misses > misses + (cycles >> 10));
}

static void run_case(void)
{
    summary done;
    xc_fill((uint32_t *)&done, (uint32_t *)(&done + 1), 0);
    xc_function run = find_stub();
    xc_stacks_paint();
    xc_team_reset();
    run_pass(run, true, &done);
    xc_team_check_rounding_mode();
    done.rounding_before = rounding_before;
    done.rounding_after = rounding_after;
    done.printed = xc_console_finish();
    uint32_t pass = 0;
    for (uint64_t misses = UINT64_MAX; xc_halted || (pass < xc_case.repeats && is_cold(&done, misses)); pass++) {
        misses = done.counters[XC_IMISS];
        /* Tells the runner that the time from here on is not the case's. */
        xc_flush();
        xc_halted = 0;
        xc_meter_spare_cache(true);
        run_pass(run, false, &done);
    }
    xc_meter_spare_cache(false);
    if (pass)
        xc_stacks_sweep(&stub);
    xc_meter_health(&done.dead_counters, &done.noisy_counters);
    xc_record(XC_RECORD_DONE, &done, sizeof done);
    xc_flush();
}

void xc_main(void)
{
    uint32_t header[4], capacity;
    xc_port_open();
    xc_memory_start();
    xc_meter_calibrate();
    capacity = (uint32_t)(xc_arena.end - xc_arena.start) * 4;
    xc_record(XC_RECORD_READY, NULL, 0);
    xc_flush();
    while (xc_port_read(header, sizeof header)) {
        xc_tag = header[2];
        if (header[0] != XC_JOB_MAGIC)
            xc_fail(XC_FAULT_JOB, 0, 0, 0, 0);
        if (header[3] > capacity)
            xc_fail(XC_FAULT_MEMORY, header[3], 0, capacity, 0);
        /* At the far end of the arena, out of an overrun's way. */
        staged = xc_arena.end - header[1] / 4;
        if (!xc_port_read(staged, header[1]))
            break;
        xc_copy((uint32_t *)&xc_case, staged, sizeof xc_case / 4);
        if (xc_case.vlen && xc_case.vlen != xc_vector_bits())
            xc_fail(XC_FAULT_VLEN, xc_case.vlen, 0, xc_vector_bits(), 0);
        xc_poison = (uint64_t)xc_case.poison << 32 | xc_case.poison;
        slots = staged + sizeof xc_case / 4;
        blocks = (const xc_block *)(slots + 2 * xc_case.slots);
        xc_extents = (const xc_extent *)(blocks + xc_case.blocks);
        run_case();
    }
    xc_port_close();
}
