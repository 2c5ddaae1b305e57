/* A dense matrix times a vector for each chain, with (+, *) or with (max, +).
 *
 * One register-blocked loop multiplies rows of MKV_LANES numbers by scalars, and serves three layouts:
 *
 *     layout            rows                   scalars
 *     chains together   the chains             from a panel of the matrix
 *     half or fewer     panels of the matrix   from the chains; the result is then transposed
 *     a chain alone     panels of the matrix   from the chain */
#ifndef MKV_KERNEL_DENSE_H
#define MKV_KERNEL_DENSE_H

#include "kernel/lanes.h"
#include "kernel/transpose.h"

typedef enum { SUMS, MAXIMA } semiring;

/* This many rows of results make eight vectors, enough to hide the latency of a multiply-add. */
constexpr int BLOCK = WIDTH;
constexpr int HALF = MKV_LANES / 2;

typedef struct {
    const double *rows; /* [group][input][MKV_LANES] */
    size_t n_inputs;
    const double *scalars; /* [input][scalar_stride] */
    size_t scalar_stride;
} operands;

INLINE vec term_of(semiring kind, size_t n_scalars, operands in, size_t input, size_t v, const vec *so_far) {
    size_t result = v / VECS_PER_ROW, group = result / n_scalars;
    vec row = vec_load(in.rows + (group * in.n_inputs + input) * MKV_LANES + v % VECS_PER_ROW * WIDTH);
    vec scalar = vec_of(in.scalars[input * in.scalar_stride + result % n_scalars]);
    if (kind == SUMS)
        return so_far ? vec_mul_add(row, scalar, *so_far) : row * scalar;
    return so_far ? vec_max(row + scalar, *so_far) : row + scalar;
}

/* Writes out[group][scalar][MKV_LANES], at most BLOCK rows, from the first `depth` inputs. */
INLINE void multiply_block(semiring kind, size_t n_groups, size_t n_scalars, operands in, size_t depth,
                           double *out) {
    vec results[BLOCK * VECS_PER_ROW];
    size_t count = n_groups * n_scalars * VECS_PER_ROW;
    UNROLLED
    for (size_t v = 0; v < count; v++)
        results[v] = term_of(kind, n_scalars, in, 0, v, nullptr);
    UNROLLED_TWICE
    for (size_t input = 1; input < depth; input++) {
        UNROLLED
        for (size_t v = 0; v < count; v++)
            results[v] = term_of(kind, n_scalars, in, input, v, &results[v]);
    }
    UNROLLED
    for (size_t v = 0; v < count; v++)
        vec_store(out + v * WIDTH, results[v]);
}

/* Writes `size` rows of results to `out`, beginning with row `first`. */
INLINE void multiply_rows(semiring kind, size_t size, const double *panels, size_t n, size_t first,
                          size_t depth, const lanes *in, double *out) {
    if (CHAINS == 1)
        multiply_block(kind, size, 1, (operands){panels + first * n * MKV_LANES, n, (const double *)in, 1},
                       depth, out);
    else
        multiply_block(kind, 1, size,
                       (operands){(const double *)in, n, panels + mkv_panel_slot(n, 0, first), MKV_LANES},
                       depth, out);
}

INLINE void multiply_whole(semiring kind, const double *panels, size_t n, const lanes *in, double *out) {
    size_t row = 0, n_rows = CHAINS == 1 ? mkv_whole_lanes(n) / MKV_LANES : n;
    for (; row + BLOCK <= n_rows; row += BLOCK)
        multiply_rows(kind, BLOCK, panels, n, row, n, in, out + row * MKV_LANES);
    UNROLLED
    for (size_t size = BLOCK / 2; size > 0; size /= 2)
        if (n_rows & size) {
            multiply_rows(kind, size, panels, n, row, n, in, out + row * MKV_LANES);
            row += size;
        }
}

/* Works out `n_panels` panels for the first `n_chains` lanes. The others get zeros, which the backward pass
 * expects of a chain that it has not reached. */
INLINE void multiply_panels(semiring kind, size_t n_panels, size_t n_chains, const double *panels, size_t n,
                            size_t first, const lanes *in, double *out) {
    static const double zeros[MKV_LANES];
    double by_chain[MKV_LANES * MKV_LANES];
    size_t at_once = n_chains < BLOCK ? n_chains : BLOCK;
    for (size_t chain = 0; chain < n_chains; chain += at_once)
        multiply_block(kind, n_panels, at_once,
                       (operands){panels + first * n, n, (const double *)in + chain, MKV_LANES}, n,
                       by_chain + chain * MKV_LANES);
    for (size_t panel = 0; panel < n_panels; panel++, first += MKV_LANES) {
        const double *runs[MKV_LANES];
        for (size_t lane = 0; lane < MKV_LANES; lane++)
            runs[lane] = lane < n_chains ? by_chain + (panel * n_chains + lane) * MKV_LANES : zeros;
        interleave(runs, n - first < MKV_LANES ? n - first : MKV_LANES, out + first * MKV_LANES);
    }
}

INLINE void multiply_across_states(semiring kind, size_t n_chains, const double *panels, size_t n,
                                   const lanes *in, double *out) {
    size_t at_once = BLOCK > n_chains ? BLOCK / n_chains : 1, first = 0;
    for (; first + (at_once - 1) * MKV_LANES < n; first += at_once * MKV_LANES)
        multiply_panels(kind, at_once, n_chains, panels, n, first, in, out);
    for (; at_once > 1 && first < n; first += MKV_LANES)
        multiply_panels(kind, 1, n_chains, panels, n, first, in, out);
}

/* out[j] = the sum, or the largest, of in[i] with the matrix's (i, j). Lanes from n_live on are idle.
 * `out` has room for whole lanes of states. */
INLINE void multiply_dense(semiring kind, const double *panels, size_t n, size_t n_live, const lanes *in,
                           lanes *out) {
    constexpr int STATES_WORTH_TRANSPOSING = 24;
    if (CHAINS == 1 || n_live > HALF || n < STATES_WORTH_TRANSPOSING)
        multiply_whole(kind, panels, n, in, (double *)out);
    else if (n_live > 2)
        multiply_across_states(kind, HALF, panels, n, in, (double *)out);
    else if (n_live == 2)
        multiply_across_states(kind, 2, panels, n, in, (double *)out);
    else
        multiply_across_states(kind, 1, panels, n, in, (double *)out);
}

#endif
