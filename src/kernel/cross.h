/* Cross products of two tiles: sums over every row and lane. Counts of moves and covariances are both. */
#ifndef MKV_KERNEL_CROSS_H
#define MKV_KERNEL_CROSS_H

#include "kernel/vector.h"

typedef struct {
    const double *left, *right;
    size_t n, n_rows;
    size_t row_stride, stride; /* in doubles, between rows and between the n entries of a row */
    const double *factors;     /* [n][n], or nullptr for ones */
    bool lower_half;           /* entries above the diagonal may be left out */
    double *sums;              /* [n][n] += factor * left[i] * right[j] */
} cross_product;

constexpr int CROSS_ROWS = 4;
constexpr int CROSS_COLUMNS = 3;

INLINE void cross_block(size_t height, size_t width, cross_product cross, size_t top, size_t side) {
    vec sums[CROSS_ROWS][CROSS_COLUMNS] = {};
    const double *left = cross.left + top * cross.stride, *right = cross.right + side * cross.stride;
    /* One loop over the rows' vectors, since a compiler would unroll an inner one and run out
     * of registers. */
    constexpr size_t IN_A_ROW = MKV_LANES / WIDTH;
    NOT_UNROLLED
    for (size_t step = 0; step < cross.n_rows * IN_A_ROW; step++) {
        size_t at = step / IN_A_ROW * cross.row_stride + step % IN_A_ROW * WIDTH;
        UNROLLED
        for (size_t i = 0; i < height; i++) {
            UNROLLED
            for (size_t j = 0; j < width; j++)
                sums[i][j] = vec_mul_add(vec_load(left + i * cross.stride + at),
                                         vec_load(right + j * cross.stride + at), sums[i][j]);
        }
    }
    UNROLLED
    for (size_t i = 0; i < height; i++) {
        UNROLLED
        for (size_t j = 0; j < width; j++) {
            size_t entry = (top + i) * cross.n + side + j;
            cross.sums[entry] += vec_total(sums[i][j]) * (cross.factors ? cross.factors[entry] : 1);
        }
    }
}

INLINE void cross_band(size_t height, cross_product cross, size_t top) {
    size_t side = 0, end = cross.lower_half ? top + height : cross.n;
    for (; side + CROSS_COLUMNS <= end && side + 4 != end; side += CROSS_COLUMNS)
        cross_block(height, CROSS_COLUMNS, cross, top, side);
    for (; side + 2 <= end; side += 2)
        cross_block(height, 2, cross, top, side);
    if (side < end)
        cross_block(height, 1, cross, top, side);
}

INLINE void add_cross_product(cross_product cross) {
    size_t top = 0;
    for (; top + CROSS_ROWS <= cross.n; top += CROSS_ROWS)
        cross_band(CROSS_ROWS, cross, top);
    if (cross.n - top == 3)
        cross_band(3, cross, top);
    else if (cross.n - top == 2)
        cross_band(2, cross, top);
    else if (cross.n - top == 1)
        cross_band(1, cross, top);
}

#endif
