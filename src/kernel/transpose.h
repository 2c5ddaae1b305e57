/* Moving between a tile, [i][lane], and the separate runs of memory that its lanes stand for. */
#ifndef MKV_KERNEL_TRANSPOSE_H
#define MKV_KERNEL_TRANSPOSE_H

#include "kernel/vector.h"

INLINE void interleave(const double *const *runs, size_t count, double *tile) {
    size_t i = 0;
    for (; i + WIDTH <= count; i += WIDTH) {
        UNROLLED
        for (size_t lane = 0; lane < MKV_LANES; lane += WIDTH) {
            vec square[WIDTH];
            UNROLLED
            for (size_t r = 0; r < WIDTH; r++)
                square[r] = vec_load(runs[lane + r] + i);
            vec_transpose(square);
            UNROLLED
            for (size_t r = 0; r < WIDTH; r++)
                vec_store(tile + (i + r) * MKV_LANES + lane, square[r]);
        }
    }
    for (; i < count; i++) {
        UNROLLED
        for (size_t lane = 0; lane < MKV_LANES; lane++)
            tile[i * MKV_LANES + lane] = runs[lane][i];
    }
}

/* Stores into the runs or, if `adding`, adds to them. Runs may be the same. */
INLINE void deinterleave(bool adding, const double *tile, size_t count, double *const *runs) {
    size_t i = 0;
    for (; i + WIDTH <= count; i += WIDTH) {
        UNROLLED
        for (size_t lane = 0; lane < MKV_LANES; lane += WIDTH) {
            vec square[WIDTH];
            UNROLLED
            for (size_t r = 0; r < WIDTH; r++)
                square[r] = vec_load(tile + (i + r) * MKV_LANES + lane);
            vec_transpose(square);
            UNROLLED
            for (size_t r = 0; r < WIDTH; r++) {
                double *to = runs[lane + r] + i;
                if (adding)
                    square[r] += vec_load(to);
                vec_store(to, square[r]);
            }
        }
    }
    for (; i < count; i++) {
        UNROLLED
        for (size_t lane = 0; lane < MKV_LANES; lane++) {
            double value = tile[i * MKV_LANES + lane];
            runs[lane][i] = adding ? runs[lane][i] + value : value;
        }
    }
}

#endif
