/* The sketch of a ready-made kind, and whether it follows the table's times. */
#include "../shape.h"
#include "continuous.h"

#include <math.h>

constexpr int DAY = 86400;

static mkv_status read_sensor(job *run, mkv_sensor *sensor) {
    const settings *given = &run->given;
    bool has_sensor = strcmp(given->kind, "range-bearing") == 0;
    char *comma = nullptr, *end = nullptr;
    *sensor = (mkv_sensor){.has_radians = given->angles == 2, .turns_from_east = given->bearing_from == 2};
    if (given->sensor) {
        sensor->east = strtod(given->sensor, &comma);
        sensor->north = comma > given->sensor && *comma == ',' ? strtod(comma + 1, &end) : NAN;
    }
    if (given->sensor && (!isfinite(sensor->east + sensor->north) || !end || end == comma + 1 || *end))
        return mkv_fail(&run->error, MKV_BAD_ARGUMENT,
                        "--sensor takes two numbers such as 120,-45.5, not \"%s\"", given->sensor);
    if (has_sensor ? !given->angles : given->sensor || given->angles || given->bearing_from)
        return mkv_fail(&run->error, MKV_BAD_ARGUMENT,
                        has_sensor ? "say whether bearings are in degrees or radians, with --angles"
                                   : "--sensor, --angles and --bearing-from need --kind range-bearing");
    return MKV_OK;
}

/* Days, unless most gaps are shorter. */
static double choose_unit(const mkv_data *data) {
    size_t n_long = 0;
    for (size_t row = 1; row < data->n_rows; row++)
        n_long += fabs(data->values[(row + 1) * data->n_columns - 1] -
                       data->values[row * data->n_columns - 1]) >= 0.95 * DAY;
    return 2 * n_long >= data->n_rows ? DAY : 1;
}

static bool rises_throughout(const mkv_data *data) {
    const double *time = data->values + data->n_columns - 1;
    for (size_t s = 0; s < data->n_sequences; s++)
        for (size_t t = 0; t < data->lengths[s]; t++, time += data->n_columns)
            if (t > 0 && *time < time[-(ptrdiff_t)data->n_columns])
                return false;
    return true;
}

/* A first reading finds the column that orders the rows, and a second its gaps. One that was too doubtful to
 * sort by, such as the hour of the day, is no time. */
static mkv_status choose_time(job *run, mkv_system_spec *outline) {
    size_t count = outline->n_observed + outline->n_controls;
    mkv_column *columns = allocate(run, count + 1, sizeof *columns);
    for (size_t c = 0; c < count; c++)
        columns[c] = c < outline->n_observed
                         ? (mkv_column){outline->observed[c], MKV_REALS}
                         : (mkv_column){outline->controls[c - outline->n_observed], MKV_COVARIATES};
    mkv_selection selection = selection_of(run, columns, count);
    mkv_observations *rows = &run->observations;
    mkv_status status = mkv_observations_read(run->table, &selection, nullptr, rows, &run->error);
    size_t column = rows->time_column;
    mkv_observations_clear(rows);
    if (status || column == MKV_NOWHERE || strcmp(run->given.kind, "stochastic-volatility") == 0)
        return status;
    columns[selection.n_columns++] = (mkv_column){mkv_table_name(run->table, column), MKV_TIMES};
    mkv_error fault;
    if ((status = mkv_observations_read(run->table, &selection, nullptr, rows, &fault)) &&
        (status == MKV_NO_MEMORY || mkv_table_is_sure_time(run->table, column) || selection.time)) {
        run->error = fault;
        return status;
    }
    if (!status && rises_throughout(&rows->data) &&
        mkv_system_wants_times(run->given.kind, &rows->data, rows->has_dates)) {
        outline->time = columns[count].name;
        outline->time_unit = rows->has_dates ? choose_unit(&rows->data) : 0;
        note("note: steps last as long as column \"%s\" says, and rates are per %s (--time none makes each "
             "row one step)",
             outline->time,
             !rows->has_dates            ? "unit of it"
             : outline->time_unit == DAY ? "day"
                                         : "second");
    }
    mkv_observations_clear(rows);
    return MKV_OK;
}

mkv_status sketch_from_kind(job *run) {
    settings *given = &run->given;
    word_list *columns = &given->columns;
    mkv_system_spec outline = {};
    if (given->covariance && strcmp(given->covariance, "full") != 0 && strcmp(given->covariance, "diag") != 0)
        return mkv_fail(&run->error, MKV_BAD_ARGUMENT, "with --kind, --covariance is full or diag");
    if (given->transform && mkv_transform_named(given->transform, &outline.transform, &run->error))
        return MKV_BAD_ARGUMENT;
    mkv_status status = read_sensor(run, &outline.sensor);
    if (status || (status = read_table_and_columns(run, columns)) || (status = respell(run, columns)) ||
        (status = respell(run, &given->controls)))
        return status;
    outline.observed = columns->items;
    outline.n_observed = columns->count;
    outline.controls = given->controls.items;
    outline.n_controls = given->controls.count;
    if ((status = choose_time(run, &outline)))
        return status;
    return mkv_system_sketch(given->kind, &outline,
                             !given->covariance || strcmp(given->covariance, "full") == 0, &run->system,
                             &run->error);
}
