#include "base/sum.h"
#include "model/model.h"

mkv_status mkv_sample(const mkv_model *model, size_t n_steps, uint64_t seed, double *values, size_t *states,
                      mkv_error *error) {
    if (n_steps > 0 && (!values || !states))
        return mkv_fail(error, MKV_BAD_ARGUMENT, "sampling needs room for both the values and the states");
    MKV_EACH_EMISSION (emission, model)
        if (emission->family->sample && mkv_emission_check_complete(emission, error))
            return MKV_BAD_MODEL;
    mkv_fill(values, n_steps * model->n_columns, NAN);
    mkv_random random = mkv_random_stream(seed, 0);
    size_t state = mkv_random_choice(&random, mkv_model_start(model), model->n_states, 1);
    for (size_t t = 0; t < n_steps; t++, values += model->n_columns) {
        states[t] = state;
        MKV_EACH_EMISSION (emission, model)
            if (emission->family->sample)
                emission->family->sample(emission, state, &random, values + emission->first_column);
        state = mkv_transitions_sample(&model->transitions, state, &random);
    }
    return MKV_OK;
}
