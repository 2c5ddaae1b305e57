/* A stream on a system. With a lag, it keeps the last rows, and a second tracker waits before the oldest. */
#include "base/error.h"
#include "base/hash.h"
#include "model/data.h"
#include "statespace/follow.h"
#include "statespace/sequences.h"
#include "stream/kind.h"

#include <string.h>

/* Of the present sequence. */
typedef struct {
    size_t n_rows, n_kept;
    mkv_sum log_likelihood;
    double surprise;
    bool has_ended;
} course;

typedef struct {
    mkv_stream common;
    mkv_arena arena;
    const mkv_system *system;
    mkv_track_options options;
    size_t lag, belief_size;
    course now;
    mkv_tracker *filter, *lagging;
    mkv_follower smoother;
    double *raw, *last_raw, *kept, *state; /* `kept` has room for a row more than it smooths */
    bool has_warned;
} system_stream;

static system_stream *own(const mkv_stream *stream) {
    return (system_stream *)stream;
}

static mkv_belief_rows packed(const system_stream *stream, double *beliefs) {
    return (mkv_belief_rows){beliefs, beliefs ? beliefs + stream->system->spec.n_states : nullptr,
                             stream->belief_size, stream->belief_size};
}

static void release(mkv_stream *common) {
    system_stream *stream = own(common);
    mkv_tracker_free(stream->filter);
    mkv_tracker_free(stream->lagging);
    mkv_follower_clear(&stream->smoother);
    mkv_arena_free(&stream->arena);
}

static void heed(system_stream *stream, const mkv_tracker *tracker) {
    if (!stream->has_warned && stream->options.n_particles)
        stream->has_warned = mkv_warn_if_thin(&stream->options, tracker->thinnest, "");
}

/* This waits until it is needed, so that a function that fails here costs no row. */
static mkv_status drop_old_row(system_stream *stream, mkv_error *error) {
    size_t width = stream->system->n_columns;
    if (stream->now.n_kept <= stream->lag + 1)
        return MKV_OK;
    mkv_status status = mkv_tracker_take(stream->lagging, stream->kept, error);
    if (!status)
        memmove(stream->kept, stream->kept + width, --stream->now.n_kept * width * sizeof(double));
    return status;
}

static mkv_status push(mkv_stream *common, const double *row, mkv_error *error) {
    system_stream *stream = own(common);
    const mkv_system *system = stream->system;
    mkv_transform transform = system->spec.transform;
    size_t width = system->n_columns;
    if (stream->now.has_ended) {
        stream->now = (course){.surprise = NAN};
        mkv_tracker_begin(stream->filter);
        if (stream->lagging)
            mkv_tracker_begin(stream->lagging);
    }
    mkv_status status = drop_old_row(stream, error);
    double *step = stream->kept + stream->now.n_kept * width;
    bool is_step = stream->now.n_rows >= mkv_transform_lag(transform);
    if (!status)
        status = mkv_transform_rows(transform, system->columns, &(mkv_data){row, 1, width},
                                    stream->now.n_rows ? stream->last_raw : nullptr, step, error);
    if (status || (is_step && (status = mkv_tracker_take(stream->filter, step, error))))
        return mkv_stream_refuse_row(status, 0, 1, error);
    if (transform)
        memcpy(stream->last_raw, row, width * sizeof *row);
    stream->now.n_rows++;
    if (!is_step)
        return MKV_OK;
    stream->now.surprise = -stream->filter->log_score;
    mkv_sum_add(&stream->now.log_likelihood, stream->filter->log_score);
    heed(stream, stream->filter);
    stream->now.n_kept += stream->lag > 0;
    return MKV_OK;
}

static void describe(const mkv_stream *common, double *belief) {
    const system_stream *stream = own(common);
    if (stream->filter->n_steps > 0)
        stream->filter->kind->describe(stream->filter, belief, belief + stream->system->spec.n_states);
    else
        mkv_fill(belief, stream->belief_size, NAN);
}

static void copy_state(const system_stream *stream, const mkv_tracker *from, mkv_tracker *to) {
    mkv_tracker_save(from, stream->state);
    mkv_tracker_restore(to, stream->state);
}

/* Fills the oldest `n_wanted` of the lag + 1 beliefs. Only a function of the system's can fail on rows that
 * have been taken once, and they are then NaN. */
static mkv_status smooth_oldest(system_stream *stream, size_t n_wanted, double *beliefs, mkv_error *error) {
    mkv_fill(beliefs, n_wanted * stream->belief_size, NAN);
    mkv_status status = drop_old_row(stream, error);
    if (status)
        return status;
    size_t n_absent = mkv_smaller(stream->lag + 1 - stream->now.n_kept, n_wanted);
    if (stream->lag == 0)
        describe(&stream->common, beliefs);
    if (n_absent == n_wanted)
        return MKV_OK;
    copy_state(stream, stream->lagging, stream->smoother.tracker);
    status = mkv_follow_and_smooth(
        &stream->smoother, &(mkv_data){stream->kept, stream->now.n_kept, stream->system->n_columns},
        n_wanted - n_absent, mkv_beliefs_from(packed(stream, beliefs), n_absent), error);
    heed(stream, stream->smoother.tracker);
    return status;
}

static void smooth(mkv_stream *common, double *beliefs) {
    smooth_oldest(own(common), own(common)->lag + 1, beliefs, nullptr);
}

static mkv_status push_rows(mkv_stream *common, const mkv_data *rows, const mkv_stream_results *results,
                            mkv_error *error) {
    system_stream *stream = own(common);
    if (rows->labels)
        return mkv_refuse_labels(error);
    for (size_t row = 0; row < rows->n_rows; row++) {
        mkv_data_copy_rows(rows, row, 1, stream->raw);
        mkv_status status = push(common, stream->raw, error);
        if (!status && results->smoothed)
            status = smooth_oldest(stream, 1, results->smoothed + row * stream->belief_size, error);
        if (status)
            return mkv_stream_refuse_row(status, row, rows->n_rows, error);
        if (results->beliefs)
            describe(common, results->beliefs + row * stream->belief_size);
        if (results->surprises)
            results->surprises[row] = stream->now.surprise;
    }
    return MKV_OK;
}

static mkv_status end(mkv_stream *common, mkv_error *) {
    own(common)->now.has_ended = true;
    return MKV_OK;
}

static double log_likelihood(const mkv_stream *common) {
    return mkv_sum_value(own(common)->now.log_likelihood);
}

static double surprise(const mkv_stream *common) {
    return own(common)->now.surprise;
}

static size_t n_rows(const mkv_stream *common) {
    return own(common)->now.n_rows;
}

static mkv_status forecast(const mkv_stream *common, const mkv_horizon *horizon, double *beliefs,
                           mkv_interval *intervals, mkv_error *error) {
    const system_stream *stream = own(common);
    mkv_tracker *ahead;
    mkv_status status =
        mkv_tracker_new(stream->system, &stream->options, (mkv_tracker_use){.foresees = true}, &ahead, error);
    if (status)
        return status;
    copy_state(stream, stream->filter, ahead);
    status = mkv_look_ahead(ahead, horizon, packed(stream, beliefs), intervals, error);
    mkv_tracker_free(ahead);
    return status;
}

static void visit_tracker(mkv_walk *work, const system_stream *stream, mkv_tracker *tracker) {
    if (work->action == MKV_WRITE)
        mkv_tracker_save(tracker, stream->state);
    mkv_visit(work, stream->state, mkv_tracker_state_size(tracker) * sizeof(double));
    if (work->action == MKV_READ)
        mkv_tracker_restore(tracker, stream->state);
}

static bool walk(mkv_stream *common, mkv_walk *work) {
    system_stream *stream = own(common);
    size_t row_size = stream->system->n_columns * sizeof(double);
    mkv_visit(work, &stream->now, sizeof stream->now);
    mkv_visit(work, stream->last_raw, row_size);
    mkv_visit(work, stream->kept, stream->now.n_kept * row_size);
    visit_tracker(work, stream, stream->filter);
    if (stream->lagging)
        visit_tracker(work, stream, stream->lagging);
    return true;
}

static mkv_status make_parts(system_stream *stream, mkv_error *error) {
    const mkv_system *system = stream->system;
    const mkv_track_options *options = &stream->options;
    size_t width = system->n_columns;
    mkv_status status = mkv_tracker_new(system, options, (mkv_tracker_use){}, &stream->filter, error);
    if (!status && stream->lag &&
        !(status = mkv_tracker_new(system, options, (mkv_tracker_use){}, &stream->lagging, error)))
        status = mkv_follower_begin(&stream->smoother, system, options, (mkv_tracker_use){}, stream->lag + 1,
                                    error);
    if (status)
        return status;
    stream->raw = mkv_arena_doubles(&stream->arena, width);
    stream->last_raw = mkv_arena_zeros(&stream->arena, width, sizeof(double));
    stream->kept = mkv_arena_doubles(&stream->arena, (stream->lag + 2) * width);
    stream->state = mkv_arena_doubles(&stream->arena, mkv_tracker_state_size(stream->filter));
    return stream->arena.failed ? mkv_no_memory(error) : MKV_OK;
}

static uint64_t identity_of(const mkv_system *system, const mkv_track_options *options, size_t lag) {
    const double choices[] = {(double)lag, options->method, (double)options->n_particles, options->resampling,
                              options->resample_below};
    return mkv_hash_word(mkv_hash_bytes(mkv_system_hash(system), choices, sizeof choices), options->seed);
}

mkv_status mkv_system_stream(const mkv_system *system, const mkv_track_options *options, size_t lag,
                             mkv_stream **stream, mkv_error *error) {
    static const mkv_stream_kind kind = {release,  push,   push_rows, end,      describe, log_likelihood,
                                         surprise, n_rows, smooth,    forecast, walk};
    mkv_track_options chosen;
    *stream = nullptr;
    mkv_status status = mkv_choose_method(system, options, &chosen, error);
    if (status)
        return status;
    if (lag > MKV_LONGEST_LAG)
        return mkv_fail(error, MKV_BAD_ARGUMENT, "a stream's lag is limited to %d", MKV_LONGEST_LAG);
    mkv_arena arena = {};
    system_stream *made = mkv_arena_take(&arena, 1, sizeof *made);
    if (!made)
        return mkv_no_memory(error);
    size_t n = system->spec.n_states;
    chosen.run.progress = nullptr;
    *made = (system_stream){{&kind, system->n_columns, identity_of(system, &chosen, lag)},
                            arena,
                            system,
                            chosen,
                            lag,
                            n + n * n,
                            {.surprise = NAN}};
    if ((status = make_parts(made, error)))
        release(&made->common);
    else
        *stream = &made->common;
    return status;
}
