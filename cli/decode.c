#include "print.h"

static void print_json(job *run, const size_t *path, const double *log_probability) {
    const mkv_data *data = &run->observations.data;
    const char **names = json_states(run);
    fputs("{\"sequences\": [", run->out);
    for (size_t s = 0; s < data->n_sequences; s++) {
        char number[MKV_NUMBER_SIZE];
        fprintf(run->out, "%s\n  {\"id\": %s, \"log_probability\": %s, \"states\": ", s ? "," : "",
                json_text(run, sequence_id(run, s)), json_number(log_probability[s], number));
        json_path(run, names, path, data->lengths[s]);
        fputc('}', run->out);
        path += data->lengths[s];
    }
    fputs("\n]}\n", run->out);
}

static void write_state(const job *run, size_t step, const void *path) {
    csv_text(run, mkv_model_states(run->model)[((const size_t *)path)[step]]);
}

mkv_status run_decode(job *run) {
    if (run->given.plot)
        return plot_states(run);
    const mkv_data *data = &run->observations.data;
    size_t *path = allocate(run, data->n_rows, sizeof *path);
    double *log_probability = allocate(run, data->n_sequences, sizeof *log_probability);
    mkv_status status =
        placed(run, mkv_decode(run->model, data, &run->options, path, log_probability, &run->error));
    if (status)
        return status;
    if (run->given.json)
        print_json(run, path, log_probability);
    else
        csv_beside_input(run, (const char *[]){"state"}, 1, write_state, path);
    return MKV_OK;
}
