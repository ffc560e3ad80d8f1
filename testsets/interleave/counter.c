/* Two threads count. No increment may be lost. */
static int counter, by_others;

void increment(void)
{
    __atomic_fetch_add(&counter, 1, __ATOMIC_RELAXED);
}

void other_threads(void)
{
    counter++;
    by_others++;
}

int step_verify(void) { return counter > by_others + 1; }
int final_verify(void) { return counter != by_others + 1; }
