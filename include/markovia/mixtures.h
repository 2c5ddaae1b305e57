/* Emissions for a graph: many mixtures of diagonal Gaussians, in single precision, of which a beam asks for a
 * few. Rows are floats, and should be centred and scaled to about unit variance. */
#ifndef MARKOVIA_MIXTURES_H
#define MARKOVIA_MIXTURES_H

#include <markovia/graph.h>

constexpr size_t MKV_MOST_DIMENSIONS = 128;
constexpr size_t MKV_MOST_GAUSSIANS = 256; /* in one mixture */

typedef struct mkv_mixtures mkv_mixtures;

/* Each begins as one standard normal. The caller frees `*mixtures`. */
MKV_API mkv_status mkv_mixtures_new(size_t count, size_t n_dimensions, mkv_mixtures **mixtures,
                                    mkv_error *error);
MKV_API void mkv_mixtures_free(mkv_mixtures *mixtures);

/* `numbers` has each Gaussian's weight, then its means, then its variances. The first returns how many
 * Gaussians there are, and takes nullptr for `numbers` too. The second fails with MKV_BAD_MODEL. */
MKV_API size_t mkv_mixtures_get(const mkv_mixtures *mixtures, size_t mixture, float *numbers);
MKV_API mkv_status mkv_mixtures_set(mkv_mixtures *mixtures, size_t mixture, size_t n_gaussians,
                                    const float *numbers, mkv_error *error);

typedef struct {
    const mkv_mixtures *mixtures;
    const float *rows; /* [n_rows][n_dimensions] */
    size_t n_rows;
} mkv_mixture_rows;

/* The rows as a sequence, for a graph whose emissions are all among the mixtures. It borrows `rows`. */
MKV_API mkv_densities mkv_mixture_densities(const mkv_mixture_rows *rows);

/* Rows, with the weight that each has in each mixture. A share's step is its row. */
typedef struct {
    const float *rows;
    const mkv_share *shares;
    size_t n_shares;
} mkv_shared_rows;

typedef struct {
    size_t most_gaussians;    /* a mixture doubles toward this by splitting its heaviest, */
    double rows_per_gaussian; /* as far as it has this much weight for each */
    size_t n_iterations;      /* of EM, after each doubling or if there is none */
    double least_variance;    /* and more for a Gaussian with few rows */
    size_t threads;           /* 0 for all cores */
} mkv_mixture_options;

/* A mixture with almost no weight stays as it is. */
MKV_API mkv_status mkv_mixtures_fit(mkv_mixtures *mixtures, const mkv_shared_rows *data,
                                    const mkv_mixture_options *options, mkv_error *error);

/* Finds the affine map of the rows that makes them likeliest (constrained MLLR; Gales 1998), and writes it as
 * map[n_dimensions][n_dimensions + 1], with the offsets last. It is held toward the identity as if by
 * `caution` rows. */
MKV_API mkv_status mkv_mixtures_adapt(const mkv_mixtures *mixtures, const mkv_shared_rows *data,
                                      double caution, float *map, mkv_error *error);

/* Applies such a map, in place. */
MKV_API void mkv_map_rows(const mkv_mixtures *mixtures, const float *map, float *rows, size_t n_rows);

#endif
