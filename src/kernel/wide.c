/* Forward-backward with an exponent for each state, so that no mass ever underflows.
 *
 * A mass is mantissa * 2^exponent, both doubles, and is zero when its exponent is minus infinity. Unlike
 * log-sum-exp this needs no exp or log for each link, and loses no digits to large logarithms. The trellis
 * keeps the mantissas of the beliefs, and their exponents in the place of the densities. */
#include "kernel/elementary.h"
#include "kernel/product.h"

typedef struct {
    lanes *mantissa, *exponent;
} masses;

/* Subtracting this from minus infinity gives minus infinity, not NaN. */
INLINE lanes finite_floor(lanes exponent) {
    return max(exponent, all(-DBL_MAX));
}

/* The factor lifts a subnormal density into the range where its bits can be read. */
INLINE lanes split_density(lanes density, lanes *exponent) {
    lanes lifted = mul(density, all(0x1p64));
    *exponent = if_greater(density, all(0), sub(exponent_of(lifted), all(64)), all(-INFINITY));
    return mantissa_of(lifted);
}

/* belief = prior * density / 2^result, where the largest belief is in [1, 2). The densities lose
 * most of that before they meet the priors, which a wild outlier would otherwise round away. */
INLINE lanes condition(bool has_logs, size_t n, masses prior, const lanes *density, masses belief) {
    lanes rough = all(-INFINITY), peak = all(-INFINITY);
    for (size_t k = 0; k < n; k++) {
        lanes exponent, mantissa = has_logs ? wide_exponential(density[k], &exponent)
                                            : split_density(density[k], &exponent);
        belief.mantissa[k] = mul(prior.mantissa[k], mantissa);
        belief.exponent[k] = exponent;
        rough = max(add(prior.exponent[k], exponent), rough);
    }
    for (size_t k = 0; k < n; k++) {
        lanes own = add(prior.exponent[k], exponent_of(belief.mantissa[k]));
        belief.exponent[k] = add(own, sub(belief.exponent[k], finite_floor(rough)));
        belief.mantissa[k] = mantissa_of(belief.mantissa[k]);
        peak = max(belief.exponent[k], peak);
    }
    for (size_t k = 0; k < n; k++)
        belief.exponent[k] = sub(belief.exponent[k], finite_floor(peak));
    return add(rough, peak);
}

/* With few states, every state has a link into every other. */
INLINE size_t first_link(size_t few, const mkv_links *links, size_t j) {
    return few ? j * few : links->first[j];
}

INLINE size_t source_of(size_t few, const mkv_links *links, size_t first, size_t i) {
    return few ? i : links->source[first + i];
}

INLINE lanes sum_flows(size_t few, size_t count, const mkv_links *links, size_t first, masses belief,
                       lanes *flows, lanes *exponent) {
    lanes top = all(-INFINITY), sum = all(0);
    UNROLLED_FOR_FEW
    for (size_t i = 0; i < count; i++) {
        lanes own = flows[i] =
            add(belief.exponent[source_of(few, links, first, i)], all(links->exponent[first + i]));
        top = i == 0 ? own : max(own, top);
    }
    UNROLLED_FOR_FEW
    for (size_t i = 0; i < count; i++) {
        lanes product =
            mul(belief.mantissa[source_of(few, links, first, i)], all(links->mantissa[first + i]));
        lanes flow = flows[i] = mul(product, power_of_two(sub(flows[i], top)));
        sum = i == 0 ? flow : add(sum, flow);
    }
    *exponent = top;
    return sum;
}

/* The mass that flows into state j is result * 2^exponent. flows[i] is the part on its i-th link.
 * A left-to-right model has two links into nearly every state. */
INLINE lanes inflow(size_t few, const mkv_links *links, size_t j, masses belief, lanes *flows,
                    lanes *exponent) {
    size_t first = first_link(few, links, j), count = first_link(few, links, j + 1) - first;
    return count == 2 ? sum_flows(few, 2, links, first, belief, flows, exponent)
                      : sum_flows(few, count, links, first, belief, flows, exponent);
}

INLINE masses kept_at(const mkv_stretch *stretch, size_t n, ptrdiff_t t) {
    return (masses){as_lanes(stretch->belief) + t * (ptrdiff_t)n,
                    as_lanes(stretch->density) + t * (ptrdiff_t)n};
}

INLINE void run_forward(size_t few, mkv_links links, mkv_front *front, mkv_stretch stretch) {
    size_t n = few ? few : links.n_states;
    masses prior = {as_lanes(front->prior), as_lanes(front->prior_exponent)};
    masses last = {as_lanes(front->belief), as_lanes(front->belief_exponent)}, belief = last;
    lanes doublings = all(0), few_flows[FEW_STATES], *flows = few ? few_flows : as_lanes(front->spare_links);

    for (size_t t = 0; t < stretch.n_steps; t++) {
        if (stretch.belief)
            belief = kept_at(&stretch, n, (ptrdiff_t)t);
        const lanes *density = read_lanes(stretch.density) + t * n;
        doublings = add(doublings, stretch.has_logs ? condition(true, n, prior, density, belief)
                                                    : condition(false, n, prior, density, belief));
        for (size_t j = 0; j < n; j++)
            prior.mantissa[j] = inflow(few, &links, j, belief, flows, &prior.exponent[j]);
    }

    copy_lanes(last.mantissa, belief.mantissa, n);
    copy_lanes(last.exponent, belief.exponent, n);
    *as_lanes(front->log_scale) = all(0);
    *as_lanes(front->doublings) = doublings;
    *as_lanes(front->lowest) = all(1);
}

static void forward(const mkv_links *links, mkv_front *front, const mkv_stretch *stretch) {
    WITH_FEW_STATES(links, run_forward, *links, front, *stretch);
}

INLINE void to_probabilities(size_t n, masses belief, lanes *out) {
    for (size_t k = 0; k < n; k++)
        out[k] = mul(belief.mantissa[k], power_of_two(belief.exponent[k]));
    normalise(n, out, out);
}

static void filtered(size_t n, const mkv_stretch *stretch, double *probabilities) {
    for (size_t t = 0; t < stretch->n_steps; t++)
        to_probabilities(n, kept_at(stretch, n, (ptrdiff_t)t), as_lanes(probabilities) + t * n);
}

/* Each state hands its posterior back along its links, in proportion to the flow on them. Posteriors are at
 * most 1, so this direction needs no exponents. */
static void backward(const mkv_links *shared_links, mkv_front *front, const mkv_stretch *stretch,
                     const mkv_hindsight *hindsight) {
    mkv_links links = *shared_links;
    size_t n = links.n_states;
    lanes *carried = as_lanes(front->evidence), *now = as_lanes(front->spare);
    lanes *flows = as_lanes(front->spare_links), counted = *read_lanes(hindsight->counted);
    double *counts = hindsight->link_counts;

    to_probabilities(n, kept_at(stretch, n, (ptrdiff_t)stretch->n_steps - 1), now);
    for (size_t k = 0; k < n; k++)
        carried[k] = mul_add(now[k], *read_lanes(hindsight->ends), carried[k]);
    normalise(n, carried, carried);
    copy_lanes(as_lanes(hindsight->last_posterior), carried, n);

    for (size_t t = stretch->n_steps; t-- > 0;) {
        for (size_t k = 0; k < n; k++) {
            now[k] = carried[k];
            carried[k] = all(0);
            as_lanes(hindsight->posterior)[t * n + k] = mul(now[k], counted);
        }
        masses before = kept_at(stretch, n, (ptrdiff_t)t - 1);
        for (size_t j = 0; j < n; j++) {
            lanes exponent,
                share = mul(now[j], reciprocal_or_large(inflow(0, &links, j, before, flows, &exponent)));
            for (size_t first = links.first[j], link = first, end = links.first[j + 1]; link < end; link++) {
                lanes used = mul(flows[link - first], share);
                carried[links.source[link]] = add(carried[links.source[link]], used);
                if (counts)
                    counts[link] += total(mul(used, counted));
            }
        }
    }
}

const mkv_sum_kernels RECURSION(mkv_wide) = {forward, filtered, backward};
