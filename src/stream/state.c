/* Saving and restoring a stream. One walk over its parts measures, writes or reads them. */
#include "base/error.h"
#include "base/hash.h"
#include "stream/stream.h"

#include <string.h>

typedef struct {
    uint64_t checksum, identity; /* the first covers all that follows it */
    size_t size, n_window_rows;
    mkv_in_hand in_hand;
} header;

typedef struct {
    enum { MEASURE, WRITE, READ } action;
    char *bytes;
    size_t at;
} walk;

static void visit(walk *work, void *part, size_t size) {
    if (work->action != MEASURE && size > 0)
        memcpy(work->action == WRITE ? work->bytes + work->at : part,
               work->action == WRITE ? part : work->bytes + work->at, size);
    work->at += size;
}

static void visit_cursor(walk *work, mkv_cursor *cursor) {
    mkv_pass *pass = cursor->pass;
    if (!pass)
        return;
    visit(work, &cursor->done, sizeof cursor->done);
    visit(work, &pass->arithmetic, sizeof pass->arithmetic);
    if (work->action == WRITE)
        mkv_front_save(pass, pass->aside);
    visit(work, pass->aside, mkv_front_size(pass->feed.model, 1) * sizeof(double));
    if (work->action == READ)
        mkv_front_restore(pass, pass->aside);
}

static void visit_decoder(walk *work, mkv_decoder *decoder) {
    visit_cursor(work, &decoder->cursor);
    visit(work, decoder->states + decoder->first, decoder->in_hand.n_settled * sizeof(size_t));
    visit(work, mkv_decoder_trail(decoder, 0),
          (decoder->in_hand.n_pending + 1) * decoder->n_words * sizeof(uint64_t));
    visit(work, decoder->origins, decoder->n_nodes * sizeof(size_t));
}

static void visit_learner(walk *work, mkv_learner *learner) {
    mkv_model *model = learner->climber->model;
    visit_cursor(work, &learner->cursor);
    visit(work, &learner->n_counted, sizeof learner->n_counted);
    visit(work, &learner->n_learnt, sizeof learner->n_learnt);
    visit(work, &learner->n_in_block, sizeof learner->n_in_block);
    visit(work, &learner->n_sampled, sizeof learner->n_sampled);
    visit(work, learner->sample, MKV_LEARNING_STRIDE * model->n_columns * sizeof(double));
    visit(work, learner->weights, (model->n_states + 1) * sizeof(double));
    visit(work, learner->climber->statistics, model->n_statistics * sizeof(double));
    visit(work, model->parameters, model->n_parameters * sizeof(double));
    visit(work, model->scales, model->n_columns * sizeof(mkv_location));
    if (work->action == READ)
        mkv_model_prepare(model, NULL);
}

/* The window's rows from `first_row` on are all that its cursors still need. */
static void visit_stream(walk *work, mkv_stream *stream, size_t first_row) {
    size_t width = stream->window.n_columns, n_rows = stream->window.n_rows - first_row;
    visit(work, &stream->course, sizeof stream->course);
    visit(work, stream->last_raw_row, stream->model->transform ? width * sizeof(double) : 0);
    visit(work, stream->values + first_row * width, n_rows * width * sizeof(double));
    visit(work, stream->labels + first_row, stream->course.has_labels ? n_rows * sizeof(size_t) : 0);
    visit_cursor(work, &stream->filter);
    visit_cursor(work, &stream->lagging);
    if (stream->options.decodes)
        visit_decoder(work, &stream->decoder);
    if (stream->options.learns)
        visit_learner(work, &stream->learner);
}

static uint64_t checksum_of(const char *bytes, size_t size) {
    return mkv_hash_bytes(0, bytes + sizeof(uint64_t), size - sizeof(uint64_t));
}

size_t mkv_stream_save(mkv_stream *stream, void *bytes, size_t room) {
    mkv_stream_catch_up_lag(stream);
    size_t n_rows = mkv_smaller(stream->window.n_rows, stream->n_needed),
           first_row = stream->window.n_rows - n_rows;
    walk work = {MEASURE, bytes, sizeof(header)};
    visit_stream(&work, stream, first_row);
    header head = {0, stream->identity, work.at, n_rows, stream->decoder.in_hand};
    if (head.size > room)
        return head.size;
    visit_stream(&(walk){WRITE, bytes, sizeof head}, stream, first_row);
    head.checksum = checksum_of(memcpy(bytes, &head, sizeof head), head.size);
    memcpy(bytes, &head, sizeof head);
    return head.size;
}

mkv_status mkv_stream_restore(mkv_stream *stream, const void *bytes, size_t size, mkv_error *error) {
    header head = {0};
    if (size >= sizeof head)
        memcpy(&head, bytes, sizeof head);
    if (size < sizeof head || head.size != size || head.checksum != checksum_of(bytes, size))
        return mkv_fail(error, MKV_BAD_DATA, "this is not the saved state of a stream, or it is damaged");
    if (head.identity != stream->identity)
        return mkv_fail(error, MKV_BAD_DATA,
                        "this state was saved from a stream with another model, other options or "
                        "another version of markovia");
    mkv_decoder *decoder = &stream->decoder;
    if (stream->options.decodes &&
        !mkv_decoder_reserve(decoder, head.in_hand.n_settled + head.in_hand.n_pending))
        return mkv_no_memory(error);
    decoder->in_hand = head.in_hand;
    stream->window.n_rows = head.n_window_rows;
    visit_stream(&(walk){READ, (char *)bytes, sizeof head}, stream, 0);
    stream->window.labels = stream->course.has_labels ? stream->labels : NULL;
    return MKV_OK;
}
