/* The history of a filter, as fir.c lays it out. */
#ifndef DSP_HISTORY_H
#define DSP_HISTORY_H

/* Makes `sample` the newest. The last `taps` samples then lie side by side, from history[newest] on. */
#define REMEMBER(state, sample)                                                                                        \
    do {                                                                                                               \
        (state)->newest = ((state)->newest == 0 ? (state)->taps : (state)->newest) - 1;                                \
        (state)->history[(state)->newest] = (state)->history[(state)->newest + (state)->taps] = (sample);              \
    } while (0)

#endif
