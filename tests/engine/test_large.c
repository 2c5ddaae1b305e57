/* Data that is too large for one memory: checkpoints, data that is read on demand, statistics in parts,
 * journals. */
#include "pairs.h"

#include <pthread.h>

typedef struct {
    double *posterior, *statistics, best[8];
    size_t *path;
} answers;

static answers answers_of(problem *made, const mkv_data *data, mkv_options options) {
    answers found = {doubles(made, data->n_rows * mkv_model_n_states(made->model)),
                     doubles(made, mkv_statistics_size(made->model)),
                     .path = mkv_arena_take(&made->arena, data->n_rows, sizeof(size_t))};
    assert_ok(mkv_smooth(made->model, data, &options, found.posterior, &error));
    assert_ok(mkv_collect(made->model, data, &options, found.statistics, &error));
    assert_ok(mkv_decode(made->model, data, &options, found.path, found.best, &error));
    return found;
}

static void assert_same_bits(const problem *made, answers a, answers b) {
    assert_memory_equal(a.posterior, b.posterior,
                        made->data.n_rows * mkv_model_n_states(made->model) * sizeof(double));
    assert_memory_equal(a.statistics, b.statistics, mkv_statistics_size(made->model) * sizeof(double));
    assert_memory_equal(a.path, b.path, made->data.n_rows * sizeof(size_t));
    assert_memory_equal(a.best, b.best, sizeof a.best);
}

static void read_cells(void *values, size_t first_cell, size_t n_cells, double *out) {
    memcpy(out, (const double *)values + first_cell, n_cells * sizeof *out);
}

static void check_small_memory(problem *made) {
    mkv_data on_demand = made->data;
    on_demand.values = nullptr;
    on_demand.read = read_cells;
    on_demand.context = (void *)made->data.values;
    assert_same_bits(made, answers_of(made, &made->data, (mkv_options){1}),
                     answers_of(made, &on_demand, (mkv_options){2, .memory = 1}));
}

static void checkpoints_and_reading_on_demand_change_no_bit(void **) {
    check_every_pair(check_small_memory);
    static const size_t sizes[] = {3, 9, 40}, lengths[][5] = {{5000}, {2000, 1900, 1500, 800, 1999}};
    for (size_t i = 0; i < N_TOPOLOGIES * COUNT(sizes); i++) {
        problem made = problem_new((recipe){sizes[i % COUNT(sizes)], (topology)(i / COUNT(sizes)), "d", 1,
                                            i % 4 ? 1 : 30, 0.05, lengths[i % 2], i % 2 ? 5 : 1, i});
        check_small_memory(&made);
        problem_free(&made);
    }
}

/* Each sequence is a part. */
static mkv_status gather(void *context, const mkv_model *model, double *total, mkv_error *error) {
    const mkv_data *data = context;
    double *part = malloc(mkv_statistics_size(model) * sizeof *part);
    mkv_status status = MKV_OK;
    for (size_t s = 0, row = 0; s < data->n_sequences && !status; row += data->lengths[s++]) {
        mkv_data own = {data->values + row * data->n_columns, data->lengths[s], data->n_columns};
        if (!(status = mkv_collect(model, &own, nullptr, part, error)))
            status = mkv_merge(model, total, part, error);
    }
    free(part);
    return status;
}

static void check_parts(problem *made) {
    mkv_data data = short_sequences(made);
    mkv_fit_options options = mkv_default_fit_options();
    options.run.context = &data;
    options.max_iterations = 9;
    mkv_model *whole, *in_parts;
    mkv_fit_report expected, found;
    assert_ok(mkv_refit(made->model, &data, &options, &whole, &expected, &error));
    assert_ok(mkv_fit_in_parts(made->model, gather, &options, &in_parts, &found, &error));
    assert_near(found.bic, expected.bic, 1e-10);
    assert_near(score_of(in_parts, &made->data, 1), score_of(whole, &made->data, 1), 1e-9);
    mkv_model_free(whole);
    mkv_model_free(in_parts);
}

static void a_fit_in_parts_is_the_fit_of_the_whole(void **) {
    check_every_pair(check_parts);
}

/* Raw squares of this covariate would keep no digit of its spread. */
static void parts_merge_at_a_large_offset(void **) {
    constexpr int N_STEPS = 600;
    static const size_t lengths[] = {100, 200, 300};
    double values[N_STEPS][2], total[64] = {};
    mkv_random random = {3};
    for (size_t t = 0; t < N_STEPS; t++) {
        double input = mkv_random_normal(&random) + (double)t / 100;
        values[t][0] = 2 * input + mkv_random_normal(&random);
        values[t][1] = 1e9 + input;
    }
    mkv_emission_spec emission = {"regression", .covariates = (const char *[]){"z"}, .n_covariates = 1,
                                  .fields = {{"intercepts", (double[]){0}},
                                             {"variances", (double[]){1}},
                                             {"coefficients", (double[]){0}}}};
    mkv_model *initial = model_of(&(mkv_model_spec){1, .start = (double[]){1}, .transitions = (double[]){1},
                                                    .emissions = &emission, .n_emissions = 1}),
              *updated, *stepped;
    mkv_data data = {*values, N_STEPS, 2, lengths, COUNT(lengths)};
    assert_true(mkv_statistics_size(initial) <= COUNT(total));
    assert_ok(gather(&data, initial, total, &error));
    assert_near(*total, score_of(initial, &data, 1), 1e-14);
    assert_ok(mkv_update(initial, total, nullptr, &updated, &error));
    assert_ok(mkv_take_steps(initial, &data, &(mkv_fit_options){.max_iterations = 1}, &stepped, &error));
    assert_near(*field_of(updated, 0, "coefficients"), *field_of(stepped, 0, "coefficients"), 1e-12);
    assert_near(*field_of(updated, 0, "coefficients"), 2, 0.03);
    assert_fails(mkv_merge(updated, total, total, &error), MKV_BAD_ARGUMENT, "this very model");
    mkv_model_free(initial);
    mkv_model_free(updated);
    mkv_model_free(stepped);
}

constexpr int MOST_RECORDS = 4096;
constexpr int RECORD_SIZE = 32;

typedef struct {
    pthread_mutex_t lock;
    uint64_t keys[MOST_RECORDS];
    double values[MOST_RECORDS][RECORD_SIZE];
    size_t count, n_recalled;
} notebook;

static bool recall(void *context, uint64_t key, double *values, size_t count) {
    notebook *book = context;
    pthread_mutex_lock(&book->lock);
    size_t i = 0;
    while (i < book->count && book->keys[i] != key)
        i++;
    bool is_found = i < book->count;
    if (is_found)
        memcpy(values, book->values[i], count * sizeof *values);
    book->n_recalled += is_found;
    pthread_mutex_unlock(&book->lock);
    return is_found;
}

static void record(void *context, uint64_t key, const double *values, size_t count) {
    notebook *book = context;
    pthread_mutex_lock(&book->lock);
    if (book->count < MOST_RECORDS && count <= RECORD_SIZE) {
        memcpy(book->values[book->count], values, count * sizeof *values);
        book->keys[book->count++] = key;
    }
    pthread_mutex_unlock(&book->lock);
}

static void a_fit_goes_on_from_its_journal_to_the_same_bits(void **) {
    static notebook book = {PTHREAD_MUTEX_INITIALIZER};
    problem made = problem_new((recipe){2, DENSE, "d", 1, 2, 0, (size_t[]){150000}, 1, 1});
    mkv_fit_options options = mkv_default_fit_options();
    options.starts = 2;
    options.max_iterations = 12;
    options.journal = &(mkv_journal){recall, record, &book};
    mkv_model *first, *second;
    assert_ok(mkv_fit(shape_of(&made), &made.data, &options, &first, nullptr, &error));
    size_t n_kept = book.count /= 2;
    book.n_recalled = 0;
    assert_ok(mkv_fit(shape_of(&made), &made.data, &options, &second, nullptr, &error));
    assert_true(n_kept > 4 && book.n_recalled >= n_kept);
    assert_memory_equal(field_of(first, 0, "means"), field_of(second, 0, "means"), 2 * sizeof(double));
    mkv_model_free(second);

    ((double *)made.data.values)[77777] += 1e-9;
    book.n_recalled = 0;
    options.max_iterations = 1;
    assert_ok(mkv_fit(shape_of(&made), &made.data, &options, &second, nullptr, &error));
    assert_int_equal(book.n_recalled, 0);
    mkv_model_free(first);
    mkv_model_free(second);
    problem_free(&made);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(checkpoints_and_reading_on_demand_change_no_bit),
        cmocka_unit_test(a_fit_in_parts_is_the_fit_of_the_whole),
        cmocka_unit_test(parts_merge_at_a_large_offset),
        cmocka_unit_test(a_fit_goes_on_from_its_journal_to_the_same_bits),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
