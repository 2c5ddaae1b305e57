/* Inference at its edges, and the calls beside the main recursions. */
#include "base/sum.h"
#include "reference.h"

#include <float.h>
#include <pthread.h>

static mkv_model *two_states(const double *transitions, mkv_emission_spec emission) {
    return model_of(&(mkv_model_spec){.n_states = 2,
                                      .start = (double[]){1, 0},
                                      .transitions = transitions,
                                      .emissions = &emission,
                                      .n_emissions = 1});
}

static mkv_emission_spec symbols(const double *probabilities) {
    return (mkv_emission_spec){
        .family = "categorical", .n_symbols = 3, .fields = {{"probabilities", probabilities}}};
}

static mkv_emission_spec counts(const double *rates) {
    return (mkv_emission_spec){.family = "poisson", .fields = {{"rates", rates}}};
}

static const double MIXING[] = {0.9, 0.1, 0.2, 0.8}, ONE_WAY[] = {0.9, 0.1, 0, 1};

static void an_impossible_sequence_is_named_at_its_step(void **) {
    constexpr int LENGTH = 50000;
    constexpr int FAULT = 41234;
    static double values[3 + LENGTH], posterior[2 * (3 + LENGTH)];
    static size_t path[3 + LENGTH];
    values[3 + FAULT - 700] = 2;
    mkv_fill(values + 3 + FAULT - 699, 699, 1);
    mkv_model *model = two_states(ONE_WAY, symbols((double[]){0.5, 0.5, 0, 0, 0.5, 0.5}));
    mkv_data data = {values, 3 + LENGTH, 1, (size_t[]){3, LENGTH}, 2};
    double total, each[2];
    assert_ok(mkv_score(model, &data, nullptr, &total, each, &error));
    assert_true(total == -INFINITY && each[1] == -INFINITY);
    assert_near(each[0], log(0.5 * 0.45 * 0.45), 1e-15);
    assert_fails(mkv_decode(model, &data, nullptr, path, nullptr, &error), MKV_IMPOSSIBLE,
                 "sequence 1, step 41234");
    assert_fails(mkv_filter(model, &data, nullptr, posterior, &error), MKV_IMPOSSIBLE, "row 41237");
    assert_fails(mkv_smooth(model, &data, nullptr, posterior, &error), MKV_IMPOSSIBLE, "impossible");
    assert_fails(mkv_forecast(model, &data, nullptr, &(mkv_horizon){1}, posterior, nullptr, &error),
                 MKV_IMPOSSIBLE, "impossible");
    mkv_model *fitted;
    assert_fails(mkv_refit(model, &data, nullptr, &fitted, nullptr, &error), MKV_IMPOSSIBLE, "row 41237");
    mkv_model_free(model);
}

static void a_bad_value_is_refused_wherever_it_lies(void **) {
    static const struct {
        size_t column;
        double value;
        const char *words;
    } faults[] = {{0, -1, "not a symbol"}, {0, 5, "not a symbol"},    {0, 0.5, "not a symbol"},
                  {1, -2, "negative"},     {1, 2.5, "fractional"},    {1, 1e-300, "fractional"},
                  {1, 1e18, "too large"},  {2, INFINITY, "infinite"}, {3, -INFINITY, "infinite"},
                  {3, 1e200, "too large"}};
    problem made = problem_new((recipe){3, DENSE, "cpf", 2, 1, 0.1, (size_t[]){9000, 3, 77}, 3, 1});
    double *values = (double *)made.data.values, total;
    mkv_random random = {};
    for (size_t i = 0; i < 5 * COUNT(faults); i++) {
        size_t row = i % 3 ? mkv_random_below(&random, made.data.n_rows) : made.data.n_rows - 1 - i;
        size_t column = faults[i % COUNT(faults)].column;
        double good = values[row * 4 + column];
        values[row * 4 + column] = faults[i % COUNT(faults)].value;
        mkv_error error;
        assert_int_equal(mkv_score(made.model, &made.data, nullptr, &total, nullptr, &error), MKV_BAD_DATA);
        assert_true(error.row == row && error.column == column && isnan(total));
        assert_non_null(strstr(error.message + error.cause_at, faults[i % COUNT(faults)].words));
        values[row * 4 + column] = good;
    }
    made.data.n_columns = 3;
    assert_fails(mkv_score(made.model, &made.data, nullptr, &total, nullptr, &error), MKV_BAD_DATA,
                 "3 columns");
    made.data = (mkv_data){values, 10, 4, (size_t[]){SIZE_MAX, 11}, 2};
    assert_fails(mkv_score(made.model, &made.data, nullptr, &total, nullptr, &error), MKV_BAD_DATA,
                 "lengths");
    problem_free(&made);
}

static void no_data_scores_zero(void **) {
    mkv_model *model = two_states(MIXING, counts((double[]){1, 2}));
    double total = 1, forecast[4];
    assert_ok(mkv_score(model, &(mkv_data){.n_columns = 1}, nullptr, &total, nullptr, &error));
    assert_true(total == 0);
    assert_ok(mkv_forecast(model, &(mkv_data){.n_columns = 1}, nullptr, &(mkv_horizon){2}, forecast, nullptr,
                           &error));
    assert_all_near(forecast, ((double[]){1, 0, 0.9, 0.1}), 4, 1e-15);
    mkv_model_free(model);
}

static void ties_go_to_the_lowest_state(void **) {
    constexpr int LENGTH = 5000;
    static double values[LENGTH], uniform[20 * 20], rates[20];
    static size_t path[LENGTH];
    mkv_fill(rates, 20, 1);
    for (size_t n = 2; n <= 20; n += 3)
        for (size_t length = 9; length <= LENGTH; length += LENGTH - 9) {
            mkv_fill(uniform, n * n, 1 / (double)n);
            mkv_emission_spec emission = counts(rates);
            mkv_model *model = model_of(&(mkv_model_spec){.n_states = n,
                                                          .start = uniform,
                                                          .transitions = uniform,
                                                          .emissions = &emission,
                                                          .n_emissions = 1});
            assert_ok(mkv_decode(model, &(mkv_data){values, length, 1}, nullptr, path, nullptr, &error));
            for (size_t t = 0; t < length; t++)
                assert_int_equal(path[t], 0);
            mkv_model_free(model);
        }
}

static void a_wild_outlier_does_not_blur_later_steps(void **) {
    mkv_emission_spec emission = {.family = "gaussian",
                                  .fields = {{"means", (double[]){0, 1}}, {"variances", (double[]){1, 2}}}};
    mkv_model *model = two_states((double[]){0.5, 0.5, 0.5, 0.5}, emission);
    mkv_data data = {(double[]){0, 1e30, 0, 3, -0.5, 2}, 6, 1};
    size_t path[6];
    double posterior[12];
    assert_ok(mkv_decode(model, &data, nullptr, path, nullptr, &error));
    assert_memory_equal(path, ((size_t[]){0, 1, 0, 1, 0, 1}), sizeof path);
    assert_ok(mkv_smooth(model, &data, nullptr, posterior, &error));
    assert_near(posterior[4], 1 / (1 + exp(-0.25) / M_SQRT2), 1e-14);
    mkv_model_free(model);
}

static void a_wild_outlier_does_not_erase_earlier_steps(void **) {
    mkv_emission_spec emission = {.family = "gaussian",
                                  .fields = {{"means", (double[]){0, 5}}, {"variances", (double[]){1, 1}}}};
    mkv_model *model = two_states(ONE_WAY, emission);
    double values[154] = {}, posterior[154][2];
    size_t path[154];
    mkv_fill(values + 100, 54, 5);
    values[150] = 1e20;
    assert_ok(mkv_smooth(model, &(mkv_data){values, 154, 1}, nullptr, (double *)posterior, &error));
    assert_ok(mkv_decode(model, &(mkv_data){values, 154, 1}, nullptr, path, nullptr, &error));
    assert_near(posterior[120][1], 1, 1e-14);
    assert_true(path[99] == 0 && path[100] == 1);
    mkv_model_free(model);
}

static void the_trellis_holds_the_textbook_cells(void **) {
    for (size_t i = 0; i < 21; i++) {
        size_t n = 2 + i, length = 30;
        problem made = problem_new((recipe){n, i % N_TOPOLOGIES, "cd", 2, 10, 0.1, &length, 1, i});
        answers truth = by_recursion(&made);
        mkv_trellis_cell *cells = (mkv_trellis_cell *)doubles(&made, 4 * length * n);
        assert_ok(mkv_trellis(made.model, &made.data, cells, &error));
        for (size_t cell = 0; cell < length * n; cell++) {
            assert_near(cells[cell].log_emission, truth.log_emission[cell], 1e-12);
            if (cell >= (length - 1) * n)
                assert_near(exp(cells[cell].log_forward - *truth.log_likelihood), truth.filtered[cell],
                            1e-10);
            if (cells[cell].came_from == MKV_NOWHERE)
                continue;
            size_t from = cells[cell].came_from;
            assert_near(cells[cell].log_best,
                        cells[(cell / n - 1) * n + from].log_best +
                            log(made.spec.transitions[from * n + cell % n]) + cells[cell].log_emission,
                        1e-12);
        }
        problem_free(&made);
    }
}

static void a_forecast_is_a_filter_over_missing_steps(void **) {
    problem made = problem_new((recipe){7, BANDED, "d", 1, 1, 0, (size_t[]){9005}, 1, 3});
    mkv_fill((double *)made.data.values + 9000, 5, NAN);
    answers truth = by_recursion(&made);
    double forecast[5 * 7];
    assert_ok(mkv_forecast(made.model, &(mkv_data){made.data.values, 9000, 1}, nullptr, &(mkv_horizon){5},
                           forecast, nullptr, &error));
    assert_all_near(forecast, truth.filtered + (size_t)9000 * 7, COUNT(forecast), 1e-11);
    problem_free(&made);
}

/* A sequence with no rows begins from the start. */
static mkv_interval first_interval(double first_share, mkv_emission_spec emission) {
    mkv_model *model =
        model_of(&(mkv_model_spec){2, .start = (double[]){first_share, 1 - first_share},
                                   .transitions = MIXING, .emissions = &emission, .n_emissions = 1});
    mkv_interval found;
    double states[2];
    assert_ok(mkv_forecast(model, &(mkv_data){.n_columns = 1}, nullptr, &(mkv_horizon){1, 0.95}, states,
                           &found, &error));
    assert_fails(mkv_expect_symbols(model, MIXING, 0, states, &error), MKV_BAD_ARGUMENT, "symbols");
    mkv_model_free(model);
    return found;
}

static void intervals_match_published_quantiles(void **) {
    mkv_emission_spec normal = {.family = "gaussian",
                                .fields = {{"means", (double[]){10, 1e6}}, {"variances", (double[]){4, 1}}}};
    assert_near(first_interval(1, normal).upper, 10 + 2 * 1.959963984540054, 1e-13);
    mkv_interval found = first_interval(0.5, normal);
    assert_near(found.mean, 500005, 1e-15);
    assert_near(found.lower, 10 - 2 * 1.6448536269514722, 1e-13);
    found = first_interval(1, counts((double[]){10, 0}));
    assert_true(found.lower == 4 && found.upper == 17);
    found = first_interval(0, counts((double[]){10, 0}));
    assert_true(found.lower == 0 && found.upper == 0);
}

static void check_stationary(size_t n, const double *start, const double *transitions,
                             const double *expected) {
    double shares[4];
    mkv_emission_spec emission = counts((double[]){1, 1, 1, 1});
    mkv_model *model = model_of(&(mkv_model_spec){
        .n_states = n, .start = start, .transitions = transitions, .emissions = &emission, .n_emissions = 1});
    assert_ok(mkv_stationary(model, shares, &error));
    assert_all_near(shares, expected, n, 1e-15);
    mkv_model_free(model);
}

static void the_stationary_distribution_is_right_for_every_kind_of_chain(void **) {
    check_stationary(2, (double[]){1, 0}, MIXING, (double[]){2.0 / 3, 1.0 / 3});
    check_stationary(2, (double[]){1, 0}, ONE_WAY, (double[]){0, 1});
    check_stationary(2, (double[]){1, 0}, (double[]){0, 1, 1, 0}, (double[]){0.5, 0.5});
    check_stationary(2, (double[]){0.3, 0.7}, (double[]){1, 0, 0, 1}, (double[]){0.3, 0.7});
    check_stationary(2, (double[]){1, 0}, (double[]){1, 3e-200, 1e-200, 1}, (double[]){0.25, 0.75});
    /* A passing state that leads to an absorbing one, or to a closed pair. */
    check_stationary(4, (double[]){0, 1, 0, 0},
                     (double[]){0.5, 0, 0, 0.5, 0.1, 0.6, 0.3, 0, 0, 0, 1, 0, 1, 0, 0, 0},
                     (double[]){1.0 / 6, 0, 0.75, 1.0 / 12});

    problem made = problem_new((recipe){30, BANDED, "c", 1, 1, 0, (size_t[]){1}, 1, 1});
    double shares[30];
    assert_ok(mkv_stationary(made.model, shares, &error));
    assert_near(mkv_total(shares, 30), 1, 1e-14);
    for (size_t k = 0; k + 1 < 30; k++)
        assert_near(shares[k] * mkv_model_transition(made.model, k, k + 1) / shares[k + 1],
                    mkv_model_transition(made.model, k + 1, k), 1e-13);
    problem_free(&made);
}

static void poisson_samples_have_the_right_moments(void **) {
    constexpr int N = 40000;
    static const double rates[] = {0.3, 7, 45, 900, 1e12};
    mkv_random random = {3};
    for (size_t i = 0; i < COUNT(rates); i++) {
        double sums[3] = {};
        for (int draw = 0; draw < N; draw++) {
            double z = (mkv_random_poisson(&random, rates[i]) - rates[i]) / sqrt(rates[i]);
            for (int power = 1; power <= 3; power++)
                sums[power - 1] += pow(z, power) / N;
        }
        assert_near(sums[0], 0, 0.02);
        assert_near(sums[1], 1, 0.04);
        assert_near(sums[2], 1 / sqrt(rates[i]), 0.1);
    }
}

static bool give_up(void *calls, double done) {
    assert_true(done >= 0 && done <= 1);
    return ++*(int *)calls < 2;
}

static void progress_can_cancel(void **) {
    problem made = problem_new((recipe){4, DENSE, "d", 1, 1, 0, (size_t[]){200000}, 1, 1});
    int calls = 0;
    double total;
    mkv_fit_options options = mkv_default_fit_options();
    options.run = (mkv_options){1, give_up, &calls};
    assert_fails(mkv_score(made.model, &made.data, &options.run, &total, nullptr, &error), MKV_CANCELLED,
                 "cancelled");
    mkv_model *fitted;
    options.run.threads = 3;
    assert_fails(mkv_fit(shape_of(&made), &made.data, &options, &fitted, nullptr, &error), MKV_CANCELLED,
                 "cancelled");
    assert_null(fitted);
    problem_free(&made);
}

typedef struct {
    const problem *made;
    double total;
} scoring;

static void *score_shared(void *argument) {
    scoring *task = argument;
    mkv_score(task->made->model, &task->made->data, nullptr, &task->total, nullptr, nullptr);
    return nullptr;
}

static void threads_can_share_a_model_and_keep_their_subnormals(void **) {
    problem made = problem_new((recipe){3, DENSE, "fcp", 3, 1, 0.1, (size_t[]){5000}, 1, 1});
    scoring mine = {&made, 0}, theirs = {&made, 1};
    pthread_t other;
    assert_int_equal(pthread_create(&other, nullptr, score_shared, &theirs), 0);
    score_shared(&mine);
    pthread_join(other, nullptr);
    assert_true(mine.total == theirs.total);
    volatile double smallest = DBL_MIN;
    assert_true(smallest / 4 > 0);
    problem_free(&made);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_impossible_sequence_is_named_at_its_step),
        cmocka_unit_test(a_bad_value_is_refused_wherever_it_lies),
        cmocka_unit_test(no_data_scores_zero),
        cmocka_unit_test(ties_go_to_the_lowest_state),
        cmocka_unit_test(a_wild_outlier_does_not_blur_later_steps),
        cmocka_unit_test(a_wild_outlier_does_not_erase_earlier_steps),
        cmocka_unit_test(the_trellis_holds_the_textbook_cells),
        cmocka_unit_test(a_forecast_is_a_filter_over_missing_steps),
        cmocka_unit_test(intervals_match_published_quantiles),
        cmocka_unit_test(the_stationary_distribution_is_right_for_every_kind_of_chain),
        cmocka_unit_test(poisson_samples_have_the_right_moments),
        cmocka_unit_test(progress_can_cancel),
        cmocka_unit_test(threads_can_share_a_model_and_keep_their_subnormals),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
