/* Reading a stream. */
#include "infer/infer.h"
#include "stream/stream.h"

#include <string.h>

void mkv_chain_belief(const mkv_stream *common, double *belief) {
    const mkv_chain_stream *stream = mkv_chain_of(common);
    const mkv_pass *pass = stream->filter.pass;
    size_t n = stream->model->n_states;
    double scale = stream->filter.done.n_steps > 0 ? 1 / mkv_pass_mass(pass, 0) : NAN;
    for (size_t k = 0; k < n; k++)
        belief[k] = mkv_pass_belief(pass, 0, k) * scale;
}

double mkv_chain_log_likelihood(const mkv_stream *common) {
    const mkv_chain_stream *stream = mkv_chain_of(common);
    mkv_progress done = stream->filter.done;
    if (done.n_steps == 0)
        return 0;
    mkv_sum_add(&done.log_scale, done.doublings * M_LN2);
    mkv_sum_add(&done.log_scale, log(mkv_pass_mass(stream->filter.pass, 0)) + stream->course.log_ending);
    return mkv_sum_value(done.log_scale);
}

double mkv_chain_surprise(const mkv_stream *common) {
    const mkv_chain_stream *stream = mkv_chain_of(common);
    const mkv_progress *done = &stream->filter.done;
    if (done->n_steps == 0)
        return NAN;
    return log(done->mass_before / mkv_pass_mass(stream->filter.pass, 0)) - done->last_doublings * M_LN2 -
           done->last_log_scale;
}

size_t mkv_chain_n_rows(const mkv_stream *common) {
    return mkv_chain_of(common)->course.n_rows;
}

/* Under a model that has since learnt, an old row could be impossible. The cursor then starts
 * afresh there. */
void mkv_stream_catch_up(mkv_chain_stream *stream, mkv_cursor *cursor, size_t step) {
    size_t count = step - mkv_smaller(step, cursor->done.n_steps);
    if (mkv_cursor_run(cursor, mkv_stream_row_of(stream, cursor->done.n_steps), count, nullptr) < count) {
        mkv_cursor_restart(cursor);
        cursor->done.n_steps = step;
    }
}

void mkv_stream_catch_up_lag(mkv_chain_stream *stream) {
    size_t n_steps = stream->filter.done.n_steps;
    if (stream->options.lag)
        mkv_stream_catch_up(stream, &stream->lagging,
                            n_steps - mkv_smaller(n_steps, stream->options.lag + 1));
}

bool mkv_stream_reserve_hindsight(mkv_chain_stream *stream, size_t n_steps) {
    size_t n = stream->model->n_states;
    mkv_pass *pass = stream->hindsight = mkv_pass_new(stream->model, &stream->stretch);
    stream->posterior = mkv_arena_doubles(&stream->arena, stream->options.lag ? mkv_times(n_steps, n) : 0);
    stream->seams = mkv_arena_doubles(&stream->arena, 2 * n * MKV_SEAM_RECORDS);
    if (!pass || stream->arena.failed)
        return false;
    pass->seams = stream->seams;
    pass->job = &(mkv_job){MKV_GOAL_SMOOTH};
    pass->batch = mkv_batch_new(stream->model, 1, pass->feed.tile_rows);
    pass->batch.n_steps = n_steps;
    bool ok = mkv_kept_reserve(pass);
    pass->job = nullptr;
    return ok;
}

const double *mkv_stream_look_back(mkv_chain_stream *stream, const mkv_cursor *from, size_t begin, size_t end,
                                   double *statistics) {
    mkv_pass *pass = stream->hindsight;
    size_t first_step = from->done.n_steps, first_row = mkv_stream_row_of(stream, first_step);
    size_t history = mkv_smaller(first_row, pass->feed.history),
           n_rows = history + stream->window.n_rows - first_row;
    stream->stretch = mkv_data_slice(&stream->window, first_row - history, n_rows);
    mkv_piece piece = {0,        history + begin - first_step, history + end - first_step, history, n_rows,
                       .seam = 1};
    mkv_job job = {MKV_GOAL_SMOOTH, statistics ? nullptr : stream->posterior,
                   .is_open = !stream->course.has_ended, .from = from->pass};
    pass->job = &job;
    pass->statistics = statistics;
    pass->batch = mkv_batch_new(stream->model, 1, pass->feed.tile_rows);
    mkv_batch_add(&pass->batch, &piece, SIZE_MAX, SIZE_MAX);
    uint64_t mode = mkv_flush_subnormals();
    mkv_pass_run(pass);
    mkv_restore_subnormals(mode);
    pass->job = nullptr;
    return stream->posterior + history * stream->model->n_states;
}

/* Fills the oldest `n_wanted` of the lag + 1 rows. */
static void smooth(mkv_chain_stream *stream, size_t n_wanted, double *posterior) {
    size_t n = stream->model->n_states, n_steps = stream->filter.done.n_steps, span = stream->options.lag + 1;
    size_t n_absent = mkv_smaller(span - mkv_smaller(span, n_steps), n_wanted),
           first = n_steps - mkv_smaller(span, n_steps);
    mkv_fill(posterior, n_absent * n, NAN);
    if (n_absent == n_wanted)
        return;
    if (span == 1) {
        mkv_chain_belief(&stream->common, posterior);
        return;
    }
    mkv_stream_catch_up_lag(stream);
    memcpy(posterior + n_absent * n, mkv_stream_look_back(stream, &stream->lagging, first, n_steps, nullptr),
           (n_wanted - n_absent) * n * sizeof *posterior);
}

void mkv_chain_smooth(mkv_stream *common, double *posterior) {
    mkv_chain_stream *stream = mkv_chain_of(common);
    smooth(stream, stream->options.lag + 1, posterior);
}

void mkv_stream_smooth_oldest(mkv_chain_stream *stream, double *posterior) {
    smooth(stream, 1, posterior);
}

size_t mkv_stream_n_settled(const mkv_stream *stream) {
    return stream->kind == &MKV_CHAIN_STREAM ? mkv_chain_of(stream)->decoder.in_hand.n_settled : 0;
}

size_t mkv_stream_take_path(mkv_stream *stream, size_t *states, size_t most) {
    return stream->kind == &MKV_CHAIN_STREAM ? mkv_decoder_take(&mkv_chain_of(stream)->decoder, states, most)
                                             : 0;
}

mkv_status mkv_chain_forecast(const mkv_stream *common, const mkv_horizon *horizon, double *states,
                              mkv_interval *intervals, mkv_error *error) {
    const mkv_chain_stream *stream = mkv_chain_of(common);
    size_t n_rows = stream->window.n_rows, n_recent = mkv_smaller(n_rows, stream->filter.pass->feed.history);
    mkv_data recent = mkv_data_slice(&stream->window, n_rows - n_recent, n_recent);
    if (stream->filter.done.n_steps == 0)
        return mkv_forecast(stream->model, &recent, nullptr, horizon, states, intervals, error);
    return mkv_forecast_from(stream->filter.pass, &recent, horizon, states, intervals, error);
}

mkv_status mkv_stream_model(const mkv_stream *stream, mkv_model **model, mkv_error *error) {
    *model = nullptr;
    if (stream->kind != &MKV_CHAIN_STREAM)
        return mkv_fail(error, MKV_BAD_ARGUMENT, "this stream is on a system, which never changes");
    return mkv_model_copy(mkv_chain_of(stream)->model, model, error);
}
