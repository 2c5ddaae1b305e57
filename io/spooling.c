/* From the blocks of a large file to the steps of sequences, on disk. */
#include "blocks.h"
#include "observations.h"
#include "spool.h"

typedef struct {
    mkv_blocks *blocks;
    mkv_spool *spool;
    size_t *next_row;  /* [sequence] */
    double *last_rows; /* [sequence][column], before the transform */
    double *raw, *steps;
    size_t *lines, raw_capacity, step_capacity, line_capacity;
} spooling;

static mkv_status begin(spooling *work, mkv_error *error) {
    const mkv_blocks *blocks = work->blocks;
    const mkv_selection *selection = blocks->work.selection;
    work->next_row = calloc(blocks->n_lengths + 1, sizeof(size_t));
    work->last_rows = calloc(blocks->n_lengths + 1, selection->n_columns * sizeof(double));
    if (!work->next_row || !work->last_rows)
        return mkv_io_no_memory(error);
    for (size_t s = 0; s < blocks->n_lengths; s++)
        work->next_row[s + 1] =
            work->next_row[s] + blocks->lengths[s] - mkv_transform_lag(selection->transform);
    return mkv_spool_new(selection->n_columns, &work->spool, error);
}

/* A run that goes on from an earlier one is transformed together with that one's last row. */
static mkv_status spool_run(spooling *work, const mkv_observations *rows, size_t first, size_t count,
                            size_t sequence, mkv_error *error) {
    const mkv_selection *selection = work->blocks->work.selection;
    size_t width = selection->n_columns, row_size = width * sizeof(double), n_steps;
    size_t n_earlier =
        work->blocks->work.tallies[sequence].n_rows > count ? mkv_transform_lag(selection->transform) : 0;
    if (!mkv_reserve(&work->raw, &work->raw_capacity, count + 1, row_size) ||
        !mkv_reserve(&work->steps, &work->step_capacity, count + 1, row_size) ||
        !mkv_reserve(&work->lines, &work->line_capacity, count, sizeof(size_t)))
        return mkv_io_no_memory(error);
    memcpy(work->raw, work->last_rows + sequence * width, row_size);
    memcpy(work->raw + n_earlier * width, rows->data.values + first * width, count * row_size);
    memcpy(work->last_rows + sequence * width, rows->data.values + (first + count - 1) * width, row_size);
    mkv_data steps;
    if (mkv_transform_data(selection->transform, selection->columns,
                           &(mkv_data){work->raw, n_earlier + count, width}, work->steps, &n_steps, &steps,
                           error)) {
        if (error)
            error->row += first - n_earlier;
        mkv_observations_place_error(rows, error);
        return MKV_BAD_DATA;
    }
    first += count - n_steps;
    for (size_t i = 0; i < n_steps; i++)
        work->lines[i] = rows->table->lines[rows->table_row[first + i] + 1];
    steps.labels = rows->data.labels ? rows->data.labels + first : nullptr;
    work->next_row[sequence] += n_steps;
    return mkv_spool_write(work->spool, work->next_row[sequence] - n_steps, &steps, work->lines, error);
}

static mkv_status spool_blocks(spooling *work, mkv_observations *out, mkv_error *error) {
    mkv_status status = begin(work, error);
    for (mkv_block block;
         !status && !(status = mkv_blocks_next(work->blocks, &block, error)) && block.rows.data.n_rows > 0;) {
        const mkv_data *data = &block.rows.data;
        for (size_t run = 0, first = 0; !status && run < data->n_sequences; first += data->lengths[run++])
            status = spool_run(work, &block.rows, first, data->lengths[run], block.sequences[run], error);
    }
    if (!status && !(status = mkv_describe_sequences(&work->blocks->work, out, error)))
        return mkv_spool_attach(work->spool, &out->data, work->blocks->work.selection->labels.name != nullptr,
                                error);
    mkv_spool_free(work->spool);
    return status;
}

mkv_status mkv_observations_spool(mkv_table *table, const mkv_selection *selection, const mkv_notes *notes,
                                  mkv_observations *observations, mkv_error *error) {
    spooling work = {};
    *observations = (mkv_observations){.table = table, .time_column = MKV_NOWHERE};
    mkv_status status = table->is_pipe ? mkv_table_read_rest(table, error)
                                       : mkv_blocks_open(table, selection, notes, &work.blocks, error);
    if (!status && !table->has_more)
        status = mkv_observations_read(table, selection, notes, observations, error);
    else if (!status && (status = spool_blocks(&work, observations, error)))
        mkv_observations_clear(observations);
    mkv_blocks_free(work.blocks);
    free(work.next_row);
    free(work.last_rows);
    free(work.raw);
    free(work.steps);
    free(work.lines);
    return status;
}
