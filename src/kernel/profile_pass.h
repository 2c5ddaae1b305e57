/* A pass that sums over a target's alignments, in either direction.
 *
 * Weights are odds, which grow along a domain, and are scaled down by a power of two when they get large.
 * Where a target may have many domains, whatever underflows is negligible, since a new domain could begin in
 * its place for far less. */
#ifndef MKV_KERNEL_PROFILE_PASS_H
#define MKV_KERNEL_PROFILE_PASS_H

#include "kernel/profile_cells.h"

constexpr double RESCALE_ABOVE = 0x1p24;

typedef struct {
    const mkv_nodes *profile;
    size_t n_vectors;
    const cells *odds;
    const course *forward, *backward;
    slot *slots, *kept;
    cells *uses;
    const uint32_t *places; /* of each node's match state, among the cells of a row of slots */
} striped;

/* The weights of the target up to a symbol, in units of 2^exponent. */
typedef struct {
    total before, after; /* with no domain, and with one or more that have ended */
    total begin, end;    /* with a domain that begins at the symbol, less its entry; or that ends there */
    total shrink;        /* the last symbol's unit, in this one's */
    int exponent;
} flank;

constexpr flank FIRST_FLANK = {.before = 1};

INLINE void rescale(row *now, flank *sums) {
    int shift = ilogb(sums->after);
    sums->shrink = scalbn((total)1, -shift);
    sums->exponent += shift;
    sums->before *= sums->shrink;
    sums->after *= sums->shrink;
    cells factor = all_of((cell)sums->shrink);
    for (size_t q = 0; q < now->n_vectors; q++)
        now->slots[q] = (slot){now->slots[q].onward * factor, now->slots[q].inserted * factor};
    now->deleted *= factor;
    now->wrapped *= factor;
}

INLINE void take_symbol(const striped *tables, const mkv_comparison *job, size_t i, direction way,
                        bool may_repeat, row *now, flank *sums, slot *kept) {
    sums->shrink = 1;
    if (sums->after > RESCALE_ABOVE)
        rescale(now, sums);
    sums->begin = job->opening * (may_repeat ? sums->before + sums->after : sums->before);
    sums->end =
        sum_of(advance(now, way == FORWARD ? tables->forward : tables->backward, way,
                       tables->odds + job->symbols[i] * tables->n_vectors, all_of((cell)sums->begin), kept));
    sums->before *= job->loop;
    sums->after = sums->after * job->loop + sums->end;
}

/* Fills the job's rows with flanks and, if it `keeps` them, its cells with a row of slots for each symbol. */
INLINE bool run_forward(const striped *tables, const mkv_comparison *job, bool may_repeat, bool keeps) {
    size_t n_vectors = tables->n_vectors;
    flank *flanks = mkv_scratch_reserve(job->rows, job->length, sizeof *flanks), sums = FIRST_FLANK;
    slot *kept = keeps ? mkv_scratch_reserve(job->cells, job->length, n_vectors * sizeof *kept) : nullptr;
    if (!flanks || (keeps && !kept))
        return false;
    row now = empty_row(n_vectors, tables->slots);
    for (size_t i = 0; i < job->length; i++) {
        take_symbol(tables, job, i, FORWARD, may_repeat, &now, &sums, keeps ? kept + i * n_vectors : nullptr);
        flanks[i] = sums;
    }
    return true;
}

INLINE const flank *last_flank(const mkv_comparison *job) {
    return (const flank *)job->rows->bytes + job->length - 1;
}

INLINE double bits_in(const flank *sums) {
    return (double)log2(sums->after) + sums->exponent;
}

/* Turns the product of a forward and a backward weight into a probability. Each has paid for the opening of
 * the domain that they meet in. */
typedef struct {
    total unit, factor;
    int whole_exponent, exponent;
} normaliser;

INLINE normaliser normaliser_of(const mkv_comparison *job) {
    total unit = 1 / (job->opening * last_flank(job)->after);
    return (normaliser){unit, unit, last_flank(job)->exponent};
}

INLINE total factor_at(normaliser *scale, const flank *forward, const flank *backward) {
    int exponent = forward->exponent + backward->exponent - scale->whole_exponent;
    if (exponent != scale->exponent)
        scale->factor = scalbn(scale->unit, scale->exponent = exponent);
    return scale->factor;
}

/* A cell of the job's kept rows. */
INLINE cell match_at(const striped *tables, const mkv_comparison *job, size_t i, size_t k) {
    return ((const cell *)job->cells->bytes)[2 * N_LANES * tables->n_vectors * i + tables->places[k]];
}

INLINE cell insert_at(const striped *tables, const mkv_comparison *job, size_t i, size_t k) {
    return (
        (const cell *)job->cells->bytes)[2 * N_LANES * tables->n_vectors * i + tables->places[k] + N_LANES];
}

#endif
