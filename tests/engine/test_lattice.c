/* Lattices against every path enumerated. */
#include "kit.h"

enum { N_STEPS = 6, MOST_STATES = 4, LONG = 3000 };

/* Every weight is a function of its place, so none need be stored. */
typedef struct {
    uint64_t seed;
    size_t longest_skip;
} maze;

static double draw(const maze *shape, size_t a, size_t b, size_t c, size_t d) {
    mkv_random random = mkv_random_stream(shape->seed, ((a * 16 + b) * 16 + c) * 16 + d);
    return mkv_random_uniform(&random);
}

static size_t count_states(const maze *shape, size_t step) {
    return shape->longest_skip > 0 && step == 2
               ? 0
               : 1 + (size_t)((double)MOST_STATES * draw(shape, step, 15, 0, 0));
}

static double density_of(const maze *shape, size_t step, size_t state) {
    return state == 3 && step % 2 ? -INFINITY : 2 - 6 * draw(shape, step, 14, state, 0);
}

static double skip_of(const maze *shape, size_t step) {
    return -5 * draw(shape, step, 13, 0, 0);
}

static double move_of(const maze *shape, mkv_node from, size_t step, size_t to) {
    double share = draw(shape, step, step - from.step, from.state, to);
    return share < 0.2 && to > 0 ? -INFINITY : 1 - 4 * share;
}

static void add_step(mkv_lattice *lattice, const maze *shape, size_t step) {
    double densities[MOST_STATES];
    size_t n = count_states(shape, step);
    for (size_t state = 0; state < n; state++)
        densities[state] = density_of(shape, step, state);
    mkv_lattice_open(lattice, n, densities, skip_of(shape, step));
    for (mkv_node from; mkv_lattice_next_source(lattice, &from);)
        for (size_t to = 0; to < n; to++) {
            double weight = move_of(shape, from, step, to), margin = weight + densities[to] +
                                                                     mkv_lattice_weight(lattice, from) -
                                                                     mkv_lattice_floor(lattice);
            assert_int_equal(mkv_lattice_link(lattice, from, to, weight, 10 * from.state + to), margin >= 0);
        }
    assert_ok(mkv_lattice_close(lattice, &error));
}

typedef struct {
    size_t best[N_STEPS];
    double log_best, total, weights[N_STEPS][MOST_STATES + 1];
} answers;

/* A state of MOST_STATES is a skip. */
static double weigh_path(const maze *shape, const size_t *path) {
    mkv_node from = {MKV_NOWHERE};
    double sum = 0;
    for (size_t step = 0; step < N_STEPS; step++) {
        bool skips = path[step] == MOST_STATES;
        if (skips ? step - from.step > shape->longest_skip : path[step] >= count_states(shape, step))
            return -INFINITY;
        sum += skips ? skip_of(shape, step)
                     : density_of(shape, step, path[step]) + move_of(shape, from, step, path[step]);
        from = skips ? from : (mkv_node){step, path[step]};
    }
    return sum;
}

static answers enumerate(const maze *shape) {
    answers found = {.log_best = -INFINITY};
    for (size_t path[N_STEPS + 1] = {}; path[N_STEPS] == 0;) {
        double weight = weigh_path(shape, path);
        if (weight > found.log_best)
            memcpy(found.best, path, sizeof found.best);
        found.log_best = fmax(found.log_best, weight);
        found.total += exp(weight);
        for (size_t step = 0; step < N_STEPS; step++)
            found.weights[step][path[step]] += exp(weight);
        for (size_t step = 0; ++path[step] > MOST_STATES; step++)
            path[step] = 0;
    }
    return found;
}

static void paths_and_posteriors_match_every_path(void **) {
    for (uint64_t seed = 0; seed < 30; seed++) {
        maze shape = {seed, seed % 3};
        answers expected = enumerate(&shape);
        mkv_lattice *lattice;
        mkv_decision found;
        assert_ok(mkv_lattice_new(
            &(mkv_lattice_options){seed % 2 ? 0 : 40, .longest_skip = shape.longest_skip}, &lattice, &error));
        for (size_t step = 0; step < N_STEPS; step++)
            add_step(lattice, &shape, step);
        assert_ok(mkv_lattice_decide(lattice, true, &found, &error));
        assert_int_equal(found.n_steps, N_STEPS);
        assert_near(found.log_best, expected.log_best, 1e-12);
        assert_near(found.log_total, log(expected.total), 1e-12);
        for (size_t step = 0, last = 0; step < N_STEPS; step++) {
            const mkv_visit *visit = &found.visits[step];
            assert_int_equal(mkv_smaller(visit->state, MOST_STATES), expected.best[step]);
            assert_int_equal(visit->n_states, count_states(&shape, step));
            for (size_t state = 0; state < visit->n_states; state++)
                assert_near(visit->posteriors[state], expected.weights[step][state] / expected.total, 1e-12);
            if (visit->state != MKV_NOWHERE) {
                assert_int_equal(visit->note, 10 * last + visit->state);
                last = visit->state;
            }
        }
        mkv_lattice_free(lattice);
    }
}

/* Returns the most steps that it held. */
static size_t follow(const maze *shape, mkv_lattice_options options, size_t period, size_t *path,
                     double *posteriors) {
    mkv_lattice *lattice;
    size_t n_given = 0, most_held = 0;
    assert_ok(mkv_lattice_new(&options, &lattice, &error));
    for (size_t step = 0; step < LONG; step++) {
        add_step(lattice, shape, step);
        mkv_decision found = {n_given};
        if (step % period == period - 1 || step == LONG - 1)
            assert_ok(mkv_lattice_decide(lattice, step == LONG - 1, &found, &error));
        assert_int_equal(found.first_step, n_given);
        most_held = mkv_larger(most_held, step + 1 - n_given);
        for (const mkv_visit *visit = found.visits; n_given < found.first_step + found.n_steps; visit++) {
            posteriors[n_given] = visit->n_states ? *visit->posteriors : 0;
            path[n_given++] = visit->state;
        }
        assert_true(step == LONG - 1 || n_given == 0 || n_given + options.lag <= step + 1);
    }
    assert_int_equal(n_given, LONG);
    mkv_lattice_free(lattice);
    return most_held;
}

static void a_stream_gives_what_the_whole_does_and_holds_little(void **) {
    static size_t paths[2][LONG];
    static double posteriors[2][LONG];
    for (size_t trial = 0; trial < 6; trial++) {
        maze shape = {trial, trial % 3};
        mkv_lattice_options options = {trial < 3 ? 0 : 4, trial == 5 ? 3 : 0, shape.longest_skip,
                                       trial % 2 ? 0 : 60};
        follow(&shape, options, LONG, paths[0], posteriors[0]);
        assert_true(follow(&shape, options, 1 + trial, paths[1], posteriors[1]) < 100);
        assert_memory_equal(paths[0], paths[1], sizeof *paths);
        assert_all_near(posteriors[1], posteriors[0], options.lag ? LONG : 0, 1e-9);
    }
}

static void a_beam_spares_the_moves_of_poor_states(void **) {
    mkv_lattice *lattice;
    mkv_node from;
    assert_ok(mkv_lattice_new(&(mkv_lattice_options){.beam = 5}, &lattice, &error));
    mkv_lattice_open(lattice, 4, (double[]){-9, -3, 0, -6}, 0);
    for (size_t to = 0; to < 4; to++)
        assert_int_equal(mkv_lattice_link(lattice, (mkv_node){MKV_NOWHERE}, to, 0, 0), to < 3);
    assert_ok(mkv_lattice_close(lattice, &error));
    mkv_lattice_open(lattice, 1, (double[]){0}, 0);
    for (size_t state = 2; state > 0; state--)
        assert_true(mkv_lattice_next_source(lattice, &from) && from.step == 0 && from.state == state);
    assert_false(mkv_lattice_next_source(lattice, &from));
    assert_fails(mkv_lattice_close(lattice, &error), MKV_IMPOSSIBLE, "step 1");
    mkv_lattice_free(lattice);
}

static void a_longest_lag_chooses_between_paths_that_never_merge(void **) {
    mkv_lattice *lattice;
    mkv_decision found;
    assert_ok(mkv_lattice_new(&(mkv_lattice_options){.longest_lag = 5}, &lattice, &error));
    for (size_t step = 0; step < 20; step++) {
        mkv_lattice_open(lattice, 2, (double[]){step < 10 ? -0.1 : 9, 0}, 0);
        for (mkv_node from; mkv_lattice_next_source(lattice, &from);)
            for (size_t to = 0; to < 2; to++)
                mkv_lattice_link(lattice, from, to, step == 0 || to == from.state ? 0 : -INFINITY, 0);
        assert_ok(mkv_lattice_close(lattice, &error));
        assert_ok(mkv_lattice_decide(lattice, false, &found, &error));
        assert_true(found.first_step + found.n_steps + 5 > step &&
                    (found.n_steps == 0 || found.visits->state == 1));
    }
    assert_fails(mkv_lattice_close(lattice, &error), MKV_BAD_ARGUMENT, "out of turn");
    mkv_lattice_free(lattice);
}

/* With one state in each step, a path is any set of steps that has the last. */
static answers enumerate_sets(const maze *shape) {
    answers found = {.log_best = -INFINITY};
    for (size_t set = 1 << (N_STEPS - 1); set < 1 << N_STEPS; set++) {
        double weight = 0;
        for (size_t step = 0, last = MKV_NOWHERE; step < N_STEPS; step++)
            if (set >> step & 1) {
                weight += density_of(shape, step, 0) + move_of(shape, (mkv_node){last}, step, 0);
                last = step;
            }
        found.log_best = fmax(found.log_best, weight);
        found.total += exp(weight);
        for (size_t step = 0; step < N_STEPS; step++)
            found.weights[step][0] += set >> step & 1 ? exp(weight) : 0;
    }
    return found;
}

static void long_links_match_every_path(void **) {
    for (uint64_t seed = 0; seed < 10; seed++) {
        maze shape = {seed};
        answers expected = enumerate_sets(&shape);
        mkv_lattice *lattice;
        mkv_decision found;
        assert_ok(mkv_lattice_new(&(mkv_lattice_options){.has_long_links = true}, &lattice, &error));
        for (size_t step = 0; step < N_STEPS; step++) {
            mkv_lattice_open(lattice, 1, (double[]){density_of(&shape, step, 0)}, 0);
            for (mkv_node from = {MKV_NOWHERE}; from.step != step; from.step++)
                mkv_lattice_link(lattice, from, 0, move_of(&shape, from, step, 0), 0);
            assert_ok(mkv_lattice_close(lattice, &error));
            assert_ok(mkv_lattice_decide(lattice, step + 1 == N_STEPS, &found, &error));
        }
        assert_int_equal(found.n_steps, N_STEPS);
        assert_near(found.log_best, expected.log_best, 1e-12);
        assert_near(found.log_total, log(expected.total), 1e-12);
        for (size_t step = 0; step < N_STEPS; step++)
            assert_near(*found.visits[step].posteriors, *expected.weights[step] / expected.total, 1e-12);
        mkv_lattice_free(lattice);
    }
}

static void bad_links_are_refused(void **) {
    mkv_lattice *lattice;
    assert_ok(mkv_lattice_new(nullptr, &lattice, &error));
    for (size_t fault = 0; fault < 4; fault++) {
        mkv_lattice_restart(lattice);
        mkv_lattice_open(lattice, 1, (double[]){fault == 0 ? NAN : 0}, 0);
        mkv_lattice_link(lattice, (mkv_node){fault == 2 ? 0 : MKV_NOWHERE}, fault == 3,
                         fault == 1 ? INFINITY : 0, 0);
        assert_fails(mkv_lattice_close(lattice, &error), fault < 2 ? MKV_BAD_DATA : MKV_BAD_ARGUMENT,
                     "step 0");
    }
    mkv_lattice_free(lattice);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paths_and_posteriors_match_every_path),
        cmocka_unit_test(a_stream_gives_what_the_whole_does_and_holds_little),
        cmocka_unit_test(a_beam_spares_the_moves_of_poor_states),
        cmocka_unit_test(a_longest_lag_chooses_between_paths_that_never_merge),
        cmocka_unit_test(long_links_match_every_path),
        cmocka_unit_test(bad_links_are_refused),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
