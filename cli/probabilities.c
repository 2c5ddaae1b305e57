/* filter and smooth, which differ only in the calls that they make. */
#include "backlog.h"

#include <math.h>

typedef mkv_status (*inference)(const mkv_model *, const mkv_data *, const mkv_options *, double *,
                                mkv_error *);

static void write_step(const job *run, size_t step, const void *results) {
    size_t n_states = mkv_model_n_states(run->model), best = 0;
    const double *probabilities = (const double *)results + step * n_states;
    if (isnan(*probabilities)) {
        csv_empty_cells(run, 1 + n_states);
        return;
    }
    for (size_t k = 1; k < n_states; k++)
        best = probabilities[k] > probabilities[best] ? k : best;
    csv_text(run, mkv_model_states(run->model)[best]);
    csv_probabilities(run, probabilities, n_states);
}

/* A filter is a smoother with no lag. Each row brings the answer for the one `lag` before it. */
static mkv_status answer_piece(job *run, const piece *next, backlog *rows) {
    size_t lag = run->given.lag, n_states = mkv_model_n_states(run->model), count = next->rows.n_rows;
    size_t n_before = mkv_stream_n_rows(next->stream), n_early = lag > n_before ? lag - n_before : 0;
    double *answers = room_for_answers(rows, count > lag ? count : lag + 1);
    mkv_stream_results results =
        lag ? (mkv_stream_results){.smoothed = answers} : (mkv_stream_results){answers};
    mkv_status status = mkv_stream_push_rows(next->stream, &next->rows, &results, &run->error);
    if (!status && count > n_early)
        give_answers(rows, answers + n_early * n_states, count - n_early);
    if (status || !next->is_last || (status = mkv_stream_end(next->stream, &run->error)) || lag == 0)
        return status;
    size_t n_owed = n_before + count < lag ? n_before + count : lag;
    mkv_stream_smooth(next->stream, answers);
    give_answers(rows, answers + (lag + 1 - n_owed) * n_states, n_owed);
    return MKV_OK;
}

static mkv_status write_probabilities(job *run, inference infer) {
    const mkv_data *data = &run->observations.data;
    size_t n_states = mkv_model_n_states(run->model);
    const char **names = allocate(run, 1 + n_states, sizeof *names);
    names[0] = "state";
    memcpy(names + 1, state_names_after(run, "p_"), n_states * sizeof *names);
    if (run->blocks)
        return stream_beside_input(
            run, &(mkv_stream_options){run->given.lag},
            &(answering){names, 1 + n_states, n_states * sizeof(double), write_step, answer_piece});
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
