/* A protein family's profile, as a HMMER3 file holds it. */
#ifndef MKV_APPS_PROFILE_HMM_H
#define MKV_APPS_PROFILE_HMM_H

#include "io/words.h"
#include "residues.h"

#include <markovia/profile.h>

/* Gathering, trusted and noise, as GA, TC and NC. */
enum { MKV_N_CUTOFFS = 3 };
extern const char *const MKV_CUTOFF_NAMES[MKV_N_CUTOFFS];

typedef struct {
    bool is_given;
    double sequence, domain; /* in bits */
} mkv_cutoff;

/* What an alignment hands on to its profile. The texts may be nullptr. */
typedef struct {
    char *name, *accession, *description;
    mkv_cutoff cutoffs[MKV_N_CUTOFFS];
} mkv_heading;

/* A letter for each node: CONS, RF, MM and CS. */
enum { MKV_CONSENSUS, MKV_REFERENCE, MKV_MASK, MKV_STRUCTURE, MKV_N_MARKS };
extern const char *const MKV_MARK_NAMES[MKV_N_MARKS];

/* How background sequences score: by Gumbel's law in the two filters, and in sum with an exponential tail. */
enum { MKV_SEGMENT_SCORES, MKV_PATH_SCORES, MKV_SUM_SCORES, MKV_N_SCORES };
extern const char *const MKV_SCORE_NAMES[MKV_N_SCORES];

typedef struct {
    double location, slope;
} mkv_score_law;

typedef struct {
    float emissions[MKV_N_AMINO];
    uint32_t column; /* in the alignment, from 1; or 0 */
    char marks[MKV_N_MARKS];
} mkv_match_state;

typedef struct {
    mkv_heading heading;
    size_t n_nodes, n_sequences;
    double effective_count;
    mkv_match_state *matches;    /* [n_nodes] */
    float (*moves)[MKV_N_MOVES]; /* [1 + n_nodes] */
    double composition[MKV_N_AMINO];
    bool has_marks[MKV_N_MARKS];
    mkv_score_law laws[MKV_N_SCORES];
} mkv_hmm;

void mkv_heading_clear(mkv_heading *heading);
void mkv_hmm_clear(mkv_hmm *hmm);

/* If the tag is a cutoff's, reads its scores from the rest of the line. A failure is the reader's. */
void mkv_read_cutoff(mkv_word_reader *words, const char *tag, mkv_heading *heading);

/* Gives it this many nodes, all zero. False if out of memory. */
bool mkv_hmm_reserve(mkv_hmm *hmm, size_t n_nodes);

/* These follow from the probabilities. */
void mkv_find_consensus(mkv_hmm *hmm);
void mkv_find_composition(mkv_hmm *hmm);
double mkv_bits_per_node(const mkv_hmm *hmm); /* the mean relative entropy */

mkv_status mkv_hmm_aligner(const mkv_hmm *hmm, mkv_aligner **aligner, mkv_error *error);

/* Fits the laws to random sequences. */
mkv_status mkv_calibrate(mkv_hmm *hmm, uint64_t seed, mkv_error *error);

/* The chance that a background sequence scores this much or more; and the score with such a chance. */
double mkv_p_value(const mkv_hmm *hmm, double score);
double mkv_least_score(const mkv_hmm *hmm, int kind, double p_value);

/* Zero it to begin. */
typedef struct {
    mkv_hmm *items;
    size_t count, capacity;
} mkv_hmm_list;

/* HMMER3 text, of any revision. The caller clears the list, even if this fails. */
mkv_status mkv_hmms_read(const char *path, mkv_hmm_list *list, mkv_error *error);
void mkv_hmms_clear(mkv_hmm_list *list);

void mkv_hmm_write(const mkv_hmm *hmm, FILE *out);

#endif
