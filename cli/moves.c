#include "print.h"

mkv_status run_moves(job *run) {
    size_t n = mkv_model_n_states(run->model);
    if (n > MKV_MAX_DENSE_STATES)
        return mkv_fail(&run->error, MKV_BAD_MODEL, "a table of moves is limited to %d states",
                        MKV_MAX_DENSE_STATES);
    const char *const *states = mkv_model_states(run->model);
    double log_likelihood, *moves = allocate(run, n, n * sizeof *moves);
    mkv_status status = mkv_expect_counts(run->model, &run->observations.data, &run->options,
                                          &(mkv_counts){.moves = moves}, &log_likelihood, &run->error);
    if (placed(run, status))
        return status;
    const char **names = state_names_after(run, "to_");
    fputs("from", run->out);
    for (size_t to = 0; to < n; to++)
        csv_text(run, names[to]);
    for (size_t from = 0; from < n; from++) {
        fputc('\n', run->out);
        mkv_csv_write_cell(states[from], run->out);
        for (size_t to = 0; to < n; to++)
            csv_number(run, moves[from * n + to]);
    }
    fputc('\n', run->out);
    return MKV_OK;
}
