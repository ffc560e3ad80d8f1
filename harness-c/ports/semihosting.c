/* Jobs and records as two files in the simulator's working directory. */
#include "harness.h"

/* Few calls, because gvsoc ends the run on most others. */
enum { SYS_OPEN = 1, SYS_WRITE = 5, SYS_READ = 6, SYS_EXIT = 0x18 };
enum { MODE_READ = 1, MODE_WRITE = 5 };

static XC_STATE uintptr_t jobs, records;

/* The three instructions must be uncompressed and on one page. */
uintptr_t xc_semihost(unsigned operation, const uintptr_t *arguments);
__asm__(".pushsection .text\n .option push\n .option norvc\n .option norelax\n .balign 16\n"
        "xc_semihost: slli zero, zero, 0x1f\n ebreak\n srai zero, zero, 7\n ret\n"
        ".option pop\n .popsection");

static uintptr_t call(unsigned operation, uintptr_t first, uintptr_t second, uintptr_t third)
{
    uintptr_t arguments[3] = {first, second, third};
    return xc_semihost(operation, arguments);
}

void xc_port_open(void)
{
    jobs = call(SYS_OPEN, (uintptr_t) "jobs", MODE_READ, 4);
    records = call(SYS_OPEN, (uintptr_t) "records", MODE_WRITE, 7);
}

/* Both operations give the number of bytes that they did not move. */
static bool move(unsigned operation, uintptr_t file, uintptr_t at, size_t count)
{
    while (count) {
        size_t left = call(operation, file, at, count);
        if (left >= count)
            return false;
        at += count - left;
        count = left;
    }
    return true;
}

bool xc_port_read(void *bytes, size_t count)
{
    return move(SYS_READ, jobs, (uintptr_t)bytes, count);
}

void xc_port_write(const void *bytes, size_t count)
{
    if (!move(SYS_WRITE, records, (uintptr_t)bytes, count))
        xc_port_close();
}

void xc_port_close(void)
{
    enum { APPLICATION_EXIT = 0x20026 };
    /* RV64 takes the reason in a block, and RV32 in the block's place. */
    for (;;)
        if (sizeof(uintptr_t) == 8)
            call(SYS_EXIT, APPLICATION_EXIT, 0, 0);
        else
            xc_semihost(SYS_EXIT, (const uintptr_t *)APPLICATION_EXIT);
}
