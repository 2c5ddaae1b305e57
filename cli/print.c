#include "print.h"

#include <math.h>
#include <utf8proc.h>

void csv_text(const job *run, const char *text) {
    putc_unlocked(',', run->out);
    mkv_csv_write_cell(text, run->out);
}

/* In the form of "%.10g", several times as fast; the last digit can differ by one. The bounds lie just under
 * what would round up to the next power of ten. */
static void write_probability(double probability, FILE *file) {
    enum { N_DIGITS = 10, MOST_ZEROS = 3 };
    if (probability == 0 || fabs(probability - 1) < 5e-11) {
        putc_unlocked(probability == 0 ? '0' : '1', file);
        return;
    }
    if (!(probability > 1e-98 && probability < 0.99999999994)) {
        fprintf(file, "%.*g", N_DIGITS, probability);
        return;
    }
    int n_zeros = 0;
    for (; probability < 0.9999999999e-8; n_zeros += 8)
        probability *= 1e8;
    for (; probability < 0.099999999994; n_zeros++)
        probability *= 10;
    char digits[N_DIGITS], *end = digits + N_DIGITS;
    for (long long left = llrint(probability * 1e10), i = N_DIGITS; i-- > 0; left /= 10)
        digits[i] = (char)('0' + left % 10);
    while (end[-1] == '0')
        end--;
    for (int i = 0; n_zeros <= MOST_ZEROS && i < 2 + n_zeros; i++)
        putc_unlocked("0.000"[i], file);
    for (const char *digit = digits; digit < end; digit++) {
        if (n_zeros > MOST_ZEROS && digit == digits + 1)
            putc_unlocked('.', file);
        putc_unlocked(*digit, file);
    }
    const char exponent[] = {'e', '-', (char)('0' + (n_zeros + 1) / 10), (char)('0' + (n_zeros + 1) % 10), 0};
    if (n_zeros > MOST_ZEROS)
        fputs_unlocked(exponent, file);
}

void csv_probabilities(const job *run, const double *probabilities, size_t count) {
    for (size_t i = 0; i < count; i++) {
        putc_unlocked(',', run->out);
        write_probability(probabilities[i], run->out);
    }
}

void csv_number(const job *run, double number) {
    putc_unlocked(',', run->out);
    if (!isnan(number))
        fprintf(run->out, "%.10g", number);
}

const char **json_states(job *run) {
    const char **names = allocate(run, mkv_model_n_states(run->model), sizeof *names);
    for (size_t k = 0; k < mkv_model_n_states(run->model); k++)
        names[k] = json_text(run, mkv_model_states(run->model)[k]);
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

const char **state_names_after(job *run, const char *prefix) {
    const char **names = allocate(run, mkv_model_n_states(run->model), sizeof *names);
    for (size_t k = 0; k < mkv_model_n_states(run->model); k++)
        names[k] = formatted(run, "%s%s", prefix, mkv_model_states(run->model)[k]);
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
