/* The test bench owns the last page of the address space. The page holds a boot ROM, and the registers through which
 * the harness has the test bench move data. Such a service takes no simulated time, however large the data. */
#ifndef XC_SERVICES_H
#define XC_SERVICES_H

#define XC_RESET_PC 0xfffff080

/* These are offsets from address 0, so that one instruction reaches each register. A store to XC_SERVICE runs the
 * service, and a load from there gives its result. */
#define XC_SERVICE (-256)
#define XC_SERVICE_ARGUMENT(index) (XC_SERVICE + 4 + 4 * (index))
#define XC_SERVICE_ARGUMENTS 5

/* Each comment names the arguments. */
#define XC_READ_JOBS 1     /* to, bytes; it gives 0 at the end of the jobs, and else 1 */
#define XC_WRITE_RECORDS 2 /* from, bytes */
#define XC_FINISH 3
#define XC_COPY 4         /* to, from, words */
#define XC_FILL 5         /* from, to, word */
#define XC_FILL_PATTERN 6 /* from, to, and the seed, keep and set of an xc_load */
#define XC_DIGEST 7       /* from, words, the address of the state */
#define XC_SKIP 8         /* from, to, word; it gives the first address that holds another word */
/* After a bad address, the test bench resets the core and starts it at the handler, since not every core can trap on a
 * bus error. The handler finds the trap's cause, the pc, the address and a return address in the arguments. */
#define XC_ON_BUS_FAULT 9 /* the handler */

#if !defined __ASSEMBLER__ && !defined __cplusplus
#include <stdint.h>

#define XC_SERVICE_REGISTER(offset) (*(volatile uintptr_t *)(intptr_t)(offset))

/* The test bench reads and writes memory behind the compiler's back. */
static inline uintptr_t xc_service(uintptr_t service, uintptr_t first, uintptr_t second, uintptr_t third)
{
    XC_SERVICE_REGISTER(XC_SERVICE_ARGUMENT(0)) = first;
    XC_SERVICE_REGISTER(XC_SERVICE_ARGUMENT(1)) = second;
    XC_SERVICE_REGISTER(XC_SERVICE_ARGUMENT(2)) = third;
    __asm__ volatile("" : : : "memory");
    XC_SERVICE_REGISTER(XC_SERVICE) = service;
    uintptr_t result = XC_SERVICE_REGISTER(XC_SERVICE);
    __asm__ volatile("" : : : "memory");
    return result;
}
#endif

#endif
