/* Models: a start, transitions and emissions. A model never changes, so threads may share it. */
#ifndef MARKOVIA_MODEL_H
#define MARKOVIA_MODEL_H

#include <markovia/data.h>
#include <markovia/value.h>

typedef struct mkv_model mkv_model;

enum {
    MKV_MAX_STATES = 1000000,
    MKV_MAX_DENSE_STATES =
        4096, /* for work on a full matrix: a fit from nothing, the stationary distribution */
    MKV_MAX_FIELDS = 4
};

/* Named parameters of an emission, state by state:
 *
 *     categorical        "probabilities" [n_states][n_symbols]
 *     multinomial        "probabilities" [n_states][n_columns]
 *     poisson            "rates" [n_states]
 *     gaussian           "means" [n_states][n_columns], and either
 *                        "covariances" [n_states][n_columns][n_columns] or "variances" [n_states][n_columns]
 *     gaussian-mixture   the same with [n_components] after [n_states], and "weights"
 * [n_states][n_components] log-likelihood     none: it has a column for each state, which holds that state's
 * log-likelihood */
typedef struct {
    const char *name;
    const double *values;
} mkv_field;

typedef struct {
    const char *family;
    size_t n_columns;           /* 0 means 1 */
    const char *const *columns; /* NULL for x1, x2, ... */
    size_t n_symbols;
    const char *const *symbols; /* NULL for 0, 1, ... */
    const char *covariance;     /* "full", "diag", "spherical" or "tied"; NULL to go by the fields, or full */
    size_t n_components;        /* of a mixture */
    size_t n_trials;            /* of a multinomial; only sampling and forecasts need it */
    mkv_field fields[MKV_MAX_FIELDS];
} mkv_emission_spec;

typedef struct {
    size_t from, to;
    double probability;
} mkv_move;

typedef struct {
    size_t n_states;
    const char *const *states; /* NULL for s1, s2, ... */
    const double *start;       /* [n_states] */
    const double *transitions; /* [from][to]; or NULL, and `moves` lists the entries that are not zero */
    const mkv_move *moves;
    size_t n_moves;
    const mkv_emission_spec
        *emissions; /* independent given the state; they take the data's columns in turn */
    size_t n_emissions;
    mkv_transform transform;
} mkv_model_spec;

/* Checks and copies `spec`. Probabilities that miss a sum of 1 by under 0.01 are rescaled, with a note.
 * The caller frees `*model`. Fails with MKV_BAD_MODEL, naming the state. `notes` may be NULL. */
MKV_API mkv_status mkv_model_new(const mkv_model_spec *spec, const mkv_notes *notes, mkv_model **model,
                                 mkv_error *error);
MKV_API void mkv_model_free(mkv_model *model);

/* A model from, and as, the tree of a model file. The caller clears `tree`. No bit is lost on the way. */
MKV_API mkv_status mkv_model_from_tree(const mkv_value *tree, const mkv_notes *notes, mkv_model **model,
                                       mkv_error *error);
MKV_API mkv_status mkv_model_to_tree(const mkv_model *model, mkv_value *tree, mkv_error *error);

typedef enum { MKV_REALS, MKV_COUNTS, MKV_SYMBOLS, MKV_LOG_LIKELIHOODS } mkv_column_kind;

typedef struct {
    const char *name;
    mkv_column_kind kind;
    size_t n_symbols;
    const char *const *symbols;
} mkv_column;

/* What a family observes, and whether one emission of it can cover several columns jointly. */
MKV_API mkv_status mkv_family_observes(const char *family, mkv_column_kind *kind, bool *is_joint,
                                       mkv_error *error);

/* Transforms the columns of reals and counts, within each sequence. The caller provides values
 * [n_rows][n_columns] and lengths[n_sequences], to which `steps` then points. Fails with MKV_BAD_DATA, naming
 * the row, where it needs the logarithm of a value that is not positive. */
MKV_API mkv_status mkv_transform_data(mkv_transform transform, const mkv_column *columns, const mkv_data *raw,
                                      double *values, size_t *lengths, mkv_data *steps, mkv_error *error);

/* Undoes the model's transform on one sequence, in place. If the transform has a lag, the steps begin at the
 * second row, and the first is filled with 100 for log-returns or 0 for differences. */
MKV_API mkv_status mkv_untransform(const mkv_model *model, double *values, size_t n_rows, mkv_error *error);

/* Pointers from these calls last as long as the model. */
MKV_API size_t mkv_model_n_states(const mkv_model *model);
MKV_API const char *const *mkv_model_states(const mkv_model *model);
MKV_API size_t mkv_model_n_columns(const mkv_model *model);
MKV_API const mkv_column *mkv_model_columns(const mkv_model *model);
MKV_API mkv_transform mkv_model_transform(const mkv_model *model);
MKV_API const double *mkv_model_start(const mkv_model *model);
MKV_API double mkv_model_transition(const mkv_model *model, size_t from, size_t to);

/* Fills matrix[from][to]. */
MKV_API void mkv_model_transitions(const mkv_model *model, double *matrix);

/* The values of a field of an emission, laid out as in mkv_field; NULL if there is no such field.
 * `count`, if not NULL, gets their number. */
MKV_API const double *mkv_model_field(const mkv_model *model, size_t emission, const char *name,
                                      size_t *count);

/* The long-run share of time in each state: distribution[n_states]. Where the chain has several stationary
 * distributions, this is the one that the model's start leads to. */
MKV_API mkv_status mkv_stationary(const mkv_model *model, double *distribution, mkv_error *error);

/* Draws one sequence: values[n_steps][n_columns] and states[n_steps]. Supplied log-likelihoods come out NaN.
 */
MKV_API mkv_status mkv_sample(const mkv_model *model, size_t n_steps, uint64_t seed, double *values,
                              size_t *states, mkv_error *error);

#endif
