/* What each particle makes of a row. */
#include "base/algebra.h"
#include "base/error.h"
#include "base/special.h"
#include "statespace/particle/particles.h"

#include <string.h>

bool mkv_find_whitener(mkv_particles *filter, const double *covariance, size_t n, size_t stride,
                       const double *values, double *log_constant) {
    double *kept = filter->small, *lower = kept + n * n, *inverse = lower + n * n;
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            kept[i * n + j] = values && isnan(values[i] + values[j]) ? i == j : covariance[i * stride + j];
    if (!mkv_cholesky(kept, n, lower))
        return false;
    mkv_invert_lower(lower, n, inverse);
    filter->matrix.count = n;
    *log_constant = 0;
    for (size_t i = 0; i < n; i++) {
        bool is_present = !values || !isnan(values[i]);
        *log_constant -= is_present ? MKV_LOG_ROOT_TWO_PI + log(lower[i * (n + 1)]) : 0;
        for (size_t j = 0; j < n; j++)
            mkv_column_at(&filter->matrix, j)[i] = is_present ? inverse[i * n + j] : 0;
    }
    return true;
}

static mkv_status refuse_singular(mkv_error *error) {
    return mkv_fail(
        error, MKV_BAD_MODEL,
        "a particle filter needs noise in every column, but \"observation_covariance\" is singular");
}

static mkv_status weigh_spread(const mkv_particles *filter, mkv_cloud *cloud, const double *row,
                               double *log_constant, mkv_error *error) {
    const mkv_terms *terms = &filter->common.terms;
    for (size_t c = 0; c < filter->m; c++) {
        double sd = sqrt(mkv_terms_numbers(terms, MKV_OBSERVATION_COVARIANCE)[c * (filter->m + 1)]);
        if (isnan(row[c]))
            continue;
        if (sd == 0)
            return refuse_singular(error);
        filter->kernels->add_spread((row[c] - terms->observation_offset[c]) / sd,
                                    filter->images + c * filter->stride, filter->stride, cloud->log_weights);
        *log_constant -= MKV_LOG_ROOT_TWO_PI + log(sd);
    }
    return MKV_OK;
}

/* The images become deviations from the row, and are put back if they will be looked at. */
static mkv_status weigh_normal(mkv_particles *filter, mkv_cloud *cloud, const double *row,
                               double *log_constant, mkv_error *error) {
    size_t m = filter->m, stride = filter->stride, count = filter->count;
    if (!mkv_find_whitener(filter, mkv_terms_numbers(&filter->common.terms, MKV_OBSERVATION_COVARIANCE), m, m,
                           row, log_constant))
        return refuse_singular(error);
    for (size_t c = 0; c < m; c++) {
        double *images = filter->images + c * stride, value = row[c],
               period = mkv_period_of(filter->common.system, c);
        for (size_t p = 0; period > 0 && !isnan(value) && p < count; p++)
            images[p] = mkv_unwrapped(images[p], value, period);
        for (size_t p = 0; !isnan(value) && p < count; p++)
            images[p] -= value;
    }
    filter->kernels->mix(&filter->matrix, m, filter->images, nullptr, nullptr, stride, filter->normals);
    filter->kernels->add_normals(filter->normals, m, stride, cloud->log_weights);
    for (size_t c = 0; filter->common.use.foresees && c < m; c++)
        for (size_t p = 0; !isnan(row[c]) && p < count; p++)
            filter->images[c * stride + p] += row[c];
    return MKV_OK;
}

mkv_status mkv_weigh_row(mkv_particles *filter, mkv_cloud *cloud, const double *row, double *log_constant,
                         mkv_error *error) {
    const mkv_system *system = filter->common.system;
    const mkv_functions *functions = &system->functions;
    mkv_points at = {cloud->points, filter->count, filter->stride, row, cloud->step, cloud->gap};
    bool has_values = false;
    for (size_t c = 0; c < filter->m; c++)
        has_values |= !isnan(row[c]);
    if (!has_values && (functions->log_density || !filter->common.use.foresees))
        return MKV_OK;
    mkv_status status =
        functions->log_density
            ? mkv_check_densities(functions->log_density(functions->context, &at, filter->images),
                                  "log_density", &at, filter->images, error)
            : mkv_observe_points(&filter->common.terms, &at, filter->images, error);
    for (size_t p = 0; !status && functions->log_density && p < filter->count; p++)
        cloud->log_weights[p] += filter->images[p];
    if (status || functions->log_density)
        return status;
    return system->spec.kind == MKV_STOCHASTIC_VOLATILITY
               ? weigh_spread(filter, cloud, row, log_constant, error)
               : weigh_normal(filter, cloud, row, log_constant, error);
}

mkv_foresight mkv_particles_foresee(mkv_tracker *tracker, size_t column) {
    const mkv_particles *filter = (mkv_particles *)tracker;
    const mkv_system *system = tracker->system;
    const mkv_cloud *cloud = filter->now;
    double *images = filter->images + column * filter->stride, period = mkv_period_of(system, column);
    mkv_foresight seen = {
        system->functions.log_density ? 0 : filter->count,
        cloud->step == 0 || cloud->was_resampled ? nullptr : filter->before->weights, images,
        .sd = sqrt(mkv_terms_numbers(&tracker->terms, MKV_OBSERVATION_COVARIANCE)[column * (filter->m + 1)])};
    for (size_t p = 0; period > 0 && p < seen.count; p++)
        images[p] = mkv_unwrapped(images[p], *images, period);
    if (system->spec.kind != MKV_STOCHASTIC_VOLATILITY)
        return seen;
    double *means = filter->line, *sds = means + filter->stride;
    for (size_t p = 0; p < seen.count; p++) {
        means[p] = tracker->terms.observation_offset[column];
        sds[p] = seen.sd * exp(images[p] / 2);
    }
    seen.means = means;
    seen.sds = sds;
    return seen;
}
