/* Each track or route of GPX is a trace. A track's segments only mark where the signal was lost, so they are
 * joined. Waypoints count only in a file that has nothing else. */
#include "io/dictionary.h"
#include "traces.h"
#include "xml.h"

constexpr size_t TEXT_SIZE = 1024;

typedef struct {
    mkv_table *tables[2]; /* of traces, and of waypoints */
    mkv_dictionary names;
    size_t depth, point_depth, line; /* the second is 0 outside a point */
    bool has_points;                 /* in the trace at hand */
    char name[TEXT_SIZE + MKV_NUMBER_SIZE], time[TEXT_SIZE], lat[TEXT_SIZE], lon[TEXT_SIZE];
} reading;

static bool add_row(mkv_table *table, const char *const cells[4], size_t line) {
    bool ok = table;
    for (size_t i = 0; ok && i < 4; i++)
        ok = mkv_table_add_text(table, cells[i]);
    return ok && mkv_table_end_row(table, line);
}

static void keep(char *room, const char *text) {
    snprintf(room, TEXT_SIZE, "%s", text);
}

static mkv_status begin(void *context, const char *name, const char **attributes, size_t line, mkv_error *) {
    reading *work = context;
    if (++work->depth == 2) {
        *work->name = '\0';
        work->has_points = false;
    }
    if (!work->point_depth && mkv_is_one_of(name, strlen(name), "trkpt|rtept|wpt")) {
        work->point_depth = work->depth;
        work->line = line;
        *work->time = '\0';
        keep(work->lat, mkv_attribute(attributes, "lat"));
        keep(work->lon, mkv_attribute(attributes, "lon"));
    }
    return MKV_OK;
}

/* A trace with no name has its number, and so has one whose name is taken. */
static bool settle_name(reading *work) {
    size_t length = strlen(work->name);
    for (size_t number = work->names.count + 1;
         !*work->name || mkv_dictionary_find(&work->names, work->name) != MKV_NOWHERE; number++)
        snprintf(work->name + length, MKV_NUMBER_SIZE, length ? " (%zu)" : "%zu", number);
    work->has_points = true;
    return mkv_dictionary_add(&work->names, work->name) != MKV_NOWHERE;
}

static mkv_status end(void *context, const char *name, const char *text, mkv_error *error) {
    reading *work = context;
    size_t depth = work->depth--;
    if (work->point_depth && depth == work->point_depth + 1 && strcmp(name, "time") == 0)
        keep(work->time, text);
    if (!work->point_depth && depth == 3 && !work->has_points && strcmp(name, "name") == 0)
        keep(work->name, text);
    if (depth != work->point_depth)
        return MKV_OK;
    work->point_depth = 0;
    bool is_waypoint = depth == 2;
    return (is_waypoint || work->has_points || settle_name(work)) &&
                   add_row(work->tables[is_waypoint],
                           (const char *[]){is_waypoint ? "1" : work->name, work->time, work->lat, work->lon},
                           work->line)
               ? MKV_OK
               : mkv_io_no_memory(error);
}

mkv_status mkv_read_gpx(mkv_source *source, const mkv_table_options *options, mkv_table **table,
                        mkv_error *error) {
    reading work = {};
    bool ok = true;
    for (size_t i = 0; i < 2; i++)
        ok &= add_row(work.tables[i] =
                          mkv_table_new(mkv_source_name(source), &(mkv_table_options){.decimal_mark = '.'}),
                      (const char *[]){"trace", "time", "lat", "lon"}, 1);
    mkv_status status =
        ok ? mkv_read_xml(source, &(mkv_xml_reader){"gpx", "GPX", begin, end, &work, options->encoding},
                          error)
           : mkv_io_no_memory(error);
    bool has_traces = !ok || work.tables[0]->n_rows > 0;
    *table = work.tables[!has_traces];
    mkv_table_free(work.tables[has_traces]);
    mkv_dictionary_clear(&work.names);
    return status || (*table)->n_rows > 0
               ? status
               : mkv_fail(error, MKV_BAD_DATA, "%s: the GPX has no points", mkv_source_name(source));
}
