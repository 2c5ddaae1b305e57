#include "train/slope.h"

#include "base/error.h"
#include "base/sum.h"

#include <string.h>

static void differentiate_distributions(const mkv_climber *climber, double *gradient) {
    const mkv_model *model = climber->model;
    MKV_EACH_DISTRIBUTION (row, model) {
        double *own = memcpy(gradient + row->offset, climber->counts + row->offset, row->count * sizeof *own);
        for (size_t i = 0; row->field == MKV_TRANSITIONS_FIELD && i < row->count; i++)
            own[i] += climber->pull[row->offset - model->n_states + i];
        double total = mkv_total(own, row->count);
        for (size_t i = 0; i < row->count; i++)
            own[i] = model->parameters[row->offset + i] > 0
                         ? own[i] / model->parameters[row->offset + i] - total
                         : 0;
    }
}

mkv_status mkv_slope_at(mkv_slope *slope, const double *parameters, double *gradient,
                        double *log_likelihood) {
    mkv_climber *climber = slope->climber;
    const mkv_model *model = climber->model;
    mkv_job job = {.goal = MKV_GOAL_SMOOTH, .statistics = climber->statistics, .total = -INFINITY};
    mkv_status status = mkv_climber_load(climber, parameters) ? mkv_climber_sweep(climber, &job) : MKV_OK;
    *log_likelihood = job.total;
    if (status || job.total == -INFINITY)
        return status;
    mkv_fill(climber->pull, model->transitions.n_moves, 0);
    bool ok = mkv_climber_count(climber);
    MKV_EACH_PART (part, model)
        if (part->family->gradient)
            ok = ok && part->family->gradient(part, climber->statistics + part->statistics_at,
                                              gradient + part->parameters_at);
    differentiate_distributions(climber, gradient);
    for (size_t i = 0; ok && i < model->n_parameters; i++)
        if (slope->original_of[i] < i)
            gradient[slope->original_of[i]] += gradient[i];
    return ok ? MKV_OK : MKV_NO_MEMORY;
}

/* The list owns its arena. */
static bool list_parameters(mkv_slope *slope) {
    const mkv_model *model = slope->training.model;
    mkv_parameters *list = slope->list;
    mkv_arena kept = {};
    list->items = mkv_arena_take(&kept, model->n_parameters, sizeof *list->items);
    for (size_t f = 0; f < model->n_fields; f++)
        for (size_t i = model->fields[f].offset;
             !kept.failed && i < model->fields[f].offset + model->fields[f].count; i++) {
            char name[MKV_NAME_SIZE];
            if ((slope->original_of[i] = mkv_model_original_of(model, f, i)) != i)
                continue;
            slope->entries[list->count] = i;
            slope->fields[list->count] = f;
            list->items[list->count++] =
                (mkv_parameter){mkv_arena_text(&kept, mkv_model_name_of(model, f, i, name)),
                                model->parameters[i], .standard_error = NAN, .lower = NAN, .upper = NAN};
        }
    list->memory = kept.newest;
    return !kept.failed;
}

static mkv_status check_differentiable(const mkv_model *model, mkv_error *error) {
    MKV_EACH_EMISSION (emission, model)
        if (emission->custom && emission->n_fields > 0 && !emission->family->gradient)
            return mkv_fail(error, MKV_BAD_MODEL,
                            "a %s emission needs \"accumulate\" and \"gradient\" callbacks for this",
                            emission->family->name);
    return mkv_model_check_whole(model, error);
}

mkv_status mkv_slope_begin(mkv_slope *slope, const mkv_model *model, const mkv_data *data,
                           const mkv_fit_options *options, mkv_parameters *list, mkv_error *error) {
    *slope = (mkv_slope){.list = list};
    *list = (mkv_parameters){.gain_left = NAN};
    mkv_status status = check_differentiable(model, error);
    if (status || (status = mkv_training_begin(&slope->training, model, data, options, error)))
        return status;
    slope->training.expected_steps = (double)data->n_rows;
    slope->original_of = mkv_arena_take(&slope->arena, model->n_parameters, sizeof(size_t));
    slope->entries = mkv_arena_take(&slope->arena, model->n_parameters, sizeof(size_t));
    slope->fields = mkv_arena_take(&slope->arena, model->n_parameters, sizeof(size_t));
    slope->gradient = mkv_arena_doubles(&slope->arena, model->n_parameters);
    if (slope->arena.failed || !list_parameters(slope) ||
        !(slope->climber = mkv_climber_new(&slope->training, data)))
        return mkv_no_memory(error);
    slope->climber->reports_progress = true;
    status = mkv_slope_at(slope, model->parameters, slope->gradient, &list->log_likelihood);
    if (status || list->log_likelihood == -INFINITY)
        return mkv_explain_failure(status, model, data, error);
    for (size_t item = 0; item < list->count; item++)
        list->items[item].gradient = slope->gradient[slope->entries[item]];
    return MKV_OK;
}

mkv_status mkv_slope_end(mkv_slope *slope, mkv_status status) {
    if (status)
        mkv_parameters_clear(slope->list);
    mkv_climber_free(slope->climber);
    mkv_arena_free(&slope->training.arena);
    mkv_arena_free(&slope->arena);
    return status;
}

mkv_status mkv_gradient(const mkv_model *model, const mkv_data *data, const mkv_options *options,
                        mkv_parameters *found, mkv_error *error) {
    mkv_slope slope;
    mkv_fit_options plain = {.run = options ? *options : mkv_default_options()};
    return mkv_slope_end(&slope, mkv_slope_begin(&slope, model, data, &plain, found, error));
}

void mkv_parameters_clear(mkv_parameters *found) {
    if (!found)
        return;
    mkv_arena_free(&(mkv_arena){found->memory});
    *found = (mkv_parameters){};
}
