#include "print.h"

#include "digits.h"
#include "io/table.h"

#include <math.h>
#include <utf8proc.h>

constexpr int FEW_DIGITS = 10;

void csv_text(const job *run, const char *text) {
    putc_unlocked(',', run->out);
    mkv_csv_write_cell(text, run->out);
}

static void write_digits(double number, int n_digits, FILE *file) {
    char text[DIGITS_SIZE];
    fwrite_unlocked(text, 1, format_digits(number, n_digits, text), file);
}

void csv_probabilities(const job *run, const double *probabilities, size_t count) {
    for (size_t i = 0; i < count; i++) {
        putc_unlocked(',', run->out);
        write_digits(probabilities[i], FEW_DIGITS, run->out);
    }
}

void csv_number(const job *run, double number) {
    putc_unlocked(',', run->out);
    if (!isnan(number))
        write_digits(number, FEW_DIGITS, run->out);
}

void csv_real(const job *run, double number) {
    putc_unlocked(',', run->out);
    if (!isnan(number))
        write_digits(number, MOST_DIGITS, run->out);
}

void csv_interval(const job *run, mkv_interval interval) {
    csv_real(run, interval.mean);
    csv_real(run, interval.lower);
    csv_real(run, interval.upper);
}

const char **json_states(job *run) {
    const char **names = allocate(run, count_states(run), sizeof *names);
    for (size_t k = 0; k < count_states(run); k++)
        names[k] = json_text(run, states_of(run)[k]);
    return names;
}

void json_path(job *run, const char *const *quoted_states, const size_t *path, size_t length) {
    fputc('[', run->out);
    for (size_t t = 0; t < length; t++)
        if (path[t] != MKV_NOWHERE) {
            fputs(quoted_states[path[t]], run->out);
            fputs(t + 1 < length ? ", " : "", run->out);
        }
    fputc(']', run->out);
}

bool were_rows_reordered(const job *run) {
    const size_t *table_row = run->observations.table_row;
    for (size_t row = 1; row < run->observations.data.n_rows; row++)
        if (table_row[row] < table_row[row - 1])
            return true;
    return false;
}

void json_lines(const job *run, size_t first, size_t length) {
    const size_t *table_row = run->observations.table_row + first;
    fputs(", \"lines\": [", run->out);
    for (size_t t = count_lags(run); t < length; t++)
        fprintf(run->out, "%zu%s", run->table->lines[table_row[t] + 1], t + 1 < length ? ", " : "");
    fputc(']', run->out);
}

const char **state_names_after(job *run, const char *prefix) {
    const char **names = allocate(run, count_states(run), sizeof *names);
    for (size_t k = 0; k < count_states(run); k++)
        names[k] = formatted(run, "%s%s", prefix, states_of(run)[k]);
    return names;
}

static bool is_among(const char *name, const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

const char *input_name(job *run, const char *name, const char *const *taken, size_t n_taken) {
    while (is_among(name, taken, n_taken))
        name = formatted(run, "input_%s", name);
    return name;
}

void csv_header_beside_input(job *run, const char *const *names, size_t n_names) {
    size_t n_inputs = mkv_table_n_columns(run->table), n_all = n_inputs + n_names;
    const char **header = allocate(run, n_all, sizeof *header);
    for (size_t c = 0; c < n_all; c++)
        header[c] = c < n_inputs ? mkv_table_name(run->table, c) : names[c - n_inputs];
    for (size_t c = 0; c < n_inputs; c++)
        if (is_among(header[c], names, n_names))
            header[c] = input_name(run, header[c], header, n_all);
    mkv_csv_write_cell(header[0], run->out);
    for (size_t c = 1; c < n_all; c++)
        csv_text(run, header[c]);
    putc_unlocked('\n', run->out);
}

void csv_empty_cells(const job *run, size_t count) {
    for (; count > 0; count--)
        putc_unlocked(',', run->out);
}

void csv_input_cells(const mkv_table *table, size_t row, FILE *file) {
    for (size_t c = 0, n_inputs = mkv_table_n_columns(table); c < n_inputs; c++) {
        if (c > 0)
            putc_unlocked(',', file);
        mkv_csv_write_cell(mkv_table_cell(table, row, c), file);
    }
}

void csv_beside_input(job *run, const char *const *names, size_t n_names, step_writer write_step,
                      const void *results) {
    size_t n_rows = mkv_table_n_rows(run->table);
    csv_header_beside_input(run, names, n_names);
    for (size_t row = 0; row < n_rows && !ferror_unlocked(run->out); row++) {
        size_t step = run->observations.data_row[row];
        if (step == MKV_EMPTY_ROW)
            continue;
        csv_input_cells(run->table, row, run->out);
        if (step == MKV_NO_PREDECESSOR)
            csv_empty_cells(run, n_names);
        else
            write_step(run, step, results);
        putc_unlocked('\n', run->out);
    }
}

void csv_forecast_header(job *run, const char *const *names, size_t count) {
    if (run->given.sequence) {
        mkv_csv_write_cell(input_name(run, run->given.sequence, names, count), run->out);
        fputc(',', run->out);
    }
    fputs(names[0], run->out);
    for (size_t i = 1; i < count; i++)
        csv_text(run, names[i]);
    fputc('\n', run->out);
}

void csv_forecast_step(const job *run, size_t row, size_t n_steps) {
    if (run->given.sequence) {
        mkv_csv_write_cell(sequence_id(run, row / n_steps), run->out);
        fputc(',', run->out);
    }
    fprintf(run->out, "%zu", row % n_steps + 1);
}

const char *json_text(job *run, const char *text) {
    return own(run, mkv_json_quote(text));
}

const char *json_number(double number, char text[MKV_NUMBER_SIZE]) {
    return isfinite(number) ? mkv_format_number(number, text) : "null";
}

size_t text_width(const char *text) {
    size_t width = 0;
    for (int32_t code; *text;) {
        utf8proc_ssize_t size = utf8proc_iterate((const uint8_t *)text, -1, &code);
        width += size > 1 ? (size_t)utf8proc_charwidth(code) : 1;
        text += size > 1 ? size : 1;
    }
    return width;
}

grid grid_new(job *run, size_t n_rows, size_t n_columns) {
    return (grid){
        .run = run, .n_columns = n_columns, .cells = allocate(run, n_rows, n_columns * sizeof(char *))};
}

grid grid_with_header(job *run, size_t n_more_rows, const char *const *header, size_t n_columns) {
    grid table = grid_new(run, 1 + n_more_rows, n_columns);
    for (size_t i = 0; i < n_columns; i++)
        grid_add(&table, header[i]);
    return table;
}

void grid_print(const grid *table) {
    size_t *widths = allocate(table->run, table->n_columns, sizeof *widths);
    for (size_t i = 0; i < table->n_cells; i++)
        if (text_width(table->cells[i]) > widths[i % table->n_columns])
            widths[i % table->n_columns] = text_width(table->cells[i]);
    /* Spaces are owed, and paid only before more text, so that no line ends in them. */
    size_t owed = 0;
    for (size_t i = 0; i < table->n_cells; i++) {
        size_t column = i % table->n_columns, padding = widths[column] - text_width(table->cells[i]);
        bool is_left = column == 0 || table->is_prose;
        owed += 2 + (is_left ? 0 : padding);
        if (*table->cells[i]) {
            fprintf(table->run->out, "%*s%s", (int)owed, "", printable(table->run, table->cells[i]));
            owed = 0;
        }
        owed += is_left ? padding : 0;
        if (column + 1 == table->n_columns) {
            fputc('\n', table->run->out);
            owed = 0;
        }
    }
}
