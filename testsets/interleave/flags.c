/* Two threads each own one field. */
static struct {
    unsigned char ready, ticks;
} flags;
static unsigned char ticks;

void set_ready(void)
{
    flags.ready = 1;
}

void other_threads(void) { flags.ticks = ++ticks % 16; }
int step_verify(void) { return flags.ticks != ticks % 16; }
int final_verify(void) { return !flags.ready; }
