/* filter and smooth, which differ only in the call that they make. */
#include "print.h"

typedef mkv_status (*inference)(const mkv_model *, const mkv_data *, const mkv_options *, double *,
                                mkv_error *);

static void write_step(const job *run, size_t step, const void *results) {
    size_t n_states = mkv_model_n_states(run->model), best = 0;
    const double *probabilities = (const double *)results + step * n_states;
    for (size_t k = 1; k < n_states; k++)
        best = probabilities[k] > probabilities[best] ? k : best;
    csv_text(run, mkv_model_states(run->model)[best]);
    csv_probabilities(run, probabilities, n_states);
}

static mkv_status write_probabilities(job *run, inference infer) {
    const mkv_data *data = &run->observations.data;
    size_t n_states = mkv_model_n_states(run->model);
    double *probabilities = allocate(run, data->n_rows, n_states * sizeof *probabilities);
    mkv_status status = placed(run, infer(run->model, data, &run->options, probabilities, &run->error));
    if (status)
        return status;
    const char **names = allocate(run, 1 + n_states, sizeof *names);
    names[0] = "state";
    memcpy(names + 1, state_names_after(run, "p_"), n_states * sizeof *names);
    csv_beside_input(run, names, 1 + n_states, write_step, probabilities);
    return MKV_OK;
}

mkv_status run_filter(job *run) {
    return write_probabilities(run, mkv_filter);
}

mkv_status run_smooth(job *run) {
    return write_probabilities(run, mkv_smooth);
}
