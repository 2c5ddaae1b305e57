#include "infer/retrace.h"

#include "base/error.h"

#include <math.h>

mkv_status mkv_retrace_fill(mkv_retrace *retrace, const mkv_model *model, const mkv_data *data,
                            const mkv_options *options, mkv_job *job, mkv_error *error) {
    size_t n_cells = mkv_times(data->n_rows, model->n_states);
    *retrace = (mkv_retrace){model, .most_choices =
                                        mkv_larger(model->n_states, model->transitions.links.stays.ring)};
    mkv_record *record = &retrace->record;
    record->beliefs = mkv_arena_doubles(&retrace->arena, n_cells);
    if (model->durations) {
        record->priors = mkv_arena_doubles(&retrace->arena, n_cells);
        record->entering = mkv_arena_doubles(&retrace->arena, n_cells);
        record->leaving = mkv_arena_doubles(&retrace->arena, n_cells);
    }
    if (model->effects)
        retrace->log_moves = mkv_arena_doubles(&retrace->arena, mkv_times(n_cells, model->n_states));
    job->record = record;
    mkv_status status =
        retrace->arena.failed ? mkv_no_memory(error) : mkv_run_job(model, data, options, job, error);
    return status || !model->effects || mkv_log_moves(model, data, retrace->log_moves) ? status
                                                                                       : mkv_no_memory(error);
}

/* A belief over its prior is the row's density, on the scale of the stays. */
size_t mkv_retrace_lengths(const mkv_retrace *retrace, mkv_place place, double *scores) {
    const mkv_stays *stays = &retrace->model->transitions.links.stays;
    const mkv_record *record = &retrace->record;
    const double *log_chances = (place.choosing == MKV_IN_LAST_STAY ? stays->at_least : stays->exactly).log +
                                2 * stays->ring * place.state;
    size_t count = 0, most = mkv_smaller(stays->ring, place.settled - place.first);
    for (double densities = 0; count < most; count++) {
        size_t cell = (place.settled - 1 - count) * retrace->model->n_states + place.state;
        if (record->beliefs[cell] == -INFINITY)
            break;
        densities += record->beliefs[cell] - record->priors[cell];
        scores[count] = record->entering[cell] + densities + log_chances[count];
    }
    return count;
}
