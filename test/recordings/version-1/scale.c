#include "factor.h"
int scale(int x) { return x * FACTOR; }
