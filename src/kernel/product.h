/* A step through the transitions: few, dense or sparse. */
#ifndef MKV_KERNEL_PRODUCT_H
#define MKV_KERNEL_PRODUCT_H

#include "kernel/dense.h"

/* Up to this many states, a recursion is compiled for the exact count and keeps its vectors in registers. */
constexpr int FEW_STATES = 4;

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

/* The links at step t of a tile. */
INLINE mkv_links links_at(size_t few, mkv_links links, size_t t) {
    links.varies = !few && links.varies;
    if (links.varies) {
        size_t offset = t * links.first[links.n_states] * CHAINS;
        links.log_weight += offset;
        links.mantissa += offset;
        links.exponent += offset;
    }
    return links;
}

INLINE lanes on_link(const mkv_links *links, const double *values, size_t link) {
    return links->varies ? load(values + link * CHAINS) : all(values[link]);
}

/* out[j] = the sum over i of in[i] * weight(i, j) or, `backward`, of weight(j, i) * in[i]. */
INLINE void sums_of_few(size_t few, bool backward, const double *weight, const lanes *in, lanes *out) {
    UNROLLED
    for (size_t j = 0; j < few; j++) {
        lanes sum = mul(in[0], all(weight[backward ? j : j * few]));
        UNROLLED
        for (size_t i = 1; i < few; i++)
            sum = mul_add(in[i], all(weight[backward ? i * few + j : j * few + i]), sum);
        out[j] = sum;
    }
}

INLINE void sums_forward(size_t few, const mkv_links *links, size_t n_live, const lanes *in, lanes *out) {
    size_t n = links->n_states;
    if (few) {
        sums_of_few(few, false, links->weight, in, out);
    } else if (links->forward_panels) {
        multiply_dense(SUMS, links->forward_panels, n, n_live, in, out);
    } else {
        for (size_t j = 0; j < n; j++) {
            lanes sum = all(0);
            for (size_t link = links->first[j], end = links->first[j + 1]; link < end; link++)
                sum = mul_add(in[links->source[link]], all(links->weight[link]), sum);
            out[j] = sum;
        }
    }
}

INLINE void sums_backward(size_t few, const mkv_links *links, size_t n_live, const lanes *in, lanes *out) {
    size_t n = links->n_states;
    if (few) {
        sums_of_few(few, true, links->weight, in, out);
    } else if (links->backward_panels) {
        multiply_dense(SUMS, links->backward_panels, n, n_live, in, out);
    } else {
        memset(out, 0, n * sizeof *out);
        for (size_t j = 0; j < n; j++)
            for (size_t link = links->first[j], end = links->first[j + 1]; link < end; link++) {
                lanes *sum = &out[links->source[link]];
                *sum = mul_add(in[j], all(links->weight[link]), *sum);
            }
    }
}

/* The largest in[i] + log_weight(i, j) over the links into j. *from gets the lowest i that gives it. */
INLINE lanes best_into(size_t few, const mkv_links *links, size_t j, const lanes *in, words *from) {
    size_t first = few ? j * few : links->first[j], count = few ? few : links->first[j + 1] - first;
    size_t source = few || count == 0 ? 0 : links->source[first];
    lanes best = count > 0 ? add(in[source], on_link(links, links->log_weight, first)) : all(-INFINITY);
    words sources = all_words(source);
    UNROLLED_FOR_FEW
    for (size_t i = 1; i < count; i++) {
        source = few ? i : links->source[first + i];
        lanes score = add(in[source], on_link(links, links->log_weight, first + i));
        sources = words_if_greater(score, best, all_words(source), sources);
        best = max(score, best);
    }
    *from = sources;
    return best;
}

#endif
