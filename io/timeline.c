/* Dates such as 01/02/24 are followed in each way that they might be meant, and the rows are in order if one
 * way has them so. Until a date is in doubt, the ways are one. */
#include "timeline.h"

#include "order.h"

struct mkv_time_span {
    double first, last;
};

mkv_status mkv_timeline_begin(mkv_timeline *line, const mkv_conversion *work, mkv_error *error) {
    mkv_date_order given = work->table->date_order;
    *line = (mkv_timeline){.tracks = {{mkv_time_reading_in(given ? given : MKV_DAY_FIRST)}}, .n_tracks = 1};
    return mkv_conversion_find_clock(work, &line->clock, error);
}

void mkv_timeline_clear(mkv_timeline *line) {
    free(line->spans);
    free(line->times);
}

static bool reserve(mkv_timeline *line, const mkv_conversion *work) {
    size_t n_spans = work->n_sequences * MKV_N_DATE_ORDERS;
    if (!mkv_reserve(&line->spans, &line->span_capacity, n_spans, sizeof *line->spans) ||
        !mkv_reserve(&line->times, &line->time_capacity, work->table->n_rows, sizeof *line->times))
        return false;
    for (; line->n_spans < n_spans; line->n_spans++)
        line->spans[line->n_spans] = (struct mkv_time_span){NAN, NAN};
    return true;
}

static void branch(mkv_timeline *line, mkv_time_track before) {
    for (; line->n_tracks < MKV_N_DATE_ORDERS; line->n_tracks++) {
        before.reading.order++;
        line->tracks[line->n_tracks] = before;
    }
    for (size_t i = 0; i < line->n_spans; i++)
        line->spans[i] = line->spans[i - i % MKV_N_DATE_ORDERS];
}

static void compare_times(mkv_timeline *line, const mkv_conversion *work, size_t way) {
    mkv_time_track *track = &line->tracks[way];
    const size_t *row = work->list;
    for (size_t run = 0; run < work->n_runs; run++) {
        struct mkv_time_span *span = &line->spans[work->runs[run] * MKV_N_DATE_ORDERS + way];
        for (size_t left = work->lengths[run]; left > 0; left--, row++) {
            double time = line->times[*row];
            track->has_rise |= time > span->last;
            track->n_ties += time == span->last;
            track->has_repeat |= time == span->last || time == span->first;
            track->n_falls += time < span->last;
            track->fall_row = time < span->last && *row < track->fall_row ? *row : track->fall_row;
            span->first = isnan(span->first) ? time : span->first;
            span->last = isnan(time) ? span->last : time;
        }
    }
}

static void follow_track(mkv_timeline *line, const mkv_conversion *work, size_t way) {
    mkv_time_track *track = &line->tracks[way], before = *track;
    track->fall_row = track->reading.unread_row = MKV_NOWHERE;
    if (track->is_unreadable)
        return;
    mkv_read_times(&line->clock, work->table, &track->reading, line->times);
    if (track->reading.has_doubt && line->n_tracks == 1 && !work->table->date_order)
        branch(line, before);
    if (!(track->is_unreadable = track->reading.unread_row != MKV_NOWHERE))
        compare_times(line, work, way);
}

/* The readable way with the fewest falls, or else with the latest. nullptr if there is none. */
static const mkv_time_track *best_track(const mkv_timeline *line) {
    const mkv_time_track *best = nullptr;
    for (const mkv_time_track *track = line->tracks; track < line->tracks + line->n_tracks; track++)
        if (!track->is_unreadable && (!best || track->n_falls < best->n_falls ||
                                      (track->n_falls == best->n_falls && track->fall_row > best->fall_row)))
            best = track;
    return best;
}

/* A doubtful column that comes back to a value, as the hours of a day do, or that dips just once, is no time.
 */
bool mkv_timeline_needs_sorting(const mkv_timeline *line, bool *is_sure) {
    const mkv_time_track *best = best_track(line);
    *is_sure = line->clock.trust > MKV_POSSIBLE_TIME;
    return best && best->n_falls > 0 &&
           (*is_sure || (!best->has_repeat && (best->n_falls > 1 || !best->has_rise)));
}

static mkv_status refuse_unreadable(const mkv_timeline *line, const mkv_table *table, mkv_error *error) {
    const mkv_time_reading *furthest = nullptr;
    for (const mkv_time_track *track = line->tracks; track < line->tracks + line->n_tracks; track++)
        if (track->reading.unread_row != MKV_NOWHERE &&
            (!furthest || track->reading.unread_row >= furthest->unread_row))
            furthest = &track->reading;
    return furthest && line->clock.trust >= MKV_SURE_TIME ? mkv_refuse_time(table, furthest, error) : MKV_OK;
}

/* A doubtful column counts only if it is a plain countdown. */
static mkv_status refuse_fall(mkv_timeline *line, const mkv_conversion *work, const mkv_time_track *track,
                              mkv_error *error) {
    const mkv_table *table = work->table;
    size_t column = *line->clock.columns, row = track->fall_row == MKV_NOWHERE ? 0 : track->fall_row;
    if (line->clock.trust > MKV_POSSIBLE_TIME ||
        (track->n_falls > 1 && !track->has_rise && !track->has_repeat))
        return mkv_refuse_cell(
            table, row, column, error,
            "goes back in time, and a pipe cannot be sorted (give the data as a file%s, or keep its "
            "order with --time none)",
            work->sequence_column == MKV_NOWHERE && track->has_rise ? ", name a column of ids with --sequence"
                                                                    : "");
    if (!line->has_told)
        mkv_io_note(work->notes,
                    "%s:%zu: column \"%s\" goes back, but may not be a time, so the rows are taken as they "
                    "come (--time "
                    "says which it is)",
                    table->source, table->lines[row + 1], mkv_table_name(table, column));
    line->has_told = true;
    return MKV_OK;
}

mkv_status mkv_timeline_follow(mkv_timeline *line, const mkv_conversion *work, mkv_error *error) {
    if (line->clock.trust == MKV_NO_TIME)
        return MKV_OK;
    if (!reserve(line, work))
        return mkv_io_no_memory(error);
    line->n_rows += work->n_listed;
    for (size_t way = 0; way < line->n_tracks; way++)
        follow_track(line, work, way);
    const mkv_time_track *best = best_track(line);
    if (!best)
        return refuse_unreadable(line, work->table, error);
    bool is_sure, is_amiss = mkv_timeline_needs_sorting(line, &is_sure);
    return is_amiss && work->table->is_pipe ? refuse_fall(line, work, best, error) : MKV_OK;
}

void mkv_timeline_end(const mkv_timeline *line, const mkv_conversion *work, const mkv_notes *notes) {
    const mkv_time_track *best = best_track(line);
    if (best)
        mkv_tell_of_ties(work->table, &line->clock,
                         (mkv_row_list){.n_rows = line->n_rows, .n_sequences = work->n_sequences},
                         best->n_ties, notes);
}
