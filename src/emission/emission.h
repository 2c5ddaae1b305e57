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

/* For each state, a number (rank 0), a vector or a square matrix. */
typedef struct {
    const char *name;
    size_t rank, extent;
    bool is_distribution;
    size_t offset, size; /* where the field begins in the parameters, and its doubles for each state */
} mkv_field_layout;

typedef struct {
    const mkv_family *family;
    const mkv_kernels *kernels;
    size_t n_states, first_column, n_columns, n_symbols;

    /* Set by the family's `shape`. */
    const char *form; /* which of the family's forms this is, if it has several */
    mkv_domain domain;
    mkv_field_layout fields[MKV_MAX_FIELDS];
    size_t n_fields;
    size_t n_free; /* free parameters, apart from those of fields that are distributions */
    size_t n_derived, n_statistics;
    double cost; /* rough nanoseconds for one state at one step */

    size_t n_parameters, parameters_at, statistics_at; /* its share of the model's arrays */
    const double *parameters;
    double *derived;
} mkv_emission;

/* What a fit knows of a column beforehand. All scales come from here, so that no constant has a unit. */
typedef struct {
    size_t count; /* of values present */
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

    void (*accumulate)(const mkv_emission *emission, const mkv_observed *observed, const double *weights,
                       double *statistics);
    /* `parameters` holds the current ones, and a state with no data keeps them. False if out of memory. */
    bool (*update)(const mkv_emission *emission, const double *statistics,
                   const mkv_column_summary *summaries, double *parameters);
    /* Valid parameters that suit the data as a whole, the same for every state. */
    void (*guess)(const mkv_emission *emission, const mkv_column_summary *summaries, double *parameters);
    /* Optional if all fields are distributions: the size of a change that matters in each parameter. */
    void (*units)(const mkv_emission *emission, double *units);
    /* Optional: returns a state that has collapsed onto a few values, or MKV_NOWHERE, and widens every such
     * state in `parameters` to the spread of the others. For each column in which one has, it sets
     * narrowest[column] to the least variance of the others. */
    size_t (*widen)(const mkv_emission *emission, const mkv_occupancy *occupancy,
                    const mkv_column_summary *summaries, double *parameters, double *narrowest);

    void (*sample)(const mkv_emission *emission, size_t state, mkv_random *random, double *values);
    mkv_location (*locate)(const mkv_emission *emission, size_t state, size_t column);
    /* P(value <= x) for numbers; P(value = x) for symbols. */
    double (*probability)(const mkv_emission *emission, size_t state, size_t column, double x);
};

extern const mkv_family mkv_categorical, mkv_poisson, mkv_gaussian;

/* Lays out an emission whose n_states, first_column and kernels are set. */
mkv_status mkv_emission_shape(mkv_emission *emission, const mkv_emission_spec *spec, mkv_error *error);

void mkv_emission_add_field(mkv_emission *emission, mkv_field_layout field);

/* The field with this name, or NULL. */
const mkv_field_layout *mkv_emission_field(const mkv_emission *emission, const char *name);
const mkv_field *mkv_spec_field(const mkv_emission_spec *spec, const char *name);

#endif
