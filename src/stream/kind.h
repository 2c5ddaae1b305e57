/* What a stream of discrete states and one of continuous states have in common. Each kind's struct begins
 * with this one. */
#ifndef MKV_STREAM_KIND_H
#define MKV_STREAM_KIND_H

#include <markovia/stream.h>

/* One walk over a stream's parts measures, writes or reads them. */
typedef struct {
    enum { MKV_MEASURE, MKV_WRITE, MKV_READ } action;
    char *bytes;
    size_t at;
} mkv_walk;

void mkv_visit(mkv_walk *work, void *part, size_t size);

/* As the public calls. A block has the right shape, and its results are not nullptr. */
typedef struct {
    void (*release)(mkv_stream *stream);
    mkv_status (*push)(mkv_stream *stream, const double *row, mkv_error *error);
    mkv_status (*push_rows)(mkv_stream *stream, const mkv_data *rows, const mkv_stream_results *results,
                            mkv_error *error);
    mkv_status (*end)(mkv_stream *stream, mkv_error *error);
    void (*belief)(const mkv_stream *stream, double *belief);
    double (*log_likelihood)(const mkv_stream *stream);
    double (*surprise)(const mkv_stream *stream);
    size_t (*n_rows)(const mkv_stream *stream);
    void (*smooth)(mkv_stream *stream, double *posterior);
    mkv_status (*forecast)(const mkv_stream *stream, const mkv_horizon *horizon, double *states,
                           mkv_interval *intervals, mkv_error *error);
    bool (*walk)(mkv_stream *stream, mkv_walk *work); /* false, with nothing changed, if out of memory */
} mkv_stream_kind;

struct mkv_stream {
    const mkv_stream_kind *kind;
    size_t n_columns;
    uint64_t identity; /* of the model that it was made from, and the options */
};

/* Makes an error about a row name its place in a block of `n_rows`, and passes the status on. */
mkv_status mkv_stream_refuse_row(mkv_status status, size_t row, size_t n_rows, mkv_error *error);

#endif
