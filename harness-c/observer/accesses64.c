/* The check of loads and stores on RV64. */
#define XC_POINTER uint64_t
#include "accesses.h"

const xc_access_checker xc_accesses64 = {watch, start_case};
