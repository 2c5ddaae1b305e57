/* The sketch of a ready-made kind, and whether it follows the table's times. */
#include "../shape.h"
#include "continuous.h"

#include <math.h>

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

static bool rises_throughout(const mkv_data *times) {
    const double *time = times->values;
    for (size_t s = 0; s < times->n_sequences; s++)
        for (size_t t = 0; t < times->lengths[s]; t++, time++)
            if (t > 0 && *time < time[-1])
                return false;
    return true;
}

/* The gaps of the column that orders the rows, which the caller clears. `found` has no name if there are
 * none. A column that was too doubtful to sort by, such as the hour of the day, is no time. */
static mkv_status read_times(job *run, size_t column, mkv_observations *rows, mkv_time_column *found) {
    *found = (mkv_time_column){};
    if (column == MKV_NOWHERE)
        return MKV_OK;
    mkv_column about = {mkv_table_name(run->table, column), MKV_TIMES, .time_unit = 1};
    mkv_selection selection = selection_of(run, &about, 1);
    mkv_status status = mkv_observations_read(run->table, &selection, nullptr, rows, &run->error);
    if (!status && rises_throughout(&rows->data))
        *found = (mkv_time_column){about.name, rows->data, rows->has_dates, selection.time != nullptr};
    return status == MKV_NO_MEMORY || mkv_table_is_sure_time(run->table, column) || selection.time ? status
                                                                                                   : MKV_OK;
}

void tell_of_ignored_gaps(job *run) {
    mkv_observations rows = {};
    mkv_time_column found;
    if (time_column_of(run) != MKV_NOWHERE || mkv_system_kind_of(run->system) == MKV_STOCHASTIC_VOLATILITY ||
        mkv_table_has_more(run->table) || read_times(run, run->observations.time_column, &rows, &found))
        return;
    found.was_asked_for = false;
    if (found.name && mkv_system_wants_times("local-level", &found, nullptr, &(double){}))
        note("note: the times in column \"%s\" are uneven, but this model takes each row as one step (add "
             "empty rows for the "
             "steps that are missing, or fit a model to these times)",
             found.name);
    mkv_observations_clear(&rows);
}

static mkv_status find_time_column(job *run, const mkv_system_spec *outline, size_t *column) {
    size_t count = outline->n_observed + outline->n_controls;
    mkv_column *columns = allocate(run, count, sizeof *columns);
    for (size_t c = 0; c < count; c++)
        columns[c] = c < outline->n_observed
                         ? (mkv_column){outline->observed[c], MKV_REALS}
                         : (mkv_column){outline->controls[c - outline->n_observed], MKV_COVARIATES};
    mkv_selection selection = selection_of(run, columns, count);
    mkv_observations rows;
    mkv_status status = mkv_observations_read(run->table, &selection, nullptr, &rows, &run->error);
    *column = rows.time_column;
    mkv_observations_clear(&rows);
    return status;
}

static mkv_status choose_time(job *run, mkv_system_spec *outline) {
    mkv_observations rows = {};
    mkv_time_column found;
    size_t column;
    double unit;
    if (strcmp(run->given.kind, "stochastic-volatility") == 0)
        return MKV_OK;
    mkv_status status = find_time_column(run, outline, &column);
    if (status || (status = read_times(run, column, &rows, &found)))
        return status;
    if (found.name && mkv_system_wants_times(run->given.kind, &found, &WARNINGS, &unit)) {
        outline->time = found.name;
        outline->time_unit = unit;
        note("note: steps last as long as column \"%s\" says, and rates are per %s (--time none makes each "
             "row one step)",
             found.name,
             unit == 0  ? "unit of it"
             : unit > 1 ? "day"
                        : "second");
    } else if (!found.name && !run->given.time &&
               mkv_table_n_columns(run->table) >
                   outline->n_observed + outline->n_controls + (run->given.sequence != nullptr)) {
        note("note: no column looks like the time, so each row is one step (--time names one)");
    }
    mkv_observations_clear(&rows);
    return MKV_OK;
}

/* One sd for all the columns, or one for each. */
static mkv_status read_noise(job *run, mkv_system_spec *outline) {
    const word_list *sds = &run->given.noise;
    size_t m = outline->n_observed;
    if (sds->count == 0 || m > MKV_MAX_COORDINATES)
        return MKV_OK;
    double *covariance = allocate(run, m * m, sizeof *covariance);
    outline->matrices[MKV_OBSERVATION_COVARIANCE].values = covariance;
    for (size_t c = 0; c < m; c++) {
        char *end;
        double sd = strtod(sds->items[c % sds->count], &end);
        covariance[c * (m + 1)] = sd * sd;
        if (*end || !(sd >= 0) || (sds->count > 1 && sds->count != m))
            return mkv_fail(&run->error, MKV_BAD_ARGUMENT,
                            "--noise takes one standard deviation, or one for each column");
    }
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
    if ((status = read_noise(run, &outline)) || (status = choose_time(run, &outline)))
        return status;
    return mkv_system_sketch(given->kind, &outline,
                             !given->covariance || strcmp(given->covariance, "full") == 0, &run->system,
                             &run->error);
}
