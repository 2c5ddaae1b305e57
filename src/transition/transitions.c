#include "transition/transitions.h"

#include "base/error.h"
#include "base/sum.h"
#include "transition/band.h"

#include <stdlib.h>
#include <string.h>

void mkv_transitions_shape(mkv_transitions *transitions, const mkv_model_spec *spec) {
    size_t n = spec->n_states, n_listed = spec->transitions || spec->moves ? 0 : n * n;
    for (size_t i = 0; spec->transitions && i < n * n; i++)
        n_listed += spec->transitions[i] != 0;
    for (size_t i = 0; !spec->transitions && spec->moves && i < spec->n_moves; i++)
        n_listed += spec->moves[i].probability != 0;
    /* A link of a list costs about three entries of a blocked product. */
    transitions->is_dense = n <= 4 || 3 * n_listed > n * n || spec->effects.n_covariates > 0;
    transitions->n_states = n;
    transitions->n_moves = transitions->is_dense ? n * n : n_listed;
}

/* Moves arrive in order, and row_start[from + 1] counts those of a sparse row. */
static void add_move(mkv_transitions *transitions, mkv_move move, size_t *n_added) {
    size_t slot = transitions->is_dense ? move.from * transitions->n_states + move.to : (*n_added)++;
    transitions->target[slot] = (uint32_t)move.to;
    transitions->probabilities[slot] = move.probability;
    transitions->row_start[move.from + 1]++;
}

static int by_source_then_target(const void *left, const void *right) {
    const mkv_move *a = left, *b = right;
    if (a->from != b->from)
        return a->from < b->from ? -1 : 1;
    return (a->to > b->to) - (a->to < b->to);
}

static mkv_status add_listed_moves(mkv_transitions *transitions, const mkv_model_spec *spec,
                                   mkv_error *error) {
    mkv_arena arena = {};
    mkv_move *moves = mkv_arena_take(&arena, spec->n_moves, sizeof *moves);
    if (!moves)
        return mkv_no_memory(error);
    memcpy(moves, spec->moves, spec->n_moves * sizeof *moves);
    qsort(moves, spec->n_moves, sizeof *moves, by_source_then_target);
    mkv_status status = MKV_OK;
    for (size_t i = 0, n_added = 0; i < spec->n_moves && !status; i++) {
        bool outside = moves[i].from >= spec->n_states || moves[i].to >= spec->n_states;
        if (outside || (i > 0 && by_source_then_target(&moves[i - 1], &moves[i]) == 0))
            status = mkv_fail(error, MKV_BAD_MODEL, "the move from state %zu to state %zu %s", moves[i].from,
                              moves[i].to, outside ? "is outside the model" : "is listed twice");
        else if (moves[i].probability != 0)
            add_move(transitions, moves[i], &n_added);
    }
    mkv_arena_free(&arena);
    return status;
}

static mkv_status add_moves(mkv_transitions *transitions, const mkv_model_spec *spec, mkv_error *error) {
    size_t n = spec->n_states, n_added = 0;
    bool is_listed = !spec->transitions && spec->moves;
    for (size_t from = 0; from < n && (transitions->is_dense || !is_listed); from++)
        for (size_t to = 0; to < n; to++) {
            double probability = spec->transitions ? spec->transitions[from * n + to]
                                 : is_listed       ? 0
                                                   : 1 / (double)n;
            if (transitions->is_dense || probability != 0)
                add_move(transitions, (mkv_move){from, to, probability}, &n_added);
        }
    mkv_status status = is_listed ? add_listed_moves(transitions, spec, error) : MKV_OK;
    for (size_t from = 0; from < n; from++)
        transitions->row_start[from + 1] =
            transitions->row_start[from] + (transitions->is_dense ? n : transitions->row_start[from + 1]);
    return status;
}

static void link_every_pair(mkv_transitions *transitions) {
    size_t n = transitions->links.most_links_in = transitions->n_states;
    for (size_t i = 0; i < n; i++) {
        transitions->links.first[i + 1] = (i + 1) * n;
        for (size_t j = 0; j < n; j++) {
            transitions->link[i * n + j] = j * n + i;
            transitions->links.source[i * n + j] = (uint32_t)j;
        }
    }
}

/* A counting sort by target. first[j + 1] runs along the links into j, and ends where those of j +
 * 1 begin. */
static void link_moves(mkv_transitions *transitions) {
    size_t n = transitions->n_states, *first = transitions->links.first;
    for (size_t move = 0; move < transitions->n_moves; move++)
        first[transitions->target[move] + 2]++;
    for (size_t j = 0; j < n; j++) {
        transitions->links.most_links_in = mkv_larger(transitions->links.most_links_in, first[j + 2]);
        first[j + 2] += first[j + 1];
    }
    for (size_t from = 0; from < n; from++)
        for (size_t move = transitions->row_start[from]; move < transitions->row_start[from + 1]; move++) {
            transitions->link[move] = first[transitions->target[move] + 1]++;
            transitions->links.source[transitions->link[move]] = (uint32_t)from;
        }
}

/* Whether a search from state 0 finds every state, along the moves or against them. */
static bool reaches_all(const mkv_transitions *transitions, bool against, uint32_t *found, bool *is_found) {
    const size_t *first = against ? transitions->links.first : transitions->row_start;
    const uint32_t *other = against ? transitions->links.source : transitions->target;
    size_t n_found = 1;
    memset(is_found, 0, transitions->n_states * sizeof *is_found);
    is_found[found[0] = 0] = true;
    for (size_t i = 0; i < n_found && n_found < transitions->n_states; i++)
        for (size_t state = found[i], edge = first[state]; edge < first[state + 1]; edge++) {
            size_t next = other[edge];
            if (is_found[next] ||
                (transitions->is_dense && mkv_transitions_probability(transitions, against ? next : state,
                                                                      against ? state : next) == 0))
                continue;
            is_found[next] = true;
            found[n_found++] = (uint32_t)next;
        }
    return n_found == transitions->n_states;
}

static void weigh_links(const mkv_transitions *transitions, const double *end) {
    for (size_t from = 0; from < transitions->n_states; from++)
        for (size_t move = transitions->row_start[from]; move < transitions->row_start[from + 1]; move++)
            transitions->links.weight[transitions->link[move]] =
                transitions->probabilities[move] * (end ? 1 - end[from] : 1);
}

mkv_status mkv_transitions_build(mkv_transitions *transitions, const mkv_model_spec *spec, mkv_arena *arena,
                                 mkv_error *error) {
    size_t n = transitions->n_states, n_moves = transitions->n_moves;
    size_t room = transitions->is_dense ? n * mkv_whole_lanes(n) : mkv_whole_lanes(n_moves);
    mkv_links *links = &transitions->links;
    transitions->row_start = mkv_arena_zeros(arena, n + 1, sizeof(size_t));
    transitions->target = mkv_arena_take(arena, n_moves, sizeof(uint32_t));
    transitions->link = mkv_arena_take(arena, n_moves, sizeof(size_t));
    *links = (mkv_links){.n_states = n,
                         .first = mkv_arena_zeros(arena, n + 2, sizeof(size_t)),
                         .source = mkv_arena_take(arena, n_moves, sizeof(uint32_t)),
                         .weight = mkv_arena_zeros(arena, room, sizeof(double)),
                         .log_weight = mkv_arena_doubles(arena, n_moves),
                         .mantissa = mkv_arena_doubles(arena, room),
                         .exponent = mkv_arena_doubles(arena, room)};
    if (transitions->is_dense) {
        links->forward_panels = mkv_arena_doubles(arena, room);
        links->backward_panels = mkv_arena_doubles(arena, room);
        links->log_panels = mkv_arena_doubles(arena, room);
    }
    uint32_t *found = mkv_arena_take(arena, n, sizeof *found);
    bool *is_found = mkv_arena_take(arena, n, sizeof *is_found);
    mkv_status status = arena->failed ? mkv_no_memory(error) : add_moves(transitions, spec, error);
    if (status)
        return status;
    (transitions->is_dense ? link_every_pair : link_moves)(transitions);
    bool has_zeros = !transitions->is_dense;
    for (size_t move = 0; move < n_moves && !has_zeros; move++)
        has_zeros = transitions->probabilities[move] == 0;
    if (has_zeros && spec->effects.n_covariates == 0 && !spec->durations.family) {
        weigh_links(transitions, nullptr);
        if (!mkv_band_find(links, arena))
            return mkv_no_memory(error);
    }
    transitions->is_irreducible =
        reaches_all(transitions, false, found, is_found) && reaches_all(transitions, true, found, is_found);
    return MKV_OK;
}

static void fill_panels(const double *rows, size_t n, const double *end, double *panels) {
    for (size_t first = 0; first < n; first += MKV_LANES)
        for (size_t input = 0; input < n; input++)
            for (size_t output = first; output < first + MKV_LANES; output++)
                *panels++ = output < n ? rows[input * n + output] * (end ? 1 - end[input] : 1) : 0;
}

/* A panel, turned on its side, is the links into its outputs. The weights have room for whole panels. */
static void prepare_dense(const mkv_transitions *transitions, const double *end,
                          const mkv_tile_kernels *kernels) {
    const mkv_links *links = &transitions->links;
    size_t n = links->n_states;
    fill_panels(transitions->probabilities, n, end, links->forward_panels);
    for (size_t first = 0; first < n; first += MKV_LANES) {
        double *runs[MKV_LANES];
        for (size_t lane = 0; lane < MKV_LANES; lane++)
            runs[lane] = links->weight + (first + lane) * n;
        kernels->deinterleave(links->forward_panels + first * n, n, runs);
    }
    fill_panels(links->weight, n, nullptr, links->backward_panels);
    kernels->take_logs(links->forward_panels, n * mkv_whole_lanes(n), links->log_panels);
}

void mkv_transitions_prepare(mkv_transitions *transitions, const double *end,
                             const mkv_tile_kernels *kernels) {
    mkv_links *links = &transitions->links;
    size_t n_moves = transitions->n_moves;
    if (transitions->is_dense)
        prepare_dense(transitions, end, kernels);
    else
        weigh_links(transitions, end);
    kernels->take_logs(links->weight, n_moves, links->log_weight);
    memcpy(links->exponent, links->weight, mkv_whole_lanes(n_moves) * sizeof(double));
    kernels->split(false, links->exponent, n_moves, links->mantissa);
    mkv_band_prepare(links);
}

void mkv_transitions_gather(const mkv_transitions *transitions, const double *matrix, double *per_move) {
    for (size_t from = 0; from < transitions->n_states; from++)
        for (size_t move = transitions->row_start[from]; move < transitions->row_start[from + 1]; move++)
            per_move[move] = matrix[from * transitions->n_states + transitions->target[move]];
}

void mkv_transitions_scatter(const mkv_transitions *transitions, const double *per_move, double *matrix) {
    for (size_t from = 0; from < transitions->n_states; from++)
        for (size_t move = transitions->row_start[from]; move < transitions->row_start[from + 1]; move++)
            matrix[from * transitions->n_states + transitions->target[move]] = per_move[move];
}

void mkv_transitions_count(const mkv_transitions *transitions, const double *link_counts, double *counts) {
    for (size_t move = 0; move < transitions->n_moves; move++)
        counts[move] = link_counts[transitions->link[move]];
}

double mkv_transitions_probability(const mkv_transitions *transitions, size_t from, size_t to) {
    if (transitions->is_dense)
        return transitions->probabilities[from * transitions->n_states + to];
    for (size_t move = transitions->row_start[from]; move < transitions->row_start[from + 1]; move++)
        if (transitions->target[move] == to)
            return transitions->probabilities[move];
    return 0;
}

size_t mkv_transitions_sample(const mkv_transitions *transitions, size_t from, mkv_random *random) {
    size_t first = transitions->row_start[from], count = transitions->row_start[from + 1] - first;
    return transitions
        ->target[first + mkv_random_choice(random, transitions->probabilities + first, count, 1)];
}

void mkv_transitions_advance(const mkv_transitions *transitions, const double *belief, double *next) {
    mkv_fill(next, transitions->n_states, 0);
    for (size_t from = 0; from < transitions->n_states; from++)
        for (size_t move = transitions->row_start[from]; move < transitions->row_start[from + 1]; move++)
            next[transitions->target[move]] += belief[from] * transitions->probabilities[move];
}
