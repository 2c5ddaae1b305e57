/* The alignment of one domain with the greatest expected accuracy (Holmes and Durbin 1998).
 *
 * The backward pass turns each row of forward weights into posteriors, and at once into gains: the most
 * posterior that a path can collect from that state to the end. The best path then follows them forward. */
#ifndef MKV_KERNEL_PROFILE_ALIGN_H
#define MKV_KERNEL_PROFILE_ALIGN_H

#include "kernel/profile_pass.h"

#include <string.h>

/* With one domain only, a path that has underflowed may be the best in the end. No cell is above 2^32, so up
 * to this factor each lost one had a probability of under 2^-24. */
constexpr total LARGEST_SAFE_FACTOR = 0x1p-56 / SMALLEST_CELL;

/* These take the place of a symbol's flank. */
typedef struct {
    cell best_match;    /* the largest gain of its match states */
    cell before, after; /* its gains if the domain has yet to begin, or has ended */
} outlook;

INLINE outlook *outlook_at(const mkv_comparison *job, size_t i) {
    return (outlook *)((flank *)job->rows->bytes + i);
}

/* Each lane gets the largest of itself and the lanes above it. */
INLINE cells largest_onward(cells vector) {
    UNROLLED
    for (int by = 1; by < (int)N_LANES; by *= 2)
        vector = larger(vector, moved(vector, -by, nothing()));
    return vector;
}

/* `peaks` has largest_onward of the next row's match states, and `after` its gain outside the domain. Returns
 * this row's peaks. */
INLINE cells gather_gains(const striped *tables, slot *own, const slot *next, cells peaks, cell after,
                          cells factor) {
    const slot *backward = tables->kept;
    cells onward = larger(moved(peaks, -1, nothing()), all_of(after)), peak = nothing();
    cells next_match = moved(next[0].onward, -1, nothing()),
          next_inserted = moved(backward[0].inserted, -1, nothing());
    for (size_t q = tables->n_vectors; q-- > 0;) {
        cells matched = own[q].onward * factor * backward[q].onward,
              inserted = own[q].inserted * factor * tables->forward->stripes[q].insert * next_inserted;
        tables->uses[q] += matched;
        own[q] = (slot){matched + larger(onward, next[q].inserted),
                        inserted + larger(next_match, next[q].inserted)};
        peak = larger(peak, own[q].onward);
        next_match = next[q].onward;
        next_inserted = backward[q].inserted;
        onward = larger(onward, next_match);
    }
    return largest_onward(peak);
}

/* The row after the last is all zeros, which the forward pass leaves no room for. */
static bool run_backward_for_gains(const striped *tables, const mkv_comparison *job) {
    size_t n_vectors = tables->n_vectors;
    normaliser scale = normaliser_of(job);
    row now = empty_row(n_vectors, tables->slots);
    flank sums = FIRST_FLANK;
    outlook later = {};
    cells peaks = nothing();
    total begun_later = 0, ended_before = 1;
    const slot *next = empty_row(n_vectors, tables->kept + n_vectors).slots;
    for (size_t i = job->length; i-- > 0;) {
        take_symbol(tables, job, i, BACKWARD, false, &now, &sums, tables->kept);
        flank forward = ((const flank *)job->rows->bytes)[i];
        total factor = factor_at(&scale, &forward, &sums);
        if (factor > LARGEST_SAFE_FACTOR)
            return false;
        slot *own = (slot *)job->cells->bytes + i * n_vectors;
        peaks = gather_gains(tables, own, next, peaks, later.after, all_of((cell)factor));
        ended_before -= forward.end * sums.begin * factor;
        later = (outlook){LANE(peaks, 0), (cell)begun_later + fmax(later.before, later.best_match),
                          (cell)fmax(ended_before, 0) + later.after};
        memcpy(outlook_at(job, i), &later, sizeof later);
        begun_later += forward.begin * sums.end * factor;
        next = own;
    }
    return true;
}

static outlook outlook_of(const mkv_comparison *job, size_t i) {
    outlook found = {};
    if (i < job->length)
        memcpy(&found, outlook_at(job, i), sizeof found);
    return found;
}

/* The first of the nodes from `k` on whose match state gains the most. */
static size_t best_node_from(const striped *tables, const mkv_comparison *job, size_t i, size_t k) {
    cell best = match_at(tables, job, i, k), most = outlook_of(job, i).best_match;
    for (size_t other = k + 1; best < most && other < tables->profile->n_nodes; other++)
        if (match_at(tables, job, i, other) > best)
            best = match_at(tables, job, i, k = other);
    return k;
}

typedef struct {
    enum { BEFORE, MATCH, INSERT, AFTER } kind;
    size_t node;
    cell gain;
} position;

/* The best state for symbol i, given that of the symbol before it. */
static position best_step(const striped *tables, const mkv_comparison *job, size_t i, position last) {
    outlook ahead = outlook_of(job, i);
    size_t k = last.node;
    if (last.kind == BEFORE)
        return i + 1 < job->length && ahead.before > ahead.best_match
                   ? (position){BEFORE, 0, ahead.before}
                   : (position){MATCH, best_node_from(tables, job, i, 0), ahead.best_match};
    position after = {AFTER, 0, ahead.after};
    if (last.kind == AFTER || i == job->length || k + 1 == tables->profile->n_nodes)
        return after;
    size_t next = last.kind == INSERT ? k + 1 : best_node_from(tables, job, i, k + 1);
    position best = {MATCH, next, match_at(tables, job, i, next)};
    if (i + 1 < job->length && insert_at(tables, job, i, k) > best.gain)
        best = (position){INSERT, k, insert_at(tables, job, i, k)};
    return last.kind == MATCH && after.gain >= best.gain ? after : best;
}

static void follow_gains(const striped *tables, const mkv_comparison *job, mkv_best_domain *found) {
    position last = {BEFORE}, now = best_step(tables, job, 0, last);
    for (size_t i = 0; i < job->length; i++) {
        if (now.kind == MATCH && (last.kind != MATCH || last.node + 1 != now.node))
            found->runs[found->n_runs++] = (mkv_run){i, now.node};
        if (now.kind == MATCH)
            found->runs[found->n_runs - 1].length++;
        last = now;
        now = best_step(tables, job, i + 1, last);
        found->confidence[i] = (float)fmin(fmax(last.gain - now.gain, 0), 1);
    }
}

static bool align(void *own, const mkv_comparison *job, mkv_best_domain *found) {
    const striped *tables = own;
    if (!run_forward(tables, job, false, true))
        return false;
    found->bits = bits_in(last_flank(job));
    found->n_runs = 0;
    for (size_t q = 0; q < tables->n_vectors; q++)
        tables->uses[q] = nothing();
    bool is_possible = isfinite(found->bits);
    found->is_exact = !is_possible || run_backward_for_gains(tables, job);
    if (is_possible && found->is_exact)
        follow_gains(tables, job, found);
    for (size_t lane = 0, k = 0; lane < N_LANES; lane++)
        for (size_t q = 0; q < tables->n_vectors && k < tables->profile->n_nodes; q++)
            found->uses[k++] = (float)LANE(tables->uses[q], lane);
    return true;
}

#endif
