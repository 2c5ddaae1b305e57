/* What the profile commands share. */
#ifndef MKV_CLI_PROFILE_H
#define MKV_CLI_PROFILE_H

#include "apps.h"
#include "apps/profile/search.h"

typedef struct {
    job *run;
    mkv_hmm_list hmms;
    mkv_database database;
    mkv_search_options options;
    mkv_search_results results;
} profile_job;

/* Reads the profiles, and opens the database. */
mkv_status open_profile_job(job *run, profile_job *work);
void close_profile_job(profile_job *work);

void warn_of_dna(const profile_job *work);

/* Each takes a profile_job. */
result_writer write_hit_report, write_hit_table, write_domain_table;

/* The longest name among the hits, or `least`. */
int name_width(const mkv_finds *finds, int least);

static inline double e_value_of(const mkv_finds *finds, double score) {
    return mkv_p_value(finds->hmm, score) * finds->n_targets;
}

static inline double conditional_e_value_of(const mkv_finds *finds, double score) {
    return mkv_p_value(finds->hmm, score) * finds->n_domain_targets;
}

#endif
