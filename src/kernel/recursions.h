/* The kernels that carry a chain from step to step, and the transitions as they read them. */
#ifndef MKV_KERNEL_RECURSIONS_H
#define MKV_KERNEL_RECURSIONS_H

#include "kernel/layout.h"

#define MKV_NO_DIAGONAL UINT32_MAX

/* The links as diagonals, unless there are none. A place with no link has an exponent of minus infinity. */
typedef struct {
    size_t n_diagonals;
    bool is_narrow;     /* sparse and well filled, so that wide arithmetic on it beats scaled on the links */
    ptrdiff_t *offsets; /* source - target */
    size_t margin;      /* whole lanes that cover the largest */
    uint32_t *diagonal; /* [link] */
    double *mantissa, *exponent; /* panels, whose inputs are the diagonals */
} mkv_band;

/* Explicit durations. Each table is [state][2][ring]: a row of lengths from 1, written out twice so that it
 * can be read from any turn of a ring. `exactly` has the chance of each length, and `at_least` that of it or
 * more. */
typedef struct {
    double *mantissa, *exponent, *log;
} mkv_stay_table;

typedef struct {
    size_t ring; /* whole lanes that cover the longest stay; 0 if there are no durations */
    mkv_stay_table exactly, at_least;
} mkv_stays;

/* Transitions. The links into state j are first[j] to first[j + 1], by rising source. The weights need not
 * be probabilities. Dense transitions list every pair of states, and have panels as well. */
typedef struct {
    size_t n_states;
    size_t *first;
    uint32_t *source;
    double *weight, *log_weight;
    double *mantissa, *exponent; /* weight = mantissa * 2^exponent */
    double *forward_panels, *backward_panels, *log_panels;
    mkv_band band;
    size_t most_links_in;
    mkv_stays stays;
    bool varies; /* then log_weight, mantissa and exponent are [step][link][chain] for the tile at hand */
} mkv_links;

static inline size_t mkv_band_stride(const mkv_links *links) {
    return mkv_whole_lanes(links->n_states) + 2 * links->band.margin;
}

/* mkv_front.spare_links begins with this many doubles, for the flows into one state or vector of them. */
static inline size_t mkv_flows_size(const mkv_links *links) {
    return 2 * (links->most_links_in + links->band.n_diagonals) * MKV_LANES;
}

/* A band then has two vectors of beliefs and two for each diagonal, or durations have their rings. */
static inline size_t mkv_spare_links_size(const mkv_links *links) {
    size_t n_vectors = links->band.n_diagonals ? 2 + 2 * links->band.n_diagonals : 0;
    return mkv_flows_size(links) + n_vectors * mkv_band_stride(links) +
           2 * links->n_states * links->stays.ring;
}

/* Recursions advance either MKV_LANES chains together or one alone. Their arrays are [step][state][chain].
 * This is what they carry from tile to tile: vectors [state][chain], with room for whole lanes of states. */
typedef struct {
    double *prior, *prior_exponent;   /* of each state at the next step */
    double *belief, *belief_exponent; /* of each state at the last step, near 1 at the largest */
    double *evidence;                 /* what the backward pass knows of later steps */
    double *spare, *spare_links;
    /* With durations: the mass of stays that begin at the next step and that ended at the last, the steps
     * taken, and how many of them the stay being traced has left. */
    double *entering, *entering_exponent, *leaving, *leaving_exponent;
    size_t n_steps, stay_left;
    /* The last tile divided each chain by exp(log_scale) * 2^doublings. */
    MKV_ALIGNED double log_scale[MKV_LANES], doublings[MKV_LANES];
    /* The least mass that scaled arithmetic relied on in the last tile. */
    MKV_ALIGNED double lowest[MKV_LANES];
} mkv_front;

/* While `lowest` stays above this, whatever underflowed is far below rounding. */
#define MKV_SAFE_MASS 0x1p-450

constexpr int MKV_STAY_NOTES = 6;

/* One tile of the trellis. The step before it is readable too. */
typedef struct {
    size_t n_steps;
    size_t n_live; /* chains from here on are idle */
    /* Densities come as they are, in logs for Viterbi, or in wide arithmetic as exponents, with their
     * mantissas in `belief`. A recursion may overwrite both arrays. */
    double *density, *belief;
    const double *log_scale; /* [step][chain]: what scaled densities were divided by; nullptr for nothing */
    bool keeps_beliefs;
    /* [step][MKV_STAY_NOTES][state], which durations keep for the backward pass; or
     * nullptr */
    double *stay_notes;
} mkv_stretch;

typedef struct {
    MKV_ALIGNED double ends[MKV_LANES]; /* 1 for a chain whose last step is the last of this tile, else 0 */
    MKV_ALIGNED double counted[MKV_LANES]; /* the weight of a chain whose steps count, else 0 */
    double *posterior;                     /* [step][state][chain]; zero for chains that do not count */
    double *last_posterior;                /* [state][chain] at the last step, for every chain */
    /* If not nullptr, wide arithmetic adds the expected uses of each link. Where links vary, it is given
     * those into each step, and also leaves their uses in the place of their mantissas. */
    double *link_counts;
    /* With link_counts, laid out as a table of stays; a length's count is its two entries. */
    double *stay_counts;
} mkv_hindsight;

/* Forward-backward in one arithmetic. If link counts are wanted, scaled arithmetic leaves the `arrivals` of
 * count_links in the place of the densities. */
typedef struct {
    void (*forward)(const mkv_links *links, mkv_front *front, const mkv_stretch *stretch);
    void (*filtered)(size_t n_states, const mkv_stretch *stretch, double *probabilities);
    void (*backward)(const mkv_links *links, mkv_front *front, const mkv_stretch *stretch,
                     const mkv_hindsight *hindsight);
} mkv_sum_kernels;

/* The Viterbi recursion keeps logs in the front, and leaves a trail of words, [step][word][chain]. */
typedef struct {
    size_t (*words_per_step)(size_t n_states);
    /* Step t writes the trail of step t + 1. */
    void (*forward)(const mkv_links *links, mkv_front *front, const mkv_stretch *stretch, uint64_t *trail);
    /* Follows each chain back from `state`, at the last step, to the step before the first. */
    void (*trace)(const mkv_links *links, mkv_front *front, const uint64_t *trail, size_t n_steps,
                  size_t *state, size_t *const *path);
} mkv_viterbi_kernels;

typedef struct {
    const mkv_sum_kernels *scaled, *wide;
    /* The first packs back-pointers into as few bits as hold them. The second, for dense transitions, keeps
     * the scores and finds only the pointers that it follows, which takes more memory and a third of the
     * time. */
    const mkv_viterbi_kernels *by_pointers, *by_scores;
} mkv_recursions;

#endif
