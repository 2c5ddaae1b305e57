/* Forward-backward with an exponent for each state, so that no mass ever underflows. The densities arrive as
 * masses, and the beliefs take their place. */
#include "kernel/mass.h"
#include "kernel/product.h"

/* Turns densities into beliefs whose largest exponent is 0, and returns what it took from them. */
INLINE lanes condition(size_t n, masses prior, masses step) {
    lanes shift = all(-INFINITY);
    UNROLLED_FOR_FEW
    for (size_t k = 0; k < n * CHAINS; k += CHAINS)
        shift = max(add(load(prior.exponent + k), load(step.exponent + k)), shift);
    UNROLLED_FOR_FEW
    for (size_t k = 0; k < n * CHAINS; k += CHAINS)
        store_mass(step, k, conditioned(load_mass(prior, k), load_mass(step, k), shift));
    return is_wild(shift) ? add(shift, level_again(false, n * CHAINS, step.exponent)) : shift;
}

/* The links into one state. With few states, every state has a link into every other. */
typedef struct {
    size_t first, count;
} bundle;

INLINE bundle links_into(size_t few, const mkv_links *links, size_t j) {
    return few ? (bundle){j * few, few} : (bundle){links->first[j], links->first[j + 1] - links->first[j]};
}

INLINE size_t source_of(size_t few, const mkv_links *links, bundle in, size_t i) {
    return few ? i : links->source[in.first + i];
}

/* The mass that flows into a state. flows[i] gets the part on its i-th link. */
INLINE mass inflow(size_t few, const mkv_links *links, bundle in, masses belief, mass *flows) {
    UNROLLED_FOR_FEW
    for (size_t i = 0; i < in.count; i++)
        flows[i] = times(load_mass(belief, source_of(few, links, in, i) * CHAINS),
                         (mass){on_link(links, links->mantissa, in.first + i),
                                on_link(links, links->exponent, in.first + i)});
    return add_up(in.count, flows);
}

/* A left-to-right model has two links into nearly every state. Those, and a few, stay in registers. */
INLINE void predict(size_t few, const mkv_links *links, masses belief, masses prior, mass *spare) {
    size_t n = few ? few : links->n_states;
    UNROLLED_FOR_FEW
    for (size_t j = 0; j < n; j++) {
        mass flows[FEW_STATES];
        bundle in = links_into(few, links, j);
        if (!few && in.count == 2)
            store_mass(prior, j * CHAINS, inflow(0, links, (bundle){in.first, 2}, belief, flows));
        else
            store_mass(prior, j * CHAINS, inflow(few, links, in, belief, few ? flows : spare));
    }
}

INLINE void run_forward(size_t few, mkv_links links, mkv_front *front, mkv_stretch stretch) {
    size_t n = few ? few : links.n_states;
    masses prior = {front->prior, front->prior_exponent};
    lanes doublings = all(0);
    for (size_t t = 0; t < stretch.n_steps; t++) {
        for (size_t k = 0; t % STEPS_BETWEEN_TIDYING == 0 && k < n * CHAINS; k += CHAINS)
            store_mass(prior, k, tidied(load_mass(prior, k)));
        masses step = step_of(&stretch, n * CHAINS, (ptrdiff_t)t);
        doublings = add(doublings, condition(n, prior, step));
        mkv_links onward = links_at(few, links, t);
        predict(few, &onward, step, prior, (mass *)front->spare_links);
    }
    copy_masses((masses){front->belief, front->belief_exponent},
                step_of(&stretch, n * CHAINS, (ptrdiff_t)stretch.n_steps - 1), n * CHAINS);
    *as_lanes(front->log_scale) = all(0);
    *as_lanes(front->doublings) = doublings;
}

static void forward(const mkv_links *links, mkv_front *front, const mkv_stretch *stretch) {
    WITH_FEW_STATES(links, run_forward, *links, front, *stretch);
}

INLINE void to_probabilities(size_t n, masses belief, lanes *out) {
    for (size_t k = 0; k < n; k++)
        out[k] = as_double(load_mass(belief, k * CHAINS));
    normalise(n, out, out);
}

static void filtered(size_t n, const mkv_stretch *stretch, double *probabilities) {
    for (size_t t = 0; t < stretch->n_steps; t++)
        to_probabilities(n, step_of(stretch, n * CHAINS, (ptrdiff_t)t), as_lanes(probabilities) + t * n);
}

/* A state hands its posterior back along its links, in proportion to the flow on them. Posteriors are at most
 * 1, so this direction needs no exponents. */
INLINE void hand_back(size_t few, const mkv_links *links, bundle in, masses before, lanes posterior,
                      mass *flows, lanes *earlier, const mkv_hindsight *hindsight) {
    lanes share = divide(posterior, max(inflow(few, links, in, before, flows).mantissa, all(DBL_MIN)));
    UNROLLED_FOR_FEW
    for (size_t i = 0; i < in.count; i++) {
        lanes used = mul(flows[i].mantissa, share), *source = &earlier[source_of(few, links, in, i)];
        *source = add(*source, used);
        if (!hindsight->link_counts)
            continue;
        used = mul(used, *read_lanes(hindsight->counted));
        hindsight->link_counts[in.first + i] += total(used);
        if (links->varies)
            store(links->mantissa + (in.first + i) * CHAINS, used);
    }
}

INLINE void run_backward(size_t few, mkv_links links, mkv_front *front, mkv_stretch stretch,
                         const mkv_hindsight *hindsight) {
    size_t n = few ? few : links.n_states;
    lanes few_now[FEW_STATES], few_carried[FEW_STATES], counted = *read_lanes(hindsight->counted);
    lanes *now = few ? few_now : as_lanes(front->spare),
          *carried = few ? few_carried : as_lanes(front->evidence);

    to_probabilities(n, step_of(&stretch, n * CHAINS, (ptrdiff_t)stretch.n_steps - 1), now);
    for (size_t k = 0; k < n; k++)
        carried[k] = mul_add(now[k], *read_lanes(hindsight->ends), read_lanes(front->evidence)[k]);
    normalise(n, carried, carried);
    copy_lanes(as_lanes(hindsight->last_posterior), carried, n);

    for (size_t t = stretch.n_steps; t-- > 0;) {
        UNROLLED_FOR_FEW
        for (size_t k = 0; k < n; k++) {
            now[k] = carried[k];
            carried[k] = all(0);
            as_lanes(hindsight->posterior)[t * n + k] = mul(now[k], counted);
        }
        mkv_links into = links_at(few, links, t);
        masses before = step_of(&stretch, n * CHAINS, (ptrdiff_t)t - 1);
        UNROLLED_FOR_FEW
        for (size_t j = 0; j < n; j++) {
            mass flows[FEW_STATES];
            bundle in = links_into(few, &links, j);
            if (!few && in.count == 2)
                hand_back(0, &into, (bundle){in.first, 2}, before, now[j], flows, carried, hindsight);
            else
                hand_back(few, &into, in, before, now[j], few ? flows : (mass *)front->spare_links, carried,
                          hindsight);
        }
    }
    if (few)
        copy_lanes(as_lanes(front->evidence), carried, few);
}

static void backward(const mkv_links *links, mkv_front *front, const mkv_stretch *stretch,
                     const mkv_hindsight *hindsight) {
    WITH_FEW_STATES(links, run_backward, *links, front, *stretch, hindsight);
}

const mkv_sum_kernels RECURSION(mkv_wide) = {forward, filtered, backward};
