/* Times the C calls on a model and a table, and prints nanoseconds per step as JSON.
 *
 *     time_calls MODEL DATA THREADS [CALL [SECONDS]]
 *
 * Any column "sequence" tells sequences apart. Naming one call times it for longer, for a profiler.
 * The calls after the first few are timed only if they are named.
 */
#include <markovia/io.h>
#include <markovia/markovia.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

constexpr int EM_STEPS = 5;
constexpr size_t N_PATHS = 3;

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

static mkv_status filter(workload *work) {
    return mkv_filter(work->model, &work->data, &work->options, work->posterior, &work->error);
}

static mkv_status best_paths(workload *work) {
    return mkv_best_paths(work->model, &work->data, &work->options, N_PATHS, work->path, work->posterior,
                          &work->error);
}

static mkv_status drawn_paths(workload *work) {
    return mkv_draw_paths(work->model, &work->data, &work->options, N_PATHS, 0, work->path, &work->error);
}

static mkv_status moves(workload *work) {
    return mkv_expect_counts(work->model, &work->data, &work->options,
                             &(mkv_counts){.moves = work->covariances}, &(double){}, &work->error);
}

/* These five serve both kinds of state, for one sequence of one column. */
static mkv_status residuals(workload *work) {
    mkv_surprises found = {.residuals = work->posterior};
    return work->model ? mkv_predict_each(work->model, &work->data, &work->options, &found, &work->error)
                       : mkv_system_predict_each(work->system, &work->data,
                                                 &(mkv_track_options){work->options}, &found, &work->error);
}

static mkv_status errors(workload *work) {
    mkv_fit_options options = mkv_default_fit_options();
    options.run = work->options;
    mkv_parameters found = {};
    mkv_status status =
        work->model
            ? mkv_standard_errors(work->model, &work->data, &options, 0.95, &found, &work->error)
            : mkv_system_standard_errors(work->system, &work->data, &options, 0.95, &found, &work->error);
    mkv_parameters_clear(&found);
    return status;
}

static mkv_status forecast(workload *work) {
    mkv_horizon horizon = {10, 0.95};
    mkv_interval *intervals = (mkv_interval *)work->path;
    return work->model ? mkv_forecast(work->model, &work->data, &work->options, &horizon, work->posterior,
                                      intervals, &work->error)
                       : mkv_system_forecast(work->system, &work->data, &(mkv_track_options){work->options},
                                             &horizon, &(mkv_beliefs){work->posterior, work->covariances},
                                             intervals, &work->error);
}

static mkv_status sample(workload *work) {
    return work->model
               ? mkv_sample(work->model, work->data.n_rows, 0, work->posterior, work->path, &work->error)
               : mkv_system_sample(work->system, work->data.n_rows, 0, work->posterior, work->covariances,
                                   &work->error);
}

/* A system begins from its own numbers. */
static mkv_status fit(workload *work) {
    mkv_fit_options options = mkv_default_fit_options();
    mkv_model *model = nullptr;
    mkv_system *system = nullptr;
    options.run = work->options;
    mkv_status status =
        work->system
            ? mkv_system_fit(work->system, &work->data, &options, &system, nullptr, &work->error)
            : mkv_fit(&(mkv_model_spec){mkv_model_n_states(work->model),
                                        .emissions = &(mkv_emission_spec){"gaussian"}, .n_emissions = 1},
                      &work->data, &options, &model, nullptr, &work->error);
    mkv_model_free(model);
    mkv_system_free(system);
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

static mkv_status particles(workload *work) {
    return mkv_system_filter(work->system, &work->data,
                             &(mkv_track_options){work->options, .n_particles = 100},
                             &(mkv_beliefs){work->posterior, work->covariances}, &work->error);
}

static double now() {
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    return (double)clock.tv_sec + 1e-9 * (double)clock.tv_nsec;
}

/* The quickest of at least three runs, unless they take over a second; NaN on failure. */
static double best_seconds(mkv_status (*call)(workload *), workload *work, double budget) {
    double best = INFINITY, end = now() + budget;
    for (int runs = 0; (runs < 3 && now() < end + 1) || now() < end; runs++) {
        double began = now();
        if (call(work))
            return NAN;
        best = fmin(best, now() - began);
    }
    return best;
}

static bool time_calls(workload *work, const char *only, double budget) {
    enum { DISCRETE = 1, CONTINUOUS, BOTH };
    static const struct {
        const char *name;
        mkv_status (*call)(workload *);
        int kinds;
        bool is_usual;
    } calls[] = {{"likelihood", likelihood, DISCRETE, true},
                 {"viterbi", viterbi, DISCRETE, true},
                 {"posteriors", posteriors, DISCRETE, true},
                 {"em", em_steps, DISCRETE, true},
                 {"score", score_system, CONTINUOUS, true},
                 {"filter", filter_system, CONTINUOUS, true},
                 {"smooth", smooth_system, CONTINUOUS, true},
                 {"stream", stream_steps, DISCRETE},
                 {"filter", filter, DISCRETE},
                 {"best", best_paths, DISCRETE},
                 {"draws", drawn_paths, DISCRETE},
                 {"moves", moves, DISCRETE},
                 {"particles", particles, CONTINUOUS},
                 {"residuals", residuals, BOTH},
                 {"errors", errors, BOTH},
                 {"forecast", forecast, BOTH},
                 {"sample", sample, BOTH},
                 {"fit", fit, BOTH}};
    const char *before = "{";
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        if (!(calls[i].kinds & (work->system ? CONTINUOUS : DISCRETE)) ||
            (only ? strcmp(only, calls[i].name) != 0 : !calls[i].is_usual))
            continue;
        double seconds = best_seconds(calls[i].call, work, budget);
        if (isnan(seconds))
            return false;
        printf("%s\"%s\": %.4g", before, calls[i].name,
               1e9 * seconds / (calls[i].call == em_steps ? EM_STEPS : 1) / (double)work->data.n_rows);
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
        fputs("usage: time_calls MODEL DATA THREADS [CALL [SECONDS]]\n", stderr);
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
        work.path = calloc(work.data.n_rows, N_PATHS * sizeof(size_t));
        ok = work.posterior && work.covariances && work.path &&
             time_calls(&work, argv[4],
                        argc > 5   ? strtod(argv[5], nullptr)
                        : argc > 4 ? 3
                                   : 0.2);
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
