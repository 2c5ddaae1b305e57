/* One row of a profile's recursion, in either direction and any semiring. Before including this, define:
 *
 *     cell, cells, N_LANES     a weight, and a vector of them
 *     cell_of(odds)            from a plain weight
 *     times, plus, times_plus  on vectors
 *     LANE(vector, i)
 *     moved(vector, by, fill)  with its lanes that far up, or down if it is negative
 *     HAS_EXITS                false if they are all 1
 *
 * Read backwards, a profile is a profile again, so the backward pass is the forward pass with other tables.
 *
 * Delete states chain along a row, and so across lanes. Each lane first chains its own. What it would have
 * been handed by the lanes before it is then found by a prefix scan, and added as the next row is made. */
#ifndef MKV_KERNEL_STRIPES_H
#define MKV_KERNEL_STRIPES_H

typedef enum { BACKWARD = -1, FORWARD = 1 } direction;

/* As in mkv_node_weights. `reach` leads from a lane's first delete state to this match state. */
typedef struct {
    cells entry, reach, match, insert, close, stay, open, extend, exit;
} stripe;

constexpr size_t MOST_LEAPS = 5;

typedef struct {
    cells last_reach;        /* to the next lane's first match state */
    cells leaps[MOST_LEAPS]; /* through the delete states of the 1, 2, 4... lanes before */
    stripe stripes[];
} course;

/* What a row hands to the next: for the following node's match state, and for its own insert state. */
typedef struct {
    cells onward, inserted;
} slot;

typedef struct {
    size_t n_vectors;
    slot *slots;
    cells deleted, wrapped; /* into each lane's first delete state and match state */
} row;

INLINE cells all_of(cell value) {
    return value - (cells){};
}

INLINE cells nothing() {
    return all_of(cell_of(0));
}

static mkv_node_weights node_going(const mkv_nodes *profile, size_t k, direction way) {
    if (k >= profile->n_nodes || way == FORWARD)
        return k < profile->n_nodes ? profile->nodes[k] : (mkv_node_weights){};
    mkv_node_weights own = profile->nodes[k], link = k > 0 ? profile->nodes[k - 1] : (mkv_node_weights){};
    return (mkv_node_weights){own.exit,  own.entry,  link.match,  link.insert,
                              link.stay, link.close, link.extend, link.open};
}

/* Returns the weight through all of the lane's delete states. */
static double lay_lane(const mkv_nodes *profile, size_t n_vectors, size_t lane, direction way, course *laid) {
    double through = 1, reach = 0;
    for (size_t step = 0; step < n_vectors; step++) {
        size_t q = way == FORWARD ? step : n_vectors - 1 - step;
        mkv_node_weights node = node_going(profile, lane * n_vectors + q, way);
        const double weights[] = {node.entry, reach,     node.match,  node.insert, node.close,
                                  node.stay,  node.open, node.extend, node.exit};
        for (size_t field = 0; field < sizeof(stripe) / sizeof(cells); field++)
            LANE(((cells *)&laid->stripes[q])[field], lane) = cell_of(weights[field]);
        reach = through * node.close;
        through *= node.extend;
    }
    LANE(laid->last_reach, lane) = cell_of(reach);
    return through;
}

static course *lay_course(const mkv_nodes *profile, size_t n_vectors, direction way, mkv_arena *arena) {
    course *laid = mkv_arena_take(arena, 1, sizeof(course) + n_vectors * sizeof(stripe));
    double throughs[N_LANES];
    for (size_t step = 0; laid && step < N_LANES; step++) {
        size_t lane = way == FORWARD ? step : N_LANES - 1 - step;
        throughs[step] = lay_lane(profile, n_vectors, lane, way, laid);
        for (size_t leap = 0; leap < MOST_LEAPS; leap++) {
            double weight = 1;
            for (size_t back = 1; back <= 1U << leap; back++)
                weight *= back <= step ? throughs[step - back] : 0;
            LANE(laid->leaps[leap], lane) = cell_of(weight);
        }
    }
    return laid;
}

/* [symbol][n_vectors] */
static cells *lay_odds(const mkv_nodes *profile, size_t n_vectors, mkv_arena *arena) {
    cells *odds = mkv_arena_take(arena, profile->n_symbols * n_vectors, sizeof *odds);
    for (size_t lane = 0, k = 0; odds && lane < N_LANES; lane++)
        for (size_t q = 0; q < n_vectors; q++, k++)
            for (size_t symbol = 0; symbol < profile->n_symbols; symbol++)
                LANE(odds[symbol * n_vectors + q], lane) =
                    cell_of(k < profile->n_nodes ? profile->odds[k * profile->n_symbols + symbol] : 0);
    return odds;
}

INLINE row empty_row(size_t n_vectors, slot *slots) {
    for (size_t q = 0; q < n_vectors; q++)
        slots[q] = (slot){nothing(), nothing()};
    return (row){n_vectors, slots, nothing(), nothing()};
}

/* Takes one symbol, with `begin` as the weight of a domain that begins there. Returns each lane's share of
 * the weight of one that ends there. `kept`, if not nullptr, gets the match and insert states; going
 * backward, the match states lack the symbol's odds. */
INLINE cells advance(row *now, const course *along, direction way, const cells *odds, cells begin,
                     slot *kept) {
    size_t n_vectors = now->n_vectors;
    slot *slots = now->slots;
    cells arriving = now->wrapped, carried = now->deleted, deleted = nothing(), ending = nothing(),
          onward = nothing();
    for (size_t step = 0; step < n_vectors; step++) {
        size_t q = way == FORWARD ? step : n_vectors - 1 - step;
        const stripe *moves = &along->stripes[q];
        cells before = times_plus(begin, moves->entry, times_plus(carried, moves->reach, arriving));
        cells matched = times(before, odds[q]), inserted = slots[q].inserted;
        arriving = slots[q].onward;
        onward = times_plus(deleted, moves->close,
                            times_plus(matched, moves->match, times(inserted, moves->insert)));
        slots[q] = (slot){onward, times_plus(inserted, moves->stay, matched)};
        deleted = times_plus(deleted, moves->extend, times(matched, moves->open));
        ending = HAS_EXITS ? times_plus(matched, moves->exit, ending) : plus(matched, ending);
        if (kept)
            kept[q] = (slot){way == FORWARD ? matched : before, inserted};
    }
    deleted = moved(deleted, way, nothing());
    UNROLLED
    for (int leap = 0; 1 << leap < (int)N_LANES; leap++)
        deleted = times_plus(moved(deleted, way * (1 << leap), nothing()), along->leaps[leap], deleted);
    now->deleted = deleted;
    now->wrapped = moved(times_plus(deleted, along->last_reach, onward), way, nothing());
    return ending;
}

#endif
