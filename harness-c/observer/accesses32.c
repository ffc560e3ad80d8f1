/* The check of loads and stores on RV32. */
#define XC_POINTER uint32_t
#include "accesses.h"

const xc_access_checker xc_accesses32 = {watch, start_case};
