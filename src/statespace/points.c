#include "statespace/points.h"

#include "base/error.h"

static mkv_status refuse_answer(const char *function, const mkv_points *points, double value,
                                mkv_error *error) {
    return mkv_fail(error, MKV_BAD_DATA, "the model's %s gave %g at step %zu, counting from 1", function,
                    value, points->step + 1);
}

mkv_status mkv_check_answer(bool goes_on, const char *function, const mkv_points *points, const double *out,
                            size_t n_rows, mkv_error *error) {
    if (!goes_on)
        return mkv_cancelled(error);
    for (size_t i = 0; i < n_rows; i++, out += points->stride)
        for (size_t p = 0; p < points->count; p++)
            if (!isfinite(out[p]))
                return refuse_answer(function, points, out[p], error);
    return MKV_OK;
}

mkv_status mkv_check_densities(bool goes_on, const char *function, const mkv_points *points,
                               const double *out, mkv_error *error) {
    if (!goes_on)
        return mkv_cancelled(error);
    for (size_t p = 0; p < points->count; p++)
        if (!(out[p] < INFINITY))
            return refuse_answer(function, points, out[p], error);
    return MKV_OK;
}

mkv_status mkv_move_points(const mkv_terms *terms, const mkv_points *from, double *out, mkv_error *error) {
    const mkv_system *system = terms->system;
    const mkv_functions *functions = &system->functions;
    size_t n = system->spec.n_states;
    if (functions->move)
        return mkv_check_answer(functions->move(functions->context, from, out), "move", from, out, n, error);
    system->kernels->clouds->mix(&terms->flow.transition, n, from->states, nullptr, terms->offset,
                                 from->stride, out);
    return MKV_OK;
}

mkv_status mkv_observe_points(const mkv_terms *terms, const mkv_points *at, double *out, mkv_error *error) {
    const mkv_system *system = terms->system;
    const mkv_functions *functions = &system->functions;
    size_t m = system->spec.n_observed;
    if (functions->observe)
        return mkv_check_answer(functions->observe(functions->context, at, out), "observe", at, out, m,
                                error);
    system->kernels->clouds->mix(&terms->observation, m, at->states, nullptr,
                                 system->spec.kind == MKV_STOCHASTIC_VOLATILITY ? nullptr
                                                                                : terms->observation_offset,
                                 at->stride, out);
    return MKV_OK;
}

void mkv_add_noise(const mkv_system *system, const mkv_columns *root, size_t n_rows, const double *normals,
                   const double *base, const double *offset, size_t stride, mkv_columns *scaled,
                   double *out) {
    scaled->count = root->count;
    for (size_t j = 0; j < root->count; j++) {
        double sd = root->weights[j] > 0 ? sqrt(root->weights[j]) : 0;
        for (size_t i = 0; i < n_rows; i++)
            mkv_column_at(scaled, j)[i] = sd * mkv_column_at(root, j)[i];
    }
    system->kernels->clouds->mix(scaled, n_rows, normals, base, offset, stride, out);
}
