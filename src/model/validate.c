/* Checking a model's numbers. Only here do rows have to sum to 1: the recursions take any weights. */
#include "base/error.h"
#include "base/sum.h"
#include "model/model.h"

#include <stdio.h>

/* Typed decimals such as 0.333 miss by less than this; a larger miss is a mistake. */
static const double TYPED_TOLERANCE = 0.01;

/* A sum this close is left alone, so that saved numbers load bit for bit. */
static const double ROUNDING_TOLERANCE = 1e-12;

static const char *name_of(const mkv_model *model, const mkv_distribution *row, char *name, size_t size) {
    if (row->state == MKV_NOWHERE)
        snprintf(name, size, "\"%s\"", model->fields[row->field].name);
    else
        snprintf(name, size, "\"%s\" of state \"%s\"", model->fields[row->field].name,
                 model->states[row->state]);
    return name;
}

static mkv_status accept_distribution(mkv_model *model, const mkv_distribution *row, const mkv_notes *notes,
                                      mkv_error *error) {
    double *values = model->parameters + row->offset;
    char name[256];
    mkv_sum sum = {0};
    for (size_t i = 0; i < row->count; i++) {
        if (!(values[i] >= 0))
            return mkv_fail(error, MKV_BAD_MODEL, "%s: %g is %s", name_of(model, row, name, sizeof name),
                            values[i],
                            values[i] < 0 ? "negative, so it is not a probability" : "not a number");
        mkv_sum_add(&sum, values[i]);
    }
    double total = mkv_sum_value(sum), miss = fabs(total - 1);
    if (miss > TYPED_TOLERANCE + ROUNDING_TOLERANCE)
        return mkv_fail(error, MKV_BAD_MODEL, "%s: the probabilities sum to %.6g, not 1",
                        name_of(model, row, name, sizeof name), total);
    if (miss > ROUNDING_TOLERANCE + 1e-16 * (double)row->count) {
        mkv_normalise(values, row->count);
        if (miss > 1e-7)
            mkv_note(notes, "%s: the probabilities sum to %.8g, and were rescaled to 1",
                     name_of(model, row, name, sizeof name), total);
    }
    return MKV_OK;
}

bool mkv_model_is_whole(const mkv_model *model) {
    for (size_t f = 0; f < model->n_fields; f++)
        if (!model->fields[f].is_given)
            return false;
    return true;
}

mkv_status mkv_model_accept(mkv_model *model, const mkv_notes *notes, mkv_error *error) {
    MKV_EACH_DISTRIBUTION (row, model) {
        mkv_status status =
            model->fields[row->field].is_given ? accept_distribution(model, row, notes, error) : MKV_OK;
        if (status)
            return status;
    }
    return mkv_model_is_whole(model) ? mkv_model_prepare(model, error) : MKV_OK;
}

mkv_status mkv_model_prepare(mkv_model *model, mkv_error *error) {
    MKV_EACH_EMISSION (emission, model) {
        size_t state;
        const char *fault = emission->family->prepare(emission, &state);
        if (fault)
            return mkv_fail(error, MKV_BAD_MODEL, "%s emission of \"%s\", state \"%s\": %s",
                            emission->family->name, model->columns[emission->first_column].name,
                            model->states[state], fault);
    }
    mkv_transitions_prepare(&model->transitions, model->kernels->tile);
    return MKV_OK;
}
