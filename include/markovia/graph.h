/* Graphs: large models that are put together from small ones, and searched with a beam.
 *
 * A state either takes a step of the data, by an emission that any number of states may share, or is silent.
 * Paths lead from MKV_GRAPH_START to MKV_GRAPH_END, which are silent. Weights are natural logs, and need not
 * be of probabilities. */
#ifndef MARKOVIA_GRAPH_H
#define MARKOVIA_GRAPH_H

#include <markovia/common.h>

typedef struct mkv_graph mkv_graph;

constexpr uint32_t MKV_GRAPH_START = 0;
constexpr uint32_t MKV_GRAPH_END = 1;
constexpr uint32_t MKV_SILENT = UINT32_MAX;
constexpr size_t MKV_MOST_ARCS = 100000000;

/* The caller frees `*graph`. */
MKV_API mkv_status mkv_graph_new(mkv_graph **graph, mkv_error *error);
MKV_API void mkv_graph_free(mkv_graph *graph);

/* A failure in these three shows when the graph is finished. A label other than 0 comes back with a path that
 * takes its arc. The last adds a copy of another graph, with its start and end at two states of this one. */
MKV_API uint32_t mkv_graph_add_state(mkv_graph *graph, uint32_t emission);
MKV_API void mkv_graph_add_arc(mkv_graph *graph, uint32_t from, uint32_t to, double log_weight,
                               uint32_t label);
MKV_API void mkv_graph_add_graph(mkv_graph *graph, uint32_t from, uint32_t to, const mkv_graph *part);

/* Makes it ready to search, by any number of threads, until it is next changed. Fails with MKV_BAD_MODEL if
 * silent states form a loop. */
MKV_API mkv_status mkv_graph_finish(mkv_graph *graph, mkv_error *error);

/* The fewest steps on any path of a finished graph, or MKV_NOWHERE if it has none. */
MKV_API size_t mkv_graph_fewest_steps(const mkv_graph *graph);

/* A sequence. A search asks only for the emissions that it needs, once each, and for the steps in order. */
typedef struct {
    size_t n_steps;
    void (*score)(const void *context, size_t step, const uint32_t *emissions, size_t count,
                  float *log_densities);
    const void *context;
} mkv_densities;

/* Scratch memory for one thread. Results lie in it, until its next search. */
typedef struct mkv_beam mkv_beam;

MKV_API mkv_status mkv_beam_new(mkv_beam **beam, mkv_error *error);
MKV_API void mkv_beam_free(mkv_beam *beam);

typedef struct {
    uint32_t label;
    size_t step; /* how many come before the arc */
} mkv_mark;

typedef struct {
    double log_weight;
    const uint32_t *emissions; /* [n_steps] */
    const mkv_mark *marks;
    size_t n_marks;
} mkv_graph_path;

/* Both searches drop a state once it is `width` below the best at its step, or can no longer reach the end in
 * time. With a width of infinity they are exact. If no path is left they widen it, and fail with
 * MKV_IMPOSSIBLE only if there is none at all. The first keeps only what some live path leads back to. */
MKV_API mkv_status mkv_graph_decode(const mkv_graph *graph, const mkv_densities *densities, double width,
                                    mkv_beam *beam, mkv_graph_path *best, mkv_error *error);

/* One state's posterior at one step, and the part of that in which it was the state before too. */
typedef struct {
    uint32_t step, emission;
    float weight, stayed;
} mkv_share;

typedef struct {
    double log_weight;       /* of all the paths that were kept */
    const mkv_share *shares; /* those of at least `least`, from the last step to the first */
    size_t n_shares;
} mkv_graph_posterior;

MKV_API mkv_status mkv_graph_smooth(const mkv_graph *graph, const mkv_densities *densities, double width,
                                    double least, mkv_beam *beam, mkv_graph_posterior *found,
                                    mkv_error *error);

#endif
