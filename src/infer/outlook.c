#include "infer/outlook.h"

#include <math.h>

mkv_outlook mkv_outlook_of(const mkv_model *model, size_t column, const double *weights, const double *row) {
    const mkv_emission *emission = mkv_model_emission_of(model, column);
    return (mkv_outlook){emission, column - emission->first_column, weights, row + emission->first_column};
}

bool mkv_has_outlook(const mkv_model *model, size_t column) {
    mkv_column_kind kind = model->columns[column].kind;
    return (kind == MKV_REALS || kind == MKV_COUNTS) && mkv_model_emission_of(model, column)->family->tails;
}

bool mkv_outlook_has_inputs(mkv_outlook outlook) {
    for (size_t i = 0; i < outlook.emission->inputs.count; i++)
        if (isnan(outlook.row[outlook.emission->inputs.at[i]]))
            return false;
    return true;
}

mkv_tails mkv_outlook_tails(mkv_outlook outlook, double x) {
    mkv_tails sum = {};
    for (size_t k = 0; k < outlook.emission->n_states; k++)
        if (outlook.weights[k] > 0)
            mkv_tails_add(
                &sum, outlook.weights[k],
                outlook.emission->family->tails(outlook.emission, k, outlook.column, outlook.row, x));
    return sum;
}

/* The mean, and the least spread of any state. */
static mkv_location locate(mkv_outlook outlook) {
    double mean = 0, sine = 0, cosine = 0, narrowest = INFINITY;
    for (size_t k = 0; k < outlook.emission->n_states; k++) {
        if (outlook.weights[k] == 0)
            continue;
        mkv_location own = outlook.emission->family->locate(outlook.emission, k, outlook.column, outlook.row);
        mean += outlook.weights[k] * own.mean;
        sine += outlook.weights[k] * exp(-own.sd * own.sd / 2) * sin(own.mean);
        cosine += outlook.weights[k] * exp(-own.sd * own.sd / 2) * cos(own.mean);
        narrowest = fmin(narrowest, own.sd);
    }
    return (mkv_location){outlook.emission->domain.is_circular ? atan2(sine, cosine) : mean, narrowest};
}

static bool has_reached(mkv_outlook outlook, double x, mkv_tails wanted) {
    mkv_tails found = mkv_outlook_tails(outlook, x);
    return wanted.below < wanted.above ? found.below >= wanted.below : found.above <= wanted.above;
}

/* The least x with these tails, by bisection once doubling has found a bracket. */
static double quantile_of(mkv_outlook outlook, mkv_location where, mkv_tails wanted) {
    bool whole = outlook.emission->domain.whole;
    double centre = fmin(whole ? round(where.mean) : where.mean, MKV_LARGEST_REAL);
    double reach = whole ? ceil(where.sd) + 1 : fmax(fmin(where.sd, MKV_LARGEST_REAL), 1e-300);
    while (reach < 1e300 &&
           (has_reached(outlook, centre - reach, wanted) || !has_reached(outlook, centre + reach, wanted)))
        reach *= 4;
    double below = centre - reach, above = centre + reach, lowest = outlook.emission->domain.lowest;
    /* A jump at zero is the answer itself. */
    if (lowest >= 0 && has_reached(outlook, 0, wanted))
        return 0;
    for (;;) {
        double middle = whole ? floor((below + above) / 2) : (below + above) / 2;
        if (middle <= below || middle >= above || (lowest < 0 && above - below < 1e-14 * where.sd))
            return above;
        *(has_reached(outlook, middle, wanted) ? &above : &below) = middle;
    }
}

mkv_interval mkv_outlook_interval(mkv_outlook outlook, double level) {
    mkv_location where = locate(outlook);
    double tail = (1 - level) / 2, turned = outlook.emission->domain.is_circular
                                                ? mkv_outlook_tails(outlook, where.mean - M_PI).below
                                                : 0;
    return (mkv_interval){where.mean,
                          quantile_of(outlook, where, (mkv_tails){turned + tail, 1 - tail - turned}),
                          quantile_of(outlook, where, (mkv_tails){turned + 1 - tail, tail - turned})};
}

mkv_status mkv_expect_symbols(const mkv_model *model, const double *state_probabilities, size_t column,
                              double *probabilities, mkv_error *error) {
    if (mkv_model_check_whole(model, error))
        return MKV_BAD_MODEL;
    if (column >= model->n_columns || model->columns[column].kind != MKV_SYMBOLS)
        return mkv_fail(error, MKV_BAD_ARGUMENT, "the model's column %zu does not hold symbols", column);
    mkv_outlook outlook = {mkv_model_emission_of(model, column), 0, state_probabilities};
    for (size_t symbol = 0; symbol < outlook.emission->n_symbols; symbol++)
        probabilities[symbol] = mkv_outlook_tails(outlook, (double)symbol).below;
    return MKV_OK;
}

mkv_status mkv_expect_below(const mkv_model *model, const double *state_probabilities, const double *row,
                            size_t column, const double *points, size_t n_points, double *below,
                            mkv_error *error) {
    if (mkv_model_check_whole(model, error))
        return MKV_BAD_MODEL;
    if (column >= model->n_columns || !mkv_has_outlook(model, column))
        return mkv_fail(error, MKV_BAD_ARGUMENT, "the model's column %zu has no distribution of numbers",
                        column);
    mkv_outlook outlook = mkv_outlook_of(model, column, state_probabilities, row);
    bool is_known = mkv_outlook_has_inputs(outlook);
    for (size_t i = 0; i < n_points; i++)
        below[i] = is_known ? mkv_outlook_tails(outlook,
                                                outlook.emission->domain.whole ? floor(points[i]) : points[i])
                                  .below
                            : NAN;
    return MKV_OK;
}
