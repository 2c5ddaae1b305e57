/* Streams: inference on rows as they arrive, in constant memory and as exact as the calls on whole sequences.
 *
 * Unlike those calls, a stream takes values as they are, and applies the model's transform itself. Rows that
 * the transform or the lags use up have NaN for probabilities and MKV_NOWHERE for a state. One thread at a
 * time may use a stream. */
#ifndef MARKOVIA_STREAM_H
#define MARKOVIA_STREAM_H

#include <markovia/fit.h>

typedef struct mkv_stream mkv_stream;

constexpr int MKV_LONGEST_LAG = 1000000;

/* All zeros gives a filter. */
typedef struct {
    size_t lag; /* for mkv_stream_smooth */

    /* Online Viterbi. A state is settled as soon as all surviving paths agree on it, and is then that of
     * mkv_decode. Until then its step takes memory; a left-to-right model may never agree. */
    bool decodes;
    /* If `limits_delay`, which implies `decodes`, a state is settled by the best path so far once
     * `longest_delay` steps have followed it. States settled so need not be on the best path, nor make a
     * possible one. While paths stay apart, each step then costs as many as the delay. */
    bool limits_delay;
    size_t longest_delay;

    /* Online EM, on the stream's own copy of the model. Of `fit`, which may be nullptr, it heeds what is
     * frozen and the priors. */
    bool learns;
    /* About how many steps the model rests on; 0 lets that grow, for data that does not drift.
     * Above 0 it implies `learns`. */
    double memory;
    const mkv_fit_options *fit;
} mkv_stream_options;

/* The model must outlive the stream. `options` may be nullptr. */
MKV_API mkv_status mkv_stream_new(const mkv_model *model, const mkv_stream_options *options,
                                  mkv_stream **stream, mkv_error *error);
MKV_API void mkv_stream_free(mkv_stream *stream);

/* Takes row[n_columns]. It allocates nothing, but for a path that outgrows its room and for an M-step. A bad
 * value (MKV_BAD_DATA), or a row that no path can produce (MKV_IMPOSSIBLE), leaves the stream as it was. */
MKV_API mkv_status mkv_stream_push(mkv_stream *stream, const double *row, mkv_error *error);

/* What each row of a block would have shown had it been pushed alone. Those that are nullptr are
 * not wanted. */
typedef struct {
    double *beliefs;   /* [n_rows][n_states] */
    double *surprises; /* [n_rows] */
    double *smoothed;  /* [n_rows][n_states], each for the row `lag` earlier */
} mkv_stream_results;

/* Takes a block of one sequence, with any labels, several times as fast. On failure error->row is the row at
 * fault, and those before it have been taken. `results` may be nullptr. */
MKV_API mkv_status mkv_stream_push_rows(mkv_stream *stream, const mkv_data *rows,
                                        const mkv_stream_results *results, mkv_error *error);

/* Ends the sequence. That settles the rest of its path and, if the model has ends, weighs them in. Its
 * results stand until the next row, which begins another sequence even if it is refused. */
MKV_API mkv_status mkv_stream_end(mkv_stream *stream, mkv_error *error);

/* These four are of the present sequence. belief[n_states] = P(state at the last row | the rows so far). */
MKV_API void mkv_stream_belief(const mkv_stream *stream, double *belief);
MKV_API double mkv_stream_log_likelihood(const mkv_stream *stream);
MKV_API double mkv_stream_surprise(const mkv_stream *stream); /* -log P(the last row | those before it) */
MKV_API size_t mkv_stream_n_rows(const mkv_stream *stream);

/* posterior[lag + 1][n_states] = P(state | the rows so far) for the last rows, oldest first, and NaN for any
 * before the first. It costs `lag` steps. */
MKV_API void mkv_stream_smooth(mkv_stream *stream, double *posterior);

/* Takes up to `most` settled states, one for each row in turn, and returns how many. States wait
 * until taken. */
MKV_API size_t mkv_stream_take_path(mkv_stream *stream, size_t *states, size_t most);
MKV_API size_t mkv_stream_n_settled(const mkv_stream *stream);

/* As mkv_forecast, for the one sequence. With both lags and durations, intervals reach only one step. */
MKV_API mkv_status mkv_stream_forecast(const mkv_stream *stream, const mkv_horizon *horizon, double *states,
                                       mkv_interval *intervals, mkv_error *error);

/* A copy of the model as it now stands, which the caller frees. */
MKV_API mkv_status mkv_stream_model(const mkv_stream *stream, mkv_model **model, mkv_error *error);

/* Returns the size of the stream's state, and writes it if it fits in `room`. It restores into any stream
 * made from the same model and options (`fit` is not checked), by this version on a machine of the same byte
 * order. One stream can so serve many sequences in turn. A failed restore changes nothing. */
MKV_API size_t mkv_stream_save(mkv_stream *stream, void *bytes, size_t room);
MKV_API mkv_status mkv_stream_restore(mkv_stream *stream, const void *bytes, size_t size, mkv_error *error);

#endif
