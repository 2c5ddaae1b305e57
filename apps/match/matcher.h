/* One pass of a trace through the lattice. A step's states are the arcs near it, and one more for being off
 * the map. */
#ifndef MKV_APPS_MATCH_MATCHER_H
#define MKV_APPS_MATCH_MATCHER_H

#include "match.h"
#include "search.h"
#include "steps.h"

#include <markovia/lattice.h>

/* A link's note is the number of one of these, or MKV_NOWHERE if it begins a part. */
typedef struct {
    size_t first_arc; /* of those that it enters */
    uint32_t n_arcs;
    float detour; /* the metres beyond a straight line, in the usual scale */
    bool turns_round;
} mkv_passage;

/* One thread's memory, which serves one trace after another. */
typedef struct {
    const mkv_network *network;
    mkv_lattice *lattice;
    mkv_search search;
    mkv_course course;
    mkv_candidate *candidates;
    size_t *first_candidates; /* [step], and their end */
    mkv_passage *moves;
    uint32_t *arcs;
    size_t n_moves, n_arcs, candidate_capacity, step_capacity, move_capacity, arc_capacity;
    const mkv_visit *visits; /* [step], after a pass */
} mkv_matcher;

/* False if out of memory. Clear it afterwards, even so. */
bool mkv_matcher_begin(mkv_matcher *matcher, const mkv_network *network);
void mkv_matcher_clear(mkv_matcher *matcher);

mkv_status mkv_matcher_pass(mkv_matcher *matcher, mkv_habits habits, mkv_error *error);

/* The state of the best path at a step, or nullptr if it skips the step or is off the map. */
static inline const mkv_candidate *mkv_chosen_at(const mkv_matcher *matcher, size_t step) {
    const mkv_visit *visit = &matcher->visits[step];
    return visit->state < visit->n_states - 1
               ? &matcher->candidates[matcher->first_candidates[step] + visit->state]
               : nullptr;
}

/* Fills in the route and the placings, from the last pass. False if out of memory. */
bool mkv_lay_route(const mkv_matcher *matcher, mkv_habits habits, mkv_match *match);

#endif
