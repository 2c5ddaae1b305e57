/* A step through the transitions: a matrix times a vector for each chain, with (+, *) or with (max, +).
 *
 * One register-blocked loop serves both layouts of a dense product. For chains together, the vectors are the
 * chains and the scalars come from the matrix. For a chain alone, the vectors are panels of the matrix and
 * the scalars come from the chain. */
#ifndef MKV_KERNEL_PRODUCT_H
#define MKV_KERNEL_PRODUCT_H

#include "kernel/lanes.h"

/* Up to this many states, a recursion is compiled for the exact count and keeps its vectors in registers. */
enum { FEW_STATES = 4 };

/* Calls an inline function whose first parameter is the count of a few states, or 0 for any other. */
#define WITH_FEW_STATES(links, function, ...)                      \
    do {                                                           \
        switch ((links)->forward_panels ? (links)->n_states : 0) { \
        case 2:                                                    \
            function(2, __VA_ARGS__);                              \
            break;                                                 \
        case 3:                                                    \
            function(3, __VA_ARGS__);                              \
            break;                                                 \
        case 4:                                                    \
            function(4, __VA_ARGS__);                              \
            break;                                                 \
        default:                                                   \
            function(0, __VA_ARGS__);                              \
        }                                                          \
    } while (0)

/* A block is a few rows of MKV_LANES results. WIDTH rows make eight vectors, enough to hide the latency of
 * a multiply-add. */
enum { SUM_BLOCK = WIDTH, MAX_BLOCK = WIDTH / 2 };

typedef struct {
    const double *panel, *in;
    size_t n_inputs;
} block_operands;

INLINE block_operands block_at(const double *panels, const lanes *in, size_t n_inputs, size_t row) {
    size_t output = CHAINS == 1 ? row * MKV_LANES : row;
    return (block_operands){panels + mkv_panel_slot(n_inputs, 0, output), (const double *)in, n_inputs};
}

INLINE size_t rows_of_results(size_t n_outputs) {
    return CHAINS == 1 ? mkv_whole_lanes(n_outputs) / MKV_LANES : n_outputs;
}

INLINE vec block_vector(block_operands block, size_t input, size_t v) {
    size_t offset = input * MKV_LANES + v % VECS_PER_ROW * WIDTH;
    return vec_load(offset +
                    (CHAINS == 1 ? block.panel + v / VECS_PER_ROW * block.n_inputs * MKV_LANES : block.in));
}

INLINE vec block_scalar(block_operands block, size_t input, size_t v) {
    return vec_of(CHAINS == 1 ? block.in[input] : block.panel[input * MKV_LANES + v / VECS_PER_ROW]);
}

/* Uses the first `depth` inputs. */
INLINE void sum_block(size_t n_rows, block_operands block, size_t depth, double *out) {
    vec sums[SUM_BLOCK * VECS_PER_ROW];
    UNROLLED
    for (size_t v = 0; v < n_rows * VECS_PER_ROW; v++)
        sums[v] = block_vector(block, 0, v) * block_scalar(block, 0, v);
    for (size_t i = 1; i < depth; i++) {
        UNROLLED
        for (size_t v = 0; v < n_rows * VECS_PER_ROW; v++)
            sums[v] = vec_mul_add(block_vector(block, i, v), block_scalar(block, i, v), sums[v]);
    }
    UNROLLED
    for (size_t v = 0; v < n_rows * VECS_PER_ROW; v++)
        vec_store(out + v * WIDTH, sums[v]);
}

INLINE void dense_sums(const double *panels, size_t n, const lanes *in, lanes *out) {
    size_t row = 0, n_rows = rows_of_results(n);
    double *results = (double *)out;
    for (; row + SUM_BLOCK <= n_rows; row += SUM_BLOCK)
        sum_block(SUM_BLOCK, block_at(panels, in, n, row), n, results + row * MKV_LANES);
    UNROLLED
    for (size_t size = SUM_BLOCK / 2; size > 0; size /= 2)
        if (n_rows & size) {
            sum_block(size, block_at(panels, in, n, row), n, results + row * MKV_LANES);
            row += size;
        }
}

/* out[j] = the sum over i of in[i] * weight(i, j). */
INLINE void sums_forward(size_t few, const mkv_links *links, const lanes *in, lanes *out) {
    size_t n = few ? few : links->n_states;
    if (!few && links->forward_panels) {
        dense_sums(links->forward_panels, n, in, out);
        return;
    }
    for (size_t j = 0; j < n; j++) {
        lanes sum = few ? mul(in[0], all(links->weight[j * few])) : all(0);
        size_t end = few ? (j + 1) * few : links->first[j + 1];
        for (size_t link = few ? j * few + 1 : links->first[j]; link < end; link++)
            sum = mul_add(in[few ? link - j * few : links->source[link]], all(links->weight[link]), sum);
        out[j] = sum;
    }
}

/* out[i] = the sum over j of weight(i, j) * in[j]. */
INLINE void sums_backward(size_t few, const mkv_links *links, const lanes *in, lanes *out) {
    size_t n = links->n_states;
    if (few) {
        for (size_t i = 0; i < few; i++) {
            out[i] = mul(in[0], all(links->weight[i]));
            for (size_t j = 1; j < few; j++)
                out[i] = mul_add(in[j], all(links->weight[j * few + i]), out[i]);
        }
    } else if (links->backward_panels) {
        dense_sums(links->backward_panels, n, in, out);
    } else {
        memset(out, 0, n * sizeof *out);
        for (size_t j = 0; j < n; j++)
            for (size_t link = links->first[j], end = links->first[j + 1]; link < end; link++) {
                lanes *sum = &out[links->source[link]];
                *sum = mul_add(in[j], all(links->weight[link]), *sum);
            }
    }
}

INLINE void max_block(size_t n_rows, block_operands block, double *out, double *from) {
    vec best[MAX_BLOCK * VECS_PER_ROW], source[MAX_BLOCK * VECS_PER_ROW];
    vec_bits input = {0};
    UNROLLED
    for (size_t v = 0; v < n_rows * VECS_PER_ROW; v++) {
        best[v] = block_vector(block, 0, v) + block_scalar(block, 0, v);
        source[v] = (vec)input;
    }
    for (size_t i = 1; i < block.n_inputs; i++) {
        input += 1;
        UNROLLED
        for (size_t v = 0; v < n_rows * VECS_PER_ROW; v++) {
            vec score = block_vector(block, i, v) + block_scalar(block, i, v);
            source[v] = vec_if_greater(score, best[v], (vec)input, source[v]);
            best[v] = vec_max(score, best[v]);
        }
    }
    UNROLLED
    for (size_t v = 0; v < n_rows * VECS_PER_ROW; v++) {
        vec_store(out + v * WIDTH, best[v]);
        vec_store(from + v * WIDTH, source[v]);
    }
}

INLINE void dense_maxima(const double *panels, size_t n, const lanes *in, lanes *out, words *from) {
    size_t row = 0, n_rows = rows_of_results(n);
    double *results = (double *)out, *sources = (double *)from;
    for (; row + MAX_BLOCK <= n_rows; row += MAX_BLOCK)
        max_block(MAX_BLOCK, block_at(panels, in, n, row), results + row * MKV_LANES,
                  sources + row * MKV_LANES);
    for (; row < n_rows; row++)
        max_block(1, block_at(panels, in, n, row), results + row * MKV_LANES, sources + row * MKV_LANES);
}

/* out[j] = the largest in[i] + log_weight(i, j), and from[j] = the lowest i that gives it. */
INLINE void maxima_forward(size_t few, const mkv_links *links, const lanes *in, lanes *out, words *from) {
    size_t n = few ? few : links->n_states;
    if (!few && links->log_panels) {
        dense_maxima(links->log_panels, n, in, out, from);
        return;
    }
    for (size_t j = 0; j < n; j++) {
        lanes best = few ? add(in[0], all(links->log_weight[j * few])) : all(-INFINITY);
        words source = all_words(0);
        size_t end = few ? (j + 1) * few : links->first[j + 1];
        for (size_t link = few ? j * few + 1 : links->first[j]; link < end; link++) {
            size_t i = few ? link - j * few : links->source[link];
            lanes score = add(in[i], all(links->log_weight[link]));
            source = words_if_greater(score, best, all_words(i), source);
            best = max(score, best);
        }
        out[j] = best;
        from[j] = source;
    }
}

#endif
