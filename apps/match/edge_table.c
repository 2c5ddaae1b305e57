#include "edge_table.h"

#include "access.h"
#include "io/cell.h"
#include "io/headings.h"
#include "io/number.h"

#include <strings.h>

enum { GEOMETRY, ID, NAME, ONEWAY, SPEED, N_COLUMNS };

static const char *const HEADINGS[N_COLUMNS] = {"geometry|wkt|geom|thegeom|shape|stastext|stasewkt",
                                                "id|edgeid|edge|linkid|osmid|wayid|fid|gid", "name", "oneway",
                                                "speed|speedkph|speedkmh|maxspeed"};

static const char NOT_A_LINE[] = "is not WKT such as LINESTRING(8.54 47.37, 8.55 47.38)";

typedef struct {
    mkv_draft *draft;
    const char *at;
    uint32_t label;
    int ways;
    double speed;
} row_reading;

static bool take(row_reading *work, const char *word) {
    while (*work->at == ' ' || *work->at == '\n' || *work->at == '\t')
        work->at++;
    size_t length = strlen(word);
    bool is_there = length == 1 ? (*work->at | ' ') == (*word | ' ') && *work->at
                                : strncasecmp(work->at, word, length) == 0;
    work->at += is_there ? length : 0;
    return is_there;
}

static bool take_number(row_reading *work, double *number) {
    char digits[64];
    size_t length = 0;
    take(work, "");
    for (;
         (mkv_is_digit(*work->at) || (*work->at && strchr(".-+eE", *work->at))) && length + 1 < sizeof digits;
         work->at++)
        digits[length++] = *work->at;
    digits[length] = '\0';
    return length > 0 && mkv_read_number(digits, '.', number);
}

/* Ends that are the same to 1e-7 degrees, about a centimetre, are one node. */
static uint64_t key_of(mkv_degrees place) {
    constexpr int64_t TURN = 3'600'000'000;
    return (uint64_t)(llrint(place.lat * 1e7) + TURN / 4) << 32 |
           (uint64_t)((llrint(place.lon * 1e7) + TURN) % TURN);
}

/* Both return what is wrong, or nullptr. A height or a measure after a point is passed over. */
static const char *take_line(row_reading *work) {
    uint64_t ends[2] = {};
    if (!take(work, "("))
        return NOT_A_LINE;
    do {
        mkv_degrees place;
        if (!take_number(work, &place.lon) || !take_number(work, &place.lat))
            return NOT_A_LINE;
        if (!mkv_is_on_earth(place))
            return fabs(place.lon) <= 90 && fabs(place.lat) <= 180
                       ? "has its latitude first, and WKT has the longitude first"
                       : "is not in degrees (convert it to WGS 84, EPSG:4326)";
        ends[1] = key_of(place);
        ends[0] = work->draft->n_open == 0 ? ends[1] : ends[0];
        if (!mkv_draft_add_point(work->draft, place))
            return "has two points in a row that are over 200 km apart";
        while (take_number(work, &(double){}))
            continue;
    } while (take(work, ","));
    if (!take(work, ")") || (work->draft->n_open < 2 && !work->draft->status))
        return NOT_A_LINE;
    mkv_draft_end_edge(work->draft, ends, work->label, work->ways, work->speed);
    return nullptr;
}

static const char *take_geometry(row_reading *work) {
    take(work, "SRID=4326;");
    bool has_parts = take(work, "MULTI");
    if (!take(work, "LINESTRING"))
        return !*work->at && !has_parts ? nullptr
               : *work->at == '0'       ? "is not WKT (export it with ST_AsText)"
                                        : NOT_A_LINE;
    take(work, "Z");
    take(work, "M");
    if (take(work, "EMPTY"))
        return nullptr;
    const char *fault = has_parts && !take(work, "(") ? NOT_A_LINE : take_line(work);
    while (!fault && has_parts && take(work, ","))
        fault = take_line(work);
    return fault                                                            ? fault
           : (has_parts && !take(work, ")")) || (take(work, ""), *work->at) ? NOT_A_LINE
                                                                            : nullptr;
}

typedef struct {
    size_t columns[N_COLUMNS];
    bool has_letters; /* B, F and T for both, forwards and backwards, as Geofabrik has them */
    bool has_limits;  /* OpenStreetMap's "maxspeed", which may be any text */
} layout;

/* PostgreSQL writes t and f. */
static int ways_in(const char *cell, bool has_letters) {
    if (!*cell || cell[1] || !strchr(has_letters ? "BFT" : "tf", *cell))
        return mkv_read_oneway(cell);
    return *cell == 'T' ? MKV_BACKWARDS : *cell == 'F' || *cell == 't' ? MKV_FORWARDS : MKV_BOTH_WAYS;
}

/* A speed that is unknown is infinite, which makes a road neither slow nor preferred. */
static mkv_status add_row(const mkv_table *table, size_t row, const layout *form, mkv_mode mode,
                          mkv_draft *draft, mkv_error *error) {
    const size_t *columns = form->columns;
    const char *cells[N_COLUMNS];
    char number[MKV_NUMBER_SIZE];
    for (size_t i = 0; i < N_COLUMNS; i++)
        cells[i] = columns[i] == MKV_NOWHERE ? "" : mkv_cell_of(table, row, columns[i]);
    if (columns[ID] == MKV_NOWHERE)
        cells[ID] = mkv_format_number((double)(table->n_passed + row + 1), number);
    int ways = ways_in(cells[ONEWAY], form->has_letters);
    double speed = mkv_read_speed(cells[SPEED]);
    if (!*cells[ID])
        return mkv_refuse_cell(table, row, columns[ID], error, "is empty, and each edge needs an id");
    if (!ways && !mkv_is_missing_number(cells[ONEWAY]))
        return mkv_refuse_cell(table, row, columns[ONEWAY], error,
                               "is not 1 (along the line), -1 (against it) or 0 (both ways)");
    if (isnan(speed) && !mkv_is_missing_number(cells[SPEED]) && !form->has_limits &&
        cells[SPEED][strspn(cells[SPEED], "0.,")])
        return mkv_refuse_cell(table, row, columns[SPEED], error,
                               "is not a speed in km/h (leave the cell empty if it is unknown)");
    row_reading work = {draft, cells[GEOMETRY], mkv_draft_add_label(draft, cells[ID], cells[NAME]),
                        ways && mode != MKV_FOOT ? ways : MKV_BOTH_WAYS,
                        mkv_speed_for(mode, isnan(speed) ? INFINITY : speed)};
    const char *fault = take_geometry(&work);
    return fault ? mkv_refuse_cell(table, row, columns[GEOMETRY], error, "%s", fault)
                 : mkv_draft_status(draft, error);
}

mkv_status mkv_read_edges(mkv_table *table, mkv_mode mode, mkv_draft *draft, mkv_error *error) {
    layout form = {};
    size_t *columns = form.columns;
    for (size_t i = 0; i < N_COLUMNS; i++)
        columns[i] = mkv_column_named(table, HEADINGS[i]);
    form.has_limits = columns[SPEED] == mkv_column_named(table, "maxspeed");
    for (size_t row = 0; columns[ONEWAY] != MKV_NOWHERE && row < table->n_rows; row++)
        form.has_letters |= strcmp(mkv_cell_of(table, row, columns[ONEWAY]), "B") == 0;
    if (columns[GEOMETRY] == MKV_NOWHERE)
        return mkv_refuse_columns(
            table, "an edge table needs \"geometry\" (the network comes first, and then the trace)", error);
    mkv_status status = MKV_OK;
    while (!status && table->n_rows > 0) {
        for (size_t row = 0; !status && row < table->n_rows; row++)
            status = mkv_row_is_empty(table, row) ? MKV_OK : add_row(table, row, &form, mode, draft, error);
        status = status ? status : mkv_table_read_on(table, error);
    }
    return status;
}
