#include "train/summary.h"

#include "base/sum.h"

#include <float.h>
#include <math.h>

constexpr int GAPS_KEPT = 64;
constexpr int VALUES_KEPT = 256;
constexpr int RUN_LENGTH = 16;
constexpr int RUNS_SAMPLED = 512;

/* The gaps between successive values that differ: the extremes, and an even sample. Then the first values. */
typedef struct {
    double smallest, largest, kept[GAPS_KEPT], values[VALUES_KEPT];
    size_t n_seen, n_kept, stride, n_values;
} gaps;

static void add_gap(gaps *all, double gap) {
    all->smallest = gap < all->smallest ? gap : all->smallest;
    all->largest = gap > all->largest ? gap : all->largest;
    if (all->n_seen++ & (all->stride - 1))
        return;
    all->kept[all->n_kept++] = gap;
    if (all->n_kept < GAPS_KEPT)
        return;
    all->n_kept /= 2;
    all->stride *= 2;
    for (size_t i = 0; i < all->n_kept; i++)
        all->kept[i] = all->kept[2 * i];
}

/* A short gap between values in sorted order; infinity if they are all equal. */
static double gap_between_neighbours(double *values, size_t count) {
    size_t n_gaps = 0;
    mkv_sort(values, count);
    for (size_t i = 1; i < count; i++)
        if (values[i] > values[i - 1])
            values[n_gaps++] = values[i] - values[i - 1];
    mkv_sort(values, n_gaps);
    return n_gaps ? values[n_gaps / 8] : INFINITY;
}

/* The smallest gap is the resolution of rounded data. The median gap guards against values that are meant
 * to be equal but differ by floating-point noise. In data that is not rounded, the rows left out of a
 * sample would have narrowed the smallest gap. Where the state changes at every step, successive values are
 * never close, but neighbours are. */
static double least_sd(gaps *all, size_t stride) {
    mkv_sort(all->kept, all->n_kept);
    double finest =
        fmin(all->smallest / 10 / (double)stride, gap_between_neighbours(all->values, all->n_values));
    return fmax(finest, all->kept[all->n_kept / 2] * 1e-8);
}

/* Reads one run of rows in every `stride`. */
static mkv_column_summary summarise(const mkv_data *data, size_t column, size_t stride) {
    gaps all = {.smallest = INFINITY, .stride = 1};
    double origin = 0, previous = 0, first = 0, second = 0;
    size_t count = 0, n_begun = 0, end = 0;
    for (size_t row = 0; row < data->n_rows;
         row += (row + 1) % RUN_LENGTH ? 1 : 1 + (stride - 1) * RUN_LENGTH) {
        double value = mkv_data_value(data, row, column);
        while (data->weights && row >= end)
            end += mkv_data_length(data, n_begun++);
        if (isnan(value) || (data->weights && data->weights[n_begun - 1] == 0))
            continue;
        if (count++ == 0)
            origin = value;
        else if (value != previous)
            add_gap(&all, fabs(value - previous));
        if (all.n_values < VALUES_KEPT)
            all.values[all.n_values++] = value;
        previous = value;
        first += value - origin;
        second += (value - origin) * (value - origin);
    }
    /* A column that is constant, but for its last bits, has no unit to depend on. Any variance that all
     * states share leaves them be. */
    if (all.largest <= 4 * DBL_EPSILON * fabs(origin)) {
        double variance = fmax(1, 1e12 * all.largest * all.largest);
        return (mkv_column_summary){origin, variance, variance, .is_constant = true};
    }
    double shift = first / (double)count, sd = least_sd(&all, stride);
    return (mkv_column_summary){origin + shift, fmax(second / (double)count - shift * shift, sd * sd),
                                sd * sd, false};
}

static mkv_column_summary summarise_sample(const mkv_data *data, size_t column) {
    size_t stride = 1 + data->n_rows / ((size_t)RUN_LENGTH * RUNS_SAMPLED);
    mkv_column_summary summary = summarise(data, column, stride);
    return summary.is_constant && stride > 1 ? summarise(data, column, 1) : summary;
}

/* A family that only counts needs none, unless some part takes inputs. */
bool mkv_needs_summary(const mkv_model *model, size_t column) {
    MKV_EACH_PART (part, model)
        if (part->inputs.count > 0)
            return true;
    return mkv_model_emission_of(model, column)->family->update;
}

void mkv_survey_columns(const mkv_model *model, const mkv_data *data, mkv_column_summary *summaries) {
    for (size_t column = 0; column < model->n_columns; column++)
        if (mkv_needs_summary(model, column))
            summaries[column] = summarise_sample(data, column);
}

double mkv_weighted_mean(const mkv_data *data, size_t column) {
    double mean = 0, total = 0;
    for (size_t s = 0, first = 0; s < mkv_data_n_sequences(data); first += mkv_data_length(data, s++))
        for (size_t row = first; row < first + mkv_data_length(data, s); row++) {
            double value = mkv_data_value(data, row, column), weight = mkv_data_weight(data, s);
            if (weight > 0 && !isnan(value))
                mean += (value - mean) * weight / (total += weight);
        }
    return mean;
}

bool mkv_has_values(const mkv_data *data, size_t column) {
    for (size_t row = 0; row < data->n_rows; row++)
        if (!isnan(mkv_data_value(data, row, column)))
            return true;
    return false;
}
