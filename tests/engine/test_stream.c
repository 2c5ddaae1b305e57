/* A stream gives what the calls on whole sequences give, however its rows arrive. */
#include "base/sum.h"
#include "pairs.h"

constexpr int LAG = 5;
constexpr int N_AHEAD = 3;

static mkv_stream *stream_of(const mkv_model *model, mkv_stream_options options) {
    mkv_stream *stream;
    assert_ok(mkv_stream_new(model, &options, &stream, &error));
    return stream;
}

static mkv_data rows_of(const mkv_data *data, size_t first, size_t count) {
    return (mkv_data){data->values + first * data->n_columns, count, data->n_columns,
                      .labels = data->labels ? data->labels + first : nullptr};
}

static void assert_same(const double *found, const double *expected, size_t count, double tolerance) {
    for (size_t i = 0; i < count; i++)
        if (!isnan(found[i]) || !isnan(expected[i]))
            assert_near(found[i], expected[i], tolerance);
}

/* Into a new stream, which replaces the old. */
static mkv_stream *resumed(mkv_stream *stream, const mkv_model *model, mkv_stream_options options) {
    size_t size = mkv_stream_save(stream, nullptr, 0);
    char *bytes = malloc(size);
    assert_int_equal(mkv_stream_save(stream, bytes, size), size);
    mkv_stream_free(stream);
    stream = stream_of(model, options);
    assert_ok(mkv_stream_restore(stream, bytes, size, &error));
    free(bytes);
    return stream;
}

/* Ties may be broken otherwise, so paths are compared by their probability. */
static void assert_best(const mkv_model *model, mkv_data data, size_t *path) {
    double best;
    size_t *own = malloc(data.n_rows * sizeof *own);
    assert_ok(mkv_decode(model, &data, nullptr, own, &best, &error));
    data.labels = path;
    if (memcmp(own, path, data.n_rows * sizeof *own) != 0)
        assert_near(score_of(model, &data, 1), best, 1e-12);
    free(own);
}

/* Single rows and blocks of any length, with a save now and then. */
static void check_against_batch(problem *made, mkv_data data) {
    size_t n = mkv_model_n_states(made->model), n_taken = 0;
    double *expected = doubles(made, data.n_rows * n), *beliefs = doubles(made, data.n_rows * n);
    size_t *path = mkv_arena_take(&made->arena, data.n_rows, sizeof *path);
    mkv_stream_options options = {.decodes = true};
    mkv_stream *stream = stream_of(made->model, options);
    mkv_random random = {5};
    for (size_t row = 0, count; row < data.n_rows; row += count) {
        count = mkv_smaller(mkv_random_below(&random, 4) ? 1 : 1 + mkv_random_below(&random, 700),
                            data.n_rows - row);
        mkv_data block = rows_of(&data, row, count);
        assert_ok(mkv_stream_push_rows(stream, &block, &(mkv_stream_results){beliefs + row * n}, &error));
        n_taken += mkv_stream_take_path(stream, path + n_taken, mkv_random_below(&random, 500));
        stream = mkv_random_below(&random, 8) ? stream : resumed(stream, made->model, options);
    }
    assert_ok(mkv_stream_end(stream, &error));
    assert_int_equal(n_taken + mkv_stream_take_path(stream, path + n_taken, SIZE_MAX), data.n_rows);
    assert_ok(mkv_filter(made->model, &data, nullptr, expected, &error));
    assert_same(beliefs, expected, data.n_rows * n, 1e-12);
    assert_near(mkv_stream_log_likelihood(stream), score_of(made->model, &data, 1), 1e-13);
    assert_best(made->model, data, path);
    mkv_stream_free(stream);
}

static void check_long_sequence(problem *made) {
    check_against_batch(made, rows_of(&made->data, 400, 3000));
}

static void every_kind_of_model_streams_as_it_batches(void **) {
    check_every_pair(check_long_sequence);
}

/* Far-apart states, zeros and bands send it into wide arithmetic and back. */
static void every_topology_streams_as_it_batches(void **) {
    static const size_t sizes[] = {1, 3, 9, 40};
    for (const char *const *set = instruction_sets(); *set; set++)
        for (size_t i = 0; i < N_TOPOLOGIES * COUNT(sizes); i++) {
            setenv("MARKOVIA_ISA", *set, 1);
            problem made =
                problem_new((recipe){sizes[i % COUNT(sizes)], (topology)(i / COUNT(sizes)), i % 3 ? "d" : "c",
                                     2, i % 2 ? 30 : 1, 0.05, (size_t[]){2500}, 1, i});
            for (size_t row = 0; row < made.data.n_rows; row++)
                made.true_states[row] = row % 97 == 50 ? made.true_states[row] : MKV_NOWHERE;
            made.data.labels = i % 5 == 0 ? made.true_states : nullptr;
            check_against_batch(&made, made.data);
            problem_free(&made);
        }
    unsetenv("MARKOVIA_ISA");
}

static void check_forecast(problem *made, const mkv_stream *stream, const mkv_data *head) {
    double future[2 * N_AHEAD] = {0.5, 0.5, 0.1, 0.1, -1, -1}, states[2][N_AHEAD * N_STATES];
    mkv_interval intervals[2][2];
    mkv_horizon horizon = {N_AHEAD, 0.9, future}, next = {1, 0.9, future};
    assert_ok(mkv_stream_forecast(stream, &horizon, states[0], nullptr, &error));
    assert_ok(mkv_forecast(made->model, head, nullptr, &horizon, states[1], nullptr, &error));
    assert_same(states[0], states[1], (size_t)N_AHEAD * N_STATES, 1e-12);
    if (mkv_forecast(made->model, head, nullptr, &next, states[1], intervals[1], nullptr) != MKV_OK)
        return;
    assert_ok(mkv_stream_forecast(stream, &next, states[0], intervals[0], &error));
    assert_same(&intervals[0]->mean, &intervals[1]->mean, 3, 1e-9);
}

static void check_each_step(problem *made) {
    constexpr int N_STEPS = 60;
    mkv_data all = rows_of(&made->data, 0, N_STEPS);
    double scores[N_STEPS], expected[N_STEPS * N_STATES], window[(LAG + 1) * N_STATES];
    assert_ok(mkv_predict_each(made->model, &all, nullptr, &(mkv_surprises){scores}, &error));
    mkv_stream *stream = stream_of(made->model, (mkv_stream_options){LAG});
    for (size_t t = 0; t < N_STEPS; t++) {
        mkv_data head = rows_of(&all, 0, t + 1);
        assert_ok(mkv_stream_push(stream, all.values + t * all.n_columns, &error));
        if (t % 7 == 3)
            check_forecast(made, stream, &head);
        if (made->spec.has_end && t + 1 < N_STEPS)
            continue;
        if (made->spec.has_end)
            assert_ok(mkv_stream_end(stream, &error));
        else
            assert_same(&(double){-mkv_stream_surprise(stream)}, scores + t, 1, 1e-11);
        size_t n_shown = mkv_smaller(t + 1, LAG + 1);
        mkv_stream_smooth(stream, window);
        assert_ok(mkv_smooth(made->model, &head, nullptr, expected, &error));
        assert_same(window + (LAG + 1 - n_shown) * N_STATES, expected + (t + 1 - n_shown) * N_STATES,
                    n_shown * N_STATES, 1e-11);
        assert_true(n_shown > LAG || isnan(*window));
    }
    mkv_stream_free(stream);
}

static void surprises_smoothing_and_forecasts_are_those_of_the_rows_so_far(void **) {
    check_every_pair(check_each_step);
}

static void a_long_lag_survives_slides_and_saves(void **) {
    constexpr int N_STEPS = 9000;
    constexpr int LONG_LAG = 3000;
    constexpr int N = 3;
    problem made = problem_new((recipe){N, STICKY, "d", 1, 0.1, 0, (size_t[]){N_STEPS}, 1, 1});
    mkv_stream_options options = {LONG_LAG};
    mkv_stream *stream = stream_of(made.model, options);
    double *window = doubles(&made, (size_t)(LONG_LAG + 1) * N),
           *expected = doubles(&made, (size_t)N_STEPS * N);
    assert_ok(mkv_stream_push_rows(stream, &made.data, nullptr, &error));
    mkv_stream_smooth(stream = resumed(stream, made.model, options), window);
    assert_ok(mkv_smooth(made.model, &made.data, nullptr, expected, &error));
    assert_same(window, expected + (size_t)(N_STEPS - LONG_LAG - 1) * N, (size_t)(LONG_LAG + 1) * N, 1e-11);
    mkv_stream_free(stream);
    problem_free(&made);
}

/* The survivors are read off the trellis, which keeps every pointer. */
static size_t count_agreed(const mkv_trellis_cell *cells, size_t n_states, size_t n_steps) {
    unsigned alive = 0;
    for (size_t k = 0; k < n_states; k++)
        alive |= (unsigned)(cells[(n_steps - 1) * n_states + k].log_best > -INFINITY) << k;
    for (; n_steps > 0 && (alive & (alive - 1)); n_steps--) {
        unsigned earlier = 0;
        for (size_t k = 0; n_steps > 1 && k < n_states; k++)
            earlier |= alive >> k & 1 ? 1U << cells[(n_steps - 1) * n_states + k].came_from : 0;
        alive = earlier;
    }
    return n_steps;
}

static void a_state_is_settled_as_soon_as_all_paths_agree(void **) {
    constexpr int N_STEPS = 400;
    constexpr int N = 5;
    static mkv_trellis_cell cells[N_STEPS * N];
    for (topology moves = DENSE; moves < N_TOPOLOGIES; moves++) {
        problem made = problem_new((recipe){N, moves, "d", 1, 1, 0, (size_t[]){N_STEPS}, 1, moves});
        assert_ok(mkv_trellis(made.model, &made.data, cells, &error));
        mkv_stream *stream = stream_of(made.model, (mkv_stream_options){.decodes = true});
        for (size_t t = 0, count; t < N_STEPS; t += count) {
            mkv_data block = rows_of(&made.data, t, count = t % 50 == 10 ? 9 : 1);
            assert_ok(mkv_stream_push_rows(stream, &block, nullptr, &error));
            assert_int_equal(mkv_stream_n_settled(stream), count_agreed(cells, N, t + count));
        }
        mkv_stream_free(stream);
        problem_free(&made);
    }
}

static void check_delay(problem *made) {
    constexpr int N_STEPS = 150;
    constexpr int DELAY = 4;
    mkv_stream *stream = stream_of(made->model, (mkv_stream_options){.decodes = true, true, DELAY});
    size_t n_taken = 0, found[N_STEPS], best[N_STEPS];
    for (size_t t = 0; t < N_STEPS && !made->spec.has_end; t++) {
        mkv_data head = rows_of(&made->data, 0, t + 1);
        assert_ok(mkv_stream_push(stream, head.values + t * head.n_columns, &error));
        size_t count = mkv_stream_take_path(stream, found, N_STEPS);
        assert_ok(mkv_decode(made->model, &head, nullptr, best, nullptr, &error));
        assert_memory_equal(found, best + n_taken, count * sizeof *found);
        assert_true((n_taken += count) + DELAY > t);
    }
    mkv_stream_free(stream);
}

static void a_bound_on_delay_takes_the_best_path_so_far(void **) {
    check_every_pair(check_delay);
}

static void check_agreement(problem *made) {
    mkv_stream *stream = stream_of(made->model, (mkv_stream_options){.decodes = true});
    for (size_t t = 0; made->spec.durations.family && t < 1000; t++)
        assert_ok(mkv_stream_push(stream, made->data.values + t * made->data.n_columns, &error));
    assert_true(!made->spec.durations.family || mkv_stream_n_settled(stream) > 700);
    mkv_stream_free(stream);
}

static void paths_with_durations_agree_too(void **) {
    check_every_pair(check_agreement);
}

static void a_row_that_is_refused_changes_nothing(void **) {
    mkv_emission_spec emission = {"categorical", .n_symbols = 3,
                                  .fields = {{"probabilities", (double[]){0.4, 0.6, 0, 0.9, 0.1, 0}}}};
    mkv_model *model = model_of(&(mkv_model_spec){2, .start = (double[]){0.5, 0.5},
                                                  .transitions = (double[]){0.9, 0.1, 0.2, 0.8},
                                                  .emissions = &emission, .n_emissions = 1});
    mkv_stream *stream = stream_of(model, (mkv_stream_options){.decodes = true});
    mkv_error error;
    assert_int_equal(
        mkv_stream_push_rows(stream, &(mkv_data){(double[]){0, 1, 1, 2, 0, 0}, 6, 1}, nullptr, &error),
        MKV_IMPOSSIBLE);
    assert_int_equal(error.row, 3);
    assert_int_equal(mkv_stream_push_rows(stream, &(mkv_data){(double[]){0, 7, 1, 1}, 4, 1}, nullptr, &error),
                     MKV_BAD_DATA);
    assert_non_null(strstr(error.message, "row 1 (counting from 0): column \"x1\": 7 is not a symbol"));
    assert_int_equal(mkv_stream_push(stream, &(double){2}, nullptr), MKV_IMPOSSIBLE);
    assert_int_equal(mkv_stream_push(stream, &(double){0.5}, nullptr), MKV_BAD_DATA);
    assert_int_equal(mkv_stream_push(stream, &(double){1}, nullptr), MKV_OK);
    assert_near(mkv_stream_log_likelihood(stream),
                score_of(model, &(mkv_data){(double[]){0, 1, 1, 0, 1}, 5, 1}, 1), 1e-14);
    mkv_stream_free(stream);
    mkv_model_free(model);
}

static void a_saved_state_fits_only_its_own_stream(void **) {
    problem made = problem_new((recipe){2, DENSE, "c", .seed = 1}),
            other = problem_new((recipe){2, DENSE, "c", .seed = 2});
    mkv_stream *streams[] = {stream_of(made.model, (mkv_stream_options){}),
                             stream_of(other.model, (mkv_stream_options){}),
                             stream_of(made.model, (mkv_stream_options){LAG})};
    char bytes[1024];
    size_t size = mkv_stream_save(streams[0], bytes, sizeof bytes);
    assert_fails(mkv_stream_restore(streams[1], bytes, size, &error), MKV_BAD_DATA, "another model");
    assert_fails(mkv_stream_restore(streams[2], bytes, size, &error), MKV_BAD_DATA, "other options");
    for (size_t i = 0; i < size; i++) {
        assert_fails(mkv_stream_restore(streams[0], bytes, i, &error), MKV_BAD_DATA, "damaged");
        bytes[i] ^= 4;
        assert_fails(mkv_stream_restore(streams[0], bytes, size, &error), MKV_BAD_DATA, "damaged");
        bytes[i] ^= 4;
    }
    for (size_t i = 0; i < 3; i++)
        mkv_stream_free(streams[i]);
    problem_free(&made);
    problem_free(&other);
}

static mkv_model *learnt_from(const mkv_model *initial, const mkv_data *data, size_t block_length,
                              bool saves) {
    mkv_stream_options options = {.learns = true};
    mkv_stream *stream = stream_of(initial, options);
    for (size_t row = 0; row < data->n_rows; row += block_length) {
        mkv_data block = rows_of(data, row, mkv_smaller(block_length, data->n_rows - row));
        assert_ok(mkv_stream_push_rows(stream, &block, nullptr, &error));
        stream = saves ? resumed(stream, initial, options) : stream;
    }
    mkv_model *learnt;
    assert_ok(mkv_stream_model(stream, &learnt, &error));
    mkv_stream_free(stream);
    return learnt;
}

/* The initial model was fitted to a few hundred rows, and only halfway. */
static void check_learning(problem *made) {
    mkv_data data = rows_of(&made->data, 400, 12000);
    if (made->spec.has_end || made->spec.topology == MKV_LEFT_TO_RIGHT)
        return;
    mkv_fit_options options = mkv_default_fit_options();
    options.max_iterations = 6;
    mkv_model *online = learnt_from(made->model, &data, 5000, false),
              *again = learnt_from(made->model, &data, 2999, true), *batch;
    assert_ok(mkv_refit(made->model, &data, &options, &batch, nullptr, &error));
    assert_near(score_of(again, &data, 1), score_of(online, &data, 1), 1e-9);
    assert_true(score_of(online, &data, 1) > score_of(batch, &data, 1) - 0.002 * (double)data.n_rows);
    assert_true(score_of(online, &data, 1) > score_of(made->model, &data, 1));
    mkv_model_free(online);
    mkv_model_free(again);
    mkv_model_free(batch);
}

static void online_em_comes_near_the_batch_fit(void **) {
    check_every_pair(check_learning);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_model_streams_as_it_batches),
        cmocka_unit_test(every_topology_streams_as_it_batches),
        cmocka_unit_test(surprises_smoothing_and_forecasts_are_those_of_the_rows_so_far),
        cmocka_unit_test(a_long_lag_survives_slides_and_saves),
        cmocka_unit_test(a_state_is_settled_as_soon_as_all_paths_agree),
        cmocka_unit_test(a_bound_on_delay_takes_the_best_path_so_far),
        cmocka_unit_test(paths_with_durations_agree_too),
        cmocka_unit_test(a_row_that_is_refused_changes_nothing),
        cmocka_unit_test(a_saved_state_fits_only_its_own_stream),
        cmocka_unit_test(online_em_comes_near_the_batch_fit),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
