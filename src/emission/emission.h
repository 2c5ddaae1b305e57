/* Emission families. A family sees observations and state weights, and knows no recursion.
 *
 * Its parameters are named fields in one array of doubles, so the code that copies, saves, permutes or
 * extrapolates them is shared. Its statistics are an array of doubles that merge by addition. */
#ifndef MKV_EMISSION_EMISSION_H
#define MKV_EMISSION_EMISSION_H

#include "base/random.h"
#include "kernel/kernel.h"

#include <markovia/model.h>

typedef struct mkv_family mkv_family;

enum { MKV_MAX_RANK = 3 };

/* For each state, a number (rank 0) or an array. */
typedef struct {
    const char *name;
    size_t rank, extents[MKV_MAX_RANK];
    bool is_distribution; /* then it has rank 1, and the trainer estimates it from the family's counts */
    bool can_vanish;      /* like a probability, it may fall towards zero and be slow to come back */
    size_t n_free;        /* for all states, unless it is a distribution */
    size_t offset, size;  /* where the field begins in the parameters, and its doubles for each state */
} mkv_field_layout;

typedef struct {
    const mkv_family *family;
    const mkv_kernels *kernels;
    size_t n_states, first_column, n_columns, n_symbols;

    /* Set by the family's `shape`. */
    const char *form; /* which of the family's forms this is, if it has several */
    size_t n_components, n_trials;
    size_t tie_group; /* how many adjacent states a tie spans */
    mkv_domain domain;
    mkv_field_layout fields[MKV_MAX_FIELDS];
    size_t n_fields, n_derived, n_statistics;
    double cost; /* rough nanoseconds for one state at one step */

    size_t n_parameters, parameters_at, statistics_at, fields_at; /* its share of the model's arrays */
    const double *parameters;
    double *derived;
} mkv_emission;

/* What a fit knows of a column beforehand. All scales come from here, so that no constant has a unit. */
typedef struct {
    double mean, variance;
    double least_variance; /* the narrowest that the data's resolution can support */
    bool is_constant;
    double held_variance; /* a higher floor, which the search sets if it finds nothing but spikes */
} mkv_column_summary;

typedef struct {
    double mean, sd;
} mkv_location;

/* How much of the data a state explains. */
typedef struct {
    double steps;
    bool is_substantial; /* it holds much of the data, or long runs of it */
} mkv_occupancy;

/* What an estimate rests on besides the statistics. mkv_rule explains the priors; zeros are none. */
typedef struct {
    const mkv_column_summary *summaries;
    const double *prior_sum, *prior_weight;
    const bool *is_frozen; /* [field] */
} mkv_estimation;

/* What variational Bayes needs of the fields that are not distributions. `strengths` are as in mkv_rule. */
typedef struct {
    /* The divergence of the posterior from the prior; NaN if either is improper. Adds to log_offsets[state]
     * the expected log density, less the log density at the posterior's means. */
    double (*divergence)(const mkv_emission *emission, const mkv_estimation *estimation,
                         const double *strengths, double *log_offsets);
    /* Counts missing values in at their expectation, so that a state's columns all have its weight. */
    void (*complete)(const mkv_emission *emission, const mkv_occupancy *occupancy, double *statistics);
    void (*strengthen)(const mkv_emission *emission, const mkv_estimation *estimation,
                       const mkv_occupancy *occupancy, double *strengths);
} mkv_conjugacy;

/* Arrays of parameters are laid out as the emission's own. Summaries and columns count from its first. */
struct mkv_family {
    const char *name;
    mkv_column_kind observes;
    bool is_joint;

    mkv_status (*shape)(mkv_emission *emission, const mkv_emission_spec *spec, mkv_error *error);
    /* Checks the parameters and fills `derived`. Returns NULL, or what is wrong with *state. */
    const char *(*prepare)(mkv_emission *emission, size_t *state);
    /* Optional: the doubles of scratch that a tile needs. */
    size_t (*scratch_size)(const mkv_emission *emission, size_t n_rows);

    void (*log_density)(const mkv_emission *emission, const mkv_observed *observed, double *out);
    /* Optional: the densities themselves, at most 1, where that saves an exp. */
    void (*density)(const mkv_emission *emission, const mkv_observed *observed, double *out);

    /* From here on, a family leaves out what it has no use for. */
    void (*accumulate)(const mkv_emission *emission, const mkv_observed *observed, const double *weights,
                       double *statistics);
    /* The expected counts of the fields that are distributions. */
    void (*count)(const mkv_emission *emission, const double *statistics, double *counts);
    /* Estimates the other fields. `parameters` holds the current ones, and a state with no data keeps them.
     * False if out of memory. */
    bool (*update)(const mkv_emission *emission, const double *statistics, const mkv_estimation *estimation,
                   double *parameters);
    /* NULL, or what is wrong with their prior. Clears *is_bounded if it is improper, so log_prior leaves it
     * out. */
    const char *(*check_prior)(const mkv_emission *emission, const mkv_estimation *estimation,
                               bool *is_bounded);
    /* Of those other fields, up to a constant. */
    double (*log_prior)(const mkv_emission *emission, const mkv_estimation *estimation);
    const mkv_conjugacy *conjugacy;

    /* Moves apart the parts of a state that start alike, and would otherwise stay so. */
    void (*scatter)(const mkv_emission *emission, size_t state, mkv_random *random, double *parameters);
    /* Valid parameters that suit the data as a whole, the same for every state. */
    void (*guess)(const mkv_emission *emission, const mkv_column_summary *summaries, double *parameters);
    /* For fields that are not distributions: the size of a change that matters in each parameter. */
    void (*units)(const mkv_emission *emission, double *units);
    /* Returns a state that has collapsed onto a few values, or MKV_NOWHERE, and widens every such
     * state in `parameters` to the spread of the others. For each column in which one has, it sets
     * narrowest[column] to the least variance of the others. */
    size_t (*widen)(const mkv_emission *emission, const mkv_occupancy *occupancy,
                    const mkv_estimation *estimation, double *parameters, double *narrowest);

    /* NULL if the model is complete enough to sample and forecast, or else what it lacks. */
    const char *(*lacks)(const mkv_emission *emission);
    void (*sample)(const mkv_emission *emission, size_t state, mkv_random *random, double *values);
    mkv_location (*locate)(const mkv_emission *emission, size_t state, size_t column);
    /* P(value <= x) for numbers; P(value = x) for symbols. */
    double (*probability)(const mkv_emission *emission, size_t state, size_t column, double x);
};

extern const mkv_family mkv_categorical, mkv_multinomial, mkv_poisson, mkv_gaussian, mkv_gaussian_mixture,
    mkv_supplied;

/* Doubles hold every whole number up to here, with room to spare. */
#define MKV_LARGEST_COUNT 1e15

/* Lays out an emission whose n_states, first_column and kernels are set. */
mkv_status mkv_emission_shape(mkv_emission *emission, const mkv_emission_spec *spec, mkv_error *error);

void mkv_emission_add_field(mkv_emission *emission, mkv_field_layout field);

/* Fails with MKV_BAD_MODEL if the emission cannot say what it would show. */
mkv_status mkv_emission_check_complete(const mkv_emission *emission, mkv_error *error);

/* The field with this name, or NULL. */
const mkv_field_layout *mkv_emission_field(const mkv_emission *emission, const char *name);
const mkv_field *mkv_spec_field(const mkv_emission_spec *spec, const char *name);

#endif
