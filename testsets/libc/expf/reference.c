#include <math.h>

float expf_ref(float x) { return (float)exp((double)x); }
