/* The best few paths, or paths drawn from the posterior. */
#include "print.h"

#include <math.h>

typedef struct {
    size_t count;
    size_t *paths;           /* [count][row] */
    double *log_probability; /* [sequence][count], for the best */
} found_paths;

static void print_json(job *run, const found_paths *found) {
    const mkv_data *data = &run->observations.data;
    const char **names = json_states(run);
    bool needs_lines = were_rows_reordered(run);
    fputs("{\"sequences\": [", run->out);
    for (size_t s = 0, first = 0; s < data->n_sequences; first += data->lengths[s++]) {
        fprintf(run->out, "%s\n  {\"id\": %s, \"paths\": [", s ? "," : "",
                json_text(run, sequence_id(run, s)));
        for (size_t p = 0;
             p < found->count && (!run->given.best || isfinite(found->log_probability[s * found->count + p]));
             p++) {
            char number[MKV_NUMBER_SIZE];
            fputs(p ? ",\n    {" : "\n    {", run->out);
            if (run->given.best)
                fprintf(run->out, "\"log_probability\": %s, ",
                        json_number(found->log_probability[s * found->count + p], number));
            fputs("\"states\": ", run->out);
            json_path(run, names, found->paths + p * data->n_rows + first, data->lengths[s]);
            fputc('}', run->out);
        }
        fputs("\n  ]", run->out);
        if (needs_lines)
            json_lines(run, first, data->lengths[s]);
        fputc('}', run->out);
    }
    fputs("\n]}\n", run->out);
}

static void write_states(const job *run, size_t step, const void *results) {
    const found_paths *found = results;
    for (size_t p = 0; p < found->count; p++) {
        size_t state = found->paths[p * run->observations.data.n_rows + step];
        csv_text(run, state == MKV_NOWHERE ? "" : mkv_model_states(run->model)[state]);
    }
}

mkv_status run_paths(job *run) {
    const settings *given = &run->given;
    const mkv_data *data = &run->observations.data;
    if (!given->best == !given->draws)
        return mkv_fail(&run->error, MKV_BAD_ARGUMENT, "paths needs one of --best and --draws");
    found_paths found = {.count = given->best + given->draws};
    found.paths = allocate(run, found.count, data->n_rows * sizeof *found.paths);
    found.log_probability = allocate(run, given->best, data->n_sequences * sizeof(double));
    mkv_status status = given->best ? mkv_best_paths(run->model, data, &run->options, found.count,
                                                     found.paths, found.log_probability, &run->error)
                                    : mkv_draw_paths(run->model, data, &run->options, found.count,
                                                     given->seed, found.paths, &run->error);
    if (placed(run, status))
        return status;
    const char **names = allocate(run, found.count, sizeof *names);
    for (size_t p = 0; p < found.count; p++)
        names[p] = formatted(run, "path_%zu", p + 1);
    if (given->json)
        print_json(run, &found);
    else
        csv_beside_input(run, names, found.count, write_states, &found);
    return MKV_OK;
}
