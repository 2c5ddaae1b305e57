/* Writing results: CSV beside the input, JSON, and aligned tables for people. */
#ifndef MKV_CLI_PRINT_H
#define MKV_CLI_PRINT_H

#include "cli.h"

/* A comma, then the cell. */
void csv_text(const job *run, const char *text);
void csv_probabilities(const job *run, const double *probabilities, size_t count);

/* A comma, then the number to 10 digits, or nothing for NaN. A real has 15, since it may lie far
 * from zero. */
void csv_number(const job *run, double number);
void csv_real(const job *run, double number);
void csv_interval(const job *run, mkv_interval interval);

/* A forecast's header, and the first cells of one of its rows. Both add any column of sequences. */
void csv_forecast_header(job *run, const char *const *names, size_t count);
void csv_forecast_step(const job *run, size_t row, size_t n_steps);

/* The prefix and then the name, for each state. */
const char **state_names_after(job *run, const char *prefix);

/* A JSON list of the states on a path, which leaves out rows that have none. */
void json_path(job *run, const char *const *quoted_states, const size_t *path, size_t length);
const char **json_states(job *run);

/* True unless the steps, sequence by sequence, come in the order of the file. */
bool were_rows_reordered(const job *run);

/* A comma, then "lines": the line of the input for each step among these rows of the data. */
void json_lines(const job *run, size_t first, size_t length);

/* `name`, with as many "input_" before it as it takes to differ from all of `taken`. */
const char *input_name(job *run, const char *name, const char *const *taken, size_t n_taken);

/* Writes the cells of one step's result, each after a comma. */
typedef void (*step_writer)(const job *run, size_t step, const void *results);

void csv_empty_cells(const job *run, size_t count);
void csv_input_cells(const mkv_table *table, size_t row, FILE *file);
void csv_header_beside_input(job *run, const char *const *names, size_t n_names);

/* The input table, with the columns `names` added. */
void csv_beside_input(job *run, const char *const *names, size_t n_names, step_writer write_step,
                      const void *results);

const char *json_text(job *run, const char *text);
const char *json_number(double number, char text[MKV_NUMBER_SIZE]);

/* Cells in reading order. The first column is set left, and the others right unless `is_prose`. */
typedef struct {
    job *run;
    size_t n_columns, n_cells;
    const char **cells;
    bool is_prose;
} grid;

grid grid_new(job *run, size_t n_rows, size_t n_columns);
grid grid_with_header(job *run, size_t n_more_rows, const char *const *header, size_t n_columns);
void grid_print(const grid *table);

static inline void grid_add(grid *table, const char *text) {
    table->cells[table->n_cells++] = text;
}

/* In the columns of a terminal. */
size_t text_width(const char *text);

#endif
