/* What a caller says of the parameters: which are frozen, and their priors. */
#include "train/training.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static size_t field_of(const mkv_model *model, const mkv_rule *rule) {
    for (size_t f = 0; f < MKV_CHAIN_FIELDS; f++)
        if (strcmp(rule->field, model->fields[f].name) == 0)
            return f;
    return mkv_model_find_field(model, rule->emission, rule->field);
}

static void copy_in(const mkv_model *model, size_t field, const double *values, double *parameters) {
    double *own = parameters + model->fields[field].offset;
    if (values && field == MKV_TRANSITIONS_FIELD)
        mkv_transitions_gather(&model->transitions, values, own);
    else if (values)
        memcpy(own, values, model->fields[field].count * sizeof *own);
}

static bool are_finite(const double *values, size_t count) {
    for (size_t i = 0; values && i < count; i++)
        if (!isfinite(values[i]))
            return false;
    return true;
}

static mkv_status apply_rule(mkv_training *training, const mkv_rule *rule, mkv_error *error) {
    const mkv_model *model = training->model;
    size_t field = rule->field ? field_of(model, rule) : MKV_NOWHERE;
    if (field == MKV_NOWHERE)
        return mkv_fail(error, MKV_BAD_ARGUMENT, "the model has no field \"%s\" to freeze or give a prior",
                        rule->field ? rule->field : "");
    size_t count =
        field == MKV_TRANSITIONS_FIELD ? model->n_states * model->n_states : model->fields[field].count;
    if ((rule->prior_sum || rule->prior_weight || rule->strength) && rule->count != count)
        return mkv_fail(error, MKV_BAD_ARGUMENT, "the prior of \"%s\" has %zu numbers, but the field has %zu",
                        rule->field, rule->count, count);
    if (!are_finite(rule->prior_sum, count) || !are_finite(rule->prior_weight, count))
        return mkv_fail(error, MKV_BAD_ARGUMENT, "the prior of \"%s\" is not finite", rule->field);
    const mkv_field_layout *layout = mkv_model_layout_of(model, field);
    bool has_prior = rule->prior_sum || rule->prior_weight;
    if (has_prior && !layout->is_distribution && !layout->is_chance && !layout->takes_prior)
        return mkv_fail(error, MKV_BAD_ARGUMENT, "\"%s\" takes no prior", rule->field);
    for (size_t i = 0; has_prior && layout->is_chance && i < count; i++)
        if (!rule->prior_sum || !rule->prior_weight || rule->prior_sum[i] < 0 ||
            rule->prior_sum[i] > rule->prior_weight[i])
            return mkv_fail(error, MKV_BAD_ARGUMENT,
                            "the prior of \"%s\" needs events from 0 up to its trials", rule->field);
    training->is_frozen[field] |= rule->is_frozen;
    training->has_priors |= has_prior;
    training->tells_states_apart |= has_prior;
    copy_in(model, field, rule->prior_sum, training->prior_sum);
    copy_in(model, field, rule->prior_weight, training->prior_weight);
    if (training->options.variational)
        copy_in(model, field, rule->strength, training->first_strengths);
    return MKV_OK;
}

static mkv_status add_pseudocounts(mkv_training *training, mkv_error *error) {
    const mkv_model *model = training->model;
    double count = training->options.pseudocount, stickiness = training->options.stickiness;
    if (!(count >= 0 && stickiness >= 0 && count + stickiness <= MKV_LARGEST_COUNT))
        return mkv_fail(error, MKV_BAD_ARGUMENT, "the pseudocount and the stickiness must be from 0 to 1e15");
    if (stickiness > 0 && (model->durations || model->fields[MKV_TRANSITIONS_FIELD].is_implied))
        return mkv_fail(error, MKV_BAD_ARGUMENT,
                        "stickiness needs transitions that say how long a state stays");
    training->has_priors |= count + stickiness > 0;
    for (size_t f = 0; count + stickiness > 0 && f < model->n_fields; f++) {
        const mkv_parameter_field *field = &model->fields[f];
        const mkv_field_layout *layout = mkv_model_layout_of(model, f);
        for (size_t i = field->offset; !field->is_implied && (layout->is_distribution || layout->is_chance) &&
                                       i < field->offset + field->count;
             i++) {
            double value = model->parameters[i];
            if (field->is_given && (value == 0 || (layout->is_chance && value == 1)))
                continue;
            training->prior_sum[i] += count;
            training->prior_weight[i] += layout->is_chance ? 2 * count : 0;
        }
    }
    const mkv_transitions *transitions = &model->transitions;
    for (size_t move = 0; stickiness > 0 && move < transitions->n_moves; move++)
        if (transitions->target[move] == transitions->links.source[transitions->link[move]])
            training->prior_sum[model->n_states + move] += stickiness;
    return MKV_OK;
}

/* Whether a name covers a field or some of it. */
static bool covers(const mkv_model *model, size_t field, const char *name) {
    const mkv_emission *part = mkv_model_part_of(model, field);
    const char *group = !part                      ? ""
                        : part->n_columns          ? "emissions"
                        : part == model->durations ? "durations"
                                                   : part->family->name;
    size_t length = strcspn(name, "[");
    return (part && strcasecmp(name, group) == 0) ||
           (length == strlen(model->fields[field].name) &&
            strncasecmp(name, model->fields[field].name, length) == 0);
}

/* Holds the entries whose places, from their first bracket, begin with these. Returns whether there
 * are any. */
static bool hold_entries(mkv_training *training, size_t f, const char *places) {
    const mkv_parameter_field *field = &training->model->fields[f];
    bool any = false;
    for (size_t i = field->offset, length = strlen(places); i < field->offset + field->count; i++) {
        char name[MKV_NAME_SIZE];
        if (length == 0 || (places[length - 1] == ']' &&
                            strncmp(mkv_model_name_of(training->model, f, i, name) + strlen(field->name),
                                    places, length) == 0))
            any = training->is_held[i] = true;
    }
    return any;
}

static mkv_status freeze_by_name(mkv_training *training, const char *name, mkv_error *error) {
    const mkv_model *model = training->model;
    bool any = strcasecmp(name, "emissions") == 0;
    char known[512] = "", example[MKV_NAME_SIZE];
    for (size_t f = 0; f < model->n_fields; f++) {
        const mkv_parameter_field *field = &model->fields[f];
        snprintf(known + strlen(known), sizeof known - strlen(known), "%s, ", field->name);
        if (!covers(model, f, name))
            continue;
        if (!field->is_given && !field->is_implied)
            return mkv_fail(error, MKV_BAD_MODEL, "\"%s\" cannot be frozen, because it was not given",
                            field->name);
        any |= hold_entries(training, f, name + strcspn(name, "["));
    }
    size_t last = model->n_fields - 1;
    return any ? MKV_OK
               : mkv_fail(error, MKV_BAD_MODEL,
                          "the model has no \"%s\" to freeze (it has: %semissions, and entries such as %s)",
                          name, known, mkv_model_name_of(model, last, model->fields[last].offset, example));
}

/* Entries that are tied are held together. */
static void hold_copies(mkv_training *training, size_t f) {
    const mkv_parameter_field *field = &training->model->fields[f];
    for (int round = 0; round < 2; round++)
        for (size_t i = field->offset; i < field->offset + field->count; i++) {
            size_t original = mkv_model_original_of(training->model, f, i);
            if (original != MKV_NOWHERE)
                training->is_held[i] = training->is_held[original] |= training->is_held[i];
        }
}

static mkv_status settle_frozen(mkv_training *training, size_t f, mkv_error *error) {
    const mkv_model *model = training->model;
    const mkv_parameter_field *field = &model->fields[f];
    const mkv_emission *part = mkv_model_part_of(model, f);
    bool *is_held = training->is_held + field->offset,
         is_fixed = part && part->custom && !part->family->update;
    if (is_fixed && !field->is_given)
        return mkv_fail(error, MKV_BAD_ARGUMENT,
                        "a %s emission needs guess, accumulate and update to be fitted", part->family->name);
    training->is_frozen[f] |= field->is_implied || is_fixed || (training->options.frozen & field->part);
    if (training->is_frozen[f])
        memset(is_held, true, field->count);
    if (!memchr(is_held, true, field->count))
        return MKV_OK;
    hold_copies(training, f);
    training->is_frozen[f] = !memchr(is_held, false, field->count);
    if (!training->is_frozen[f] && training->options.variational)
        return mkv_fail(error, MKV_BAD_ARGUMENT, "variational Bayes freezes only whole fields");
    bool is_matrix = mkv_field_is_covariance(mkv_model_layout_of(model, f));
    for (size_t i = 0; is_matrix && i < field->count; i++)
        if (is_held[i] != is_held[i - i % (part->n_columns * part->n_columns)])
            return mkv_fail(error, MKV_BAD_ARGUMENT, "a covariance matrix is frozen whole or not at all");
    return MKV_OK;
}

static mkv_status check_parts(mkv_training *training, mkv_error *error) {
    MKV_EACH_PART (part, training->model) {
        const mkv_family *family = part->family;
        mkv_estimation prior = mkv_estimation_for(training, part);
        const char *fault =
            family->check_prior ? family->check_prior(part, &prior, &training->is_bounded) : nullptr;
        if (fault)
            return mkv_fail(error, MKV_BAD_ARGUMENT, "the rules for a %s emission are not valid: %s",
                            family->name, fault);
        if (training->options.variational && !family->conjugacy)
            return mkv_fail(error, MKV_BAD_ARGUMENT, "variational Bayes does not cover %s%s",
                            part == training->model->durations ? "durations" : family->name,
                            part->n_columns ? " emissions" : "");
        training->is_inexact |= family->is_inexact;
    }
    bool is_stationary = training->model->fields[MKV_START_FIELD].is_implied;
    training->is_inexact |= is_stationary;
    if (training->options.variational && (is_stationary || training->options.by_viterbi))
        return mkv_fail(error, MKV_BAD_ARGUMENT,
                        "variational Bayes does not go with a stationary start or Viterbi training");
    return MKV_OK;
}

static mkv_status check_distributions(mkv_training *training, mkv_error *error) {
    const mkv_model *model = training->model;
    bool is_variational = training->options.variational;
    MKV_EACH_DISTRIBUTION (row, model)
        for (size_t i = row->offset; (training->has_priors || is_variational) && i < row->offset + row->count;
             i++) {
            training->is_bounded &= training->prior_sum[i] >= 0;
            if (is_variational && training->prior_sum[i] <= 0 &&
                (!training->is_frozen[row->field] || training->first_strengths[i] > 0))
                return mkv_fail(error, MKV_BAD_ARGUMENT,
                                "variational Bayes needs a prior above zero for \"%s\"",
                                model->fields[row->field].name);
        }
    return MKV_OK;
}

mkv_status mkv_training_apply_rules(mkv_training *training, mkv_error *error) {
    const mkv_model *model = training->model;
    const mkv_fit_options *options = &training->options;
    mkv_status status = MKV_OK;
    training->is_bounded = true;
    training->is_free = !training->tells_states_apart;
    for (size_t i = 0; !status && i < options->n_rules; i++)
        status = apply_rule(training, &options->rules[i], error);
    for (size_t i = 0; !status && i < options->n_freeze; i++)
        status = freeze_by_name(training, options->freeze[i], error);
    for (size_t f = 0; !status && f < model->n_fields; f++) {
        status = settle_frozen(training, f, error);
        training->is_free &= f == MKV_START_FIELD && model->fields[f].is_implied
                                 ? true
                                 : !training->is_frozen[f] && !model->fields[f].is_given;
    }
    if (status || (status = add_pseudocounts(training, error)) || (status = check_parts(training, error)))
        return status;
    return check_distributions(training, error);
}

void mkv_training_return_strengths(const mkv_training *training, const double *strengths) {
    const mkv_model *model = training->model;
    for (size_t i = 0; training->options.variational && i < training->options.n_rules; i++) {
        const mkv_rule *rule = &training->options.rules[i];
        size_t field = field_of(model, rule);
        const double *own = strengths + model->fields[field].offset;
        if (rule->strength && field == MKV_TRANSITIONS_FIELD)
            mkv_transitions_scatter(&model->transitions, own, rule->strength);
        else if (rule->strength)
            memcpy(rule->strength, own, rule->count * sizeof *own);
    }
}
