/* Lattices: chains whose states differ at each step, such as the roads near each fix of a trace.
 *
 * The caller adds one step at a time. It is handed the earlier states that are still worth following, best
 * first, and works out only their moves, and only as far as they could matter:
 *
 *     mkv_lattice_open(lattice, n_states, log_densities, 0);
 *     for (mkv_node from; mkv_lattice_next_source(lattice, &from);)
 *         for (size_t to = 0; to < n_states; to++)
 *             mkv_lattice_link(lattice, from, to, log_weight(from, to), 0);
 *     status = mkv_lattice_close(lattice, &error);
 *
 * Weights need not sum to 1. Results are exact for the paths that the beam has kept. A lattice serves one
 * thread. */
#ifndef MARKOVIA_LATTICE_H
#define MARKOVIA_LATTICE_H

#include <markovia/common.h>

typedef struct mkv_lattice mkv_lattice;

typedef struct {
    double beam;         /* a path is dropped once its log weight is this far below the best; 0 for never */
    size_t most_sources; /* that are followed from one step; 0 for any number */
    size_t longest_skip; /* how many steps in a row a path may pass over */
    size_t lag;          /* a step is decided no sooner than this many after it */
    size_t longest_lag; /* and by this many even if paths disagree, which drops all but the best; 0 to wait */
    /* A move may come from any earlier node, as over a segment, and not only from a source. It pays for the
     * skip of each step that it passes. Some path must reach each step, and all end at the last. The options
     * above are then not used, and only a final decision gives any steps. */
    bool has_long_links;
} mkv_lattice_options;

/* Steps count from 0. Every path begins at the start, whose step is MKV_NOWHERE. */
typedef struct {
    size_t step, state;
} mkv_node;

/* `options` may be nullptr. The caller frees `*lattice`. */
MKV_API mkv_status mkv_lattice_new(const mkv_lattice_options *options, mkv_lattice **lattice,
                                   mkv_error *error);
MKV_API void mkv_lattice_free(mkv_lattice *lattice);

/* Empties it for another sequence, and keeps its memory. */
MKV_API void mkv_lattice_restart(mkv_lattice *lattice);

/* Begins a step. `log_skip`, which is finite, is the weight of passing over it. A failure from here on shows
 * when the step is closed. */
MKV_API void mkv_lattice_open(mkv_lattice *lattice, size_t n_states, const double *log_densities,
                              double log_skip);

/* False when there are no more. */
MKV_API bool mkv_lattice_next_source(mkv_lattice *lattice, mkv_node *from);

/* The log weight of the best path through a source, up to the open step; and the least that a path must then
 * have, with its move and that step's density, to be kept. The floor only rises as links are added. */
MKV_API double mkv_lattice_weight(const mkv_lattice *lattice, mkv_node from);
MKV_API double mkv_lattice_floor(const mkv_lattice *lattice);

/* Adds a move into the open step, and returns whether it was kept; without long links, none is from a node
 * that is no source. Its `note` comes back if the best path takes it. */
MKV_API bool mkv_lattice_link(mkv_lattice *lattice, mkv_node from, size_t to, double log_weight, size_t note);

/* Fails with MKV_IMPOSSIBLE if no path is left, or MKV_BAD_DATA for a weight that is NaN or infinitely large.
 * The lattice must then be restarted. */
MKV_API mkv_status mkv_lattice_close(mkv_lattice *lattice, mkv_error *error);

typedef struct {
    size_t state, note; /* on the best path; the state is MKV_NOWHERE if that skips the step */
    /* [n_states], given every step so far. What they lack of 1 is the chance of a skip. */
    const double *posteriors;
    size_t n_states;
} mkv_visit;

/* It lasts until the next call on the lattice. */
typedef struct {
    size_t first_step, n_steps;
    const mkv_visit *visits;
    double log_best, log_total; /* the weights of the best path and of all paths, over every step so far */
} mkv_decision;

/* Gives the steps that have not been given yet and on which all the paths now agree, or with `is_final` all
 * the rest, and then restarts it. Their memory is then reused, so a stream that calls this now and then can
 * run for ever, if it has a longest lag or its paths do merge. Its time is in proportion to the steps that
 * are held. */
MKV_API mkv_status mkv_lattice_decide(mkv_lattice *lattice, bool is_final, mkv_decision *decision,
                                      mkv_error *error);

#endif
