/* Drawing a sequence from a model. */
#include "base/error.h"
#include "base/sum.h"
#include "model/model.h"

/* Steps that the first state runs for, from zero, to give lagged values that suit it. */
constexpr int WARM_UP = 200;

typedef struct {
    const mkv_model *model;
    mkv_data data;
    mkv_random random;
    size_t stay_left;
    double *tile, *moves, *chances; /* for transitions that vary */
} sampler;

static void emit(sampler *work, size_t state, double *row) {
    MKV_EACH_EMISSION (emission, work->model)
        if (emission->family->sample)
            emission->family->sample(emission, state, &work->random, row + emission->first_column);
}

/* Uses the first step's row as room, with that row's covariates. */
static void warm_up(sampler *work, size_t state, double *values) {
    const mkv_model *model = work->model;
    size_t width = model->n_columns, n_cells = model->n_lags * width;
    bool is_given = true;
    MKV_EACH_EMISSION (emission, model)
        for (size_t cell = 0; emission->n_lags > 0 && cell < model->n_lags * emission->n_columns; cell++)
            is_given &= !isnan(values[cell / emission->n_columns * width + emission->first_column +
                                      cell % emission->n_columns]);
    for (int step = 0; !is_given && step <= WARM_UP; step++) {
        if (step > 0)
            emit(work, state, values + n_cells);
        for (size_t cell = 0; cell < n_cells; cell++)
            if (model->columns[cell % width].kind != MKV_COVARIATES)
                values[cell] = step > 0 ? values[cell + width] : 0;
    }
}

static size_t draw_varying_move(sampler *work, size_t from, const double *row) {
    const mkv_model *model = work->model;
    size_t n = model->n_states;
    for (size_t cell = 0; cell < model->n_columns * MKV_LANES; cell++)
        work->tile[cell] = row[cell / MKV_LANES];
    mkv_logits logits = mkv_effects_compiled(model->effects, &model->transitions.links);
    model->kernels->logit->log_weights(&logits, &(mkv_observed){work->tile, 1, model->n_columns},
                                       work->moves);
    for (size_t to = 0; to < n; to++)
        work->chances[to] = exp(work->moves[(to * n + from) * MKV_LANES]);
    return mkv_random_choice(&work->random, work->chances, n, mkv_total(work->chances, n));
}

/* MKV_NOWHERE if the sequence ends. */
static size_t draw_next(sampler *work, size_t state, const double *row) {
    const mkv_model *model = work->model;
    if (model->ends && mkv_random_uniform(&work->random) < model->ends->parameters[state])
        return MKV_NOWHERE;
    if (model->durations && work->stay_left == 0)
        work->stay_left = 1 + mkv_random_choice(&work->random, mkv_durations_of(model->durations, state),
                                                model->durations->longest_stay, 1);
    if (model->durations && --work->stay_left > 0)
        return state;
    return model->effects ? draw_varying_move(work, state, row)
                          : mkv_transitions_sample(&model->transitions, state, &work->random);
}

static mkv_status check_model_and_covariates(const mkv_model *model, const mkv_data *data, mkv_error *error) {
    if (mkv_model_check_whole(model, error))
        return MKV_BAD_MODEL;
    MKV_EACH_EMISSION (emission, model) {
        if (emission->custom && !emission->family->sample)
            return mkv_fail(error, MKV_BAD_MODEL, "a %s emission needs a \"sample\" callback for this",
                            emission->family->name);
        if (mkv_emission_check_complete(emission, error))
            return MKV_BAD_MODEL;
    }
    for (size_t column = 0; column < model->n_columns; column++)
        for (size_t row = model->n_lags; model->columns[column].kind == MKV_COVARIATES && row < data->n_rows;
             row++)
            if (isnan(mkv_data_value(data, row, column)))
                return mkv_fail(error, MKV_BAD_DATA, "a sample needs the covariate \"%s\" at every step",
                                model->columns[column].name);
    return model->n_lags > 0 || model->columns[model->n_columns - 1].kind == MKV_COVARIATES
               ? mkv_data_check_values(model, data, error)
               : MKV_OK;
}

static mkv_status draw(sampler *work, double *values, size_t *states, mkv_error *error) {
    const mkv_model *model = work->model;
    size_t n_rows = work->data.n_rows,
           state = mkv_random_choice(&work->random, mkv_model_start(model), model->n_states, 1);
    for (size_t t = 0; t < n_rows; t++)
        states[t] = MKV_NOWHERE;
    if (n_rows > model->n_lags)
        warm_up(work, state, values);
    for (size_t t = model->n_lags; t < n_rows && state != MKV_NOWHERE; t++) {
        double *row = values + t * model->n_columns;
        emit(work, states[t] = state, row);
        for (size_t column = 0; model->n_lags > 0 && column < model->n_columns; column++)
            if (fabs(row[column]) > MKV_LARGEST_REAL)
                return mkv_fail(error, MKV_BAD_MODEL,
                                "column \"%s\" passes 1e100 at step %zu: its lags make it explode",
                                model->columns[column].name, t + 1);
        if (model->effects && mkv_data_check_move(model, &work->data, t, error))
            return MKV_BAD_DATA;
        state = draw_next(work, state, row);
    }
    return MKV_OK;
}

mkv_status mkv_sample_given(const mkv_model *model, size_t n_steps, uint64_t seed, double *values,
                            size_t *states, mkv_error *error) {
    if (n_steps > 0 && (!values || !states))
        return mkv_fail(error, MKV_BAD_ARGUMENT, "sampling needs room for both the values and the states");
    mkv_arena arena = {};
    sampler work = {model, {values, n_steps, model->n_columns}, mkv_random_stream(seed, 0)};
    if (model->effects) {
        work.tile = mkv_arena_doubles(&arena, model->n_columns * MKV_LANES);
        work.moves = mkv_arena_doubles(&arena, model->transitions.n_moves * MKV_LANES);
        work.chances = mkv_arena_doubles(&arena, model->n_states);
    }
    mkv_status status =
        arena.failed ? mkv_no_memory(error) : check_model_and_covariates(model, &work.data, error);
    if (!status && values)
        status = draw(&work, values, states, error);
    mkv_arena_free(&arena);
    return status;
}

mkv_status mkv_sample(const mkv_model *model, size_t n_steps, uint64_t seed, double *values, size_t *states,
                      mkv_error *error) {
    mkv_fill(values, values ? n_steps * model->n_columns : 0, NAN);
    return mkv_sample_given(model, n_steps, seed, values, states, error);
}
