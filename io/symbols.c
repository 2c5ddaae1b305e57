/* Each spelling is worked out once, when a cell first has it. */
#include "symbols.h"

#include "cell.h"
#include "number.h"
#include "spelling.h"

#include <math.h>

/* Beside MKV_NOWHERE, for a text that is not in an index. */
#define MISSING (SIZE_MAX - 1)
#define SEVERAL (SIZE_MAX - 2)

static size_t look_up(const mkv_index *index, const char *text) {
    size_t entry = mkv_dictionary_find(&index->texts, text);
    return entry == MKV_NOWHERE || !index->numbers ? MKV_NOWHERE : index->numbers[entry];
}

static bool enter(mkv_index *index, const char *text, size_t number) {
    size_t n_before = index->texts.count, entry = MKV_NOWHERE;
    if (text && mkv_reserve(&index->numbers, &index->capacity, n_before + 1, sizeof(size_t)))
        entry = mkv_dictionary_add(&index->texts, text);
    if (entry != MKV_NOWHERE)
        index->numbers[entry] = entry < n_before && index->numbers[entry] != number ? SEVERAL : number;
    return entry != MKV_NOWHERE;
}

static bool add_symbol(mkv_symbol_reader *reader, const char *name) {
    size_t symbol = reader->symbols.count;
    char *strict = mkv_strict_form(name), *loose = mkv_loose_form(name);
    bool ok = enter(&reader->strict, strict, symbol) && enter(&reader->loose, loose, symbol) &&
              mkv_reserve(&reader->first_use, &reader->use_capacity, symbol + 1, sizeof(size_t)) &&
              mkv_dictionary_add(&reader->symbols, name) != MKV_NOWHERE;
    if (ok)
        reader->first_use[symbol] = MKV_NOWHERE;
    free(strict);
    free(loose);
    return ok;
}

typedef struct {
    mkv_symbol_reader *reader;
    const mkv_table *table;
    size_t row;
    const char *cell;
    char *strict, *loose;
    mkv_error *error;
} spelling;

static bool is_unknown_letter(const mkv_table *table, const char *cell) {
    return table->unknown_letters &&
           strchr(table->unknown_letters, mkv_is_letter(*cell) ? *cell & ~' ' : *cell);
}

/* A word that could be a symbol is not taken for missing just because the model lacks it. */
static bool means_missing(const spelling *found) {
    if (found->table->format >= MKV_LETTERS)
        return is_unknown_letter(found->table, found->cell);
    return mkv_is_missing_symbol(found->cell) ||
           (found->reader->known && !mkv_is_letter(*found->cell) && mkv_is_missing_number(found->cell));
}

static mkv_status refuse_unknown(const spelling *found) {
    const mkv_symbol_reader *reader = found->reader;
    char known[MKV_LIST_SIZE] = "";
    for (size_t i = 0; i < reader->symbols.count; i++)
        mkv_list_name(known, reader->symbols.texts[i]);
    return mkv_refuse_cell(found->table, found->row, reader->column, found->error,
                           "is an unknown %s (the model has %s)", reader->noun, known);
}

/* A column may spell a symbol in another case than the model does, but only in one way. */
static mkv_status check_one_spelling(const spelling *found, size_t symbol) {
    mkv_symbol_reader *reader = found->reader;
    if (found->table->letter_case == MKV_CASE_IGNORED || found->table->format == MKV_FASTA ||
        !reader->first_use || mkv_dictionary_find(&reader->used, found->strict) != MKV_NOWHERE)
        return MKV_OK;
    size_t other = reader->first_use[symbol];
    if (other == MKV_NOWHERE) {
        reader->first_use[symbol] = reader->used.count;
        return mkv_dictionary_add(&reader->used, found->strict) != MKV_NOWHERE
                   ? MKV_OK
                   : mkv_io_no_memory(found->error);
    }
    const char *earlier = reader->used.texts[other];
    bool has_stop = !strchr(found->cell, '.') != !strchr(earlier, '.');
    return mkv_refuse_cell(found->table, found->row, reader->column, found->error,
                           "and \"%s\" differ only in %s (say --case ignore if they are one %s%s)", earlier,
                           has_stop ? "a full stop" : "case", reader->noun,
                           reader->known ? "" : ", or --case keep if they are two");
}

/* Lower case only masks a stretch of FASTA, so its symbols are named in capitals. */
static mkv_status identify(const spelling *found, size_t *symbol) {
    mkv_symbol_reader *reader = found->reader;
    *symbol = mkv_dictionary_find(&reader->symbols, found->cell);
    if (*symbol == MKV_NOWHERE)
        *symbol = look_up(&reader->strict, found->strict);
    if (*symbol >= SEVERAL && means_missing(found) &&
        !(found->table->format == MKV_FASTA && look_up(&reader->loose, found->loose) < SEVERAL)) {
        *symbol = MISSING;
        return MKV_OK;
    }
    if (*symbol >= SEVERAL && found->table->letter_case != MKV_CASE_KEPT)
        *symbol = look_up(&reader->loose, found->loose);
    if (*symbol >= SEVERAL && reader->known)
        return refuse_unknown(found);
    if (*symbol >= SEVERAL) {
        bool is_masked = found->table->format == MKV_FASTA && found->table->letter_case != MKV_CASE_KEPT &&
                         mkv_is_letter(*found->cell);
        *symbol = reader->symbols.count;
        if (!add_symbol(reader, is_masked ? (char[]){(char)(*found->cell & ~' '), '\0'} : found->cell))
            return mkv_io_no_memory(found->error);
    }
    return check_one_spelling(found, *symbol);
}

static mkv_status learn_spelling(spelling found, size_t *symbol) {
    found.strict = mkv_strict_form(found.cell);
    found.loose = mkv_loose_form(found.cell);
    mkv_status status =
        found.strict && found.loose ? identify(&found, symbol) : mkv_io_no_memory(found.error);
    free(found.strict);
    free(found.loose);
    return status || enter(&found.reader->spellings, found.cell, *symbol) ? status
                                                                          : mkv_io_no_memory(found.error);
}

mkv_status mkv_read_symbols(mkv_symbol_reader *reader, const mkv_table *table, double *codes, size_t stride,
                            mkv_error *error) {
    for (size_t i = reader->symbols.count; reader->known && i < reader->known->n_symbols; i++)
        if (!add_symbol(reader, reader->known->symbols[i]))
            return mkv_io_no_memory(error);
    mkv_status status = MKV_OK;
    for (size_t row = 0; row < table->n_rows && !status; row++) {
        const char *cell = mkv_cell_of(table, row, reader->column);
        size_t symbol = look_up(&reader->spellings, cell);
        if (symbol == MKV_NOWHERE)
            status = learn_spelling((spelling){reader, table, row, cell, .error = error}, &symbol);
        if (codes)
            codes[row * stride] = symbol == MISSING ? NAN : (double)symbol;
    }
    return status;
}

void mkv_symbol_reader_clear(mkv_symbol_reader *reader) {
    mkv_index *indexes[] = {&reader->spellings, &reader->strict, &reader->loose};
    for (size_t i = 0; i < 3; i++) {
        mkv_dictionary_clear(&indexes[i]->texts);
        free(indexes[i]->numbers);
    }
    mkv_dictionary_clear(&reader->symbols);
    mkv_dictionary_clear(&reader->used);
    free(reader->first_use);
}

static int by_number_then_text(const void *left, const void *right) {
    const char *a = *(const char *const *)left, *b = *(const char *const *)right;
    double x = INFINITY, y = INFINITY;
    mkv_read_number(a, '.', &x);
    mkv_read_number(b, '.', &y);
    return x != y ? (x > y) - (x < y) : strcmp(a, b);
}

static mkv_status read_whole_file(mkv_symbol_reader *reader, const mkv_table *table, mkv_error *error) {
    mkv_table *again;
    mkv_status status = mkv_table_reopen(table, nullptr, &again, error);
    while (!status && again->n_rows > 0 && !(status = mkv_read_symbols(reader, again, nullptr, 0, error)))
        status = mkv_table_read_on(again, error);
    mkv_table_free(again);
    return status;
}

mkv_status mkv_table_symbols(const mkv_table *table, size_t column, const char ***symbols, size_t *n_symbols,
                             mkv_error *error) {
    mkv_symbol_reader reader = {column, .noun = "symbol"};
    mkv_status status = table->has_more && !table->is_pipe
                            ? read_whole_file(&reader, table, error)
                            : mkv_read_symbols(&reader, table, nullptr, 0, error);
    *n_symbols = reader.symbols.count;
    *symbols = nullptr;
    if (!status && *n_symbols == 0)
        status = mkv_fail(error, MKV_BAD_DATA, "%s: column \"%s\" has no values", table->source,
                          mkv_table_name(table, column));
    if (!status && !(*symbols = mkv_dictionary_pack(&reader.symbols)))
        status = mkv_io_no_memory(error);
    if (*symbols)
        qsort(*symbols, *n_symbols, sizeof **symbols, by_number_then_text);
    mkv_symbol_reader_clear(&reader);
    return status;
}
