#include "train/labelling.h"

#include "base/sum.h"

/* How far through its sequence each point lies, from 0 to under 1. */
static void find_times(const mkv_data *data, const mkv_view *view, double *times) {
    for (size_t i = 0, sequence = 0, first_row = 0; i < view->points.n_points; i++) {
        while (view->rows[i] >= first_row + mkv_data_length(data, sequence))
            first_row += mkv_data_length(data, sequence++);
        times[i] = (double)(view->rows[i] - first_row) / (double)mkv_data_length(data, sequence);
    }
}

/* A stretch of each sequence for each state in turn. They are equal, or drawn at random. */
static void label_by_time(const double *times, size_t n_points, size_t n_states, mkv_random *random,
                          double *ends, int32_t *labels) {
    double unevenness = mkv_random_below(random, 3) ? 1 : 0, total = 0;
    for (size_t k = 0; k < n_states; k++)
        ends[k] = total += 1.1 - unevenness * (1 + log(mkv_random_uniform(random)));
    for (size_t i = 0; i < n_points; i++)
        for (labels[i] = 0; (size_t)labels[i] + 1 < n_states && times[i] * total >= ends[labels[i]];)
            labels[i]++;
}

/* state_of[cluster] is its rank in mean time. `room` has two numbers for each. */
static void order_by_time(const double *times, const int32_t *clusters, size_t n_points, size_t n_states,
                          double *room, int32_t *state_of) {
    double *means = room, *counts = room + n_states;
    for (size_t i = 0; i < n_points; i++)
        means[clusters[i]] += (times[i] - means[clusters[i]]) / ++counts[clusters[i]];
    for (size_t a = 0; a < n_states; a++) {
        state_of[a] = 0;
        for (size_t b = 0; b < n_states; b++)
            state_of[a] += means[b] < means[a] || (means[b] == means[a] && b < a);
    }
}

/* Each state in turn takes the free cluster that has most of its labels; those with none choose last. */
static void match_labels(const size_t *known, const mkv_view *view, const int32_t *clusters, size_t n_states,
                         double *votes, int32_t *state_of) {
    for (size_t turn = 0; turn < 2 * n_states; turn++) {
        size_t state = turn % n_states, best = MKV_NOWHERE;
        mkv_fill(votes, n_states, 0);
        for (size_t i = 0; i < view->points.n_points; i++)
            votes[clusters[i]] += known[view->rows[i]] == state;
        for (size_t c = 0; c < n_states; c++)
            best = state_of[c] < 0 && (best == MKV_NOWHERE || votes[c] > votes[best]) ? c : best;
        if ((mkv_total(votes, n_states) > 0) == (turn < n_states))
            state_of[best] = (int32_t)state;
    }
}

/* Half of the time, a state that has labels begins from them alone. */
static void impose_labels(const size_t *known, const mkv_view *view, size_t n_states, mkv_random *random,
                          double *counts, int32_t *labels) {
    bool trusts_clusters = mkv_random_below(random, 2);
    mkv_fill(counts, n_states, 0);
    for (size_t i = 0; i < view->points.n_points; i++)
        if (known[view->rows[i]] != MKV_NOWHERE)
            counts[known[view->rows[i]]]++;
    for (size_t i = 0; i < view->points.n_points; i++) {
        size_t label = known[view->rows[i]];
        labels[i] = label != MKV_NOWHERE                        ? (int32_t)label
                    : trusts_clusters || counts[labels[i]] == 0 ? labels[i]
                                                                : -1;
    }
}

bool mkv_label_view(const mkv_model *model, const mkv_data *data, const mkv_view *view, mkv_random *random,
                    int32_t *labels) {
    size_t n = model->n_states, n_points = view->points.n_points;
    bool is_ordered = !model->transitions.is_irreducible && !data->labels;
    mkv_arena arena = {};
    double *times = mkv_arena_doubles(&arena, n_points), *room = mkv_arena_zeros(&arena, 2 * n, sizeof *room);
    int32_t *state_of = mkv_arena_take(&arena, n, sizeof *state_of);
    bool ok = !arena.failed, by_time = model->fields[MKV_TRANSITIONS_FIELD].is_given && !data->labels &&
                                       mkv_random_below(random, is_ordered ? 2 : 4) == 0;
    if (ok)
        find_times(data, view, times);
    if (ok && by_time)
        label_by_time(times, n_points, n, random, room, labels);
    ok = ok && (by_time || mkv_cluster(view->points, n, random, labels));
    if (ok && !by_time && (is_ordered || data->labels)) {
        for (size_t c = 0; c < n; c++)
            state_of[c] = -1;
        if (is_ordered)
            order_by_time(times, labels, n_points, n, room, state_of);
        else
            match_labels(data->labels, view, labels, n, room, state_of);
        for (size_t i = 0; i < n_points; i++)
            labels[i] = state_of[labels[i]];
    }
    if (ok && data->labels)
        impose_labels(data->labels, view, n, random, room, labels);
    mkv_arena_free(&arena);
    return ok;
}
