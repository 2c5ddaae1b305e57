#include "traces.h"

#include "headings.h"
#include "io/clock.h"
#include "io/dictionary.h"
#include "xml.h"

mkv_status mkv_read_trace_table(const char *path, const mkv_table_options *options, mkv_table **table,
                                mkv_error *error) {
    mkv_source *source;
    *table = nullptr;
    mkv_status status = mkv_source_open(path, options->encoding, &source, error);
    if (status)
        return status;
    bool is_gpx = mkv_is_xml(source);
    if (!is_gpx && !mkv_source_status(source))
        return mkv_table_from_source(source, path, options, SIZE_MAX, table, error);
    status = is_gpx ? mkv_read_gpx(source, options, table, error) : mkv_source_status(source);
    mkv_source_close(source);
    return status;
}

/* nullptr if there is none. */
static const char *coordinate_in(const mkv_table *table, const char *given, const char *words,
                                 const char *letter) {
    size_t column = mkv_column_named(table, words);
    column = column == MKV_NOWHERE ? mkv_column_with_word(table, words) : column;
    column = column == MKV_NOWHERE ? mkv_column_named(table, letter) : column;
    return given ? given : column == MKV_NOWHERE ? nullptr : mkv_table_name(table, column);
}

/* A plain "id" may number the fixes instead. */
static const char *trace_column_in(const mkv_table *table) {
    size_t column = mkv_column_named(
        table, "trace|traceid|trip|tripid|trackid|trackfid|trajectory|trajectoryid|trajid|journeyid|rideid|"
               "vehicle|vehicleid|taxiid|carid|deviceid|driverid|userid");
    if (column != MKV_NOWHERE)
        return mkv_table_name(table, column);
    column = mkv_column_named(table, "id|track");
    mkv_dictionary ids = {};
    for (size_t row = 0; column != MKV_NOWHERE && row < table->n_rows && row < 100'000; row++)
        mkv_dictionary_add(&ids, mkv_cell_of(table, row, column));
    bool repeats =
        column != MKV_NOWHERE && 2 * ids.count <= (table->n_rows < 100'000 ? table->n_rows : 100'000);
    mkv_dictionary_clear(&ids);
    return repeats ? mkv_table_name(table, column) : nullptr;
}

/* Only the gaps between times matter, so any reading of the dates that keeps them in order will do. Unix time
 * may be in thousandths of a second, or finer. A count of steps or frames is no time. */
static mkv_status read_times(const mkv_observations *observations, const char *name, mkv_fix *fixes,
                             mkv_error *error) {
    const mkv_table *table = observations->table;
    bool *is_taken = calloc(table->n_columns, sizeof *is_taken);
    double *times = calloc(table->n_rows, sizeof *times);
    mkv_clock clock;
    mkv_status status = is_taken && times ? MKV_OK : mkv_io_no_memory(error);
    if (!status) {
        is_taken[observations->table_column[0]] = is_taken[observations->table_column[1]] = true;
        status = mkv_find_clock(table, name, is_taken, &clock, error);
    }
    bool has_seconds = !status && (clock.trust > MKV_POSSIBLE_TIME || clock.turns_daily ||
                                   (clock.trust && *clock.columns == mkv_column_named(table, "t")));
    for (mkv_date_order order = table->date_order ? table->date_order : MKV_DAY_FIRST;
         has_seconds && order <= MKV_YEAR_FIRST; order++) {
        mkv_time_reading reading = mkv_time_reading_in(order);
        mkv_read_times(&clock, table, &reading, times);
        for (size_t i = 0; reading.unread_row == MKV_NOWHERE && i < observations->data.n_rows; i++)
            for (fixes[i].time = times[observations->table_row[i]];
                 fixes[i].time > 1e11 && fixes[i].time < INFINITY;)
                fixes[i].time /= 1000;
        if (reading.unread_row == MKV_NOWHERE)
            break;
    }
    free(is_taken);
    free(times);
    return status;
}

/* Receivers write 0, 0 when they have no fix. */
static mkv_status read_places(const mkv_observations *observations, mkv_fix *fixes, mkv_error *error) {
    for (size_t i = 0; i < observations->data.n_rows; i++) {
        mkv_degrees place = {observations->data.values[2 * i], observations->data.values[2 * i + 1]};
        bool is_absent = isnan(place.lat) || isnan(place.lon) || (place.lat == 0 && place.lon == 0);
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

mkv_status mkv_find_fixes(const mkv_table *table, const mkv_trace_columns *named, const mkv_notes *notes,
                          mkv_observations *observations, mkv_fix **fixes, mkv_error *error) {
    const mkv_column columns[] = {
        {coordinate_in(table, named->lat, "lat|latitude", "y"), MKV_REALS},
        {coordinate_in(table, named->lon, "lon|longitude|lng|long", "x"), MKV_REALS}};
    *observations = (mkv_observations){};
    *fixes = nullptr;
    if (!columns[0].name || !columns[1].name)
        return mkv_refuse_columns(table, "a trace needs \"lat\" and \"lon\" (--lat and --lon name others)",
                                  error);
    mkv_selection selection = {columns, 2, .sequence = named->trace ? named->trace : trace_column_in(table),
                               .time = named->time, .keeps_order = named->is_untimed};
    mkv_status status = mkv_observations_read(table, &selection, notes, observations, error);
    if (!status)
        status = (*fixes = calloc(observations->data.n_rows, sizeof **fixes))
                     ? read_places(observations, *fixes, error)
                     : mkv_io_no_memory(error);
    return status || named->is_untimed ? status : read_times(observations, named->time, *fixes, error);
}
