/* Making a stream, and giving it rows. */
#include "stream/stream.h"

#include "base/error.h"
#include "base/hash.h"

#include <string.h>

/* Rows that the window takes between slides: enough for whole tiles, but not megabytes. */
constexpr int MOST_BLOCK_ROWS = 2048;
constexpr int BLOCK_CELLS = 1 << 15;

static size_t history_of(const mkv_model *model) {
    return model->n_lags + (model->effects != nullptr);
}

static bool make_window(mkv_chain_stream *stream) {
    const mkv_model *model = stream->model;
    size_t width = model->n_columns, n_smoothed = stream->options.lag ? stream->options.lag + 1 : 0;
    stream->n_needed =
        history_of(model) + mkv_larger(n_smoothed, stream->options.learns ? MKV_LEARNING_ROWS : 0);
    stream->capacity =
        stream->n_needed +
        mkv_larger(stream->n_needed, mkv_smaller(MOST_BLOCK_ROWS, mkv_divide_up(BLOCK_CELLS, width)));
    stream->values = mkv_arena_doubles(&stream->arena, mkv_times(stream->capacity, width));
    stream->labels = mkv_arena_take(&stream->arena, stream->capacity, sizeof(size_t));
    stream->last_raw_row = mkv_arena_zeros(&stream->arena, width, sizeof(double));
    /* Its passes size their tiles by this length. */
    stream->window = stream->stretch = (mkv_data){stream->values, stream->capacity, width};
    stream->needs_more_checks = model->effects != nullptr;
    MKV_EACH_EMISSION (emission, model)
        stream->needs_more_checks |=
            emission->n_covariates && (emission->family->traits & MKV_TAKES_TRIALS_COLUMN);
    return !stream->arena.failed;
}

static mkv_status make_parts(mkv_chain_stream *stream, mkv_error *error) {
    const mkv_stream_options *options = &stream->options;
    mkv_status status =
        options->learns ? mkv_learner_begin(&stream->learner, stream->model, options->fit, error) : MKV_OK;
    if (status)
        return status;
    const mkv_model *model = stream->model = options->learns ? stream->learner.climber->model : stream->model;
    bool ok =
        make_window(stream) && mkv_cursor_begin(&stream->filter, model, &stream->window, false) &&
        (!options->lag || mkv_cursor_begin(&stream->lagging, model, &stream->window, false)) &&
        (!options->learns || mkv_cursor_begin(&stream->learner.cursor, model, &stream->window, false)) &&
        (!options->decodes || mkv_decoder_begin(&stream->decoder, model, &stream->window, options)) &&
        (!(options->lag || options->learns) || mkv_stream_reserve_hindsight(stream, stream->n_needed));
    stream->window.n_rows = 0;
    return ok ? MKV_OK : mkv_no_memory(error);
}

static uint64_t identity_of(const mkv_model *model, const mkv_stream_options *options) {
    const size_t choices[] = {options->lag, options->decodes,
                              options->limits_delay ? options->longest_delay : SIZE_MAX, options->learns,
                              (size_t)fmin(options->memory, 1e18)};
    return mkv_hash_bytes(mkv_model_hash(model), choices, sizeof choices);
}

mkv_status mkv_stream_new(const mkv_model *model, const mkv_stream_options *options, mkv_stream **stream,
                          mkv_error *error) {
    mkv_stream_options chosen = options ? *options : (mkv_stream_options){};
    chosen.decodes |= chosen.limits_delay;
    chosen.learns |= chosen.memory > 0;
    *stream = nullptr;
    if (mkv_model_check_whole(model, error))
        return MKV_BAD_MODEL;
    if (chosen.lag > MKV_LONGEST_LAG || !(chosen.memory >= 0))
        return mkv_fail(error, MKV_BAD_ARGUMENT,
                        "a stream's lag is limited to %d, and its memory cannot be negative",
                        MKV_LONGEST_LAG);
    mkv_arena arena = {};
    mkv_chain_stream *made = mkv_arena_take(&arena, 1, sizeof *made);
    if (!made)
        return mkv_no_memory(error);
    *made = (mkv_chain_stream){
        {&MKV_CHAIN_STREAM, model->n_columns, identity_of(model, &chosen)}, arena, model, chosen};
    mkv_status status = make_parts(made, error);
    made->options.fit = nullptr;
    if (status)
        mkv_stream_free(&made->common);
    else
        *stream = &made->common;
    return status;
}

static void release(mkv_stream *common) {
    mkv_chain_stream *stream = mkv_chain_of(common);

    mkv_pass_free(stream->filter.pass);
    mkv_pass_free(stream->lagging.pass);
    mkv_pass_free(stream->hindsight);
    mkv_decoder_free(&stream->decoder);
    mkv_learner_free(&stream->learner);
    mkv_arena_free(&stream->arena);
}

static void begin_sequence(mkv_chain_stream *stream) {
    stream->course = (mkv_course){};
    stream->window.n_rows = 0;
    stream->window.labels = nullptr;
    mkv_cursor_restart(&stream->filter);
    mkv_cursor_restart(&stream->lagging);
    mkv_cursor_restart(&stream->learner.cursor);
    mkv_cursor_restart(&stream->decoder.cursor);
    stream->learner.n_counted = 0;
}

static void slide_window(mkv_chain_stream *stream) {
    size_t n_dropped = stream->window.n_rows - stream->n_needed, width = stream->window.n_columns;
    mkv_stream_catch_up_lag(stream);
    memmove(stream->values, stream->values + n_dropped * width, stream->n_needed * width * sizeof(double));
    if (stream->window.labels)
        memmove(stream->labels, stream->labels + n_dropped, stream->n_needed * sizeof(size_t));
    stream->window.n_rows = stream->n_needed;
}

/* A block on its way in. */
typedef struct {
    const mkv_data *rows;
    mkv_stream_results results;
    size_t next;
    mkv_error *error;
} intake;

static size_t rows_before_steps(const mkv_chain_stream *stream) {
    return mkv_transform_lag(stream->model->transform) + stream->model->n_lags;
}

/* How many rows can go through together. The block's last goes alone, so that it has its own surprise. */
static size_t run_length(const mkv_chain_stream *stream, const intake *in) {
    if (in->results.surprises || in->results.smoothed || stream->options.limits_delay ||
        stream->course.n_rows < rows_before_steps(stream))
        return 1;
    size_t count = mkv_smaller(in->rows->n_rows - in->next - 1, stream->capacity - stream->window.n_rows);
    return mkv_larger(stream->options.learns ? mkv_smaller(count, mkv_learner_steps_to_go(stream)) : count,
                      1);
}

/* Puts rows after the window's last. The row before them may still owe a move. */
static mkv_status load_rows(mkv_chain_stream *stream, const intake *in, size_t count, mkv_error *error) {
    const mkv_model *model = stream->model;
    size_t first = stream->window.n_rows, width = model->n_columns;
    mkv_data raw = mkv_data_slice(in->rows, in->next, count),
             loaded = {stream->values + first * width, count, width};
    if (raw.labels && !stream->window.labels) {
        memset(stream->labels, 0xff, first * sizeof(size_t));
        stream->window.labels = stream->labels;
        stream->course.has_labels = true;
    }
    for (size_t i = 0; stream->window.labels && i < count; i++)
        stream->labels[first + i] = raw.labels ? raw.labels[i] : MKV_NOWHERE;
    mkv_status status = mkv_transform_rows(model->transform, model->columns, &raw,
                                           stream->course.n_rows ? stream->last_raw_row : nullptr,
                                           stream->values + first * width, error);
    if (!status)
        status = mkv_data_check_values(model, &loaded, error);
    if (status || !(stream->needs_more_checks || raw.labels))
        return status;
    size_t n_earlier = mkv_smaller(first, model->n_lags + 1);
    loaded = (mkv_data){stream->values + (first - n_earlier) * width, n_earlier + count, width,
                        .labels = stream->window.labels ? stream->labels + first - n_earlier : nullptr};
    return mkv_data_check_shape(model, &loaded, error);
}

static void report_last_row(mkv_chain_stream *stream, const intake *in) {
    size_t n = stream->model->n_states, row = in->next - 1;
    if (in->results.beliefs && stream->filter.done.n_steps == 0)
        mkv_chain_belief(&stream->common, in->results.beliefs + row * n);
    if (in->results.surprises)
        in->results.surprises[row] = mkv_chain_surprise(&stream->common);
    if (in->results.smoothed)
        mkv_stream_smooth_oldest(stream, in->results.smoothed + row * n);
}

/* Takes as many of the loaded rows as are possible. */
static size_t take_loaded(mkv_chain_stream *stream, const intake *in, size_t count) {
    size_t first = stream->window.n_rows, n = stream->model->n_states;
    if (stream->course.n_rows < rows_before_steps(stream)) {
        stream->window.n_rows += stream->course.n_rows >= mkv_transform_lag(stream->model->transform);
        if (stream->options.decodes)
            mkv_decoder_pass_over(&stream->decoder);
        return 1;
    }
    stream->window.n_rows = first + count;
    count = mkv_cursor_run(&stream->filter, first, count,
                           in->results.beliefs ? in->results.beliefs + in->next * n : nullptr);
    stream->window.n_rows = first + count;
    if (stream->options.decodes && count > 0)
        mkv_decoder_run(&stream->decoder, first, count);
    return count;
}

/* A run with a fault in it is halved until the fault is its only row. */
static mkv_status take_run(mkv_chain_stream *stream, intake *in) {
    if (stream->window.n_rows == stream->capacity)
        slide_window(stream);
    size_t count = run_length(stream, in);
    while (load_rows(stream, in, count, count == 1 ? in->error : nullptr))
        if ((count /= 2) == 0)
            return mkv_stream_refuse_row(MKV_BAD_DATA, in->next, in->rows->n_rows, in->error);
    if (stream->options.decodes && !mkv_decoder_reserve(&stream->decoder, count))
        return mkv_no_memory(in->error);
    if ((count = take_loaded(stream, in, count)) == 0) {
        mkv_fail(
            in->error, MKV_IMPOSSIBLE,
            "the sequence is impossible under this model: no path can produce the observation%s at step %zu, "
            "counting from 1",
            in->rows->labels ? " and label" : "", stream->filter.done.n_steps + stream->model->n_lags + 1);
        return mkv_stream_refuse_row(MKV_IMPOSSIBLE, in->next, in->rows->n_rows, in->error);
    }
    in->next += count;
    stream->course.n_rows += count;
    if (stream->model->transform)
        mkv_data_copy_rows(in->rows, in->next - 1, 1, stream->last_raw_row);
    report_last_row(stream, in);
    if (stream->options.learns)
        mkv_learner_catch_up(stream);
    return MKV_OK;
}

static mkv_status push_rows(mkv_stream *common, const mkv_data *rows, const mkv_stream_results *results,
                            mkv_error *error) {
    mkv_chain_stream *stream = mkv_chain_of(common);
    mkv_status status = MKV_OK;
    if (stream->course.has_ended && rows->n_rows > 0)
        begin_sequence(stream);
    intake in = {rows, *results, .error = error};
    uint64_t mode = mkv_flush_subnormals();
    while (!status && in.next < rows->n_rows)
        status = take_run(stream, &in);
    mkv_restore_subnormals(mode);
    return status;
}

/* The usual row goes straight to the filter. Any other, or one that fails, takes the way of a block. */
static mkv_status push(mkv_stream *common, const double *row, mkv_error *error) {
    mkv_chain_stream *stream = mkv_chain_of(common);
    const mkv_model *model = stream->model;
    size_t first = stream->window.n_rows;
    bool is_usual = stream->filter.done.n_steps > 0 && first < stream->capacity &&
                    !stream->course.has_ended && !stream->course.has_labels && !model->transform &&
                    !stream->needs_more_checks && !stream->options.decodes && !stream->options.learns;
    for (size_t column = 0; is_usual && column < model->n_columns; column++)
        is_usual = mkv_domain_holds(model->domains[column],
                                    stream->values[first * model->n_columns + column] = row[column]);
    stream->window.n_rows += is_usual;
    if (is_usual && mkv_cursor_run(&stream->filter, first, 1, nullptr) == 1) {
        stream->course.n_rows++;
        return MKV_OK;
    }
    stream->window.n_rows = first;
    return mkv_stream_push_rows(common, &(mkv_data){row, 1, model->n_columns}, nullptr, error);
}

/* In logs, since the only states that can end may be all but impossible. */
static double log_chance_of_ending(const mkv_chain_stream *stream) {
    const mkv_pass *pass = stream->filter.pass;
    const mkv_emission *ends = stream->model->ends;
    double total = -INFINITY;
    for (size_t k = 0; k < ends->n_states; k++) {
        double term = mkv_pass_log_of(pass, pass->front.belief, pass->front.belief_exponent, k) +
                      log(ends->parameters[k]);
        if (term > -INFINITY)
            total = fmax(total, term) + log1p(exp(-fabs(total - term)));
    }
    return total - log(mkv_pass_mass(pass, 0));
}

static mkv_status end(mkv_stream *common, mkv_error *error) {
    mkv_chain_stream *stream = mkv_chain_of(common);
    bool has_steps = !stream->course.has_ended && stream->filter.done.n_steps > 0;
    double log_ending =
        has_steps && stream->model->ends ? log_chance_of_ending(stream) : stream->course.log_ending;
    if (log_ending == -INFINITY)
        return mkv_fail(error, MKV_IMPOSSIBLE,
                        "the sequence is impossible under this model: no path can end at its last step");
    stream->course.has_ended = true;
    stream->course.log_ending = log_ending;
    if (has_steps && stream->options.decodes)
        mkv_decoder_end(&stream->decoder);
    if (has_steps && stream->options.learns)
        mkv_learner_catch_up(stream);
    return MKV_OK;
}

const mkv_stream_kind MKV_CHAIN_STREAM = {release,
                                          push,
                                          push_rows,
                                          end,
                                          mkv_chain_belief,
                                          mkv_chain_log_likelihood,
                                          mkv_chain_surprise,
                                          mkv_chain_n_rows,
                                          mkv_chain_smooth,
                                          mkv_chain_forecast,
                                          mkv_chain_walk};
