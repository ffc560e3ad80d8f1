/* Jobs and records as two files in a host process's working directory. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "harness.h"

static XC_STATE int jobs, records;

void xc_port_open(void)
{
    jobs = open("jobs", O_RDONLY);
    records = open("records", O_WRONLY);
}

bool xc_port_read(void *bytes, size_t count)
{
    for (char *at = bytes; count;) {
        ssize_t moved = read(jobs, at, count);
        if (moved <= 0)
            return false;
        at += moved;
        count -= (size_t)moved;
    }
    return true;
}

void xc_port_write(const void *bytes, size_t count)
{
    for (const char *at = bytes; count;) {
        ssize_t moved = write(records, at, count);
        if (moved <= 0)
            xc_port_close();
        at += moved;
        count -= (size_t)moved;
    }
}

void xc_port_close(void)
{
    _Exit(0);
}
