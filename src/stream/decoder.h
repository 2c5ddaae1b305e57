/* Online Viterbi. */
#ifndef MKV_STREAM_DECODER_H
#define MKV_STREAM_DECODER_H

#include "stream/cursor.h"

#include <markovia/stream.h>

/* The steps in hand: first those that are settled but not yet taken, then those that are pending. */
typedef struct {
    size_t n_settled, n_pending;
} mkv_in_hand;

typedef struct {
    mkv_cursor cursor;
    size_t longest_delay;
    mkv_in_hand in_hand;

    size_t *states;  /* [step in hand], from `first` on */
    uint64_t *trail; /* as long, and one step more */
    size_t first, capacity, n_words;
    mkv_arena path_memory;

    /* A node is a state or, with durations, a state and the steps of its stay so far, or 0 for the best stay
     * that ends. `origins` has, for each node at the last step, its path's node at the first pending one. */
    size_t n_ages, n_nodes;
    size_t *origins, *survivors, *survivor_of, *merged_into, *place_of;
    mkv_arena arena;
} mkv_decoder;

/* Both are false if out of memory. The second makes room for `count` more rows. */
bool mkv_decoder_begin(mkv_decoder *decoder, const mkv_model *model, const mkv_data *rows,
                       const mkv_stream_options *options);
bool mkv_decoder_reserve(mkv_decoder *decoder, size_t count);
void mkv_decoder_free(mkv_decoder *decoder);

/* Takes rows that some path can produce, or passes over one that is no step. */
void mkv_decoder_run(mkv_decoder *decoder, size_t first_row, size_t count);
void mkv_decoder_pass_over(mkv_decoder *decoder);
void mkv_decoder_end(mkv_decoder *decoder);
size_t mkv_decoder_take(mkv_decoder *decoder, size_t *states, size_t most);

static inline uint64_t *mkv_decoder_trail(const mkv_decoder *decoder, size_t pending_step) {
    return decoder->trail + (decoder->first + decoder->in_hand.n_settled + pending_step) * decoder->n_words;
}

#endif
