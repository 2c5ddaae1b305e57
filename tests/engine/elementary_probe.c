/* Lets a test call the kernels' inline functions, as compiled for one target. */
#include "kernel/elementary.h"

void TARGETED(probe)(char function, const double *in, double *out, double *exponent);

void TARGETED(probe)(char function, const double *in, double *out, double *exponent) {
    lanes x = *read_lanes(in);
    *as_lanes(exponent) = all(0);
    *as_lanes(out) = function == 'e'   ? exponential(x)
                     : function == 'l' ? logarithm(x)
                                       : wide_exponential(x, as_lanes(exponent));
}
