#include "timeline.h"

mkv_status mkv_timeline_begin(mkv_timeline *line, const mkv_conversion *work, mkv_error *error) {
    *line = (mkv_timeline){.readings = mkv_readings_of(work->table), .trends = {MKV_NEW_TREND}};
    return mkv_conversion_find_clock(work, &line->clock, error);
}

void mkv_timeline_clear(mkv_timeline *line) {
    free(line->spans);
    free(line->times);
}

static bool reserve(mkv_timeline *line, const mkv_conversion *work) {
    if (!mkv_reserve(&line->spans, &line->span_capacity, work->n_sequences, sizeof *line->spans) ||
        !mkv_reserve(&line->times, &line->time_capacity, work->table->n_rows, sizeof *line->times))
        return false;
    for (; line->n_spans < work->n_sequences; line->n_spans++)
        for (size_t way = 0; way < MKV_N_DATE_ORDERS; way++)
            line->spans[line->n_spans][way] = MKV_NEW_SPAN;
    return true;
}

/* A way that has just been added has the past of the first. */
static void branch(mkv_timeline *line, size_t way) {
    line->trends[way] = line->trends[0];
    for (size_t sequence = 0; sequence < line->n_spans; sequence++)
        line->spans[sequence][way] = line->spans[sequence][0];
}

/* Returns the row of the block at which this way first falls, or MKV_NOWHERE. */
static size_t follow_way(mkv_timeline *line, const mkv_conversion *work, size_t way) {
    size_t n_ways = line->readings.count;
    bool is_read = mkv_read_way(&line->readings, way, &line->clock, work->table, line->times);
    for (; n_ways < line->readings.count; n_ways++)
        branch(line, n_ways);
    mkv_trend *trend = &line->trends[way];
    trend->fall_row = MKV_NOWHERE;
    const size_t *rows = work->list;
    for (size_t run = 0; is_read && run < work->n_runs; rows += work->lengths[run++])
        mkv_trend_add(trend, &line->spans[work->runs[run]][way], line->times, rows, work->lengths[run]);
    line->readings.disorder[way] = trend->n_falls;
    return trend->fall_row;
}

/* nullptr if the times cannot be read. */
static const mkv_trend *best_trend(const mkv_timeline *line) {
    size_t way = mkv_tidiest_way(&line->readings);
    return way == MKV_NOWHERE ? nullptr : &line->trends[way];
}

bool mkv_timeline_goes_back(const mkv_timeline *line) {
    const mkv_trend *trend = best_trend(line);
    return trend && mkv_goes_back(trend, &line->clock);
}

/* A doubtful column stops a pipe only once it has counted down twice, since a first fall may be a dip. */
static mkv_status refuse_fall(mkv_timeline *line, const mkv_conversion *work, const mkv_trend *trend,
                              size_t row, mkv_error *error) {
    const mkv_table *table = work->table;
    size_t column = *line->clock.columns;
    if (line->clock.trust > MKV_POSSIBLE_TIME || (mkv_is_countdown(trend) && trend->n_falls > 1))
        return mkv_refuse_cell(
            table, row, column, error,
            "goes back in time, and a pipe cannot be sorted (give the data as a file%s, " MKV_OR_NO_TIME ")",
            work->sequence_column == MKV_NOWHERE && trend->n_rises > 0
                ? ", name a column of ids with --sequence"
                : "");
    if (!line->has_told)
        mkv_io_note(work->notes,
                    "%s:%zu: column \"%s\" goes back, but may not be a time, so the rows are taken as they "
                    "come (--time says which it is)",
                    table->source, table->lines[row + 1], mkv_table_name(table, column));
    line->has_told = true;
    return MKV_OK;
}

mkv_status mkv_timeline_follow(mkv_timeline *line, const mkv_conversion *work, mkv_error *error) {
    if (line->clock.trust == MKV_NO_TIME)
        return MKV_OK;
    if (!reserve(line, work))
        return mkv_io_no_memory(error);
    /* The rows are in order for as long as one way has them so. */
    size_t last_fall = 0;
    for (size_t way = 0; way < line->readings.count; way++) {
        bool matters = line->trends[way].n_falls == 0 || line->readings.count == 1;
        size_t row = follow_way(line, work, way);
        last_fall = matters && row != MKV_NOWHERE && row > last_fall ? row : last_fall;
    }
    const mkv_trend *trend = best_trend(line);
    if (!trend)
        return mkv_clock_must_be_read(&line->clock) ? mkv_refuse_unread(&line->readings, work->table, error)
                                                    : MKV_OK;
    return work->table->is_pipe && mkv_goes_back(trend, &line->clock)
               ? refuse_fall(line, work, trend, last_fall, error)
               : MKV_OK;
}

void mkv_timeline_end(const mkv_timeline *line, const mkv_conversion *work, const mkv_notes *notes) {
    const mkv_trend *trend = best_trend(line);
    if (trend)
        mkv_tell_of_ties(trend, &line->clock, work->table, work->n_sequences, notes);
}
