/* A sketch's first numbers, from how rough each column is. They scale with the data, so no fit depends on a
 * unit. */
#include "base/error.h"
#include "base/sum.h"
#include "model/data.h"
#include "statespace/model/recipe.h"
#include "statespace/points.h"

#include <float.h>
#include <string.h>

typedef struct {
    double first, mean, square; /* the last is about the mean */
    double roughness, gap;      /* a mean square, and the time across which it was taken */
} survey;

typedef struct {
    double value, time;
} reading;

/* A step from the value before or, given a rate, twice the miss of the line through both neighbours. */
static double jolt_of(const reading last[3], bool has_rate) {
    double before = last[1].time - last[0].time, after = last[2].time - last[1].time;
    if (!has_rate)
        return last[2].value - last[1].value;
    double share = before + after > 0 ? before / (before + after) : 0.5;
    return 2 * (last[1].value - last[0].value - share * (last[2].value - last[0].value));
}

static survey survey_column(const mkv_system *sketch, const mkv_data *data, size_t column) {
    survey found = {NAN};
    double n_values = 0, n_jolts = 0;
    for (size_t s = 0, first = 0; s < mkv_data_n_sequences(data); first += mkv_data_length(data, s++)) {
        reading last[3] = {{NAN}, {NAN}, {NAN}};
        for (size_t row = first; mkv_data_weight(data, s) > 0 && row < first + mkv_data_length(data, s);
             row++) {
            double value = mkv_data_value(data, row, column), before = found.mean;
            if (isnan(value))
                continue;
            found.first = n_values++ == 0 ? value : found.first;
            found.mean += (value - before) / n_values;
            found.square += (value - before) * (value - found.mean);
            memmove(last, last + 1, 2 * sizeof *last);
            last[2] =
                (reading){column < sketch->spec.n_observed
                              ? mkv_unwrapped(value, last[1].value, mkv_period_of(sketch, column))
                              : value,
                          sketch->spec.time ? mkv_data_value(data, row, sketch->time_column) : (double)row};
            double jolt = jolt_of(last, sketch->recipe->rate);
            n_jolts += !isnan(jolt);
            found.roughness += isnan(jolt) ? 0 : jolt * jolt;
            found.gap += isnan(jolt) ? 0 : last[2].time - last[1].time;
        }
    }
    found.square /= n_values;
    found.roughness /= n_jolts;
    found.gap = found.gap > 0 ? found.gap / n_jolts : 1;
    return found;
}

static mkv_status check_survey(const mkv_system *sketch, size_t column, survey found, mkv_error *error) {
    double rounding = 16 * DBL_EPSILON * (fabs(found.mean) + sqrt(found.square));
    const char *fault = isnan(found.roughness) ? "has too few values in any sequence to fit this kind"
                        : sqrt(found.roughness) > rounding ? nullptr
                        : found.square > 0 && sketch->recipe->rate
                            ? "lies on a straight line, so it shows no noise to fit"
                            : "never changes, so it shows no noise to fit";
    /* Returns are all but unrelated from one row to the next. */
    if (!fault && sketch->spec.kind == MKV_STOCHASTIC_VOLATILITY && found.roughness < found.square / 2)
        fault = "follows its own last value, as prices do and returns do not (fit it with the transform "
                "log-return)";
    return fault ? mkv_fail(error, MKV_BAD_DATA, "column \"%s\" %s", sketch->columns[column].name, fault)
                 : MKV_OK;
}

static void scale_coordinate(double *covariance, size_t n, size_t i, double variance) {
    for (size_t j = 0; j < n; j++) {
        covariance[i * n + j] *= sqrt(variance);
        covariance[j * n + i] *= sqrt(variance);
    }
}

static void guess_walk(const mkv_system *trial, const mkv_data *data, size_t column, survey own,
                       survey moving) {
    const mkv_system_spec *spec = &trial->spec;
    size_t n = spec->n_states, m = spec->n_observed,
           driven = trial->recipe->is_physical ? m + column : column;
    double *noise = mkv_numbers_of(trial, MKV_TRANSITION_COVARIANCE),
           wander = moving.roughness / moving.gap / 6;
    if (!mkv_names_cover(spec->frozen, spec->n_frozen, MKV_ROLES[MKV_OBSERVATION_COVARIANCE].name))
        scale_coordinate(mkv_numbers_of(trial, MKV_OBSERVATION_COVARIANCE), m, column, own.roughness / 8);
    scale_coordinate(noise, n, column, wander);
    if (trial->recipe->rate)
        scale_coordinate(noise, n, m + column, wander / moving.gap / moving.gap / 10);
    if (spec->kind == MKV_LINEAR_GAUSSIAN)
        mkv_numbers_of(trial, MKV_START_MEAN)[column] = own.first;
    for (size_t k = 0; k < spec->n_controls; k++) {
        survey control = survey_column(trial, data, m + k);
        double size = control.square + control.mean * control.mean;
        mkv_numbers_of(trial, MKV_CONTROL_MATRIX)[driven * spec->n_controls + k] *=
            size > 0 ? sqrt(noise[driven * (n + 1)] / moving.gap / size) : 1;
    }
}

/* The first value of a sample from a diffuse start is its mean, so that is put where the data begins. */
static void place_target(const mkv_system *trial, double range, double bearing) {
    mkv_sensor_locate(&trial->spec.sensor, (const double[]){range, bearing},
                      mkv_numbers_of(trial, MKV_START_MEAN));
}

/* The log of a squared return is the log-variance plus noise whose mean and variance are known (Harvey, Ruiz
 * and Shephard, 1994). Its moments are rough, so they replace the usual start only where the variance swings
 * widely. */
static void guess_volatility(const mkv_system *trial, const mkv_data *data, survey returns) {
    constexpr double NOISE_MEAN = -1.27;
    constexpr double NOISE_VARIANCE = 4.93;
    double n = 0, sum = 0, squares = 0, products = 0, last = 0;
    for (size_t row = 0; row < data->n_rows; row++) {
        double miss = mkv_data_value(data, row, 0) - returns.mean,
               level = log(miss * miss / returns.square + 1e-8);
        if (isnan(level))
            continue;
        n++;
        sum += level;
        squares += level * level;
        products += level * last;
        last = level;
    }
    double mean = sum / n, swing = squares / n - mean * mean - NOISE_VARIANCE,
           *persistence = mkv_numbers_of(trial, MKV_TRANSITION_MATRIX);
    bool is_wild = swing > 1.5;
    if (is_wild) {
        *persistence = mkv_clamp((products / n - mean * mean) / swing, 0.1, *persistence);
        *mkv_numbers_of(trial, MKV_TRANSITION_COVARIANCE) =
            fmin(swing, 4) * (1 - *persistence * *persistence);
    }
    *mkv_numbers_of(trial, MKV_OBSERVATION_OFFSET) = returns.mean;
    *mkv_numbers_of(trial, MKV_TRANSITION_OFFSET) =
        (1 - *persistence) * (log(returns.square) + (is_wild ? mean - NOISE_MEAN : -0.25));
}

static mkv_status check_values(const mkv_system *sketch, const mkv_data *data, mkv_error *error) {
    for (size_t row = 0; row < data->n_rows; row++)
        for (size_t c = 0; c < data->n_columns; c++)
            if (mkv_check_value(sketch, c, mkv_data_value(data, row, c), error)) {
                mkv_data_place_error(data, row, error);
                return MKV_BAD_DATA;
            }
    return MKV_OK;
}

mkv_status mkv_system_guess(const mkv_system *sketch, const mkv_data *data, double *numbers,
                            mkv_error *error) {
    mkv_system trial = *sketch;
    trial.numbers = numbers;
    mkv_system_kind kind = sketch->spec.kind;
    survey first = {};
    if (check_values(sketch, data, error))
        return MKV_BAD_DATA;
    for (size_t c = 0; c < sketch->spec.n_observed; c++) {
        survey own = survey_column(sketch, data, c);
        first = c == 0 ? own : first;
        if (check_survey(sketch, c, own, error))
            return MKV_BAD_DATA;
        if (kind != MKV_STOCHASTIC_VOLATILITY)
            guess_walk(&trial, data, c, own, kind == MKV_RANGE_BEARING ? first : own);
        if (kind == MKV_RANGE_BEARING && c == 1)
            place_target(&trial, first.first, own.first);
    }
    if (kind == MKV_STOCHASTIC_VOLATILITY)
        guess_volatility(&trial, data, first);
    return MKV_OK;
}
