/* EM on weighted rows, and splitting. Each mixture is fitted alone, so threads change nothing. */
#include "mixtures/mixtures.h"

#include <markovia/parallel.h>

#include <math.h>
#include <string.h>

/* A Gaussian with less weight than this is dropped. */
constexpr double FEWEST_ROWS = 0.9;

/* The floor on variances is twice as high at this weight, since a few rows may be alike by chance. */
constexpr double FEW_ROWS = 15;

constexpr float SPLIT_SDS = 0.2F;

/* Moments are summed in floats for this many rows at a time. */
constexpr size_t RUN_LENGTH = 1024;

typedef struct {
    float *numbers, *run_sums;
    double *sums;
} worker;

typedef struct {
    mkv_mixtures *mixtures;
    const float *rows;
    const mkv_mixture_options *options;
    mkv_share *shares; /* by mixture */
    size_t *firsts;    /* [count + 1] */
    worker *workers;
} fitting;

static void sum_moments(const fitting *work, size_t mixture, const worker *own) {
    const mkv_mixtures *mixtures = work->mixtures;
    const mkv_mixture_blocks *gaussians = &mixtures->items[mixture];
    size_t n_dimensions = mixtures->n_dimensions,
           size = mkv_count_blocks(gaussians->n_gaussians) * mkv_block_size(n_dimensions),
           end = work->firsts[mixture + 1];
    memset(own->sums, 0, size * sizeof *own->sums);
    for (size_t first = work->firsts[mixture]; first < end; first += RUN_LENGTH) {
        memset(own->run_sums, 0, size * sizeof *own->run_sums);
        for (size_t i = first; i < mkv_smaller(first + RUN_LENGTH, end); i++) {
            const float *row = work->rows + work->shares[i].step * n_dimensions;
            float parts[MKV_MOST_GAUSSIANS];
            mixtures->kernels->blocks->share_out(gaussians, n_dimensions, row, work->shares[i].weight, parts);
            mixtures->kernels->blocks->add_moments(gaussians, n_dimensions, row, parts, own->run_sums);
        }
        for (size_t i = 0; i < size; i++)
            own->sums[i] += own->run_sums[i];
    }
}

/* The moments are of standard scores under the old numbers, so they lose no digits. */
static mkv_status iterate(const fitting *work, size_t mixture, const worker *own, mkv_error *error) {
    mkv_mixtures *mixtures = work->mixtures;
    size_t n_dimensions = mixtures->n_dimensions, size = mkv_gaussian_size(mixtures), n_kept = 0;
    double total = 0;
    sum_moments(work, mixture, own);
    for (size_t g = 0; g < mixtures->items[mixture].n_gaussians; g++) {
        const double *sums = own->sums + mkv_lane_of(mixtures, g);
        const float *old = mixtures->numbers[mixture] + g * size;
        if (!(*sums >= FEWEST_ROWS))
            continue;
        float *now = own->numbers + n_kept++ * size;
        total += *now = (float)*sums;
        for (size_t d = 0; d < n_dimensions; d++) {
            double mean = sums[(1 + 2 * d) * MKV_OCTET] / *sums,
                   square = sums[(2 + 2 * d) * MKV_OCTET] / *sums, variance = old[1 + n_dimensions + d];
            now[1 + d] = (float)(old[1 + d] + mean * sqrt(variance));
            now[1 + n_dimensions + d] = (float)fmax(variance * (square - mean * mean),
                                                    work->options->least_variance * (1 + FEW_ROWS / *sums));
        }
    }
    for (size_t g = 0; g < n_kept; g++)
        own->numbers[g * size] = (float)(own->numbers[g * size] / total);
    return n_kept ? mkv_mixtures_set(mixtures, mixture, n_kept, own->numbers, error) : MKV_OK;
}

/* The two halves part along a diagonal, whose signs differ from one split to the next. */
static mkv_status split(const fitting *work, size_t mixture, size_t wanted, const worker *own,
                        mkv_error *error) {
    size_t n_dimensions = work->mixtures->n_dimensions, size = mkv_gaussian_size(work->mixtures);
    for (size_t count = mkv_mixtures_get(work->mixtures, mixture, own->numbers); count < wanted; count++) {
        float *heaviest = own->numbers, *added = own->numbers + count * size;
        for (float *other = own->numbers; other < added; other += size)
            heaviest = *other > *heaviest ? other : heaviest;
        *heaviest /= 2;
        memcpy(added, heaviest, size * sizeof *added);
        for (size_t d = 0; d < n_dimensions; d++) {
            float shift =
                (__builtin_parityl(d & count) ? -SPLIT_SDS : SPLIT_SDS) * sqrtf(added[1 + n_dimensions + d]);
            heaviest[1 + d] -= shift;
            added[1 + d] += shift;
        }
    }
    return mkv_mixtures_set(work->mixtures, mixture, wanted, own->numbers, error);
}

static mkv_status fit_one(void *context, size_t mixture, size_t number, mkv_error *error) {
    const fitting *work = context;
    worker *own = &work->workers[number];
    double weight = 0;
    for (size_t i = work->firsts[mixture]; i < work->firsts[mixture + 1]; i++)
        weight += work->shares[i].weight;
    size_t most =
               (size_t)fmin((double)work->options->most_gaussians, weight / work->options->rows_per_gaussian),
           wanted = work->mixtures->items[mixture].n_gaussians;
    mkv_status status = MKV_OK;
    do {
        if (wanted < most)
            status = split(work, mixture, wanted = mkv_smaller(2 * wanted, most), own, error);
        for (size_t i = 0; !status && i < (wanted > 1 ? work->options->n_iterations : 1); i++)
            status = iterate(work, mixture, own, error);
    } while (!status && wanted < most);
    return status;
}

static bool sort_shares(const fitting *work, const mkv_shared_rows *data) {
    for (size_t i = 0; i < data->n_shares; i++) {
        if (data->shares[i].emission >= work->mixtures->count || !(data->shares[i].weight >= 0))
            return false;
        work->firsts[data->shares[i].emission]++;
    }
    for (size_t mixture = 0; mixture < work->mixtures->count; mixture++)
        work->firsts[mixture + 1] += work->firsts[mixture];
    for (size_t i = data->n_shares; i-- > 0;)
        work->shares[--work->firsts[data->shares[i].emission]] = data->shares[i];
    return true;
}

mkv_status mkv_mixtures_fit(mkv_mixtures *mixtures, const mkv_shared_rows *data,
                            const mkv_mixture_options *options, mkv_error *error) {
    if (options->most_gaussians > MKV_MOST_GAUSSIANS || !(options->rows_per_gaussian > 0) ||
        !(options->least_variance >= 1e-9))
        return mkv_fail(error, MKV_BAD_ARGUMENT,
                        "a mixture has at most %zu Gaussians, and needs rows for each and a least variance",
                        MKV_MOST_GAUSSIANS);
    size_t n_workers = mkv_workers_for(options->threads, 100 * (double)data->n_shares),
           size = MKV_MOST_GAUSSIANS * mkv_gaussian_size(mixtures);
    mkv_arena arena = {};
    fitting work = {mixtures,
                    data->rows,
                    options,
                    mkv_arena_take(&arena, data->n_shares, sizeof(mkv_share)),
                    mkv_arena_zeros(&arena, mixtures->count + 1, sizeof(size_t)),
                    mkv_arena_take(&arena, n_workers, sizeof(worker))};
    for (size_t i = 0; work.workers && i < n_workers; i++)
        work.workers[i] =
            (worker){mkv_arena_take(&arena, size, sizeof(float)), mkv_arena_take(&arena, size, sizeof(float)),
                     mkv_arena_doubles(&arena, size)};
    mkv_status status = arena.failed ? mkv_no_memory(error) : MKV_OK;
    if (!status && !sort_shares(&work, data))
        status = mkv_fail(error, MKV_BAD_DATA, "each share needs a mixture, and a weight from 0");
    if (!status)
        status = mkv_run_tasks(mixtures->count, INFINITY, &(mkv_options){n_workers}, fit_one, &work, error);
    mkv_arena_free(&arena);
    return status;
}
