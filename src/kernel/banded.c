/* The wide recursion of one chain whose links lie along diagonals, as a left-to-right model's do. Here the
 * lanes are adjacent states, so a long model's vectors stay in the first-level cache. */
#include "kernel/mass.h"

/* Vectors with a margin on either side, into which a diagonal may reach. It has no link there, so any finite
 * number will do. */
typedef struct {
    masses belief;
    double *used, *counts; /* [diagonal], `stride` apart; only for the backward pass */
    size_t stride;
} workspace;

INLINE workspace workspace_in(const mkv_links *links, const mkv_front *front, bool is_backward) {
    size_t stride = mkv_band_stride(links), n_diagonals = is_backward ? links->band.n_diagonals : 0;
    double *room =
        memset(front->spare_links + mkv_flows_size(links), 0, (2 + 2 * n_diagonals) * stride * sizeof *room);
    room += links->band.margin;
    return (workspace){{room, room + stride}, room + 2 * stride, room + (2 + n_diagonals) * stride, stride};
}

/* The flows of this many diagonals stay in registers. */
constexpr int FEW_DIAGONALS = 3;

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
    return is_wild(shift) ? add(shift, level_again(true, n, belief.exponent)) : shift;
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
    masses belief = workspace_in(&links, front, false).belief;
    lanes doublings = all(0);
    for (size_t t = 0; t < stretch.n_steps; t++) {
        for (size_t k = 0; t % STEPS_BETWEEN_TIDYING == 0 && k < n; k += MKV_LANES)
            store_mass(prior, k, tidied(load_mass(prior, k)));
        doublings = add(doublings, condition(n, prior, step_of(&stretch, n, (ptrdiff_t)t), belief));
        for (size_t j = 0; j < n; j += MKV_LANES) {
            mass few[FEW_DIAGONALS], *flows = n_diagonals <= FEW_DIAGONALS ? few : (mass *)front->spare_links;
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
INLINE void hand_back(size_t n_diagonals, const mkv_links *links, workspace room, mass *spare, bool counts,
                      double *posterior) {
    for (size_t j = 0; j < links->n_states; j += MKV_LANES) {
        mass few[FEW_DIAGONALS], *flows = n_diagonals <= FEW_DIAGONALS ? few : spare;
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

static void add_link_counts(const mkv_links *links, workspace room, double weight, double *link_counts) {
    for (size_t j = 0; j < links->n_states; j++)
        for (size_t link = links->first[j]; link < links->first[j + 1]; link++)
            if (links->band.diagonal[link] != MKV_NO_DIAGONAL)
                link_counts[link] += weight * room.counts[links->band.diagonal[link] * room.stride + j];
}

INLINE void run_backward(size_t n_diagonals, mkv_links links, mkv_front *front, mkv_stretch stretch,
                         const mkv_hindsight *hindsight) {
    size_t n = links.n_states;
    workspace room = workspace_in(&links, front, true);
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
        hand_back(n_diagonals, &links, room, (mass *)front->spare_links, counts, carried);
    }
    if (counts)
        add_link_counts(&links, room, *hindsight->counted, hindsight->link_counts);
    for (size_t cell = 0; *hindsight->counted != 1 && cell < stretch.n_steps * n; cell++)
        hindsight->posterior[cell] *= *hindsight->counted;
}

static void backward(const mkv_links *links, mkv_front *front, const mkv_stretch *stretch,
                     const mkv_hindsight *hindsight) {
    WITH_DIAGONALS(links, run_backward, *links, front, *stretch, hindsight);
}

const mkv_sum_kernels TARGETED(mkv_banded) = {forward, filtered, backward};
