#ifndef MKV_GRAPH_GRAPH_H
#define MKV_GRAPH_GRAPH_H

#include "base/error.h"
#include "base/memory.h"

#include <markovia/graph.h>

constexpr uint32_t NEVER = UINT32_MAX;

typedef struct {
    uint32_t from, to, label;
    float weight;
} mkv_graph_arc;

/* In a finished graph. Its arcs to states that emit run from `first`, and to silent ones from `middle`. */
typedef struct {
    uint32_t emission, steps_to_end, first, middle, end;
} mkv_graph_state;

struct mkv_graph {
    mkv_status status;
    uint32_t *emissions;
    mkv_graph_arc *given;
    size_t n_states, n_arcs, state_capacity, arc_capacity;

    /* Once it is finished, the silent states are numbered first, so that arcs among them lead upward. */
    mkv_arena arena;
    mkv_graph_state *states;
    mkv_graph_arc *arcs;
    uint32_t start, end, n_silent, n_emissions;
};

/* A state that a search has kept at some step. */
typedef struct {
    double weight; /* of the paths to it */
    float density; /* the part of that from its own emission */
    uint32_t state;
    uint32_t back, label; /* the best path's last token, and the label on its arc from there */
} mkv_token;

typedef struct {
    double weight;
    uint32_t back, label;
} mkv_arrival;

struct mkv_beam {
    mkv_token *tokens;
    uint32_t *rounds; /* where the tokens after each number of steps begin */
    mkv_mark *marks;
    mkv_share *shares;
    size_t n_tokens, token_capacity, round_capacity, mark_capacity, share_capacity;
    mkv_scratch scratch, results;
};

/* Leaves the token of the end in `*last`. With `sums`, it adds paths up and keeps every round of tokens. */
mkv_status mkv_search_forward(const mkv_graph *graph, const mkv_densities *densities, double width, bool sums,
                              mkv_beam *beam, uint32_t *last, mkv_error *error);

#endif
