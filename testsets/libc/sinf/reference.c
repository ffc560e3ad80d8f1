#include <math.h>

float sinf_ref(float x) { return (float)sin((double)x); }
