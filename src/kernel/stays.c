/* The recursions of one chain whose stays have explicit lengths (a hidden semi-Markov model).
 *
 * Each state has a ring with a slot for every length, and the lanes are adjacent slots. Going forward, a slot
 * holds the stay that began so many steps ago; going back, the one that ends so many steps ahead. The ring
 * turns by moving its head, and the tables are read from the matching place. The last stay may outlast the
 * sequence.
 *
 * A value for a whole state is the same in every lane. */
#include "kernel/mass.h"

INLINE size_t head_of(const mkv_links *links, const mkv_front *front) {
    size_t ring = links->stays.ring;
    return ring - 1 - front->n_steps % ring;
}

/* Where a table has the lengths of a state's slots. */
INLINE size_t row_for(const mkv_links *links, const mkv_front *front, size_t k) {
    return (2 * k + 1) * links->stays.ring - head_of(links, front);
}

INLINE masses ring_of(const mkv_links *links, const mkv_front *front, size_t k) {
    double *own = front->spare_links + mkv_flows_size(links) + 2 * k * links->stays.ring;
    return (masses){own, own + links->stays.ring};
}

INLINE masses lengths_in(mkv_stay_table table, size_t row) {
    return (masses){table.mantissa + row, table.exponent + row};
}

INLINE mass get(masses array, size_t k) {
    return (mass){all(array.mantissa[k]), all(array.exponent[k])};
}

INLINE void put(masses array, size_t k, mass value) {
    array.mantissa[k] = first_lane(value.mantissa);
    array.exponent[k] = first_lane(value.exponent);
}

INLINE void fill_ring(size_t size, masses ring, mass value) {
    for (size_t slot = 0; slot < size; slot += MKV_LANES)
        store_mass(ring, slot, value);
}

/* Returns the largest exponent from before. */
INLINE double scale_ring(size_t size, masses ring, mass factor, bool tidies) {
    lanes top = all(-INFINITY);
    for (size_t slot = 0; slot < size; slot += MKV_LANES) {
        mass old = load_mass(ring, slot), scaled = times(old, factor);
        top = max(old.exponent, top);
        store_mass(ring, slot, tidies ? tidied(scaled) : scaled);
    }
    return largest(top);
}

INLINE mass weigh_ring(size_t size, masses ring, masses chances) {
    lanes top = all(-INFINITY), sum = all(0);
    for (size_t slot = 0; slot < size; slot += MKV_LANES)
        top = max(add(load(ring.exponent + slot), load(chances.exponent + slot)), top);
    top = all(largest(top));
    for (size_t slot = 0; slot < size; slot += MKV_LANES) {
        mass term = times(load_mass(ring, slot), load_mass(chances, slot));
        sum = mul_add(term.mantissa, power_of_two(sub(term.exponent, top)), sum);
    }
    return tidied((mass){all(total(sum)), top});
}

/* The mass of the stays that begin in state j. flows[i] gets the part on its i-th link. */
INLINE mass inflow(const mkv_links *links, size_t j, masses leaving, mass *flows) {
    size_t first = links->first[j], count = links->first[j + 1] - first;
    for (size_t i = 0; i < count; i++)
        flows[i] = times(get(leaving, links->source[first + i]),
                         get((masses){links->mantissa, links->exponent}, first + i));
    return add_up(count, flows);
}

/* What the backward pass needs of a step, besides its beliefs. */
typedef struct {
    masses density, entering, leaving;
} notes;

INLINE notes notes_at(const mkv_stretch *stretch, size_t n, ptrdiff_t t) {
    double *own = stretch->stay_notes + t * (ptrdiff_t)(MKV_STAY_NOTES * n);
    return (notes){{own, own + n}, {own + 2 * n, own + 3 * n}, {own + 4 * n, own + 5 * n}};
}

/* The stays that would end at the next step, before its density. */
INLINE masses due_in(const mkv_front *front, size_t n) {
    return (masses){front->spare, front->spare + n};
}

static void begin_stays(const mkv_links *links, mkv_front *front) {
    const mkv_stays *stays = &links->stays;
    for (size_t k = 0; k < links->n_states; k++)
        put(ring_of(links, front, k), head_of(links, front),
            get((masses){front->entering, front->entering_exponent}, k));
    for (size_t k = 0; k < links->n_states; k++) {
        masses ring = ring_of(links, front, k);
        size_t row = row_for(links, front, k);
        put((masses){front->prior, front->prior_exponent}, k,
            weigh_ring(stays->ring, ring, lengths_in(stays->at_least, row)));
        put(due_in(front, links->n_states), k,
            weigh_ring(stays->ring, ring, lengths_in(stays->exactly, row)));
    }
}

/* Takes from the densities what leaves the largest belief near 1, and returns it. The second round finds what
 * a wild outlier rounded away in the first. */
static double level(size_t n, const double *prior_exponent, double *exponent) {
    double taken = 0;
    for (int round = 0; round < 2 && taken > -INFINITY; round++) {
        double shift = -INFINITY;
        for (size_t k = 0; k < n; k++)
            shift = prior_exponent[k] + exponent[k] > shift ? prior_exponent[k] + exponent[k] : shift;
        for (size_t k = 0; shift > -INFINITY && k < n; k++)
            exponent[k] -= shift;
        taken += shift;
    }
    return taken;
}

static void forward(const mkv_links *links, mkv_front *front, const mkv_stretch *stretch) {
    size_t n = links->n_states, size = links->stays.ring;
    masses prior = {front->prior, front->prior_exponent}, belief = {front->belief, front->belief_exponent};
    masses entering = {front->entering, front->entering_exponent},
           leaving = {front->leaving, front->leaving_exponent};
    for (size_t k = 0; front->n_steps == 0 && k < n; k++)
        fill_ring(size, ring_of(links, front, k), mass_of(all(0)));
    if (front->n_steps == 0)
        begin_stays(links, front);
    *front->log_scale = *front->doublings = 0;

    for (size_t t = 0; t < stretch->n_steps; t++) {
        masses step = step_of(stretch, n, (ptrdiff_t)t);
        *front->doublings += level(n, prior.exponent, step.exponent);
        for (size_t k = 0; k < n; k++) {
            put(belief, k, times(get(prior, k), get(step, k)));
            put(leaving, k, times(get(due_in(front, n), k), get(step, k)));
            scale_ring(size, ring_of(links, front, k), get(step, k),
                       front->n_steps % STEPS_BETWEEN_TIDYING == 0);
        }
        if (stretch->stay_notes) {
            notes kept = notes_at(stretch, n, (ptrdiff_t)t);
            copy_masses(kept.density, step, n);
            copy_masses(kept.entering, entering, n);
            copy_masses(kept.leaving, leaving, n);
        }
        copy_masses(step, belief, n);
        for (size_t j = 0; j < n; j++)
            put(entering, j, tidied(inflow(links, j, leaving, (mass *)front->spare_links)));
        front->n_steps++;
        begin_stays(links, front);
    }
}

static void filtered(size_t n, const mkv_stretch *stretch, double *probabilities) {
    TARGETED(mkv_wide_alone).filtered(n, stretch, probabilities);
}

/* The posterior of a stay's beginning here: the sum over its lengths, each of which is counted. */
INLINE double weigh_lengths(size_t size, masses ring, masses chances, mass entering, double *counts,
                            double weight) {
    lanes sum = all(0);
    for (size_t slot = 0; slot < size; slot += MKV_LANES) {
        mass stay = times(times(load_mass(ring, slot), entering), load_mass(chances, slot));
        lanes posterior = as_double((mass){stay.mantissa, min(stay.exponent, all(64))});
        sum = add(sum, posterior);
        if (counts)
            store(counts + slot, mul_add(posterior, all(weight), load(counts + slot)));
    }
    return total(sum);
}

/* Hands the posterior of a beginning in state j back to the stays that ended just before. */
static void hand_back(const mkv_links *links, size_t j, masses leaving, double begun, mass *flows,
                      double *ended, const mkv_hindsight *hindsight) {
    double sum = first_lane(inflow(links, j, leaving, flows).mantissa), share = sum > 0 ? begun / sum : 0;
    for (size_t link = links->first[j]; link < links->first[j + 1]; link++, flows++) {
        double used = first_lane(flows->mantissa) * share;
        ended[links->source[link]] += used;
        if (hindsight->link_counts)
            hindsight->link_counts[link] += used * *hindsight->counted;
    }
}

/* Every length beyond the end of the sequence is as good as any other. */
static void begin_backward(const mkv_links *links, mkv_front *front, const mkv_stretch *stretch) {
    size_t n = links->n_states;
    masses last = step_of(stretch, n, (ptrdiff_t)stretch->n_steps - 1);
    double sum = 0;
    for (size_t k = 0; k < n; k++)
        sum += front->evidence[k] = first_lane(as_double(get(last, k)));
    for (size_t k = 0; k < n; k++) {
        front->evidence[k] /= fmax(sum, DBL_MIN);
        fill_ring(links->stays.ring, ring_of(links, front, k), mass_of(all(sum > 0 ? 1 / sum : 0)));
    }
}

/* A slot holds the posterior of a stay's ending there, over the forward mass of that, times the densities up
 * to there. A state's posterior loses the stays that begin and gains those that end. That difference leaves a
 * trace of rounding, which a state that the data rules out must not keep, so an upper bound cuts it off. */
static void backward(const mkv_links *links, mkv_front *front, const mkv_stretch *stretch,
                     const mkv_hindsight *hindsight) {
    size_t n = links->n_states, size = links->stays.ring;
    double *posterior = front->evidence, *ended = front->spare;
    if (*hindsight->ends > 0)
        begin_backward(links, front, stretch);
    for (size_t t = stretch->n_steps; t-- > 0;) {
        notes now = notes_at(stretch, n, (ptrdiff_t)t), before = notes_at(stretch, n, (ptrdiff_t)t - 1);
        memset(ended, 0, n * sizeof *ended);
        for (size_t k = 0; k < n; k++) {
            masses ring = ring_of(links, front, k);
            size_t row = row_for(links, front, k);
            double bound =
                step_of(stretch, n, (ptrdiff_t)t).exponent[k] + 32 +
                scale_ring(size, ring, get(now.density, k), front->n_steps % STEPS_BETWEEN_TIDYING == 0);
            posterior[k] =
                first_lane(max(min(all(posterior[k]), power_of_two(min(all(bound), all(0)))), all(0)));
            hindsight->posterior[t * n + k] = posterior[k] * *hindsight->counted;
            double begun = weigh_lengths(
                size, ring, lengths_in(links->stays.exactly, row), get(now.entering, k),
                hindsight->link_counts ? hindsight->stay_counts + row : nullptr, *hindsight->counted);
            posterior[k] -= begun;
            hand_back(links, k, before.leaving, begun, (mass *)front->spare_links, ended, hindsight);
        }
        front->n_steps++;
        for (size_t k = 0; k < n; k++) {
            mass ratio = mass_of(all(ended[k] > 0 ? ended[k] / before.leaving.mantissa[k] : 0));
            ratio.exponent = sub(ratio.exponent, all(ended[k] > 0 ? before.leaving.exponent[k] : 0));
            put(ring_of(links, front, k), head_of(links, front), ratio);
            posterior[k] += ended[k];
        }
    }
}

const mkv_sum_kernels TARGETED(mkv_stay_sums) = {forward, filtered, backward};

/* For each state, a step's trail has the best length, less one, of a stay that ends there and of one that is
 * still going on, and the best state to have come from. */
enum { ENDING, GOING_ON, SOURCE, TRAIL_WORDS };

static size_t trail_words(size_t n_states) {
    return TRAIL_WORDS * n_states;
}

static double best_in_ring(size_t size, size_t head, const double *ring, const double *log_chances,
                           uint64_t *age) {
    lanes best = all(-INFINITY), where = all(0);
    for (size_t slot = 0; slot < size; slot += MKV_LANES) {
        lanes score = add(load(ring + slot), load(log_chances + slot));
        where = if_greater(score, best, all((double)slot), where);
        best = max(score, best);
    }
    double top = largest(best);
    where = if_greater(all(top), best, all(-1), add(where, load((const double[]){0, 1, 2, 3, 4, 5, 6, 7})));
    *age = top > -INFINITY ? ((size_t)largest(where) + size - head) % size : 0;
    return top;
}

static void begin_best_stays(const mkv_links *links, mkv_front *front, uint64_t *trail) {
    size_t n = links->n_states, size = links->stays.ring, head = head_of(links, front);
    for (size_t k = 0; k < n; k++) {
        double *ring = ring_of(links, front, k).mantissa;
        size_t row = row_for(links, front, k);
        ring[head] = front->entering[k];
        front->prior[k] =
            best_in_ring(size, head, ring, links->stays.at_least.log + row, &trail[GOING_ON * n + k]);
        front->spare[k] =
            best_in_ring(size, head, ring, links->stays.exactly.log + row, &trail[ENDING * n + k]);
    }
}

static void find_best_entries(const mkv_links *links, mkv_front *front, uint64_t *sources) {
    for (size_t j = 0; j < links->n_states; j++) {
        front->entering[j] = -INFINITY;
        sources[j] = 0;
        for (size_t link = links->first[j]; link < links->first[j + 1]; link++) {
            double score = front->leaving[links->source[link]] + links->log_weight[link];
            sources[j] = score > front->entering[j] ? links->source[link] : sources[j];
            front->entering[j] = score > front->entering[j] ? score : front->entering[j];
        }
    }
}

static void find_best(const mkv_links *links, mkv_front *front, const mkv_stretch *stretch, uint64_t *trail) {
    size_t n = links->n_states, size = links->stays.ring;
    for (size_t k = 0; front->n_steps == 0 && k < n; k++)
        fill_ring(size, ring_of(links, front, k), (mass){all(-INFINITY), all(0)});
    if (front->n_steps == 0)
        begin_best_stays(links, front, trail);
    *front->log_scale = *front->doublings = 0;
    for (size_t t = 0; t < stretch->n_steps; t++) {
        double *log_density = stretch->density + t * n;
        *front->log_scale += level(n, front->prior, log_density);
        for (size_t k = 0; k < n; k++) {
            double *ring = ring_of(links, front, k).mantissa;
            front->belief[k] = front->prior[k] + log_density[k];
            front->leaving[k] = front->spare[k] + log_density[k];
            for (size_t slot = 0; slot < size; slot += MKV_LANES)
                store(ring + slot, add(load(ring + slot), all(log_density[k])));
        }
        trail += trail_words(n);
        find_best_entries(links, front, trail + SOURCE * n);
        front->n_steps++;
        begin_best_stays(links, front, trail);
    }
    front->stay_left = SIZE_MAX;
}

static void trace(const mkv_links *links, mkv_front *front, const uint64_t *trail, size_t n_steps,
                  size_t *state, size_t *const *path) {
    size_t n = links->n_states;
    for (size_t t = n_steps; t-- > 0;) {
        const uint64_t *step = trail + t * trail_words(n);
        if (front->stay_left == 0 || front->stay_left == SIZE_MAX)
            front->stay_left = 1 + step[(front->stay_left ? GOING_ON : ENDING) * n + *state];
        (*path)[t] = *state;
        if (--front->stay_left == 0)
            *state = step[SOURCE * n + *state];
    }
}

const mkv_viterbi_kernels TARGETED(mkv_stay_path) = {trail_words, find_best, trace};
