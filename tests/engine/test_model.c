/* Making, checking and saving models. */
#include "reference.h"

static void check_trees_equal(const mkv_value *a, const mkv_value *b) {
    assert_true(a->kind == b->kind && a->n_items == b->n_items && a->number == b->number);
    assert_string_equal(a->key ? a->key : "", b->key ? b->key : "");
    assert_string_equal(a->text ? a->text : "", b->text ? b->text : "");
    for (size_t i = 0; i < a->n_items; i++)
        check_trees_equal(&a->items[i], &b->items[i]);
}

static void a_model_survives_its_tree_bit_for_bit(void **) {
    for (size_t i = 0; i < 28; i++) {
        size_t n = i % 2 ? 3 : 25;
        problem made =
            problem_new((recipe){n, i % N_TOPOLOGIES, "cpfdst", 1 + i % 3, 1, 0, (size_t[]){20}, 1, i});
        mkv_value tree, again;
        mkv_model *loaded;
        double before, after;
        assert_ok(mkv_model_to_tree(made.model, &tree, &error));
        assert_ok(mkv_model_from_tree(&tree, nullptr, &loaded, &error));
        assert_ok(mkv_model_to_tree(loaded, &again, &error));
        check_trees_equal(&tree, &again);
        for (size_t move = 0; move < n * n; move++)
            assert_true(mkv_model_transition(loaded, move / n, move % n) == made.spec.transitions[move]);
        assert_ok(mkv_score(made.model, &made.data, nullptr, &before, nullptr, &error));
        assert_ok(mkv_score(loaded, &made.data, nullptr, &after, nullptr, &error));
        assert_true(before == after);
        mkv_value_clear(&tree);
        mkv_value_clear(&again);
        mkv_model_free(loaded);
        problem_free(&made);
    }
}

static void check_refused(mkv_model_spec spec, const char *words) {
    mkv_model *model;
    assert_fails(mkv_model_new(&spec, nullptr, &model, &error), MKV_BAD_MODEL, words);
    assert_null(model);
}

static const double HALVES[] = {0.5, 0.5, 0.5, 0.5}, ZEROS[4];

static void check_emission_refused(mkv_emission_spec emission, const char *words) {
    check_refused(
        (mkv_model_spec){
            .n_states = 2, .start = HALVES, .transitions = HALVES, .emissions = &emission, .n_emissions = 1},
        words);
}

static mkv_emission_spec pair(const char *covariance, const char *field, const double *values) {
    return (mkv_emission_spec){.family = "gaussian",
                               .n_columns = 2,
                               .covariance = covariance,
                               .fields = {{"means", ZEROS}, {field, values}}};
}

static void a_faulty_emission_is_refused_by_name(void **) {
    check_emission_refused(pair(nullptr, "covariances", (double[]){1, 0, 0, 1, 1, 2, 2, 1}),
                           "\"s2\": the covariance is not positive definite");
    check_emission_refused(pair(nullptr, "covariances", (double[]){0.1, 0.3, 0.3, 0.9, 1, 0, 0, 1}),
                           "not positive definite");
    check_emission_refused(pair(nullptr, "covariances", (double[]){1, 0.5, 0.1, 1, 1, 0, 0, 1}),
                           "not symmetric");
    check_emission_refused(pair(nullptr, "covariances", (double[]){1, NAN, NAN, 1, 1, 0, 0, 1}), "\"s1\"");
    check_emission_refused(pair("tied", "covariances", (double[]){1, 0, 0, 1, 2, 0, 0, 1}), "tied");
    check_emission_refused(pair("spherical", "variances", (double[]){1, 1, 1, 2}), "spherical");
    check_emission_refused(pair(nullptr, "variances", (double[]){1, 1, 0, 1}), "zero or negative");
    check_emission_refused(pair("full", "variances", HALVES), "unknown key \"variances\"");
    check_emission_refused(pair(nullptr, nullptr, nullptr), "needs \"covariances\"");
    check_emission_refused((mkv_emission_spec){.family = "poisson", .fields = {{"rates", (double[]){1, -1}}}},
                           "negative");
    check_emission_refused((mkv_emission_spec){.family = "poisson", .n_columns = 2}, "one column");
    check_emission_refused((mkv_emission_spec){.family = "cauchy"}, "not a family");
    check_emission_refused((mkv_emission_spec){.family = "categorical"}, "needs \"symbols\"");
}

static void a_faulty_chain_is_refused_by_name(void **) {
    mkv_emission_spec emission = pair(nullptr, "variances", HALVES);
    const mkv_model_spec good = {
        .n_states = 2, .start = HALVES, .transitions = HALVES, .emissions = &emission, .n_emissions = 1};
    mkv_model_spec spec = good;
    spec.transitions = (double[]){0.5, 0.5, 0.5, 0.4};
    check_refused(spec, "state \"s2\": the probabilities sum to 0.9");
    spec.transitions = (double[]){0.5, 0.5, NAN, 1};
    check_refused(spec, "not a number");
    spec.transitions = nullptr;
    check_refused(spec, "needs \"transitions\"");
    spec.n_moves = 2;
    spec.moves = (mkv_move[]){{0, 1, 1}, {1, 2, 1}};
    check_refused(spec, "outside the model");
    spec.moves = (mkv_move[]){{0, 1, 0.5}, {0, 1, 0.5}};
    check_refused(spec, "listed twice");
    spec = good;
    spec.states = (const char *[]){"a", "a"};
    check_refused(spec, "named twice");
    spec.n_states = 1000000000;
    check_refused(spec, "from 1 to");
}

static void count_notes(void *count, const char *note) {
    *(int *)count += strstr(note, "rescaled") != nullptr;
}

static void typed_thirds_are_rescaled_with_a_note(void **) {
    mkv_emission_spec emission = {.family = "categorical",
                                  .n_symbols = 3,
                                  .fields = {{"probabilities", (double[]){0.333, 0.333, 0.333}}}};
    mkv_model_spec spec = {.n_states = 1,
                           .start = (double[]){1},
                           .transitions = (double[]){1},
                           .emissions = &emission,
                           .n_emissions = 1};
    int n_notes = 0;
    mkv_model *model;
    assert_ok(mkv_model_new(&spec, &(mkv_notes){count_notes, &n_notes}, &model, &error));
    assert_int_equal(n_notes, 1);
    assert_near(*field_of(model, 0, "probabilities"), 1.0 / 3, 1e-16);
    mkv_model_free(model);
}

static void a_vast_sparse_model_costs_only_its_moves(void **) {
    constexpr int N = 100000;
    constexpr int LENGTH = 20;
    static mkv_move moves[N];
    static double start[N] = {1}, rates[N];
    for (size_t k = 0; k < N; k++) {
        moves[N - 1 - k] = (mkv_move){k, (k + 7) % N, 1};
        rates[k] = 1 + (double)k;
    }
    mkv_emission_spec emission = {.family = "poisson", .fields = {{"rates", rates}}};
    mkv_model *model = model_of(&(mkv_model_spec){.n_states = N,
                                                  .start = start,
                                                  .moves = moves,
                                                  .n_moves = N,
                                                  .emissions = &emission,
                                                  .n_emissions = 1});
    double values[LENGTH] = {}, total;
    size_t path[LENGTH];
    assert_ok(mkv_score(model, &(mkv_data){values, LENGTH, 1}, nullptr, &total, nullptr, &error));
    assert_near(total, -(LENGTH + 3.5 * LENGTH * (LENGTH - 1)), 1e-14);
    assert_ok(mkv_decode(model, &(mkv_data){values, LENGTH, 1}, nullptr, path, nullptr, &error));
    assert_int_equal(path[LENGTH - 1], 7 * (LENGTH - 1));
    mkv_model_free(model);
}

static void an_unknown_instruction_set_is_an_error(void **) {
    mkv_model *model;
    setenv("MARKOVIA_ISA", "mmx", 1);
    assert_fails(mkv_model_new(&(mkv_model_spec){}, nullptr, &model, &error), MKV_BAD_ARGUMENT,
                 "MARKOVIA_ISA");
    unsetenv("MARKOVIA_ISA");
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_model_survives_its_tree_bit_for_bit),
        cmocka_unit_test(a_faulty_emission_is_refused_by_name),
        cmocka_unit_test(a_faulty_chain_is_refused_by_name),
        cmocka_unit_test(typed_thirds_are_rescaled_with_a_note),
        cmocka_unit_test(a_vast_sparse_model_costs_only_its_moves),
        cmocka_unit_test(an_unknown_instruction_set_is_an_error),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
