/* The k best paths. Each after the first follows a better one back to some place, makes another choice there,
 * and takes the best from then on. What it loses by that is known at once, so only the k smallest losses are
 * kept. */
#include "base/error.h"
#include "infer/retrace.h"

#include <math.h>
#include <string.h>

typedef struct {
    double loss; /* against the best path */
    size_t parent;
    mkv_place place;
    size_t choice;
} detour;

typedef struct {
    const mkv_retrace *retrace;
    size_t count, n_rows;
    size_t *paths;
    double *scores;
    detour *detours; /* by rising loss; the first is the best path itself */
    size_t n_detours;
} search;

static double loss_to_beat(const search *work) {
    return work->n_detours < work->count ? INFINITY : work->detours[work->count - 1].loss;
}

static void offer(search *work, size_t n_fixed, detour candidate) {
    size_t place = work->n_detours;
    while (place > n_fixed && work->detours[place - 1].loss > candidate.loss)
        place--;
    if (place == work->count)
        return;
    work->n_detours = mkv_smaller(work->n_detours + 1, work->count);
    memmove(work->detours + place + 1, work->detours + place,
            (work->n_detours - 1 - place) * sizeof candidate);
    work->detours[place] = candidate;
}

static mkv_place take(const search *work, mkv_place place, size_t choice, size_t *path) {
    mkv_place next = mkv_retrace_take(work->retrace, place, choice);
    for (size_t row = next.settled; row < place.settled; row++)
        path[row] = next.state;
    return next;
}

static void trace(search *work, size_t rank, mkv_place end) {
    detour own = work->detours[rank];
    size_t *path = work->paths + rank * work->n_rows;
    mkv_place place = end;
    if (rank > 0) {
        memcpy(path + own.place.settled, work->paths + own.parent * work->n_rows + own.place.settled,
               (end.settled - own.place.settled) * sizeof *path);
        place = take(work, own.place, own.choice, path);
    }
    while (place.settled > place.first) {
        size_t n_choices = mkv_retrace_choices(work->retrace, place, work->scores), best = 0;
        for (size_t i = 1; i < n_choices; i++)
            best = work->scores[i] > work->scores[best] ? i : best;
        for (size_t i = 0; i < n_choices; i++) {
            double loss = own.loss + (work->scores[best] - work->scores[i]);
            if (loss < loss_to_beat(work) && i != best)
                offer(work, rank + 1, (detour){loss, rank, place, i});
        }
        place = take(work, place, best, path);
    }
}

mkv_status mkv_best_paths(const mkv_model *model, const mkv_data *data, const mkv_options *options,
                          size_t count, size_t *paths, double *log_probability, mkv_error *error) {
    if (count == 0)
        return mkv_fail(error, MKV_BAD_ARGUMENT, "the count of paths must be at least 1");
    size_t n_sequences = mkv_data_n_sequences(data);
    mkv_retrace retrace;
    mkv_job job = {.goal = MKV_GOAL_DECODE, .path = paths, .each = log_probability};
    mkv_status status = mkv_retrace_fill(&retrace, model, data, options, &job, error);
    search work = {&retrace,
                   count,
                   data->n_rows,
                   paths,
                   mkv_arena_doubles(&retrace.arena, retrace.most_choices),
                   mkv_arena_take(&retrace.arena, count, sizeof(detour))};
    if (!status && retrace.arena.failed)
        status = mkv_no_memory(error);
    for (size_t i = 0; !status && i < count * data->n_rows; i++)
        paths[i] = MKV_NOWHERE;
    /* From the last, so that each sequence's scores spread out over those already used. */
    for (size_t s = n_sequences, first = data->n_rows; !status && s-- > 0;) {
        double best = log_probability[s];
        first -= mkv_data_length(data, s);
        *work.detours = (detour){};
        work.n_detours = 1;
        for (size_t rank = 0; rank < count; rank++) {
            log_probability[s * count + rank] =
                rank < work.n_detours ? best - work.detours[rank].loss : -INFINITY;
            if (rank < work.n_detours)
                trace(&work, rank, mkv_place_at_end(model, first, mkv_data_length(data, s)));
        }
        if (options && options->progress &&
            !options->progress(options->context, 1 - (double)s / (double)n_sequences))
            status = mkv_cancelled(error);
    }
    mkv_arena_free(&retrace.arena);
    return status;
}
