/* Drawing alignments backward through the forward weights.
 *
 * One random number lasts for a whole run of like steps. It picks a point in a state's weight, and the run
 * goes on for as long as the point lies within the share that came the same way. */
#ifndef MKV_KERNEL_PROFILE_DRAW_H
#define MKV_KERNEL_PROFILE_DRAW_H

#include "base/random.h"
#include "kernel/profile_pass.h"

typedef struct {
    const striped *tables;
    const mkv_comparison *job;
    const flank *flanks;
    mkv_random random;
    size_t i, k; /* the symbol and the node that it has got back to */
} drawing;

static total point_in(drawing *at, total weight) {
    return weight * mkv_random_uniform(&at->random);
}

/* Goes back to the last symbol of a domain, and picks its node. */
static void draw_end(drawing *at) {
    const flank *flanks = at->flanks;
    total point = point_in(at, flanks[at->i].after), weight = 1;
    while (at->i > 0 && point < (weight *= at->job->loop * flanks[at->i].shrink) * flanks[at->i - 1].after)
        at->i--;
    size_t n_vectors = at->tables->n_vectors, lane = 0, q = 0;
    const slot *kept = (const slot *)at->job->cells->bytes + at->i * n_vectors;
    const stripe *moves = at->tables->forward->stripes;
    cells shares = nothing();
    for (size_t each = 0; each < n_vectors; each++)
        shares = times_plus(kept[each].onward, moves[each].exit, shares);
    point = point_in(at, sum_of(shares));
    /* If rounding leaves some of the point over, the last that has any weight takes it. */
    for (size_t each = 0; each < N_LANES && point >= 0; each++) {
        lane = LANE(shares, each) > 0 ? each : lane;
        point -= LANE(shares, each);
    }
    point = point_in(at, LANE(shares, lane));
    for (size_t each = 0; each < n_vectors && point >= 0; each++) {
        total share = LANE(kept[each].onward, lane) * LANE(moves[each].exit, lane);
        q = share > 0 ? each : q;
        point -= share;
    }
    at->k = lane * n_vectors + q;
}

/* Goes back from an insert state to the match state before it. */
static void draw_insert(drawing *at) {
    total point = point_in(at, insert_at(at->tables, at->job, at->i, at->k)), weight = 1;
    do
        weight *= at->flanks[at->i--].shrink * at->tables->profile->nodes[at->k].stay;
    while (point < weight * insert_at(at->tables, at->job, at->i, at->k));
}

/* Goes back from the start of a run to the end of the one before. `point` lies among the ways that are not
 * from the last match state. False if the domain begins here. */
static bool draw_gap(drawing *at, total point) {
    const mkv_node_weights *nodes = at->tables->profile->nodes;
    size_t i = at->i, k = at->k;
    if (i == 0 || k == 0 || (point -= at->flanks[i].begin * nodes[k].entry) < 0)
        return false;
    point /= at->flanks[i].shrink;
    if ((point -= insert_at(at->tables, at->job, i - 1, k - 1) * nodes[k - 1].insert) < 0) {
        at->i--;
        at->k--;
        draw_insert(at);
        return true;
    }
    total weight = nodes[k - 1].close;
    for (size_t from = k - 1; from-- > 0; weight *= nodes[from].extend)
        if ((point -= weight * nodes[from].open * match_at(at->tables, at->job, i - 1, from)) < 0) {
            at->i--;
            at->k = from;
            return true;
        }
    return false;
}

/* Goes back to the start of a run of match states, and returns the point for draw_gap. */
static total draw_run(drawing *at) {
    const mkv_nodes *profile = at->tables->profile;
    size_t i = at->i, k = at->k;
    total point = point_in(at, match_at(at->tables, at->job, i, k)), weight = 1, share = 0;
    for (;; i--, k--) {
        weight *= profile->odds[k * profile->n_symbols + at->job->symbols[i]];
        if (i == 0 || k == 0)
            break;
        total further = weight * (at->flanks[i].shrink * profile->nodes[k - 1].match);
        if (point >= (share = further * match_at(at->tables, at->job, i - 1, k - 1)))
            break;
        weight = further;
    }
    at->i = i;
    at->k = k;
    return (point - share) / weight;
}

/* The runs are written backward from `end`. */
static mkv_run *draw_domain(drawing *at, mkv_run *end) {
    draw_end(at);
    for (bool goes_on = true; goes_on;) {
        size_t last = at->i;
        total point = draw_run(at);
        *--end = (mkv_run){at->i, at->k, last + 1 - at->i};
        goes_on = draw_gap(at, point);
    }
    return end;
}

static bool keep_forward(void *tables, const mkv_comparison *job) {
    return run_forward(tables, job, true, true);
}

static bool draw(void *tables, const mkv_comparison *job, const mkv_alignment_draws *draws, mkv_run *runs) {
    for (size_t number = 0; number < draws->count && last_flank(job)->after > 0; number++) {
        drawing at = {tables, job, job->rows->bytes, mkv_random_stream(draws->seed, number), job->length};
        do {
            at.i--;
            const mkv_run *first = draw_domain(&at, runs + job->length);
            if (!draws->take(draws->context, number, first, (size_t)(runs + job->length - first)))
                return false;
        } while (at.i > 0 && point_in(&at, at.flanks[at.i - 1].before + at.flanks[at.i - 1].after) <
                                 at.flanks[at.i - 1].after);
    }
    return true;
}

#endif
