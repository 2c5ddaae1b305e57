/* A move over a short time is a Taylor series, and a longer one is that move doubled again and again.
 * Doubling only adds covariances, so unlike Van Loan's method it is safe at any length of gap. */
#include "statespace/flow.h"

#include <math.h>
#include <string.h>

constexpr int N_TERMS = 18;
constexpr int N_PARTS = 3;
constexpr int MOST_DOUBLINGS = 56;

/* The gap, times the rate, up to which the series is good to rounding. */
constexpr double SHORT = 0.25;

mkv_flow mkv_flow_new(const mkv_root_kernels *kernels, size_t n, bool is_continuous, mkv_arena *arena) {
    size_t stride = mkv_padded(kernels, n), size = n * stride;
    double *block = mkv_arena_zeros(arena, (N_PARTS + 3) * size, sizeof *block);
    mkv_flow flow = {kernels, n,
                     .series = mkv_columns_new(arena, is_continuous ? N_TERMS : 0, N_PARTS * size)};
    mkv_columns *parts[] = {&flow.transition, &flow.covariance, &flow.response,
                            &flow.product,    &flow.turned,     &flow.change};
    for (size_t i = 0; block && i < N_PARTS + 3; i++)
        *parts[i] = (mkv_columns){block + i * size, nullptr, n, stride};
    return flow;
}

static void load(const mkv_columns *to, const double *matrix, double scale) {
    for (size_t i = 0, n = to->count; i < n; i++)
        for (size_t j = 0; j < n; j++)
            mkv_column_at(to, j)[i] = scale * (matrix ? matrix[i * n + j] : i == j);
}

void mkv_flow_set_step(mkv_flow *flow, const double *transition, const double *covariance) {
    load(&flow->transition, transition, 1);
    load(&flow->covariance, covariance, 1);
    load(&flow->response, nullptr, 1);
}

static mkv_columns part_of_term(const mkv_flow *flow, size_t term, size_t part) {
    size_t stride = flow->transition.stride;
    return (mkv_columns){mkv_column_at(&flow->series, term) + part * flow->n * stride, nullptr, flow->n,
                         stride};
}

static double largest_sum(const double *matrix, size_t n) {
    double largest = 0;
    for (size_t i = 0; i < n; i++) {
        double row = 0, column = 0;
        for (size_t j = 0; j < n; j++) {
            row += fabs(matrix[i * n + j]);
            column += fabs(matrix[j * n + i]);
        }
        largest = fmax(largest, fmax(row, column));
    }
    return largest;
}

/* Term k multiplies (rate * gap)^k / k!. Each is the derivative of the one before. */
void mkv_flow_set_rates(mkv_flow *flow, const double *drift, const double *diffusion) {
    double norm = largest_sum(drift, flow->n);
    flow->rate = norm > 0 ? exp2(ceil(log2(norm))) : 1;
    mkv_columns first[] = {part_of_term(flow, 0, 0), part_of_term(flow, 1, 0), part_of_term(flow, 1, 1),
                           part_of_term(flow, 1, 2)};
    load(&first[0], nullptr, 1);
    load(&first[1], drift, 1 / flow->rate);
    load(&first[2], diffusion, 1 / flow->rate);
    load(&first[3], nullptr, 1 / flow->rate);
    flow->is_exact = false;
    for (flow->series.count = 2; flow->series.count < N_TERMS; flow->series.count++) {
        mkv_columns last = part_of_term(flow, flow->series.count - 1, 0),
                    covariance = part_of_term(flow, flow->series.count, 1);
        double *term = mkv_column_at(&flow->series, flow->series.count);
        last.count *= N_PARTS;
        flow->kernels->multiply(&first[1], &last, term);
        for (size_t i = 0; i < flow->n; i++)
            for (size_t j = 0; j <= i; j++)
                mkv_column_at(&covariance, i)[j] = mkv_column_at(&covariance, j)[i] +=
                    mkv_column_at(&covariance, i)[j];
        size_t n_zeros = 0;
        while (n_zeros < flow->series.stride && term[n_zeros] == 0)
            n_zeros++;
        if ((flow->is_exact = n_zeros == flow->series.stride))
            break;
    }
}

static void add_product(const mkv_flow *flow, const mkv_columns *right, const mkv_columns *sum) {
    flow->kernels->multiply(&flow->transition, right, flow->product.entries);
    for (size_t i = 0; i < sum->count * sum->stride; i++)
        sum->entries[i] += flow->product.entries[i];
}

static void double_sums(const mkv_flow *flow) {
    flow->kernels->multiply(&flow->transition, &flow->covariance, flow->product.entries);
    for (size_t i = 0; i < flow->n; i++)
        for (size_t j = 0; j < flow->n; j++)
            mkv_column_at(&flow->turned, i)[j] = mkv_column_at(&flow->product, j)[i];
    add_product(flow, &flow->turned, &flow->covariance);
    add_product(flow, &flow->response, &flow->response);
}

/* Over a short time a slow rate is lost beside the 1 on the diagonal, so it is the change that doubles. */
static void double_by_change(const mkv_flow *flow, size_t n_doublings) {
    size_t stride = flow->change.stride, size = flow->n * stride;
    double *change = memcpy(flow->change.entries, flow->transition.entries, size * sizeof *change);
    for (;; n_doublings--) {
        memcpy(flow->transition.entries, change, size * sizeof *change);
        for (size_t i = 0; i < flow->n; i++)
            flow->transition.entries[i * (stride + 1)] += 1;
        if (n_doublings == 0)
            return;
        double_sums(flow);
        flow->kernels->multiply(&flow->change, &flow->change, flow->product.entries);
        for (size_t i = 0; i < size; i++)
            change[i] = 2 * change[i] + flow->product.entries[i];
    }
}

void mkv_flow_over(mkv_flow *flow, double gap) {
    static const double inverses[N_TERMS] = {0,        1,        1.0 / 2,  1.0 / 3,  1.0 / 4,  1.0 / 5,
                                             1.0 / 6,  1.0 / 7,  1.0 / 8,  1.0 / 9,  1.0 / 10, 1.0 / 11,
                                             1.0 / 12, 1.0 / 13, 1.0 / 14, 1.0 / 15, 1.0 / 16, 1.0 / 17};
    double reach = fmin(flow->rate * gap, 1e300), *powers = flow->series.weights;
    size_t n_doublings = 0;
    for (; !flow->is_exact && reach > SHORT; n_doublings++)
        reach /= 2;
    *powers = 1;
    for (size_t k = 1; k < flow->series.count; k++)
        powers[k] = powers[k - 1] * (reach * inverses[k]);
    *powers = n_doublings == 0;
    flow->kernels->apply(&flow->series, powers, nullptr, flow->transition.entries);
    if (n_doublings > 0)
        double_by_change(flow, n_doublings);
}

bool mkv_flow_settle(mkv_flow *flow) {
    for (size_t doubling = 0; doubling < MOST_DOUBLINGS; doubling++) {
        double size = 0;
        for (size_t i = 0; i < flow->n * flow->transition.stride; i++)
            size += fabs(flow->transition.entries[i]);
        if (size < 1e-100)
            return true;
        double_sums(flow);
        flow->kernels->multiply(&flow->transition, &flow->transition, flow->product.entries);
        memcpy(flow->transition.entries, flow->product.entries,
               flow->n * flow->product.stride * sizeof(double));
    }
    return false;
}
