/* Mixtures, multinomials, supplied likelihoods and priors, on every instruction set. */
#include "base/special.h"
#include "base/sum.h"
#include "reference.h"

static const size_t LENGTHS[] = {900, 130, 131, 7, 120, 140, 100, 0, 90, 133};

/* A chain whose moves ignore the component left, so that it is a mixture HMM with its components
 * as states. */
static mkv_model_spec mixture_within(problem *made, size_t n_components, mkv_emission_spec *mixture) {
    size_t n_all = made->spec.n_states, n = n_all / n_components;
    double *start = doubles(made, n), *moves = doubles(made, n * n), *weights = doubles(made, n_all);
    memcpy(weights, made->spec.start, n_all * sizeof *weights);
    for (size_t k = 0; k < n; k++) {
        start[k] = mkv_total(weights + k * n_components, n_components);
        mkv_normalise(weights + k * n_components, n_components);
        memcpy(moves + k * n, made->spec.transitions + k * n_all, n * sizeof *moves);
        mkv_normalise(moves + k * n, n);
    }
    for (size_t i = 0; i < n_all * n_all; i++)
        ((double *)made->spec.transitions)[i] =
            moves[i / n_all / n_components * n + i % n_all / n_components] * weights[i % n_all];
    *mixture = *made->spec.emissions;
    mixture->family = "gaussian-mixture";
    mixture->n_components = n_components;
    mixture->fields[2] = (mkv_field){"weights", weights};
    return (mkv_model_spec){
        .n_states = n, .start = start, .transitions = moves, .emissions = mixture, .n_emissions = 1};
}

static void a_mixture_is_a_chain_over_its_components(void **) {
    for (size_t i = 0; i < 6; i++) {
        size_t n_components = 2 + i % 2;
        problem made = problem_new((recipe){2 * n_components, DENSE, (const char *[]){"f", "d", "s"}[i % 3],
                                            1 + i / 2, 2, i % 2 ? 0.1 : 0, LENGTHS, COUNT(LENGTHS), i});
        mkv_emission_spec mixture;
        mkv_model_spec spec = mixture_within(&made, n_components, &mixture);
        answers truth = by_recursion(&made);
        double *fields[2], total;
        updated_fields(&made, &truth, 0, fields);
        for (const char *const *set = instruction_sets(); *set; set++) {
            setenv("MARKOVIA_ISA", *set, 1);
            mkv_model *stepped, *model = model_of(&spec);
            assert_ok(mkv_score(model, &made.data, nullptr, &total, nullptr, &error));
            assert_near(total, mkv_total(truth.log_likelihood, COUNT(LENGTHS)), 1e-13);
            assert_ok(
                mkv_take_steps(model, &made.data, &(mkv_fit_options){.max_iterations = 1}, &stepped, &error));
            for (size_t f = 0; f < 2; f++)
                assert_all_near(field_of(stepped, 0, mixture.fields[f].name), fields[f],
                                made.spec.n_states * field_size(&made.spec, 0, f), 1e-9);
            mkv_model_free(stepped);
            mkv_model_free(model);
        }
        problem_free(&made);
    }
}

static void supplied_log_likelihoods_give_the_same_answers(void **) {
    for (size_t i = 0; i < 14; i++) {
        size_t n = 2 + i;
        problem made =
            problem_new((recipe){n, i % N_TOPOLOGIES, "cd", 1, 3, 0.1, LENGTHS, COUNT(LENGTHS), i});
        answers truth = by_recursion(&made);
        mkv_data frames = {doubles(&made, made.data.n_rows * n), made.data.n_rows, n, LENGTHS,
                           COUNT(LENGTHS)};
        assert_ok(mkv_log_densities(made.model, &made.data, (double *)frames.values, &error));
        assert_all_near(frames.values, truth.log_emission, frames.n_rows * n, 1e-12);

        mkv_model_spec spec = made.spec;
        spec.emissions = &(mkv_emission_spec){.family = "log-likelihood", .n_columns = n};
        spec.n_emissions = 1;
        mkv_model *model = model_of(&spec);
        mkv_counts counts = {doubles(&made, frames.n_rows * n), doubles(&made, n), doubles(&made, n * n)};
        double total;
        assert_ok(mkv_expect_counts(model, &frames, nullptr, &counts, &total, &error));
        assert_near(total, mkv_total(truth.log_likelihood, COUNT(LENGTHS)), 1e-12);
        assert_all_near(counts.posterior, truth.smoothed, frames.n_rows * n, 1e-10);
        assert_all_near(counts.first_states, truth.first_counts, n, 1e-10);
        assert_all_near(counts.moves, truth.move_counts, n * n, 1e-10);
        mkv_model_free(model);
        problem_free(&made);
    }
}

static void a_multinomial_matches_its_formula(void **) {
    const double probabilities[] = {0.2, 0.3, 0.5}, values[] = {1, 0, 2, 0, 0, 0, 4, NAN, 1, 300, 400, 800};
    mkv_emission_spec emission = {
        .family = "multinomial", .n_columns = 3, .fields = {{"probabilities", probabilities}}};
    double expected[4] = {log(3 * 0.2 * 0.25), 0, 0, lgamma(1501)}, found[4];
    for (size_t d = 0; d < 3; d++)
        expected[3] += values[9 + d] * log(probabilities[d]) - lgamma(values[9 + d] + 1);
    for (const char *const *set = instruction_sets(); *set; set++) {
        setenv("MARKOVIA_ISA", *set, 1);
        mkv_model *fitted, *model = model_of(&(mkv_model_spec){.n_states = 1,
                                                               .start = (double[]){1},
                                                               .transitions = (double[]){1},
                                                               .emissions = &emission,
                                                               .n_emissions = 1});
        assert_ok(mkv_log_densities(model, &(mkv_data){values, 4, 3}, found, &error));
        assert_all_near(found, expected, 4, 1e-12);
        assert_ok(mkv_refit(model, &(mkv_data){values, 4, 3}, nullptr, &fitted, nullptr, &error));
        assert_near(*field_of(fitted, 0, "probabilities"), 301.0 / 1503, 1e-15);
        assert_fails(mkv_sample(model, 1, 0, found, (size_t[1]){}, &error), MKV_BAD_MODEL, "trials");
        mkv_model_free(fitted);
        mkv_model_free(model);
    }
}

static bool check_rising(void *last, double bound) {
    assert_true(bound > *(double *)last - 1e-9);
    *(double *)last = bound;
    return true;
}

static mkv_rule rule_for(problem *made, const char *field, size_t count, double sum, double weight) {
    double *sums = doubles(made, count), *weights = doubles(made, count);
    mkv_fill(sums, count, sum);
    mkv_fill(weights, count, weight);
    return (mkv_rule){0, field, false, count, sums, weights, doubles(made, count)};
}

static void the_variational_bound_rises_even_with_gaps(void **) {
    for (size_t i = 0; i < 4; i++) {
        problem made = problem_new(
            (recipe){3, DENSE, (const char *[]){"f", "t", "d", "s"}[i], 2, 1, 0.2, LENGTHS, 3, i});
        size_t size = field_size(&made.spec, 0, 1);
        mkv_rule rules[] = {rule_for(&made, "start", 3, 0.5, 0), rule_for(&made, "transitions", 9, 0.5, 0),
                            rule_for(&made, "means", 6, 1, 2),
                            rule_for(&made, made.spec.emissions->fields[1].name, 3 * size, 1, 3)};
        for (size_t entry = 0; size == 4 && entry < 12; entry++)
            ((double *)rules[3].prior_sum)[entry] = entry % 4 % 3 == 0;
        double last = -INFINITY;
        mkv_fit_options options = {.run.context = &last,
                                   .starts = 3,
                                   .max_iterations = 40,
                                   .rules = rules,
                                   .n_rules = 4,
                                   .variational = true,
                                   .watch = check_rising};
        mkv_model *fitted;
        mkv_fit_report report;
        assert_ok(mkv_fit(shape_of(&made), &made.data, &options, &fitted, &report, &error));
        assert_true(isfinite(last) && last < report.log_likelihood);
        assert_near(*rules[0].strength, 1.5 + 3, 1e-12);
        mkv_model_free(fitted);
        rules[2].count = 5;
        assert_fails(mkv_fit(shape_of(&made), &made.data, &options, &fitted, nullptr, &error),
                     MKV_BAD_ARGUMENT, "has 5 numbers");
        problem_free(&made);
    }
}

static void a_default_mixture_fit_beats_the_plain_one(void **) {
    problem made = problem_new((recipe){4, DENSE, "t", 2, 4, 0.05, LENGTHS + 1, 2, 1});
    mkv_emission_spec emission = {.family = "gaussian-mixture", .n_columns = 2, .covariance = "tied"};
    mkv_fit_report reports[2];
    for (size_t i = 0; i < 2; i++) {
        mkv_model *fitted;
        emission.n_components = 1 + i;
        assert_ok(mkv_fit(&(mkv_model_spec){.n_states = 2, .emissions = &emission, .n_emissions = 1},
                          &made.data, nullptr, &fitted, &reports[i], &error));
        mkv_model_free(fitted);
    }
    assert_true(reports[1].bic < reports[0].bic);
    problem_free(&made);
}

static void digamma_matches_its_closed_forms(void **) {
    double harmonic = 0, euler = 0.5772156649015329;
    assert_near(mkv_digamma(0.5), -euler - 2 * M_LN2, 1e-15);
    for (int n = 1; n < 40; n++) {
        assert_near(mkv_digamma(n), harmonic - euler, 3e-15);
        harmonic += 1.0 / n;
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mixture_is_a_chain_over_its_components),
        cmocka_unit_test(supplied_log_likelihoods_give_the_same_answers),
        cmocka_unit_test(a_multinomial_matches_its_formula),
        cmocka_unit_test(the_variational_bound_rises_even_with_gaps),
        cmocka_unit_test(a_default_mixture_fit_beats_the_plain_one),
        cmocka_unit_test(digamma_matches_its_closed_forms),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
