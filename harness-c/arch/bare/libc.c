/* The system calls that picolibc and newlib leave to the platform. */
#include <stdio.h>
#include <sys/stat.h>

#include "harness.h"

static void *grow(ptrdiff_t bytes)
{
    void *memory = xc_heap_grow(bytes);
    return memory ? memory : (void *)-1;
}

#ifdef __PICOLIBC__

static int put(char byte, FILE *file)
{
    (void)file;
    xc_console_put(byte);
    return (unsigned char)byte;
}

static FILE console = FDEV_SETUP_STREAM(put, NULL, NULL, _FDEV_SETUP_WRITE);
FILE *const stdin = &console, *const stdout = &console, *const stderr = &console;

void *sbrk(ptrdiff_t bytes)
{
    return grow(bytes);
}

#else

int _write(int file, const char *bytes, int count)
{
    (void)file;
    for (int i = 0; i < count; i++)
        xc_console_put(bytes[i]);
    return count;
}

/* A terminal, so that newlib writes each line at once. */
int _fstat(int file, struct stat *status)
{
    (void)file;
    status->st_mode = S_IFCHR;
    return 0;
}

int _isatty(int file)
{
    (void)file;
    return 1;
}

void *_sbrk(ptrdiff_t bytes)
{
    return grow(bytes);
}

#endif
