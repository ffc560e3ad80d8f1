/* Counts the runs of each block. QEMU ends a block at every branch and jump, and at every access to a CSR. */
#include "observer.h"

enum { PATH_WORDS = 1 << 14 };

typedef struct block {
    struct {
        xc_address start, end;
        uint64_t runs;
        uint64_t falls; /* how often the next block to run has started at this one's end */
    } counts;
    /* The blocks that have run in this case are a list, in the order of their indices. */
    uint32_t index;
    struct block *next;
} block;

static block list_head;
static block *list_tail = &list_head, *previous = &list_head;
static uint32_t list_length;

static uint32_t path[PATH_WORDS];
static size_t path_words;

static void count(unsigned core, void *data)
{
    block *running = data;
    (void)core;
    previous->counts.falls += previous->counts.end == running->counts.start;
    previous = running;
    if (running->counts.runs++ == 0) {
        running->index = list_length++;
        running->next = NULL;
        list_tail->next = running;
        list_tail = running;
    }
}

static void send_path(void)
{
    xc_message_start(XC_MESSAGE_PATH);
    xc_message_add(path, path_words * sizeof *path);
    xc_message_send();
    path_words = 0;
}

static void count_and_follow(unsigned core, void *data)
{
    if (!xc_is_in_case)
        return;
    bool is_repeat = data == previous;
    count(core, data);
    if (is_repeat && path_words && path[path_words - 1] > XC_REPEATS && path[path_words - 1] < UINT32_MAX) {
        path[path_words - 1]++;
        return;
    }
    if (path_words == PATH_WORDS)
        send_path();
    path[path_words++] = is_repeat ? XC_REPEATS + 1 : previous->index;
}

void xc_blocks_watch(struct qemu_plugin_tb *translated, xc_address start, xc_address end)
{
    block *fresh = xc_allocate(sizeof *fresh);
    fresh->counts.start = start;
    fresh->counts.end = end;
    qemu_plugin_register_vcpu_tb_exec_cb(translated, xc_options.path ? count_and_follow : count, QEMU_NO_REGISTERS,
                                         fresh);
}

/* The first case keeps what the program's constructors have run. A later one drops the repeats of the case before. */
void xc_blocks_start_case(void)
{
    static bool is_first = true;
    if (!is_first) {
        for (block *ran = list_head.next; ran; ran = ran->next)
            ran->counts.runs = ran->counts.falls = 0;
        list_head.next = NULL;
        list_tail = previous = &list_head;
        list_length = 0;
    }
    is_first = false;
}

void xc_blocks_end_case(void)
{
    if (path_words)
        send_path();
    xc_message_start(XC_MESSAGE_BLOCKS);
    xc_message_add(&previous->index, sizeof previous->index);
    xc_message_add(&xc_steps, sizeof xc_steps);
    for (const block *ran = list_head.next; ran; ran = ran->next)
        xc_message_add(&ran->counts, sizeof ran->counts);
    xc_message_send();
}
