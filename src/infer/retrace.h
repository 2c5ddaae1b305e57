/* A recorded forward pass, as choices on the way back through a sequence. Each choice has a log score: of its
 * best path after Viterbi, or of all its paths otherwise. */
#ifndef MKV_INFER_RETRACE_H
#define MKV_INFER_RETRACE_H

#include "infer/infer.h"

#include <string.h>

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

/* The choices of how long the stay at hand was. */
size_t mkv_retrace_lengths(const mkv_retrace *retrace, mkv_place place, double *scores);

/* Fills scores[most_choices], and returns how many there are. This and the next are inline, which keeps a
 * place in registers. */
static inline size_t mkv_retrace_choices(const mkv_retrace *retrace, mkv_place place, double *scores) {
    const mkv_links *links = &retrace->model->transitions.links;
    size_t n = links->n_states, row = place.settled - 1;
    if (place.choosing == MKV_AT_END) {
        memcpy(scores, retrace->record.beliefs + row * n, n * sizeof *scores);
        return n;
    }
    if (place.choosing != MKV_BEFORE_STAY)
        return mkv_retrace_lengths(retrace, place, scores);
    const double *leaving =
        (retrace->record.leaving ? retrace->record.leaving : retrace->record.beliefs) + row * n;
    const double *log_weight = retrace->log_moves ? retrace->log_moves + row * n * n : links->log_weight;
    size_t first = links->first[place.state], count = links->first[place.state + 1] - first;
    for (size_t i = 0; i < count; i++)
        scores[i] = leaving[links->source[first + i]] + log_weight[first + i];
    return count;
}

/* The place after a choice. The rows that this settles are all in its `state`. Without durations, every stay
 * is of one step. */
static inline mkv_place mkv_retrace_take(const mkv_retrace *retrace, mkv_place place, size_t choice) {
    const mkv_links *links = &retrace->model->transitions.links;
    if (place.choosing == MKV_IN_LAST_STAY || place.choosing == MKV_IN_STAY)
        return (mkv_place){MKV_BEFORE_STAY, place.first, place.settled - 1 - choice, place.state};
    size_t state = place.choosing == MKV_AT_END ? choice : links->source[links->first[place.state] + choice];
    if (!retrace->model->durations)
        return (mkv_place){MKV_BEFORE_STAY, place.first, place.settled - 1, state};
    return (mkv_place){place.choosing == MKV_AT_END ? MKV_IN_LAST_STAY : MKV_IN_STAY, place.first,
                       place.settled, state};
}

#endif
