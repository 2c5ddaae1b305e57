/* Seed alignments, from Stockholm or aligned FASTA, and the profiles that are built from them. */
#ifndef MKV_APPS_PROFILE_SEED_H
#define MKV_APPS_PROFILE_SEED_H

#include "hmm.h"
#include "io/fasta.h"

typedef struct {
    char *letters; /* or nullptr */
    size_t length, capacity;
} mkv_column_marks;

typedef struct {
    mkv_heading heading;
    size_t line; /* where it begins */
    mkv_residues *rows;
    size_t n_rows, n_columns, capacity;
    mkv_column_marks marks[MKV_N_MARKS];
    bool is_from_profile; /* its RF line then has the nodes, and the flanks are not aligned */
} mkv_seed;

typedef struct {
    mkv_word_reader words;
    mkv_fasta fasta; /* it owns the source */
    bool is_fasta, has_ended;
} mkv_seed_reader;

/* Close it afterwards, even if this fails. Later failures go to the same `error`. */
mkv_status mkv_seeds_open(mkv_seed_reader *reader, const char *path, const char *encoding, mkv_error *error);
void mkv_seeds_close(mkv_seed_reader *reader);

/* Reads the next, unless the file has ended. Clear it afterwards, even if this fails. */
mkv_status mkv_seed_read(mkv_seed_reader *reader, mkv_seed *seed);
void mkv_seed_clear(mkv_seed *seed);

typedef struct {
    bool is_by_hand;      /* the nodes are the columns that the RF line marks */
    double residue_share; /* or those with at least this share of residues; NaN for the usual */
    uint64_t seed;
} mkv_build_options;

/* The profile takes over the seed's heading. Clear it afterwards, even if this fails. */
mkv_status mkv_build_hmm(mkv_seed *seed, const mkv_build_options *options, mkv_hmm *hmm, mkv_error *error);

/* Posterior means, given weighted counts. */
void mkv_estimate_emissions(const double counts[MKV_N_AMINO], double scale, float chances[MKV_N_AMINO]);
void mkv_estimate_moves(const double counts[MKV_N_MOVES], double scale, bool has_delete, bool has_next,
                        float chances[MKV_N_MOVES]);

#endif
