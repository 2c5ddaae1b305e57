/* From all the rows of a table to the steps of sequences. */
#include "observations.h"

#include "spool.h"

/* The list and the labels close up in place, as rows without a predecessor drop out. */
static void number_steps(mkv_conversion *work) {
    size_t lag = mkv_transform_lag(work->selection->transform), listed = 0, step = 0;
    for (size_t sequence = 0; sequence < work->n_runs; sequence++)
        for (size_t i = 0; i < work->lengths[sequence]; i++, listed++) {
            size_t row = work->list[listed];
            work->places[row] = i < lag + work->selection->n_lags ? MKV_NO_PREDECESSOR : step;
            if (i >= lag && work->labels)
                work->labels[step] = work->labels[listed];
            if (i >= lag)
                work->list[step++] = row;
        }
}

mkv_status mkv_describe_sequences(const mkv_conversion *work, mkv_observations *observations,
                                  mkv_error *error) {
    mkv_data *data = &observations->data;
    size_t n = data->n_sequences = work->n_sequences, lag = mkv_transform_lag(work->selection->transform);
    size_t *lengths = calloc(n + 1, sizeof *lengths),
           size = (data->n_columns = work->selection->n_columns) * sizeof(size_t);
    double *weights = work->selection->weights ? calloc(n + 1, sizeof *weights) : nullptr;
    data->lengths = lengths;
    data->weights = weights;
    if (!lengths || (work->selection->weights && !weights) || !(observations->table_column = malloc(size)) ||
        (work->sequence_column != MKV_NOWHERE && !(observations->ids = mkv_dictionary_pack(&work->ids))))
        return mkv_io_no_memory(error);
    memcpy(observations->table_column, work->table_column, size);
    for (size_t s = 0; s < n; s++) {
        data->n_rows += lengths[s] = work->tallies[s].n_rows - lag;
        if (weights)
            weights[s] = work->tallies[s].weight;
    }
    return MKV_OK;
}

/* The steps take the place of the cells, and the observations take over the arrays of the block. */
static mkv_status make_steps(mkv_conversion *work, mkv_observations *out, mkv_error *error) {
    mkv_observations raw;
    mkv_status status = mkv_gather_rows(work, &raw, error);
    if (status || (status = mkv_conversion_end(work, error)) ||
        (status = mkv_describe_sequences(work, out, error)))
        return status;
    if (mkv_transform_data(work->selection->transform, work->selection->columns, &raw.data, work->cells,
                           (size_t *)out->data.lengths, &(mkv_data){}, error)) {
        mkv_observations_place_error(&raw, error);
        return MKV_BAD_DATA;
    }
    number_steps(work);
    out->data.values = work->cells;
    out->data.labels = work->labels;
    out->table_row = work->list;
    out->data_row = work->places;
    work->cells = nullptr;
    work->labels = work->list = work->places = nullptr;
    return MKV_OK;
}

mkv_status mkv_observations_read(const mkv_table *table, const mkv_selection *selection,
                                 const mkv_notes *notes, mkv_observations *observations, mkv_error *error) {
    *observations = (mkv_observations){.table = table};
    if (table->has_more)
        return mkv_fail(error, MKV_BAD_ARGUMENT, "%s: the table holds only its first rows", table->source);
    mkv_conversion work;
    mkv_status status = mkv_conversion_begin(&work, table, selection, notes, error);
    if (!status && !(status = mkv_read_cells(&work, error)) && !(status = mkv_list_rows(&work, error)) &&
        !(status = mkv_sort_rows(&work, observations, error)))
        status = make_steps(&work, observations, error);
    mkv_conversion_clear(&work);
    if (status)
        mkv_observations_clear(observations);
    return status;
}

void mkv_observations_clear(mkv_observations *observations) {
    if (observations->data.read)
        mkv_spool_free(observations->data.context);
    else
        free((void *)observations->data.labels);
    free((void *)observations->data.values);
    free((void *)observations->data.lengths);
    free((void *)observations->data.weights);
    free(observations->ids);
    free(observations->table_column);
    free(observations->table_row);
    free(observations->data_row);
    *observations = (mkv_observations){};
}

void mkv_observations_place_error(const mkv_observations *observations, mkv_error *error) {
    const mkv_data *data = &observations->data;
    if (!error || (data->read && mkv_spool_has_failed(data->context, error)) ||
        (error->status != MKV_BAD_DATA && error->status != MKV_IMPOSSIBLE))
        return;
    memmove(error->message, error->message + error->cause_at, sizeof error->message - error->cause_at);
    error->cause_at = 0;
    if (error->row == MKV_NOWHERE)
        mkv_error_within(error, "%s", observations->table->source);
    else if (data->read)
        mkv_table_place_line(observations->table, mkv_spool_line(data->context, error->row), error);
    else
        mkv_table_place_error(observations->table, observations->table_row[error->row], error);
}
