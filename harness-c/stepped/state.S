/* Runs instruction tests on a simulator whose registers no debugger can set. Each round reads the code, the registers
 * and the data, jumps to the code, and at the first trap writes them all back. The code ends in a zero, which traps. */
#include "../testbench/services.h"
#include "arch.h"

#define AREA (XC_RAM + 0x1a00)
#define AREA_BYTES 0xa40
#define STATE (XC_RAM + 0x1e80) /* pc, x1 to x31, mcause */

.macro semihost operation, first, second, third
    la a1, arguments
    STORE_REGISTER \first, 0(a1)
    li t0, \second
    STORE_REGISTER t0, REGISTER_BYTES(a1)
    li t0, \third
    STORE_REGISTER t0, 2 * REGISTER_BYTES(a1)
    li a0, \operation
    jal call
.endm

.macro move_area service
    li t0, AREA
    sw t0, XC_SERVICE_ARGUMENT(0)(zero)
    li t0, AREA_BYTES
    sw t0, XC_SERVICE_ARGUMENT(1)(zero)
    li t0, \service
    sw t0, XC_SERVICE(zero)
    lw a0, XC_SERVICE(zero)
.endm

.macro all instruction
    .irp n, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30
    \instruction x\n, REGISTER_BYTES * \n(x31)
    .endr
.endm

    .option norvc
    .option norelax
    .globl _start
_start:
    la t0, vectors
    write_csr 0x305, t0 /* mtvec */
#if XC_TESTBENCH
next:
    move_area XC_READ_JOBS
1:  beqz a0, 1b
#else
    la t1, jobs_name
    semihost 1, t1, 1, 4
    sw a0, jobs, t0
    la t1, records_name
    semihost 1, t1, 5, 7
    sw a0, records, t0
next:
    lw t1, jobs
    semihost 6, t1, AREA, AREA_BYTES
1:  bnez a0, 1b
#endif
    .word 0x0000100f /* fence.i */
    li t0, 0x1800
    write_csr 0x300, t0 /* mstatus: mret stays in machine mode */
    li x31, STATE
    LOAD_REGISTER t0, 0(x31)
    write_csr 0x341, t0 /* mepc */
    all LOAD_REGISTER
    LOAD_REGISTER x31, REGISTER_BYTES * 31(x31)
    mret

    .balign 256
vectors:
    write_csr 0x340, x31 /* mscratch */
    li x31, STATE
    all STORE_REGISTER
    read_csr t0, 0x340
    STORE_REGISTER t0, REGISTER_BYTES * 31(x31)
    read_csr t0, 0x341
    STORE_REGISTER t0, 0(x31)
    read_csr t0, 0x342 /* mcause */
    STORE_REGISTER t0, REGISTER_BYTES * 32(x31)
#if XC_TESTBENCH
    move_area XC_WRITE_RECORDS
#else
    lw t1, records
    semihost 5, t1, AREA, AREA_BYTES
#endif
    j next

    .balign 16
call:
    slli zero, zero, 0x1f
    ebreak
    srai zero, zero, 7
    ret

    .balign 8
arguments: .space 3 * REGISTER_BYTES
jobs: .word 0
records: .word 0
jobs_name: .string "jobs"
records_name: .string "records"

/* The test bench of an RTL core serves only the code before this label. */
    .globl xc_harness_end
xc_harness_end:
