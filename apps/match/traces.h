/* GPS traces, from GPX or a table. */
#ifndef MKV_APPS_MATCH_TRACES_H
#define MKV_APPS_MATCH_TRACES_H

#include "io/table.h"
#include "sphere.h"

typedef struct {
    mkv_degrees place; /* NaN if it has none */
    double time;       /* in seconds, or NaN */
} mkv_fix;

/* As a table with the columns trace, time, lat and lon. The caller frees `*table`. */
mkv_status mkv_read_gpx(mkv_source *source, const mkv_table_options *options, mkv_table **table,
                        mkv_error *error);

/* Reads either kind of file. */
mkv_status mkv_read_trace_table(const char *path, const mkv_table_options *options, mkv_table **table,
                                mkv_error *error);

/* The columns that the user has named. Those that are nullptr are looked for. */
typedef struct {
    const char *lat, *lon, *trace, *time;
    bool is_untimed;
} mkv_trace_columns;

/* The column that tells traces apart, or nullptr. Where that takes two, as a vehicle's and a trip's may, it
 * adds one to the table. */
mkv_status mkv_find_trace_column(mkv_table *table, const char *given, const char **name, mkv_error *error);

/* Each sequence of the observations is a trace, and `*fixes` has one for each of their rows. The caller frees
 * both, even if this fails. */
mkv_status mkv_find_fixes(mkv_table *table, const mkv_trace_columns *named, const mkv_notes *notes,
                          mkv_observations *observations, mkv_fix **fixes, mkv_error *error);

#endif
