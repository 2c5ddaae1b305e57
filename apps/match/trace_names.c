/* Telling the traces of a table apart. */
#include "io/dictionary.h"
#include "io/headings.h"
#include "traces.h"

constexpr size_t TELLING_ROWS = 100'000;

static const char TRIPS[] =
    "trace|traceid|trip|tripid|trackid|trackfid|trajectory|trajectoryid|trajid|journeyid|rideid",
                  VEHICLES[] = "vehicle|vehicleid|vehicleno|taxiid|carid|truck|truckid|deviceid|driver|"
                               "driverid|userid|unitid|assetid|plate|imei|vin";

/* A plain "id" may number the fixes instead. */
static mkv_status find_repeating_id(const mkv_table *table, size_t *column, mkv_error *error) {
    size_t n_rows = table->n_rows < TELLING_ROWS ? table->n_rows : TELLING_ROWS,
           id = mkv_column_named(table, "id");
    mkv_dictionary ids = {};
    bool ok = true;
    for (size_t row = 0; ok && id != MKV_NOWHERE && row < n_rows; row++)
        ok = mkv_dictionary_add(&ids, mkv_cell_of(table, row, id)) != MKV_NOWHERE;
    *column = 2 * ids.count <= n_rows ? id : MKV_NOWHERE;
    mkv_dictionary_clear(&ids);
    return ok ? MKV_OK : mkv_io_no_memory(error);
}

/* Whether each vehicle numbers its trips afresh. */
static mkv_status share_trips(const mkv_table *table, size_t vehicle, size_t trip, bool *do_share,
                              mkv_error *error) {
    mkv_dictionary trips = {};
    size_t *first_rows = nullptr, capacity = 0;
    bool ok = true;
    for (size_t row = 0; !*do_share && row < table->n_rows; row++) {
        size_t n_before = trips.count, number = mkv_dictionary_add(&trips, mkv_cell_of(table, row, trip));
        if (!(ok = number != MKV_NOWHERE &&
                   mkv_reserve(&first_rows, &capacity, number + 1, sizeof *first_rows) && first_rows))
            break;
        first_rows[number] = trips.count > n_before ? row : first_rows[number];
        *do_share =
            strcmp(mkv_cell_of(table, row, vehicle), mkv_cell_of(table, first_rows[number], vehicle)) != 0;
    }
    mkv_dictionary_clear(&trips);
    free(first_rows);
    return ok ? MKV_OK : mkv_io_no_memory(error);
}

/* A last column, with both cells and a slash between. */
static bool add_joint_column(mkv_table *table, size_t first, size_t second) {
    mkv_cells rows[2] = {};
    bool ok = true;
    for (size_t line = 0; ok && line <= table->n_rows; line++) {
        const mkv_cells *old = line ? &table->cells : &table->names;
        size_t start = line ? (line - 1) * table->n_columns : 0;
        const char *a = mkv_cells_at(old, start + first), *b = mkv_cells_at(old, start + second);
        char *joint = nullptr;
        for (size_t column = 0; ok && column < table->n_columns; column++)
            ok = mkv_cells_add(&rows[line > 0], mkv_cells_at(old, start + column),
                               strlen(mkv_cells_at(old, start + column)));
        ok = ok && asprintf(&joint, "%s%s%s", a, *a || *b ? "/" : "", b) >= 0;
        ok = ok && mkv_cells_add(&rows[line > 0], joint, strlen(joint));
        free(joint);
    }
    mkv_cells_clear(ok ? &table->names : &rows[0]);
    mkv_cells_clear(ok ? &table->cells : &rows[1]);
    if (ok) {
        table->names = rows[0];
        table->cells = rows[1];
        table->n_columns++;
    }
    return ok;
}

static mkv_status find_both(const mkv_table *table, const char *given, size_t *first, size_t *second,
                            mkv_error *error) {
    char *own = strndup(given, strcspn(given, ","));
    mkv_status status = own ? mkv_table_find(table, own, first, error) : mkv_io_no_memory(error);
    free(own);
    return status ? status : mkv_table_find(table, strchr(given, ',') + 1, second, error);
}

mkv_status mkv_find_trace_column(mkv_table *table, const char *given, const char **name, mkv_error *error) {
    size_t vehicle = mkv_column_named(table, VEHICLES), trip = mkv_column_named(table, TRIPS);
    bool takes_two = given && strchr(given, ',') && mkv_table_find(table, given, &(size_t){}, nullptr);
    mkv_status status = takes_two ? find_both(table, given, &vehicle, &trip, error)
                        : !given && vehicle != MKV_NOWHERE && trip != MKV_NOWHERE
                            ? share_trips(table, vehicle, trip, &takes_two, error)
                            : MKV_OK;
    *name = given;
    if (status || (given && !takes_two))
        return status;
    if (takes_two && !add_joint_column(table, vehicle, trip))
        return mkv_io_no_memory(error);
    size_t column = takes_two ? table->n_columns - 1 : trip != MKV_NOWHERE ? trip : vehicle;
    if (column == MKV_NOWHERE)
        status = find_repeating_id(table, &column, error);
    *name = column == MKV_NOWHERE ? nullptr : mkv_table_name(table, column);
    return status;
}
