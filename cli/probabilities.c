/* filter and smooth, which differ only in the calls that they make. */
#include "backlog.h"

#include <math.h>

typedef mkv_status (*inference)(const mkv_model *, const mkv_data *, const mkv_options *, double *,
                                mkv_error *);

static void write_step(const job *run, size_t step, const void *results) {
    size_t n_states = count_states(run), best = 0;
    const double *probabilities = (const double *)results + step * n_states;
    if (isnan(*probabilities)) {
        csv_empty_cells(run, 1 + n_states);
        return;
    }
    for (size_t k = 1; k < n_states; k++)
        best = probabilities[k] > probabilities[best] ? k : best;
    csv_text(run, states_of(run)[best]);
    csv_probabilities(run, probabilities, n_states);
}

static mkv_status write_probabilities(job *run, inference infer) {
    const mkv_data *data = &run->observations.data;
    size_t n_states = count_states(run);
    const char **names = allocate(run, 1 + n_states, sizeof *names);
    names[0] = "state";
    memcpy(names + 1, state_names_after(run, "p_"), n_states * sizeof *names);
    if (run->blocks)
        return stream_beside_input(
            run, &(mkv_stream_options){run->given.lag},
            &(answering){names, 1 + n_states, n_states * sizeof(double), write_step, answer_with_beliefs});
    double *probabilities = allocate(run, data->n_rows, n_states * sizeof *probabilities);
    mkv_status status = placed(run, infer(run->model, data, &run->options, probabilities, &run->error));
    if (!status)
        csv_beside_input(run, names, 1 + n_states, write_step, probabilities);
    return status;
}

mkv_status run_filter(job *run) {
    mkv_status status = read_or_stream_data(run, false);
    return status ? status : write_probabilities(run, mkv_filter);
}

mkv_status run_smooth(job *run) {
    mkv_status status = run->given.lag ? read_or_stream_data(run, true) : read_data_for_model(run);
    return status ? status : write_probabilities(run, mkv_smooth);
}
