#include "streaming.h"

#include <unistd.h>

/* A sequence whose state has grown this large keeps the stream, since copying it at each turn would cost
 * more. */
constexpr int MOST_PARKED_BYTES = 1 << 16;

/* Both pointers are nullptr before a sequence's first row, and after its last. */
typedef struct {
    void *bytes;
    size_t size;
    mkv_stream *own;
    bool has_ended;
} parked;

typedef struct {
    job *run;
    const mkv_stream_options *options;
    const follower *user;
    mkv_stream *shared;
    parked blank, *sequences;
    size_t capacity, current; /* the second is the sequence that has the shared stream */
} relay;

static void park(relay *work, parked *place) {
    size_t room = place->size;
    if ((place->size = mkv_stream_save(work->shared, place->bytes, room)) <= room)
        return;
    free(place->bytes);
    if (!(place->bytes = malloc(place->size)))
        fail_for_memory(work->run);
    mkv_stream_save(work->shared, place->bytes, place->size);
}

static mkv_status open_stream(relay *work) {
    job *run = work->run;
    return run->system ? mkv_system_stream(run->system, &run->tracking,
                                           work->options ? work->options->lag : 0, &work->shared, &run->error)
                       : mkv_stream_new(run->model, work->options, &work->shared, &run->error);
}

static void forget(parked *place) {
    free(place->bytes);
    mkv_stream_free(place->own);
    *place = (parked){.has_ended = true};
}

static mkv_status switch_to(relay *work, size_t sequence) {
    parked *next = &work->sequences[sequence],
           *last = work->current == MKV_NOWHERE ? nullptr : &work->sequences[work->current];
    if (next == last || next->own)
        return MKV_OK;
    work->current = sequence;
    if (last && mkv_stream_save(work->shared, nullptr, 0) <= MOST_PARKED_BYTES) {
        park(work, last);
    } else if (last) {
        last->own = work->shared;
        if (open_stream(work))
            return work->run->error.status;
    }
    next = next->bytes ? next : &work->blank;
    return mkv_stream_restore(work->shared, next->bytes, next->size, &work->run->error);
}

static void place_error(const relay *work, const mkv_observations *rows, const piece *failed) {
    mkv_error *error = &work->run->error;
    if (error->row != MKV_NOWHERE) {
        error->row += failed->first_step;
        mkv_observations_place_error(rows, error);
    } else if (error->status == MKV_IMPOSSIBLE) {
        mkv_table_place_line(rows->table, mkv_blocks_sequence(work->run->blocks, failed->sequence).last_line,
                             error);
    }
}

static mkv_status take_piece(relay *work, const mkv_observations *rows, piece next) {
    next.is_last = mkv_blocks_sequence(work->run->blocks, next.sequence).has_ended;
    mkv_status status = switch_to(work, next.sequence);
    parked *place = &work->sequences[next.sequence];
    next.stream = place->own ? place->own : work->shared;
    if (!status && (status = work->user->take_piece(work->run, &next, work->user->context)))
        place_error(work, rows, &next);
    if (next.is_last) {
        forget(place);
        work->current = work->current == next.sequence ? MKV_NOWHERE : work->current;
    }
    return status;
}

static mkv_status take_block(relay *work, const mkv_block *block) {
    const mkv_data *data = &block->rows.data;
    size_t n_sequences = mkv_blocks_n_sequences(work->run->blocks), width = count_columns(work->run);
    reserve(work->run, &work->sequences, &work->capacity, n_sequences, sizeof(parked));
    mkv_status status = MKV_OK;
    for (size_t i = 0, first = 0; !status && i < data->n_sequences; first += data->lengths[i++]) {
        mkv_data rows = {data->values + first * width, data->lengths[i], width,
                         .labels = data->labels ? data->labels + first : nullptr};
        status = take_piece(work, &block->rows, (piece){nullptr, rows, block->sequences[i], first});
    }
    for (size_t s = 0; !status && data->n_rows == 0 && s < n_sequences; s++)
        if (!work->sequences[s].has_ended)
            status = take_piece(work, &block->rows, (piece){nullptr, {.n_columns = width}, s});
    if (!status && work->user->end_block)
        work->user->end_block(work->run, &block->rows, work->user->context);
    return status;
}

/* Once the output has failed there is no point in reading on, and committing it will say why. */
mkv_status follow_blocks(job *run, const mkv_stream_options *options, const follower *user) {
    relay work = {run, options, user, .current = MKV_NOWHERE};
    mkv_status status = open_stream(&work);
    if (!status)
        park(&work, &work.blank);
    bool writes_to_terminal =
        user->end_block && isatty(fileno(run->out)); /* where a bar would cut into rows */
    for (mkv_block block = {.rows.data.n_rows = 1};
         !status && block.rows.data.n_rows > 0 && !ferror(run->out);) {
        if (!(status = mkv_blocks_next(run->blocks, &block, &run->error)))
            status = take_block(&work, &block);
        if (mkv_table_is_pipe(run->table))
            fflush(run->out);
        else if (!writes_to_terminal)
            show_progress(nullptr, mkv_blocks_share_read(run->blocks));
    }
    clear_progress();
    for (size_t s = 0; s < work.capacity; s++)
        forget(&work.sequences[s]);
    forget(&work.blank);
    mkv_stream_free(work.shared);
    return status;
}
