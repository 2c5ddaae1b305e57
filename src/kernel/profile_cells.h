/* Plain weights for stripes.h: a vector of floats or of doubles, or one long double. A `total` is a weight
 * that lasts for a whole target, and so needs more digits than a float has. */
#ifndef MKV_KERNEL_PROFILE_CELLS_H
#define MKV_KERNEL_PROFILE_CELLS_H

#include "kernel/profile.h"
#include "kernel/vector.h"

#include <float.h>
#include <tgmath.h>

#if defined(MKV_LONG_CELLS)
typedef long double cell, cells, total;
constexpr size_t N_LANES = 1;
constexpr cell SMALLEST_CELL = LDBL_MIN;
#define LANE(vector, i) (*((void)(i), &(vector)))
#define times_plus(a, b, c) ((a) * (b) + (c))
#define larger fmaxl
#elif defined(MKV_DOUBLE_CELLS)
typedef double cell, total;
typedef vec cells;
constexpr size_t N_LANES = WIDTH;
constexpr cell SMALLEST_CELL = DBL_MIN;
#define LANE(vector, i) (vector)[i]
#define times_plus vec_mul_add
#define larger vec_max
#else
typedef float cell;
typedef vec_floats cells;
typedef double total;
constexpr size_t N_LANES = 2 * WIDTH;
constexpr cell SMALLEST_CELL = FLT_MIN;
#define LANE(vector, i) (vector)[i]
#define times_plus floats_mul_add
#define larger floats_max
#endif

constexpr bool HAS_EXITS = true;

INLINE cells moved([[maybe_unused]] cells vector, [[maybe_unused]] int by, cells fill) {
    cells result = fill;
#ifndef MKV_LONG_CELLS
    if (by > 0)
        SLIDE(result, fill, vector, N_LANES - (size_t)by);
    else
        SLIDE(result, vector, fill, (size_t)-by);
#endif
    return result;
}

/* A subnormal in a table would slow every row. */
INLINE cell cell_of(double odds) {
    return odds < SMALLEST_CELL ? 0 : (cell)odds;
}

INLINE cells times(cells a, cells b) {
    return a * b;
}

INLINE cells plus(cells a, cells b) {
    return a + b;
}

INLINE cell sum_of(cells vector) {
    UNROLLED
    for (int by = N_LANES / 2; by > 0; by /= 2)
        vector += moved(vector, -by, vector);
    return LANE(vector, 0);
}

#include "kernel/stripes.h"

#endif
