/* Fitting: it finds the optimum, depends on no unit, and survives awkward data. */
#include "base/sum.h"
#include "reference.h"

static mkv_fit_options few_starts() {
    mkv_fit_options options = mkv_default_fit_options();
    options.starts = 12;
    return options;
}

static mkv_model *fit_gaussian(const double *values, size_t n_rows, size_t n_columns, size_t n_states,
                               const char *covariance, mkv_fit_report *report) {
    mkv_emission_spec emission = {.family = "gaussian", .n_columns = n_columns, .covariance = covariance};
    mkv_model *model;
    assert_ok(mkv_fit(&(mkv_model_spec){.n_states = n_states, .emissions = &emission, .n_emissions = 1},
                      &(mkv_data){values, n_rows, n_columns}, nullptr, &model, report, &error));
    assert_true(isfinite(report->log_likelihood));
    return model;
}

static void a_default_fit_is_as_good_as_one_from_the_truth(void **) {
    static const char *const emissions[] = {"f", "d", "s", "t", "cp", "ccc", "pfc"};
    static const size_t lengths[] = {300, 1, 150, 250};
    for (size_t i = 0; i < COUNT(emissions); i++) {
        problem made = problem_new(
            (recipe){2 + i % 2, DENSE, emissions[i], 2, 2, i % 2 ? 0.1 : 0, lengths, COUNT(lengths), i});
        mkv_model *searched, *climbed;
        mkv_fit_report found, truth;
        double score;
        assert_ok(mkv_fit(shape_of(&made), &made.data, nullptr, &searched, &found, &error));
        assert_ok(mkv_refit(made.model, &made.data, nullptr, &climbed, &truth, &error));
        assert_true(found.converged && found.log_likelihood > truth.log_likelihood - 0.01);
        assert_ok(mkv_score(searched, &made.data, nullptr, &score, nullptr, &error));
        assert_near(score, found.log_likelihood, 1e-13);
        mkv_model_free(searched);
        mkv_model_free(climbed);
        problem_free(&made);
    }
}

static void the_order_of_sequences_does_not_change_a_search(void **) {
    constexpr int LENGTH = 40;
    constexpr int N_SEQUENCES = 3;
    constexpr int N_CELLS = 2 * LENGTH;
    static const size_t lengths[N_SEQUENCES] = {LENGTH, LENGTH, LENGTH};
    problem made = problem_new((recipe){5, DENSE, "f", 2, 1, 0.1, lengths, N_SEQUENCES, 3});
    mkv_fit_options options = mkv_default_fit_options();
    options.starts = 2;
    double *turned = doubles(&made, N_SEQUENCES * N_CELLS), first = NAN;
    for (size_t turn = 0; turn < N_SEQUENCES; turn++) {
        for (size_t cell = 0; cell < (size_t)N_SEQUENCES * N_CELLS; cell++)
            turned[cell] = made.data.values[(cell + turn * N_CELLS) % ((size_t)N_SEQUENCES * N_CELLS)];
        mkv_data data = made.data;
        data.values = turned;
        mkv_model *fitted;
        mkv_fit_report report;
        assert_ok(mkv_fit(shape_of(&made), &data, &options, &fitted, &report, &error));
        first = turn ? first : report.log_likelihood;
        assert_true(report.log_likelihood == first);
        mkv_model_free(fitted);
    }
    problem_free(&made);
}

static void sampling_and_fitting_recover_the_model(void **) {
    problem made = problem_new((recipe){2, DENSE, "fcp", 2, 3, 0.05, (size_t[]){40000}, 1, 4});
    mkv_model *fitted;
    assert_ok(mkv_refit(made.model, &made.data, nullptr, &fitted, nullptr, &error));
    for (size_t move = 0; move < 4; move++)
        assert_near(mkv_model_transition(fitted, move / 2, move % 2), made.spec.transitions[move], 0.02);
    for (size_t e = 0; e < 3; e++)
        for (size_t f = 0; f < 2 && field_size(&made.spec, e, f); f++) {
            mkv_field truth = made.spec.emissions[e].fields[f];
            assert_all_near(field_of(fitted, e, truth.name), truth.values, 2 * field_size(&made.spec, e, f),
                            0.05);
        }
    mkv_model_free(fitted);
    problem_free(&made);
}

static void the_likelihood_never_falls_and_the_cap_is_reported(void **) {
    problem made = problem_new((recipe){4, DENSE, "fc", 2, 0.5, 0.1, (size_t[]){400}, 1, 2});
    for (int accelerate = 0; accelerate <= 1; accelerate++) {
        mkv_fit_options options = mkv_default_fit_options();
        options.accelerate = accelerate;
        double before = -INFINITY;
        for (options.max_iterations = 0; options.max_iterations < 30; options.max_iterations += 3) {
            mkv_model *fitted;
            mkv_fit_report report;
            assert_ok(mkv_refit(made.model, &made.data, &options, &fitted, &report, &error));
            assert_true(report.log_likelihood > before && !report.converged);
            assert_int_equal(report.iterations, options.max_iterations);
            before = report.log_likelihood;
            mkv_model_free(fitted);
        }
    }
    problem_free(&made);
}

static void a_fit_has_the_same_bits_at_any_thread_count(void **) {
    problem made = problem_new((recipe){2, STICKY, "d", 1, 3, 0, (size_t[]){50000, 15000}, 2, 6});
    mkv_model *fitted[3];
    for (size_t i = 0; i < 3; i++) {
        mkv_fit_options options = mkv_default_fit_options();
        options.run.threads = (size_t[]){1, 2, 7}[i];
        assert_ok(mkv_fit(shape_of(&made), &made.data, &options, &fitted[i], nullptr, &error));
        assert_memory_equal(field_of(fitted[i], 0, "means"), field_of(fitted[0], 0, "means"),
                            2 * sizeof(double));
    }
    for (size_t i = 0; i < 3; i++)
        mkv_model_free(fitted[i]);
    problem_free(&made);
}

static void a_fit_depends_on_no_unit_or_offset(void **) {
    static const double scales[] = {1, 1e-40, 1e40, 1}, offsets[] = {0, 0, 0, 1e9};
    problem made = problem_new((recipe){3, DENSE, "f", 2, 2, 0, (size_t[]){300}, 1, 8});
    double *values = doubles(&made, 600), expected = 0, first_mean = 0;
    for (size_t i = 0; i < COUNT(scales); i++) {
        for (size_t cell = 0; cell < 600; cell++)
            values[cell] =
                cell % 2 ? made.data.values[cell] : made.data.values[cell] * scales[i] + offsets[i];
        mkv_fit_report report;
        mkv_model *model = fit_gaussian(values, 300, 2, 3, "full", &report);
        const double *means = field_of(model, 0, "means");
        expected = i ? expected : report.log_likelihood;
        first_mean = i ? first_mean : means[0];
        assert_near(report.log_likelihood + 300 * log(scales[i]), expected, 1e-7);
        assert_near((means[0] - offsets[i]) / scales[i], first_mean, 1e-3);
        assert_true(means[0] < means[2] && means[2] < means[4]);
        mkv_model_free(model);
    }
    problem_free(&made);
}

static void a_truly_narrow_state_is_recovered(void **) {
    static const double sds[] = {0.01, 1e-6};
    for (size_t i = 0; i < COUNT(sds); i++) {
        double values[600];
        mkv_random random = {i};
        for (size_t t = 0; t < 600; t++)
            values[t] = t / 50 % 2 ? 1000 + mkv_random_normal(&random) : sds[i] * mkv_random_normal(&random);
        mkv_fit_report report;
        mkv_model *model = fit_gaussian(values, 600, 1, 2, "diag", &report);
        assert_near(sqrt(*field_of(model, 0, "variances")) / sds[i], 1, 0.15);
        assert_true(report.collapsed_state == MKV_NOWHERE);
        mkv_model_free(model);
    }
}

static void states_that_take_turns_far_apart_keep_their_own_spread(void **) {
    double values[600];
    mkv_random random = mkv_random_stream(1, 0);
    for (size_t t = 0; t < COUNT(values); t++)
        values[t] = 1000 * (double)(t % 3) + mkv_random_normal(&random);
    mkv_fit_report report;
    mkv_model *model = fit_gaussian(values, COUNT(values), 1, 3, "diag", &report);
    assert_all_near(field_of(model, 0, "variances"), ((double[]){1, 1, 1}), 3, 0.3);
    assert_int_equal(report.collapsed_state, MKV_NOWHERE);
    mkv_model_free(model);
}

static void a_spike_on_equal_values_does_not_win(void **) {
    double values[400];
    mkv_random random = {5};
    for (size_t t = 0; t < 400; t++)
        values[t] =
            mkv_random_below(&random, 12) == 0 ? 0.5 : mkv_random_normal(&random) + (t / 40 % 2 ? 3 : 0);
    mkv_fit_report report;
    mkv_model *model = fit_gaussian(values, 400, 1, 2, "diag", &report);
    assert_all_near(field_of(model, 0, "means"), ((double[]){0, 3}), 2, 0.2);
    assert_true(report.collapsed_state == MKV_NOWHERE);
    mkv_model_free(model);
}

static void a_spike_is_held_wide_when_every_start_makes_one(void **) {
    double values[600];
    mkv_random random = {2};
    for (size_t t = 0; t < 600; t++)
        values[t] = mkv_random_below(&random, 6) == 0 ? 0.25 : mkv_random_normal(&random);
    mkv_fit_report report;
    mkv_model *model = fit_gaussian(values, 600, 1, 2, "diag", &report);
    const double *variances = field_of(model, 0, "variances");
    assert_true(fmin(variances[0], variances[1]) > 0.1 && report.collapsed_state == MKV_NOWHERE);
    mkv_model_free(model);
}

static void a_state_that_is_really_constant_is_found_and_reported(void **) {
    double values[400];
    mkv_random random = {5};
    for (size_t t = 0; t < 400; t++)
        values[t] = t / 40 % 2 ? 100 + 10 * mkv_random_normal(&random) : 0;
    mkv_fit_report report;
    mkv_model *model = fit_gaussian(values, 400, 1, 2, "diag", &report);
    assert_all_near(field_of(model, 0, "means"), ((double[]){0, 100}), 2, 0.03);
    assert_int_equal(report.collapsed_state, 0);
    mkv_model_free(model);
}

static void dry_days_and_a_stuck_sensor_are_real_states(void **) {
    for (int is_stuck = 0; is_stuck <= 1; is_stuck++) {
        double values[800];
        mkv_random random = {7};
        for (size_t t = 0; t < 800; t++)
            values[t] = (is_stuck ? t / 100 == 3 : mkv_random_below(&random, 2) == 0)
                            ? 0
                            : 1 + mkv_random_normal(&random);
        mkv_fit_report report;
        mkv_model *model = fit_gaussian(values, 800, 1, 2, "diag", &report);
        assert_all_near(field_of(model, 0, "means"), ((double[]){0, 1}), 2, 0.15);
        assert_int_equal(report.collapsed_state, 0);
        mkv_model_free(model);
    }
}

static void constant_copied_and_repeated_data_give_valid_models(void **) {
    static const char *const forms[] = {"full", "diag", "spherical", "tied"};
    double values[3 * 120];
    mkv_random random = {1};
    for (size_t t = 0; t < 120; t++) {
        values[3 * t] = values[3 * t + 2] = mkv_random_normal(&random) + (t < 60 ? 0 : 8);
        values[3 * t + 1] = nextafter(7, t % 3 ? 7 : 8);
    }
    for (size_t i = 0; i < COUNT(forms); i++) {
        mkv_fit_report report;
        mkv_model *model = fit_gaussian(values, 120, 3, 2, forms[i], &report);
        assert_all_near(field_of(model, 0, "means"), ((double[]){0, 7, 0, 8, 7, 8}), 6, 0.4);
        mkv_model_free(model);
        mkv_model_free(fit_gaussian((double[]){1, 2, 1, 2, 1, 2, 1, 2}, 4, 2, 3, forms[i], &report));
        mkv_model_free(fit_gaussian((double[]){1, 2, 5, NAN, 1, 2}, 3, 2, 3, forms[i], &report));
    }
}

static void a_state_with_no_data_keeps_its_parameters(void **) {
    mkv_emission_spec emission = {.family = "gaussian",
                                  .fields = {{"means", (double[]){0, 1e6}}, {"variances", (double[]){1, 2}}}};
    const double halves[] = {0.5, 0.5, 0.5, 0.5};
    mkv_model *fitted,
        *initial = model_of(&(mkv_model_spec){
            .n_states = 2, .start = halves, .transitions = halves, .emissions = &emission, .n_emissions = 1});
    mkv_fit_report report;
    assert_ok(
        mkv_refit(initial, &(mkv_data){(double[]){1, 2, 3, 6}, 4, 1}, nullptr, &fitted, &report, &error));
    assert_all_near(field_of(fitted, 0, "means"), ((double[]){3, 1e6}), 2, 1e-14);
    assert_all_near(field_of(fitted, 0, "variances"), ((double[]){3.5, 2}), 2, 1e-14);
    assert_int_equal(report.unused_state, 1);
    mkv_model_free(fitted);
    mkv_model_free(initial);
}

static mkv_model *refit_two(mkv_emission_spec emission, const double *values, size_t n_rows,
                            mkv_fit_options options) {
    mkv_model *fitted, *initial = model_of(&(mkv_model_spec){.n_states = 2,
                                                             .start = (double[]){0.5, 0.5},
                                                             .transitions = (double[]){0.6, 0.4, 0.4, 0.6},
                                                             .emissions = &emission,
                                                             .n_emissions = 1});
    mkv_fit_report report;
    assert_ok(mkv_refit(initial, &(mkv_data){values, n_rows, 1}, &options, &fitted, &report, &error));
    assert_true(report.converged);
    mkv_model_free(initial);
    return fitted;
}

static void what_had_vanished_comes_back_before_convergence(void **) {
    double values[2000];
    mkv_random random = {4};
    for (size_t t = 0; t < 2000; t++)
        values[t] = mkv_random_poisson(&random, t / 100 % 2 ? 6 : 0.3);
    mkv_fit_options options = mkv_default_fit_options();
    for (int accelerate = 0; accelerate <= 1; accelerate++) {
        options.accelerate = accelerate;
        mkv_model *fitted =
            refit_two((mkv_emission_spec){.family = "poisson", .fields = {{"rates", (double[]){1e-90, 5}}}},
                      values, 2000, options);
        assert_near(*field_of(fitted, 0, "rates"), 0.3, 0.05);
        mkv_model_free(fitted);
    }
}

static void a_vast_log_likelihood_does_not_pass_for_convergence(void **) {
    double values[1000];
    mkv_random random = {4};
    for (size_t t = 0; t < 1000; t++)
        values[t] = t == 150 ? 1e10 : mkv_random_normal(&random) + (double)(t / 100 % 2);
    mkv_fit_options options = mkv_default_fit_options();
    options.frozen = MKV_EMISSIONS;
    mkv_model *fitted = refit_two(
        (mkv_emission_spec){.family = "gaussian",
                            .fields = {{"means", (double[]){0, 1}}, {"variances", (double[]){1, 1}}}},
        values, 1000, options);
    assert_near(mkv_model_transition(fitted, 0, 0), 0.99, 0.01);
    mkv_model_free(fitted);
}

static void frozen_parts_and_zeros_stay(void **) {
    problem made = problem_new((recipe){8, BANDED, "d", 1, 2, 0, (size_t[]){500, 500}, 2, 3});
    for (unsigned frozen = 0; frozen < 8; frozen++) {
        mkv_fit_options options = mkv_default_fit_options();
        options.frozen = frozen;
        options.max_iterations = 100;
        mkv_model *fitted;
        mkv_fit_report report;
        assert_ok(mkv_refit(made.model, &made.data, &options, &fitted, &report, &error));
        assert_int_equal(mkv_model_start(fitted)[0] == made.spec.start[0], !!(frozen & MKV_START));
        assert_int_equal(mkv_model_transition(fitted, 0, 1) == made.spec.transitions[1],
                         !!(frozen & MKV_TRANSITIONS));
        assert_int_equal(*field_of(fitted, 0, "means") == *made.spec.emissions->fields->values,
                         !!(frozen & MKV_EMISSIONS));
        assert_true(mkv_model_transition(fitted, 0, 2) == 0);
        assert_int_equal(report.n_parameters, (frozen & MKV_START ? 0 : 7) +
                                                  (frozen & MKV_TRANSITIONS ? 0 : 14) +
                                                  (frozen & MKV_EMISSIONS ? 0 : 16));
        mkv_model_free(fitted);
    }
    problem_free(&made);
}

static void one_state_gives_the_closed_form(void **) {
    mkv_fit_report report;
    mkv_model *model = fit_gaussian((double[]){1, 2, NAN, 3, 6}, 5, 1, 1, "full", &report);
    double expected = -2 * (log(2 * M_PI * 3.5) + 1);
    assert_near(report.log_likelihood, expected, 1e-14);
    assert_near(report.aic, 4 - 2 * expected, 1e-14);
    assert_near(report.bic, 2 * log(4) - 2 * expected, 1e-14);
    mkv_model_free(model);
}

static void hopeless_fits_are_refused(void **) {
    mkv_emission_spec emission = {.family = "gaussian", .n_columns = 2};
    mkv_model_spec shape = {.n_states = 3, .emissions = &emission, .n_emissions = 1};
    mkv_fit_options options = few_starts();
    mkv_model *model;
    assert_fails(mkv_fit(&shape, &(mkv_data){(double[]){1, 2, NAN, NAN, 3, 4}, 3, 2}, &options, &model,
                         nullptr, &error),
                 MKV_BAD_DATA, "more states");
    assert_fails(mkv_fit(&shape, &(mkv_data){(double[]){1, NAN, 2, NAN, 3, NAN}, 3, 2}, &options, &model,
                         nullptr, &error),
                 MKV_BAD_DATA, "\"x2\" has no values");
    assert_fails(mkv_fit(&shape, &(mkv_data){.n_columns = 2}, &options, &model, nullptr, &error),
                 MKV_BAD_DATA, "no observations");
}

static bool count_down(void *calls_left, double) {
    return --*(int *)calls_left > 0;
}

/* These calls all fall within its pilot. */
static void a_fit_with_durations_that_is_stopped_early_gives_a_model(void **) {
    problem made = problem_new((recipe){2, DENSE, "f", 1, 3, 0, (size_t[]){300}, 1, 5});
    mkv_model_spec shape = {2, .emissions = &(mkv_emission_spec){"gaussian"}, .n_emissions = 1,
                            .durations = {"poisson"}};
    for (int n_calls = 4; n_calls < 40; n_calls += 7) {
        mkv_fit_options options = mkv_default_fit_options();
        options.run = (mkv_options){1, count_down, &(int){n_calls}};
        options.keeps_best = true;
        mkv_model *fitted;
        mkv_fit_report report;
        double score;
        assert_ok(mkv_fit(&shape, &made.data, &options, &fitted, &report, &error));
        assert_true(report.was_cut_short && !report.converged);
        assert_ok(mkv_score(fitted, &made.data, nullptr, &score, nullptr, &error));
        assert_near(report.log_likelihood, score, 1e-12);
        mkv_model_free(fitted);
    }
    problem_free(&made);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_default_fit_is_as_good_as_one_from_the_truth),
        cmocka_unit_test(the_order_of_sequences_does_not_change_a_search),
        cmocka_unit_test(sampling_and_fitting_recover_the_model),
        cmocka_unit_test(a_fit_with_durations_that_is_stopped_early_gives_a_model),
        cmocka_unit_test(the_likelihood_never_falls_and_the_cap_is_reported),
        cmocka_unit_test(a_fit_has_the_same_bits_at_any_thread_count),
        cmocka_unit_test(a_fit_depends_on_no_unit_or_offset),
        cmocka_unit_test(a_truly_narrow_state_is_recovered),
        cmocka_unit_test(states_that_take_turns_far_apart_keep_their_own_spread),
        cmocka_unit_test(a_spike_on_equal_values_does_not_win),
        cmocka_unit_test(dry_days_and_a_stuck_sensor_are_real_states),
        cmocka_unit_test(a_spike_is_held_wide_when_every_start_makes_one),
        cmocka_unit_test(a_state_that_is_really_constant_is_found_and_reported),
        cmocka_unit_test(constant_copied_and_repeated_data_give_valid_models),
        cmocka_unit_test(a_state_with_no_data_keeps_its_parameters),
        cmocka_unit_test(what_had_vanished_comes_back_before_convergence),
        cmocka_unit_test(a_vast_log_likelihood_does_not_pass_for_convergence),
        cmocka_unit_test(frozen_parts_and_zeros_stay),
        cmocka_unit_test(one_state_gives_the_closed_form),
        cmocka_unit_test(hopeless_fits_are_refused),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
