/* Comparing one profile with one target: the filters, and then the domains of a target that passes. */
#ifndef MKV_APPS_PROFILE_HIT_H
#define MKV_APPS_PROFILE_HIT_H

#include "hmm.h"

/* Places are from 0, and an end is one past the last. */
typedef struct {
    size_t first, end;
} mkv_range;

typedef struct {
    mkv_range envelope, aligned, nodes;
    double score, bias; /* in bits. The bias has been taken off the score */
    double accuracy;    /* the mean confidence, over the envelope */
    bool is_reported, is_included;
    /* If alignments are kept, one block has its runs, and the code and confidence of each aligned residue. */
    size_t n_runs;
    mkv_run *runs;
    uint8_t *codes;
    char *confidence;
} mkv_domain;

typedef struct {
    char *name; /* followed by the description */
    size_t number, length;
    double score, bias, n_expected;
    size_t n_regions, n_clustered, n_overlaps;
    mkv_domain *domains;
    size_t n_domains, capacity, best_domain, n_reported, n_included;
    bool is_included;
} mkv_hit;

void mkv_hit_clear(mkv_hit *hit);

/* A digit for the nearest tenth, or a star for the tenth tenth. */
static inline char mkv_confidence_mark(double chance) {
    return "0123456789*"[(int)(10 * chance + 0.5)];
}

enum { MKV_SEGMENT_FILTER, MKV_BIAS_FILTER, MKV_PATH_FILTER, MKV_SUM_FILTER, MKV_N_FILTERS };

typedef struct {
    double pass_rates[MKV_N_SCORES]; /* of background sequences */
    bool filters_bias, corrects_bias, keeps_alignments;
    uint64_t seed;
} mkv_comparison_options;

typedef struct {
    mkv_range range;
    bool may_hold_several;
} mkv_region;

/* Where one draw put a domain. */
typedef struct {
    uint32_t first, last, first_node, last_node, draw, cluster;
} mkv_sighting;

typedef struct {
    mkv_range range;
    size_t n_draws;
    bool is_dominated;
} mkv_envelope;

/* A profile made ready, with scratch memory, for one thread. Zero it to begin. */
typedef struct {
    const mkv_hmm *hmm;
    const mkv_comparison_options *options;
    mkv_aligner *aligner;
    double least[MKV_N_SCORES];         /* scores that pass */
    double biased_odds[MKV_N_RESIDUES]; /* of the profile's mean composition */
    double (*odds_before)[MKV_N_AMINO]; /* [1 + n_nodes]: the sums of the earlier nodes' odds */
    double (*changes)[MKV_N_AMINO];
    double *bias;
    mkv_region *regions;
    mkv_envelope *envelopes;
    mkv_sighting *sightings;
    size_t n_sightings, n_envelopes;
    size_t odds_capacity, change_capacity, bias_capacity, region_capacity, envelope_capacity,
        sighting_capacity;
} mkv_comparer;

mkv_status mkv_comparer_use(mkv_comparer *comparer, const mkv_hmm *hmm, const mkv_comparison_options *options,
                            mkv_error *error);
void mkv_comparer_clear(mkv_comparer *comparer);

/* Counts the filters that it passes. A hit has domains only if it passes them all, and could score `least` or
 * more. Clear the hit afterwards, even if this fails. */
mkv_status mkv_compare(mkv_comparer *comparer, const mkv_target *target, double least,
                       size_t n_passed[MKV_N_FILTERS], mkv_hit *hit, mkv_error *error);

/* The steps of that. The first scores the hit and its domains. */
mkv_status mkv_find_domains(mkv_comparer *comparer, const mkv_target *target, const mkv_domain_ends *ends,
                            mkv_hit *hit, mkv_error *error);

/* Parts a region that may hold several domains into the comparer's envelopes, in order. It also fills
 * comparer->bias, with the bits that each residue of the region owes to composition alone. */
mkv_status mkv_part_region(mkv_comparer *comparer, const mkv_target *region, mkv_error *error);

#endif
