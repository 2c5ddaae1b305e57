#include "infer/retrace.h"

#include "base/error.h"

#include <math.h>
#include <string.h>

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
static size_t score_lengths(const mkv_retrace *retrace, mkv_place place, double *scores) {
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

size_t mkv_retrace_choices(const mkv_retrace *retrace, mkv_place place, double *scores) {
    const mkv_links *links = &retrace->model->transitions.links;
    size_t n = links->n_states, row = place.settled - 1;
    if (place.choosing == MKV_AT_END) {
        memcpy(scores, retrace->record.beliefs + row * n, n * sizeof *scores);
        return n;
    }
    if (place.choosing != MKV_BEFORE_STAY)
        return score_lengths(retrace, place, scores);
    const double *leaving =
        (retrace->record.leaving ? retrace->record.leaving : retrace->record.beliefs) + row * n;
    const double *log_weight = retrace->log_moves ? retrace->log_moves + row * n * n : links->log_weight;
    size_t first = links->first[place.state], count = links->first[place.state + 1] - first;
    for (size_t i = 0; i < count; i++)
        scores[i] = leaving[links->source[first + i]] + log_weight[first + i];
    return count;
}

/* Without durations, every stay is of one step. */
mkv_place mkv_retrace_take(const mkv_retrace *retrace, mkv_place place, size_t choice) {
    const mkv_links *links = &retrace->model->transitions.links;
    if (place.choosing == MKV_IN_LAST_STAY || place.choosing == MKV_IN_STAY)
        return (mkv_place){MKV_BEFORE_STAY, place.first, place.settled - 1 - choice, place.state};
    size_t state = place.choosing == MKV_AT_END ? choice : links->source[links->first[place.state] + choice];
    if (!retrace->model->durations)
        return (mkv_place){MKV_BEFORE_STAY, place.first, place.settled - 1, state};
    return (mkv_place){place.choosing == MKV_AT_END ? MKV_IN_LAST_STAY : MKV_IN_STAY, place.first,
                       place.settled, state};
}
