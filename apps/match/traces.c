#include "traces.h"

#include "io/headings.h"
#include "io/readings.h"
#include "xml.h"

mkv_status mkv_read_trace_table(const char *path, const mkv_table_options *options, mkv_table **table,
                                mkv_error *error) {
    mkv_source *source;
    *table = nullptr;
    mkv_status status = mkv_source_open(path, options->encoding, &source, error);
    if (status)
        return status;
    bool is_gpx = mkv_is_xml(source);
    mkv_span start = mkv_source_peek(source, 16);
    const char *fault =
        mkv_span_has(start, "OSMHeader") ? "a map (the network comes first, and then the trace)"
        : start.length > 0 && (*start.text == '{' || *start.text == '$' || mkv_span_has(start, ".FIT"))
            ? "neither GPX nor a table (convert it, such as with gpsbabel)"
            : nullptr;
    if (!is_gpx && !fault && !mkv_source_status(source))
        return mkv_table_from_source(source, path, options, SIZE_MAX, table, error);
    status = is_gpx  ? mkv_read_gpx(source, options, table, error)
             : fault ? mkv_fail(error, MKV_BAD_DATA, "%s: this is %s", mkv_path_name(path), fault)
                     : mkv_source_status(source);
    mkv_source_close(source);
    return status;
}

/* nullptr if there is none. */
static const char *coordinate_in(const mkv_table *table, const char *given, const char *word,
                                 const char *short_words, const char *letter) {
    const size_t choices[] = {mkv_column_named(table, short_words), mkv_column_named(table, word),
                              mkv_column_with_word(table, word), mkv_column_with_word(table, short_words),
                              mkv_column_named(table, letter)};
    for (size_t i = 0; !given && i < MKV_COUNT_OF(choices); i++)
        given = choices[i] == MKV_NOWHERE ? nullptr : mkv_table_name(table, choices[i]);
    return given;
}

/* Unix time may be in thousandths of a second, or finer. */
static double in_seconds(double time) {
    while (time > 1e11 && time < INFINITY)
        time /= 1000;
    return time;
}

/* The sum of the gaps within each trace. */
static double time_taken(const mkv_observations *observations, const double *times) {
    const size_t *rows = observations->table_row;
    double total = 0;
    for (size_t s = 0, first = 0; s < observations->data.n_sequences;
         first += observations->data.lengths[s++])
        for (size_t i = first + 1; i < first + observations->data.lengths[s]; i++)
            total += fmax(fabs(times[rows[i]] - times[rows[i - 1]]), 0);
    return total;
}

/* Dates such as 01/02 are read in the order that leaves the least time between fixes. */
static void take_times(const mkv_observations *observations, const mkv_clock *clock, double *times,
                       const mkv_notes *notes, mkv_fix *fixes) {
    const mkv_table *table = observations->table;
    mkv_readings readings = mkv_readings_of(table);
    double shortest = INFINITY;
    size_t unread = 0;
    for (size_t way = 0; way < readings.count; way++) {
        if (!mkv_read_way(&readings, way, clock, table, times)) {
            unread = readings.ways[way].unread_row > unread ? readings.ways[way].unread_row : unread;
        } else if (time_taken(observations, times) < shortest) {
            shortest = time_taken(observations, times);
            for (size_t i = 0; i < observations->data.n_rows; i++)
                fixes[i].time = in_seconds(times[observations->table_row[i]]);
        }
    }
    if (shortest == INFINITY)
        mkv_io_note(notes, "%s:%zu: this time cannot be read, so no times are used", table->source,
                    table->lines[unread + 1]);
}

/* A count of steps or frames is no time. */
static mkv_status read_times(const mkv_observations *observations, const char *name, const mkv_notes *notes,
                             mkv_fix *fixes, mkv_error *error) {
    const mkv_table *table = observations->table;
    bool *is_taken = calloc(table->n_columns, sizeof *is_taken);
    double *times = calloc(table->n_rows, sizeof *times);
    mkv_clock clock;
    mkv_status status = is_taken && times ? MKV_OK : mkv_io_no_memory(error);
    if (!status) {
        is_taken[observations->table_column[0]] = is_taken[observations->table_column[1]] = true;
        status = mkv_find_clock(table, name, is_taken, &clock, error);
    }
    if (!status && (clock.trust > MKV_POSSIBLE_TIME || clock.turns_daily ||
                    (clock.trust && *clock.columns == mkv_column_named(table, "t"))))
        take_times(observations, &clock, times, notes, fixes);
    free(is_taken);
    free(times);
    return status;
}

static double apart(const mkv_fix *a, const mkv_fix *b) {
    return fmax(mkv_between(mkv_point_at(a->place), mkv_point_at(b->place)), 0);
}

/* A clock that wraps, or is put back, shuffles two stretches together when the rows are sorted. Fixes are
 * then farther from the next in time than from the next in the file. */
static mkv_status check_sorting(const mkv_observations *observations, const mkv_fix *fixes,
                                mkv_error *error) {
    const size_t *rows = observations->table_row;
    double added = 0;
    size_t first_break = MKV_NOWHERE;
    for (size_t s = 0, first = 0; s < observations->data.n_sequences;
         first += observations->data.lengths[s++]) {
        size_t end = first + observations->data.lengths[s];
        for (size_t i = first; i + 1 < end; i++) {
            size_t next =
                rows[i] + 1 < observations->table->n_rows ? observations->data_row[rows[i] + 1] : MKV_NOWHERE;
            if (next < first || next >= end || next == i + 1 || next + 1 == i)
                continue;
            added += apart(&fixes[i], &fixes[i + 1]) - 2 * apart(&fixes[i], &fixes[next]) - 100;
            first_break = rows[i + 1] < first_break ? rows[i + 1] : first_break;
        }
    }
    return added < 2000 ? MKV_OK
                        : mkv_refuse_cell(observations->table, first_break, observations->time_column, error,
                                          "is out of order, but the trace would jump to and fro if it were "
                                          "sorted (if the clock wraps or was put back, keep the file's "
                                          "order with --time none; if there are several vehicles, name their "
                                          "column with --sequence)");
}

/* The hemisphere may be a letter after the number, or in the next column. */
static double signed_degrees(const mkv_observations *observations, size_t i, size_t axis) {
    const mkv_table *table = observations->table;
    size_t row = observations->table_row[i], column = observations->table_column[axis];
    const char *cell = mkv_cell_of(table, row, column),
               *next = column + 1 < table->n_columns ? mkv_cell_of(table, row, column + 1) : "";
    bool is_negative =
        (*cell && (strchr(cell, '\0')[-1] & ~' ') == "SW"[axis]) || (*next == "SW"[axis] && !next[1]);
    return is_negative ? -fabs(observations->data.values[2 * i + axis])
                       : observations->data.values[2 * i + axis];
}

/* Receivers write 0, 0 or 91, 181 when they have no fix. */
static mkv_status read_places(const mkv_observations *observations, mkv_fix *fixes, mkv_error *error) {
    for (size_t i = 0; i < observations->data.n_rows; i++) {
        mkv_degrees place = {signed_degrees(observations, i, 0), signed_degrees(observations, i, 1)};
        bool is_absent = isnan(place.lat) || isnan(place.lon) || (place.lat == 0 && place.lon == 0) ||
                         (place.lat == 91 && place.lon == 181);
        fixes[i] = (mkv_fix){is_absent ? (mkv_degrees){NAN, NAN} : place, NAN};
        if (!is_absent && !mkv_is_on_earth(place))
            return mkv_refuse_cell(
                observations->table, observations->table_row[i],
                observations->table_column[fabs(place.lat) <= 90], error, "%s",
                mkv_is_on_earth((mkv_degrees){place.lon, place.lat})
                    ? "is no latitude, so latitude and longitude seem to be swapped (see --lat and --lon)"
                    : "is not in degrees (convert the trace to WGS 84, EPSG:4326)");
    }
    return MKV_OK;
}

mkv_status mkv_find_fixes(mkv_table *table, const mkv_trace_columns *named, const mkv_notes *notes,
                          mkv_observations *observations, mkv_fix **fixes, mkv_error *error) {
    mkv_selection selection = {.n_columns = 2, .time = named->time, .keeps_order = named->is_untimed};
    *observations = (mkv_observations){};
    *fixes = nullptr;
    mkv_status status = mkv_find_trace_column(table, named->trace, &selection.sequence, error);
    if (status)
        return status;
    const mkv_column columns[] = {
        {coordinate_in(table, named->lat, "latitude", "lat", "y"), MKV_REALS},
        {coordinate_in(table, named->lon, "longitude", "lon|lng|long", "x"), MKV_REALS}};
    if (!columns[0].name || !columns[1].name)
        return mkv_refuse_columns(table, "a trace needs \"lat\" and \"lon\" (--lat and --lon name others)",
                                  error);
    selection.columns = columns;
    if (!(status = mkv_observations_read(table, &selection, notes, observations, error)))
        status = (*fixes = calloc(observations->data.n_rows, sizeof **fixes))
                     ? read_places(observations, *fixes, error)
                     : mkv_io_no_memory(error);
    if (status || named->is_untimed || observations->time_column == MKV_NOWHERE ||
        (status = check_sorting(observations, *fixes, error)))
        return status;
    return read_times(observations, named->time, notes, *fixes, error);
}
