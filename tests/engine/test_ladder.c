/* Enumerated paths check the reference; the reference checks every instruction set, layout and
 * thread count. */
#include "base/sum.h"
#include "reference.h"

static const char *const EMISSIONS[] = {"c", "f", "p", "d", "cpf", "s", "t", "cc"};

static void the_reference_matches_enumeration(void **) {
    for (size_t i = 0; i < 200; i++) {
        size_t length = 1 + i % 5, n = 1 + i / 5 % 4;
        problem made = problem_new((recipe){n, i % N_TOPOLOGIES, EMISSIONS[i % COUNT(EMISSIONS)], 1 + i % 3,
                                            i % 4 ? 1 : 30, 0.15, &length, 1, i});
        answers truth = by_enumeration(&made), found = by_recursion(&made);
        assert_near(*found.log_likelihood, *truth.log_likelihood, 1e-13);
        assert_near(*found.best_log_probability, *truth.best_log_probability, 1e-13);
        assert_all_near(found.filtered, truth.filtered, length * n, 1e-12);
        assert_all_near(found.smoothed, truth.smoothed, length * n, 1e-12);
        assert_all_near(found.first_counts, truth.first_counts, n, 1e-12);
        assert_all_near(found.move_counts, truth.move_counts, n * n, 1e-12);
        problem_free(&made);
    }
}

typedef struct {
    double total, *each, *filtered, *smoothed, *best;
    size_t *path;
    mkv_model *stepped; /* after one EM step */
} results;

static results run_engine(problem *made, const mkv_model *model, size_t threads) {
    size_t n_cells = made->data.n_rows * made->spec.n_states, n_sequences = made->data.n_sequences;
    results found = {0,
                     doubles(made, n_sequences),
                     doubles(made, n_cells),
                     doubles(made, n_cells),
                     doubles(made, n_sequences),
                     (size_t *)doubles(made, made->data.n_rows),
                     nullptr};
    mkv_fit_options options = {.run.threads = threads, .max_iterations = 1};
    assert_ok(mkv_score(model, &made->data, &options.run, &found.total, found.each, &error));
    assert_ok(mkv_filter(model, &made->data, &options.run, found.filtered, &error));
    assert_ok(mkv_smooth(model, &made->data, &options.run, found.smoothed, &error));
    assert_ok(mkv_decode(model, &made->data, &options.run, found.path, found.best, &error));
    if (made->data.n_rows >= 100)
        assert_ok(mkv_refit(model, &made->data, &options, &found.stepped, nullptr, &error));
    return found;
}

static void check_inference(const problem *made, const results *found, const answers *truth) {
    size_t n_cells = made->data.n_rows * made->spec.n_states, n_sequences = made->data.n_sequences;
    assert_near(found->total, mkv_total(truth->log_likelihood, n_sequences), 1e-12);
    assert_all_near(found->each, truth->log_likelihood, n_sequences, 1e-12);
    assert_all_near(found->best, truth->best_log_probability, n_sequences, 1e-12);
    assert_all_near(found->filtered, truth->filtered, n_cells, 1e-10);
    assert_all_near(found->smoothed, truth->smoothed, n_cells, 1e-10);
    for (size_t s = 0, row = 0; s < n_sequences; row += made->data.lengths[s++])
        assert_near(path_log_probability(made, truth, found->path + row, row, made->data.lengths[s]),
                    truth->best_log_probability[s], 1e-13);
}

/* States with little data are left out: there the floors apply, which the textbook step has not. */
static void check_em_step(problem *made, const mkv_model *stepped, const answers *truth) {
    size_t n = made->spec.n_states;
    for (size_t k = 0; k < n; k++) {
        double leaving = mkv_total(truth->move_counts + k * n, n);
        assert_near(mkv_model_start(stepped)[k], truth->first_counts[k] / mkv_total(truth->first_counts, n),
                    1e-10);
        for (size_t to = 0; leaving > 1e-3 && to < n; to++)
            assert_near(mkv_model_transition(stepped, k, to), truth->move_counts[k * n + to] / leaving, 1e-9);
    }
    for (size_t e = 0; e < made->spec.n_emissions; e++) {
        double *fields[2];
        updated_fields(made, truth, e, fields);
        for (size_t f = 0; f < 2 && field_size(&made->spec, e, f); f++) {
            size_t size = field_size(&made->spec, e, f);
            const double *found = field_of(stepped, e, made->spec.emissions[e].fields[f].name);
            for (size_t k = 0; k < n; k++)
                if (mkv_total(truth->move_counts + k * n, n) > 5 + 2 * (double)made->data.n_columns)
                    assert_all_near(found + k * size, fields[f] + k * size, size, 1e-9);
        }
    }
}

static void check_same_bits(const problem *made, const results *a, const results *b) {
    size_t n = made->spec.n_states, n_rows = made->data.n_rows;
    assert_memory_equal(a->each, b->each, made->data.n_sequences * sizeof(double));
    assert_memory_equal(a->best, b->best, made->data.n_sequences * sizeof(double));
    assert_memory_equal(a->filtered, b->filtered, n_rows * n * sizeof(double));
    assert_memory_equal(a->smoothed, b->smoothed, n_rows * n * sizeof(double));
    assert_memory_equal(a->path, b->path, n_rows * sizeof(size_t));
    const char *field = made->spec.emissions->fields->name;
    if (a->stepped)
        assert_memory_equal(field_of(a->stepped, 0, field), field_of(b->stepped, 0, field),
                            n * field_size(&made->spec, 0, 0) * sizeof(double));
}

static void check_everywhere(problem *made) {
    answers truth = by_recursion(made);
    for (const char *const *set = instruction_sets(); *set; set++) {
        setenv("MARKOVIA_ISA", *set, 1);
        assert_string_equal(mkv_instruction_set(), *set);
        mkv_model *model = model_of(&made->spec);
        results serial = run_engine(made, model, 1);
        check_inference(made, &serial, &truth);
        if (serial.stepped)
            check_em_step(made, serial.stepped, &truth);
        for (size_t threads = 2; threads <= 7; threads += 5) {
            results parallel = run_engine(made, model, threads);
            check_same_bits(made, &serial, &parallel);
            mkv_model_free(parallel.stepped);
        }
        mkv_model_free(serial.stepped);
        mkv_model_free(model);
    }
    problem_free(made);
}

static void check_recipe(recipe wanted) {
    problem made = problem_new(wanted);
    check_everywhere(&made);
}

static void a_short_sequence_alone_matches(void **) {
    for (size_t i = 0; i < 170; i++) {
        size_t length = i % 2 ? 1 + i % 19 : 3 * i + 1;
        check_recipe((recipe){1 + i % 11, i % N_TOPOLOGIES, EMISSIONS[i / 2 % COUNT(EMISSIONS)], 1 + i % 5,
                              i % 3 ? 1 : 30, i % 5 < 2 ? 0.2 : 0, &length, 1, i});
    }
}

static void ragged_sequences_match(void **) {
    for (size_t i = 0; i < 112; i++) {
        mkv_random random = mkv_random_stream(i, 1);
        size_t lengths[21], n_sequences = 2 + i % 20;
        for (size_t s = 0; s < n_sequences; s++)
            lengths[s] =
                mkv_random_below(&random, 4) ? mkv_random_below(&random, 150) : mkv_random_below(&random, 3);
        check_recipe((recipe){1 + i % 9, i % N_TOPOLOGIES, EMISSIONS[i % COUNT(EMISSIONS)], 1 + i / 3 % 6,
                              i % 5 ? 1 : 30, i % 3 ? 0 : 0.1, lengths, n_sequences, i});
    }
}

static void many_states_and_columns_match(void **) {
    static const size_t lengths[] = {40, 37, 40, 12, 39, 40, 40, 33, 7};
    static const size_t states[] = {13, 16, 17, 35, 70, 260};
    for (size_t i = 0; i < 3 * COUNT(states); i++) {
        topology moves = (topology[]){DENSE, BANDED, LEFT_TO_RIGHT}[i % 3];
        size_t n = states[i / 3];
        check_recipe((recipe){n, moves, i % 2 ? "d" : "c", 2, 1, 0,
                              n > 100 && moves == DENSE ? (size_t[]){4, 4, 3, 4, 1, 4, 4, 4, 3} : lengths, 9,
                              i});
    }
    /* Four chains or fewer take another product. */
    for (size_t i = 0; i < 6; i++)
        check_recipe((recipe){24 + 5 * i, DENSE, i % 2 ? "d" : "c", 2, 1, 0, lengths, 1 + i, i});
    check_recipe((recipe){25, DENSE, "c", 1, 1, 0, (size_t[]){90, 88, 85, 80, 60, 58, 55, 52}, 8, 1});
    for (size_t n_columns = 7; n_columns <= 19; n_columns += 3)
        check_recipe(
            (recipe){2, DENSE, "f", n_columns, 0.3, n_columns % 2 ? 0.05 : 0, lengths, 9, n_columns});
}

static void a_large_matrix_matches_as_its_chains_end(void **) {
    check_recipe((recipe){131, DENSE, "c", 1, 1, 0, (size_t[]){14, 10, 6, 3}, 4, 1});
}

/* Far-apart means push most states out of the range of a double. */
static void a_band_matches_across_its_states(void **) {
    static const topology bands[] = {LEFT_TO_RIGHT, BANDED, SKIPPING_RING, CYCLIC, IDENTITY};
    for (size_t i = 0; i < 20; i++)
        check_recipe((recipe){(size_t[]){8, 15, 33, 97}[i % 4], bands[i % 5], i % 3 ? "d" : "c", 1,
                              i % 2 ? 1 : 40, i % 7 ? 0 : 0.2, (size_t[]){150, 1, 67}, 3, i});
    for (size_t n = 9; n < 40; n += 14)
        check_recipe((recipe){n, ONLY_FORWARD, "d", 1, 20, 0, (size_t[]){120}, 1, n});
    check_recipe((recipe){11, SKIPPING_RING, "d", 1, 3, 0, (size_t[]){3000, 9}, 2, 1});
}

static void integers_give_the_same_bits_as_doubles(void **) {
    static const size_t lengths[] = {300, 41, 40, 40, 39, 38, 5};
    problem made = problem_new((recipe){3, DENSE, "cpd", 2, 1e3, 0, lengths, COUNT(lengths), 1});
    size_t count = made.data.n_rows * made.data.n_columns;
    double *values = (double *)made.data.values;
    int64_t *integers = (int64_t *)doubles(&made, count);
    for (size_t i = 0; i < count; i++)
        integers[i] = llround(values[i]);
    integers[2] = INT64_MIN;
    integers[7] = INT64_MAX - 1000;
    for (size_t i = 0; i < count; i++)
        values[i] = (double)integers[i];
    results from_doubles = run_engine(&made, made.model, 1);
    made.data.values = nullptr;
    made.data.integers = integers;
    results from_integers = run_engine(&made, made.model, 1);
    check_same_bits(&made, &from_doubles, &from_integers);
    integers[4] = 5;
    assert_fails(mkv_score(made.model, &made.data, nullptr, values, nullptr, &error), MKV_BAD_DATA,
                 "5 is not a symbol");
    mkv_model_free(from_doubles.stepped);
    mkv_model_free(from_integers.stepped);
    problem_free(&made);
}

/* Long enough to be cut and threaded, on models that forget quickly, slowly and never. */
static void long_sequences_match_across_seams(void **) {
    static const size_t one[] = {70001}, several[] = {30000, 5, 9000, 0, 2500, 700};
    for (size_t i = 0; i < 2 * (size_t)N_TOPOLOGIES; i++)
        check_recipe((recipe){2 + i % 4, i % N_TOPOLOGIES, i % 3 ? "d" : "c", 1, i % 4 ? 0.3 : 2,
                              i % 5 ? 0 : 0.3, i % 2 ? several : one, i % 2 ? COUNT(several) : 1, i});
}

static void a_long_gap_in_a_sticky_chain_is_bridged(void **) {
    problem made = problem_new((recipe){3, STICKY, "d", 1, 3, 0, (size_t[]){120000}, 1, 5});
    mkv_fill((double *)made.data.values + 90000, 6000, NAN);
    check_everywhere(&made);
}

static void outliers_that_favour_unreachable_states_match(void **) {
    static const size_t lengths[] = {300, 280, 290, 300, 100, 300, 300, 250, 300, 20};
    for (size_t i = 0; i < 14; i++) {
        problem made =
            problem_new((recipe){2 + i % 5, i % N_TOPOLOGIES, "d", 1, 8, 0, lengths, COUNT(lengths), i});
        mkv_random random = mkv_random_stream(i, 2);
        for (size_t row = 0; row < made.data.n_rows; row += 1 + mkv_random_below(&random, 60))
            ((double *)made.data.values)[row] = 40 * mkv_random_normal(&random);
        check_everywhere(&made);
    }
}

/* The outlier's exponent is so large that it rounds the state's own away. */
static void a_wild_outlier_can_favour_a_state_that_was_far_behind(void **) {
    constexpr int LENGTH = 900;
    static double values[8 * LENGTH], beliefs[8 * LENGTH * 9];
    for (size_t i = 0; i < 4; i++) {
        size_t n = i % 2 ? 9 : 2, n_sequences = i / 2 ? 8 : 1, lengths[8];
        problem made = problem_new((recipe){n, LEFT_TO_RIGHT, "d", 1, 1e-9, 0, nullptr, 0, 1});
        mkv_fill((double *)made.spec.start, n, 1 / (double)n);
        *(double *)made.spec.emissions->fields[1].values = 400;
        for (size_t s = 0; s < n_sequences; s++)
            values[s * LENGTH + (lengths[s] = LENGTH) - 1] = 2e12;
        mkv_model *model = model_of(&made.spec);
        mkv_data data = {values, n_sequences * LENGTH, 1, lengths, n_sequences};
        double score;
        assert_ok(mkv_score(model, &data, nullptr, &score, nullptr, &error));
        assert_near(score / (double)n_sequences, -4e24 / 800, 1e-14);
        assert_ok(mkv_filter(model, &data, nullptr, beliefs, &error));
        assert_near(beliefs[(LENGTH - 1) * n], 1, 1e-15);
        mkv_model_free(model);
        problem_free(&made);
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_reference_matches_enumeration),
        cmocka_unit_test(a_short_sequence_alone_matches),
        cmocka_unit_test(ragged_sequences_match),
        cmocka_unit_test(many_states_and_columns_match),
        cmocka_unit_test(a_large_matrix_matches_as_its_chains_end),
        cmocka_unit_test(a_band_matches_across_its_states),
        cmocka_unit_test(integers_give_the_same_bits_as_doubles),
        cmocka_unit_test(long_sequences_match_across_seams),
        cmocka_unit_test(a_long_gap_in_a_sticky_chain_is_bridged),
        cmocka_unit_test(a_wild_outlier_can_favour_a_state_that_was_far_behind),
        cmocka_unit_test(outliers_that_favour_unreachable_states_match),
    };
    for (const char *const *set = instruction_sets(); *set; set++)
        print_message("instruction set: %s\n", *set);
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
