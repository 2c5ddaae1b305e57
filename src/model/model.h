/* The inside of a model.
 *
 * All its numbers are one array: the start, the moves, then each emission's fields. Its expected statistics
 * are another: counts of first states, of links, then each emission's. Training works on those arrays. */
#ifndef MKV_MODEL_MODEL_H
#define MKV_MODEL_MODEL_H

#include "emission/emission.h"
#include "transition/transitions.h"

#include <markovia/fit.h>

/* A named run of the parameters. */
typedef struct {
    const char *name;
    size_t offset, count;
    mkv_part part;
    size_t n_free; /* unless it is made of distributions */
    bool is_given; /* false in the shell of a model that is yet to be fitted */
} mkv_parameter_field;

enum { MKV_START_FIELD, MKV_TRANSITIONS_FIELD, MKV_CHAIN_FIELDS };

/* A run of parameters that sums to 1. */
typedef struct {
    size_t offset, count;
    size_t field;
    size_t state; /* or MKV_NOWHERE */
} mkv_distribution;

struct mkv_model {
    mkv_arena arena; /* holds the model itself, too */
    const mkv_kernels *kernels;
    mkv_transform transform;

    size_t n_states;
    const char **states;
    size_t n_columns;
    mkv_column *columns;
    mkv_domain *domains;

    mkv_transitions transitions;
    size_t n_emissions;
    mkv_emission *emissions;

    size_t n_parameters, n_statistics;
    double *parameters;
    size_t n_fields;
    mkv_parameter_field *fields;
    size_t n_distributions;
    mkv_distribution *distributions;
    double cost; /* rough nanoseconds for a forward step */
};

/* A model with the names, sizes and transitions of `spec`. Its start and emissions are not filled in. */
mkv_status mkv_model_shell(const mkv_model_spec *spec, mkv_model **model, mkv_error *error);

/* Shells that hold whatever numbers their source has, checked. A whole model must have them all. */
typedef enum { MKV_WHOLE, MKV_PARTIAL } mkv_completeness;
mkv_status mkv_model_read_spec(const mkv_model_spec *spec, mkv_completeness wanted, const mkv_notes *notes,
                               mkv_model **model, mkv_error *error);
mkv_status mkv_model_read_tree(const mkv_value *tree, mkv_completeness wanted, const mkv_notes *notes,
                               mkv_model **model, mkv_error *error);

/* Passes the status on. */
mkv_status mkv_model_free_if_failed(mkv_status status, mkv_model **model);

bool mkv_model_is_whole(const mkv_model *model);

/* Counts the free parameters of the fields that are not frozen. `is_frozen` may be NULL. */
size_t mkv_model_count_free(const mkv_model *model, const bool *is_frozen, bool zeros_are_free);

/* Checks parameters that came from outside, and prepares the model if it is whole. */
mkv_status mkv_model_accept(mkv_model *model, const mkv_notes *notes, mkv_error *error);

/* Compiles the parameters for the kernels. Fails if those of an emission are not valid. */
mkv_status mkv_model_prepare(mkv_model *model, mkv_error *error);

mkv_status mkv_model_copy(const mkv_model *model, mkv_model **copy, mkv_error *error);

/* The emission that covers a column. */
const mkv_emission *mkv_model_emission_of(const mkv_model *model, size_t column);

/* Checks the shape of the data against the model. */
mkv_status mkv_data_check_shape(const mkv_model *model, const mkv_data *data, mkv_error *error);

mkv_status mkv_data_check_lengths(const mkv_data *data, mkv_error *error);

/* Finds the first value that its column cannot hold. */
mkv_status mkv_data_check_values(const mkv_model *model, const mkv_data *data, mkv_error *error);

/* Adds a row's sequence and step to an error. */
void mkv_data_place_error(const mkv_data *data, size_t row, mkv_error *error);

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is declared. */
#define MKV_EACH_EMISSION(emission, model)            \
    for (mkv_emission *emission = (model)->emissions; \
         (emission) < (model)->emissions + (model)->n_emissions; (emission)++)

#define MKV_EACH_DISTRIBUTION(row, model)                      \
    for (const mkv_distribution *row = (model)->distributions; \
         (row) < (model)->distributions + (model)->n_distributions; (row)++)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline double mkv_data_value(const mkv_data *data, size_t row, size_t column) {
    size_t cell = row * data->n_columns + column;
    return data->values ? data->values[cell] : (double)data->integers[cell];
}

void mkv_data_copy_rows(const mkv_data *data, size_t first_row, size_t n_rows, double *values);

/* Some rows as one sequence. */
mkv_data mkv_data_slice(const mkv_data *data, size_t first_row, size_t n_rows);

static inline size_t mkv_data_n_sequences(const mkv_data *data) {
    return data->lengths ? data->n_sequences : 1;
}

static inline size_t mkv_data_length(const mkv_data *data, size_t sequence) {
    return data->lengths ? data->lengths[sequence] : data->n_rows;
}

#endif
