#include "reader.h"

#include "numbers.h"

static mkv_status read_lines(mkv_reader *in, mkv_source *source) {
    mkv_table *table = in->table;
    bool is_table = in->layout.format == MKV_TABLE;
    table->format = in->layout.format;
    table->separator = in->layout.dialect.separator;
    if (table->format == MKV_FASTA)
        mkv_source_split_lines(source);
    mkv_status status = MKV_OK;
    for (mkv_line line; !status && mkv_source_next(source, &line);)
        status = is_table ? mkv_take_table_line(in, &line) : mkv_take_symbol_line(in, &line);
    if (status || (status = mkv_source_status(source)) ||
        (status = is_table ? mkv_end_table(in) : mkv_end_symbols(in)))
        return status;
    if (table->n_rows == 0)
        return mkv_fail(in->error, MKV_BAD_DATA, "%s: the file %s", table->source,
                        !is_table          ? "has no symbols"
                        : table->n_columns ? "is empty apart from its header (if that is data, see --format)"
                                           : "is empty");
    table->proven_marks = mkv_proven_marks(table);
    return MKV_OK;
}

mkv_status mkv_table_read(const char *path, const mkv_table_options *options, mkv_table **table,
                          mkv_error *error) {
    mkv_reader in = {.options = options ? *options : (mkv_table_options){0}, .error = error};
    mkv_source *source = NULL;
    mkv_status status = (in.table = mkv_table_new(mkv_path_name(path), &in.options))
                            ? mkv_source_open(path, in.options.encoding, &source, error)
                            : mkv_io_no_memory(error);
    if (!status && !(status = mkv_find_layout(source, in.table->source, &in.options, &in.layout, error))) {
        mkv_splitter_begin(&in.splitter, in.layout.dialect, &in.table->cells);
        status = read_lines(&in, source);
        mkv_splitter_end(&in.splitter);
    }
    mkv_dictionary_clear(&in.records);
    mkv_source_close(source);
    if (status)
        mkv_table_free(in.table);
    *table = status ? NULL : in.table;
    return status;
}
