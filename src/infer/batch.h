/* Pieces that run in step, one to a chain. Time is cut into tiles wherever a chain starts to count, stops
 * counting or ends, so that within a tile no chain changes its role. */
#ifndef MKV_INFER_BATCH_H
#define MKV_INFER_BATCH_H

#include "infer/plan.h"

typedef struct {
    mkv_piece *piece;
    size_t origin;           /* the row of its step 0 */
    size_t from, to, length; /* it runs for `length` steps, and those from `from` up to `to` count */
} mkv_chain;

typedef struct {
    mkv_chain chains[MKV_LANES];
    size_t n_chains;
    size_t width; /* of its arrays: MKV_LANES, or 1 for a chain alone */
    size_t n_steps, tile_steps;
    const mkv_recursions *recursions;
} mkv_batch;

/* The steps of one tile. */
typedef struct {
    size_t begin, end;
} mkv_steps;

static inline bool mkv_chain_is_live(const mkv_chain *chain, mkv_steps span) {
    return span.end <= chain->length;
}

static inline bool mkv_chain_counts(const mkv_chain *chain, mkv_steps span) {
    return chain->from <= span.begin && span.end <= chain->to;
}

static inline bool mkv_chain_ends_sequence(const mkv_chain *chain, mkv_steps span) {
    return span.end == chain->length && chain->origin + span.end == chain->piece->latest;
}

/* Chains from here on are idle. */
static inline size_t mkv_batch_n_live(const mkv_batch *batch, mkv_steps span) {
    size_t count = batch->n_chains;
    while (!mkv_chain_is_live(&batch->chains[count - 1], span))
        count--;
    return count;
}

static inline mkv_batch mkv_batch_new(const mkv_model *model, size_t n_chains, size_t tile_rows) {
    bool alone = n_chains == 1;
    return (mkv_batch){.width = alone ? 1 : MKV_LANES,
                       .tile_steps = alone ? tile_rows * MKV_LANES : tile_rows,
                       .recursions = model->durations ? &model->kernels->stays
                                     : alone          ? &model->kernels->alone
                                                      : &model->kernels->together};
}

/* The chain starts `lead` steps early and ends `trail` steps late, as far as its sequence allows. */
static inline void mkv_batch_add(mkv_batch *batch, mkv_piece *piece, size_t lead, size_t trail) {
    size_t from = mkv_smaller(lead, piece->begin - piece->earliest), to = from + piece->end - piece->begin;
    size_t length = to + mkv_smaller(trail, piece->latest - piece->end);
    batch->chains[batch->n_chains++] = (mkv_chain){piece, piece->begin - from, from, to, length};
    batch->n_steps = mkv_larger(batch->n_steps, length);
}

static inline mkv_steps mkv_steps_after(const mkv_batch *batch, size_t begin) {
    size_t end = begin + batch->tile_steps;
    for (const mkv_chain *chain = batch->chains; chain < batch->chains + batch->n_chains; chain++) {
        size_t event = chain->from > begin ? chain->from : chain->to > begin ? chain->to : chain->length;
        if (event > begin && event < end)
            end = event;
    }
    return (mkv_steps){begin, end};
}

static inline mkv_steps mkv_steps_before(const mkv_batch *batch, size_t end) {
    size_t begin = end - mkv_smaller(end, batch->tile_steps);
    for (const mkv_chain *chain = batch->chains; chain < batch->chains + batch->n_chains; chain++) {
        size_t event = chain->length < end ? chain->length : chain->to < end ? chain->to : chain->from;
        if (event < end && event > begin)
            begin = event;
    }
    return (mkv_steps){begin, end};
}

/* A backward pass may stop once it has reached the step before the first that counts. */
static inline bool mkv_batch_needs_earlier(const mkv_batch *batch, size_t end) {
    for (size_t c = 0; c < batch->n_chains; c++)
        if (batch->chains[c].from <= end)
            return end > 0;
    return false;
}

#endif
