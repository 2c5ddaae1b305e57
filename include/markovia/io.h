/* Files: models as JSON, tables as CSV, and output that is replaced atomically.
 * This is a second library, markovia-io, because it needs jansson, libcsv, utf8proc and zlib and the core
 * does not. */
#ifndef MARKOVIA_IO_H
#define MARKOVIA_IO_H

#include <markovia/system.h>

#include <stdio.h>

/* The caller frees `*model`. Errors name the file, and the line or the state. */
MKV_API mkv_status mkv_model_load(const char *path, const mkv_notes *notes, mkv_model **model,
                                  mkv_error *error);
MKV_API mkv_status mkv_model_save(const mkv_model *model, const char *path, mkv_error *error);

MKV_API mkv_status mkv_model_write(const mkv_model *model, FILE *file, mkv_error *error);

MKV_API mkv_status mkv_system_load(const char *path, mkv_system **system, mkv_error *error);
MKV_API mkv_status mkv_system_save(const mkv_system *system, const char *path, mkv_error *error);
MKV_API mkv_status mkv_system_write(const mkv_system *system, FILE *file, mkv_error *error);

/* Reads a JSON file, such as a sketch or a model with a custom family. The caller clears `tree`. */
MKV_API mkv_status mkv_json_read(const char *path, mkv_value *tree, mkv_error *error);

/* Writes a tree as indented JSON. A number that is not finite becomes null. */
MKV_API mkv_status mkv_json_write(const mkv_value *tree, FILE *file, mkv_error *error);

/* `text` as a JSON string, which the caller frees; nullptr if it is not UTF-8 or memory runs out. */
MKV_API char *mkv_json_quote(const char *text);

constexpr int MKV_NUMBER_SIZE = 32;

/* The shortest text that reads back as the same double, with a decimal point in any locale. */
MKV_API const char *mkv_format_number(double number, char text[MKV_NUMBER_SIZE]);

/* Writes one CSV cell. Text that a spreadsheet would run as a formula gets a leading apostrophe, which
 * mkv_table_read removes. */
MKV_API void mkv_csv_write_cell(const char *text, FILE *file);

typedef struct {
    FILE *file;
    char *path, *temporary; /* the second, if not nullptr, is for a signal handler to unlink */
    FILE *target;           /* `file` itself, or where its gzipped bytes go */
} mkv_output;

/* Opens a file to replace `path`, or standard output for nullptr or "-". Nothing at `path` changes until
 * mkv_output_commit succeeds. A path that ends in .gz is gzipped. Commit and abandon both release
 * the output. */
MKV_API mkv_status mkv_output_open(const char *path, mkv_output *output, mkv_error *error);
MKV_API mkv_status mkv_output_commit(mkv_output *output, mkv_error *error);
MKV_API void mkv_output_abandon(mkv_output *output);

typedef struct mkv_table mkv_table;

/* In a table of one column, an empty line could be a missing value or mere spacing. */
typedef enum { MKV_EMPTY_LINES_REFUSED, MKV_EMPTY_LINES_SKIPPED, MKV_EMPTY_LINES_MISSING } mkv_empty_lines;

/* Words and letters are plain text, with a step for each. */
typedef enum { MKV_ANY_FORMAT, MKV_TABLE, MKV_WORDS, MKV_LETTERS, MKV_FASTA } mkv_format;

typedef enum { MKV_ANY_DATE_ORDER, MKV_DAY_FIRST, MKV_MONTH_FIRST, MKV_YEAR_FIRST } mkv_date_order;

/* Of symbols that differ in nothing else. */
typedef enum { MKV_CASE_REFUSED, MKV_CASE_IGNORED, MKV_CASE_KEPT } mkv_letter_case;

#define MKV_NO_HEADER SIZE_MAX

/* The limit on a line holds for model files too. */
constexpr int MKV_LONGEST_LINE = 64 << 20;
constexpr int MKV_MOST_COLUMNS = 100000;

/* What is zero is worked out from the file, which is refused if it could be read in two ways. */
typedef struct {
    /* The columns that the caller expects help to find the header, or stand in for one. */
    const mkv_column *columns;
    size_t n_columns;
    const mkv_notes *notes;
    const char *encoding; /* as iconv names it; nullptr for UTF-8 */
    mkv_format format;
    char separator;     /* ',', ';', '\t', '|' or ' ' */
    char decimal_mark;  /* '.' or ',' */
    size_t header_line; /* from 1, or MKV_NO_HEADER */
    mkv_date_order date_order;
    mkv_letter_case letter_case;
    mkv_empty_lines empty_lines;
} mkv_table_options;

/* Reads a file, plain or gzipped, or standard input for "-"; docs/input.md lists the forms that it may take.
 * `options` may be nullptr. The caller frees `*table`. */
MKV_API mkv_status mkv_table_read(const char *path, const mkv_table_options *options, mkv_table **table,
                                  mkv_error *error);

/* A table of options->columns typed in one line: spaces separate steps, and commas the columns of a step. */
MKV_API mkv_status mkv_table_from_words(const char *words, const mkv_table_options *options,
                                        mkv_table **table, mkv_error *error);
MKV_API void mkv_table_free(mkv_table *table);

MKV_API size_t mkv_table_n_rows(const mkv_table *table);
MKV_API size_t mkv_table_n_columns(const mkv_table *table);
MKV_API const char *mkv_table_name(const mkv_table *table, size_t column);
MKV_API const char *mkv_table_cell(const mkv_table *table, size_t row, size_t column);

/* The column that tells the records of FASTA apart, or nullptr. */
MKV_API const char *mkv_table_sequence(const mkv_table *table);

/* Finds a column by its name or, failing that, by its name in another letter case. */
MKV_API mkv_status mkv_table_find(const mkv_table *table, const char *name, size_t *column, mkv_error *error);

/* True if most of a column's values are meant as numbers, whether or not they can all be read. */
MKV_API bool mkv_table_is_numeric(const mkv_table *table, size_t column);

/* True if a column only names its rows, as ids, dates and row numbers do, or never changes. */
MKV_API bool mkv_table_is_index(const mkv_table *table, size_t column);

/* True if a column's name or cells leave little doubt that it tells the time. */
MKV_API bool mkv_table_is_sure_time(const mkv_table *table, size_t column);

/* The distinct values of a column, with numbers in numeric order. The caller frees `*symbols`, which
 * holds the strings too. */
MKV_API mkv_status mkv_table_symbols(const mkv_table *table, size_t column, const char ***symbols,
                                     size_t *n_symbols, mkv_error *error);

typedef struct {
    const mkv_column *columns;
    size_t n_columns;
    mkv_transform transform; /* for the columns of numbers */
    const char *sequence;    /* the column that tells sequences apart, or nullptr */
    size_t n_lags;           /* of the model */
    mkv_column labels;       /* the column of known states, if it has a name; its symbols are the states */
    const char *weights;     /* the column with each sequence's weight, or nullptr */
    const char *time;        /* the column that orders the rows, or nullptr to look for one */
    bool keeps_order;        /* of the file, whatever its times */
} mkv_selection;

/* A table's rows as steps. It borrows the table, and is read-only for the caller. */
typedef struct {
    mkv_data data;
    const mkv_table *table;
    const char **ids;     /* [sequence]; nullptr for no sequence column */
    size_t time_column;   /* of the table, or MKV_NOWHERE */
    size_t *table_column; /* [column of the data] */
    size_t *table_row;    /* [row of the data] */
    size_t *data_row;     /* [row of the table], or one of the two values below */
    bool has_dates;       /* or times of day, in its column of times */
    bool has_unix_times;  /* which were turned into the model's unit of time */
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
