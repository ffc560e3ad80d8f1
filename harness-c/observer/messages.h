/* The messages of the observer, and of the test bench of an RTL core. The other side is
 * xtask/src/platform/observer/messages.rs. */
#ifndef XC_MESSAGES_H
#define XC_MESSAGES_H

/* A message is: its kind, the job's tag, the payload's bytes, and the payload. All words are little-endian. */
enum xc_message {
    XC_MESSAGE_BLOCKS = 1, /* the last block's index, the steps; each block's start, end, runs and falls. Counts have
                              64 bits */
    XC_MESSAGE_PATH,       /* indices of those blocks; a word with XC_REPEATS counts further runs of the one before */
    XC_MESSAGE_ACCESS,     /* the caller's pc, the length of the instruction's text, that text, an xc_note, its text */
    XC_MESSAGE_HANG,       /* the pc at which the case has exceeded its limit; nothing follows it */
    XC_MESSAGE_FOOTPRINTS, /* for each array: its argument, flags, and the ranges of bytes that were read and written */
    XC_MESSAGE_CYCLES,     /* for each block: the number of its instructions, and the cycles of each */
};
#define XC_REPEATS 0x80000000u

#endif
