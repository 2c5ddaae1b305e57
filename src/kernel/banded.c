/* The wide recursion of one chain whose links lie on a few diagonals, as a left-to-right model's do. Here the
 * lanes are adjacent states, so a long model's vectors stay in the first-level cache. */
#include "kernel/mass.h"

/* Vectors with a margin on either side, into which a diagonal may reach. */
typedef struct {
    masses belief;
    double *used, *counts; /* [diagonal], `stride` apart */
    size_t stride;
} workspace;

INLINE workspace workspace_in(const mkv_links *links, double *room, size_t n_vectors) {
    size_t stride = mkv_band_stride(links), margin = links->band.margin;
    memset(room, 0, n_vectors * stride * sizeof *room);
    room += margin;
    return (workspace){
        {room, room + stride}, room + 2 * stride, room + (2 + links->band.n_diagonals) * stride, stride};
}

INLINE masses step_of(const mkv_stretch *stretch, size_t n, ptrdiff_t t) {
    return masses_from((masses){stretch->belief, stretch->density}, t * (ptrdiff_t)n);
}

/* The trellis has no padding, so its last lanes overlap those before them. */
INLINE size_t within(size_t k, size_t n) {
    return k + MKV_LANES < n ? k : n - MKV_LANES;
}

INLINE lanes condition(size_t n, masses prior, masses density, masses belief) {
    lanes shift = all(-INFINITY);
    for (size_t k = 0; k < n; k += MKV_LANES)
        shift = max(add(load(prior.exponent + within(k, n)), load(density.exponent + within(k, n))), shift);
    shift = all(largest(shift));
    for (size_t k = 0; k < n; k += MKV_LANES)
        store_mass(belief, within(k, n),
                   conditioned(load_mass(prior, within(k, n)), load_mass(density, within(k, n)), shift));
    return shift;
}

/* The mass that flows into the states from j on. flows[d] gets the part on each diagonal. */
INLINE mass inflow(size_t n_diagonals, const mkv_band *band, size_t j, masses belief, mass *flows) {
    UNROLLED_FOR_FEW
    for (size_t d = 0; d < n_diagonals; d++)
        flows[d] =
            times(load_mass(masses_from(belief, band->offsets[d]), j),
                  load_mass((masses){band->mantissa, band->exponent}, j * n_diagonals + d * MKV_LANES));
    return add_up(n_diagonals, flows);
}

INLINE void run_forward(size_t n_diagonals, mkv_links links, mkv_front *front, mkv_stretch stretch) {
    size_t n = links.n_states;
    masses prior = {front->prior, front->prior_exponent};
    masses belief = workspace_in(&links, front->spare_links, 2).belief;
    lanes doublings = all(0);
    for (size_t t = 0; t < stretch.n_steps; t++) {
        for (size_t k = 0; t % STEPS_BETWEEN_TIDYING == 0 && k < n; k += MKV_LANES)
            store_mass(prior, k, tidied(load_mass(prior, k)));
        doublings = add(doublings, condition(n, prior, step_of(&stretch, n, (ptrdiff_t)t), belief));
        for (size_t j = 0; j < n; j += MKV_LANES) {
            mass flows[MKV_MOST_DIAGONALS];
            store_mass(prior, j, inflow(n_diagonals, &links.band, j, belief, flows));
        }
        if (stretch.keeps_beliefs)
            copy_masses(step_of(&stretch, n, (ptrdiff_t)t), belief, n);
    }
    copy_masses((masses){front->belief, front->belief_exponent}, belief, n);
    *as_lanes(front->log_scale) = all(0);
    *as_lanes(front->doublings) = doublings;
}

#define WITH_DIAGONALS(links, function, ...)                  \
    do {                                                      \
        if ((links)->band.n_diagonals == 2)                   \
            function(2, __VA_ARGS__);                         \
        else if ((links)->band.n_diagonals == 3)              \
            function(3, __VA_ARGS__);                         \
        else                                                  \
            function((links)->band.n_diagonals, __VA_ARGS__); \
    } while (0)

static void forward(const mkv_links *links, mkv_front *front, const mkv_stretch *stretch) {
    WITH_DIAGONALS(links, run_forward, *links, front, *stretch);
}

static void make_sum_one(size_t n, double *values) {
    lanes parts = all(0);
    size_t k = 0;
    for (; k + MKV_LANES <= n; k += MKV_LANES)
        parts = add(parts, load(values + k));
    double sum = total(parts);
    for (; k < n; k++)
        sum += values[k];
    double scale = 1 / fmax(sum, DBL_MIN);
    for (k = 0; k < n; k++)
        values[k] *= scale;
}

static void to_probabilities(size_t n, masses belief, double *out) {
    for (size_t k = 0; k < n; k += MKV_LANES)
        store(out + within(k, n), as_double(load_mass(belief, within(k, n))));
    make_sum_one(n, out);
}

static void filtered(size_t n, const mkv_stretch *stretch, double *probabilities) {
    for (size_t t = 0; t < stretch->n_steps; t++)
        to_probabilities(n, step_of(stretch, n, (ptrdiff_t)t), probabilities + t * n);
}

/* Each state hands its posterior back along its links, in proportion to the flow on them. */
INLINE void hand_back(size_t n_diagonals, const mkv_links *links, workspace room, bool counts,
                      double *posterior) {
    for (size_t j = 0; j < links->n_states; j += MKV_LANES) {
        mass flows[MKV_MOST_DIAGONALS];
        lanes prior = inflow(n_diagonals, &links->band, j, room.belief, flows).mantissa;
        lanes share = divide(load(posterior + j), max(prior, all(DBL_MIN)));
        UNROLLED_FOR_FEW
        for (size_t d = 0, at = j; d < n_diagonals; d++, at += room.stride) {
            lanes used = mul(flows[d].mantissa, share);
            store(room.used + at, used);
            if (counts)
                store(room.counts + at, add(load(room.counts + at), used));
        }
    }
    for (size_t i = 0; i < links->n_states; i += MKV_LANES) {
        lanes sum = all(0);
        UNROLLED_FOR_FEW
        for (size_t d = 0; d < n_diagonals; d++)
            sum = add(sum, load(room.used + d * room.stride + i - links->band.offsets[d]));
        store(posterior + i, sum);
    }
}

static void add_link_counts(const mkv_links *links, workspace room, double *link_counts) {
    for (size_t j = 0; j < links->n_states; j++)
        for (size_t link = links->first[j]; link < links->first[j + 1]; link++)
            link_counts[link] += room.counts[links->band.diagonal[link] * room.stride + j];
}

INLINE void run_backward(size_t n_diagonals, mkv_links links, mkv_front *front, mkv_stretch stretch,
                         const mkv_hindsight *hindsight) {
    size_t n = links.n_states;
    workspace room = workspace_in(&links, front->spare_links, 2 + 2 * n_diagonals);
    double *carried = front->evidence;
    bool counts = hindsight->link_counts && *hindsight->counted > 0;
    if (*hindsight->ends > 0)
        to_probabilities(n, step_of(&stretch, n, (ptrdiff_t)stretch.n_steps - 1), carried);
    make_sum_one(n, carried);
    memset(carried + n, 0, (mkv_whole_lanes(n) - n) * sizeof *carried);
    memcpy(hindsight->last_posterior, carried, n * sizeof *carried);

    for (size_t t = stretch.n_steps; t-- > 0;) {
        memcpy(hindsight->posterior + t * n, carried, n * sizeof *carried);
        copy_masses(room.belief, step_of(&stretch, n, (ptrdiff_t)t - 1), n);
        hand_back(n_diagonals, &links, room, counts, carried);
    }
    if (counts)
        add_link_counts(&links, room, hindsight->link_counts);
    if (*hindsight->counted == 0)
        memset(hindsight->posterior, 0, stretch.n_steps * n * sizeof *carried);
}

static void backward(const mkv_links *links, mkv_front *front, const mkv_stretch *stretch,
                     const mkv_hindsight *hindsight) {
    WITH_DIAGONALS(links, run_backward, *links, front, *stretch, hindsight);
}

const mkv_sum_kernels TARGETED(mkv_banded) = {forward, filtered, backward};
