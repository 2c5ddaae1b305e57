/* The parts of a stream of discrete states that are saved and restored. */
#include "stream/stream.h"

static void visit_cursor(mkv_walk *work, mkv_cursor *cursor) {
    mkv_pass *pass = cursor->pass;
    if (!pass)
        return;
    mkv_visit(work, &cursor->done, sizeof cursor->done);
    mkv_visit(work, &pass->arithmetic, sizeof pass->arithmetic);
    if (work->action == MKV_WRITE)
        mkv_front_save(pass, pass->aside);
    mkv_visit(work, pass->aside, mkv_front_size(pass->feed.model, 1) * sizeof(double));
    if (work->action == MKV_READ)
        mkv_front_restore(pass, pass->aside);
}

static void visit_decoder(mkv_walk *work, mkv_decoder *decoder) {
    visit_cursor(work, &decoder->cursor);
    mkv_visit(work, decoder->states + decoder->first, decoder->in_hand.n_settled * sizeof(size_t));
    mkv_visit(work, mkv_decoder_trail(decoder, 0),
              (decoder->in_hand.n_pending + 1) * decoder->n_words * sizeof(uint64_t));
    mkv_visit(work, decoder->origins, decoder->n_nodes * sizeof(size_t));
}

static void visit_learner(mkv_walk *work, mkv_learner *learner) {
    mkv_model *model = learner->climber->model;
    visit_cursor(work, &learner->cursor);
    mkv_visit(work, &learner->n_counted, sizeof learner->n_counted);
    mkv_visit(work, &learner->n_learnt, sizeof learner->n_learnt);
    mkv_visit(work, &learner->n_in_block, sizeof learner->n_in_block);
    mkv_visit(work, &learner->n_sampled, sizeof learner->n_sampled);
    mkv_visit(work, learner->sample, MKV_LEARNING_STRIDE * model->n_columns * sizeof(double));
    mkv_visit(work, learner->weights, (model->n_states + 1) * sizeof(double));
    mkv_visit(work, learner->climber->statistics, model->n_statistics * sizeof(double));
    mkv_visit(work, model->parameters, model->n_parameters * sizeof(double));
    mkv_visit(work, model->scales, model->n_columns * sizeof(mkv_location));
    if (work->action == MKV_READ)
        mkv_model_prepare(model, nullptr);
}

/* The window's rows from `first_row` on are all that its cursors still need. */
static void visit_stream(mkv_walk *work, mkv_chain_stream *stream, size_t first_row) {
    size_t width = stream->window.n_columns, n_rows = stream->window.n_rows - first_row;
    mkv_visit(work, &stream->course, sizeof stream->course);
    mkv_visit(work, stream->last_raw_row, stream->model->transform ? width * sizeof(double) : 0);
    mkv_visit(work, stream->values + first_row * width, n_rows * width * sizeof(double));
    mkv_visit(work, stream->labels + first_row, stream->course.has_labels ? n_rows * sizeof(size_t) : 0);
    visit_cursor(work, &stream->filter);
    visit_cursor(work, &stream->lagging);
    if (stream->options.decodes)
        visit_decoder(work, &stream->decoder);
    if (stream->options.learns)
        visit_learner(work, &stream->learner);
}

bool mkv_chain_walk(mkv_stream *common, mkv_walk *work) {
    mkv_chain_stream *stream = mkv_chain_of(common);
    if (work->action == MKV_MEASURE)
        mkv_stream_catch_up_lag(stream);
    size_t n_rows = mkv_smaller(stream->window.n_rows, stream->n_needed);
    mkv_in_hand in_hand = stream->decoder.in_hand;
    mkv_visit(work, &n_rows, sizeof n_rows);
    mkv_visit(work, &in_hand, sizeof in_hand);
    if (work->action == MKV_READ) {
        if (stream->options.decodes &&
            !mkv_decoder_reserve(&stream->decoder, in_hand.n_settled + in_hand.n_pending))
            return false;
        stream->decoder.in_hand = in_hand;
        stream->window.n_rows = n_rows;
    }
    visit_stream(work, stream, stream->window.n_rows - n_rows);
    stream->window.labels = stream->course.has_labels ? stream->labels : nullptr;
    return true;
}
