/* Online EM. */
#ifndef MKV_STREAM_LEARNER_H
#define MKV_STREAM_LEARNER_H

#include "stream/cursor.h"
#include "train/step.h"

#include <markovia/stream.h>

typedef struct mkv_chain_stream mkv_chain_stream;

/* Steps are smoothed this many at a time, once as many again as half of them have followed. */
constexpr int MKV_LEARNING_STRIDE = 128;
constexpr int MKV_LEARNING_ROWS = MKV_LEARNING_STRIDE * 3 / 2 + 1;

typedef struct {
    mkv_training training;
    /* Its model is the stream's, and its statistics are those of the block so far. */
    mkv_climber *climber;
    mkv_cursor cursor;
    size_t n_counted; /* steps of the present sequence */
    double n_learnt, n_in_block;
    double *weights; /* of the evidence behind each state's numbers, then behind the start */
    double *sample;  /* a ring of MKV_LEARNING_STRIDE rows */
    size_t n_sampled;
    mkv_location *locations; /* [state][column], before a step */
} mkv_learner;

mkv_status mkv_learner_begin(mkv_learner *learner, const mkv_model *model, const mkv_fit_options *options,
                             mkv_error *error);
void mkv_learner_free(mkv_learner *learner);

/* How many more steps may come before it has to catch up. */
size_t mkv_learner_steps_to_go(const mkv_chain_stream *stream);
void mkv_learner_catch_up(mkv_chain_stream *stream);

#endif
