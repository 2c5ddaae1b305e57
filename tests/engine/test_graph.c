/* Graphs against enumerated paths, and their mixtures against plain sums. */
#include "kit.h"

constexpr size_t N_STATES = 7;
constexpr size_t N_EMISSIONS = 3;
constexpr size_t LONGEST = 5;

typedef struct {
    uint32_t emissions[N_STATES];
    double weights[N_STATES][N_STATES];
    float densities[LONGEST][N_EMISSIONS];
    size_t n_steps;
} example;

typedef struct {
    double total, best, shares[LONGEST][N_EMISSIONS], stays[LONGEST][N_EMISSIONS];
    size_t fewest_steps;
    uint32_t path[LONGEST];
    bool has_stayed[LONGEST];
} tally;

static void look_up(const void *context, size_t step, const uint32_t *emissions, size_t count, float *out) {
    const example *made = context;
    for (size_t i = 0; i < count; i++) {
        for (size_t other = 0; other < i; other++)
            assert_int_not_equal(emissions[i], emissions[other]);
        out[i] = made->densities[step % LONGEST][emissions[i]];
    }
}

/* Silent states lead only to those of a lower rank, which is not the order of their numbers. */
static example example_of(uint64_t seed) {
    static const int ranks[N_STATES] = {9, 0, 3, 5, 1, 4, 2};
    mkv_random random = mkv_random_stream(seed, 0);
    example made = {.n_steps = seed % (LONGEST + 1)};
    for (size_t state = 0; state < N_STATES; state++)
        made.emissions[state] = state < 2 || mkv_random_below(&random, 3) == 0
                                    ? MKV_SILENT
                                    : (uint32_t)mkv_random_below(&random, N_EMISSIONS);
    for (size_t from = 0; from < N_STATES; from++)
        for (size_t to = 0; to < N_STATES; to++) {
            bool is_allowed = made.emissions[from] != MKV_SILENT || made.emissions[to] != MKV_SILENT ||
                              ranks[to] < ranks[from];
            made.weights[from][to] =
                is_allowed && mkv_random_below(&random, 2) ? (float)mkv_random_normal(&random) : -INFINITY;
        }
    for (size_t t = 0; t < LONGEST; t++)
        for (size_t emission = 0; emission < N_EMISSIONS; emission++)
            made.densities[t][emission] =
                mkv_random_below(&random, 20) ? 3 * (float)mkv_random_normal(&random) : -INFINITY;
    return made;
}

/* It is made as a part, and copied into the whole. An arc's label tells its two ends. */
static mkv_graph *graph_of(const example *made) {
    mkv_graph *part = nullptr, *whole = nullptr;
    assert_ok(mkv_graph_new(&part, &error));
    assert_ok(mkv_graph_new(&whole, &error));
    for (size_t state = 2; state < N_STATES; state++)
        assert_int_equal(mkv_graph_add_state(part, made->emissions[state]), state);
    for (uint32_t i = 0; i < N_STATES * N_STATES; i++)
        mkv_graph_add_arc(part, i / N_STATES, i % N_STATES, made->weights[i / N_STATES][i % N_STATES], 1 + i);
    uint32_t entry = mkv_graph_add_state(whole, MKV_SILENT);
    mkv_graph_add_arc(whole, MKV_GRAPH_START, entry, 0, 0);
    mkv_graph_add_graph(whole, entry, MKV_GRAPH_END, part);
    mkv_graph_free(part);
    assert_ok(mkv_graph_finish(whole, &error));
    return whole;
}

static void enumerate(const example *made, size_t state, size_t n_taken, double weight, tally *found) {
    if (state == MKV_GRAPH_END && n_taken < found->fewest_steps)
        found->fewest_steps = n_taken;
    if (state == MKV_GRAPH_END && n_taken == made->n_steps) {
        found->total += exp(weight);
        found->best = fmax(found->best, weight);
        for (size_t t = 0; t < mkv_smaller(n_taken, LONGEST); t++) {
            found->shares[t][found->path[t]] += exp(weight);
            found->stays[t][found->path[t]] += found->has_stayed[t] * exp(weight);
        }
    }
    for (size_t to = 0; to < N_STATES; to++) {
        uint32_t emission = made->emissions[to];
        if (made->weights[state][to] > -INFINITY && emission == MKV_SILENT) {
            enumerate(made, to, n_taken, weight + made->weights[state][to], found);
        } else if (made->weights[state][to] > -INFINITY && n_taken < mkv_smaller(made->n_steps, LONGEST)) {
            found->path[n_taken] = emission;
            found->has_stayed[n_taken] = to == state;
            enumerate(made, to, n_taken + 1,
                      weight + made->weights[state][to] + made->densities[n_taken][emission % N_EMISSIONS],
                      found);
        }
    }
}

/* The marks must spell a path with that weight and those emissions. */
static void check_path(const example *made, const mkv_graph_path *path) {
    size_t state = MKV_GRAPH_START, step = 0;
    double weight = 0;
    for (const mkv_mark *mark = path->marks; mark < path->marks + path->n_marks; mark++) {
        assert_true((mark->label - 1) / N_STATES == state && mark->step == step);
        weight += made->weights[state][(mark->label - 1) % N_STATES];
        if (made->emissions[state = (mark->label - 1) % N_STATES] != MKV_SILENT) {
            assert_int_equal(path->emissions[step], made->emissions[state]);
            weight += made->densities[step++ % LONGEST][made->emissions[state]];
        }
    }
    assert_true(state == MKV_GRAPH_END && step == made->n_steps);
    assert_near(path->log_weight, weight, 1e-9);
}

static void check_shares(const mkv_graph_posterior *found, tally *all) {
    assert_near(found->log_weight, log(all->total), 1e-5);
    for (const mkv_share *share = found->shares; share < found->shares + found->n_shares; share++) {
        all->shares[share->step][share->emission] -= share->weight * all->total;
        all->stays[share->step][share->emission] -= share->stayed * all->total;
    }
    for (size_t i = 0; i < LONGEST * N_EMISSIONS; i++) {
        assert_near(all->shares[i / N_EMISSIONS][i % N_EMISSIONS] / all->total, 0, 1e-5);
        assert_near(all->stays[i / N_EMISSIONS][i % N_EMISSIONS] / all->total, 0, 1e-5);
    }
}

static void searches_match_every_path(void **) {
    mkv_beam *beam = nullptr;
    size_t n_possible = 0;
    assert_ok(mkv_beam_new(&beam, &error));
    for (uint64_t seed = 0; seed < 300; seed++) {
        example made = example_of(seed);
        mkv_graph *graph = graph_of(&made);
        mkv_densities densities = {made.n_steps, look_up, &made};
        tally all = {.best = -INFINITY, .fewest_steps = MKV_NOWHERE};
        mkv_graph_path path;
        mkv_graph_posterior posterior;
        enumerate(&made, MKV_GRAPH_START, 0, 0, &all);
        assert_true(mkv_graph_fewest_steps(graph) == all.fewest_steps ||
                    (all.fewest_steps == MKV_NOWHERE && mkv_graph_fewest_steps(graph) > made.n_steps));
        if (all.total == 0) {
            assert_fails(mkv_graph_decode(graph, &densities, 1, beam, &path, &error), MKV_IMPOSSIBLE,
                         "no path");
        } else {
            assert_ok(mkv_graph_decode(graph, &densities, 0.01, beam, &path, &error));
            check_path(&made, &path);
            assert_ok(mkv_graph_decode(graph, &densities, INFINITY, beam, &path, &error));
            check_path(&made, &path);
            assert_near(path.log_weight, all.best, 1e-9);
            assert_ok(mkv_graph_smooth(graph, &densities, 1, 0, beam, &posterior, &error));
            double n_steps = 0;
            for (size_t i = 0; i < posterior.n_shares; i++)
                n_steps += posterior.shares[i].weight;
            assert_near(n_steps, (double)made.n_steps, 1e-5);
            assert_ok(mkv_graph_smooth(graph, &densities, INFINITY, 0, beam, &posterior, &error));
            check_shares(&posterior, &all);
            n_possible++;
        }
        mkv_graph_free(graph);
    }
    assert_in_range(n_possible, 100, 290);
    mkv_beam_free(beam);
}

static void a_long_path_survives_the_dropping_of_dead_tokens(void **) {
    mkv_beam *beam = nullptr;
    size_t n_possible = 0;
    assert_ok(mkv_beam_new(&beam, &error));
    for (uint64_t seed = 0; seed < 5; seed++) {
        example made = example_of(seed);
        mkv_graph *graph = graph_of(&made);
        mkv_graph_path path;
        made.n_steps = 40000;
        if (mkv_graph_decode(graph, &(mkv_densities){made.n_steps, look_up, &made}, INFINITY, beam, &path,
                             nullptr) == MKV_OK) {
            check_path(&made, &path);
            n_possible++;
        }
        mkv_graph_free(graph);
    }
    assert_true(n_possible > 1);
    mkv_beam_free(beam);
}

static void bad_graphs_are_refused(void **) {
    mkv_graph *graph = nullptr;
    assert_ok(mkv_graph_new(&graph, &error));
    mkv_graph_add_arc(graph, MKV_GRAPH_START, MKV_GRAPH_END, 0, 0);
    mkv_graph_add_arc(graph, MKV_GRAPH_END, MKV_GRAPH_START, 0, 0);
    assert_fails(mkv_graph_finish(graph, &error), MKV_BAD_MODEL, "form a loop");
    assert_fails(mkv_graph_decode(graph, &(mkv_densities){}, 1, nullptr, nullptr, &error), MKV_BAD_ARGUMENT,
                 "finished");
    mkv_graph_add_arc(graph, MKV_GRAPH_START, 2, 0, 0);
    assert_fails(mkv_graph_finish(graph, &error), MKV_BAD_ARGUMENT, "two states");
    mkv_graph_free(graph);
}

constexpr size_t N_DIMENSIONS = 5;
constexpr size_t GAUSSIAN_SIZE = 1 + 2 * N_DIMENSIONS;
constexpr size_t N_ROWS = 6000;

static void mixtures_score_as_plain_sums_do(void **) {
    mkv_random random = mkv_random_stream(1, 0);
    float numbers[19 * GAUSSIAN_SIZE], row[N_DIMENSIONS];
    for (const char *const *set = instruction_sets(); *set; set++)
        for (size_t count = 1; count < 20; count += 3) {
            mkv_mixtures *mixtures = nullptr;
            setenv("MARKOVIA_ISA", *set, true);
            assert_ok(mkv_mixtures_new(2, N_DIMENSIONS, &mixtures, &error));
            unsetenv("MARKOVIA_ISA");
            long double sum = 0;
            for (size_t i = 0; i < COUNT(numbers); i++)
                numbers[i] = (float)mkv_random_uniform(&random);
            for (size_t d = 0; d < N_DIMENSIONS; d++)
                row[d] = (float)(mkv_random_normal(&random) * (double)count);
            for (const float *own = numbers; own < numbers + count * GAUSSIAN_SIZE; own += GAUSSIAN_SIZE) {
                long double density = *own;
                for (size_t d = 0; d < N_DIMENSIONS; d++)
                    density *= expl(-powl(row[d] - own[1 + d], 2) / 2 / own[1 + N_DIMENSIONS + d]) /
                               sqrtl(2 * M_PI * own[1 + N_DIMENSIONS + d]);
                sum += density;
            }
            assert_ok(mkv_mixtures_set(mixtures, 1, count, numbers, &error));
            mkv_mixture_rows rows = {mixtures, row, 1};
            float found = 0;
            mkv_mixture_densities(&rows).score(&rows, 0, &(uint32_t){1}, 1, &found);
            assert_near(found, (double)logl(sum), 2e-6);
            numbers[GAUSSIAN_SIZE - 1] = 0;
            assert_fails(mkv_mixtures_set(mixtures, 1, count, numbers, &error), MKV_BAD_MODEL, "mixture 2");
            mkv_mixtures_free(mixtures);
        }
}

/* Mixture m has a third of its rows at 3 in dimension m, and the rest at -1 in every dimension. */
static void a_fit_finds_the_clusters_and_a_map_undoes_a_distortion(void **) {
    static float rows[N_ROWS][N_DIMENSIONS], distorted[N_ROWS][N_DIMENSIONS];
    static mkv_share shares[N_ROWS];
    mkv_random random = mkv_random_stream(2, 0);
    for (uint32_t t = 0; t < N_ROWS; t++) {
        shares[t] = (mkv_share){t, t % N_DIMENSIONS, 1};
        for (size_t d = 0; d < N_DIMENSIONS; d++)
            rows[t][d] =
                (float)(0.3 * mkv_random_normal(&random) + (t % 3 ? -1 : 3 * (d == t % N_DIMENSIONS)));
        for (size_t d = 0; d < N_DIMENSIONS; d++)
            distorted[t][d] = 0.8F * rows[t][d] + 0.2F * rows[t][(d + 1) % N_DIMENSIONS] + 0.3F;
    }
    mkv_mixtures *mixtures = nullptr;
    float numbers[2][GAUSSIAN_SIZE], map[N_DIMENSIONS][N_DIMENSIONS + 1];
    assert_ok(mkv_mixtures_new(N_DIMENSIONS, N_DIMENSIONS, &mixtures, &error));
    assert_ok(mkv_mixtures_fit(mixtures, &(mkv_shared_rows){*rows, shares, N_ROWS},
                               &(mkv_mixture_options){2, 10, 30, 0.01, 2}, &error));
    assert_int_equal(mkv_mixtures_get(mixtures, 2, (float *)numbers), 2);
    const float *rare = numbers[numbers[0][0] > numbers[1][0]];
    assert_near(rare[0], 1.0 / 3, 0.01);
    assert_near(rare[1 + 2], 3, 0.02);
    assert_near(rare[1 + N_DIMENSIONS], 0.09, 0.02);
    assert_ok(mkv_mixtures_adapt(mixtures, &(mkv_shared_rows){*distorted, shares, N_ROWS}, 0, (float *)map,
                                 &error));
    mkv_map_rows(mixtures, (float *)map, (float *)distorted, N_ROWS);
    for (size_t t = 0; t < N_ROWS; t += 7)
        assert_all_near(distorted[t], rows[t], N_DIMENSIONS, 0.02);
    mkv_mixtures_free(mixtures);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(searches_match_every_path),
        cmocka_unit_test(a_long_path_survives_the_dropping_of_dead_tokens),
        cmocka_unit_test(bad_graphs_are_refused),
        cmocka_unit_test(mixtures_score_as_plain_sums_do),
        cmocka_unit_test(a_fit_finds_the_clusters_and_a_map_undoes_a_distortion),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
