#include "base/distribution.h"
#include "transition/parts.h"

static mkv_status shape(mkv_emission *ends, const mkv_emission_spec *, mkv_error *) {
    mkv_emission_add_field(ends, (mkv_field_layout)MKV_CHANCE_FIELD("end"));
    ends->n_statistics = 2 * ends->n_states;
    return MKV_OK;
}

void mkv_ends_complete(const mkv_links *links, const double *link_counts, double *statistics) {
    double *steps = statistics + links->n_states;
    for (size_t k = 0; k < links->n_states; k++)
        steps[k] = statistics[k];
    for (size_t link = 0; link < links->first[links->n_states]; link++)
        steps[links->source[link]] += link_counts[link];
}

static bool update(const mkv_emission *ends, const double *statistics, const mkv_estimation *estimation,
                   double *end) {
    for (size_t k = 0; k < ends->n_states; k++)
        if (end[k] > 0 && end[k] < 1)
            end[k] =
                mkv_estimate_chance(statistics[k] + estimation->prior_sum[k],
                                    statistics[ends->n_states + k] + estimation->prior_weight[k], end[k]);
    return true;
}

static bool gradient(const mkv_emission *ends, const double *statistics, double *gradient) {
    for (size_t k = 0; k < ends->n_states; k++)
        gradient[k] = mkv_chance_gradient(statistics[k], statistics[ends->n_states + k], ends->parameters[k]);
    return true;
}

/* An end that is ruled out, or certain, is structure. */
static size_t original_of(const mkv_emission *ends, size_t state) {
    return ends->parameters[state] > 0 && ends->parameters[state] < 1 ? state : MKV_NOWHERE;
}

static void guess(const mkv_emission *ends, const mkv_column_summary *, double *end) {
    mkv_fill(end, ends->n_states, 0.01);
}

static void units(const mkv_emission *ends, double *units) {
    for (size_t k = 0; k < ends->n_states; k++)
        units[k] = sqrt(ends->parameters[k] * (1 - ends->parameters[k]));
}

const mkv_family mkv_ends = {
    .name = "end",
    .shape = shape,
    .update = update,
    .gradient = gradient,
    .original_of = original_of,
    .guess = guess,
    .units = units,
};
