/* What the outputs of `match` share. */
#ifndef MKV_CLI_MATCH_H
#define MKV_CLI_MATCH_H

#include "../cli.h"
#include "apps/match/match.h"

/* The traces are the sequences of run->observations. */
typedef struct {
    job *run;
    mkv_network network;
    mkv_fix *fixes;
    mkv_match *matches;
    size_t n_traces;
    size_t *firsts; /* [trace]: its first fix, and then their end */
} matching;

static inline const char *trace_name(const matching *work, size_t trace) {
    return work->run->observations.ids ? work->run->observations.ids[trace] : "1";
}

/* In the file of traces. */
static inline size_t line_of(const matching *work, size_t fix) {
    return work->run->table->lines[work->run->observations.table_row[fix] + 1];
}

extern const char *const STATUS_NAMES[];

typedef struct {
    size_t n_with[MKV_OFF_MAP + 1], n_parts;
    double metres;
} match_totals;

match_totals totals_of(const matching *work, size_t trace);

/* To seven places, which is about a centimetre. */
void write_degrees(double degrees, FILE *out);

/* Each takes a `matching`. */
result_writer write_placings, write_route, write_geojson, write_map;

#endif
