/* Files: models as JSON, tables as CSV, and output that is replaced atomically.
 * This is a second library, markovia-io, because it needs jansson, libcsv and zlib and the core does not. */
#ifndef MARKOVIA_IO_H
#define MARKOVIA_IO_H

#include <markovia/model.h>

#include <stdio.h>

/* The caller frees `*model`. Errors name the file, and the line or the state. */
MKV_API mkv_status mkv_model_load(const char *path, const mkv_notes *notes, mkv_model **model,
                                  mkv_error *error);
MKV_API mkv_status mkv_model_save(const mkv_model *model, const char *path, mkv_error *error);

/* Reads a JSON file, such as a sketch or a model with a custom family. The caller clears `tree`. */
MKV_API mkv_status mkv_json_read(const char *path, mkv_value *tree, mkv_error *error);

/* Writes a tree as indented JSON. A number that is not finite becomes null. */
MKV_API mkv_status mkv_json_write(const mkv_value *tree, FILE *file, mkv_error *error);

/* `text` as a JSON string, which the caller frees; NULL if it is not UTF-8 or memory runs out. */
MKV_API char *mkv_json_quote(const char *text);

enum { MKV_NUMBER_SIZE = 32 };

/* The shortest text that reads back as the same double, with a decimal point in any locale. */
MKV_API const char *mkv_format_number(double number, char text[MKV_NUMBER_SIZE]);

/* Writes one CSV cell. Text that a spreadsheet would run as a formula gets a leading apostrophe, which
 * mkv_table_read removes. */
MKV_API void mkv_csv_write_cell(const char *text, FILE *file);

typedef struct {
    FILE *file;
    char *path, *temporary;
} mkv_output;

/* Opens a file to replace `path`, or standard output for NULL or "-". Nothing at `path` changes until
 * mkv_output_commit succeeds. Commit and abandon both release the output. */
MKV_API mkv_status mkv_output_open(const char *path, mkv_output *output, mkv_error *error);
MKV_API mkv_status mkv_output_commit(mkv_output *output, mkv_error *error);
MKV_API void mkv_output_abandon(mkv_output *output);

typedef struct mkv_table mkv_table;

/* In a table of one column, an empty line could be a missing value or mere spacing. */
typedef enum { MKV_EMPTY_LINES_REFUSED, MKV_EMPTY_LINES_SKIPPED, MKV_EMPTY_LINES_MISSING } mkv_empty_lines;

/* Reads a table with a header from a file, plain or gzipped, or from standard input for "-". The separator is
 * a comma, a semicolon or a tab. The caller frees `*table`. */
MKV_API mkv_status mkv_table_read(const char *path, mkv_empty_lines empty_lines, mkv_table **table,
                                  mkv_error *error);

/* A table typed in one line: spaces separate steps, and commas the columns of a step. */
MKV_API mkv_status mkv_table_from_words(const char *words, const char *const *columns, size_t n_columns,
                                        mkv_table **table, mkv_error *error);
MKV_API void mkv_table_free(mkv_table *table);

MKV_API size_t mkv_table_n_rows(const mkv_table *table);
MKV_API size_t mkv_table_n_columns(const mkv_table *table);
MKV_API const char *mkv_table_name(const mkv_table *table, size_t column);
MKV_API const char *mkv_table_cell(const mkv_table *table, size_t row, size_t column);

/* Finds a column by its name or, failing that, by its name in another letter case. */
MKV_API mkv_status mkv_table_find(const mkv_table *table, const char *name, size_t *column, mkv_error *error);

/* True if most of a column's values are meant as numbers, whether or not they can all be read. */
MKV_API bool mkv_table_is_numeric(const mkv_table *table, size_t column);

/* True if a column only names its rows, as dates and row numbers do. */
MKV_API bool mkv_table_is_index(const mkv_table *table, size_t column);

/* The distinct values of a column, with numbers in numeric order. The caller frees `*symbols`; the strings
 * belong to the table. */
MKV_API mkv_status mkv_table_symbols(const mkv_table *table, size_t column, const char ***symbols,
                                     size_t *n_symbols, mkv_error *error);

typedef struct {
    const mkv_column *columns;
    size_t n_columns;
    mkv_transform transform; /* for the columns of numbers */
    const char *sequence;    /* the column that tells sequences apart, or NULL */
    size_t n_lags;           /* of the model */
    mkv_column labels;       /* the column of known states, if it has a name; its symbols are the states */
    const char *weights;     /* the column with each sequence's weight, or NULL */
} mkv_selection;

/* A table's rows as steps. It borrows the table, and is read-only for the caller. */
typedef struct {
    mkv_data data;
    const mkv_table *table;
    const char **ids;     /* [sequence]; NULL for no sequence column */
    size_t *table_column; /* [column of the data] */
    size_t *table_row;    /* [row of the data] */
    size_t *data_row;     /* [row of the table], or one of the two values below */
} mkv_observations;

#define MKV_NO_PREDECESSOR (SIZE_MAX - 1) /* the transform or the lags use this row up */
#define MKV_EMPTY_ROW SIZE_MAX

MKV_API mkv_status mkv_observations_read(const mkv_table *table, const mkv_selection *selection,
                                         const mkv_notes *notes, mkv_observations *observations,
                                         mkv_error *error);
MKV_API void mkv_observations_clear(mkv_observations *observations);

/* Rewrites an error about the data so that it names the file and line. */
MKV_API void mkv_observations_place_error(const mkv_observations *observations, mkv_error *error);

#endif
