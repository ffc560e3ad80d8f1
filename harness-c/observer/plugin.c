/* What QEMU calls when it loads the observer, and when it translates code. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "observer.h"

#define EXPORTED __attribute__((visibility("default")))

enum { HEADER_WORDS = 3 };

struct xc_options xc_options;
bool xc_is_in_case;

static int messages;
static const char *ram;
static const xc_access_checker *accesses;

static char *message;
static size_t message_bytes, message_room;

EXPORTED int qemu_plugin_version = 1;

/* QEMU 7.2 refuses a version above 1, and QEMU 9.0 a version below 2. Both look after this has run. */
__attribute__((constructor)) static void choose_version(void)
{
    if (qemu_plugin_scoreboard_new)
        qemu_plugin_version = 2;
}

static _Noreturn void give_up(const char *what)
{
    fprintf(stderr, "crosscheck's plugin cannot %s: %s\n", what, strerror(errno));
    _exit(1);
}

void *xc_allocate(size_t bytes)
{
    void *memory = calloc(1, bytes);
    if (!memory)
        give_up("allocate memory");
    return memory;
}

/* A wild write may have spoilt the very address that is asked for. */
const void *xc_in_ram(uint64_t address, size_t bytes)
{
    static const uint64_t zeros[64];
    uint64_t offset = address - xc_options.ram_start;
    bool is_in_ram = offset < xc_options.ram_bytes && bytes <= xc_options.ram_bytes - offset;
    return is_in_ram ? (const void *)(ram + offset) : zeros;
}

enum xc_owner xc_owner_of(uint64_t pc)
{
    if (pc < xc_options.xc_harness_end)
        return XC_HARNESS;
    return pc >= xc_options.xc_libraries_start && pc < xc_options.xc_libraries_end ? XC_LIBRARY : XC_USER;
}

void xc_message_start(enum xc_message kind)
{
    uint32_t header[HEADER_WORDS] = {kind, *XC_AT(uint32_t, xc_options.xc_tag), 0};
    message_bytes = 0;
    xc_message_add(header, sizeof header);
}

void xc_message_add(const void *bytes, size_t count)
{
    if (message_bytes + count > message_room) {
        message_room = 2 * (message_bytes + count);
        message = realloc(message, message_room);
        if (!message)
            give_up("allocate memory");
    }
    memcpy(message + message_bytes, bytes, count);
    message_bytes += count;
}

void xc_message_send(void)
{
    uint32_t *header = (uint32_t *)message;
    header[HEADER_WORDS - 1] = (uint32_t)(message_bytes - HEADER_WORDS * sizeof *header);
    for (size_t sent = 0; sent < message_bytes;) {
        ssize_t count = write(messages, message + sent, message_bytes - sent);
        if (count < 0 && errno != EINTR)
            give_up("write its messages");
        sent += count < 0 ? 0 : (size_t)count;
    }
}

static void start_case(unsigned core, void *data)
{
    (void)core, (void)data;
    xc_is_in_case = true;
    xc_blocks_start_case();
    xc_steps_start_case();
    accesses->start_case();
    if (xc_options.footprints)
        xc_footprints_start_case();
}

/* This comes before the case's last record, so the runner has all the case's messages when it reads that record. */
static void end_case(unsigned core, void *data)
{
    (void)core, (void)data;
    if (xc_is_in_case && xc_options.footprints)
        xc_footprints_end_case();
    if (xc_is_in_case && (xc_options.blocks || xc_options.path))
        xc_blocks_end_case();
    xc_is_in_case = false;
}

static void translate(uint64_t plugin, struct qemu_plugin_tb *block)
{
    (void)plugin;
    size_t count = qemu_plugin_tb_n_insns(block);
    struct qemu_plugin_insn *first = qemu_plugin_tb_get_insn(block, 0);
    struct qemu_plugin_insn *last = qemu_plugin_tb_get_insn(block, count - 1);
    xc_address start = (xc_address)qemu_plugin_insn_vaddr(first);
    xc_address end = (xc_address)(qemu_plugin_insn_vaddr(last) + qemu_plugin_insn_size(last));
    if (qemu_plugin_insn_vaddr(first) - xc_options.ram_start >= xc_options.ram_bytes)
        return;
    /* RAM is one piece of QEMU's memory, so one instruction's place gives the place of all. */
    if (!ram)
        ram = (const char *)qemu_plugin_insn_haddr(first) - (start - xc_options.ram_start);

    if (start == xc_options.xc_stacks_paint)
        qemu_plugin_register_vcpu_tb_exec_cb(block, start_case, QEMU_NO_REGISTERS, NULL);
    if (start == xc_options.xc_console_finish)
        qemu_plugin_register_vcpu_tb_exec_cb(block, end_case, QEMU_NO_REGISTERS, NULL);
    enum xc_owner owner = xc_owner_of(start);
    if (xc_options.path || (xc_options.blocks && owner == XC_USER))
        xc_blocks_watch(block, start, end);
    if (xc_options.steps && owner != XC_HARNESS)
        xc_steps_watch(block, start);
    if (xc_options.accesses && owner != XC_HARNESS)
        for (size_t i = 0; i < count; i++)
            accesses->watch(qemu_plugin_tb_get_insn(block, i));
    if (xc_options.footprints && owner != XC_HARNESS)
        for (size_t i = 0; i < count; i++)
            xc_footprints_watch(qemu_plugin_tb_get_insn(block, i));
}

static bool read_option(const char *option)
{
#define XC_READ(name)                                                                                                  \
    if (sscanf(option, #name "=%u", &xc_options.name) == 1)                                                            \
        return true;
    XC_OPTIONS(XC_READ)
    return false;
}

EXPORTED int qemu_plugin_install(uint64_t plugin, const void *about_qemu, int count, char **options)
{
    (void)about_qemu;
    for (int i = 0; i < count; i++)
        if (!read_option(options[i])) {
            fprintf(stderr, "crosscheck's plugin has no option %s\n", options[i]);
            return 1;
        }
    if (xc_options.probe) {
        fputs("the observer is loaded\n", stderr);
        _exit(0);
    }
    accesses = xc_options.xlen == 64 ? &xc_accesses64 : &xc_accesses32;
    messages = open("observations", O_WRONLY | O_CLOEXEC);
    if (messages < 0)
        give_up("open its pipe");
    qemu_plugin_register_vcpu_tb_trans_cb(plugin, translate);
    return 0;
}
