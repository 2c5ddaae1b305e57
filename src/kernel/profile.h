/* Kernels that compare a sequence with a profile. They are striped (Farrar 2007): with Q vectors to a row,
 * node k is in lane k / Q of vector k % Q, so a node's neighbour is in the next vector and the same lane. */
#ifndef MKV_KERNEL_PROFILE_H
#define MKV_KERNEL_PROFILE_H

#include "base/memory.h"

#include <markovia/profile.h>

/* The weights of the ways into a node's match state, and on from the node. */
typedef struct {
    double entry, exit;   /* the second counts the ways out through delete states too */
    double match;         /* to the next match state */
    double insert, stay;  /* there by one inserted symbol, and by each further one */
    double open;          /* to the next delete state */
    double extend, close; /* from its own delete state to the next delete state, or match state */
} mkv_node_weights;

typedef struct {
    size_t n_nodes, n_symbols;
    const float *odds; /* [n_nodes][n_symbols] */
    const mkv_node_weights *nodes;
} mkv_nodes;

/* Lays a profile out in a kernel's own tables, with room for a row. nullptr if out of memory. */
typedef void *mkv_striper(const mkv_nodes *profile, mkv_arena *arena);

/* Both filters score in whole units, and add `opening` for each domain. They may give INT_MAX for a score
 * above `enough`, and do so for one past their range. */
typedef int mkv_scorer(void *tables, const mkv_target *target, int opening, int enough);

constexpr int MKV_SEGMENT_UNITS = 3;
constexpr int MKV_PATH_UNITS = 500;

typedef struct mkv_filter_kernels {
    mkv_striper *stripe;
    mkv_scorer *score;
} mkv_filter_kernels;

/* A target, the weights of what lies between its domains, and memory for the job. */
typedef struct {
    const uint8_t *symbols;
    size_t length;
    double opening, loop; /* of each domain, and of each symbol outside them */
    mkv_scratch *rows, *cells;
} mkv_comparison;

/* An alignment as a kernel fills it. The runs have room for one at every symbol. */
typedef struct {
    double bits;
    bool is_exact; /* false, with nothing else filled, if what underflowed might have mattered */
    size_t n_runs;
    mkv_run *runs;
    float *confidence, *uses;
} mkv_best_domain;

/* Each returns false if it is out of memory or cancelled. Bits are the log of the sum of weights. */
typedef struct mkv_profile_sum_kernels {
    mkv_striper *stripe;
    bool (*forward)(void *tables, const mkv_comparison *job, double *bits);
    void (*find_ends)(void *tables, const mkv_comparison *job, float *begins,
                      float *ends); /* after forward */
    bool (*align)(void *tables, const mkv_comparison *job, mkv_best_domain *found);
    bool (*keep_forward)(void *tables, const mkv_comparison *job);
    bool (*draw)(void *tables, const mkv_comparison *job, const mkv_alignment_draws *draws,
                 mkv_run *runs); /* after that */
} mkv_profile_sum_kernels;

/* With wider exponents, on any processor. */
extern const mkv_profile_sum_kernels mkv_profile_sums_double, mkv_profile_sums_long;

#endif
