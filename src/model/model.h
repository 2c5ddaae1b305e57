/* The inside of a model.
 *
 * All its numbers are one array: the start, the moves, then each part's fields. Its expected statistics
 * are another: counts of first states, of links, then each part's. Training works on those arrays. */
#ifndef MKV_MODEL_MODEL_H
#define MKV_MODEL_MODEL_H

#include "model/data.h"
#include "transition/parts.h"

#include <markovia/fit.h>

#include <math.h>

/* A named run of the parameters. */
typedef struct {
    const char *name;
    size_t offset, count;
    mkv_part part;
    bool is_given;   /* false where a sketch leaves it to a fit */
    bool is_implied; /* by something else: a stationary start, or transitions that come with the data */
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
    mkv_location *scales; /* see mkv_emission */
    size_t n_lags;

    mkv_transitions transitions;
    mkv_topology topology;
    size_t n_emissions, n_parts;
    mkv_emission *emissions;                  /* then the other parts, which are: */
    mkv_emission *ends, *effects, *durations; /* each may be nullptr */
    bool chooses_longest_stay;

    size_t n_parameters, n_statistics;
    double *parameters;
    size_t n_fields;
    mkv_parameter_field *fields;
    size_t n_distributions;
    mkv_distribution *distributions;
    bool is_ready; /* it has all its numbers, and has compiled them */
    double cost;   /* rough nanoseconds for a forward step */
};

/* A model with whatever numbers `spec` has, which are yet to be checked. One that calls for more than
 * `most_numbers` is refused before they are allocated. */
mkv_status mkv_model_shell(const mkv_model_spec *spec, size_t most_numbers, mkv_model **model,
                           mkv_error *error);

/* Names the columns, and finds each part's inputs among them. `specs` has an entry for each part. */
mkv_status mkv_model_name_columns(mkv_model *model, const mkv_emission_spec *specs, mkv_error *error);

/* Passes the status on. */
mkv_status mkv_model_free_if_failed(mkv_status status, mkv_model **model);

/* Fails with MKV_BAD_MODEL for a sketch, naming a field that it lacks. */
mkv_status mkv_model_check_whole(const mkv_model *model, mkv_error *error);

/* Fails with MKV_BAD_MODEL if the model cannot have a stationary start. */
mkv_status mkv_model_tie_start(mkv_model *model, mkv_error *error);

/* The part that a field belongs to; nullptr for the start and the transitions. */
const mkv_emission *mkv_model_part_of(const mkv_model *model, size_t field);

/* The start and the transitions have that of a distribution. */
const mkv_field_layout *mkv_model_layout_of(const mkv_model *model, size_t field);

/* The number of an emission's field or, whatever `emission` is, of another part's; or MKV_NOWHERE. */
size_t mkv_model_find_field(const mkv_model *model, size_t emission, const char *name);

/* The first entry tied to this one of a field, or MKV_NOWHERE if it is no parameter: it is implied, has no
 * effect, or is a probability of zero. */
size_t mkv_model_original_of(const mkv_model *model, size_t field, size_t parameter);

/* Its name, as the public API spells it. */
constexpr int MKV_NAME_SIZE = 1024;
const char *mkv_model_name_of(const mkv_model *model, size_t field, size_t parameter,
                              char name[MKV_NAME_SIZE]);

/* Counts the free parameters. `is_held` [parameter] may be nullptr. */
size_t mkv_model_count_free(const mkv_model *model, const bool *is_held, bool zeros_are_free);

/* Checks parameters that came from outside, and prepares the model if it is whole. */
mkv_status mkv_model_accept(mkv_model *model, const mkv_notes *notes, mkv_error *error);

/* Compiles the parameters for the kernels. Fails if those of an emission are not valid. */
mkv_status mkv_model_prepare(mkv_model *model, mkv_error *error);

mkv_status mkv_model_copy(const mkv_model *model, mkv_model **copy, mkv_error *error);

/* A copy of a sketch with another count of states, which leaves it no numbers. */
mkv_status mkv_model_with_states(const mkv_model *sketch, size_t n_states, mkv_model **copy,
                                 mkv_error *error);

/* A sketch with the same states and emissions, all moves, and no numbers. */
mkv_status mkv_model_without_durations(const mkv_model *model, mkv_model **sketch, mkv_error *error);

/* A copy with another longest stay. */
mkv_status mkv_model_with_longest_stay(const mkv_model *model, size_t longest, mkv_model **copy,
                                       mkv_error *error);

/* One of mkv_mean_stays. */
double mkv_mean_stay(const mkv_model *model, size_t state);

/* The emission that covers a column. */
const mkv_emission *mkv_model_emission_of(const mkv_model *model, size_t column);

/* Checks the shape of the data against the model, with its labels and weights and what else the kernels
 * cannot. */
mkv_status mkv_data_check_shape(const mkv_model *model, const mkv_data *data, mkv_error *error);

/* Checks that a row has what it takes to drive a move that varies. */
mkv_status mkv_data_check_move(const mkv_model *model, const mkv_data *data, size_t row, mkv_error *error);

/* Finds the first value that its column cannot hold. */
mkv_status mkv_data_check_values(const mkv_model *model, const mkv_data *data, mkv_error *error);

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is declared. */
#define MKV_EACH_EMISSION(emission, model)            \
    for (mkv_emission *emission = (model)->emissions; \
         (emission) < (model)->emissions + (model)->n_emissions; (emission)++)

#define MKV_EACH_PART(part, model) \
    for (mkv_emission *part = (model)->emissions; (part) < (model)->emissions + (model)->n_parts; (part)++)

#define MKV_EACH_DISTRIBUTION(row, model)                      \
    for (const mkv_distribution *row = (model)->distributions; \
         (row) < (model)->distributions + (model)->n_distributions; (row)++)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline bool mkv_model_has_given_numbers(const mkv_model *model) {
    for (size_t f = 0; f < model->n_fields; f++)
        if (model->fields[f].is_given)
            return true;
    return false;
}

/* True with fixed transitions, and no lags, ends or durations. */
static inline bool mkv_model_is_plain(const mkv_model *model) {
    return model->n_parts == model->n_emissions && model->n_lags == 0;
}

static inline bool mkv_domain_holds(mkv_domain domain, double value) {
    return isnan(value) || (value >= domain.lowest && value <= domain.highest &&
                            (!domain.whole || value == (double)(int64_t)value));
}

/* Of a model's structure and numbers, and of all that data holds. */
uint64_t mkv_model_hash(const mkv_model *model);
uint64_t mkv_data_hash(const mkv_data *data);

#endif
