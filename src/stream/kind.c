/* The calls that serve either kind of stream. */
#include "stream/kind.h"

#include "base/error.h"
#include "base/hash.h"
#include "model/data.h"

#include <string.h>

void mkv_stream_free(mkv_stream *stream) {
    if (stream)
        stream->kind->release(stream);
}

mkv_status mkv_stream_push(mkv_stream *stream, const double *row, mkv_error *error) {
    return stream->kind->push(stream, row, error);
}

mkv_status mkv_stream_push_rows(mkv_stream *stream, const mkv_data *rows, const mkv_stream_results *results,
                                mkv_error *error) {
    if (rows->n_columns != stream->n_columns || mkv_data_n_sequences(rows) != 1)
        return mkv_fail(error, MKV_BAD_DATA,
                        "a stream takes rows of one sequence, with the model's %zu column%s",
                        stream->n_columns, stream->n_columns == 1 ? "" : "s");
    if (mkv_data_check_lengths(rows, error))
        return MKV_BAD_DATA;
    return stream->kind->push_rows(stream, rows, results ? results : &(mkv_stream_results){}, error);
}

mkv_status mkv_stream_refuse_row(mkv_status status, size_t row, size_t n_rows, mkv_error *error) {
    if (!error || (status != MKV_BAD_DATA && status != MKV_IMPOSSIBLE))
        return status;
    mkv_error fault = *error;
    mkv_fail(error, status, "%s", fault.message + fault.cause_at);
    if (n_rows > 1)
        mkv_error_within(error, "row %zu (counting from 0)", row);
    error->row = row;
    error->column = fault.column;
    return status;
}

mkv_status mkv_stream_end(mkv_stream *stream, mkv_error *error) {
    return stream->kind->end(stream, error);
}

void mkv_stream_belief(const mkv_stream *stream, double *belief) {
    stream->kind->belief(stream, belief);
}

double mkv_stream_log_likelihood(const mkv_stream *stream) {
    return stream->kind->log_likelihood(stream);
}

double mkv_stream_surprise(const mkv_stream *stream) {
    return stream->kind->surprise(stream);
}

size_t mkv_stream_n_rows(const mkv_stream *stream) {
    return stream->kind->n_rows(stream);
}

void mkv_stream_smooth(mkv_stream *stream, double *posterior) {
    stream->kind->smooth(stream, posterior);
}

mkv_status mkv_stream_forecast(const mkv_stream *stream, const mkv_horizon *horizon, double *states,
                               mkv_interval *intervals, mkv_error *error) {
    return stream->kind->forecast(stream, horizon, states, intervals, error);
}

typedef struct {
    uint64_t checksum, identity; /* the first covers all that follows it */
    size_t size;
} header;

void mkv_visit(mkv_walk *work, void *part, size_t size) {
    if (work->action != MKV_MEASURE && size > 0)
        memcpy(work->action == MKV_WRITE ? work->bytes + work->at : part,
               work->action == MKV_WRITE ? part : work->bytes + work->at, size);
    work->at += size;
}

static uint64_t checksum_of(const char *bytes, size_t size) {
    return mkv_hash_bytes(0, bytes + sizeof(uint64_t), size - sizeof(uint64_t));
}

size_t mkv_stream_save(mkv_stream *stream, void *bytes, size_t room) {
    mkv_walk work = {MKV_MEASURE, bytes, sizeof(header)};
    stream->kind->walk(stream, &work);
    header head = {0, mkv_hash_text(stream->identity, MKV_VERSION), work.at};
    if (head.size > room)
        return head.size;
    stream->kind->walk(stream, &(mkv_walk){MKV_WRITE, bytes, sizeof head});
    head.checksum = checksum_of(memcpy(bytes, &head, sizeof head), head.size);
    memcpy(bytes, &head, sizeof head);
    return head.size;
}

mkv_status mkv_stream_restore(mkv_stream *stream, const void *bytes, size_t size, mkv_error *error) {
    header head = {};
    if (size >= sizeof head)
        memcpy(&head, bytes, sizeof head);
    if (size < sizeof head || head.size != size || head.checksum != checksum_of(bytes, size))
        return mkv_fail(error, MKV_BAD_DATA, "this is not the saved state of a stream, or it is damaged");
    if (head.identity != mkv_hash_text(stream->identity, MKV_VERSION))
        return mkv_fail(error, MKV_BAD_DATA,
                        "this state was saved from a stream with another model, other options or "
                        "another version of markovia");
    return stream->kind->walk(stream, &(mkv_walk){MKV_READ, (char *)bytes, sizeof head})
               ? MKV_OK
               : mkv_no_memory(error);
}
