/* A 64-bit value that a reader must never see half written. */
#include <stdint.h>

static volatile uint32_t sequence;
static volatile uint64_t value;

void publish(void)
{
    sequence++;
    value = UINT64_MAX;
    sequence++;
}

void other_threads(void) {}

/* A reader that finds the sequence odd tries again later. */
int step_verify(void) { return sequence % 2 == 0 && value != 0 && value != UINT64_MAX; }
int final_verify(void) { return value != UINT64_MAX; }
