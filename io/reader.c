/* Reading a file's lines into its table, all at once or a block at a time. */
#include "reader.h"

#include "numbers.h"

/* A block stays in the cache. */
constexpr int BLOCK_BYTES = 1 << 18;

void mkv_reader_free(mkv_reader *in) {
    if (!in)
        return;
    mkv_splitter_end(&in->splitter);
    mkv_dictionary_clear(&in->records);
    mkv_source_close(in->source);
    free(in->path);
    free(in);
}

static size_t bytes_held(const mkv_table *table) {
    return table->cells.size + (table->cells.count + table->n_rows) * sizeof(size_t);
}

static bool may_end_block(mkv_reader *in, size_t most_bytes) {
    const mkv_table *table = in->table;
    bool is_full = bytes_held(table) >= most_bytes &&
                   (table->format != MKV_FASTA || table->n_passed + table->n_rows >= MKV_TELLING_LETTERS);
    return table->n_rows > 0 &&
           (is_full || (table->is_pipe && most_bytes < SIZE_MAX && in->rest.length == 0 &&
                        mkv_source_is_idle(in->source))) &&
           (table->format != MKV_TABLE || mkv_last_row_is_sure(in));
}

static mkv_status end_file(mkv_reader *in) {
    mkv_table *table = in->table;
    bool is_table = table->format == MKV_TABLE;
    mkv_status status = mkv_source_status(in->source);
    table->has_more = false;
    if (status || (status = is_table ? mkv_end_table(in) : mkv_end_symbols(in)) ||
        table->n_passed + table->n_rows > 0)
        return status;
    if (!is_table || table->n_columns == 0)
        return mkv_fail(in->error, MKV_BAD_DATA, "%s: the file %s", table->source,
                        is_table ? "is empty" : "has no symbols");
    return mkv_fail(in->error, MKV_BAD_DATA,
                    "%s: the file is empty apart from its header (if that is data, see --header%s)",
                    table->source, table->is_guessed ? " and --format" : "");
}

static mkv_status take_next(mkv_reader *in) {
    mkv_line line = in->rest;
    if (line.length == 0 && !mkv_source_next(in->source, &line))
        return end_file(in);
    if (in->table->format == MKV_TABLE)
        return mkv_take_table_line(in, &line);
    size_t length = mkv_symbol_piece(in, &line);
    in->rest = (mkv_line){line.text + length, line.length - length, line.number};
    return mkv_take_symbol_line(in, &(mkv_line){line.text, length, line.number});
}

static mkv_status read_lines(mkv_reader *in, size_t most_bytes) {
    mkv_table *table = in->table;
    mkv_status status = MKV_OK;
    while (!status && table->has_more && !may_end_block(in, most_bytes))
        status = take_next(in);
    if (status || table->n_passed > 0)
        return status;
    table->proven_marks = mkv_proven_marks(table);
    if (table->format == MKV_FASTA)
        table->unknown_letters = mkv_unknown_letters(table);
    return MKV_OK;
}

static mkv_status passed_on(const mkv_reader *in, mkv_status status, mkv_error *error) {
    if (status && error)
        *error = in->failure;
    return status;
}

static mkv_status begin(mkv_reader *in, size_t most_bytes) {
    mkv_table *table = in->table;
    mkv_status status;
    mkv_source_report_to(in->source, in->error);
    table->is_pipe = mkv_source_is_pipe(in->source);
    bool is_impatient = table->is_pipe && most_bytes < SIZE_MAX;
    if ((status =
             mkv_find_layout(in->source, table->source, &in->options, is_impatient, &in->layout, in->error)))
        return status;
    mkv_splitter_begin(&in->splitter, in->layout.dialect, &table->cells);
    table->format = in->layout.format;
    table->is_guessed = in->options.format == MKV_ANY_FORMAT;
    table->separator = in->layout.dialect.separator;
    table->has_more = true;
    if (table->format == MKV_FASTA)
        mkv_source_split_lines(in->source, true);
    return read_lines(in, is_impatient ? in->block_bytes : most_bytes);
}

mkv_status mkv_table_from_source(mkv_source *source, const char *path, const mkv_table_options *options,
                                 size_t most_bytes, mkv_table **table, mkv_error *error) {
    mkv_table_options chosen = options ? *options : (mkv_table_options){};
    *table = mkv_table_new(mkv_path_name(path), &chosen);
    mkv_reader *in = *table ? (*table)->reader = malloc(sizeof *in) : nullptr;
    if (in)
        *in = (mkv_reader){*table,
                           chosen,
                           strdup(path),
                           source,
                           .block_bytes = most_bytes < BLOCK_BYTES ? most_bytes : BLOCK_BYTES,
                           .error = &in->failure,
                           .date_column = MKV_NOWHERE};
    else
        mkv_source_close(source);
    mkv_status status =
        in && in->path ? passed_on(in, begin(in, most_bytes), error) : mkv_io_no_memory(error);
    if (status) {
        mkv_table_free(*table);
        *table = nullptr;
    }
    return status;
}

mkv_status mkv_table_open(const char *path, const mkv_table_options *options, size_t most_bytes,
                          mkv_table **table, mkv_error *error) {
    mkv_source *source;
    *table = nullptr;
    mkv_status status = mkv_source_open(path, options ? options->encoding : nullptr, &source, error);
    return status ? status : mkv_table_from_source(source, path, options, most_bytes, table, error);
}

mkv_status mkv_table_read(const char *path, const mkv_table_options *options, mkv_table **table,
                          mkv_error *error) {
    mkv_status status = mkv_table_open(path, options, SIZE_MAX, table, error);
    if (!status) {
        mkv_reader_free((*table)->reader);
        (*table)->reader = nullptr;
    }
    return status;
}

mkv_status mkv_table_read_rest(mkv_table *table, mkv_error *error) {
    return table->has_more ? passed_on(table->reader, read_lines(table->reader, SIZE_MAX), error) : MKV_OK;
}

mkv_status mkv_table_read_on(mkv_table *table, mkv_error *error) {
    if (table->has_more && table->format == MKV_TABLE)
        table->reader->last_block_has_prose =
            strchr(mkv_cell_of(table, table->n_rows - 1, 0), ' ') != nullptr;
    table->n_passed += table->n_rows;
    table->n_rows = table->cells.count = table->cells.size = 0;
    return table->has_more
               ? passed_on(table->reader, read_lines(table->reader, table->reader->block_bytes), error)
               : MKV_OK;
}

/* What the first block has to say has been said. */
mkv_status mkv_table_reopen(const mkv_table *table, const mkv_notes *notes, mkv_table **again,
                            mkv_error *error) {
    mkv_table_options options = table->reader->options;
    options.notes = nullptr;
    mkv_status status =
        mkv_table_open(table->reader->path, &options, table->reader->block_bytes, again, error);
    if (!status) {
        (*again)->reader->options.notes = notes;
        (*again)->proven_marks = table->proven_marks;
    }
    return status;
}

bool mkv_table_has_more(const mkv_table *table) {
    return table->has_more;
}

bool mkv_table_is_pipe(const mkv_table *table) {
    return table->is_pipe;
}

bool mkv_table_is_live(const mkv_table *table) {
    return table->reader && mkv_source_is_live(table->reader->source);
}
