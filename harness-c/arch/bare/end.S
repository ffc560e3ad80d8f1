/* This file is linked last of the harness, so its label tells the harness's code from the user's. */
    .text
    .globl xc_harness_end
xc_harness_end:
