/* Holds each load and store outside the harness against the tables of the sanitizer `access`. The tables hold
 * pointers, so this file is compiled once for each width of those. */
#include <string.h>

#include "observer.h"

#include "objects.h"

enum { STACK_POINTER = 2, RETURN_ADDRESS = 1, NAME_BYTES = 160 };
/* An instrumented function stores three words about its frame at the start of the frame's lowest red zone. */
enum { FRAME_HEADER_BYTES = 3 * sizeof(xc_address) };

/* One instruction that loads or stores. */
typedef struct {
    xc_address pc;
    const char *text;
    /* A fault-only-first load may run past the end of its data, so only its first element counts. */
    bool is_fault_only_first, is_past_first;
    /* What the instruction may read and write without a second look. It holds during one case. */
    xc_span allowed[2];
    uint64_t allowed_in;
    /* The case in which the instruction was last reported, and the call that had led to it. */
    uint64_t reported_in;
    xc_address reported_caller;
} site;

/* Cases are numbered from 1. */
static uint64_t case_number;
/* The last call that the user's code has made. */
static xc_address last_call;

static void start_case(void)
{
    case_number++;
    last_call = 0;
}

static bool is_between(xc_address address, xc_address start, xc_address end)
{
    return xc_is_in(address, (xc_span){start, end});
}

/* Whether memory in which xc_find() knows no object is the kernel's to use. */
static bool is_open_memory(const xc_memory_map *map, xc_address address)
{
    return xc_stack_of(map, address) || is_between(address, xc_options.xc_code_start, xc_options.xc_code_end) ||
           is_between(address, xc_options.xc_statics_start, map->l1.start) ||
           is_between(address, map->arguments.end, *XC_AT(xc_address, map->heap_end)) ||
           is_between(address, xc_options.xc_returned, xc_options.xc_returned + sizeof(uint64_t)) ||
           address == xc_options.xc_returned_form;
}

static bool is_frame_header(const xc_memory_map *map, xc_address address)
{
    if (xc_shadow(map, address) != XC_LOWEST_RED_ZONE)
        return false;
    return xc_shadow(map, (address & ~(xc_address)7) - FRAME_HEADER_BYTES) != XC_LOWEST_RED_ZONE;
}

/* The C library reads a whole aligned word even where only a part of that word is in the object. That is right at the
 * object's start, where a string ends in the word, and in a copy, whose ends memory.c has checked. */
static bool is_harmless_word(const xc_memory_map *map, xc_address address, xc_address bytes, const xc_found *found)
{
    bool is_aligned_word = bytes == sizeof(xc_address) && address % bytes == 0;
    bool overlaps = address < found->end && address + bytes > found->start;
    if (!is_aligned_word || !overlaps || found->kind & XC_OBJECT_FREED)
        return false;
    if (address + bytes <= found->end || *XC_AT(uint32_t, map->library_task) == XC_LIBRARY_COPIES)
        return true;
    for (xc_address at = address < found->start ? found->start : address; at < found->end; at++)
        if (*XC_AT(char, at) == 0)
            return true;
    return false;
}

static void report(site *instruction, xc_note note, xc_address name)
{
    xc_address caller = xc_owner_of(instruction->pc) == XC_LIBRARY ? last_call : 0;
    if (instruction->reported_in == case_number && instruction->reported_caller == caller)
        return;
    instruction->reported_in = case_number;
    instruction->reported_caller = caller;
    uint32_t head[2] = {(uint32_t)caller, (uint32_t)strlen(instruction->text)};
    xc_message_start(XC_MESSAGE_ACCESS);
    xc_message_add(head, sizeof head);
    xc_message_add(instruction->text, head[1]);
    xc_message_add(&note, sizeof note);
    for (xc_address at = name; at - name < NAME_BYTES && *XC_AT(char, at); at++)
        xc_message_add(XC_AT(char, at), 1);
    xc_message_send();
}

static void allow(site *instruction, bool is_write, xc_address start, xc_address end)
{
    if (instruction->allowed_in != case_number)
        memset(instruction->allowed, 0, sizeof instruction->allowed);
    instruction->allowed_in = case_number;
    instruction->allowed[is_write] = (xc_span){start, end};
}

static __attribute__((noinline)) void look_up(site *instruction, xc_address address, xc_address bytes, bool is_write)
{
    const xc_memory_map *map = XC_AT(xc_memory_map, xc_options.xc_map);
    /* Shadow memory lies behind the arena, and devices lie outside RAM. */
    if (!xc_is_in_case || !is_between(address, xc_options.ram_start, xc_options.xc_arena_end))
        return;
    if (*XC_AT(uint32_t, map->library_task) == XC_LIBRARY_ALLOCATES)
        return;
    xc_found found;
    if (!xc_find(map, address, bytes, &found)) {
        if (is_open_memory(map, address))
            return;
        found.kind = XC_OBJECT_FAR;
    } else if (xc_is_within(address, bytes, &found)) {
        if (!is_write || !found.is_input) {
            if (xc_is_lasting(&found))
                allow(instruction, is_write, found.start, found.end);
            return;
        }
        found.kind = XC_OBJECT_INPUT;
    } else if (is_write) {
        if (found.kind == XC_OBJECT_LOCAL && is_frame_header(map, address))
            return;
    } else if (xc_owner_of(instruction->pc) == XC_LIBRARY && is_harmless_word(map, address, bytes, &found)) {
        return;
    }
    report(instruction, xc_access_note(instruction->pc, address, bytes, is_write, &found), found.name);
}

static void check(unsigned core, uint32_t access, uint64_t wide_address, void *data)
{
    site *instruction = data;
    xc_address address = (xc_address)wide_address, bytes = 1u << qemu_plugin_mem_size_shift(access);
    bool is_write = qemu_plugin_mem_is_store(access);
    xc_span allowed = instruction->allowed[is_write];
    (void)core;
    if (instruction->is_past_first)
        return;
    instruction->is_past_first = instruction->is_fault_only_first;
    if (instruction->allowed_in != case_number || address < allowed.start || (uint64_t)address + bytes > allowed.end)
        look_up(instruction, address, bytes, is_write);
}

static void await_first_element(unsigned core, void *instruction)
{
    (void)core;
    ((site *)instruction)->is_past_first = false;
}

static bool is_vector_access(uint32_t code)
{
    enum { LOAD_OR_STORE_MASK = 0x5f, LOAD_OR_STORE_FLOAT = 0x07 };
    uint32_t width = code >> 12 & 7;
    return (code & LOAD_OR_STORE_MASK) == LOAD_OR_STORE_FLOAT && (width == 0 || width >= 5);
}

static bool is_fault_only_first(uint32_t code)
{
    enum { MODE_AND_OPCODE = 0x0df0007f, FAULT_ONLY_FIRST = 0x01000007 };
    return is_vector_access(code) && (code & MODE_AND_OPCODE) == FAULT_ONLY_FIRST;
}

static void note_call(unsigned core, void *pc)
{
    (void)core;
    last_call = (xc_address)(uintptr_t)pc;
}

/* An access at a fixed distance from the stack pointer is one of the function's own, and too frequent to check. */
static bool needs_check(uint32_t code)
{
    enum { LOAD = 0x03, LOAD_FLOAT = 0x07, STORE = 0x23, STORE_FLOAT = 0x27, ATOMIC = 0x2f, CACHE = 0x0f };
    enum { CUSTOM_0 = 0x0b, CUSTOM_1 = 0x2b, CUSTOM_2 = 0x5b, CUSTOM_3 = 0x7b };
    /* Of the short instructions, only those of the first quadrant have another base, and c.addi4spn is no access. */
    if ((code & 3) != 3)
        return (code & 3) == 0 && (code >> 13 & 7) != 0;
    if (is_vector_access(code))
        return true;
    switch (code & 0x7f) {
    case LOAD:
    case LOAD_FLOAT:
    case STORE:
    case STORE_FLOAT:
        return (code >> 15 & 31) != STACK_POINTER;
    case ATOMIC:
    case CACHE:
    case CUSTOM_0:
    case CUSTOM_1:
    case CUSTOM_2:
    case CUSTOM_3:
        return true;
    default:
        return false;
    }
}

/* Calls count, and so do all jumps but a return, since any of them may be a tail call. */
static bool may_leave_function(uint32_t code)
{
    enum { JAL = 0x6f, JALR = 0x67, SHORT_JAL = 0x2001, SHORT_J = 0xa001, SHORT_JR = 0x8002, SHORT_JALR = 0x9002 };
    if ((code & 3) == 3) {
        bool is_return = (code >> 7 & 31) == 0 && (code >> 15 & 31) == RETURN_ADDRESS;
        return (code & 0x7f) == JAL || ((code & 0x7f) == JALR && !is_return);
    }
    if ((code & 0xf07f) == SHORT_JR)
        return (code >> 7 & 31) != RETURN_ADDRESS;
    /* RV64 has c.addiw in the place of c.jal. */
    bool is_short_jal = sizeof(xc_address) == 4 && (code & 0xe003) == SHORT_JAL;
    return (code & 0xf07f) == SHORT_JALR || is_short_jal || (code & 0xe003) == SHORT_J;
}

static void watch(struct qemu_plugin_insn *instruction)
{
    xc_address pc = (xc_address)qemu_plugin_insn_vaddr(instruction);
    size_t bytes = qemu_plugin_insn_size(instruction);
    uint32_t code = 0;
    memcpy(&code, xc_in_ram(pc, bytes), bytes < sizeof code ? bytes : sizeof code);
    if (xc_owner_of(pc) == XC_USER && may_leave_function(code))
        qemu_plugin_register_vcpu_insn_exec_cb(instruction, note_call, QEMU_NO_REGISTERS, (void *)(uintptr_t)pc);
    if (needs_check(code)) {
        site *fresh = xc_allocate(sizeof *fresh);
        fresh->pc = pc;
        fresh->text = qemu_plugin_insn_disas(instruction);
        fresh->is_fault_only_first = is_fault_only_first(code);
        if (fresh->is_fault_only_first)
            qemu_plugin_register_vcpu_insn_exec_cb(instruction, await_first_element, QEMU_NO_REGISTERS, fresh);
        qemu_plugin_register_vcpu_mem_cb(instruction, check, QEMU_NO_REGISTERS, QEMU_LOADS_AND_STORES, fresh);
    }
}
