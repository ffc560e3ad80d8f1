/* This file is linked last of the harness, so its label tells the harness's code from the user's. */
    .text
/* This keeps the harness away from its callers, as the linker script does with the libraries. */
    .fill XC_CALL_GAP_BYTES, 1, 0
    .globl xc_harness_end
xc_harness_end:
