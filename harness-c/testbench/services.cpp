// Does the work that services.h offers to the harness, directly in the test bench's memory.
#include <cerrno>
#include <fcntl.h>
#include <unistd.h>

#include "../words/loops.c"
#include "services.h"
#include "testbench.h"

namespace {

int jobs, records;

bool read_jobs(void *bytes, size_t count)
{
    for (char *at = static_cast<char *>(bytes); count;) {
        ssize_t moved = read(jobs, at, count);
        if (moved <= 0)
            return false;
        at += moved;
        count -= moved;
    }
    return true;
}

// The words from one address up to another. There are none if the second is not above the first.
struct Words {
    uint32_t *start, *end;

    Words(uint32_t from, uint32_t to)
    {
        uint64_t count = to > from ? (uint64_t(to) - from + 3) / 4 : 0;
        start = in_ram(from, 4 * count);
        end = start + count;
    }
};

} // namespace

uint32_t bus_fault_handler;

void open_pipes()
{
    jobs = open("jobs", O_RDONLY);
    records = open("records", O_WRONLY);
    if (jobs < 0 || records < 0)
        give_up("open its pipes");
}

void write_all(int file, const void *bytes, size_t count)
{
    for (const char *at = static_cast<const char *>(bytes); count;) {
        ssize_t moved = write(file, at, count);
        if (moved < 0)
            give_up("write to its pipe");
        at += moved;
        count -= moved;
    }
}

uint32_t serve(uint32_t service, const uint32_t *arguments)
{
    uint32_t first = arguments[0], second = arguments[1], third = arguments[2];
    switch (service) {
    case XC_READ_JOBS:
        return read_jobs(in_ram(first, second), second);
    case XC_WRITE_RECORDS:
        write_all(records, in_ram(first, second), second);
        return 0;
    case XC_FINISH:
        _exit(0);
    case XC_COPY:
        xc_copy(in_ram(first, 4ull * third), in_ram(second, 4ull * third), third);
        return 0;
    case XC_FILL: {
        Words words(first, second);
        xc_fill(words.start, words.end, third);
        return 0;
    }
    case XC_FILL_PATTERN: {
        Words words(first, second);
        xc_load load = {0, 0, third, arguments[3], arguments[4]};
        xc_fill_pattern(words.start, words.end, &load);
        return 0;
    }
    case XC_DIGEST:
        xc_digest(in_ram(first, 4ull * second), second, in_ram(third, 8));
        return 0;
    case XC_SKIP: {
        Words words(first, second);
        return first + 4 * uint32_t(xc_skip(words.start, words.end, third) - words.start);
    }
    case XC_ON_BUS_FAULT:
        bus_fault_handler = first;
        return 0;
    default:
        throw BusFault{BusFault::Store, uint32_t(XC_SERVICE)};
    }
}
