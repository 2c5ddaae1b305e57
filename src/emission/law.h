/* Families of one column and a few numbers for each state. A law describes one state, and law.c makes a
 * family of it. */
#ifndef MKV_EMISSION_LAW_H
#define MKV_EMISSION_LAW_H

#include "base/distribution.h"
#include "base/special.h"
#include "emission/emission.h"

#include <float.h>

/* A state's values are those of its fields in turn. A binomial's trials follow at MKV_TRIALS. */
enum { MKV_TRIALS = 3, MKV_LAW_VALUES };

typedef struct mkv_law {
    mkv_law_name kernels;
    size_t terms_size;
    double cost;
    mkv_domain domain;
    mkv_field_layout fields[MKV_TRIALS]; /* the first says where a state lies */
    size_t spread_field;                 /* the one that narrows a law of real values */

    void (*derive)(const double *values, void *terms);
    /* The sums have some weight. Limits and the least spread are applied afterwards. */
    void (*update)(const mkv_law_sums *sums, const bool *is_held, double *values);
    void (*gradient)(const double *values, const mkv_law_sums *sums, double *gradient);
    /* Optional: the units of the fields. They are the sd for the first, and otherwise the value itself. */
    void (*units)(const double *values, double *units);

    mkv_location (*locate)(const double *values);
    /* Values with about this mean and sd. Any that those do not settle are kept, or get a default if they are
     * 0. */
    void (*match)(mkv_location wanted, double *values);
    double (*sample)(const double *values, mkv_random *random);
    mkv_tails (*tails)(const double *values, double x);
} mkv_law;

mkv_status mkv_law_shape(mkv_emission *emission, const mkv_emission_spec *spec, mkv_error *error);
const char *mkv_law_prepare(mkv_emission *emission, size_t *state);
size_t mkv_law_scratch(const mkv_emission *emission, size_t n_rows);
void mkv_law_log_density(const mkv_emission *emission, const mkv_observed *observed, double *out);
void mkv_law_accumulate(const mkv_emission *emission, const mkv_observed *observed, const double *weights,
                        double *statistics);
bool mkv_law_update(const mkv_emission *emission, const double *statistics, const mkv_estimation *estimation,
                    double *parameters);
bool mkv_law_gradient(const mkv_emission *emission, const double *statistics, double *gradient);
void mkv_law_guess(const mkv_emission *emission, const mkv_column_summary *summaries, double *parameters);
void mkv_law_units(const mkv_emission *emission, double *units);
size_t mkv_law_widen(const mkv_emission *emission, const mkv_occupancy *occupancy,
                     const mkv_estimation *estimation, double *parameters, double *narrowest);
void mkv_law_sample(const mkv_emission *emission, size_t state, mkv_random *random, double *row);
mkv_location mkv_law_locate(const mkv_emission *emission, size_t state, size_t column, const double *row);
mkv_tails mkv_law_tails(const mkv_emission *emission, size_t state, size_t column, const double *row,
                        double x);

/* The members of an mkv_family that every law has alike. */
#define MKV_LAW_MEMBERS                                                                                   \
    .shape = mkv_law_shape, .prepare = mkv_law_prepare, .scratch_size = mkv_law_scratch,                  \
    .log_density = mkv_law_log_density, .accumulate = mkv_law_accumulate, .update = mkv_law_update,       \
    .gradient = mkv_law_gradient, .guess = mkv_law_guess, .units = mkv_law_units, .widen = mkv_law_widen, \
    .sample = mkv_law_sample, .locate = mkv_law_locate, .tails = mkv_law_tails

#endif
