/* The inside of a model.
 *
 * All its numbers are one array: the start, the moves, then each emission's fields. Its expected statistics
 * are another: counts of first states, of links, then each emission's. Training works on those arrays. */
#ifndef MKV_MODEL_MODEL_H
#define MKV_MODEL_MODEL_H

#include "emission/emission.h"
#include "transition/transitions.h"

#include <markovia/fit.h>

/* A run of parameters that sums to 1. */
typedef struct {
    size_t offset, count;
    mkv_part part;
    const char *name;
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
    size_t n_distributions;
    mkv_distribution *distributions;
    double cost; /* rough nanoseconds for a forward step */
};

/* A model with the names, sizes and transitions of `spec`. Its start and emissions are not filled in. */
mkv_status mkv_model_shell(const mkv_model_spec *spec, mkv_model **model, mkv_error *error);

/* Checks parameters that came from outside, and prepares the model. */
mkv_status mkv_model_accept(mkv_model *model, const mkv_notes *notes, mkv_error *error);

/* Compiles the parameters for the kernels. Fails if those of an emission are not valid. */
mkv_status mkv_model_prepare(mkv_model *model, mkv_error *error);

mkv_status mkv_model_copy(const mkv_model *model, mkv_model **copy, mkv_error *error);

/* The emission that covers a column. */
const mkv_emission *mkv_model_emission_of(const mkv_model *model, size_t column);

/* Checks the shape of the data against the model. */
mkv_status mkv_data_check_shape(const mkv_model *model, const mkv_data *data, mkv_error *error);

/* Finds the first value that its column cannot hold. */
mkv_status mkv_data_check_values(const mkv_model *model, const mkv_data *data, mkv_error *error);

/* Adds a row's sequence and step to an error. */
void mkv_data_place_error(const mkv_data *data, size_t row, mkv_error *error);

static inline size_t mkv_data_n_sequences(const mkv_data *data) {
    return data->lengths ? data->n_sequences : 1;
}

static inline size_t mkv_data_length(const mkv_data *data, size_t sequence) {
    return data->lengths ? data->lengths[sequence] : data->n_rows;
}

#endif
