/* Under too short a limit a fit may chop each stay into pieces, none of which presses against it. A plain
 * chain has no limit, so its best path shows how long the stays are. */
#include "train/pilot.h"

#include "base/error.h"

#include <markovia/infer.h>

constexpr int PILOT_STARTS = 8;
constexpr int PILOT_ITERATIONS = 100;

static size_t longest_run(const mkv_data *data, const size_t *states) {
    size_t longest = 0;
    for (size_t s = 0, first = 0; s < mkv_data_n_sequences(data); first += mkv_data_length(data, s++))
        for (size_t row = first, run = 0; row < first + mkv_data_length(data, s); row++) {
            run = row > first && states[row] == states[row - 1] ? run + 1 : 1;
            longest = states[row] == MKV_NOWHERE ? longest : mkv_larger(longest, run);
        }
    return longest;
}

mkv_status mkv_fit_pilot(const mkv_model *model, const mkv_data *data, const mkv_fit_options *options,
                         mkv_model **pilot, mkv_fit_report *report, mkv_error *error) {
    *pilot = nullptr;
    if (!model->durations || model->n_states == 1 ||
        (mkv_model_has_given_numbers(model) && !model->chooses_longest_stay))
        return MKV_OK;
    mkv_fit_options brief = mkv_default_fit_options();
    brief.run = options->run;
    brief.seed = options->seed;
    brief.journal = options->journal;
    brief.keeps_best = options->keeps_best;
    brief.starts = PILOT_STARTS;
    brief.max_iterations = PILOT_ITERATIONS;
    mkv_model *plain;
    mkv_status status = mkv_model_without_durations(model, &plain, error);
    if (!status)
        status = mkv_refit(plain, data, &brief, pilot, report, error);
    mkv_model_free(plain);
    /* Whatever else is wrong, the fit itself will say. */
    return status == MKV_CANCELLED || status == MKV_NO_MEMORY ? status : MKV_OK;
}

static mkv_status find_longest_run(const mkv_model *pilot, const mkv_data *data, const mkv_options *options,
                                   size_t *longest, mkv_error *error) {
    mkv_arena arena = {};
    size_t *path = mkv_arena_take(&arena, data->n_rows, sizeof *path);
    mkv_status status = path ? mkv_decode(pilot, data, options, path, nullptr, error) : mkv_no_memory(error);
    if (!status)
        *longest = longest_run(data, path);
    mkv_arena_free(&arena);
    return status;
}

mkv_status mkv_copy_with_room_to_stay(const mkv_model *model, const mkv_model *pilot, const mkv_data *data,
                                      const mkv_options *options, mkv_model **copy, mkv_error *error) {
    if (!pilot || !model->chooses_longest_stay)
        return mkv_model_copy(model, copy, error);
    size_t run = 0, limit = model->durations->longest_stay;
    mkv_status status = find_longest_run(pilot, data, options, &run, error);
    if (status)
        return status;
    /* A run of one label has to fit, whatever it costs. */
    size_t needed = mkv_larger(mkv_smaller(run + run / 4, MKV_LONGEST_CHOSEN_STAY),
                               data->labels ? longest_run(data, data->labels) : 0);
    if (limit >= needed)
        return mkv_model_copy(model, copy, error);
    while (limit < mkv_smaller(needed, MKV_LONGEST_STAY))
        limit *= 2;
    return mkv_model_with_longest_stay(model, limit, copy, error);
}
