/* Plain weights for stripes.h: floats at the target's width or, with MKV_LONG_CELLS, one long double. A
 * `total` is a weight that lasts for a whole target, and so needs more digits than a float has. */
#ifndef MKV_KERNEL_PROFILE_CELLS_H
#define MKV_KERNEL_PROFILE_CELLS_H

#include "kernel/profile.h"
#include "kernel/vector.h"

#include <tgmath.h>

#ifdef MKV_LONG_CELLS
typedef long double cell, cells, total;
#define LANE(vector, i) (*((void)(i), &(vector)))

INLINE cells times_plus(cells a, cells b, cells c) {
    return a * b + c;
}

INLINE cells larger(cells a, cells b) {
    return a > b ? a : b;
}

INLINE cells moved(cells, int, cells fill) {
    return fill;
}
#else
typedef float cell;
typedef vec_floats cells;
typedef double total;
#define LANE(vector, i) (vector)[i]

INLINE cells times_plus(cells a, cells b, cells c) {
    return floats_mul_add(a, b, c);
}

INLINE cells larger(cells a, cells b) {
    return floats_max(a, b);
}

INLINE cells moved(cells vector, int by, cells fill) {
    cells result = {};
    if (by > 0)
        SLIDE(result, fill, vector, LANES_OF(vector) - (size_t)by);
    else
        SLIDE(result, vector, fill, (size_t)-by);
    return result;
}
#endif

constexpr size_t N_LANES = sizeof(cells) == sizeof(cell) ? 1 : 2 * WIDTH;
constexpr bool HAS_EXITS = true;

/* A subnormal in a table would slow every row. */
INLINE cell cell_of(double odds) {
    return odds < 0x1p-126 && N_LANES > 1 ? 0 : (cell)odds;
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
