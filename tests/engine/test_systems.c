/* Continuous states. The reference writes a whole sequence as one normal, and conditions it in
 * long doubles. */
#include "kit.h"

constexpr int MOST = 9;
constexpr int LENGTH = 12;
constexpr int N_DRAWS = 20000;

typedef struct {
    size_t n, m;
    double numbers[MKV_N_MATRICES][MOST * MOST], values[LENGTH * MOST];
    mkv_system_spec spec;
} linear;

static void fill_covariance(mkv_random *random, size_t n, size_t rank, double *covariance) {
    for (size_t k = 0; k < rank; k++) {
        double column[MOST];
        for (size_t i = 0; i < n; i++)
            column[i] = mkv_random_normal(random);
        for (size_t i = 0; i < n * n; i++)
            covariance[i] += column[i / n] * column[i % n];
    }
}

static void draw_linear(uint64_t seed, linear *made) {
    mkv_random random = mkv_random_stream(seed, 0);
    *made = (linear){1 + mkv_random_below(&random, MOST), 1 + mkv_random_below(&random, 5)};
    size_t n = made->n, m = made->m;
    made->spec = (mkv_system_spec){.n_states = n, .n_observed = m};
    for (mkv_matrix_role role = 0; role < MKV_N_MATRICES; role++) {
        double *numbers = made->numbers[role];
        made->spec.matrices[role].values = role == MKV_CONTROL_MATRIX ? nullptr : numbers;
        if (role == MKV_OBSERVATION_COVARIANCE)
            fill_covariance(&random, m, m + 2, numbers);
        else if (role == MKV_START_COVARIANCE || role == MKV_TRANSITION_COVARIANCE)
            fill_covariance(&random, n, mkv_random_below(&random, n + 3), numbers);
        else
            for (size_t i = 0; i < COUNT(*made->numbers); i++)
                numbers[i] = mkv_random_normal(&random) / sqrt((double)n);
    }
    for (size_t i = 0; i < LENGTH * m; i++)
        made->values[i] = mkv_random_uniform(&random) < 0.2 ? NAN : mkv_random_normal(&random);
}

typedef struct {
    long double mean[LENGTH * MOST], covariance[LENGTH * MOST][LENGTH * MOST], log_likelihood;
} joint;

static void spread_prior(const linear *model, joint *all) {
    size_t n = model->n;
    const double *move = model->numbers[MKV_TRANSITION_MATRIX];
    memset(all, 0, sizeof *all);
    for (size_t row = 0; row < LENGTH * n; row++) {
        size_t i = row % n, first = row - i;
        all->mean[row] = model->numbers[first ? MKV_TRANSITION_OFFSET : MKV_START_MEAN][i];
        for (size_t k = 0; first && k < n; k++)
            all->mean[row] += move[i * n + k] * all->mean[first - n + k];
        for (size_t other = 0; other < first + n; other++) {
            long double sum = other < first
                                  ? 0
                                  : model->numbers[first ? MKV_TRANSITION_COVARIANCE : MKV_START_COVARIANCE]
                                                  [i * n + other - first];
            for (size_t k = 0; first && k < n; k++)
                sum += other < first ? move[i * n + k] * all->covariance[first - n + k][other]
                                     : move[(other - first) * n + k] * all->covariance[row][first - n + k];
            all->covariance[row][other] = sum;
            all->covariance[other][row] = sum;
        }
    }
}

constexpr int SIZE = LENGTH * MOST + MOST;

/* Returns the log density of the value. */
static long double pin(size_t size, size_t which, double value, long double *mean,
                       long double covariance[][SIZE]) {
    long double across[SIZE], miss = value - mean[which], variance = covariance[which][which];
    memcpy(across, covariance[which], sizeof across);
    for (size_t i = 0; i < size; i++) {
        mean[i] += across[i] / variance * miss;
        for (size_t j = 0; j < size; j++)
            covariance[i][j] -= across[i] * across[j] / variance;
    }
    return -(logl(2 * M_PI * variance) + miss * miss / variance) / 2;
}

/* A row's errors are correlated, so its columns join the states as further unknowns, and are then pinned in
 * turn. */
static void observe_row(const linear *model, size_t t, joint *all) {

    static long double covariance[SIZE][SIZE];
    long double mean[SIZE] = {};
    size_t n = model->n, m = model->m, size = LENGTH * n;
    const double *seen = model->numbers[MKV_OBSERVATION_MATRIX];
    for (size_t i = 0; i < size + m; i++) {
        mean[i] = i < size ? all->mean[i] : model->numbers[MKV_OBSERVATION_OFFSET][i - size];
        for (size_t k = 0; i >= size && k < n; k++)
            mean[i] += seen[(i - size) * n + k] * mean[t * n + k];
        for (size_t j = 0; j <= i; j++) {
            long double sum = i < size ? all->covariance[i][j]
                              : j < size
                                  ? 0
                                  : model->numbers[MKV_OBSERVATION_COVARIANCE][(i - size) * m + j - size];
            for (size_t k = 0; i >= size && k < n; k++)
                sum += seen[(i - size) * n + k] * covariance[t * n + k][j];
            covariance[i][j] = covariance[j][i] = sum;
        }
    }
    for (size_t c = 0; c < m; c++)
        if (!isnan(model->values[t * m + c]))
            all->log_likelihood += pin(size + m, size + c, model->values[t * m + c], mean, covariance);
    for (size_t i = 0; i < size; i++) {
        all->mean[i] = mean[i];
        memcpy(all->covariance[i], covariance[i], size * sizeof **covariance);
    }
}

static void assert_row_matches(const joint *all, size_t n, size_t t, const mkv_beliefs *found) {
    for (size_t i = 0; i < n * n; i++) {
        assert_near(found->means[t * n + i / n], (double)all->mean[t * n + i / n], 1e-9);
        assert_near(found->covariances[t * n * n + i], (double)all->covariance[t * n + i / n][t * n + i % n],
                    1e-9);
    }
}

static void check_against_joint(const linear *model) {
    static joint all;
    static double means[2][LENGTH * MOST], covariances[2][LENGTH * MOST * MOST];
    mkv_beliefs filtered = {means[0], covariances[0]}, smoothed = {means[1], covariances[1]};
    mkv_data data = {model->values, LENGTH, model->m};
    mkv_system *system;
    double log_likelihood;
    assert_ok(mkv_system_new(&model->spec, &system, &error));
    assert_ok(mkv_system_score(system, &data, nullptr, &log_likelihood, nullptr, &error));
    assert_ok(mkv_system_filter(system, &data, nullptr, &filtered, &error));
    assert_ok(mkv_system_smooth(system, &data, nullptr, &smoothed, &error));
    spread_prior(model, &all);
    for (size_t t = 0; t < LENGTH; t++) {
        observe_row(model, t, &all);
        assert_row_matches(&all, model->n, t, &filtered);
    }
    for (size_t t = 0; t < LENGTH; t++)
        assert_row_matches(&all, model->n, t, &smoothed);
    assert_near(log_likelihood, (double)all.log_likelihood, 1e-10);
    mkv_system_free(system);
}

static void every_instruction_set_matches_the_joint_normal(void **) {
    for (const char *const *name = instruction_sets(); *name; name++)
        for (uint64_t seed = 0; seed < 25; seed++) {
            linear model;
            setenv("MARKOVIA_ISA", *name, 1);
            draw_linear(seed, &model);
            check_against_joint(&model);
        }
    unsetenv("MARKOVIA_ISA");
}

static void check_offspring(mkv_resampling scheme, const double *weights, size_t count) {
    double sums[MOST] = {}, total = 0;
    for (size_t i = 0; i < count; i++)
        total += weights[i];
    for (uint64_t seed = 0; seed < N_DRAWS; seed++) {
        uint32_t ancestors[MOST];
        double offspring[MOST] = {};
        assert_ok(mkv_resample(scheme, weights, count, seed, ancestors, &error));
        for (size_t k = 0; k < count; k++)
            offspring[ancestors[k]]++;
        for (size_t i = 0; i < count; i++) {
            double expected = (double)count * weights[i] / total;
            assert_true(weights[i] > 0 || offspring[i] == 0);
            assert_true(scheme == MKV_STRATIFIED || offspring[i] >= floor(expected - 1e-9));
            assert_true(scheme != MKV_SYSTEMATIC || offspring[i] <= ceil(expected + 1e-9));
            sums[i] += offspring[i] - expected;
        }
    }
    for (size_t i = 0; i < count; i++)
        assert_near(sums[i] / N_DRAWS, 0, 4 / sqrt(N_DRAWS) * 0.7);
}

static void each_resampler_is_unbiased(void **) {
    for (mkv_resampling scheme = MKV_SYSTEMATIC; scheme <= MKV_RESIDUAL; scheme++) {
        check_offspring(scheme, (double[]){0.1, 0.2, 0.3, 0.4}, 4);
        check_offspring(scheme, (double[]){0, 7, 0.01, 0, 1, 2.5, 0.3, 1e-200, 0}, 9);
        check_offspring(scheme, (double[]){1, 1, 1}, 3);
        check_offspring(scheme, (double[]){5}, 1);
    }
    assert_fails(mkv_resample(MKV_RESIDUAL, (double[]){0, 0}, 2, 0, (uint32_t[2]){}, &error),
                 MKV_BAD_ARGUMENT, "not all 0");
}

constexpr double ONE = 1;

/* Counts the start's particles below each of some points. */
static bool tally(void *context, const mkv_points *at, double *out) {
    double *below = context;
    for (size_t p = 0; p < at->count; p++) {
        out[p] = 0;
        for (size_t k = 0; k < 9; k++)
            below[k] += at->states[p] < (double)k - 4;
        below[9] += p >= 8 && at->states[p] * at->states[p - 8] > 0;
    }
    return true;
}

static void particles_are_drawn_from_a_normal(void **) {
    constexpr int N_POINTS = 400000;
    for (const char *const *name = instruction_sets(); *name; name++) {
        double below[10] = {};
        mkv_system_spec spec = {.n_states = 1, .n_observed = 1, .functions = {below, .log_density = tally}};
        spec.matrices[MKV_START_COVARIANCE].values = spec.matrices[MKV_TRANSITION_MATRIX].values =
            spec.matrices[MKV_TRANSITION_COVARIANCE].values = &ONE;
        mkv_system *system;
        setenv("MARKOVIA_ISA", *name, 1);
        assert_ok(mkv_system_new(&spec, &system, &error));
        assert_ok(mkv_system_score(system, &(mkv_data){&ONE, 1, 1},
                                   &(mkv_track_options){.n_particles = N_POINTS}, &(double){}, nullptr,
                                   &error));
        for (size_t k = 0; k < 10; k++) {
            double chance = k < 9 ? erfc((4 - (double)k) / M_SQRT2) / 2 : 0.5;
            assert_near(below[k] / N_POINTS, chance, 4 * sqrt(chance * (1 - chance) / N_POINTS));
        }
        mkv_system_free(system);
    }
    unsetenv("MARKOVIA_ISA");
}

constexpr int N_ROWS = 2400;

static mkv_system *fit_a_trend(const mkv_data *data, size_t threads) {
    mkv_system *sketch, *fitted;
    mkv_fit_options options = mkv_default_fit_options();
    options.run.threads = threads;
    options.starts = 2;
    assert_ok(mkv_system_sketch("local-trend", &(mkv_system_spec){.n_observed = 1}, true, &sketch, &error));
    assert_fails(mkv_system_score(sketch, data, nullptr, &(double){}, nullptr, &error), MKV_BAD_MODEL,
                 "sketch");
    assert_ok(mkv_system_fit(sketch, data, &options, &fitted, nullptr, &error));
    mkv_system_free(sketch);
    return fitted;
}

static void assert_same_smoothing(const mkv_system *system, const mkv_data *data, mkv_track_options options) {
    static double means[2][2 * N_ROWS], covariances[2][4 * N_ROWS];
    for (size_t i = 0; i < 2; i++) {
        options.run = (mkv_options){i ? 3 : 1, .memory = i};
        assert_ok(
            mkv_system_smooth(system, data, &options, &(mkv_beliefs){means[i], covariances[i]}, &error));
    }
    assert_memory_equal(means[0], means[1], sizeof *means);
    assert_memory_equal(covariances[0], covariances[1], sizeof *covariances);
}

static void results_have_the_same_bits_at_any_thread_count_and_memory(void **) {
    static double values[N_ROWS], states[2 * N_ROWS];
    mkv_system_spec spec = {.n_states = 2, .n_observed = 1};
    spec.matrices[MKV_START_COVARIANCE].values = spec.matrices[MKV_TRANSITION_COVARIANCE].values =
        (double[]){1, 0, 0, 0.01};
    spec.matrices[MKV_TRANSITION_MATRIX].values = (double[]){1, 1, 0, 1};
    spec.matrices[MKV_OBSERVATION_MATRIX].values = (double[]){1, 0};
    spec.matrices[MKV_OBSERVATION_COVARIANCE].values = &ONE;
    mkv_system *truth;
    size_t lengths[N_ROWS / 100];
    assert_ok(mkv_system_new(&spec, &truth, &error));
    for (size_t s = 0; s < COUNT(lengths); s++)
        assert_ok(mkv_system_sample(truth, lengths[s] = 100, s, values + 100 * s, states, &error));
    values[150] = NAN;
    mkv_data data = {values, N_ROWS, 1, lengths, COUNT(lengths)};
    assert_same_smoothing(truth, &data, (mkv_track_options){.n_particles = 50, .resampling = MKV_RESIDUAL});
    mkv_system *alone = fit_a_trend(&data, 1), *together = fit_a_trend(&data, 2);
    assert_memory_equal(mkv_system_matrix(alone, MKV_TRANSITION_COVARIANCE),
                        mkv_system_matrix(together, MKV_TRANSITION_COVARIANCE), 4 * sizeof(double));
    assert_near(*mkv_system_matrix(alone, MKV_TRANSITION_COVARIANCE), 1, 0.2);
    assert_same_smoothing(alone, &data, (mkv_track_options){});
    mkv_system_free(alone);
    mkv_system_free(together);
    mkv_system_free(truth);
}

static bool stop_soon(void *context, double) {
    return (*(int *)context)-- > 0;
}

static void a_fit_that_is_cancelled_can_keep_its_best(void **) {
    mkv_data data = {(double[]){1, 3, 2, 5, 4, 4, 7, 6, 9}, 9, 1};
    mkv_system *sketch, *fitted;
    mkv_fit_report report;
    mkv_fit_options options = mkv_default_fit_options();
    options.run = (mkv_options){1, stop_soon, &(int){30}};
    assert_ok(mkv_system_sketch("local-level", &(mkv_system_spec){.n_observed = 1}, true, &sketch, &error));
    assert_fails(mkv_system_fit(sketch, &data, &options, &fitted, &report, &error), MKV_CANCELLED,
                 "cancelled");
    options.run.context = &(int){30};
    options.keeps_best = true;
    assert_ok(mkv_system_fit(sketch, &data, &options, &fitted, &report, &error));
    double log_likelihood;
    assert_ok(mkv_system_score(fitted, &data, nullptr, &log_likelihood, nullptr, &error));
    assert_true(report.was_cut_short && !report.converged && log_likelihood == report.log_likelihood);
    mkv_system_free(fitted);
    mkv_system_free(sketch);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_instruction_set_matches_the_joint_normal),
        cmocka_unit_test(each_resampler_is_unbiased),
        cmocka_unit_test(particles_are_drawn_from_a_normal),
        cmocka_unit_test(results_have_the_same_bits_at_any_thread_count_and_memory),
        cmocka_unit_test(a_fit_that_is_cancelled_can_keep_its_best),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
