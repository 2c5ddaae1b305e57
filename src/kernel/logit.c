/* Moves that differ from step to step. The link from i into j is j * n + i. */
#include "kernel/cross.h"
#include "kernel/elementary.h"

INLINE lanes centred_input(const mkv_logits *logits, const lanes *values, size_t i) {
    lanes value = values[logits->inputs.at[i]];
    return if_present(value, sub(value, all(logits->centres[i])), all(0));
}

/* log_odds[to * stride] for the moves out of a state, less the largest. */
INLINE void find_log_odds(const mkv_logits *logits, const lanes *values, size_t from, lanes *log_odds,
                          size_t stride) {
    size_t n = logits->n_states, n_inputs = logits->inputs.count;
    lanes top = all(-DBL_MAX);
    for (size_t to = 0; to < n; to++) {
        lanes sum = all(logits->log_base[to * n + from]);
        for (size_t i = 0; logits->slopes && i < n_inputs; i++)
            sum = mul_add(centred_input(logits, values, i),
                          all(logits->slopes[(from * n + to) * n_inputs + i]), sum);
        if (!logits->slopes) {
            lanes given = values[logits->inputs.at[from * n + to]];
            sum = logarithm_or_infinity(if_present(given, given, all(1)));
        }
        log_odds[to * stride] = sum;
        top = max(sum, top);
    }
    for (size_t to = 0; to < n; to++)
        log_odds[to * stride] = sub(log_odds[to * stride], top);
}

static void log_weights(const mkv_logits *logits, const mkv_observed *observed, double *out) {
    size_t n = logits->n_states;
    for (size_t row = 0; row < observed->n_rows; row++)
        for (size_t from = 0; from < n; from++) {
            lanes *moves = as_lanes(out) + row * n * n + from, sum = all(0);
            find_log_odds(logits, read_lanes(observed->values) + row * observed->stride, from, moves, n);
            for (size_t to = 0; to < n; to++)
                sum = add(sum, exponential(moves[to * n]));
            lanes shift = sub(all(logits->log_going_on[from]), logarithm(max(sum, all(1))));
            for (size_t to = 0; to < n; to++)
                moves[to * n] = add(moves[to * n], shift);
        }
}

/* For the moves out of one state: [row][to][term] of the probability times the term, and of that times the
 * visits. */
typedef struct {
    size_t n_terms, width;
    const lanes *terms; /* [row][term] */
    lanes *shares, *expected;
} design;

INLINE void fill_design(const mkv_logits *logits, const mkv_observed *observed, const lanes *uses,
                        size_t from, design table) {
    size_t n = logits->n_states;
    for (size_t row = 0; row < observed->n_rows; row++) {
        lanes *shares = table.shares + row * table.width, sum = all(0), visits = all(0);
        find_log_odds(logits, read_lanes(observed->values) + row * observed->stride, from, shares,
                      table.n_terms);
        for (size_t to = 0; to < n; to++) {
            shares[to * table.n_terms] = exponential(shares[to * table.n_terms]);
            sum = add(sum, shares[to * table.n_terms]);
            visits = add(visits, uses[(row * n + to) * n + from]);
        }
        lanes scale = reciprocal_or_large(sum);
        for (size_t at = 0; at < table.width; at += table.n_terms) {
            lanes probability = mul(shares[at], scale);
            for (size_t i = 0; i < table.n_terms; i++) {
                shares[at + i] = mul(probability, table.terms[row * table.n_terms + i]);
                table.expected[row * table.width + at + i] = mul(shares[at + i], sub(all(0), visits));
            }
        }
    }
}

/* The gradient, and the blocks that each move has to itself on the curvature's diagonal. */
INLINE void add_own_sums(size_t n_rows, const lanes *uses, size_t uses_stride, size_t to, design table,
                         double *sums) {
    for (size_t i = 0, at = to * table.n_terms; i < table.n_terms; i++, at++) {
        lanes gradient = all(0);
        for (size_t row = 0; row < n_rows; row++)
            gradient = add(gradient, mul_add(uses[row * uses_stride], table.terms[row * table.n_terms + i],
                                             table.expected[row * table.width + at]));
        sums[at] += total(gradient);
        for (size_t j = 0; j <= i; j++) {
            lanes curvature = all(0);
            for (size_t row = 0; row < n_rows; row++)
                curvature = mul_add(table.expected[row * table.width + at],
                                    table.terms[row * table.n_terms + j], curvature);
            sums[(1 + at) * table.width + at - i + j] -= total(curvature);
        }
    }
}

/* `expected` is kept negative, since that is how it enters both the gradient and the cross product. */
static void add_sums(const mkv_logits *logits, const mkv_observed *observed, const double *uses,
                     double *sums) {
    size_t n = logits->n_states, n_terms = 1 + logits->inputs.count, n_rows = observed->n_rows;
    lanes *terms = as_lanes(observed->scratch), *shares = terms + n_rows * n_terms;
    design table = {n_terms, n * n_terms, terms, shares, shares + n_rows * n * n_terms};
    for (size_t row = 0; row < n_rows; row++)
        for (size_t i = 0; i < n_terms; i++)
            terms[row * n_terms + i] =
                i ? centred_input(logits, read_lanes(observed->values) + row * observed->stride, i - 1)
                  : all(1);
    for (size_t from = 0; from < n; from++, sums += mkv_logit_sums_size(n, n_terms - 1)) {
        fill_design(logits, observed, read_lanes(uses), from, table);
        for (size_t to = 0; to < n; to++)
            add_own_sums(n_rows, read_lanes(uses) + to * n + from, n * n, to, table, sums);
        add_cross_product((cross_product){.left = (double *)table.expected,
                                          .right = (double *)table.shares,
                                          .n = table.width,
                                          .n_rows = n_rows,
                                          .row_stride = table.width * MKV_LANES,
                                          .stride = MKV_LANES,
                                          .lower_half = true,
                                          .sums = sums + table.width});
    }
}

const mkv_logit_kernels TARGETED(mkv_logit) = {log_weights, add_sums};
