/* Reading a column of symbols. */
#ifndef MKV_IO_SYMBOLS_H
#define MKV_IO_SYMBOLS_H

#include "dictionary.h"
#include "table.h"

/* A number for each of some texts. */
typedef struct {
    mkv_dictionary texts;
    size_t *numbers;
    size_t capacity;
} mkv_index;

/* Set the first three, and zero the rest. */
typedef struct {
    size_t column;
    const mkv_column *known; /* nullptr to take whatever symbols the cells have */
    const char *noun;        /* for them in a message */

    mkv_dictionary symbols;
    mkv_index spellings;     /* that cells have had */
    mkv_index strict, loose; /* forms of the symbols */
    mkv_dictionary used;     /* the strict forms that cells have had */
    size_t *first_use;       /* [symbol]: one of those, or MKV_NOWHERE */
    size_t use_capacity;
} mkv_symbol_reader;

/* Fills codes[row * stride], unless that is nullptr. */
mkv_status mkv_read_symbols(mkv_symbol_reader *reader, const mkv_table *table, double *codes, size_t stride,
                            mkv_error *error);
void mkv_symbol_reader_clear(mkv_symbol_reader *reader);

#endif
