/* Local alignment of sequences to a profile HMM: a row of nodes, each with a match, an insert and a delete
 * state (Eddy 2011, doi:10.1371/journal.pcbi.1002195).
 *
 * A domain is one pass through some of the nodes. It may begin at any match state, in proportion to that
 * state's use, and end at any match or delete state. Inserts and the symbols between domains follow the
 * background. Every score is in bits over a background sequence of the same expected length. */
#ifndef MARKOVIA_PROFILE_H
#define MARKOVIA_PROFILE_H

#include <markovia/common.h>

constexpr size_t MKV_MOST_NODES = 100000;
constexpr size_t MKV_LONGEST_TARGET = 100000000;

/* From a node's match, insert or delete state to its own insert state, or to the next node. */
enum { MKV_MM, MKV_MI, MKV_MD, MKV_IM, MKV_II, MKV_DM, MKV_DD, MKV_N_MOVES };

typedef struct {
    size_t n_nodes, n_symbols;
    const float *odds;  /* [n_nodes][n_symbols]: a match state's probability over the background's */
    const float *moves; /* [1 + n_nodes][MKV_N_MOVES]: probabilities. The first row leads into the nodes */
} mkv_profile;

typedef struct {
    const uint8_t *symbols;
    size_t length;
    size_t whole_length; /* of the sequence that this is a part of, or 0 if it is all of it */
} mkv_target;

/* Symbols that are matched to consecutive nodes, both counted from 0. Between two runs there are either
 * inserted symbols or deleted nodes. */
typedef struct {
    size_t position, node, length;
} mkv_run;

/* A profile's tables, and scratch memory. Each thread needs its own. Arrays in results belong to it, and last
 * until its next call. Calls fail with MKV_BAD_DATA if a symbol is out of range. */
typedef struct mkv_aligner mkv_aligner;

/* It copies the profile. Fails with MKV_BAD_MODEL. */
MKV_API mkv_status mkv_aligner_new(const mkv_profile *profile, mkv_aligner **aligner, mkv_error *error);
MKV_API void mkv_aligner_free(mkv_aligner *aligner);

/* Two quick scores to filter with. Either may be given as infinity if it is above `enough` or past its range,
 * which reaches 25 to 40. The first is of the best set of gapless domains (MSV), with each symbol's score
 * rounded to a third of a bit. The second is of the best alignment (Viterbi), in 500ths. Both charge 3 nats
 * for all that lies between. */
MKV_API mkv_status mkv_score_segments(mkv_aligner *aligner, const mkv_target *target, double enough,
                                      double *score, mkv_error *error);
MKV_API mkv_status mkv_score_best_path(mkv_aligner *aligner, const mkv_target *target, double enough,
                                       double *score, mkv_error *error);

typedef struct {
    double score;
    const float *begins, *ends; /* [length]: P(a domain begins, or ends, at this symbol), or nullptr */
} mkv_domain_ends;

/* Sums over every alignment with one domain or more (Forward). The arrays are given only if the score is
 * finite and at least `least`. It needs 56 bytes for each symbol. */
MKV_API mkv_status mkv_sum_alignments(mkv_aligner *aligner, const mkv_target *target, double least,
                                      mkv_domain_ends *found, mkv_error *error);

typedef struct {
    double score; /* summed over every alignment with exactly one domain */
    size_t n_runs;
    const mkv_run *runs;     /* the one with the most symbols expected to be in their right states */
    const float *confidence; /* [length]: the probability of each symbol's state in it */
    const float *uses;       /* [n_nodes]: the probability that each match state is used */
} mkv_alignment;

/* There are no runs if the score is minus infinity. It needs 8 bytes for each symbol and node. Where the
 * target has two strong domains it turns to wider numbers, which take up to 32. */
MKV_API mkv_status mkv_align_domain(mkv_aligner *aligner, const mkv_target *target, mkv_alignment *found,
                                    mkv_error *error);

typedef struct {
    size_t count;
    uint64_t seed;
    /* Called for each domain of each draw, from the last domain to the first. Return false to cancel. */
    bool (*take)(void *context, size_t draw, const mkv_run *runs, size_t n_runs);
    void *context;
} mkv_alignment_draws;

/* Draws alignments with one domain or more from their posterior. It needs those 8 bytes too. */
MKV_API mkv_status mkv_draw_alignments(mkv_aligner *aligner, const mkv_target *target,
                                       const mkv_alignment_draws *draws, mkv_error *error);

/* The chance that a pass through the whole profile takes a node's match state, from that of the node before
 * and the moves out of that. The first row of moves has a use of 1. */
MKV_API double mkv_next_node_use(double use, const float *moves);

/* The score of a background sequence's own length, which is part of every score's denominator. */
MKV_API double mkv_background_bits(size_t length);

#endif
