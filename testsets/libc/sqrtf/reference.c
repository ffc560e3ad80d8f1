#include <math.h>

float sqrtf_ref(float x) { return (float)sqrt((double)x); }
