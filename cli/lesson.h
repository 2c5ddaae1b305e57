/* The working of a short sequence, which `explain` prints or draws. */
#ifndef MKV_CLI_LESSON_H
#define MKV_CLI_LESSON_H

#include "cli.h"

#include <math.h>

typedef struct {
    job *run;
    size_t n_steps, n_states;
    const char *const *states;
    const mkv_trellis_cell *cells;
    bool is_page;
} lesson;

static inline const mkv_trellis_cell *cell_at(const lesson *work, size_t t, size_t state) {
    return &work->cells[t * work->n_states + state];
}

static inline double log_move(const lesson *work, size_t from, size_t to) {
    return log(mkv_model_transition(work->run->model, from, to));
}

/* Even a number too small for a double prints. */
const char *probability_from_log(const lesson *work, double logarithm);
const char *observation_at(const lesson *work, size_t t);

/* How a cell of the forward table, or of Viterbi's, comes about. */
const char *arithmetic_of(const lesson *work, size_t t, size_t state, bool is_best);

/* As SVG: Viterbi's table with its best path or, if that is nullptr, the forward table. */
void draw_trellis(const lesson *work, const size_t *path);

#endif
