/* Transitions that are the same at every step. They are stored as rows of moves, and compiled into the links
 * that kernels read. Dense ones store their zeros; sparse ones cost only their other entries. */
#ifndef MKV_TRANSITION_TRANSITIONS_H
#define MKV_TRANSITION_TRANSITIONS_H

#include "base/memory.h"
#include "base/random.h"
#include "kernel/kernel.h"

#include <markovia/model.h>

typedef struct {
    size_t n_states, n_moves;
    bool is_dense;
    bool is_irreducible; /* every state can lead to every other; if not, a filter never forgets its start */
    size_t *row_start;   /* the moves out of state i are row_start[i] to row_start[i + 1], by rising target */
    uint32_t *target;
    size_t *link;          /* each move's place among the links, which is also that of its expected count */
    double *probabilities; /* of each move */
    mkv_links links;
} mkv_transitions;

/* Sets n_states, n_moves and is_dense. A spec with neither a matrix nor moves allows every move. */
void mkv_transitions_shape(mkv_transitions *transitions, const mkv_model_spec *spec);

/* Lays out the moves and fills `probabilities`, which the caller has pointed at n_moves doubles. */
mkv_status mkv_transitions_build(mkv_transitions *transitions, const mkv_model_spec *spec, mkv_arena *arena,
                                 mkv_error *error);

/* Compiles the probabilities into the links, less each state's chance of ending if `end` is not nullptr. */
void mkv_transitions_prepare(mkv_transitions *transitions, const double *end,
                             const mkv_tile_kernels *kernels);

/* Copy one value for each move from and to a matrix [from][to], whose other entries are left alone. */
void mkv_transitions_gather(const mkv_transitions *transitions, const double *matrix, double *per_move);
void mkv_transitions_scatter(const mkv_transitions *transitions, const double *per_move, double *matrix);

/* The expected count of each move. */
void mkv_transitions_count(const mkv_transitions *transitions, const double *link_counts, double *counts);

double mkv_transitions_probability(const mkv_transitions *transitions, size_t from, size_t to);
size_t mkv_transitions_sample(const mkv_transitions *transitions, size_t from, mkv_random *random);

/* next = belief, one step on. */
void mkv_transitions_advance(const mkv_transitions *transitions, const double *belief, double *next);

/* The long-run share of time in each state, from `start`. False if out of memory. */
bool mkv_transitions_stationary(const mkv_transitions *transitions, const double *start, double *shares);

#endif
