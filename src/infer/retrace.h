/* A recorded forward pass, as choices on the way back through a sequence. Each choice has a log score: of its
 * best path after Viterbi, or of all its paths otherwise. */
#ifndef MKV_INFER_RETRACE_H
#define MKV_INFER_RETRACE_H

#include "infer/infer.h"

typedef struct {
    const mkv_model *model;
    mkv_record record;
    double *log_moves; /* [row][link], if they vary */
    size_t most_choices;
    mkv_arena arena;
} mkv_retrace;

/* Runs the job to fill it. Free retrace->arena afterwards, whatever the result. */
mkv_status mkv_retrace_fill(mkv_retrace *retrace, const mkv_model *model, const mkv_data *data,
                            const mkv_options *options, mkv_job *job, mkv_error *error);

/* A place on the way back. The rows from `settled` on have their states. */
typedef struct {
    enum { MKV_AT_END, MKV_IN_LAST_STAY, MKV_IN_STAY, MKV_BEFORE_STAY } choosing;
    size_t first, settled; /* rows */
    size_t state;          /* of the stay at hand */
} mkv_place;

/* The walk is over when settled == first. */
static inline mkv_place mkv_place_at_end(const mkv_model *model, size_t first_row, size_t length) {
    return (mkv_place){MKV_AT_END, first_row + mkv_smaller(model->n_lags, length), first_row + length};
}

/* Fills scores[most_choices], and returns how many there are. */
size_t mkv_retrace_choices(const mkv_retrace *retrace, mkv_place place, double *scores);

/* The place after a choice. The rows that this settles are all in its `state`. */
mkv_place mkv_retrace_take(const mkv_retrace *retrace, mkv_place place, size_t choice);

#endif
