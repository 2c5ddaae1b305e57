#include "emission/emission.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

static const mkv_family *const FAMILIES[] = {
    &mkv_bernoulli,   &mkv_beta,       &mkv_binomial,    &mkv_categorical,
    &mkv_exponential, &mkv_gamma,      &mkv_gaussian,    &mkv_gaussian_mixture,
    &mkv_supplied,    &mkv_log_normal, &mkv_multinomial, &mkv_negative_binomial,
    &mkv_poisson,     &mkv_regression, &mkv_student,     &mkv_von_mises,
    nullptr};

constexpr int MAX_JOINT_COLUMNS = 4096;

const mkv_family *mkv_family_named(const char *name, mkv_error *error) {
    char known[512] = "", *end = known;
    for (const mkv_family *const *family = FAMILIES; *family; family++) {
        if (name && strcasecmp(name, (*family)->name) == 0)
            return *family;
        end = stpcpy(stpcpy(end, (*family)->name), ", ");
    }
    end = stpcpy(end, "and \"zero-inflated-\" before any of");
    for (const mkv_family *family = MKV_ZERO_INFLATED; family->name; family++) {
        if (name && strcasecmp(name, family->name) == 0)
            return family;
        end = stpcpy(stpcpy(end, family == MKV_ZERO_INFLATED ? " " : ", "), family->inner->name);
    }
    mkv_fail(error, MKV_BAD_MODEL, "\"%s\" is not a family (there are: %s)", name ? name : "", known);
    return nullptr;
}

mkv_status mkv_family_observes(const char *name, mkv_column_kind *kind, unsigned *traits, mkv_error *error) {
    const mkv_family *family = mkv_family_named(name, error);
    if (!family)
        return MKV_BAD_MODEL;
    *kind = family->observes;
    *traits = family->traits;
    return MKV_OK;
}

void mkv_emission_add_field(mkv_emission *emission, mkv_field_layout field) {
    field.offset = emission->n_parameters;
    field.size = 1;
    for (size_t level = 0; level < field.rank; level++)
        field.size *= field.extents[level];
    emission->n_parameters += emission->n_states * field.size;
    emission->fields[emission->n_fields++] = field;
}

const mkv_field_layout *mkv_emission_field(const mkv_emission *emission, const char *name) {
    for (size_t f = 0; f < emission->n_fields; f++)
        if (strcmp(emission->fields[f].name, name) == 0)
            return &emission->fields[f];
    return nullptr;
}

const mkv_field *mkv_spec_field(const mkv_emission_spec *spec, const char *name) {
    for (size_t f = 0; f < MKV_MAX_FIELDS; f++)
        if (spec->fields[f].name && strcmp(spec->fields[f].name, name) == 0)
            return &spec->fields[f];
    return nullptr;
}

const char *mkv_emission_check_limits(const mkv_emission *emission, size_t *state, char *text, size_t size) {
    MKV_EACH_FIELD (field, emission)
        for (size_t i = 0; field->lowest < field->highest && i < emission->n_states * field->size; i++) {
            double value = emission->parameters[field->offset + i];
            if (value >= field->lowest && value <= field->highest)
                continue;
            *state = i / field->size;
            snprintf(text, size, "\"%s\" must be from %g to %g, not %g", field->name, field->lowest,
                     field->highest, value);
            return text;
        }
    return nullptr;
}

void mkv_gather_state(const mkv_emission *emission, size_t state, const void *all, size_t item_size,
                      void *own) {
    MKV_EACH_FIELD (field, emission) {
        memcpy(own, (const char *)all + (field->offset + state * field->size) * item_size,
               field->size * item_size);
        own = (char *)own + field->size * item_size;
    }
}

void mkv_scatter_state(const mkv_emission *emission, size_t state, const double *own, double *all) {
    MKV_EACH_FIELD (field, emission) {
        memcpy(all + field->offset + state * field->size, own, field->size * sizeof *own);
        own += field->size;
    }
}

static const char *key_not_taken(const mkv_emission_spec *spec, unsigned traits) {
    const struct {
        bool is_given;
        unsigned traits;
        const char *key;
    } keys[] = {{spec->covariance != nullptr, MKV_TAKES_COVARIANCE, "covariance"},
                {spec->n_components > 0, MKV_TAKES_COMPONENTS, "components"},
                {spec->n_trials > 0, MKV_TAKES_TRIALS, "trials"},
                {spec->n_covariates > 0, MKV_TAKES_INPUTS | MKV_TAKES_TRIALS_COLUMN, "covariates"},
                {spec->n_lags > 0, MKV_TAKES_INPUTS, "lags"}};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        if (keys[i].is_given && !(traits & keys[i].traits))
            return keys[i].key;
    return nullptr;
}

static mkv_status check_keys(const mkv_emission *emission, const mkv_emission_spec *spec, mkv_error *error) {
    const char *unknown = key_not_taken(spec, emission->family->traits);
    for (size_t f = 0; f < MKV_MAX_FIELDS && !unknown; f++)
        if (spec->fields[f].name && !mkv_emission_field(emission, spec->fields[f].name))
            unknown = spec->fields[f].name;
    if (!unknown)
        return MKV_OK;
    char known[128] = "";
    for (size_t f = 0; f < emission->n_fields; f++)
        snprintf(known + strlen(known), sizeof known - strlen(known), "%s\"%s\"", f ? ", " : "",
                 emission->fields[f].name);
    return mkv_fail(error, MKV_BAD_MODEL, "unknown key \"%s\" (this %s %s has %s)", unknown,
                    emission->family->name, emission->n_columns ? "emission" : "form",
                    *known ? known : "no numbers");
}

mkv_status mkv_emission_check_complete(const mkv_emission *emission, mkv_error *error) {
    const char *lack = emission->family->lacks ? emission->family->lacks(emission) : nullptr;
    return lack ? mkv_fail(error, MKV_BAD_MODEL, "a %s emission needs %s for this", emission->family->name,
                           lack)
                : MKV_OK;
}

mkv_status mkv_emission_shape(mkv_emission *emission, const mkv_emission_spec *spec, mkv_error *error) {
    const mkv_family *family = emission->family;
    emission->custom = spec->custom;
    emission->n_columns = family->log_density ? mkv_larger(spec->n_columns, 1) : 0;
    emission->n_lags = spec->n_lags;
    emission->n_covariates = spec->n_covariates;
    emission->inputs.count = mkv_smaller(spec->n_lags, INT32_MAX) * emission->n_columns + spec->n_covariates;
    emission->n_symbols = spec->n_symbols;
    if (emission->n_columns > 1 && !(family->traits & MKV_TAKES_COLUMNS))
        return mkv_fail(error, MKV_BAD_MODEL, "a %s emission covers one column (give each column its own)",
                        family->name);
    if (emission->n_columns > MAX_JOINT_COLUMNS && family->observes != MKV_LOG_LIKELIHOODS)
        return mkv_fail(error, MKV_BAD_MODEL, "%zu columns are too many for one emission (the limit is %d)",
                        emission->n_columns, MAX_JOINT_COLUMNS);
    if ((family->observes == MKV_SYMBOLS) != (spec->n_symbols > 0))
        return mkv_fail(error, MKV_BAD_MODEL, "a %s emission %s \"symbols\"", family->name,
                        spec->n_symbols ? "has no" : "needs");
    if (spec->n_symbols > INT32_MAX)
        return mkv_fail(error, MKV_BAD_MODEL, "%zu symbols are too many", spec->n_symbols);
    mkv_status status = family->shape(emission, spec, error);
    return status ? status : check_keys(emission, spec, error);
}
