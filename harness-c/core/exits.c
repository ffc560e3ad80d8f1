/* A kernel that ends the program fails its case. The linker sends these calls here, with --wrap. */
#include "harness.h"

_Noreturn void __wrap_exit(int status)
{
    xc_fail(XC_FAULT_EXIT, (uint32_t)status, 0, 0, XC_CALLER());
}

_Noreturn void __wrap__exit(int status)
{
    xc_fail(XC_FAULT_EXIT, (uint32_t)status, 0, 0, XC_CALLER());
}

_Noreturn void __wrap_abort(void)
{
    xc_fail(XC_FAULT_ABORT, 0, 0, 0, XC_CALLER());
}
