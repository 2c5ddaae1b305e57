/* The public calls that are one sweep each. */
#include "infer/infer.h"

#include "base/error.h"
#include "base/sum.h"

#include <string.h>

mkv_status mkv_run_job(const mkv_model *model, const mkv_data *data, const mkv_options *options, mkv_job *job,
                       mkv_error *error) {
    mkv_status status = mkv_model_check_whole(model, error);
    if (status || (status = mkv_data_check_shape(model, data, error)))
        return status;
    mkv_sweep sweep = {.model = model, .data = data, .options = options ? *options : mkv_default_options()};
    status = mkv_sweep_run(&sweep, job, error);
    mkv_sweep_free(&sweep);
    if (!status && job->first_impossible != MKV_NOWHERE &&
        (job->goal != MKV_GOAL_SCORE || job->last_beliefs || job->record))
        return mkv_fail_impossible(model, data, job->first_impossible, error);
    return status;
}

mkv_status mkv_score(const mkv_model *model, const mkv_data *data, const mkv_options *options,
                     double *log_likelihood, double *each, mkv_error *error) {
    mkv_job job = {.goal = MKV_GOAL_SCORE, .each = each};
    mkv_status status = mkv_run_job(model, data, options, &job, error);
    *log_likelihood = status ? NAN : job.total;
    return status;
}

mkv_status mkv_filter(const mkv_model *model, const mkv_data *data, const mkv_options *options,
                      double *belief, mkv_error *error) {
    return mkv_run_job(model, data, options, &(mkv_job){.goal = MKV_GOAL_FILTER, .probabilities = belief},
                       error);
}

mkv_status mkv_smooth(const mkv_model *model, const mkv_data *data, const mkv_options *options,
                      double *posterior, mkv_error *error) {
    return mkv_run_job(model, data, options, &(mkv_job){.goal = MKV_GOAL_SMOOTH, .probabilities = posterior},
                       error);
}

mkv_status mkv_expect_counts(const mkv_model *model, const mkv_data *data, const mkv_options *options,
                             const mkv_counts *counts, double *log_likelihood, mkv_error *error) {
    size_t n = model->n_states;
    mkv_arena arena = {};
    bool needs_sums = counts->first_states || counts->moves;
    double *sums = mkv_arena_doubles(&arena, model->n_statistics);
    mkv_job job = {.goal = MKV_GOAL_SMOOTH,
                   .probabilities = counts->posterior,
                   .statistics = needs_sums ? sums : nullptr};
    double *per_move = mkv_arena_doubles(&arena, model->transitions.n_moves);
    mkv_status status = arena.failed ? mkv_no_memory(error) : mkv_run_job(model, data, options, &job, error);
    *log_likelihood = status ? NAN : job.total;
    /* The statistics have put the weights into the posteriors. */
    if (!status && data->weights && needs_sums && counts->posterior)
        status = mkv_smooth(model, data, options, counts->posterior, error);
    if (!status && counts->first_states)
        memcpy(counts->first_states, sums, n * sizeof(double));
    if (!status && counts->moves) {
        mkv_transitions_count(&model->transitions, sums + n, per_move);
        mkv_fill(counts->moves, n * n, 0);
        mkv_transitions_scatter(&model->transitions, per_move, counts->moves);
    }
    mkv_arena_free(&arena);
    return status;
}

mkv_status mkv_decode(const mkv_model *model, const mkv_data *data, const mkv_options *options, size_t *path,
                      double *log_probability, mkv_error *error) {
    mkv_job job = {.goal = MKV_GOAL_DECODE, .path = path, .each = log_probability};
    return mkv_run_job(model, data, options, &job, error);
}

/* Bisects on the length of the sequence, which keeps this rare case out of the kernels. */
mkv_status mkv_fail_impossible(const mkv_model *model, const mkv_data *data, size_t sequence,
                               mkv_error *error) {
    size_t first_row = 0;
    for (size_t earlier = 0; earlier < sequence; earlier++)
        first_row += mkv_data_length(data, earlier);
    mkv_data head = mkv_data_slice(data, first_row, 0);
    size_t length = mkv_data_length(data, sequence), possible = 0,
           impossible = length + (model->ends != nullptr);
    while (error && impossible - possible > 1) {
        mkv_job job = {.goal = MKV_GOAL_SCORE, .is_open = true};
        head.n_rows = possible + (impossible - possible) / 2;
        mkv_status status = mkv_run_job(model, &head, &(mkv_options){.threads = 1}, &job, error);
        if (status)
            return status;
        *(job.total == -INFINITY ? &impossible : &possible) = head.n_rows;
    }
    if (impossible > length)
        mkv_fail(error, MKV_IMPOSSIBLE,
                 "the sequence is impossible under this model: no path can end at its last step");
    else
        mkv_fail(error, MKV_IMPOSSIBLE,
                 "the sequence is impossible under this model: no path can produce the observation%s at step "
                 "%zu, counting from 1",
                 data->labels ? " and label" : "", impossible);
    mkv_data_place_error(data, first_row + mkv_smaller(impossible, length) - 1, error);
    return MKV_IMPOSSIBLE;
}
