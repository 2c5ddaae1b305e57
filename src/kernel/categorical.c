/* A symbol picks a row of a table, so a row of a tile is eight rows of the table, transposed. */
#include "kernel/lanes.h"
#include "kernel/transpose.h"

/* Where each lane's symbol begins in the table. NaN takes the row after the last symbol. */
INLINE void find_rows(const mkv_observed *observed, size_t row, size_t n_symbols, size_t n_states,
                      uint64_t *offsets) {
    lanes symbols =
        max(min(read_lanes(observed->values)[row * observed->stride], all((double)n_symbols)), all(0));
    lanes shifted = mul_add(symbols, all((double)n_states), all(0x1p52));
    *(words *)offsets = words_sub(bits_of(shifted), bits_of(all(0x1p52)));
}

INLINE void look_up_states(size_t n_states, const double *table, size_t n_symbols, mkv_observed observed,
                           double *out) {
    for (size_t row = 0; row < observed.n_rows; row++) {
        MKV_ALIGNED uint64_t offsets[MKV_LANES];
        const double *entries[MKV_LANES];
        find_rows(&observed, row, n_symbols, n_states, offsets);
        UNROLLED
        for (size_t lane = 0; lane < MKV_LANES; lane++)
            entries[lane] = table + offsets[lane];
        interleave(entries, n_states, out + row * n_states * MKV_LANES);
    }
}

static void look_up(const double *table, size_t n_symbols, size_t n_states, const mkv_observed *observed,
                    double *out) {
    if (n_states == 2)
        look_up_states(2, table, n_symbols, *observed, out);
    else
        look_up_states(n_states, table, n_symbols, *observed, out);
}

static void tally(size_t n_symbols, size_t n_states, const mkv_observed *observed, const double *weights,
                  double *table) {
    for (size_t row = 0; row < observed->n_rows; row++) {
        MKV_ALIGNED uint64_t offsets[MKV_LANES];
        double *entries[MKV_LANES];
        find_rows(observed, row, n_symbols, n_states, offsets);
        UNROLLED
        for (size_t lane = 0; lane < MKV_LANES; lane++)
            entries[lane] = table + offsets[lane];
        deinterleave(true, weights + row * n_states * MKV_LANES, n_states, entries);
    }
}

const mkv_categorical_kernels TARGETED(mkv_categorical) = {look_up, tally};
