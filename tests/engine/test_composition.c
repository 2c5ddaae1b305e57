/* Every family on every kind of chain. The Python tests judge each alone against SciPy and enumeration. */
#include "base/sum.h"
#include "pairs.h"

constexpr int N_AHEAD = 3;

static mkv_model *reloaded(const mkv_model *model) {
    mkv_value tree = {};
    mkv_model *copy;
    assert_ok(mkv_model_to_tree(model, &tree, &error));
    assert_ok(mkv_model_sketch_from_tree(&tree, (const mkv_custom_family *[]){&RAYLEIGH}, 1, nullptr, &copy,
                                         &error));
    mkv_value_clear(&tree);
    return copy;
}

static void check_machines(problem *made) {
    double total = score_of(made->model, &made->data, 1);
    assert_true(isfinite(total));
    mkv_model *copy = reloaded(made->model);
    assert_true(score_of(copy, &made->data, 3) == total);
    mkv_model_free(copy);
    for (const char *const *set = instruction_sets(); *set; set++) {
        setenv("MARKOVIA_ISA", *set, 1);
        copy = reloaded(made->model);
        assert_near(score_of(copy, &made->data, 1), total, 1e-12);
        mkv_model_free(copy);
    }
    unsetenv("MARKOVIA_ISA");
}

static void saving_threads_and_instruction_sets_change_nothing(void **) {
    check_every_pair(check_machines);
}

static void check_routes(problem *made) {
    mkv_data data = short_sequences(made);
    size_t *paths = mkv_arena_take(&made->arena, 2 * data.n_rows, sizeof *paths);
    double decoded[COUNT(LENGTHS)], ranked[2 * COUNT(LENGTHS)], total = 0;
    assert_ok(mkv_decode(made->model, &data, nullptr, paths, decoded, &error));
    assert_ok(mkv_best_paths(made->model, &data, nullptr, 2, paths, ranked, &error));
    for (size_t s = 0; s < data.n_sequences; s++)
        assert_near(ranked[2 * s], decoded[s], 1e-12);

    mkv_surprises each = {doubles(made, data.n_rows), nullptr, doubles(made, data.n_rows * data.n_columns)};
    assert_ok(mkv_predict_each(made->model, &data, nullptr, &each, &error));
    for (size_t t = 0; t < data.n_rows; t++)
        total += isnan(each.log_scores[t]) ? 0 : each.log_scores[t];
    assert_near(total, score_of(made->model, &data, 1), 1e-12);

    assert_ok(mkv_draw_paths(made->model, &data, nullptr, 1, 3, paths, &error));
    data.labels = paths;
    double drawn = score_of(made->model, &data, 1);
    assert_true(isfinite(drawn) && drawn <= mkv_total(decoded, data.n_sequences) + 1e-9);
}

static void separate_recursions_agree(void **) {
    check_every_pair(check_routes);
}

static bool rises(void *last, double log_likelihood) {
    assert_true(log_likelihood >= *(double *)last - 1e-8);
    *(double *)last = log_likelihood;
    return true;
}

static void check_climb(problem *made) {
    mkv_data data = short_sequences(made);
    double last = -INFINITY;
    mkv_model *stepped;
    mkv_fit_options options = {.run.context = &last, .max_iterations = 8, .watch = rises};
    assert_ok(mkv_take_steps(made->model, &data, &options, &stepped, &error));
    assert_true(score_of(stepped, &data, 1) > score_of(made->model, &data, 1) - 1e-8);
    mkv_parameters found;
    options = mkv_default_fit_options();
    assert_ok(mkv_standard_errors(stepped, &data, &options, 0.9, &found, &error));
    for (const mkv_parameter *each = found.items; each < found.items + found.count; each++)
        assert_true(each->standing != MKV_ESTIMATED ||
                    (each->lower < each->value && each->value < each->upper));
    mkv_parameters_clear(&found);
    mkv_model_free(stepped);
}

static void plain_steps_never_lower_the_likelihood(void **) {
    check_every_pair(check_climb);
}

static void check_future(problem *made) {
    mkv_data data = {made->data.values, LENGTHS[0], made->data.n_columns};
    size_t width = data.n_columns, states[20];
    double *values = doubles(made, COUNT(states) * width), ahead[N_AHEAD][N_STATES];
    for (size_t i = 0; i < COUNT(states) * width; i++)
        values[i] = i % width ? 0.5 : NAN;
    mkv_interval intervals[2 * N_AHEAD];
    assert_ok(mkv_forecast(made->model, &data, nullptr, &(mkv_horizon){N_AHEAD, 0.9, values}, ahead[0],
                           intervals, &error));
    for (size_t step = 0; step < N_AHEAD; step++) {
        assert_near(mkv_total(ahead[step], N_STATES), 1, 1e-12);
        assert_true(intervals[step * width].lower <= intervals[step * width].upper);
    }
    assert_ok(mkv_sample_given(made->model, COUNT(states), 1, values, states, &error));
    data = (mkv_data){values, mkv_model_n_lags(made->model), width};
    while (data.n_rows < COUNT(states) && states[data.n_rows] != MKV_NOWHERE)
        data.n_rows++;
    assert_true(made->spec.has_end || isfinite(score_of(made->model, &data, 1)));
}

static void forecasts_and_samples_are_possible(void **) {
    check_every_pair(check_future);
}

static void a_family_of_callbacks_is_recovered_from_its_samples(void **) {
    double scales[] = {1, 5};
    mkv_emission_spec emission = {.custom = &RAYLEIGH, .fields = {{"scales", scales}}};
    problem made = {.spec = {.n_states = N_STATES,
                             .start = (double[]){0.5, 0.5},
                             .transitions = (double[]){0.95, 0.05, 0.1, 0.9},
                             .emissions = &emission,
                             .n_emissions = 1}};
    made.model = model_of(&made.spec);
    made.data = (mkv_data){doubles(&made, N_ROWS / 4), N_ROWS / 4, 1};
    size_t *states = mkv_arena_take(&made.arena, N_ROWS, sizeof *states);
    assert_ok(mkv_sample(made.model, made.data.n_rows, 2, (double *)made.data.values, states, &error));

    mkv_model *fitted;
    mkv_fit_options options = mkv_default_fit_options();
    options.starts = 4;
    emission.fields[0] = (mkv_field){};
    assert_ok(mkv_fit(&(mkv_model_spec){.n_states = N_STATES, .emissions = &emission, .n_emissions = 1},
                      &made.data, &options, &fitted, nullptr, &error));
    assert_all_near(field_of(fitted, 0, "scales"), scales, N_STATES, 0.05);
    mkv_model_free(fitted);
    problem_free(&made);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(saving_threads_and_instruction_sets_change_nothing),
        cmocka_unit_test(separate_recursions_agree),
        cmocka_unit_test(plain_steps_never_lower_the_likelihood),
        cmocka_unit_test(forecasts_and_samples_are_possible),
        cmocka_unit_test(a_family_of_callbacks_is_recovered_from_its_samples),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
