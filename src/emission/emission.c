#include "emission/emission.h"

#include "base/memory.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

static const mkv_family *const FAMILIES[] = {
    &mkv_categorical, &mkv_gaussian, &mkv_gaussian_mixture, &mkv_supplied, &mkv_multinomial,
    &mkv_poisson,     NULL};

enum { MAX_JOINT_COLUMNS = 4096 };

static const mkv_family *family_named(const char *name, mkv_error *error) {
    for (const mkv_family *const *family = FAMILIES; name && *family; family++)
        if (strcasecmp(name, (*family)->name) == 0)
            return *family;
    char known[256] = "";
    for (const mkv_family *const *family = FAMILIES; *family; family++)
        snprintf(known + strlen(known), sizeof known - strlen(known), "%s%s", *known ? ", " : "",
                 (*family)->name);
    mkv_fail(error, MKV_BAD_MODEL, "\"%s\" is not a family (there are: %s)", name ? name : "", known);
    return NULL;
}

mkv_status mkv_family_observes(const char *name, mkv_column_kind *kind, bool *is_joint, mkv_error *error) {
    const mkv_family *family = family_named(name, error);
    if (!family)
        return MKV_BAD_MODEL;
    *kind = family->observes;
    *is_joint = family->is_joint;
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
    return NULL;
}

const mkv_field *mkv_spec_field(const mkv_emission_spec *spec, const char *name) {
    for (size_t f = 0; f < MKV_MAX_FIELDS; f++)
        if (spec->fields[f].name && strcmp(spec->fields[f].name, name) == 0)
            return &spec->fields[f];
    return NULL;
}

static mkv_status check_keys(const mkv_emission *emission, const mkv_emission_spec *spec, mkv_error *error) {
    const char *unknown = spec->covariance && !emission->form            ? "covariance"
                          : spec->n_components != emission->n_components ? "components"
                          : spec->n_trials != emission->n_trials         ? "trials"
                                                                         : NULL;
    for (size_t f = 0; f < MKV_MAX_FIELDS && !unknown; f++)
        if (spec->fields[f].name && !mkv_emission_field(emission, spec->fields[f].name))
            unknown = spec->fields[f].name;
    if (!unknown)
        return MKV_OK;
    char known[128] = "";
    for (size_t f = 0; f < emission->n_fields; f++)
        snprintf(known + strlen(known), sizeof known - strlen(known), "%s\"%s\"", f ? ", " : "",
                 emission->fields[f].name);
    return mkv_fail(error, MKV_BAD_MODEL, "unknown key \"%s\" (this %s emission has %s)", unknown,
                    emission->family->name, *known ? known : "no numbers");
}

mkv_status mkv_emission_check_complete(const mkv_emission *emission, mkv_error *error) {
    const char *lack = emission->family->lacks ? emission->family->lacks(emission) : NULL;
    return lack ? mkv_fail(error, MKV_BAD_MODEL, "a %s emission needs %s for this", emission->family->name,
                           lack)
                : MKV_OK;
}

mkv_status mkv_emission_shape(mkv_emission *emission, const mkv_emission_spec *spec, mkv_error *error) {
    const mkv_family *family = emission->family = family_named(spec->family, error);
    if (!family)
        return MKV_BAD_MODEL;
    emission->n_columns = mkv_larger(spec->n_columns, 1);
    emission->n_symbols = spec->n_symbols;
    if (emission->n_columns > 1 && !family->is_joint)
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
