/* What the sections of a report share. */
#ifndef MKV_CLI_REPORT_H
#define MKV_CLI_REPORT_H

#include "chart.h"

constexpr int MOST_DRAWN_COLUMNS = 4;
constexpr int MOST_DRAWN_SYMBOLS = 12;

typedef struct {
    job *run;
    const mkv_data *data;
    size_t n_states;
    const size_t *path;
    const double *posterior;
    const bool *is_first; /* [row]: of its sequence */

    /* The states that hold most of the data get a colour each, and the others share the last, a grey. */
    size_t coloured[MOST_COLOURS], n_coloured;
    const size_t *colour_of; /* [state] */
    const double *steps_in;  /* [state], expected */

    size_t drawn[MOST_DRAWN_COLUMNS], n_drawn; /* columns of numbers or symbols */
} report;

static inline const mkv_column *column_of(const report *about, size_t column) {
    return &columns_of(about->run)[column];
}

static inline double value_at(const report *about, size_t row, size_t column) {
    return about->data->values[row * about->data->n_columns + column];
}

/* Markup, as are the next two. */
const char *label_of_state(const report *about, size_t state);

/* Its name, and any transform. */
const char *column_title(const report *about, size_t column);

/* The time of a row or, if it has none, its place. */
const char *time_of(const report *about, size_t row);

/* The commonest symbols of a column, in the model's order. place[symbol] is MKV_NOWHERE for the others. */
typedef struct {
    size_t symbols[MOST_DRAWN_SYMBOLS], count;
    const size_t *place;
} symbol_choice;

symbol_choice choose_symbols(const report *about, size_t column);

/* Fills `chosen` with the places of up to `most` of the largest weights, in order of place. Returns
 * how many. */
size_t choose_largest(const double *weights, size_t count, size_t most, size_t *chosen);

/* Marks a place on a chart's x axis with the time of a row. */
void label_row(const report *about, const chart *picture, double place, size_t row);

const bool *mark_first_rows(job *run);
double normal_quantile(double probability);
int ascending(const void *left, const void *right);

/* What is drawn over time: values[row * stride] for `count` rows from `first`. */
typedef struct {
    const double *values;
    size_t stride, first, count;
} series;

/* Draws a series within a chart whose x is the row. */
void draw_series(const report *about, const chart *picture, series shown);

/* A section that cannot be made says why, and only a failure of the whole job is returned. */
mkv_status explain_absence(const report *about, mkv_status status);

/* The same for a forecast, except that a fault in the table of --future fails the job. */
mkv_status explain_no_forecast(const report *about, mkv_status status);

/* For the last sequence, from --steps and --future. It says so if it cuts them short. */
mkv_status choose_horizon(job *run, size_t most_steps, mkv_horizon *horizon);

mkv_status report_series(const report *about);
mkv_status report_distributions(const report *about);
mkv_status report_transitions(const report *about);
mkv_status report_forecast(const report *about);
mkv_status report_residuals(const report *about);
mkv_status report_parameters(const report *about);

#endif
