/* Forward-backward on plain doubles, rescaled at each step by a power of two.
 *
 * Scaling alone can lose a state to underflow that later turns out to be the only good explanation. So the
 * forward pass reports the least prior of any state, and the least peak of any belief. While both stay above
 * 2^-450, what underflowed (under 2^-1022, and under 2^-572 once rescaled) is below the rounding of every
 * prior. The same bound keeps the backward pass in range, because it uses the same scales. */
#include "kernel/elementary.h"
#include "kernel/product.h"

/* belief = prior * density. Returns its largest entry. */
INLINE lanes condition(size_t n, const lanes *prior, const lanes *density, lanes *belief) {
    lanes peak = belief[0] = mul(prior[0], density[0]);
    UNROLLED_FOR_FEW
    for (size_t k = 1; k < n; k++) {
        lanes mass = belief[k] = mul(prior[k], density[k]);
        peak = max(mass, peak);
    }
    return peak;
}

INLINE void rescale(size_t n, const lanes *in, lanes scale, lanes *out) {
    UNROLLED_FOR_FEW
    for (size_t k = 0; k < n; k++)
        out[k] = mul(in[k], scale);
}

/* Rescales in place, and returns the least of the results and `bound`. */
INLINE lanes rescale_and_bound(size_t n, lanes *values, lanes scale, lanes bound) {
    UNROLLED_FOR_FEW
    for (size_t k = 0; k < n; k++) {
        lanes value = values[k] = mul(values[k], scale);
        bound = min(value, bound);
    }
    return bound;
}

INLINE void run_forward(size_t few, mkv_links links, mkv_front *front, mkv_stretch stretch) {
    size_t n = few ? few : links.n_states;
    lanes few_priors[FEW_STATES], few_beliefs[FEW_STATES];
    lanes *prior = few ? few_priors : as_lanes(front->prior);
    lanes *belief = few ? few_beliefs : as_lanes(front->belief);
    lanes scale = all(1), doublings = all(0), lowest = all(1);
    copy_lanes(prior, read_lanes(front->prior), few);
    copy_lanes(belief, read_lanes(front->belief), few);

    for (size_t t = 0; t < stretch.n_steps; t++) {
        lanes *density = as_lanes(stretch.density) + t * n;
        lanes peak = condition(n, prior, density, belief);
        /* The scale comes in after the product, so that finding it overlaps with the product. */
        sums_forward(few, &links, stretch.n_live, belief, prior);
        scale = rescaler_of(peak);
        doublings = add(doublings, exponent_of(peak));
        lowest = min(rescale_and_bound(n, prior, scale, peak), lowest);
        if (stretch.keeps_beliefs) {
            rescale(n, belief, scale, as_lanes(stretch.belief) + t * n);
            rescale(n, density, scale, density);
        }
    }

    lanes log_scale = all(0);
    for (size_t t = 0; stretch.log_scale && t < stretch.n_steps; t++)
        log_scale = add(log_scale, read_lanes(stretch.log_scale)[t]);
    copy_lanes(as_lanes(front->prior), prior, few);
    rescale(n, belief, scale, as_lanes(front->belief));
    *as_lanes(front->log_scale) = log_scale;
    *as_lanes(front->doublings) = doublings;
    *as_lanes(front->lowest) = lowest;
}

static void forward(const mkv_links *links, mkv_front *front, const mkv_stretch *stretch) {
    WITH_FEW_STATES(links, run_forward, *links, front, *stretch);
}

static void filtered(size_t n, const mkv_stretch *stretch, double *probabilities) {
    for (size_t t = 0; t < stretch->n_steps; t++)
        normalise(n, read_lanes(stretch->belief) + t * n, as_lanes(probabilities) + t * n);
}

/* evidence[k] is in proportion to P(later data | state k), such that belief * evidence is the posterior.
 * Restoring that sum to 1 at every tile keeps rounding from building up. */
INLINE void resume_backward(size_t n, const lanes *belief, const mkv_hindsight *hindsight, lanes *evidence) {
    lanes sum = all(0);
    for (size_t k = 0; k < n; k++) {
        evidence[k] = add(evidence[k], *read_lanes(hindsight->ends));
        sum = mul_add(belief[k], evidence[k], sum);
    }
    rescale(n, evidence, reciprocal_or_large(sum), evidence);
    for (size_t k = 0; k < n; k++)
        as_lanes(hindsight->last_posterior)[k] = mul(belief[k], evidence[k]);
}

INLINE void run_backward(size_t few, mkv_links links, mkv_front *front, mkv_stretch stretch,
                         const mkv_hindsight *hindsight) {
    size_t n = few ? few : links.n_states;
    lanes few_evidence[FEW_STATES], few_arrivals[FEW_STATES];
    lanes *evidence = few ? few_evidence : as_lanes(front->evidence);
    lanes *arrival = few ? few_arrivals : as_lanes(front->spare);
    lanes counted = *read_lanes(hindsight->counted), *posterior = as_lanes(hindsight->posterior);
    const lanes *belief = read_lanes(stretch.belief);
    lanes *density = as_lanes(stretch.density);
    bool keeps_arrivals = hindsight->link_counts != nullptr;
    copy_lanes(evidence, read_lanes(front->evidence), few);

    resume_backward(n, belief + (stretch.n_steps - 1) * n, hindsight, evidence);
    for (size_t t = stretch.n_steps; t-- > 0;) {
        UNROLLED_FOR_FEW
        for (size_t k = 0; k < n; k++) {
            lanes later = evidence[k], arriving = arrival[k] = mul(density[t * n + k], later);
            posterior[t * n + k] = mul(mul(belief[t * n + k], later), counted);
            if (keeps_arrivals)
                density[t * n + k] = mul(arriving, counted);
        }
        sums_backward(few, &links, stretch.n_live, arrival, evidence);
    }
    copy_lanes(as_lanes(front->evidence), evidence, few);
}

static void backward(const mkv_links *links, mkv_front *front, const mkv_stretch *stretch,
                     const mkv_hindsight *hindsight) {
    WITH_FEW_STATES(links, run_backward, *links, front, *stretch, hindsight);
}

const mkv_sum_kernels RECURSION(mkv_scaled) = {forward, filtered, backward};
