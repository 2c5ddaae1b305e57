/* Emission families. A family sees observations and state weights, and knows no recursion.
 *
 * Its parameters are named fields in one array of doubles, so the code that copies, saves, permutes or
 * extrapolates them is shared. Its statistics are an array of doubles that merge by addition.
 *
 * Ends, durations and the effects of covariates on moves are laid out and trained the same way, as emissions
 * with no columns. */
#ifndef MKV_EMISSION_EMISSION_H
#define MKV_EMISSION_EMISSION_H

#include "base/memory.h"
#include "base/random.h"
#include "base/tails.h"
#include "kernel/kernel.h"

#include <markovia/model.h>

typedef struct mkv_family mkv_family;

constexpr int MKV_MAX_RANK = 3;

typedef enum { MKV_BY_COLUMN, MKV_BY_SYMBOL, MKV_BY_NUMBER, MKV_BY_INPUT, MKV_BY_STATE } mkv_axis;

/* Leaps and intervals work in the log of the distance from `lowest`, or in the logit between the limits. */
typedef enum { MKV_ANY_NUMBER, MKV_ABOVE_LOWEST, MKV_BETWEEN_LIMITS } mkv_range;

/* For each state, a number (rank 0) or an array. */
typedef struct {
    const char *name;
    size_t rank, extents[MKV_MAX_RANK];
    mkv_axis axes[MKV_MAX_RANK];
    bool is_distribution; /* then it has rank 1, and the trainer estimates it from the family's counts */
    bool is_chance;       /* of an event; its prior is made-up events in made-up trials */
    bool takes_prior;     /* of the family's own kind */
    bool can_vanish;      /* like a probability, it may fall towards zero and be slow to come back */
    bool can_diverge;     /* a few values may send it towards infinity, so it is averaged as its reciprocal */
    mkv_range range;
    double lowest, highest;
    size_t offset, size; /* where the field begins in the parameters, and its doubles for each state */
} mkv_field_layout;

/* True if each state has a matrix of columns by columns. */
static inline bool mkv_field_is_covariance(const mkv_field_layout *field) {
    return field->rank >= 2 && field->axes[field->rank - 1] == MKV_BY_COLUMN &&
           field->axes[field->rank - 2] == MKV_BY_COLUMN;
}

#define MKV_CHANCE_FIELD(field_name) \
    {field_name, .is_chance = true, .can_vanish = true, .range = MKV_BETWEEN_LIMITS, .highest = 1}
#define MKV_POSITIVE_FIELD(field_name, least, most) \
    {field_name, .range = MKV_ABOVE_LOWEST, .lowest = (least), .highest = (most)}
#define MKV_TAIL_FIELD(field_name, least, most) \
    {field_name, .can_diverge = true, .range = MKV_ABOVE_LOWEST, .lowest = (least), .highest = (most)}

typedef struct {
    double mean, sd;
} mkv_location;

typedef struct {
    const mkv_family *family;
    const mkv_kernels *kernels;
    size_t n_states, first_column, n_columns, n_symbols;
    const mkv_custom_family *custom;

    /* Its inputs are its own columns at each lag in turn, then its covariates. */
    size_t n_lags, n_covariates;
    mkv_inputs inputs;
    const size_t *input_columns; /* in the model */
    const char *const *input_names;
    /* Of each of the model's columns in the data being fitted; otherwise 0 and 1. */
    const mkv_location *scales;
    const double *moves; /* the model's transitions, for their effects */

    /* Set by the family's `shape`. */
    const char *form; /* which of the family's forms this is, if it has several */
    size_t n_components, n_trials, longest_stay;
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

/* A state expected to explain fewer steps than this is unused. */
#define MKV_UNUSED 0.05

/* How much of the data a state explains. */
typedef struct {
    double steps;
    bool is_substantial; /* it holds much of the data, or long runs of it */
} mkv_occupancy;

/* What an estimate rests on besides the statistics. mkv_rule explains the priors; zeros are none. */
typedef struct {
    const mkv_column_summary *summaries;
    const double *prior_sum, *prior_weight;
    const bool *is_frozen; /* [field], if all of it is */
    const bool *is_held;   /* [parameter]. The trainer puts these back, so they matter only to the others. */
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

/* Arrays of parameters are laid out as the emission's own. Summaries and columns count from its first, and so
 * does a `row` of the data, around which the inputs lie. */
struct mkv_family {
    const char *name;
    mkv_column_kind observes;
    unsigned traits;
    bool is_inexact;           /* its update is one step towards the maximum, and can overshoot */
    const struct mkv_law *law; /* for the families of law.h */
    const mkv_family *inner;   /* for one that builds on another */

    mkv_status (*shape)(mkv_emission *emission, const mkv_emission_spec *spec, mkv_error *error);
    /* Optional: checks the parameters beyond their limits, and fills `derived`. Returns nullptr, or what is
     * wrong with *state. */
    const char *(*prepare)(mkv_emission *emission, size_t *state);
    /* Optional: the doubles of scratch that a tile needs. */
    size_t (*scratch_size)(const mkv_emission *emission, size_t n_rows);

    void (*log_density)(const mkv_emission *emission, const mkv_observed *observed, double *out);
    /* Optional: the densities themselves, at most 1, where that saves an exp. */
    void (*density)(const mkv_emission *emission, const mkv_observed *observed, double *out);

    /* From here on, a family leaves out what it has no use for. */
    void (*accumulate)(const mkv_emission *emission, const mkv_observed *observed, const double *weights,
                       double *statistics);
    /* For one whose sums are about the means in `scales`: adds shifts[input] to every input's deviation. */
    void (*recentre)(const mkv_emission *emission, const double *shifts, double *statistics);
    /* The expected counts of the fields that are distributions. */
    void (*count)(const mkv_emission *emission, const double *statistics, double *counts);
    /* Estimates the other fields. `parameters` holds the current ones, and a state with no data keeps them.
     * False if out of memory. */
    bool (*update)(const mkv_emission *emission, const double *statistics, const mkv_estimation *estimation,
                   double *parameters);
    /* nullptr, or what is wrong with their prior. Clears *is_bounded if it is improper, so log_prior leaves
     * it out. */
    const char *(*check_prior)(const mkv_emission *emission, const mkv_estimation *estimation,
                               bool *is_bounded);
    /* Of those other fields, up to a constant. */
    double (*log_prior)(const mkv_emission *emission, const mkv_estimation *estimation);
    const mkv_conjugacy *conjugacy;

    /* Of the expected log-likelihood, in each entry of the fields that are not distributions, as if none were
     * tied. False if out of memory. */
    bool (*gradient)(const mkv_emission *emission, const double *statistics, double *gradient);
    /* The first of the entries that are tied to this one, or MKV_NOWHERE for one that has no effect of its
     * own. */
    size_t (*original_of)(const mkv_emission *emission, size_t parameter);

    /* Moves apart the parts of a state that start alike, and would otherwise stay so. */
    void (*scatter)(const mkv_emission *emission, size_t state, mkv_random *random, double *parameters);
    /* Valid parameters that suit the data as a whole, the same for every state. */
    void (*guess)(const mkv_emission *emission, const mkv_column_summary *summaries, double *parameters);
    /* For fields that are not distributions: the size of a change that matters in each parameter. */
    void (*units)(const mkv_emission *emission, double *units);
    /* Optional. If this parameter multiplies an input, returns the intercept beside it, and that input's
     * scale. Otherwise MKV_NOWHERE. */
    size_t (*intercept_of)(const mkv_emission *emission, size_t parameter, mkv_location *input);
    /* Returns a state that has collapsed onto a few values, or MKV_NOWHERE, and widens every such
     * state in `parameters` to the spread of the others. For each column in which one has, it sets
     * narrowest[column] to the least variance of the others. */
    size_t (*widen)(const mkv_emission *emission, const mkv_occupancy *occupancy,
                    const mkv_estimation *estimation, double *parameters, double *narrowest);

    /* nullptr if the model is complete enough to sample and forecast, or else what it lacks. */
    const char *(*lacks)(const mkv_emission *emission);
    void (*sample)(const mkv_emission *emission, size_t state, mkv_random *random, double *row);
    /* With no row, it is for typical inputs. */
    mkv_location (*locate)(const mkv_emission *emission, size_t state, size_t column, const double *row);
    /* For a symbol, `below` is its own probability. For an angle it counts from -pi, and gains 1 with each
     * turn. */
    mkv_tails (*tails)(const mkv_emission *emission, size_t state, size_t column, const double *row,
                       double x);
};

extern const mkv_family mkv_categorical, mkv_multinomial, mkv_poisson, mkv_gaussian, mkv_gaussian_mixture,
    mkv_regression, mkv_supplied, mkv_student, mkv_gamma, mkv_log_normal, mkv_exponential, mkv_beta,
    mkv_von_mises, mkv_bernoulli, mkv_binomial, mkv_negative_binomial;

/* It ends with an entry that has no name. */
extern const mkv_family MKV_ZERO_INFLATED[];

/* The family that calls back, or nullptr if out of memory. */
const mkv_family *mkv_family_of_custom(const mkv_custom_family *custom, mkv_arena *arena);

/* Within this, no square overflows. */
#define MKV_LARGEST_REAL 1e100

/* Doubles hold every whole number up to here, with room to spare. */
#define MKV_LARGEST_COUNT 1e15

/* nullptr, with an error that lists them, if there is no such family. */
const mkv_family *mkv_family_named(const char *name, mkv_error *error);

/* Lays out an emission whose family, n_states, first_column and kernels are set. */
mkv_status mkv_emission_shape(mkv_emission *emission, const mkv_emission_spec *spec, mkv_error *error);

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is declared. */
#define MKV_EACH_FIELD(field, part)                                                                   \
    for (const mkv_field_layout *field = (part)->fields; (field) < (part)->fields + (part)->n_fields; \
         (field)++)
/* NOLINTEND(bugprone-macro-parentheses) */

void mkv_emission_add_field(mkv_emission *emission, mkv_field_layout field);

/* nullptr, or what is wrong with *state, if a field that has limits is outside them. */
const char *mkv_emission_check_limits(const mkv_emission *emission, size_t *state, char *text, size_t size);

/* One state's fields, end to end, out of an array with the layout of the parameters; and back. */
void mkv_gather_state(const mkv_emission *emission, size_t state, const void *all, size_t item_size,
                      void *own);
void mkv_scatter_state(const mkv_emission *emission, size_t state, const double *own, double *all);

/* Fails with MKV_BAD_MODEL if the emission cannot say what it would show. */
mkv_status mkv_emission_check_complete(const mkv_emission *emission, mkv_error *error);

/* How many rows back an input lies. */
static inline size_t mkv_emission_lag_of(const mkv_emission *emission, size_t input) {
    return input < emission->inputs.count - emission->n_covariates ? 1 + input / emission->n_columns : 0;
}

/* The field with this name, or nullptr. */
const mkv_field_layout *mkv_emission_field(const mkv_emission *emission, const char *name);
const mkv_field *mkv_spec_field(const mkv_emission_spec *spec, const char *name);

#endif
