#include "headings.h"

static bool is_named(const char *heading, mkv_span name) {
    size_t at = 0;
    for (; *heading && *heading != '(' && *heading != '['; heading++) {
        if (!mkv_is_letter(*heading) && !mkv_is_digit(*heading))
            continue;
        if (at == name.length || (*heading | ' ') != name.text[at])
            return false;
        at++;
    }
    return at == name.length;
}

size_t mkv_column_named(const mkv_table *table, const char *names) {
    for (size_t length; *names; names += length + (names[length] == '|')) {
        length = strcspn(names, "|");
        for (size_t column = 0; column < table->n_columns; column++)
            if (is_named(mkv_table_name(table, column), (mkv_span){names, length}))
                return column;
    }
    return MKV_NOWHERE;
}

bool mkv_has_word(const char *heading, const char *words) {
    for (size_t length; *heading; heading += length + (length == 0)) {
        length = 0;
        while (mkv_is_letter(heading[length]) &&
               (length == 0 || heading[length] >= 'a' || heading[length - 1] < 'a'))
            length++;
        if (length > 0 && mkv_is_one_of(heading, length, words))
            return true;
    }
    return false;
}

size_t mkv_column_with_word(const mkv_table *table, const char *words) {
    size_t found = MKV_NOWHERE, count = 0;
    for (size_t column = 0; column < table->n_columns; column++)
        if (mkv_has_word(mkv_table_name(table, column), words)) {
            found = column;
            count++;
        }
    return count == 1 ? found : MKV_NOWHERE;
}

mkv_status mkv_refuse_columns(const mkv_table *table, const char *wanted, mkv_error *error) {
    char names[MKV_LIST_SIZE];
    mkv_list_columns(table, names);
    if (*table->lines == 0)
        return mkv_fail(error, MKV_BAD_DATA, "%s: there is no header, and %s", table->source, wanted);
    return mkv_fail(error, MKV_BAD_DATA, "%s:%zu: the header has %s, and %s", table->source, *table->lines,
                    names, wanted);
}
