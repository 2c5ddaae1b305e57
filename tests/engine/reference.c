#include "reference.h"

typedef long double real;

constexpr int MOST_COLUMNS = 20;

static real log_add(real a, real b) {
    real high = a > b ? a : b, low = a > b ? b : a;
    return low == -INFINITY || low < high - 50 ? high : high + log1pl(expl(low - high));
}

static bool has_matrix(const mkv_emission_spec *emission) {
    return strcmp(emission->fields[1].name, "covariances") == 0;
}

static real covariance(const mkv_emission_spec *emission, size_t state, size_t i, size_t j) {
    size_t n = emission->n_columns;
    if (has_matrix(emission))
        return emission->fields[1].values[(state * n + i) * n + j];
    return i == j ? emission->fields[1].values[state * n + i] : 0;
}

/* The covariance, bordered by the deviation from the mean, after Gaussian elimination of the present
 * coordinates. The rows of the absent ones then hold their conditional covariance, and minus their mean. */
typedef struct {
    real entries[MOST_COLUMNS][MOST_COLUMNS + 1], log_density;
} eliminated;

static void eliminate(const mkv_emission_spec *emission, size_t state, const double *values,
                      eliminated *out) {
    size_t n = emission->n_columns;
    out->log_density = 0;
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < n; j++)
            out->entries[i][j] = covariance(emission, state, i, j);
        out->entries[i][n] =
            isnan(values[i]) ? 0 : (real)values[i] - emission->fields[0].values[state * n + i];
    }
    for (size_t p = 0; p < n; p++) {
        if (isnan(values[p]))
            continue;
        const real *pivot = out->entries[p];
        out->log_density -= (logl(2 * M_PIl * pivot[p]) + pivot[n] * pivot[n] / pivot[p]) / 2;
        for (size_t i = 0; i < n; i++) {
            real factor = out->entries[i][p] / pivot[p];
            for (size_t j = 0; i != p && factor != 0 && j <= n; j++)
                out->entries[i][j] -= factor * pivot[j];
        }
    }
}

static real log_density(const mkv_emission_spec *emission, size_t state, const double *values) {
    const double *first = emission->fields[0].values;
    if (*emission->family == 'g') {
        eliminated system;
        eliminate(emission, state, values, &system);
        return system.log_density;
    }
    if (isnan(*values))
        return 0;
    if (*emission->family == 'c')
        return logl(first[state * emission->n_symbols + (size_t)*values]);
    return *values * logl(first[state]) - first[state] - lgammal(*values + 1);
}

static answers blank_answers(problem *made) {
    size_t n = made->spec.n_states, n_rows = made->data.n_rows, n_sequences = made->data.n_sequences;
    answers known = {doubles(made, n_rows * n), doubles(made, n_sequences), doubles(made, n_sequences),
                     doubles(made, n_rows * n), doubles(made, n_rows * n),  doubles(made, n),
                     doubles(made, n * n)};
    for (size_t row = 0; row < n_rows; row++)
        for (size_t k = 0; k < n; k++) {
            const double *values = made->data.values + row * made->data.n_columns;
            for (size_t e = 0; e < made->spec.n_emissions; values += made->spec.emissions[e++].n_columns)
                known.log_emission[row * n + k] += (double)log_density(&made->spec.emissions[e], k, values);
        }
    return known;
}

double path_log_probability(const problem *made, const answers *known, const size_t *path, size_t first_row,
                            size_t length) {
    size_t n = made->spec.n_states;
    real sum = 0;
    for (size_t t = 0; t < length; t++) {
        size_t state = path[t];
        sum += log(t ? made->spec.transitions[path[t - 1] * n + state] : made->spec.start[state]);
        sum += known->log_emission[(first_row + t) * n + state];
    }
    return (double)sum;
}

static bool next_path(size_t *path, size_t length, size_t n_states) {
    for (size_t t = 0; t < length; t++) {
        if (++path[t] < n_states)
            return true;
        path[t] = 0;
    }
    return false;
}

answers by_enumeration(problem *made) {
    answers known = blank_answers(made);
    size_t n = made->spec.n_states, n_rows = made->data.n_rows;
    size_t *path = (size_t *)doubles(made, n_rows);
    for (size_t length = 1; length <= n_rows; length++) {
        real total = -INFINITY;
        do
            total = log_add(total, path_log_probability(made, &known, path, 0, length));
        while (next_path(path, length, n));
        *known.log_likelihood = (double)total;
        *known.best_log_probability = -INFINITY;
        do {
            double log_probability = path_log_probability(made, &known, path, 0, length);
            double share = (double)expl(log_probability - total);
            *known.best_log_probability = fmax(*known.best_log_probability, log_probability);
            known.filtered[(length - 1) * n + path[length - 1]] += share;
            for (size_t t = 0; length == n_rows && t < n_rows; t++) {
                known.smoothed[t * n + path[t]] += share;
                *(t ? &known.move_counts[path[t - 1] * n + path[t]] : &known.first_counts[path[0]]) += share;
            }
        } while (next_path(path, length, n));
    }
    return known;
}

typedef struct {
    size_t n, first_row, length;
    const double *log_emission;
    real *log_moves, *forward, *backward, *best;
} trellis;

static real log_total(const real *logs, size_t count) {
    real total = -INFINITY;
    for (size_t i = 0; i < count; i++)
        total = log_add(total, logs[i]);
    return total;
}

static void run_forward(const problem *made, trellis *work) {
    size_t n = work->n;
    for (size_t t = 0; t < work->length; t++)
        for (size_t j = 0; j < n; j++) {
            real sum = t ? -INFINITY : logl(made->spec.start[j]), best = sum;
            for (size_t i = 0; t > 0 && i < n; i++)
                if (work->log_moves[i * n + j] > -INFINITY) {
                    sum = log_add(sum, work->forward[(t - 1) * n + i] + work->log_moves[i * n + j]);
                    best = fmaxl(best, work->best[(t - 1) * n + i] + work->log_moves[i * n + j]);
                }
            work->forward[t * n + j] = sum + work->log_emission[t * n + j];
            work->best[t * n + j] = best + work->log_emission[t * n + j];
        }
}

static void run_backward(trellis *work) {
    size_t n = work->n;
    for (size_t t = work->length; t-- > 0;)
        for (size_t i = 0; i < n; i++) {
            real sum = t + 1 == work->length ? 0 : -INFINITY;
            for (size_t j = 0; t + 1 < work->length && j < n; j++)
                if (work->log_moves[i * n + j] > -INFINITY)
                    sum = log_add(sum, work->log_moves[i * n + j] + work->log_emission[(t + 1) * n + j] +
                                           work->backward[(t + 1) * n + j]);
            work->backward[t * n + i] = sum;
        }
}

static void read_off(const trellis *work, size_t sequence, answers *known) {
    size_t n = work->n, last = (work->length - 1) * n;
    real total = log_total(work->forward + last, n);
    known->log_likelihood[sequence] = (double)total;
    known->best_log_probability[sequence] = -INFINITY;
    for (size_t k = 0; k < n; k++) {
        known->best_log_probability[sequence] =
            fmax(known->best_log_probability[sequence], (double)work->best[last + k]);
        known->first_counts[k] += exp((double)(work->forward[k] + work->backward[k] - total));
    }
    for (size_t t = 0; t < work->length; t++) {
        real so_far = log_total(work->forward + t * n, n);
        for (size_t j = 0, cell = t * n; j < n; j++, cell++) {
            known->filtered[work->first_row * n + cell] = exp((double)(work->forward[cell] - so_far));
            known->smoothed[work->first_row * n + cell] =
                exp((double)(work->forward[cell] + work->backward[cell] - total));
            for (size_t i = 0; t > 0 && i < n; i++)
                if (work->log_moves[i * n + j] > -INFINITY)
                    known->move_counts[i * n + j] +=
                        exp((double)(work->forward[(t - 1) * n + i] + work->log_moves[i * n + j] +
                                     work->log_emission[cell] + work->backward[cell] - total));
        }
    }
}

answers by_recursion(problem *made) {
    answers known = blank_answers(made);
    size_t n = made->spec.n_states, n_cells = made->data.n_rows * n;
    real *memory = (real *)doubles(made, (3 * n_cells + n * n) * sizeof(real) / sizeof(double));
    trellis work = {.n = n,
                    .forward = memory,
                    .backward = memory + n_cells,
                    .best = memory + 2 * n_cells,
                    .log_moves = memory + 3 * n_cells};
    for (size_t i = 0; i < n * n; i++)
        work.log_moves[i] = logl(made->spec.transitions[i]);
    for (size_t sequence = 0; sequence < made->data.n_sequences; sequence++, work.first_row += work.length) {
        work.length = made->data.lengths[sequence];
        work.log_emission = known.log_emission + work.first_row * n;
        run_forward(made, &work);
        run_backward(&work);
        if (work.length > 0)
            read_off(&work, sequence, &known);
    }
    return known;
}

size_t field_size(const mkv_model_spec *spec, size_t emission, size_t field) {
    const mkv_emission_spec *own = &spec->emissions[emission];
    if (!own->fields[field].name)
        return 0;
    return own->n_symbols                  ? own->n_symbols
           : field == 1 && has_matrix(own) ? own->n_columns * own->n_columns
                                           : own->n_columns;
}

/* One state's weighted sums of 1, x and x x'. With a matrix, gaps count at their conditional expectation. */
typedef struct {
    real weight[MOST_COLUMNS], first[MOST_COLUMNS], second[MOST_COLUMNS][MOST_COLUMNS];
} sums;

static void add_step(const mkv_emission_spec *emission, size_t state, const double *values, real weight,
                     sums *sum) {
    size_t n = emission->n_columns, n_present = 0;
    eliminated system;
    real filled[MOST_COLUMNS];
    eliminate(emission, state, values, &system);
    for (size_t i = 0; i < n; i++) {
        n_present += isnan(values[i]) ? 0U : 1U;
        filled[i] =
            isnan(values[i]) ? emission->fields[0].values[state * n + i] - system.entries[i][n] : values[i];
    }
    for (size_t i = 0; i < n; i++) {
        if (has_matrix(emission) ? n_present == 0 : isnan(values[i]))
            continue;
        sum->weight[i] += weight;
        sum->first[i] += weight * filled[i];
        for (size_t j = 0; j < n; j++)
            sum->second[i][j] += weight * (filled[i] * filled[j] +
                                           (isnan(values[i]) && isnan(values[j]) ? system.entries[i][j] : 0));
    }
}

/* Leaves scatters in `spreads`, and the weight of each beside it. */
static void gaussian_scatters(const problem *made, const answers *known, const mkv_emission_spec *emission,
                              const double *column, double *means, double *spreads, double *weights) {
    size_t n = emission->n_columns, n_states = made->spec.n_states;
    for (size_t k = 0; k < n_states; k++) {
        sums sum = {};
        for (size_t row = 0; row < made->data.n_rows; row++)
            add_step(emission, k, column + row * made->data.n_columns, known->smoothed[row * n_states + k],
                     &sum);
        for (size_t i = 0; i < n; i++) {
            means[k * n + i] = (double)(sum.first[i] / sum.weight[i]);
            for (size_t j = has_matrix(emission) ? 0 : i; j < (has_matrix(emission) ? n : i + 1); j++) {
                *spreads++ = sum.weight[i] > 0
                                 ? (double)(sum.second[i][j] - sum.first[i] * sum.first[j] / sum.weight[i])
                                 : 0;
                *weights++ = (double)sum.weight[i];
            }
        }
    }
}

static void update_gaussian(problem *made, const answers *known, size_t e, const double *column,
                            double *fields[2]) {
    const mkv_emission_spec *emission = &made->spec.emissions[e];
    size_t size = field_size(&made->spec, e, 1), count = made->spec.n_states * size;
    double *scatters = doubles(made, count), *weights = doubles(made, count);
    gaussian_scatters(made, known, emission, column, fields[0], scatters, weights);
    for (size_t a = 0; a < count; a++) {
        size_t first = *emission->covariance == 't'   ? a % size
                       : *emission->covariance == 's' ? a / size * size
                                                      : a;
        size_t end = *emission->covariance == 't'   ? count
                     : *emission->covariance == 's' ? first + size
                                                    : a + 1;
        double scatter = 0, weight = 0;
        for (size_t b = first; b < end; b += *emission->covariance == 't' ? size : 1U) {
            scatter += scatters[b];
            weight += weights[b];
        }
        fields[1][a] = scatter / weight;
    }
}

void updated_fields(problem *made, const answers *known, size_t e, double *fields[2]) {
    const mkv_emission_spec *emission = &made->spec.emissions[e];
    size_t n_states = made->spec.n_states, size = field_size(&made->spec, e, 0);
    const double *column = made->data.values;
    for (size_t earlier = 0; earlier < e; earlier++)
        column += made->spec.emissions[earlier].n_columns;
    fields[0] = doubles(made, n_states * size);
    fields[1] = doubles(made, n_states * field_size(&made->spec, e, 1));
    if (*emission->family == 'g') {
        update_gaussian(made, known, e, column, fields);
        return;
    }
    for (size_t k = 0; k < n_states; k++) {
        double total = 0, *own = fields[0] + k * size;
        for (size_t row = 0; row < made->data.n_rows; row++) {
            double value = column[row * made->data.n_columns], weight = known->smoothed[row * n_states + k];
            if (isnan(value))
                continue;
            total += weight;
            own[emission->n_symbols ? (size_t)value : 0] += weight * (emission->n_symbols ? 1 : value);
        }
        for (size_t i = 0; i < size; i++)
            own[i] /= total;
    }
}
