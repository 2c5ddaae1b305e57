/* How data is shared out. Long sequences are cut into pieces, pieces of like length fill the lanes of a
 * batch, and runs of batches make the chunks that threads take. A plan never depends on the thread count. */
#ifndef MKV_INFER_PLAN_H
#define MKV_INFER_PLAN_H

#include "model/model.h"

typedef struct {
    size_t sequence;
    size_t begin, end;       /* the rows that it answers for */
    size_t earliest, latest; /* those of its sequence */
    size_t seam;             /* the seam at its end, if it has one; the one at its beginning is seam - 1 */
    size_t chunk;
    double log_weight; /* its share of the sequence's score, once it has run */
} mkv_piece;

typedef struct {
    mkv_piece *pieces;   /* in the order of the data; empty sequences have none */
    size_t *order;       /* the pieces, longest first */
    size_t *batch_start; /* in `order` */
    size_t *chunk_start; /* in `batch_start` */
    size_t n_pieces, n_seams, n_batches, n_chunks;
    size_t piece_length; /* that sequences were cut to */
    mkv_scratch piece_memory, index_memory;
} mkv_plan;

typedef struct {
    size_t margin;       /* the steps that a piece must also run over, on either side */
    size_t n_statistics; /* that each chunk will hold */
    bool is_viterbi;
} mkv_plan_needs;

/* Cuts sequences where that pays. False if out of memory. */
bool mkv_plan_make(mkv_plan *plan, const mkv_model *model, const mkv_data *data, mkv_plan_needs needs);
void mkv_plan_free(mkv_plan *plan);

#endif
