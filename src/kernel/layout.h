/* Work comes in tiles. A tile is an array [row][width][MKV_LANES]: each lane holds a different run of steps,
 * and `width` is the number of states or columns. The lane count is the same on every instruction set, so no
 * layout outside this folder depends on the machine. */
#ifndef MKV_KERNEL_LAYOUT_H
#define MKV_KERNEL_LAYOUT_H

#include <markovia/common.h>

constexpr int MKV_LANES = 8;

/* Kernels need this alignment of every array that has lanes. */
#define MKV_ALIGNED alignas(8 * MKV_LANES)

static inline size_t mkv_whole_lanes(size_t count) {
    return (count + MKV_LANES - 1) / MKV_LANES * MKV_LANES;
}

/* Products read a matrix in panels of MKV_LANES outputs: [panel][input][MKV_LANES], padded. */
static inline size_t mkv_panel_slot(size_t n_inputs, size_t input, size_t output) {
    return (output / MKV_LANES * n_inputs + input) * MKV_LANES + output % MKV_LANES;
}

#endif
