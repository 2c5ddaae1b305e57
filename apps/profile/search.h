/* Searching a database with many profiles, in one pass. */
#ifndef MKV_APPS_PROFILE_SEARCH_H
#define MKV_APPS_PROFILE_SEARCH_H

#include "database.h"
#include "hit.h"

/* The score decides, unless it is NaN. */
typedef struct {
    double e_value, score;
} mkv_threshold;

typedef struct {
    mkv_threshold sequence, domain;
} mkv_thresholds;

typedef struct {
    mkv_comparison_options comparison;
    mkv_thresholds reporting, inclusion;
    size_t cutoff;                      /* of each profile's own, to use for all four; or MKV_NOWHERE */
    double n_targets, n_domain_targets; /* to reckon E-values by, or 0 for the true counts */
} mkv_search_options;

mkv_search_options mkv_default_search_options();

typedef struct {
    const mkv_hmm *hmm;
    mkv_hit *hits; /* those that are reported, best first */
    size_t n_hits, capacity;
    size_t n_passed[MKV_N_FILTERS];
    double n_targets, n_domain_targets;
} mkv_finds;

typedef struct {
    mkv_finds *finds; /* for each profile */
    size_t count;
} mkv_search_results;

/* Clear the results afterwards, even if this fails. They are the same on any number of threads. */
mkv_status mkv_search_database(const mkv_hmm_list *hmms, mkv_database *database,
                               const mkv_search_options *options, const mkv_options *running,
                               mkv_search_results *results, mkv_error *error);
void mkv_search_results_clear(mkv_search_results *results);

#endif
