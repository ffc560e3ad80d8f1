/* Framed, checksummed records. Printed text travels inside them, so it cannot pass for one. */
#include "harness.h"

enum { CONSOLE_LIMIT = 4096 };

static XC_STATE uint32_t pending[96];
static XC_STATE size_t pending_words;

static XC_STATE union {
    char bytes[128];
    uint32_t aligned;
} line;
static XC_STATE uint32_t line_bytes, printed;
XC_STATE bool xc_console_muted;

void xc_flush(void)
{
    if (pending_words)
        xc_port_write(pending, pending_words * 4);
    pending_words = 0;
}

static void send(const uint32_t *words, size_t count)
{
    const size_t room = sizeof pending / 4;
    if (pending_words + count > room)
        xc_flush();
    if (count > room) {
        xc_port_write(words, count * 4);
        return;
    }
    xc_copy(pending + pending_words, words, count);
    pending_words += count;
}

void xc_record(enum xc_record kind, const void *payload, size_t bytes)
{
    uint32_t header[4] = {XC_RECORD_MAGIC, kind, xc_tag, (uint32_t)bytes}, digest[2] = {0, 0};
    size_t words = (bytes + 3) / 4;
    xc_digest(header, 4, digest);
    xc_digest(payload, words, digest);
    send(header, 4);
    send(payload, words);
    send(digest, 2);
}

static void send_line(void)
{
    if (line_bytes)
        xc_record(XC_RECORD_OUTPUT, line.bytes, line_bytes);
    line_bytes = 0;
}

/* Each line leaves at once, so that what a kernel prints before it hangs is not lost. */
void xc_console_put(char byte)
{
    if (xc_console_muted || printed == UINT32_MAX)
        return;
    xc_team_lock_output();
    if (++printed <= CONSOLE_LIMIT) {
        line.bytes[line_bytes++] = byte;
        if (byte == '\n' || line_bytes == sizeof line.bytes || printed == CONSOLE_LIMIT) {
            send_line();
            xc_flush();
        }
    }
    xc_team_unlock_output();
}

uint32_t xc_console_finish(void)
{
    uint32_t total = printed;
    send_line();
    printed = 0;
    return total;
}
