#include "pairs.h"

/* The short ones share lanes, and the last is long enough to be cut. */
const size_t LENGTHS[N_SEQUENCES] = {150, 0, 31, 120, 2, 97, 12000};
static const char *const COVARIATE[] = {"z"};

/* A Rayleigh distribution, as a user would write it. */

static void rayleigh_log_density(void *, const double *scale, mkv_custom_rows rows, double *out) {
    for (size_t t = 0; t < rows.n_rows; t++) {
        double x = rows.values[t] / *scale;
        out[t] = log(x / *scale) - x * x / 2;
    }
}

static void rayleigh_guess(void *, const double *means, const double *, size_t, double *scale) {
    *scale = *means / sqrt(M_PI_2);
}

static void rayleigh_accumulate(void *, const double *, mkv_custom_rows rows, const double *weights,
                                double *sums) {
    for (size_t t = 0; t < rows.n_rows; t++) {
        sums[0] += weights[t];
        sums[1] += weights[t] * rows.values[t] * rows.values[t];
    }
}

static void rayleigh_update(void *, const double *sums, const bool *is_frozen, double *scale) {
    if (!*is_frozen && sums[0] > 0)
        *scale = sqrt(sums[1] / sums[0] / 2);
}

static void rayleigh_gradient(void *, const double *scale, const double *sums, double *gradient) {
    *gradient = (sums[1] / (*scale * *scale) - 2 * sums[0]) / *scale;
}

static void rayleigh_sample(void *, const double *scale, double (*uniform)(void *), void *source,
                            double *value) {
    *value = *scale * sqrt(-2 * log(uniform(source)));
}

static void rayleigh_locate(void *, const double *scale, size_t, double *mean, double *sd) {
    *mean = *scale * sqrt(M_PI_2);
    *sd = *scale * sqrt(2 - M_PI_2);
}

static double rayleigh_cdf(void *, const double *scale, size_t, double x) {
    return x > 0 ? -expm1(-x * x / (2 * *scale * *scale)) : 0;
}

const mkv_custom_family RAYLEIGH = {.name = "rayleigh",
                                    .fields = {{"scales", 0, 1e-100, 1e100}},
                                    .n_statistics = 2,
                                    .log_density = rayleigh_log_density,
                                    .guess = rayleigh_guess,
                                    .accumulate = rayleigh_accumulate,
                                    .update = rayleigh_update,
                                    .gradient = rayleigh_gradient,
                                    .sample = rayleigh_sample,
                                    .locate = rayleigh_locate,
                                    .cdf = rayleigh_cdf};

typedef struct {
    mkv_emission_spec emission;
    double top; /* the values lie between 0 and this */
    bool is_whole, has_zeros;
} family_case;

static const family_case FAMILIES[] = {
    {{"gaussian"}, 9},
    {{"student-t"}, 9},
    {{"gamma"}, 9},
    {{"log-normal"}, 9},
    {{"exponential"}, 9},
    {{"beta"}, 1},
    {{"von-mises"}, 6},
    {{"bernoulli"}, 2, true},
    {{"binomial", .n_trials = 12}, 13, true},
    {{"negative-binomial"}, 400, true},
    {{"zero-inflated-poisson"}, 20, true, true},
    {{"zero-inflated-gamma"}, 9, false, true},
    {{"regression", .covariates = COVARIATE, .n_covariates = 1, .n_lags = 2}, 9},
    {{.custom = &RAYLEIGH}, 9},
};

static const mkv_model_spec CHAINS[] = {
    {.n_states = N_STATES},
    {.n_states = N_STATES, .has_stationary_start = true},
    {.n_states = N_STATES, .has_end = true},
    {.n_states = N_STATES, .topology = MKV_LEFT_TO_RIGHT},
    {.n_states = N_STATES, .effects = {COVARIATE, 1}},
    {.n_states = N_STATES, .durations = {"negative-binomial", 24}},
};

/* Spells of low and of high values, which belong to no family. */
static double *draw_values(problem *made, const family_case *family, size_t width, mkv_random *random) {
    double *values = doubles(made, N_ROWS * width);
    bool is_high = false;
    for (size_t t = 0; t < N_ROWS; t++) {
        is_high ^= mkv_random_uniform(random) < 0.12;
        double share = 1 / (1 + exp(mkv_random_normal(random) + (is_high ? -1.5 : 1.5)));
        values[t * width + width - 1] = mkv_random_normal(random);
        values[t * width] = family->is_whole ? floor(share * family->top) : share * family->top;
        if (family->has_zeros && mkv_random_below(random, 5) == 0)
            values[t * width] = 0;
        if (mkv_random_below(random, 30) == 0)
            values[t * width] = NAN;
    }
    return values;
}

mkv_data short_sequences(const problem *made) {
    mkv_data data = made->data;
    data.n_rows -= LENGTHS[--data.n_sequences];
    return data;
}

/* A model some way up the climb from nothing. */
static problem half_fitted(const family_case *family, const mkv_model_spec *chain) {
    problem made = {.spec = *chain};
    made.spec.emissions = &family->emission;
    made.spec.n_emissions = 1;
    size_t width = family->emission.n_covariates || chain->effects.n_covariates ? 2 : 1;
    made.data = (mkv_data){draw_values(&made, family, width, &(mkv_random){7}), N_ROWS, width, LENGTHS,
                           COUNT(LENGTHS)};
    mkv_data training = short_sequences(&made);
    mkv_fit_options options = mkv_default_fit_options();
    options.starts = 2;
    options.max_iterations = 4;
    assert_ok(mkv_fit(&made.spec, &training, &options, &made.model, nullptr, &error));
    return made;
}

void check_every_pair(void (*check)(problem *)) {
    for (size_t i = 0; i < COUNT(FAMILIES) * COUNT(CHAINS); i++) {
        problem made = half_fitted(&FAMILIES[i / COUNT(CHAINS)], &CHAINS[i % COUNT(CHAINS)]);
        check(&made);
        problem_free(&made);
    }
}

double score_of(const mkv_model *model, const mkv_data *data, size_t threads) {
    double total;
    assert_ok(mkv_score(model, data, &(mkv_options){.threads = threads}, &total, nullptr, &error));
    return total;
}
