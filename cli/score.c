#include "print.h"

#include <math.h>

static void print_json(job *run, double total, const double *each) {
    const mkv_data *data = &run->observations.data;
    char number[MKV_NUMBER_SIZE];
    fprintf(run->out, "{\"log_likelihood\": %s, \"sequences\": [", json_number(total, number));
    for (size_t s = 0; s < data->n_sequences; s++)
        fprintf(run->out, "%s\n  {\"id\": %s, \"steps\": %zu, \"log_likelihood\": %s}", s ? "," : "",
                json_text(run, sequence_id(run, s)), steps_in(run, s), json_number(each[s], number));
    fputs("\n]}\n", run->out);
}

static const char *readable(job *run, double log_likelihood) {
    return log_likelihood == -INFINITY ? "-inf (impossible under this model)"
                                       : formatted(run, "%.12g", log_likelihood);
}

static void print_text(job *run, double total, const double *each) {
    const mkv_data *data = &run->observations.data;
    fprintf(run->out, "log-likelihood: %s\nsteps: %zu\n", readable(run, total), count_steps(run));
    if (!run->given.sequence)
        return;
    grid table = grid_with_header(run, data->n_sequences,
                                  (const char *[]){run->given.sequence, "steps", "log-likelihood"}, 3);
    for (size_t s = 0; s < data->n_sequences; s++) {
        grid_add(&table, sequence_id(run, s));
        grid_add(&table, formatted(run, "%zu", steps_in(run, s)));
        grid_add(&table, readable(run, each[s]));
    }
    fputc('\n', run->out);
    grid_print(&table);
}

mkv_status run_score(job *run) {
    const mkv_data *data = &run->observations.data;
    double total, *each = allocate(run, data->n_sequences, sizeof *each);
    mkv_status status = placed(run, mkv_score(run->model, data, &run->options, &total, each, &run->error));
    if (!status)
        (run->given.json ? print_json : print_text)(run, total, each);
    return status;
}
