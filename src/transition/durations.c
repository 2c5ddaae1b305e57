/* Lengths of stay, from 1 up to a longest: a table, or 1 plus a Poisson or negative binomial count, cut off
 * and rescaled. `derived` holds the six arrays of mkv_stays, then the plain chances. The statistics count
 * each length. */
#include "base/distribution.h"
#include "transition/parts.h"

#include <string.h>
#include <strings.h>

enum { MEAN, SIZE };
constexpr int N_ARRAYS = 6;
constexpr int MOST_SCORING_STEPS = 20;

#define SMALLEST_SIZE 0.01
#define LARGEST_SIZE 1e8

static size_t ring_of(const mkv_emission *durations) {
    return mkv_whole_lanes(durations->longest_stay);
}

static size_t table_size(const mkv_emission *durations) {
    return 2 * ring_of(durations) * durations->n_states;
}

mkv_stays mkv_durations_compiled(const mkv_emission *durations) {
    double *first = durations->derived;
    size_t size = table_size(durations);
    return (mkv_stays){ring_of(durations),
                       {first, first + size, first + 2 * size},
                       {first + 3 * size, first + 4 * size, first + 5 * size}};
}

const double *mkv_durations_of(const mkv_emission *durations, size_t state) {
    return durations->derived + N_ARRAYS * table_size(durations) + state * durations->longest_stay;
}

double mkv_durations_mean(const mkv_emission *durations, size_t state) {
    double mean = 0;
    for (size_t i = 0; i < durations->longest_stay; i++)
        mean += (double)(i + 1) * mkv_durations_of(durations, state)[i];
    return mean;
}

static double count_of(const mkv_emission *durations, const double *statistics, size_t state, size_t i) {
    const double *row = statistics + 2 * ring_of(durations) * state;
    return row[i] + row[ring_of(durations) + i];
}

/* The count's mean before it is cut off, and 1 / size. */
typedef struct {
    double mean, excess;
} count_law;

static count_law law_of(const mkv_emission *durations, size_t state) {
    const double *own = durations->parameters + state;
    return (count_law){*own - 1, durations->n_fields > SIZE ? 1 / own[durations->n_states] : 0};
}

static double log_add(double a, double b) {
    return b == -INFINITY ? a : fmax(a, b) + log1p(exp(-fabs(a - b)));
}

static void fill_logs(count_law law, size_t count, double *logs) {
    double top = *logs = 0, sum = 0;
    for (size_t i = 1; i < count; i++) {
        logs[i] = logs[i - 1] + log(law.mean * (1 + (double)(i - 1) * law.excess) /
                                    ((double)i * (1 + law.mean * law.excess)));
        top = fmax(top, logs[i]);
    }
    for (size_t i = 0; i < count; i++)
        sum += exp(logs[i] -= top);
    for (size_t i = 0; i < count; i++)
        logs[i] -= log(sum);
}

static void lay_out(mkv_emission *durations) {
    durations->n_derived = N_ARRAYS * table_size(durations) + durations->n_states * durations->longest_stay;
    durations->n_statistics = table_size(durations);
    durations->cost = 20 + 0.6 * (double)ring_of(durations);
}

static mkv_status shape_poisson(mkv_emission *durations, const mkv_emission_spec *, mkv_error *) {
    mkv_emission_add_field(durations, (mkv_field_layout)MKV_TAIL_FIELD("mean_stays", 1, 1e9));
    lay_out(durations);
    return MKV_OK;
}

static mkv_status shape_negative_binomial(mkv_emission *durations, const mkv_emission_spec *spec,
                                          mkv_error *error) {
    shape_poisson(durations, spec, error);
    mkv_emission_add_field(durations,
                           (mkv_field_layout)MKV_TAIL_FIELD("stay_sizes", SMALLEST_SIZE, LARGEST_SIZE));
    return MKV_OK;
}

static mkv_status shape_table(mkv_emission *durations, const mkv_emission_spec *, mkv_error *) {
    mkv_emission_add_field(
        durations,
        (mkv_field_layout){
            "stay_probabilities", 1, {durations->longest_stay}, {MKV_BY_NUMBER}, .is_distribution = true});
    lay_out(durations);
    return MKV_OK;
}

static void compile_table(const mkv_emission *durations, mkv_stay_table table) {
    size_t ring = ring_of(durations), size = table_size(durations);
    for (double *row = table.log; row < table.log + size; row += 2 * ring) {
        mkv_fill(row + durations->longest_stay, ring - durations->longest_stay, -INFINITY);
        memcpy(row + ring, row, ring * sizeof *row);
    }
    durations->kernels->tile->split(true, memcpy(table.exponent, table.log, size * sizeof(double)), size,
                                    table.mantissa);
}

static const char *prepare(mkv_emission *durations, size_t *state) {
    mkv_stays stays = mkv_durations_compiled(durations);
    size_t count = durations->longest_stay;
    for (*state = 0; *state < durations->n_states; ++*state) {
        double *exactly = stays.exactly.log + 2 * stays.ring * *state,
               *at_least = stays.at_least.log + 2 * stays.ring * *state;
        if (durations->fields->is_distribution)
            durations->kernels->tile->take_logs(durations->parameters + *state * count, count, exactly);
        else
            fill_logs(law_of(durations, *state), count, exactly);
        for (size_t i = count; i-- > 0;) {
            at_least[i] = i == 0 ? 0 : log_add(exactly[i], i + 1 < count ? at_least[i + 1] : -INFINITY);
            ((double *)mkv_durations_of(durations, *state))[i] = exp(exactly[i]);
        }
    }
    compile_table(durations, stays.exactly);
    compile_table(durations, stays.at_least);
    return nullptr;
}

static void count(const mkv_emission *durations, const double *statistics, double *counts) {
    for (size_t k = 0; k < durations->n_states; k++)
        for (size_t i = 0; i < durations->longest_stay; i++)
            *counts++ = count_of(durations, statistics, k, i);
}

/* The log-likelihood of a state's counts, with its gradient and Fisher information in (log mean, excess). */
typedef struct {
    double value, gradient[2], information[2], coupling;
} assessment;

static assessment assess(const mkv_emission *durations, const double *statistics, size_t state, count_law law,
                         double *logs) {
    assessment found = {};
    double stays = 0, expected[2] = {}, rising = 0, damping = 1 / (1 + law.mean * law.excess);
    fill_logs(law, durations->longest_stay, logs);
    for (size_t i = 0; i < durations->longest_stay; i++) {
        double x = (double)i, seen = count_of(durations, statistics, state, i), chance = exp(logs[i]);
        double score[] = {x * damping, rising - x * law.mean * damping};
        rising += x / (1 + x * law.excess);
        stays += seen;
        found.value += seen > 0 ? seen * logs[i] : 0;
        found.coupling += chance * score[MEAN] * score[SIZE];
        for (size_t p = MEAN; p <= SIZE; p++) {
            found.gradient[p] += seen * score[p];
            found.information[p] += chance * score[p] * score[p];
            expected[p] += chance * score[p];
        }
    }
    found.coupling = stays * (found.coupling - expected[MEAN] * expected[SIZE]);
    for (size_t p = MEAN; p <= SIZE; p++) {
        found.gradient[p] -= stays * expected[p];
        found.information[p] = stays * (found.information[p] - expected[p] * expected[p]);
    }
    return found;
}

/* A step of Fisher scoring, from which the excess drops out where it would leave its range. */
static void find_step(assessment at, count_law law, const bool *is_free, double *step) {
    double coupling = is_free[MEAN] && at.information[MEAN] > 0 ? at.coupling / at.information[MEAN] : 0;
    double left = at.information[SIZE] - coupling * at.coupling;
    step[SIZE] = is_free[SIZE] && left > 1e-9 * at.information[SIZE]
                     ? (at.gradient[SIZE] - coupling * at.gradient[MEAN]) / left
                     : 0;
    if (step[SIZE] != 0)
        step[SIZE] = mkv_clamp(law.excess + step[SIZE], 1 / LARGEST_SIZE, 1 / SMALLEST_SIZE) - law.excess;
    step[MEAN] = is_free[MEAN] && at.information[MEAN] > 0
                     ? at.gradient[MEAN] / at.information[MEAN] - coupling * step[SIZE]
                     : 0;
}

static count_law climb(const mkv_emission *durations, const double *statistics, size_t state,
                       const bool *is_free, double *logs) {
    count_law law = law_of(durations, state);
    assessment at = assess(durations, statistics, state, law, logs);
    double step[2], share = 1;
    for (int n = 0; n < MOST_SCORING_STEPS; n++) {
        find_step(at, law, is_free, step);
        if (!(step[MEAN] * at.gradient[MEAN] + step[SIZE] * at.gradient[SIZE] > 1e-11))
            break;
        double length = share / fmax(1, fabs(step[MEAN]));
        count_law trial = {fmin(law.mean * exp(length * step[MEAN]), 1e8), law.excess + length * step[SIZE]};
        assessment there = assess(durations, statistics, state, trial, logs);
        share = there.value >= at.value ? 1 : share / 4;
        if (share == 1) {
            law = trial;
            at = there;
        }
    }
    return law;
}

static bool update(const mkv_emission *durations, const double *statistics, const mkv_estimation *estimation,
                   double *parameters) {
    size_t n = durations->n_states;
    mkv_arena arena = {};
    double *logs = mkv_arena_doubles(&arena, durations->longest_stay);
    for (size_t k = 0; logs && k < n; k++) {
        bool is_free[] = {!estimation->is_held[k], durations->n_fields > SIZE && !estimation->is_held[n + k]};
        count_law law = climb(durations, statistics, k, is_free, logs);
        parameters[k] = 1 + (law.mean > 0 ? fmax(law.mean, 1e-12) : 0);
        if (is_free[SIZE])
            parameters[n + k] = mkv_clamp(1 / law.excess, SMALLEST_SIZE, LARGEST_SIZE);
    }
    mkv_arena_free(&arena);
    return logs != nullptr;
}

static bool gradient(const mkv_emission *durations, const double *statistics, double *gradient) {
    mkv_arena arena = {};
    double *logs = mkv_arena_doubles(&arena, durations->longest_stay);
    for (size_t k = 0; logs && k < durations->n_states; k++) {
        count_law law = law_of(durations, k);
        assessment at = assess(durations, statistics, k, law, logs);
        gradient[k] = law.mean > 0 ? at.gradient[MEAN] / law.mean : 0;
        if (durations->n_fields > SIZE)
            gradient[durations->n_states + k] = -at.gradient[SIZE] * law.excess * law.excess;
    }
    mkv_arena_free(&arena);
    return logs != nullptr;
}

void mkv_durations_set_mean(const mkv_emission *durations, size_t state, double mean, double *parameters) {
    if (!durations->fields->is_distribution) {
        mkv_scatter_state(durations, state, (double[]){mean, 1.5}, parameters);
        return;
    }
    double *row = parameters + state * durations->longest_stay;
    fill_logs((count_law){mean - 1, 1}, durations->longest_stay, row);
    for (size_t i = 0; i < durations->longest_stay; i++)
        row[i] = fmax(exp(row[i]), MKV_LEAST_PROBABILITY);
}

static void guess(const mkv_emission *durations, const mkv_column_summary *, double *parameters) {
    for (size_t k = 0; k < durations->n_states; k++)
        mkv_durations_set_mean(durations, k, 1 + (double)durations->longest_stay / 8, parameters);
}

static void scatter(const mkv_emission *durations, size_t state, mkv_random *random, double *parameters) {
    mkv_durations_set_mean(durations, state,
                           1 + (double)durations->longest_stay / 3 * pow(0.05, mkv_random_uniform(random)),
                           parameters);
}

static void units(const mkv_emission *durations, double *units) {
    for (size_t k = 0; k < durations->n_states; k++) {
        count_law law = law_of(durations, k);
        double spread = 1 + law.mean * law.excess;
        mkv_scatter_state(durations, k,
                          (double[]){sqrt(law.mean * spread), spread / (law.mean * law.excess * law.excess)},
                          units);
    }
}

static const mkv_family FAMILIES[] = {
    {"poisson", .shape = shape_poisson, .prepare = prepare, .update = update, .gradient = gradient,
     .scatter = scatter, .guess = guess, .units = units},
    {"negative-binomial", .shape = shape_negative_binomial, .prepare = prepare, .update = update,
     .gradient = gradient, .scatter = scatter, .guess = guess, .units = units},
    {"table", .shape = shape_table, .prepare = prepare, .count = count, .scatter = scatter, .guess = guess},
};

const mkv_family *mkv_durations_named(const char *name, mkv_error *error) {
    for (size_t i = 0; i < sizeof FAMILIES / sizeof *FAMILIES; i++)
        if (strcasecmp(name, FAMILIES[i].name) == 0)
            return &FAMILIES[i];
    mkv_fail(error, MKV_BAD_MODEL,
             "\"%s\" is not a family of durations (there are: poisson, negative-binomial, table)", name);
    return nullptr;
}
