/* The letters of proteins. */
#ifndef MKV_APPS_PROFILE_RESIDUES_H
#define MKV_APPS_PROFILE_RESIDUES_H

#include "io/span.h"

/* A code is a place in this. The amino acids come first, then letters that stand for some of them, a stop,
 * and a gap, which only alignments hold. */
#define MKV_RESIDUES MKV_AMINO_ACIDS "BJZOUX*-"
#define MKV_AMINO_ACIDS "ACDEFGHIKLMNPQRSTVWY"

constexpr size_t MKV_N_AMINO = 20;
constexpr uint8_t MKV_STOP = 26;
constexpr uint8_t MKV_GAP = 27;
constexpr size_t MKV_N_RESIDUES = MKV_GAP;

/* Frequencies in Swiss-Prot 50.8, which every HMMER3 profile is scored against. */
extern const double MKV_BACKGROUND[MKV_N_AMINO];

/* Shares the weight equally among the amino acids that a code below MKV_STOP stands for. */
void mkv_count_residue(double counts[MKV_N_AMINO], uint8_t code, double weight);

/* Extends values from the amino acids to all residues, by their mean with these weights, or with equal ones
 * for nullptr. A stop's is left as it is. */
void mkv_average_over_codes(double values[MKV_N_RESIDUES], const double *weights);

/* Letters as codes. Zero it to begin. */
typedef struct {
    uint8_t *codes;
    size_t length, capacity;
} mkv_residues;

/* Takes either case, and skips spaces. Fails with MKV_BAD_DATA, but leaves the place to the caller. */
mkv_status mkv_append_residues(mkv_residues *residues, mkv_span letters, bool keeps_gaps, mkv_error *error);

/* True if they are almost all bases, and have all four kinds. */
bool mkv_seems_dna(const uint8_t *codes, size_t length);

#endif
