#ifndef MKV_CLI_FIT_H
#define MKV_CLI_FIT_H

#include "cli.h"

constexpr int WIDEST_RANGE = 100;

/* The counts of states that were tried, and how each went. */
typedef struct {
    size_t counts[WIDEST_RANGE], n_counts;
    mkv_fit_report reports[WIDEST_RANGE];
    const mkv_fit_report *best;
} trial_fits;

/* Gives any warnings, and then prints the summary unless the model has taken standard output. */
mkv_status tell_of_fit(job *run, const trial_fits *tried);

#endif
