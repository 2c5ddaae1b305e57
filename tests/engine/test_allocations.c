/* Each allocation fails in turn. The call must say so and leave nothing behind. The linker sends the
 * libraries' calls to the wrappers here. */
#include "kit.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>

static atomic_long n_left = -1; /* before the one that fails */

/* Blocks from other libraries are freed through the wrappers too, so those given out here are listed. */
static struct {
    pthread_mutex_t lock;
    void *blocks[1 << 16];
    size_t count;
} given = {PTHREAD_MUTEX_INITIALIZER};

static bool may_allocate() {
    bool fails = n_left >= 0 && atomic_fetch_sub(&n_left, 1) == 0;
    errno = fails ? ENOMEM : errno;
    return !fails;
}

static void *held(void *block) {
    pthread_mutex_lock(&given.lock);
    given.blocks[given.count] = block;
    given.count += block != nullptr;
    pthread_mutex_unlock(&given.lock);
    return block;
}

static void release(const void *block) {
    pthread_mutex_lock(&given.lock);
    size_t place = given.count;
    while (place > 0 && given.blocks[place - 1] != block)
        place--;
    if (place > 0)
        given.blocks[place - 1] = given.blocks[--given.count];
    pthread_mutex_unlock(&given.lock);
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names. */
void *__real_malloc(size_t size), *__wrap_malloc(size_t size);
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void *__real_reallocarray(void *block, size_t count, size_t size),
    *__wrap_reallocarray(void *block, size_t count, size_t size);
char *__real_strdup(const char *text), *__wrap_strdup(const char *text);
char *__real_strndup(const char *text, size_t length), *__wrap_strndup(const char *text, size_t length);
void __real_free(void *block), __wrap_free(void *block);

void *__wrap_malloc(size_t size) {
    return may_allocate() ? held(__real_malloc(size)) : nullptr;
}

void *__wrap_calloc(size_t count, size_t size) {
    return may_allocate() ? held(__real_calloc(count, size)) : nullptr;
}

void *__wrap_reallocarray(void *block, size_t count, size_t size) {
    if (!may_allocate())
        return nullptr;
    release(block);
    return held(__real_reallocarray(block, count, size));
}

char *__wrap_strdup(const char *text) {
    return may_allocate() ? held(__real_strdup(text)) : nullptr;
}

char *__wrap_strndup(const char *text, size_t length) {
    return may_allocate() ? held(__real_strndup(text, length)) : nullptr;
}

void __wrap_free(void *block) {
    release(block);
    __real_free(block);
}
/* NOLINTEND(bugprone-reserved-identifier) */

typedef mkv_status job(const void *context, mkv_error *error);

static void fail_each(job *run, const void *context) {
    for (long turn = 0;; turn++) {
        mkv_error error = {};
        size_t n_before = given.count;
        n_left = turn;
        mkv_status status = run(context, &error);
        bool has_failed = n_left < 0;
        n_left = -1;
        if (given.count != n_before || status != (has_failed ? MKV_NO_MEMORY : MKV_OK) ||
            (has_failed && !strstr(error.message, "memory")))
            fail_msg("at allocation %ld: status %d, %zu blocks held, \"%s\"", turn, status,
                     given.count - n_before, error.message);
        if (!has_failed) {
            assert_true(turn > 3);
            return;
        }
    }
}

typedef struct {
    mkv_model_spec shape;
    mkv_data data;
    size_t starts;
} fit_job;

static mkv_status fit_and_decode(const void *context, mkv_error *error) {
    const fit_job *wanted = context;
    mkv_fit_options options = mkv_default_fit_options();
    options.starts = wanted->starts;
    options.max_iterations = wanted->starts ? 4 : 100;
    options.tolerance = 1;
    mkv_model *fitted;
    size_t path[64];
    mkv_status status = mkv_fit(&wanted->shape, &wanted->data, &options, &fitted, nullptr, error);
    if (!status)
        status = mkv_decode(fitted, &wanted->data, nullptr, path, nullptr, error);
    mkv_model_free(fitted);
    return status;
}

static void a_fit_and_a_decode_fail_cleanly(void **) {
    problem made = problem_new((recipe){2, DENSE, "fcp", 2, 3, 0.05, (size_t[]){30, 1, 20}, 3, 1});
    fit_job plain = {*shape_of(&made), made.data, 2}, ordered = plain, staying = plain;
    ordered.shape.topology = MKV_LEFT_TO_RIGHT;
    ordered.shape.has_end = true;
    staying.shape.durations = (mkv_durations_spec){"poisson", 8};
    fail_each(fit_and_decode, &plain);
    fail_each(fit_and_decode, &ordered);
    fail_each(fit_and_decode, &staying);
    problem_free(&made);
}

static void a_whole_search_fails_cleanly(void **) {
    problem made = problem_new((recipe){2, DENSE, "p", 1, 3, 0, (size_t[]){12}, 1, 2});
    fail_each(fit_and_decode, &(fit_job){*shape_of(&made), made.data});
    problem_free(&made);
}

static mkv_status decode_and_smooth(const void *context, mkv_error *error) {
    const problem *made = context;
    static size_t path[6000];
    static double posterior[6000 * 3];
    mkv_options options = {.threads = 2};
    mkv_status status = mkv_decode(made->model, &made->data, &options, path, nullptr, error);
    return status ? status : mkv_smooth(made->model, &made->data, &options, posterior, error);
}

static void long_sequences_fail_cleanly(void **) {
    for (topology moves = DENSE; moves <= LEFT_TO_RIGHT; moves += LEFT_TO_RIGHT) {
        problem made = problem_new((recipe){3, moves, "d", 1, 9, 0, (size_t[]){5990, 10}, 2, 3});
        fail_each(decode_and_smooth, &made);
        problem_free(&made);
    }
}

static mkv_status stream_and_merge(const void *context, mkv_error *error) {
    const problem *made = context;
    mkv_stream *stream;
    mkv_model *updated = nullptr;
    double total[256] = {}, part[256], ahead[2];
    mkv_status status =
        mkv_stream_new(made->model, &(mkv_stream_options){3, true, .learns = true}, &stream, error);
    if (!status && !(status = mkv_stream_push_rows(stream, &made->data, nullptr, error)))
        status = mkv_stream_forecast(stream, &(mkv_horizon){1}, ahead, nullptr, error);
    for (int i = 0; i < 2 && !status; i++)
        if (!(status = mkv_collect(made->model, &made->data, &(mkv_options){.memory = 1}, part, error)))
            status = mkv_merge(made->model, total, part, error);
    if (!status)
        status = mkv_update(made->model, total, nullptr, &updated, error);
    mkv_model_free(updated);
    mkv_stream_free(stream);
    return status;
}

static void streams_and_statistics_fail_cleanly(void **) {
    problem made = problem_new((recipe){2, IDENTITY, "d", 1, 1, 0, (size_t[]){3000}, 1, 3});
    fail_each(stream_and_merge, &made);
    problem_free(&made);
}

static void a_stream_allocates_nothing_as_it_runs(void **) {
    constexpr int N_STEPS = 20000;
    constexpr int LAG = 7;
    constexpr int N_STATES = 4;
    problem made = problem_new((recipe){N_STATES, DENSE, "fc", 2, 9, 0.05, (size_t[]){N_STEPS}, 1, 4});
    mkv_stream *stream;
    assert_ok(mkv_stream_new(made.model, &(mkv_stream_options){LAG, .decodes = true}, &stream, &error));
    n_left = 0;
    for (size_t t = 0, states[64]; t < N_STEPS; t++) {
        double posterior[(LAG + 1) * N_STATES];
        assert_ok(mkv_stream_push(stream, made.data.values + t * made.data.n_columns, &error));
        mkv_stream_smooth(stream, posterior);
        mkv_stream_take_path(stream, states, COUNT(states));
    }
    assert_int_equal(n_left, 0);
    n_left = -1;
    mkv_stream_free(stream);
    problem_free(&made);
}

static const double READINGS[] = {50, 10, 52, 11, NAN, NAN, 55, 14, 58, 14.5, 58, 17};

static mkv_status fit_a_system(const void *kind, mkv_error *error) {
    size_t width = strcmp(kind, "range-bearing") == 0 ? 2 : 1;
    mkv_data data = {READINGS, COUNT(READINGS) / width, width};
    mkv_fit_options options = mkv_default_fit_options();
    options.starts = options.max_iterations = 1;
    options.freeze = (const char *[]){"transitions"};
    options.n_freeze = 1;
    mkv_system *sketch, *fitted = nullptr, *again = nullptr;
    mkv_value tree = {};
    mkv_parameters found = {};
    mkv_status status =
        mkv_system_sketch(kind, &(mkv_system_spec){.n_observed = width}, true, &sketch, error);
    if (!status && !(status = mkv_system_fit(sketch, &data, &options, &fitted, nullptr, error)) &&
        !(status = mkv_system_to_tree(fitted, &tree, error)) &&
        !(status = mkv_system_from_tree(&tree, nullptr, &again, error)))
        status = mkv_system_standard_errors(again, &data, &options, 0.9, &found, error);
    mkv_parameters_clear(&found);
    mkv_value_clear(&tree);
    mkv_system_free(again);
    mkv_system_free(fitted);
    mkv_system_free(sketch);
    return status;
}

/* Once it is made, the stream may not allocate at all. */
static mkv_status track_a_system(const void *options, mkv_error *error) {
    mkv_system_spec spec = {.n_states = 1, .n_observed = 1};
    for (mkv_matrix_role role = 0; role < MKV_N_MATRICES; role++)
        spec.matrices[role].values = role == MKV_CONTROL_MATRIX ? nullptr : READINGS;
    mkv_data data = {READINGS, COUNT(READINGS), 1};
    double results[2 * COUNT(READINGS)];
    mkv_system *system;
    mkv_stream *stream = nullptr;
    mkv_status status = mkv_system_new(&spec, &system, error);
    if (!status && !(status = mkv_system_smooth(system, &data, options, &(mkv_beliefs){results}, error)) &&
        !(status = mkv_system_sample(system, 3, 0, results, results + 3, error)) &&
        !(status = mkv_system_stream(system, options, 2, &stream, error))) {
        long n_before = n_left;
        status = mkv_stream_push_rows(stream, &data, &(mkv_stream_results){.smoothed = results}, error);
        assert_true(status == MKV_OK && n_left == n_before);
        status = mkv_stream_forecast(stream, &(mkv_horizon){2}, results, nullptr, error);
    }
    mkv_stream_free(stream);
    mkv_system_free(system);
    return status;
}

static void systems_fail_cleanly(void **) {
    fail_each(fit_a_system, "range-bearing");
    fail_each(fit_a_system, "stochastic-volatility");
    fail_each(track_a_system, nullptr);
    fail_each(track_a_system, &(mkv_track_options){.n_particles = 9});
}

static void fill_alternately(const void *, size_t, size_t, uint32_t *features) {
    memcpy(features, (uint32_t[]){1, 2, 1}, 3 * sizeof *features);
}

static mkv_status learn_labels(const void *, mkv_error *error) {
    const mkv_features features = {(size_t[]){3}, 1, 1, fill_alternately};
    mkv_labeller *labeller, *again = nullptr;
    char bytes[1000];
    size_t labels[] = {0, MKV_NOWHERE, 1};
    mkv_status status = mkv_labeller_train(
        &(mkv_labeller_spec){2, 2, 2, .layers = &(mkv_layer){3}, .n_layers = 1}, &features, labels,
        &(mkv_labeller_options){.passes = 2, .batch_rows = 3, .rate = 0.1}, &labeller, error);
    if (!status && !(status = mkv_labeller_load(
                         bytes, mkv_labeller_save(labeller, nullptr, bytes, sizeof bytes), &again, error)))
        status = mkv_label(again, &features, nullptr, labels, (double[6]){}, error);
    mkv_labeller_free(again);
    mkv_labeller_free(labeller);
    return status;
}

static mkv_status grow_a_lattice(const void *, mkv_error *error) {
    mkv_lattice *lattice;
    mkv_status status = mkv_lattice_new(nullptr, &lattice, error);
    for (size_t step = 0; !status && step < 9; step++) {
        mkv_lattice_open(lattice, 2, (double[]){0, -1}, 0);
        for (mkv_node from; mkv_lattice_next_source(lattice, &from);)
            mkv_lattice_link(lattice, from, step % 2, 0, 0);
        if (!(status = mkv_lattice_close(lattice, error)) && step % 4 == 0)
            status = mkv_lattice_decide(lattice, step == 8, &(mkv_decision){}, error);
    }
    mkv_lattice_free(lattice);
    return status;
}

static void labellers_and_lattices_fail_cleanly(void **) {
    fail_each(learn_labels, nullptr);
    fail_each(grow_a_lattice, nullptr);
}

#ifdef EXAMPLES
#include <markovia/io.h>

static mkv_status read_files(const void *path, mkv_error *error) {
    mkv_model *model = nullptr;
    mkv_table *table = nullptr;
    mkv_observations steps = {};
    mkv_column column = {"SKY", MKV_SYMBOLS};
    const char **symbols = nullptr;
    mkv_status status = mkv_model_load(EXAMPLES "umbrella.json", nullptr, &model, error);
    if (!status && !(status = mkv_table_read(path, &(mkv_table_options){&column, 1}, &table, error)))
        status = mkv_table_symbols(table, mkv_table_n_columns(table) - 1, &symbols, &column.n_symbols, error);
    column.symbols = symbols;
    if (!status)
        status = mkv_observations_read(table, &(mkv_selection){&column, 1, .sequence = "id"}, nullptr, &steps,
                                       error);
    if (!status)
        status = mkv_model_save(model, "allocations.json", error);
    mkv_observations_clear(&steps);
    free(symbols);
    mkv_table_free(table);
    mkv_model_free(model);
    return status;
}

static mkv_status save_and_load_a_system(const void *path, mkv_error *error) {
    const double third = 1.0 / 3;
    mkv_system_spec spec = {.n_states = 1, .n_observed = 1};
    for (mkv_matrix_role role = 0; role < MKV_N_MATRICES; role++)
        spec.matrices[role].values = role == MKV_CONTROL_MATRIX ? nullptr : &third;
    mkv_system *saved, *loaded = nullptr;
    mkv_status status = mkv_system_new(&spec, &saved, error);
    if (!status && !(status = mkv_system_save(saved, path, error)))
        status = mkv_system_load(path, &loaded, error);
    for (mkv_matrix_role role = 0; !status && role < MKV_N_MATRICES; role++)
        assert_true(role == MKV_CONTROL_MATRIX || *mkv_system_matrix(loaded, role) == third);
    mkv_system_free(loaded);
    mkv_system_free(saved);
    return status;
}

static void reading_and_saving_fail_cleanly(void **) {
    static const char *const texts[] = {
        "Title\nid;date;sky\né;02.01.2024;U\né;01.01.2024;N\n",
        "id  date        sky\na   2024-01-02    U\na   2024-01-01     \na   2024-01-03    U\n",
        ">a\nACGT\n>b\nGG\n"};
    for (size_t i = 0; i < COUNT(texts); i++) {
        FILE *file = fopen("allocations.csv", "w");
        assert_true(file && fputs(texts[i], file) >= 0 && fclose(file) == 0);
        fail_each(read_files, "allocations.csv");
    }
    fail_each(save_and_load_a_system, "allocations.json");
    remove("allocations.csv");
    remove("allocations.json");
}
#endif

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fit_and_a_decode_fail_cleanly),
        cmocka_unit_test(a_whole_search_fails_cleanly),
        cmocka_unit_test(long_sequences_fail_cleanly),
        cmocka_unit_test(streams_and_statistics_fail_cleanly),
        cmocka_unit_test(a_stream_allocates_nothing_as_it_runs),
        cmocka_unit_test(systems_fail_cleanly),
        cmocka_unit_test(labellers_and_lattices_fail_cleanly),

#ifdef EXAMPLES
        cmocka_unit_test(reading_and_saving_fail_cleanly),
#endif
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
