/* Models: a start, transitions and emissions. A model never changes, so threads may share it. */
#ifndef MARKOVIA_MODEL_H
#define MARKOVIA_MODEL_H

#include <markovia/custom.h>
#include <markovia/data.h>
#include <markovia/value.h>

typedef struct mkv_model mkv_model;

constexpr int MKV_MAX_STATES = 1000000;
/* For work on a full matrix: a fit from nothing, or the stationary distribution. */
constexpr int MKV_MAX_DENSE_STATES = 4096;
constexpr int MKV_MAX_VARYING_STATES = 64; /* for transitions that differ from step to step */
constexpr int MKV_MAX_INPUTS = 256;        /* covariates and lagged values of one regression */
constexpr int MKV_MAX_EFFECTS = 16;        /* covariates of the transitions */
constexpr int MKV_LONGEST_STAY = 65536;
constexpr int MKV_MAX_FIELDS = 4;
constexpr int MKV_MAX_NUMBERS = 250000000; /* in one model */

/* Named parameters, state by state. docs/model-file.md lists each family's fields and their shapes. */
typedef struct {
    const char *name;
    const double *values;
} mkv_field;

typedef struct {
    const char *family;
    size_t n_columns;           /* 0 means 1 */
    const char *const *columns; /* nullptr for x1, x2, ... */
    size_t n_symbols;
    const char *const *symbols; /* nullptr for 0, 1, ... */
    const char *covariance; /* "full", "diag", "spherical" or "tied"; nullptr to go by the fields, or full */
    size_t n_components;    /* of a mixture */
    size_t n_trials; /* of a binomial; or of a multinomial, where only sampling and forecasts need it */
    mkv_field fields[MKV_MAX_FIELDS];
    /* Columns that it is given: those of a regression, or the one with a binomial's trials. */
    const char *const *covariates;
    size_t n_covariates;
    size_t n_lags;                   /* of a regression */
    const mkv_custom_family *custom; /* in the place of `family`; it must outlive the model */
} mkv_emission_spec;

typedef struct {
    size_t from, to;
    double probability;
} mkv_move;

/* Moves that differ from step to step. A row's covariates drive the move from that row to the next. */
typedef struct {
    const char *const *covariates;
    size_t n_covariates;
    /* The odds of a move are its entry in the transitions, times exp(slopes * (covariates - centres)). Only
     * the differences among the slopes out of a state matter. A fit finds either array if it is nullptr. */
    const double *centres, *slopes; /* [covariate], [from][to][covariate] */
    bool are_probabilities;         /* the covariates, [from][to], are the transitions themselves */
} mkv_effects_spec;

/* Explicit lengths of stay. The transitions then say where a stay leads. */
typedef struct {
    const char *family; /* "poisson", "negative-binomial" or "table"; nullptr for no durations */
    size_t longest;     /* 0 lets a fit choose */
    mkv_field fields[MKV_MAX_FIELDS];
} mkv_durations_spec;

typedef enum { MKV_ALL_MOVES, MKV_LEFT_TO_RIGHT } mkv_topology;

/* The data's columns are those of the emissions in turn, then any other covariates in the order of their
 * mention. */
typedef struct {
    size_t n_states;
    const char *const *states; /* nullptr for s1, s2, ... */
    const double *start;       /* [n_states] */
    const double *transitions; /* [from][to]; or nullptr, and `moves` lists the entries that are not zero */
    const mkv_move *moves;
    size_t n_moves;
    const mkv_emission_spec *emissions; /* independent given the state */
    size_t n_emissions;
    mkv_transform transform;

    mkv_topology topology;     /* for a fit that is given no transitions */
    bool has_stationary_start; /* the start is then the transitions' stationary distribution */
    bool has_end;
    /* [n_states]: the chance that a sequence stops after a step; the moves share the rest */
    const double *end;
    mkv_effects_spec effects;
    mkv_durations_spec durations;
} mkv_model_spec;

/* Checks and copies `spec`. Probabilities that miss a sum of 1 by under 0.01 are rescaled, with a note.
 * The caller frees `*model`. Fails with MKV_BAD_MODEL, naming the state. `notes` may be nullptr. */
MKV_API mkv_status mkv_model_new(const mkv_model_spec *spec, const mkv_notes *notes, mkv_model **model,
                                 mkv_error *error);
MKV_API void mkv_model_free(mkv_model *model);

/* A model from, and as, the tree of a model file. The caller clears `tree`. No bit is lost on the way. */
MKV_API mkv_status mkv_model_from_tree(const mkv_value *tree, const mkv_notes *notes, mkv_model **model,
                                       mkv_error *error);
MKV_API mkv_status mkv_model_to_tree(const mkv_model *model, mkv_value *tree, mkv_error *error);

/* A sketch is a model that may lack any of its numbers. It tells its states and columns, and mkv_refit
 * completes it; all other work refuses it. A tree's families are looked for among `customs` too. */
MKV_API mkv_status mkv_model_sketch(const mkv_model_spec *spec, const mkv_notes *notes, mkv_model **sketch,
                                    mkv_error *error);
MKV_API mkv_status mkv_model_sketch_from_tree(const mkv_value *tree, const mkv_custom_family *const *customs,
                                              size_t n_customs, const mkv_notes *notes, mkv_model **sketch,
                                              mkv_error *error);

/* False for a sketch that lacks some numbers. One that lacks none is a model like any other. */
MKV_API bool mkv_model_is_whole(const mkv_model *model);

/* The model says nothing of its covariates or times, and no transform touches them. */
typedef enum {
    MKV_REALS,
    MKV_COUNTS,
    MKV_SYMBOLS,
    MKV_LOG_LIKELIHOODS,
    MKV_COVARIATES,
    MKV_TIMES
} mkv_column_kind;

typedef struct {
    const char *name;
    mkv_column_kind kind;
    size_t n_symbols;
    const char *const *symbols;
    double time_unit; /* in seconds, for times that are written as dates */
} mkv_column;

/* What an emission of a family may be given. */
typedef enum {
    MKV_TAKES_COLUMNS = 1, /* several, jointly */
    MKV_TAKES_COVARIANCE = 2,
    MKV_TAKES_COMPONENTS = 4,
    MKV_TAKES_TRIALS = 8,
    MKV_TAKES_TRIALS_COLUMN = 16,
    MKV_TAKES_INPUTS = 32 /* covariates and lags */
} mkv_family_trait;

MKV_API mkv_status mkv_family_observes(const char *family, mkv_column_kind *kind, unsigned *traits,
                                       mkv_error *error);

/* Transforms the columns of reals and counts, within each sequence. The caller provides values
 * [n_rows][n_columns] and lengths[n_sequences], to which `steps` then points. Fails with MKV_BAD_DATA, naming
 * the row, where it needs the logarithm of a value that is not positive. */
MKV_API mkv_status mkv_transform_data(mkv_transform transform, const mkv_column *columns, const mkv_data *raw,
                                      double *values, size_t *lengths, mkv_data *steps, mkv_error *error);

/* Undoes a transform on one sequence, in place. If the transform has a lag, the steps begin at the
 * second row, and the first is filled with 100 for log-returns or 0 for differences. */
MKV_API mkv_status mkv_untransform(mkv_transform transform, const mkv_column *columns, size_t n_columns,
                                   double *values, size_t n_rows, mkv_error *error);

/* Pointers from these calls last as long as the model. */
MKV_API size_t mkv_model_n_states(const mkv_model *model);
MKV_API const char *const *mkv_model_states(const mkv_model *model);
MKV_API size_t mkv_model_n_columns(const mkv_model *model);
MKV_API const mkv_column *mkv_model_columns(const mkv_model *model);
MKV_API mkv_transform mkv_model_transform(const mkv_model *model);
MKV_API const double *mkv_model_start(const mkv_model *model);
MKV_API double mkv_model_transition(const mkv_model *model, size_t from, size_t to);

/* How many rows at the head of a sequence only supply lagged values. They are not steps: their probabilities
 * are NaN, and their states MKV_NOWHERE. */
MKV_API size_t mkv_model_n_lags(const mkv_model *model);

/* Fills matrix[from][to]. Where covariates drive the moves, this and the two calls below are at their
 * centres. */
MKV_API void mkv_model_transitions(const mkv_model *model, double *matrix);

/* The values of a field of an emission, laid out as in mkv_field; nullptr if there is no such field.
 * Any `emission` finds "end", "slopes" and the fields of the durations.
 * `count`, if not nullptr, gets their number. */
MKV_API const double *mkv_model_field(const mkv_model *model, size_t emission, const char *name,
                                      size_t *count);

typedef struct {
    const char *name;
    size_t emission; /* MKV_NOWHERE for a field of the chain */
    size_t rank, extents[4];
} mkv_field_shape;

/* The shape of the field with this number, from 0; a sketch has them too. False once past the last. */
MKV_API bool mkv_model_field_shape(const mkv_model *model, size_t field, mkv_field_shape *shape);

/* How a model travels during a fit in parts: each part has the first one, and is then sent only
 * numbers[*count]. The caller frees `*made`. */
MKV_API const double *mkv_model_numbers(const mkv_model *model, size_t *count);
MKV_API mkv_status mkv_model_with_numbers(const mkv_model *first, const double *numbers, mkv_model **made,
                                          mkv_error *error);

/* The long-run share of time in each state: distribution[n_states]. Where the chain has several stationary
 * distributions, this is the one that the model's start leads to. */
MKV_API mkv_status mkv_stationary(const mkv_model *model, double *distribution, mkv_error *error);

/* stays[n_states]: the expected steps in a state each time that it is entered, or infinity. */
MKV_API void mkv_mean_stays(const mkv_model *model, double *stays);

/* Draws one sequence: values[n_steps][n_columns] and states[n_steps]. Supplied log-likelihoods come out NaN.
 * If the sequence reaches its end sooner, the rows that remain are NaN and MKV_NOWHERE. */
MKV_API mkv_status mkv_sample(const mkv_model *model, size_t n_steps, uint64_t seed, double *values,
                              size_t *states, mkv_error *error);

/* The same for a model with covariates, which `values` must hold already, with NaN in its other columns.
 * Values in the rows that only supply lags are kept if they are there, and otherwise drawn by running the
 * first state for a while. */
MKV_API mkv_status mkv_sample_given(const mkv_model *model, size_t n_steps, uint64_t seed, double *values,
                                    size_t *states, mkv_error *error);

#endif
