/* A function of a belief, as a line with some noise about it. The extended filter takes the tangent. The
 * unscented one fits the line to Julier and Uhlmann's sigma points, and what it misses there is the noise.
 * Its weights are never negative, so the result is a root as it stands. */
#include "base/error.h"
#include "statespace/gaussian/gaussian.h"
#include "statespace/points.h"

#include <float.h>
#include <string.h>

typedef struct {
    const char *name;
    mkv_status (*map)(const mkv_terms *terms, const mkv_points *points, double *out, mkv_error *error);
    bool (*slopes)(void *context, const mkv_points *points, double *out);
    size_t n_out;
    const double *periods;
    mkv_points points;
} function;

bool mkv_linearised_begin(mkv_gaussian *filter) {
    mkv_arena *arena = &filter->common.arena;
    size_t n = filter->n, n_out = mkv_padded(filter->kernels, mkv_larger(n, filter->m)),
           stride = mkv_whole_lanes(2 * n + 1);
    filter->line = (mkv_linearised){mkv_arena_zeros(arena, n_out, sizeof(double)),
                                    mkv_columns_new(arena, n, n_out),
                                    mkv_columns_new(arena, n + 1, n_out),
                                    mkv_columns_new(arena, n, n_out),
                                    mkv_arena_zeros(arena, n * stride, sizeof(double)),
                                    mkv_arena_zeros(arena, n_out * stride, sizeof(double)),
                                    mkv_arena_zeros(arena, n_out * n, sizeof(double)),
                                    stride};
    return !arena->failed;
}

static void follow_line(mkv_gaussian *filter, const mkv_columns *slopes, const mkv_columns *root) {
    mkv_linearised *line = &filter->line;
    line->spread.stride = slopes->stride;
    line->spread.count = line->curvature.count = 0;
    mkv_root_add(filter->kernels, slopes, root, &line->spread);
}

/* Point 0 is the centre, and points 1 + 2j and 2 + 2j lie on either side of it. */
static void gather_at(const mkv_gaussian *filter, const double *centre) {
    for (size_t i = 0; i < filter->n; i++)
        for (size_t p = 0; p <= 2 * filter->n; p++)
            filter->line.points[i * filter->line.stride + p] = centre[i];
}

static mkv_status evaluate(const mkv_gaussian *filter, function *own, size_t count, mkv_error *error) {
    const mkv_linearised *line = &filter->line;
    own->points.states = line->points;
    own->points.stride = line->stride;
    own->points.count = count;
    mkv_status status = own->map(&filter->common.terms, &own->points, line->images, error);
    for (size_t i = 0; !status && own->periods && i < own->n_out; i++)
        for (double *image = line->images + i * line->stride, *p = image + 1; p < image + count; p++)
            *p = mkv_unwrapped(*p, *image, own->periods[i]);
    return status;
}

/* The step balances the function's rounding against its curvature, taken to show over about one sd. */
static void spread_for_differences(const mkv_gaussian *filter, const mkv_columns *root) {
    for (size_t j = 0; j < filter->n; j++) {
        double *sides = filter->line.points + j * filter->line.stride + 1 + 2 * j,
               variance = mkv_root_variance(root, j);
        double size = fmax(fabs(*sides), sqrt(variance)),
               step = fmax(cbrt(DBL_EPSILON * size) * cbrt(variance), 1024 * DBL_EPSILON * size);
        sides[0] += step;
        sides[1] -= step;
    }
}

static double slope_of(const mkv_gaussian *filter, const function *own, size_t i, size_t j) {
    const mkv_linearised *line = &filter->line;
    const double *sides = line->points + j * line->stride + 1 + 2 * j,
                 *images = line->images + i * line->stride + 1 + 2 * j;
    if (own->slopes)
        return line->given_slopes[i * filter->n + j];
    return sides[0] > sides[1] ? (images[0] - images[1]) / (sides[0] - sides[1]) : 0;
}

static mkv_status take_tangent(mkv_gaussian *filter, function *own, const double *mean,
                               const mkv_columns *root, mkv_error *error) {
    mkv_linearised *line = &filter->line;
    size_t n = filter->n;
    if (!own->slopes)
        spread_for_differences(filter, root);
    mkv_status status = evaluate(filter, own, own->slopes ? 1 : 2 * n + 1, error);
    if (!status && own->slopes)
        status = mkv_check_answer(
            own->slopes(filter->common.system->functions.context, &own->points, line->given_slopes),
            own->name, &(mkv_points){.count = n, .stride = n, .step = own->points.step}, line->given_slopes,
            own->n_out, error);
    for (size_t i = 0; !status && i < own->n_out; i++) {
        line->mean[i] = line->images[i * line->stride];
        for (size_t j = 0; j < n; j++)
            line->mean[i] += (mkv_column_at(&line->slopes, j)[i] = slope_of(filter, own, i, j)) *
                             (mean[j] - line->points[j * line->stride]);
    }
    if (!status)
        follow_line(filter, &line->slopes, root);
    return status;
}

/* The points lie sqrt(3) sds out, which matches a normal's fourth moment, or sqrt(n) where that is more. */
static mkv_status fit_sigma_points(mkv_gaussian *filter, function *own, const mkv_columns *root,
                                   mkv_error *error) {
    mkv_linearised *line = &filter->line;
    size_t n = filter->n, stride = line->stride;
    double square = fmax((double)n, 3), *reaches = filter->scratch;
    for (size_t j = 0; j < n; j++) {
        reaches[j] = sqrt(square * root->weights[j]);
        for (size_t i = 0; i < n; i++) {
            line->points[i * stride + 1 + 2 * j] += reaches[j] * mkv_column_at(root, j)[i];
            line->points[i * stride + 2 + 2 * j] -= reaches[j] * mkv_column_at(root, j)[i];
        }
        line->spread.weights[j] = root->weights[j];
        line->curvature.weights[j] = 1 / square;
    }
    line->curvature.weights[n] = 1 - (double)n / square;
    line->spread.stride = line->curvature.stride;
    line->spread.count = n;
    line->curvature.count = n + 1;
    mkv_status status = evaluate(filter, own, 2 * n + 1, error);
    for (size_t i = 0; !status && i < own->n_out; i++) {
        const double *images = line->images + i * stride;
        double shift = 0;
        for (size_t j = 0; j < n; j++) {
            double above = images[1 + 2 * j] - *images, below = images[2 + 2 * j] - *images;
            mkv_column_at(&line->spread, j)[i] = reaches[j] > 0 ? (above - below) / (2 * reaches[j]) : 0;
            shift += (mkv_column_at(&line->curvature, j)[i] = (above + below) / 2) / square;
        }
        mkv_column_at(&line->curvature, n)[i] = 0;
        for (size_t j = 0; j <= n; j++)
            mkv_column_at(&line->curvature, j)[i] -= shift;
        line->mean[i] = *images + shift;
    }
    return status;
}

static mkv_status linearise(mkv_gaussian *filter, function own, mkv_stage at, mkv_error *error) {
    mkv_columns root = mkv_belief_root(filter, at.gain);
    gather_at(filter, at.means + filter->top);
    return filter->common.options.method == MKV_EXTENDED
               ? take_tangent(filter, &own, at.means + filter->top, &root, error)
               : fit_sigma_points(filter, &own, &root, error);
}

static void follow_matrix(mkv_gaussian *filter, const mkv_columns *matrix, const double *offset,
                          mkv_stage at) {
    mkv_columns root = mkv_belief_root(filter, at.gain);
    filter->kernels->apply(matrix, at.means + filter->top, offset, filter->line.mean);
    follow_line(filter, matrix, &root);
}

mkv_status mkv_linearise_move(mkv_gaussian *filter, mkv_stage from, mkv_error *error) {
    const mkv_tracker *common = &filter->common;
    const mkv_functions *functions = &common->system->functions;
    if (common->n_steps > 0 && functions->move)
        return linearise(
            filter,
            (function){"move_slopes", mkv_move_points, functions->move_slopes, filter->n,
                       .points = {.row = common->last_row, .step = common->n_steps - 1, .gap = common->gap}},
            from, error);
    if (common->n_steps > 0) {
        follow_matrix(filter, &common->terms.flow.transition, common->terms.offset, from);
        return MKV_OK;
    }
    mkv_columns *identity = &filter->line.slopes;
    memset(identity->entries, 0, identity->count * identity->stride * sizeof(double));
    for (size_t j = 0; j < filter->n; j++)
        mkv_column_at(identity, j)[j] = 1;
    follow_matrix(filter, identity, nullptr, from);
    return MKV_OK;
}

/* A diffuse position is nowhere in particular, so the tangent is taken where the row itself puts it. A row
 * with no values needs only a tangent that is diffuse too. */
static mkv_status take_first_fix(mkv_gaussian *filter, function own, mkv_stage at, mkv_error *error) {
    const double *row = own.points.row, *mean = at.means + filter->top;
    mkv_columns root = mkv_belief_root(filter, at.gain);
    if (isnan(row[0]) != isnan(row[1]) || row[0] <= 0)
        return mkv_fail(
            error, MKV_BAD_DATA,
            "until the track is pinned down, a row needs both a bearing and a range above 0, or neither "
            "(or give the model a \"start_covariance\")");
    double *fix = memcpy(filter->scratch, mean, filter->n * sizeof *mean);
    mkv_sensor_locate(&filter->common.system->spec.sensor, isnan(*row) ? (const double[]){1, 1} : row, fix);
    gather_at(filter, fix);
    return take_tangent(filter, &own, mean, &root, error);
}

mkv_status mkv_linearise_observation(mkv_gaussian *filter, mkv_stage at, const double *row,
                                     mkv_error *error) {
    const mkv_tracker *common = &filter->common;
    const mkv_system *system = common->system;
    mkv_columns root = mkv_belief_root(filter, at.gain);
    function own = {
        "observe_slopes", mkv_observe_points, system->functions.observe_slopes,
        filter->m,        system->periods,    {.row = row, .step = common->n_steps, .gap = common->gap}};
    if (!system->functions.observe) {
        follow_matrix(filter, &common->terms.observation, common->terms.observation_offset, at);
        return MKV_OK;
    }
    if (!mkv_root_is_diffuse(&root))
        return linearise(filter, own, at, error);
    if (isinf(mkv_root_variance(&root, 0) + mkv_root_variance(&root, 1)))
        return take_first_fix(filter, own, at, error);
    gather_at(filter, at.means + filter->top);
    return take_tangent(filter, &own, at.means + filter->top, &root, error);
}
