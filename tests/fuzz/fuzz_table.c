/* Any bytes are refused, or give a table whose rows each become one step. The last four choose
 * the options. */
#include "fuzz.h"

/* `first_rows` is of the same file, or nullptr. */
static void check_blocks(mkv_table *first_rows, const mkv_selection *selection, size_t n_table_rows) {
    mkv_blocks *blocks = nullptr;
    mkv_error error;
    size_t n_rows = 0;
    if (first_rows && succeeds(mkv_blocks_open(first_rows, selection, nullptr, &blocks, &error), &error))
        for (mkv_block block;
             succeeds(mkv_blocks_next(blocks, &block, &error), &error) && block.rows.data.n_rows > 0;)
            n_rows += block.rows.data.n_rows;
    REQUIRE(n_rows <= n_table_rows + 1);
    mkv_blocks_free(blocks);
}

static void check_steps(const mkv_table *table, mkv_table *first_rows, mkv_selection selection) {
    check_blocks(first_rows, &selection, mkv_table_n_rows(table));
    mkv_observations steps;
    mkv_error error;
    if (!succeeds(mkv_observations_read(table, &selection, nullptr, &steps, &error), &error))
        return;
    size_t n_rows = 0;
    for (size_t s = 0; s < steps.data.n_sequences; s++)
        n_rows += steps.data.lengths[s];
    REQUIRE(n_rows == steps.data.n_rows && n_rows <= mkv_table_n_rows(table));
    for (size_t row = 0; row < n_rows; row++) {
        double value = steps.data.values[row];
        REQUIRE(steps.data_row[steps.table_row[row]] == row);
        REQUIRE(isnan(value) || (selection.columns->n_symbols ? value < (double)selection.columns->n_symbols
                                                              : isfinite(value) || selection.transform));
    }
    mkv_observations_clear(&steps);
}

static void check_column(const mkv_table *table, mkv_table *first_rows, size_t place, uint8_t choices) {
    size_t n_columns = mkv_table_n_columns(table);
    mkv_column column = {mkv_table_name(table, place), MKV_REALS};
    const char **symbols = nullptr, *next = mkv_table_name(table, (place + 1) % n_columns);
    mkv_error error;
    if (!mkv_table_is_numeric(table, place) &&
        succeeds(mkv_table_symbols(table, place, &symbols, &column.n_symbols, &error), &error))
        column = (mkv_column){column.name, MKV_SYMBOLS, column.n_symbols, symbols};
    column.n_symbols = symbols ? column.n_symbols : 0;
    check_steps(
        table, first_rows,
        (mkv_selection){
            &column, 1, choices % 8 == 1 ? MKV_DIFFERENCE : MKV_AS_IS,
            .sequence = choices % 5 == 1 && mkv_table_is_index(table, 0) ? mkv_table_name(table, 0) : nullptr,
            .weights = choices % 11 == 1 ? next : nullptr, .time = choices % 7 == 1 ? next : nullptr});
    mkv_table_is_index(table, place);
    free(symbols);
}

/* Seeds end in a few line feeds, which choose the defaults. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    const mkv_column expected[] = {{"x", MKV_REALS}, {"sky", MKV_SYMBOLS, 2, (const char *[]){"U", "N"}}};
    uint8_t choice[4] = {};
    for (size_t i = 0; i < sizeof choice && size > 0; i++)
        choice[i] = bytes[--size] ^ '\n';
    mkv_table_options options = {expected + choice[0] % 4 / 3,
                                 choice[0] % 4 - 2U * (choice[0] % 4 == 3),
                                 .encoding = choice[0] / 4 == 63 ? "UTF-16" : nullptr,
                                 .format = (mkv_format)(choice[0] / 4 < 5 ? choice[0] / 4 : 0),
                                 .separator = "\0\0\0,;\t| "[choice[1] % 8],
                                 .decimal_mark = "\0\0.,"[choice[1] / 8 % 4],
                                 .header_line = choice[1] / 32 == 7 ? MKV_NO_HEADER : choice[1] / 32 / 2,
                                 .date_order = (mkv_date_order)(choice[2] % 4),
                                 .letter_case = (mkv_letter_case)(choice[2] / 4 % 3),
                                 .empty_lines = (mkv_empty_lines)(choice[2] / 16 % 3)};
    mkv_table *table;
    mkv_error error;
    if (succeeds(mkv_table_read(file_with(bytes, size), &options, &table, &error), &error)) {
        REQUIRE(mkv_table_n_rows(table) > 0 && mkv_table_n_columns(table) > 0);
        for (size_t column = 0; column < mkv_table_n_columns(table) && column < 4; column++) {
            mkv_table *first_rows = nullptr;
            if (column == choice[3] % 2U)
                succeeds(mkv_table_open(file_with(bytes, size), &options, 1 + choice[3], &first_rows, &error),
                         &error);
            check_column(table, first_rows, column, choice[3]);
            mkv_table_free(first_rows);
        }
    }
    mkv_table_free(table);
    char *words = strndup((const char *)bytes, size);
    options.n_columns += options.n_columns == 0;
    if (succeeds(mkv_table_from_words(words, &options, &table, &error), &error))
        check_column(table, nullptr, 0, choice[3]);
    mkv_table_free(table);
    free(words);
    return 0;
}
