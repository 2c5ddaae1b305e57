#include "print.h"
#include "streaming.h"

#include <math.h>

typedef struct {
    double total, *each;
    size_t n_sequences, capacity;
} scores;

static void print_json(job *run, const scores *found) {
    char number[MKV_NUMBER_SIZE];
    fprintf(run->out, "{\"log_likelihood\": %s, \"sequences\": [", json_number(found->total, number));
    for (size_t s = 0; s < found->n_sequences; s++)
        fprintf(run->out, "%s\n  {\"id\": %s, \"steps\": %zu, \"log_likelihood\": %s}", s ? "," : "",
                json_text(run, sequence_id(run, s)), steps_in(run, s), json_number(found->each[s], number));
    fputs("\n]}\n", run->out);
}

static const char *readable(job *run, double log_likelihood) {
    return log_likelihood == -INFINITY ? "-inf (impossible under this model)"
                                       : formatted(run, "%.12g", log_likelihood);
}

static void print_text(job *run, const scores *found) {
    fprintf(run->out, "log-likelihood: %s\nsteps: %zu\n", readable(run, found->total), count_steps(run));
    if (!run->given.sequence)
        return;
    grid table = grid_with_header(run, found->n_sequences,
                                  (const char *[]){run->given.sequence, "steps", "log-likelihood"}, 3);
    for (size_t s = 0; s < found->n_sequences; s++) {
        grid_add(&table, sequence_id(run, s));
        grid_add(&table, formatted(run, "%zu", steps_in(run, s)));
        grid_add(&table, readable(run, found->each[s]));
    }
    fputc('\n', run->out);
    grid_print(&table);
}

/* Rows after an impossible one are still pushed, so that a bad value among them is found. They go alone,
 * since a block is slow to fail. */
static mkv_status score_piece(job *run, const piece *next, void *context) {
    scores *found = context;
    reserve(run, &found->each, &found->capacity, next->sequence + 1, sizeof(double));
    double *score = &found->each[next->sequence];
    const mkv_data *rows = &next->rows;
    mkv_status status =
        *score == 0 ? mkv_stream_push_rows(next->stream, rows, nullptr, &run->error) : MKV_IMPOSSIBLE;
    if (status == MKV_IMPOSSIBLE && !run->system) {
        size_t row = *score == 0 ? run->error.row : 0;
        *score = -INFINITY;
        for (status = MKV_OK; !status && row < rows->n_rows; row++) {
            status = mkv_stream_push(next->stream, rows->values + row * rows->n_columns, &run->error);
            status = status == MKV_IMPOSSIBLE ? MKV_OK : status;
            run->error.row = row;
        }
    }
    if (!status && next->is_last)
        *score += mkv_stream_end(next->stream, nullptr) ? -INFINITY : mkv_stream_log_likelihood(next->stream);
    return status;
}

static mkv_status score_blocks(job *run, scores *found) {
    mkv_status status = follow_blocks(run, nullptr, &(follower){score_piece, .context = found});
    long double total = 0;
    for (; !status && found->n_sequences < mkv_blocks_n_sequences(run->blocks); found->n_sequences++) {
        double weight = mkv_blocks_sequence(run->blocks, found->n_sequences).weight;
        total += weight > 0 ? weight * found->each[found->n_sequences] : 0;
    }
    found->total = (double)total;
    return status;
}

static mkv_status score_whole(job *run, scores *found) {
    const mkv_data *data = &run->observations.data;
    found->each = allocate(run, found->n_sequences = data->n_sequences, sizeof(double));
    return placed(run, run->system ? mkv_system_score(run->system, data, &run->tracking, &found->total,
                                                      found->each, &run->error)
                                   : mkv_score(run->model, data, &run->options, &found->total, found->each,
                                               &run->error));
}

mkv_status run_score(job *run) {
    scores found = {};
    mkv_status status = read_or_stream_data(run, false);
    if (!status && !(status = (run->blocks ? score_blocks : score_whole)(run, &found)))
        (run->given.json ? print_json : print_text)(run, &found);
    return status;
}
