/* Paths drawn from the posterior: forward filtering, backward sampling. */
#include "base/error.h"
#include "infer/retrace.h"

#include <math.h>

typedef struct {
    mkv_retrace retrace;
    const mkv_data *data;
    const mkv_options *options;
    uint64_t seed;
    size_t count, first_kept; /* rows before this one are not wanted */
    size_t *paths;
    double *scores; /* [worker][most_choices] */
} drawing;

static size_t draw_choice(double *scores, size_t count, mkv_random *random) {
    double top = -INFINITY, total = 0;
    for (size_t i = 0; i < count; i++)
        top = scores[i] > top ? scores[i] : top;
    for (size_t i = 0; i < count; i++)
        total += scores[i] = scores[i] == top ? 1 : exp(scores[i] - top);
    return mkv_random_choice(random, scores, count, total);
}

static mkv_status draw_path(void *context, size_t number, size_t worker, mkv_error *) {
    const drawing *work = context;
    const mkv_data *data = work->data;
    size_t *path = work->paths + number * (data->n_rows - work->first_kept);
    double *scores = work->scores + worker * mkv_whole_lanes(work->retrace.most_choices);
    mkv_random random = mkv_random_stream(work->seed, number);
    for (size_t s = 0, first = 0; s < mkv_data_n_sequences(data); first += mkv_data_length(data, s++))
        for (mkv_place place = mkv_place_at_end(work->retrace.model, first, mkv_data_length(data, s));
             place.settled > mkv_larger(place.first, work->first_kept);) {
            size_t end = place.settled, n_choices = mkv_retrace_choices(&work->retrace, place, scores);
            place = mkv_retrace_take(&work->retrace, place, draw_choice(scores, n_choices, &random));
            for (size_t row = mkv_larger(place.settled, work->first_kept); row < end; row++)
                path[row - work->first_kept] = place.state;
        }
    if (work->first_kept == 0)
        mkv_blank_heads(work->retrace.model, data, 0, nullptr, path);
    return MKV_OK;
}

static mkv_status draw(drawing work, const mkv_model *model, mkv_job job, mkv_error *error) {
    mkv_status status = mkv_retrace_fill(&work.retrace, model, work.data, work.options, &job, error);
    double nanoseconds = 10 * (double)model->n_states * (double)(work.data->n_rows - work.first_kept);
    work.scores = mkv_arena_doubles(&work.retrace.arena, mkv_smaller(work.count, MKV_MAX_THREADS) *
                                                             mkv_whole_lanes(work.retrace.most_choices));
    if (!status)
        status = work.scores ? mkv_run_tasks(work.count, nanoseconds, work.options, draw_path, &work, error)
                             : mkv_no_memory(error);
    mkv_arena_free(&work.retrace.arena);
    return status;
}

mkv_status mkv_draw_paths(const mkv_model *model, const mkv_data *data, const mkv_options *options,
                          size_t count, uint64_t seed, size_t *paths, mkv_error *error) {
    drawing work = {.data = data, .options = options, .seed = seed, .count = count, .paths = paths};
    return draw(work, model, (mkv_job){.goal = MKV_GOAL_SCORE}, error);
}

mkv_status mkv_draw_last_steps(const mkv_model *model, const mkv_data *data, const mkv_pass *from,
                               size_t count, size_t n_last, size_t *paths, mkv_error *error) {
    drawing work = {.data = data,
                    .options = &(mkv_options){.threads = 1},
                    .count = count,
                    .first_kept = data->n_rows - n_last,
                    .paths = paths};
    return draw(work, model, (mkv_job){.goal = MKV_GOAL_SCORE, .from = from, .is_open = true}, error);
}
