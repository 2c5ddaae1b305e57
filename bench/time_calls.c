/* Times the C calls on a model and a table, and prints nanoseconds per step as JSON.
 *
 *     time_calls MODEL DATA THREADS [CALL]
 *
 * Any column "sequence" tells sequences apart. Naming one call times it for longer, for a profiler.
 * "stream" is timed only if it is named.
 */
#include <markovia/io.h>
#include <markovia/markovia.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

constexpr int EM_STEPS = 5;

typedef struct {
    mkv_model *model;
    mkv_system *system; /* in its place, if the file has continuous states */
    mkv_data data;
    mkv_options options;
    double *posterior, *covariances;
    size_t *path;
    mkv_error error;
} workload;

static mkv_status likelihood(workload *work) {
    double total;
    return mkv_score(work->model, &work->data, &work->options, &total, nullptr, &work->error);
}

static mkv_status viterbi(workload *work) {
    return mkv_decode(work->model, &work->data, &work->options, work->path, nullptr, &work->error);
}

static mkv_status posteriors(workload *work) {
    return mkv_smooth(work->model, &work->data, &work->options, work->posterior, &work->error);
}

static mkv_status em_steps(workload *work) {
    mkv_model *fitted;
    mkv_fit_options options = {.run = work->options, .max_iterations = EM_STEPS};
    mkv_status status = mkv_refit(work->model, &work->data, &options, &fitted, nullptr, &work->error);
    mkv_model_free(fitted);
    return status;
}

/* A row at a time, as if all were one sequence. */
static mkv_status stream_steps(workload *work) {
    mkv_stream *stream;
    mkv_status status = mkv_stream_new(work->model, nullptr, &stream, &work->error);
    for (size_t row = 0; !status && row < work->data.n_rows; row++) {
        status = mkv_stream_push(stream, work->data.values + row * work->data.n_columns, &work->error);
        mkv_stream_belief(stream, work->posterior);
    }
    mkv_stream_free(stream);
    return status;
}

static mkv_status score_system(workload *work) {
    double total;
    return mkv_system_score(work->system, &work->data, &(mkv_track_options){work->options}, &total, nullptr,
                            &work->error);
}

static mkv_status filter_system(workload *work) {
    return mkv_system_filter(work->system, &work->data, &(mkv_track_options){work->options},
                             &(mkv_beliefs){work->posterior, work->covariances}, &work->error);
}

static mkv_status smooth_system(workload *work) {
    return mkv_system_smooth(work->system, &work->data, &(mkv_track_options){work->options},
                             &(mkv_beliefs){work->posterior, work->covariances}, &work->error);
}

static double now() {
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    return (double)clock.tv_sec + 1e-9 * (double)clock.tv_nsec;
}

/* The quickest of at least three runs; NaN on failure. */
static double best_seconds(mkv_status (*call)(workload *), workload *work, double budget) {
    double best = INFINITY, end = now() + budget;
    for (int runs = 0; runs < 3 || now() < end; runs++) {
        double began = now();
        if (call(work))
            return NAN;
        best = fmin(best, now() - began);
    }
    return best;
}

static bool time_calls(workload *work, const char *only) {
    static const struct {
        const char *name;
        mkv_status (*call)(workload *);
        double passes;
        bool is_continuous;
    } calls[] = {{"likelihood", likelihood, 1},      {"viterbi", viterbi, 1},
                 {"posteriors", posteriors, 1},      {"em", em_steps, EM_STEPS},
                 {"stream", stream_steps, 1},        {"score", score_system, 1, true},
                 {"filter", filter_system, 1, true}, {"smooth", smooth_system, 1, true}};
    const char *before = "{";
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        if (calls[i].is_continuous != (work->system != nullptr) ||
            (only ? strcmp(only, calls[i].name) != 0 : calls[i].call == stream_steps))
            continue;
        double seconds = best_seconds(calls[i].call, work, only ? 3 : 0.2);
        if (isnan(seconds))
            return false;
        printf("%s\"%s\": %.4g", before, calls[i].name,
               1e9 * seconds / calls[i].passes / (double)work->data.n_rows);
        before = ", ";
    }
    puts("}");
    return true;
}

static mkv_selection select_columns(const workload *work, const mkv_table *table) {
    const char *sequence = mkv_table_find(table, "sequence", &(size_t){}, nullptr) ? nullptr : "sequence";
    return work->model ? (mkv_selection){mkv_model_columns(work->model), mkv_model_n_columns(work->model),
                                         .sequence = sequence}
                       : (mkv_selection){mkv_system_columns(work->system), mkv_system_n_columns(work->system),
                                         .sequence = sequence};
}

int main(int argc, char **argv) {
    if (argc < 4) {
        fputs("usage: time_calls MODEL DATA THREADS [CALL]\n", stderr);
        return 2;
    }
    workload work = {.options.threads = strtoul(argv[3], nullptr, 10), .error.message = "out of memory"};
    mkv_table *table = nullptr;
    mkv_observations observations = {};
    bool ok = (!mkv_system_load(argv[1], &work.system, nullptr) ||
               !mkv_model_load(argv[1], nullptr, &work.model, &work.error)) &&
              !mkv_table_read(argv[2], nullptr, &table, &work.error);
    mkv_selection selection = ok ? select_columns(&work, table) : (mkv_selection){};
    if ((ok = ok && !mkv_observations_read(table, &selection, nullptr, &observations, &work.error))) {
        size_t n = work.model ? mkv_model_n_states(work.model) : mkv_system_n_states(work.system);
        work.data = observations.data;
        work.posterior = calloc(work.data.n_rows, n * sizeof(double));
        work.covariances = calloc(work.system ? work.data.n_rows : 1, n * n * sizeof(double));
        work.path = calloc(work.data.n_rows, sizeof(size_t));
        ok = work.posterior && work.covariances && work.path && time_calls(&work, argv[4]);
    }
    if (!ok)
        fprintf(stderr, "time_calls: %s\n", work.error.message);
    free(work.posterior);
    free(work.covariances);
    free(work.path);
    mkv_observations_clear(&observations);
    mkv_table_free(table);
    mkv_model_free(work.model);
    mkv_system_free(work.system);
    return !ok;
}
