/* Between the harness and the application that the PULP SDK builds around it. */
#ifndef XC_APPLICATION_H
#define XC_APPLICATION_H

#include <stddef.h>
#include <stdint.h>

/* Generated for each group of jobs. */
extern const uint32_t xc_jobs[];
extern const size_t xc_job_words, xc_memory_words;
extern uint32_t xc_memory[];

/* The SDK's drivers need its own trap vector and interrupts, which the harness holds at all other times. */
void xc_sdk_enter(void);
void xc_sdk_leave(void);
_Noreturn void xc_sdk_exit(void);

#endif
