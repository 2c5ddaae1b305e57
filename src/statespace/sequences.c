/* The calls on whole data. Threads take runs of sequences, each with a follower of its own. */
#include "statespace/sequences.h"

#include "base/error.h"
#include "model/data.h"
#include "statespace/follow.h"

#include <markovia/parallel.h>

#include <stdatomic.h>
#include <stdio.h>

constexpr int RUNS_PER_WORKER = 16;

typedef struct job job;

typedef struct {
    job *work;
    mkv_follower follower;
    bool is_caller, has_begun;
    size_t failed_sequence, thin_sequence;
    mkv_thinnest thinnest;
    mkv_status status;
    mkv_error error;
} worker;

struct job {
    const mkv_system *system;
    const mkv_data *data;
    mkv_findings found;
    bool smooths, leaves_out_start;
    const mkv_horizon *horizon;
    mkv_interval *intervals;
    double *total, *each;

    mkv_track_options options;
    mkv_track_options quiet; /* without the progress, which only the caller's thread may hear */
    size_t *first_rows, longest, run_length;
    worker *workers;
    atomic_size_t n_done;
    atomic_bool is_cancelled;
};

mkv_status mkv_refuse_labels(mkv_error *error) {
    return mkv_fail(error, MKV_BAD_ARGUMENT, "labels name discrete states, and this model's are continuous");
}

mkv_status mkv_system_check_data(const mkv_system *system, const mkv_data *data, mkv_error *error) {
    if (data->n_columns != system->n_columns)
        return mkv_fail(error, MKV_BAD_DATA, "the data has %zu column%s, but the model has %zu",
                        data->n_columns, data->n_columns == 1 ? "" : "s", system->n_columns);
    if (data->labels)
        return mkv_refuse_labels(error);
    return mkv_data_check_lengths(data, error) || mkv_data_check_weights(data, error) ? MKV_BAD_DATA : MKV_OK;
}

static bool tick(void *context, size_t n_rows) {
    const worker *self = context;
    job *work = self->work;
    const mkv_options *run = &work->options.run;
    if (!run->progress)
        return true;
    double done = (double)(work->n_done += n_rows) / (double)mkv_larger(work->data->n_rows, 1);
    if (self->is_caller && !run->progress(run->context, done))
        work->is_cancelled = true;
    return !work->is_cancelled;
}

static mkv_findings findings_from(const job *work, size_t row) {
    size_t m = work->system->spec.n_observed;
    mkv_surprises all = work->found.surprises;
    return (mkv_findings){work->horizon ? (mkv_belief_rows){} : mkv_beliefs_from(work->found.beliefs, row),
                          {all.log_scores ? all.log_scores + row : nullptr,
                           all.predicted ? all.predicted + row * m : nullptr,
                           all.residuals ? all.residuals + row * m : nullptr}};
}

static mkv_status forecast(const job *work, worker *self, size_t sequence) {
    mkv_horizon horizon = *work->horizon;
    size_t first = sequence * horizon.n_steps, width = work->system->n_columns;
    horizon.future = horizon.future ? horizon.future + first * width : nullptr;
    return mkv_look_ahead(self->follower.tracker, &horizon, mkv_beliefs_from(work->found.beliefs, first),
                          work->intervals ? work->intervals + first * width : nullptr, &self->error);
}

static mkv_status take_sequence(const job *work, worker *self, size_t sequence) {
    mkv_follower *follower = &self->follower;
    size_t first = work->first_rows[sequence];
    mkv_data rows = mkv_data_slice(work->data, first, mkv_data_length(work->data, sequence));
    mkv_scores scores = {};
    mkv_findings found = findings_from(work, first);
    found.scores = work->each ? &scores : nullptr;
    mkv_tracker_begin(follower->tracker);
    mkv_status status = work->smooths
                            ? mkv_follow_and_smooth(follower, &rows, rows.n_rows, found.beliefs, &self->error)
                            : mkv_follow(follower, &rows, &found, &self->error);
    if (status && self->error.row != MKV_NOWHERE)
        mkv_data_place_error(work->data, first + self->error.row, &self->error);
    if (work->each)
        work->each[sequence] =
            mkv_sum_value(scores.all) - (work->leaves_out_start ? mkv_sum_value(scores.diffuse) : 0);
    if (follower->tracker->thinnest.effective < self->thinnest.effective) {
        self->thinnest = follower->tracker->thinnest;
        self->thin_sequence = sequence;
    }
    return status || !work->horizon ? status : forecast(work, self, sequence);
}

static mkv_status begin_worker(job *work, worker *self) {
    const mkv_surprises *surprises = &work->found.surprises;
    mkv_tracker_use use = {.n_shared = mkv_data_n_sequences(work->data) > 1 ? work->data->n_rows : 0,
                           .foresees = work->intervals || surprises->predicted || surprises->residuals};
    self->has_begun = true;
    mkv_status status =
        mkv_follower_begin(&self->follower, work->system, self->is_caller ? &work->options : &work->quiet,
                           use, work->smooths ? work->longest : 0, &self->error);
    self->follower.tick = tick;
    self->follower.context = self;
    return status;
}

static bool take_run(void *context, size_t run, size_t index) {
    job *work = context;
    worker *self = &work->workers[index];
    size_t first = run * work->run_length,
           end = mkv_smaller(first + work->run_length, mkv_data_n_sequences(work->data));
    self->failed_sequence = first;
    if (!self->has_begun)
        self->status = begin_worker(work, self);
    for (size_t sequence = first; !self->status && sequence < end; sequence++)
        self->status = take_sequence(work, self, self->failed_sequence = sequence);
    return !self->status;
}

/* Runs are handed out in order and finished once begun, so the first failure is the same at any
 * thread count. */
static mkv_status conclude(const job *work, size_t n_workers, mkv_error *error) {
    const worker *failed = nullptr, *thinnest = work->workers;
    for (const worker *each = work->workers; each < work->workers + n_workers; each++) {
        failed = each->status && (!failed || each->failed_sequence < failed->failed_sequence) ? each : failed;
        double lead = thinnest->thinnest.effective - each->thinnest.effective;
        thinnest = lead > 0 || (lead == 0 && each->thin_sequence < thinnest->thin_sequence) ? each : thinnest;
    }
    if (failed && error)
        *error = failed->error;
    if (failed)
        return failed->status;
    char place[48] = "";
    if (mkv_data_n_sequences(work->data) > 1 && work->options.n_particles)
        snprintf(place, sizeof place, " of sequence %zu", thinnest->thin_sequence + 1);
    mkv_warn_if_thin(&work->options, thinnest->thinnest, place);
    mkv_sum total = {};
    for (size_t s = 0; work->total && s < mkv_data_n_sequences(work->data); s++)
        mkv_sum_add(&total, mkv_data_weight(work->data, s) * work->each[s]);
    if (work->total)
        *work->total = mkv_sum_value(total);
    return MKV_OK;
}

static mkv_status share_out(job *work, mkv_arena *arena, mkv_error *error) {
    const mkv_data *data = work->data;
    size_t n_sequences = mkv_data_n_sequences(data),
           n_workers = work->system->calls_back || n_sequences < 2
                           ? 1
                           : mkv_workers_for(work->options.run.threads,
                                             (double)data->n_rows *
                                                 mkv_row_nanoseconds(work->system, &work->options));
    work->first_rows = mkv_arena_take(arena, n_sequences, sizeof(size_t));
    work->workers = mkv_arena_take(arena, n_workers, sizeof(worker));
    if (work->total && !work->each)
        work->each = mkv_arena_doubles(arena, n_sequences);
    if (arena->failed)
        return mkv_no_memory(error);
    for (size_t s = 0, row = 0; s < n_sequences; row += mkv_data_length(data, s++)) {
        work->first_rows[s] = row;
        work->longest = mkv_larger(work->longest, mkv_data_length(data, s));
    }
    for (size_t i = 0; i < n_workers; i++)
        work->workers[i] = (worker){work, .is_caller = i == 0, .thinnest = {INFINITY}};
    work->run_length = 1 + n_sequences / (RUNS_PER_WORKER * n_workers);
    mkv_parallel_for(mkv_divide_up(n_sequences, work->run_length), n_workers, take_run, work);
    for (size_t i = 0; i < n_workers; i++)
        mkv_follower_clear(&work->workers[i].follower);
    return conclude(work, n_workers, error);
}

static mkv_status run_job(job *work, const mkv_track_options *options, mkv_error *error) {
    mkv_status status = mkv_choose_method(work->system, options, &work->options, error);
    if (status || (status = mkv_system_check_data(work->system, work->data, error)))
        return status;
    work->quiet = work->options;
    work->quiet.run.progress = nullptr;
    mkv_arena arena = {};
    status = share_out(work, &arena, error);
    mkv_arena_free(&arena);
    return status;
}

static mkv_findings into(const mkv_system *system, const mkv_beliefs *beliefs) {
    size_t n = system->spec.n_states;
    return beliefs ? (mkv_findings){{beliefs->means, beliefs->covariances, n, n * n, beliefs->variances}}
                   : (mkv_findings){};
}

mkv_status mkv_system_score(const mkv_system *system, const mkv_data *data, const mkv_track_options *options,
                            double *log_likelihood, double *each, mkv_error *error) {
    return run_job(&(job){system, data, .total = log_likelihood, .each = each}, options, error);
}

mkv_status mkv_system_score_given_start(const mkv_system *system, const mkv_data *data,
                                        const mkv_track_options *options, double *log_likelihood,
                                        mkv_error *error) {
    return run_job(&(job){system, data, .leaves_out_start = true, .total = log_likelihood}, options, error);
}

mkv_status mkv_system_filter(const mkv_system *system, const mkv_data *data, const mkv_track_options *options,
                             const mkv_beliefs *beliefs, mkv_error *error) {
    return run_job(&(job){system, data, into(system, beliefs)}, options, error);
}

mkv_status mkv_system_smooth(const mkv_system *system, const mkv_data *data, const mkv_track_options *options,
                             const mkv_beliefs *beliefs, mkv_error *error) {
    return run_job(&(job){system, data, into(system, beliefs), .smooths = true}, options, error);
}

mkv_status mkv_system_predict_each(const mkv_system *system, const mkv_data *data,
                                   const mkv_track_options *options, const mkv_surprises *surprises,
                                   mkv_error *error) {
    return run_job(&(job){system, data, {.surprises = *surprises}}, options, error);
}

mkv_status mkv_system_forecast(const mkv_system *system, const mkv_data *data,
                               const mkv_track_options *options, const mkv_horizon *horizon,
                               const mkv_beliefs *beliefs, mkv_interval *intervals, mkv_error *error) {
    return run_job(&(job){system, data, into(system, beliefs), .horizon = horizon, .intervals = intervals},
                   options, error);
}
