/* Covariates from a table other than the data: that of --future, or of sample's --covariates. */
#include "continuous/continuous.h"
#include "io/clock.h"

static double *spread_covariates(job *run, size_t first) {
    const mkv_data *read = &run->covariates.data;
    size_t width = count_columns(run);
    double *rows = allocate(run, read->n_rows, width * sizeof *rows);
    for (size_t cell = 0; cell < read->n_rows * width; cell++)
        rows[cell] = cell % width < first || cell % width >= first + read->n_columns
                         ? NAN
                         : read->values[cell / width * read->n_columns + cell % width - first];
    return rows;
}

static bool has_column(const mkv_table *table, const char *name) {
    return mkv_table_find(table, name, &(size_t){}, nullptr) == MKV_OK;
}

/* A model's covariates are its last columns. Its time may be left out, unless that is all of them. */
mkv_status read_covariates(job *run, const char *path, double **rows) {
    mkv_selection selection = selection_of(run, columns_to_read(run), count_columns(run));
    for (; selection.n_columns > 0 && selection.columns->kind < MKV_COVARIATES; selection.n_columns--)
        selection.columns++;
    if (selection.n_columns == 0)
        return mkv_fail(&run->error, MKV_BAD_ARGUMENT, "the model has no covariates to read from %s", path);
    size_t first = count_columns(run) - selection.n_columns;
    const mkv_column *last = &selection.columns[selection.n_columns - 1];
    mkv_status status = read_file(run, path, selection.columns, selection.n_columns, &run->covariate_table);
    if (status)
        return status;
    const mkv_table *table = run->covariate_table;
    if (last->kind == MKV_TIMES && selection.n_columns > 1 && !has_column(table, last->name))
        selection.n_columns--;
    /* The steps ahead of the data need not have its column of times. */
    if (run->table && selection.time && !has_column(table, selection.time))
        selection.time = nullptr;
    if (!(status = mkv_observations_read(table, &selection, &NOTES, &run->covariates, &run->error)))
        *rows = spread_covariates(run, first);
    return status;
}

/* A sequence's rows in run->covariates. */
typedef struct {
    const char *id;
    size_t first, length;
} own_future;

static int by_id(const void *left, const void *right) {
    return strcmp(((const own_future *)left)->id, ((const own_future *)right)->id);
}

/* For each sequence of the data. One that the table does not name has no rows. */
static const own_future *match_sequences(job *run) {
    const mkv_observations *given = &run->covariates;
    size_t n_given = given->data.n_sequences, n_sequences = run->observations.data.n_sequences;
    own_future *sorted = allocate(run, n_given, sizeof *sorted),
               *matched = allocate(run, n_sequences, sizeof *matched);
    for (size_t s = 0, first = 0; s < n_given; first += given->data.lengths[s++])
        sorted[s] = (own_future){given->ids ? given->ids[s] : "1", first, given->data.lengths[s]};
    qsort(sorted, n_given, sizeof *sorted, by_id);
    for (size_t s = 0; s < n_sequences; s++) {
        const own_future *own =
            bsearch(&(own_future){sequence_id(run, s)}, sorted, n_given, sizeof *sorted, by_id);
        matched[s] = own ? *own : (own_future){};
    }
    return matched;
}

static bool find_clock(job *run, const mkv_table *table, const char *name, mkv_clock *clock) {
    return mkv_find_clock(table, name, allocate(run, table->n_columns, sizeof(bool)), clock, nullptr) ==
           MKV_OK;
}

/* For each row of the table, or nullptr if they cannot be read in this way. */
static const double *read_times(job *run, const mkv_table *table, const mkv_clock *clock,
                                mkv_time_reading *reading) {
    double *times = allocate(run, table->n_rows, sizeof *times);
    mkv_read_times(clock, table, reading, times);
    return reading->unread_row == MKV_NOWHERE ? times : nullptr;
}

/* When the data ends, by one way to read its dates. */
typedef struct {
    mkv_clock clock;
    mkv_time_reading reading;
    double *times; /* [sequence] */
} data_end;

/* False unless the data's times rise when they are read in this order. */
static bool find_end(job *run, mkv_date_order order, data_end *end) {
    const mkv_observations *steps = &run->observations;
    *end = (data_end){.reading = mkv_time_reading_in(order),
                      allocate(run, steps->data.n_sequences, sizeof(double))};
    if (steps->time_column == MKV_NOWHERE ||
        !find_clock(run, run->table, mkv_table_name(run->table, steps->time_column), &end->clock))
        return false;
    const double *times = read_times(run, run->table, &end->clock, &end->reading);
    for (size_t s = 0, row = 0; times && s < steps->data.n_sequences; s++) {
        end->times[s] = -INFINITY;
        for (size_t left = steps->data.lengths[s]; left > 0; left--, row++) {
            if (times[steps->table_row[row]] < end->times[s])
                return false;
            end->times[s] = fmax(end->times[s], times[steps->table_row[row]]);
        }
    }
    return times != nullptr;
}

/* By each order of dates that fits the data. A year that comes first is too rare to be a rival. */
static size_t find_ends(job *run, data_end ends[2]) {
    if (run->given.date_order)
        return find_end(run, (mkv_date_order)run->given.date_order, ends);
    size_t count = find_end(run, MKV_DAY_FIRST, ends);
    count += find_end(run, MKV_MONTH_FIRST, ends + count);
    return count > 0 ? count : find_end(run, MKV_YEAR_FIRST, ends);
}

/* The future's clock, if it has one that compares with the data's. Dates may go by another name. */
static bool find_like_clock(job *run, const mkv_clock *like, mkv_clock *clock) {
    const mkv_table *table = run->covariate_table;
    const char *name = mkv_table_name(run->table, *like->columns);
    if (!has_column(table, name) && like->holds_dates && run->covariates.time_column != MKV_NOWHERE)
        name = mkv_table_name(table, run->covariates.time_column);
    return find_clock(run, table, name, clock) && clock->holds_dates == like->holds_dates &&
           clock->turns_daily == like->turns_daily && clock->n_parts == like->n_parts;
}

/* The first row of the future's table that does not follow its sequence, or MKV_NOWHERE. A model with its own
 * time can take a step of no length. */
static size_t find_early_row(job *run, const own_future *futures, const double *ends, const double *times) {
    bool may_tie = time_column_of(run) != MKV_NOWHERE;
    for (size_t s = 0; s < run->observations.data.n_sequences; s++)
        for (size_t i = 0; i < futures[s].length; i++) {
            size_t row = run->covariates.table_row[futures[s].first + i];
            if (times[row] < ends[s] || (times[row] == ends[s] && !may_tie))
                return row;
        }
    return MKV_NOWHERE;
}

/* Rows are matched to steps by their order, so one that the data covers would shift all the others. A column
 * such as "hour" or "step" may start afresh, and so gets only a warning. */
static mkv_status check_follows_data(job *run, const own_future *futures, data_end *ends, size_t n_ends) {
    mkv_clock clock;
    size_t row = MKV_NOWHERE;
    if (n_ends == 0 || !find_like_clock(run, &ends->clock, &clock))
        return MKV_OK;
    for (data_end *end = ends; end < ends + n_ends; end++) {
        const double *times = read_times(run, run->covariate_table, &clock, &end->reading);
        if (times && (row = find_early_row(run, futures, end->times, times)) == MKV_NOWHERE)
            return MKV_OK;
    }
    if (row == MKV_NOWHERE)
        return MKV_OK;
    mkv_refuse_cell(run->covariate_table, row, *clock.columns, &run->error,
                    "does not come after the last time in %s (--future takes only the steps ahead, so remove "
                    "the rows that the data covers)",
                    run->table->source);
    if (!clock.turns_daily && (run->given.time || time_column_of(run) != MKV_NOWHERE ||
                               mkv_table_is_sure_time(run->table, *ends->clock.columns)))
        return MKV_BAD_DATA;
    note("warning: %s", run->error.message);
    return MKV_OK;
}

/* Steps that the file does not reach have no covariates. */
mkv_status read_future(job *run, mkv_horizon *horizon) {
    data_end ends[2];
    size_t n_ends = find_ends(run, ends), width = count_columns(run),
           n_sequences = run->observations.data.n_sequences;
    /* A few dates ahead seldom show whether the day or the month comes first. */
    if (n_ends == 1)
        run->given.date_order = ends->reading.order;
    double *rows = nullptr;
    mkv_status status = read_covariates(run, run->given.future, &rows);
    if (!rows)
        return status;
    const own_future *futures = match_sequences(run);
    horizon->n_steps = run->given.steps ? run->given.steps : *run->covariates.data.lengths;
    double *future = allocate(run, horizon->n_steps, n_sequences * width * sizeof *future);
    horizon->future = future;
    for (const own_future *own = futures; own < futures + n_sequences; own++)
        for (size_t cell = 0; cell < horizon->n_steps * width; cell++)
            *future++ = cell < own->length * width ? rows[own->first * width + cell] : NAN;
    return check_follows_data(run, futures, ends, n_ends);
}

/* The library knows no options or files. Its errors about the covariates ahead speak of "the future", or
 * begin with the step. */
bool blame_future(job *run, mkv_status status) {
    if (status != MKV_BAD_DATA || run->error.row != MKV_NOWHERE)
        return false;
    char *cause = formatted(run, "%s", run->error.message + run->error.cause_at),
         *hint = strstr(cause, " (give the future");
    if (!strstr(cause, " the future") && !(run->given.future && strstr(cause, "at step ") == cause))
        return false;
    if (hint)
        *hint = '\0';
    if (run->given.future)
        mkv_fail(&run->error, status, "%s: %s%s", run->covariate_table->source, cause,
                 strchr(cause, '(') ? ""
                                    : " (--future needs a full row for each step ahead of each sequence)");
    else
        mkv_fail(&run->error, status, "%s (give the covariates of the steps ahead with --future)", cause);
    return true;
}
