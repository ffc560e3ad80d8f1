/* No value is positive, so the function never writes the count, which another thread owns. */
int values[4], length = 4, count;
static int by_others;

void count_positive(void)
{
    for (int i = 0; i < length; i++) if (values[i] > 0) count++;
}

void other_threads(void) { count = ++by_others; }
int step_verify(void) { return count != by_others; }
int final_verify(void) { return count != by_others; }
