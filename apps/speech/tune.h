#include <stdlib.h>
static inline double tune(const char *name, double value) { const char *t = getenv(name); return t ? strtod(t, nullptr) : value; }
