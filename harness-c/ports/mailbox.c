/* Jobs and records in two buffers, which a debugger fills and empties while the core stands at xc_mailbox_stop. */
#include "harness.h"

/* The other side is xtask/src/platform/board/mailbox.rs. All that passes is whole words. */
XC_STATE volatile struct {
    uint32_t magic;
    uint32_t in_bytes, in_taken, out_bytes;
} xc_mailbox = {0x584f424d, 0, 0, 0};

__attribute__((section(".xc_mailbox"))) uint32_t xc_mailbox_in[XC_MAILBOX_BYTES / 4], xc_mailbox_out[XC_MAILBOX_BYTES / 4];

/* The debugger resumes after the first instruction, so it need not step off its breakpoint. */
void xc_mailbox_stop(void);
__asm__(".pushsection .xc_stop, \"ax\"\n .option push\n .option norvc\n .balign 4\n .globl xc_mailbox_stop\n"
        "xc_mailbox_stop: nop\n ret\n"
        ".option pop\n .popsection");

/* Through a pointer: the linker would shorten a direct call before it knows how far the section is. */
static void (*const volatile stop)(void) = xc_mailbox_stop;

void xc_port_open(void) {}

bool xc_port_read(void *bytes, size_t count)
{
    for (uint32_t *to = bytes; count;) {
        while (xc_mailbox.in_taken == xc_mailbox.in_bytes)
            stop();
        size_t there = xc_mailbox.in_bytes - xc_mailbox.in_taken, now = there < count ? there : count;
        xc_copy(to, xc_mailbox_in + xc_mailbox.in_taken / 4, now / 4);
        xc_mailbox.in_taken += now;
        to += now / 4;
        count -= now;
    }
    return true;
}

void xc_port_write(const void *bytes, size_t count)
{
    for (const uint32_t *from = bytes; count;) {
        while (xc_mailbox.out_bytes == XC_MAILBOX_BYTES)
            stop();
        size_t room = XC_MAILBOX_BYTES - xc_mailbox.out_bytes, now = room < count ? room : count;
        xc_copy(xc_mailbox_out + xc_mailbox.out_bytes / 4, from, now / 4);
        xc_mailbox.out_bytes += now;
        from += now / 4;
        count -= now;
    }
}

void xc_port_close(void)
{
    for (;;)
        stop();
}
