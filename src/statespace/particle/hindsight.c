/* The way back draws a path for each particle. A path first takes its particle's ancestor, which alone would
 * soon leave one path for all. It then offers to swap that for others of the earlier cloud, by Metropolis's
 * rule on the density of the move (Bunch and Godsill, 2013). A row costs no more than a few rows of the
 * filter. */
#include "base/error.h"
#include "statespace/particle/particles.h"

#include <string.h>

constexpr int N_OFFERS = 3;

void mkv_particles_turn(mkv_tracker *tracker) {
    mkv_particles *filter = (mkv_particles *)tracker;
    mkv_random random = mkv_random_stream(filter->now->key, 1);
    mkv_draw_ancestors(MKV_SYSTEMATIC, mkv_weights_of(filter, filter->now), &random, filter->line,
                       filter->chosen);
    filter->is_at_end = true;
}

static void describe_paths(mkv_particles *filter, double *mean, double *covariance) {
    double *counts = memset(filter->line, 0, filter->stride * sizeof(double)), squares = 0,
           total = (double)filter->count;
    for (size_t p = 0; p < filter->count; p++)
        squares += 2 * counts[filter->chosen[p]]++ + 1;
    filter->kernels->find_moments(filter->now->points, filter->n, filter->stride, counts, total, mean,
                                  covariance);
    if (total * total / squares < filter->common.thinnest.effective)
        filter->common.thinnest = (mkv_thinnest){total * total / squares, filter->now->step, true};
}

/* A move from the earlier cloud to where the paths are. `centres` are the means of its moves, if the noise is
 * Gaussian. Both they and the targets are then whitened. */
typedef struct {
    mkv_points from;
    const double *centres, *targets;
} crossing;

static mkv_status find_densities(const mkv_particles *filter, const crossing *move, const uint32_t *places,
                                 double *densities, mkv_error *error) {
    const mkv_functions *functions = &filter->common.system->functions;
    size_t count = filter->count, stride = filter->stride;
    if (!move->centres) {
        mkv_points from = move->from;
        mkv_gather_points(filter, from.states, places, filter->images);
        from.states = filter->images;
        return mkv_check_densities(
            functions->log_move_density(functions->context, &from, move->targets, densities),
            "log_move_density", &from, densities, error);
    }
    memset(densities, 0, count * sizeof *densities);
    for (size_t i = 0; i < filter->n; i++)
        for (size_t p = 0; p < count; p++) {
            double deviation = move->targets[i * stride + p] - move->centres[i * stride + places[p]];
            densities[p] -= deviation * deviation / 2;
        }
    return MKV_OK;
}

static size_t index_below(mkv_random *random, size_t limit) {
    return (mkv_random_bits(random) >> 32) * limit >> 32;
}

static mkv_status offer_swaps(mkv_particles *filter, const crossing *move, mkv_error *error) {
    size_t count = filter->count;
    uint32_t *offers = filter->proposed;
    double *own = filter->line, *offered = own + filter->stride;
    mkv_random random = mkv_random_stream(filter->now->key, 2);
    mkv_draw_ancestors(MKV_SYSTEMATIC, mkv_weights_of(filter, filter->now - 1), &random, own, offers);
    mkv_status status = find_densities(filter, move, filter->chosen, own, error);
    for (size_t round = 0; !status && round < N_OFFERS; round++) {
        for (size_t p = count; p > 1; p--) {
            uint32_t *other = &offers[index_below(&random, p)], last = offers[p - 1];
            offers[p - 1] = *other;
            *other = last;
        }
        if ((status = find_densities(filter, move, offers, offered, error)))
            break;
        for (size_t p = 0; p < count; p++) {
            bool is_taken = offered[p] - own[p] > log(mkv_random_uniform(&random));
            own[p] = is_taken ? offered[p] : own[p];
            filter->chosen[p] = is_taken ? offers[p] : filter->chosen[p];
        }
    }
    return status;
}

/* Noise that is singular, or drawn with no density, leaves each path with its ancestor. */
static mkv_status step_back(mkv_particles *filter, mkv_error *error) {
    mkv_terms *terms = &filter->common.terms;
    const mkv_functions *functions = &filter->common.system->functions;
    const mkv_cloud *cloud = filter->now;
    size_t n = filter->n, stride = filter->stride;
    crossing move = {{cloud[-1].points, filter->count, stride, cloud->row_left, cloud->step - 1, cloud->gap},
                     .targets = filter->sources};
    mkv_gather_points(filter, cloud->points, filter->chosen, filter->sources);
    for (size_t p = 0; cloud->was_resampled && p < filter->count; p++)
        filter->chosen[p] = cloud->ancestors[filter->chosen[p]];
    if (functions->draw)
        return functions->log_move_density ? offer_swaps(filter, &move, error) : MKV_OK;
    mkv_status status = mkv_terms_move(terms, cloud->row_left, cloud->gap, error);
    if (status || !mkv_find_whitener(filter, terms->flow.covariance.entries, n, terms->flow.covariance.stride,
                                     nullptr, &(double){}))
        return status;
    filter->kernels->mix(&filter->matrix, n, filter->sources, nullptr, nullptr, stride, filter->normals);
    if ((status = mkv_move_points(terms, &move.from, filter->sources, error)))
        return status;
    filter->kernels->mix(&filter->matrix, n, filter->sources, nullptr, nullptr, stride, filter->images);
    move.targets = filter->normals;
    move.centres = filter->images;
    return offer_swaps(filter, &move, error);
}

mkv_status mkv_particles_retrace(mkv_tracker *tracker, double *mean, double *covariance, mkv_error *error) {
    mkv_particles *filter = (mkv_particles *)tracker;
    if (filter->is_at_end)
        tracker->kind->describe(tracker, mean, covariance);
    else
        describe_paths(filter, mean, covariance);
    filter->is_at_end = false;
    mkv_status status = filter->now->step > 0 ? step_back(filter, error) : MKV_OK;
    filter->now--;
    return status;
}
