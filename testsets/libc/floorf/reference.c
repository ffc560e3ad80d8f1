#include <math.h>

float floorf_ref(float x) { return (float)floor((double)x); }
