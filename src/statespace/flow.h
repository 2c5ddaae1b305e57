/* Where a linear move leads when it goes on: for a gap of continuous time, or for ever. */
#ifndef MKV_STATESPACE_FLOW_H
#define MKV_STATESPACE_FLOW_H

#include "statespace/roots.h"

typedef struct {
    const mkv_root_kernels *kernels;
    size_t n;
    /* The next state is transition * state + response * offset, plus noise with this covariance. The three
     * lie end to end, as each term of the series does. */
    mkv_columns transition, covariance, response;
    mkv_columns series, product, turned, change;
    double rate;   /* a power of two above the drift's norm */
    bool is_exact; /* the series ends, as it does for a chain of derivatives */
} mkv_flow;

mkv_flow mkv_flow_new(const mkv_root_kernels *kernels, size_t n, bool is_continuous, mkv_arena *arena);

/* The matrices are [n][n]. The first makes one discrete move. The second prepares for mkv_flow_over. */
void mkv_flow_set_step(mkv_flow *flow, const double *transition, const double *covariance);
void mkv_flow_set_rates(mkv_flow *flow, const double *drift, const double *diffusion);
void mkv_flow_over(mkv_flow *flow, double gap);

/* Repeats the move until it has forgotten the state. False if it never does. */
bool mkv_flow_settle(mkv_flow *flow);

#endif
