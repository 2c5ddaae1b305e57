/* The inside of a stream of discrete states. Several cursors run over one window of recent rows: the filter
 * and Viterbi at its end, and behind them one from which each smoothing starts. */
#ifndef MKV_STREAM_STREAM_H
#define MKV_STREAM_STREAM_H

#include "stream/cursor.h"
#include "stream/decoder.h"
#include "stream/kind.h"
#include "stream/learner.h"

/* Of the present sequence. */
typedef struct {
    size_t n_rows;
    double log_ending; /* the chance of its end, once it has ended */
    bool has_ended, has_labels;
} mkv_course;

typedef struct mkv_chain_stream {
    mkv_stream common;
    mkv_arena arena;
    const mkv_model *model; /* the learner's, if there is one */
    mkv_stream_options options;

    mkv_course course;

    mkv_data window; /* of transformed rows */
    double *values, *last_raw_row;
    size_t *labels;
    size_t capacity, n_needed; /* rows, and how many must stay when the window slides */
    bool needs_more_checks;    /* than those of each value's domain */

    mkv_cursor filter, lagging;
    mkv_decoder decoder;
    mkv_learner learner;

    mkv_pass *hindsight; /* for smoothing a stretch of the window */
    mkv_data stretch;
    double *posterior, *seams;
} mkv_chain_stream;

static inline mkv_chain_stream *mkv_chain_of(const mkv_stream *stream) {
    return (mkv_chain_stream *)stream;
}

extern const mkv_stream_kind MKV_CHAIN_STREAM;

/* Its entries that only read, and its walk. */
void mkv_chain_belief(const mkv_stream *common, double *belief);
double mkv_chain_log_likelihood(const mkv_stream *common);
double mkv_chain_surprise(const mkv_stream *common);
size_t mkv_chain_n_rows(const mkv_stream *common);
void mkv_chain_smooth(mkv_stream *common, double *posterior);
mkv_status mkv_chain_forecast(const mkv_stream *common, const mkv_horizon *horizon, double *states,
                              mkv_interval *intervals, mkv_error *error);
bool mkv_chain_walk(mkv_stream *common, mkv_walk *work);

/* The row of the window that holds a step of the sequence. */
static inline size_t mkv_stream_row_of(const mkv_chain_stream *stream, size_t step) {
    return stream->window.n_rows - (stream->filter.done.n_steps - step);
}

/* Brings a cursor that trails the filter up to a step. */
void mkv_stream_catch_up(mkv_chain_stream *stream, mkv_cursor *cursor, size_t step);

void mkv_stream_catch_up_lag(mkv_chain_stream *stream);

/* The first row of mkv_stream_smooth. */
void mkv_stream_smooth_oldest(mkv_chain_stream *stream, double *posterior);

/* Makes room to smooth this many steps. False if out of memory. */
bool mkv_stream_reserve_hindsight(mkv_chain_stream *stream, size_t n_steps);

/* Smooths from a trailing cursor to the last step. Those from `begin` up to `end` count towards `statistics`,
 * if not nullptr. Otherwise it returns their posteriors. */
const double *mkv_stream_look_back(mkv_chain_stream *stream, const mkv_cursor *from, size_t begin, size_t end,
                                   double *statistics);

#endif
