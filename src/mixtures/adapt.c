/* An affine map of the rows that suits the mixtures.
 *
 * With x a row and a 1, the map W has the log-likelihood
 *     count log |det W| + sum over d of (W[d] pulls[d] - W[d] grams[d] W[d]' / 2),
 * where grams[d] sums x x' by the precision that the row has in dimension d, and pulls[d] sums x by that
 * times the mean. One row of W at a time has a closed form. */
#include "mixtures/mixtures.h"

#include "base/algebra.h"

#include <math.h>
#include <string.h>

constexpr size_t BATCH = 64;
constexpr int N_SWEEPS = 10;

typedef struct {
    const mkv_mixtures *mixtures;
    size_t n;              /* dimensions */
    size_t n_pairs, width; /* the numbers in a triangle of x x', and in x, both padded */
    float *precisions, *targets, *pairs, *extended; /* [BATCH][...] */
    float *batch_grams, *batch_pulls;               /* [n][n_pairs], [n][width] */
    double count, *grams, *pulls;                   /* [n][n_pairs], [n][width] */
} statistics;

static void add_share(const statistics *sums, const float *row, const mkv_share *share, size_t slot) {
    const mkv_mixtures *mixtures = sums->mixtures;
    const mkv_mixture_blocks *gaussians = &mixtures->items[share->emission];
    size_t n = sums->n;
    float parts[MKV_MOST_GAUSSIANS];
    float *restrict precisions = sums->precisions + slot * n;
    float *restrict targets = sums->targets + slot * n;
    mixtures->kernels->blocks->share_out(gaussians, n, row, share->weight, parts);
    for (size_t g = 0; g < gaussians->n_gaussians; g++) {
        const float *means = mixtures->numbers[share->emission] + g * mkv_gaussian_size(mixtures) + 1;
        for (size_t d = 0; parts[g] > 1e-4F && d < n; d++) {
            float precision = parts[g] / means[n + d];
            precisions[d] += precision;
            targets[d] += precision * means[d];
        }
    }
}

static void begin_row(const statistics *sums, const float *row, size_t slot) {
    size_t n = sums->n;
    float *restrict extended = memcpy(sums->extended + slot * sums->width, row, n * sizeof *row);
    float *restrict pair = sums->pairs + slot * sums->n_pairs;
    extended[n] = 1;
    for (size_t i = 0; i <= n; pair += ++i)
        for (size_t j = 0; j <= i; j++)
            pair[j] = extended[i] * extended[j];
    memset(sums->precisions + slot * n, 0, n * sizeof(float));
    memset(sums->targets + slot * n, 0, n * sizeof(float));
}

static void add_products(const statistics *sums, const float *weights, const float *rows, size_t n_rows,
                         size_t width, float *batch, double *totals) {
    memset(batch, 0, sums->n * width * sizeof *batch);
    sums->mixtures->kernels->layers->add_product(
        &(mkv_float_product){weights, rows, batch, sums->n, n_rows, width, 1, sums->n});
    for (size_t i = 0; i < sums->n * width; i++)
        totals[i] += batch[i];
}

/* Shares of one row that lie together cost one product. */
static void gather(statistics *sums, const mkv_shared_rows *data) {
    for (const mkv_share *share = data->shares, *end = share + data->n_shares; share < end;) {
        size_t slot = 0;
        for (; slot < BATCH && share < end; slot++) {
            const float *row = data->rows + share->step * sums->n;
            begin_row(sums, row, slot);
            for (uint32_t step = share->step; share < end && share->step == step; share++) {
                add_share(sums, row, share, slot);
                sums->count += share->weight;
            }
        }
        add_products(sums, sums->precisions, sums->pairs, slot, sums->n_pairs, sums->batch_grams,
                     sums->grams);
        add_products(sums, sums->targets, sums->extended, slot, sums->width, sums->batch_pulls, sums->pulls);
    }
}

/* Adds the caution, and factors one gram. Its last entry is the sum of the precisions. */
static bool factor_gram(const statistics *sums, size_t d, double caution, double *full, double *lower) {
    size_t m = sums->n + 1;
    const double *pair = sums->grams + d * sums->n_pairs;
    double pull = caution * pair[m * (m + 1) / 2 - 1] / sums->count;
    for (size_t i = 0; i < m; i++)
        for (size_t j = 0; j <= i; j++)
            full[i * m + j] = full[j * m + i] = *pair++ + (i == j ? pull : 0);
    sums->pulls[d * sums->width + d] += pull;
    return mkv_cholesky(full, m, lower);
}

static double dot(const double *a, const double *b, size_t n) {
    double sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += a[i] * b[i];
    return sum;
}

/* `duals` has the columns of the inverse of the map's square part, each with a 0 after it. They are kept up
 * by Sherman and Morrison's formula. */
static void update_row(const statistics *sums, size_t d, const double *lower, double *duals, float *map) {
    size_t n = sums->n, m = n + 1;
    double *dual = duals + d * m, along[MKV_MOST_DIMENSIONS + 1], row[MKV_MOST_DIMENSIONS + 1];
    mkv_solve_factored(lower, m, memcpy(along, dual, m * sizeof *along));
    mkv_solve_factored(lower, m, memcpy(row, sums->pulls + d * sums->width, m * sizeof *row));
    double a = dot(dual, along, m), b = dot(dual, row, m),
           reach = (sqrt(b * b + 4 * a * sums->count) - b) / (2 * a);
    for (size_t i = 0; i < m; i++)
        map[d * m + i] = (float)(row[i] += reach * along[i]);
    double growth = dot(row, dual, n);
    for (size_t i = 0; i < n; i++)
        dual[i] /= growth;
    for (size_t other = 0; other < n; other++) {
        double overlap = other == d ? 0 : dot(row, duals + other * m, n);
        for (size_t i = 0; i < n; i++)
            duals[other * m + i] -= overlap * dual[i];
    }
}

mkv_status mkv_mixtures_adapt(const mkv_mixtures *mixtures, const mkv_shared_rows *data, double caution,
                              float *map, mkv_error *error) {
    size_t n = mixtures->n_dimensions, m = n + 1,
           n_pairs = mkv_divide_up(m * (m + 1) / 2, MKV_OCTET) * MKV_OCTET,
           width = mkv_divide_up(m, MKV_OCTET) * MKV_OCTET;
    for (size_t i = 0; i < data->n_shares; i++)
        if (data->shares[i].emission >= mixtures->count)
            return mkv_fail(error, MKV_BAD_DATA, "each share needs a mixture");
    mkv_arena arena = {};
    statistics sums = {mixtures,
                       n,
                       n_pairs,
                       width,
                       mkv_arena_take(&arena, BATCH * n, sizeof(float)),
                       mkv_arena_take(&arena, BATCH * n, sizeof(float)),
                       mkv_arena_zeros(&arena, BATCH * n_pairs, sizeof(float)),
                       mkv_arena_zeros(&arena, BATCH * width, sizeof(float)),
                       mkv_arena_take(&arena, n * n_pairs, sizeof(float)),
                       mkv_arena_take(&arena, n * width, sizeof(float)),
                       0,
                       mkv_arena_zeros(&arena, n * n_pairs, sizeof(double)),
                       mkv_arena_zeros(&arena, n * width, sizeof(double))};
    double *lowers = mkv_arena_doubles(&arena, m * m * m), *duals = mkv_arena_doubles(&arena, n * m);
    if (arena.failed) {
        mkv_arena_free(&arena);
        return mkv_no_memory(error);
    }
    for (size_t i = 0; i < n * m; i++)
        duals[i] = map[i] = (float)(i / m == i % m);
    gather(&sums, data);
    bool is_determined = sums.count > 0;
    for (size_t d = 0; is_determined && d < n; d++)
        is_determined = factor_gram(&sums, d, caution, lowers + n * m * m, lowers + d * m * m);
    for (size_t turn = 0; is_determined && turn < N_SWEEPS * n; turn++)
        update_row(&sums, turn % n, lowers + turn % n * m * m, duals, map);
    mkv_arena_free(&arena);
    return MKV_OK;
}

void mkv_map_rows(const mkv_mixtures *mixtures, const float *map, float *rows, size_t n_rows) {
    constexpr size_t HEIGHT = 16;
    size_t n = mixtures->n_dimensions, width = mkv_divide_up(n, MKV_OCTET) * MKV_OCTET;
    float columns[(MKV_MOST_DIMENSIONS + 1) * MKV_MOST_DIMENSIONS], mapped[HEIGHT * MKV_MOST_DIMENSIONS];
    for (size_t j = 0; j <= n; j++)
        for (size_t i = 0; i < width; i++)
            columns[j * width + i] = i < n ? map[i * (n + 1) + j] : 0;
    for (size_t first = 0; first < n_rows; first += HEIGHT) {
        size_t height = mkv_smaller(HEIGHT, n_rows - first);
        for (size_t row = 0; row < height; row++)
            memcpy(mapped + row * width, columns + n * width, width * sizeof *mapped);
        mixtures->kernels->layers->add_product(
            &(mkv_float_product){rows + first * n, columns, mapped, height, n, width, n, 1});
        for (size_t row = 0; row < height; row++)
            memcpy(rows + (first + row) * n, mapped + row * width, n * sizeof *rows);
    }
}
