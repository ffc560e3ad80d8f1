/* Jobs that are linked in, and records as hexadecimal frames among whatever else the console shows. */
#include <stdio.h>

#include "application.h"
#include "harness.h"

enum { FRAME_BYTES = 48 };

static XC_STATE size_t taken;

void xc_port_open(void) {}

bool xc_port_read(void *bytes, size_t count)
{
    if (count / 4 > xc_job_words - taken)
        return false;
    xc_copy(bytes, xc_jobs + taken, count / 4);
    taken += count / 4;
    return true;
}

static void print_frame(const unsigned char *bytes, size_t count)
{
    char text[2 * FRAME_BYTES + 1];
    for (size_t i = 0; i < 2 * count; i++)
        text[i] = "0123456789abcdef"[bytes[i / 2] >> (i % 2 ? 0 : 4) & 15];
    text[2 * count] = 0;
    xc_sdk_enter();
    printf("XC{%s}\n", text);
    xc_sdk_leave();
}

void xc_port_write(const void *bytes, size_t count)
{
    for (size_t at = 0; at < count; at += FRAME_BYTES)
        print_frame((const unsigned char *)bytes + at, count - at < FRAME_BYTES ? count - at : FRAME_BYTES);
}

/* An empty frame says that the log is whole. The runner then ends the simulator. */
void xc_port_close(void)
{
    print_frame(NULL, 0);
    xc_sdk_exit();
}
