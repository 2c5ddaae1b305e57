#include "backlog.h"

constexpr int STATES_AT_ONCE = 4096;

static const char *const NAMES[] = {"state"};

static void print_json(job *run, const size_t *path, const double *log_probability) {
    const mkv_data *data = &run->observations.data;
    const char **names = json_states(run);
    bool needs_lines = were_rows_reordered(run);
    fputs("{\"sequences\": [", run->out);
    for (size_t s = 0, first = 0; s < data->n_sequences; first += data->lengths[s++]) {
        char number[MKV_NUMBER_SIZE];
        fprintf(run->out, "%s\n  {\"id\": %s, \"log_probability\": %s, \"states\": ", s ? "," : "",
                json_text(run, sequence_id(run, s)), json_number(log_probability[s], number));
        json_path(run, names, path + first, data->lengths[s]);
        if (needs_lines)
            json_lines(run, first, data->lengths[s]);
        fputc('}', run->out);
    }
    fputs("\n]}\n", run->out);
}

static void write_state(const job *run, size_t step, const void *path) {
    size_t state = ((const size_t *)path)[step];
    csv_text(run, state == MKV_NOWHERE ? "" : mkv_model_states(run->model)[state]);
}

static mkv_status answer_piece(job *run, const piece *next, backlog *rows) {
    mkv_status status = mkv_stream_push_rows(next->stream, &next->rows, nullptr, &run->error);
    if (!status && next->is_last)
        status = mkv_stream_end(next->stream, &run->error);
    size_t *states = room_for_answers(rows, STATES_AT_ONCE);
    for (size_t count; !status && (count = mkv_stream_take_path(next->stream, states, STATES_AT_ONCE)) > 0;)
        give_answers(rows, states, count);
    return status;
}

/* A drawing goes to standard output, so the states are then written only to a file. */
static mkv_status decode_whole(job *run) {
    const mkv_data *data = &run->observations.data;
    size_t *path = allocate(run, data->n_rows, sizeof *path);
    double *log_probability = allocate(run, data->n_sequences, sizeof *log_probability);
    mkv_status status =
        placed(run, mkv_decode(run->model, data, &run->options, path, log_probability, &run->error));
    if (status)
        return status;
    if (!run->given.plot || has_output_file(run)) {
        if (run->given.json)
            print_json(run, path, log_probability);
        else
            csv_beside_input(run, NAMES, 1, write_state, path);
    }
    if (run->given.plot && !(status = switch_output(run, nullptr)))
        plot_path(run, path);
    return status;
}

mkv_status run_decode(job *run) {
    const settings *given = &run->given;
    mkv_stream_options options = {
        .decodes = true, .limits_delay = given->max_delay != MKV_NOWHERE, .longest_delay = given->max_delay};
    if (options.limits_delay && (given->json || given->plot))
        return mkv_fail(&run->error, MKV_BAD_ARGUMENT, "--max-delay does not go with --json or --plot");
    mkv_status status = given->json || given->plot ? read_data_for_model(run)
                                                   : read_or_stream_data(run, options.limits_delay);
    if (status)
        return status;
    if (run->blocks)
        return stream_beside_input(run, &options,
                                   &(answering){NAMES, 1, sizeof(size_t), write_state, answer_piece});
    return decode_whole(run);
}
