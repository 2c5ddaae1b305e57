/* The stationary distribution, by the state reduction of Grassmann, Taksar and Heyman.
 *
 * States are removed one by one, each passing its flow on to those that remain. Nothing is subtracted, so a
 * chain that switches once in 1e100 steps is as exact as any other. A state with nowhere left to go is the
 * root of a closed class. The start is reduced alongside, and tells how likely each class is to
 * be reached. */
#include "base/algebra.h"
#include "base/sum.h"
#include "transition/parts.h"

#include <string.h>

typedef struct {
    size_t n;
    double *flow;    /* [n + 1][n]; the last row is the start */
    double *outflow; /* of each state when it was removed; 0 for a root */
    double *exits, *within;
} reduction;

/* Whether `other` is still there when `state` is removed. */
static bool remains_at(const reduction *chain, size_t other, size_t state) {
    return other < state || (other > state && (other == chain->n || chain->outflow[other] == 0));
}

static void remove_state(reduction *chain, size_t state) {
    size_t n = chain->n;
    for (size_t to = 0; to < n; to++)
        chain->exits[to] = remains_at(chain, to, state) ? chain->flow[state * n + to] : 0;
    chain->outflow[state] = mkv_total(chain->exits, n);
    if (chain->outflow[state] == 0)
        return;
    mkv_normalise(chain->exits, n);
    for (size_t from = 0; from <= n; from++) {
        double *row = chain->flow + from * n, inflow = row[state];
        for (size_t to = 0; inflow > 0 && remains_at(chain, from, state) && to < n; to++)
            row[to] += inflow * chain->exits[to];
    }
}

/* The root is the lowest state of its class. Each later state balances its inflow and outflow. */
static void add_class(const reduction *chain, size_t root, double *shares) {
    size_t n = chain->n;
    double *within = chain->within;
    mkv_fill(within, n, 0);
    within[root] = 1;
    for (size_t state = root + 1; state < n; state++) {
        double inflow = 0, outflow = chain->outflow[state];
        for (size_t from = root; from < state && outflow > 0; from++)
            inflow += within[from] * chain->flow[from * n + state];
        if (inflow == 0)
            continue;
        /* The shares so far keep a sum of 1, so that no ratio overflows. */
        for (size_t from = root; from < state; from++)
            within[from] *= outflow / (outflow + inflow);
        within[state] = inflow / (outflow + inflow);
    }
    for (size_t state = root; state < n; state++)
        shares[state] += chain->flow[n * n + root] * within[state];
}

bool mkv_transitions_stationary(const mkv_transitions *transitions, const double *start, double *shares) {
    size_t n = transitions->n_states;
    mkv_arena arena = {};
    reduction chain = {n, mkv_arena_zeros(&arena, (n + 1) * n, sizeof(double)), mkv_arena_doubles(&arena, n),
                       mkv_arena_doubles(&arena, n), mkv_arena_doubles(&arena, n)};
    bool ok = !arena.failed;
    if (ok) {
        mkv_transitions_scatter(transitions, transitions->probabilities, chain.flow);
        memcpy(chain.flow + n * n, start, n * sizeof *start);
        for (size_t state = n; state-- > 0;)
            remove_state(&chain, state);
        mkv_fill(shares, n, 0);
        for (size_t state = 0; state < n; state++)
            if (chain.outflow[state] == 0 && chain.flow[n * n + state] > 0)
                add_class(&chain, state, shares);
    }
    mkv_arena_free(&arena);
    return ok;
}

/* A change dP moves the start by start * dP * Z, where Z is the inverse of I - P + 1 * start. */
bool mkv_stationary_pull(const mkv_transitions *transitions, const double *start, const double *first_states,
                         double *pull) {
    size_t n = transitions->n_states;
    mkv_arena arena = {};
    double *matrix = mkv_arena_zeros(&arena, n * n, sizeof *matrix), *worth = mkv_arena_doubles(&arena, n);
    bool ok = !arena.failed;
    if (ok) {
        mkv_transitions_scatter(transitions, transitions->probabilities, matrix);
        for (size_t from = 0; from < n; from++) {
            double *row = matrix + from * n;
            row[from] = 0;
            row[from] = -mkv_total(row, n);
            for (size_t to = 0; to < n; to++)
                row[to] = start[to] - row[to];
            worth[from] = start[from] > 0 ? first_states[from] / start[from] : 0;
        }
        mkv_solve(matrix, n, worth);
    }
    /* With several closed classes there is no such inverse, and the start does not steer. */
    for (size_t from = 0; ok && isfinite(mkv_total(worth, n)) && from < n; from++)
        for (size_t move = transitions->row_start[from]; move < transitions->row_start[from + 1]; move++)
            pull[move] += start[from] * transitions->probabilities[move] *
                          (worth[transitions->target[move]] - worth[from]);
    mkv_arena_free(&arena);
    return ok;
}
