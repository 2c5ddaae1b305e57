/* The hot loops, as the rest of the engine sees them.
 *
 * Work comes in tiles. A tile is an array [row][width][MKV_LANES]: each lane holds a different run of steps,
 * and `width` is the number of states or columns. The lane count is the same on every instruction set, so no
 * layout outside this folder depends on the machine. */
#ifndef MKV_KERNEL_KERNEL_H
#define MKV_KERNEL_KERNEL_H

#include "kernel/layers.h"
#include "kernel/systems.h"
#include "kernel/terms.h"

#include <markovia/common.h>

constexpr int MKV_LANES = 8;

/* Kernels need this alignment of every array that has lanes. */
#define MKV_ALIGNED alignas(8 * MKV_LANES)

static inline size_t mkv_whole_lanes(size_t count) {
    return (count + MKV_LANES - 1) / MKV_LANES * MKV_LANES;
}

/* Products read a matrix in panels of MKV_LANES outputs: [panel][input][MKV_LANES], padded. */
static inline size_t mkv_panel_slot(size_t n_inputs, size_t input, size_t output) {
    return (output / MKV_LANES * n_inputs + input) * MKV_LANES + output % MKV_LANES;
}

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
    double *stay_notes; /* [step][MKV_STAY_NOTES][state], which durations keep for the backward pass; or
                           nullptr */
} mkv_stretch;

typedef struct {
    MKV_ALIGNED double ends[MKV_LANES]; /* 1 for a chain whose last step is the last of this tile, else 0 */
    MKV_ALIGNED double counted[MKV_LANES]; /* the weight of a chain whose steps count, else 0 */
    double *posterior;                     /* [step][state][chain]; zero for chains that do not count */
    double *last_posterior;                /* [state][chain] at the last step, for every chain */
    /* If not nullptr, wide arithmetic adds the expected uses of each link. Where links vary, it is given
     * those into each step, and also leaves their uses in the place of their mantissas. */
    double *link_counts;
    double *
        stay_counts; /* with link_counts, laid out as a table of stays; a length's count is its two entries */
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

/* The values that a column can hold, apart from NaN. */
typedef struct {
    double lowest, highest;
    bool whole, is_circular;
    const char *rule; /* for an error, if not that of a count or a real */
} mkv_domain;

/* The part of a tile of observations that one emission sees. */
typedef struct {
    const double *values; /* [row][stride][lane], from the first column. Lagged rows lie before it. */
    size_t n_rows, stride;
    bool has_missing;
    double *scratch;
} mkv_observed;

typedef struct {
    /* tile[i][lane] = runs[lane][i] for i below `count`, and the reverse. */
    void (*interleave)(const double *const *runs, size_t count, double *tile);
    void (*deinterleave)(const double *tile, size_t count, double *const *runs);
    /* tile[i][lane] = values[i] in every lane. True if any is NaN. */
    bool (*spread)(const double *values, size_t count, double *tile);
    /* densities[state] from the first lane of a row, with the lanes across the states. Logs are exponentiated
     * over their largest, which is returned. It writes whole lanes. */
    double (*take_one_step)(bool has_logs, const double *tile, size_t n_states, double *densities);
    /* From cells that hold the bits of 64-bit integers. */
    void (*convert_integers)(double *tile, size_t n_cells);
    /* Sets has_missing. False if a value is outside the domain of its column. */
    bool (*inspect)(mkv_observed *observed, const mkv_domain *domains);
    /* Copies n_columns to out[row][column][lane]. A step with any value missing has `filler` in them all. */
    void (*copy_whole_steps)(const mkv_observed *observed, size_t n_columns, double filler, double *out);
    /* Turns log densities into densities over each step's largest, whose log goes to log_scale[row][lane]. */
    void (*exponentiate)(double *tile, size_t n_rows, size_t n_states, double *log_scale);
    /* Splits values, or their logs, into exponents in their place and mantissas. It rounds `count` up to
     * whole lanes, and needs no alignment. */
    void (*split)(bool has_logs, double *values, size_t count, double *mantissas);
    /* For values that are not negative, and a count of any size. */
    void (*take_logs)(const double *values, size_t count, double *logs);
    void (*add)(double *tile, const double *terms, size_t n_cells);
    /* counts[link] += the sum over rows and lanes of departures[source] * weight * arrivals[target]. */
    void (*count_links)(const mkv_links *links, const double *departures, const double *arrivals,
                        size_t n_rows, double *scratch, double *counts);
} mkv_tile_kernels;

static inline size_t mkv_link_scratch_size(const mkv_links *links, size_t n_rows) {
    return links->forward_panels ? 2 * links->n_states * (n_rows + 1) * MKV_LANES : 0;
}

/* Emission kernels write, and take weights as, tiles [row][state][lane]. */

typedef struct {
    /* Both tables are [symbol][state], with one more row for a missing value. */
    void (*look_up)(const double *table, size_t n_symbols, size_t n_states, const mkv_observed *observed,
                    double *out);
    void (*tally)(size_t n_symbols, size_t n_states, const mkv_observed *observed, const double *weights,
                  double *table);
} mkv_categorical_kernels;

typedef struct {
    void (*poisson)(const double *rates, const double *log_rates, size_t n_states,
                    const mkv_observed *observed, double *out);
    /* The probabilities and their logs are [state][column]. A step is whole or wholly missing. */
    void (*multinomial)(const double *probabilities, const double *logs, size_t n_states, size_t n_columns,
                        const mkv_observed *observed, double *out);
} mkv_count_kernels;

/* `parts` is a tile of the log densities of each state's components, and log_weights is [state][component].
 */
typedef struct {
    void (*combine)(const double *log_weights, size_t n_states, size_t n_components, size_t n_rows,
                    double *parts, double *out);
    /* Replaces `parts` by each component's share of its state's weight, and adds those up in `counts`. */
    void (*apportion)(const double *log_weights, size_t n_states, size_t n_components, size_t n_rows,
                      double *parts, const double *weights, double *counts);
} mkv_mixture_kernels;

typedef struct {
    size_t n_states, n_columns;
    const double *means;       /* [state][column] */
    const double *covariances; /* [state][column][column], for correlated columns */
    const double *whiteners;   /* 1 / sd [state][column], or panels of each inverse Cholesky factor */
    const double *log_peaks;   /* [state]: the log density at the mean */
    const double *log_shares;  /* [state][column]: each independent column's part of log_peaks */
} mkv_gaussians;

/* Moments are weighted sums of deviations from the means, never of raw values. */
typedef struct {
    void (*log_density)(const mkv_gaussians *gaussians, const mkv_observed *observed, double *out);
    void (*add_moments)(const mkv_gaussians *gaussians, const mkv_observed *observed, const double *weights,
                        double *moments);
} mkv_gaussian_kernels;

/* Independent columns have moments [state][column]; about zero if `means` is nullptr. */
typedef struct {
    double weight, first, second;
} mkv_moments;

/* Correlated columns have, for each state, the weight, first[column] and the lower half of
 * second[column][column]. */
static inline size_t mkv_joint_moments_size(size_t n_columns) {
    return 1 + n_columns + n_columns * n_columns;
}

static inline size_t mkv_joint_scratch_size(size_t n_columns, size_t n_rows) {
    return MKV_LANES * n_columns * (2 * n_rows + n_columns + 3);
}

/* Where the columns that a part of the model is given lie, in cells from its first column. */
typedef struct {
    size_t count;
    const ptrdiff_t *at;
} mkv_inputs;

typedef struct {
    size_t n_states, terms_size;
    const char *terms; /* a struct of terms.h for each state */
    double trials;     /* of a binomial, unless an input gives them */
    mkv_inputs inputs;
} mkv_laws;

typedef struct {
    void (*log_density)(const mkv_laws *laws, const mkv_observed *observed, double *out);
    void (*add_sums)(const mkv_laws *laws, const mkv_observed *observed, const double *weights,
                     mkv_law_sums *sums);
} mkv_law_kernels;

static inline size_t mkv_law_scratch_size(size_t n_rows) {
    return 5 * n_rows * MKV_LANES;
}

/* The zero-inflated form of a distribution, whose own log densities are in `tile`. log_shares is [state][2]:
 * of the added zeros, and of the rest. A continuous distribution gives no zeros itself. */
typedef struct {
    void (*hide_zeros)(const mkv_observed *observed, double *values);
    void (*inflate)(const double *log_shares, size_t n_states, bool is_continuous,
                    const mkv_observed *observed, double *tile);
    /* Replaces `tile` by the distribution's part of the weights. sums[state] gets the added zeros, then all.
     */
    void (*deflate)(const double *log_shares, size_t n_states, bool is_continuous,
                    const mkv_observed *observed, const double *weights, double *tile, double *sums);
} mkv_zero_kernels;

/* Gaussians about a line through the inputs. `errors` has the intercepts as its means. Moments are joint ones
 * of the inputs, then of the values less the inputs' part; `joint` has their centres and covariances. */
typedef struct {
    mkv_inputs inputs;
    const double *coefficients; /* [state][column][input] */
    mkv_gaussians errors, joint;
    bool is_correlated;
} mkv_regressions;

typedef struct {
    void (*log_density)(const mkv_regressions *lines, const mkv_observed *observed, double *out);
    void (*add_moments)(const mkv_regressions *lines, const mkv_observed *observed, const double *weights,
                        double *moments);
} mkv_regression_kernels;

static inline size_t mkv_regression_scratch_size(size_t n_joint, size_t n_rows) {
    return (n_joint + 1) * n_rows * MKV_LANES + mkv_joint_scratch_size(n_joint, n_rows);
}

/* Moves whose odds are base * exp(slopes * (inputs - centres)) or, with no slopes, are the inputs themselves.
 */
typedef struct {
    size_t n_states;
    mkv_inputs inputs;
    const double *centres, *slopes; /* [input], [from][to][input] */
    const double *log_base;         /* [link] */
    const double *log_going_on;     /* [from] */
} mkv_logits;

/* For each state moved from, a gradient [to][term] and the lower half of a curvature over the same, where the
 * terms are 1 and the centred inputs. */
static inline size_t mkv_logit_sums_size(size_t n_states, size_t n_inputs) {
    size_t n = n_states * (1 + n_inputs);
    return n + n * n;
}

static inline size_t mkv_logit_scratch_size(size_t n_states, size_t n_inputs, size_t n_rows) {
    return (2 * n_states + 1) * (1 + n_inputs) * (n_rows + 1) * MKV_LANES;
}

/* Their tiles are [row][link][lane]. A missing input counts as its centre. */
typedef struct {
    void (*log_weights)(const mkv_logits *logits, const mkv_observed *observed, double *out);
    void (*add_sums)(const mkv_logits *logits, const mkv_observed *observed, const double *uses,
                     double *sums);
} mkv_logit_kernels;

typedef struct {
    const char *name;
    const mkv_tile_kernels *tile;
    const mkv_categorical_kernels *categorical;
    const mkv_count_kernels *counts;
    const mkv_mixture_kernels *mixture;
    const mkv_gaussian_kernels *independent, *correlated;
    const mkv_law_kernels *laws[MKV_N_LAWS];
    const mkv_zero_kernels *zeros;
    const mkv_regression_kernels *regression;
    const mkv_logit_kernels *logit;
    mkv_recursions together, alone;
    mkv_recursions stays;          /* for a chain alone; it has only wide arithmetic and pointers */
    const mkv_sum_kernels *banded; /* wide, for a chain alone */
    const mkv_root_kernels *roots;
    const mkv_cloud_kernels *clouds;
    const mkv_layer_kernels *layers;
    const struct mkv_block_kernels *blocks;
    const struct mkv_filter_kernels *segments, *profile_path;
    const struct mkv_profile_sum_kernels *profile_sums;
} mkv_kernels;

/* The best that the processor runs and MARKOVIA_ISA allows; nullptr if that names no instruction set. */
const mkv_kernels *mkv_choose_kernels();
const mkv_kernels *mkv_require_kernels(mkv_error *error); /* which then fails with MKV_BAD_ARGUMENT */

/* Subnormal results cost some processors a hundred cycles each, and the recursions never rely on them.
 * The first call returns the thread's mode, for the second. */
uint64_t mkv_flush_subnormals();
void mkv_restore_subnormals(uint64_t mode);

#endif
