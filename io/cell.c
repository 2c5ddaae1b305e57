#include "cell.h"

#include "date.h"
#include "number.h"

bool mkv_is_missing_symbol(const char *text) {
    static const char *const spellings[] = {"",    "NA",  "N/A",  "n/a",  "#N/A", "<NA>", "NaN",
                                            "nan", "NAN", "null", "NULL", "\\N",  "?"};
    for (size_t i = 0; i < MKV_COUNT_OF(spellings); i++)
        if (*text == *spellings[i] && strcmp(text, spellings[i]) == 0)
            return true;
    return false;
}

bool mkv_is_missing_number(const char *text) {
    return !mkv_is_digit(*text) &&
           (mkv_is_missing_symbol(text) ||
            mkv_is_one_of(text, strlen(text),
                          "na|n/a|n.a.|#n/a|#na|nan|-nan|nat|null|none|nil|missing|-|--|–|—|.|..|\u00a0"));
}

bool mkv_is_value(const char *text) {
    return mkv_looks_numeric(text) || mkv_read_date(text, &(mkv_date){});
}

/* Earlier apostrophes count for nothing, so that the guard can always be undone. */
static bool needs_guard(const char *text) {
    double number;
    while (*text == '\'')
        text++;
    bool is_formula =
        *text == '=' || *text == '+' || *text == '-' || *text == '@' || *text == '\t' || *text == '\r';
    return is_formula && text[1] && !mkv_read_number(text, '.', &number) &&
           !mkv_read_number(text, ',', &number);
}

static bool needs_quotes(const char *text) {
    const char *end = text;
    while (*end && *end != ',' && *end != ';' && *end != '"' && *end != '\t' && *end != '\r' && *end != '\n')
        end++;
    return *end || (end > text && (*text == ' ' || end[-1] == ' '));
}

bool mkv_cell_is_guarded(const char *text) {
    return *text == '\'' && needs_guard(text);
}

void mkv_csv_write_cell(const char *text, FILE *file) {
    bool is_quoted = needs_quotes(text);
    if (is_quoted)
        putc_unlocked('"', file);
    if (needs_guard(text))
        putc_unlocked('\'', file);
    for (; *text; text++) {
        if (*text == '"')
            putc_unlocked('"', file);
        putc_unlocked(*text, file);
    }
    if (is_quoted)
        putc_unlocked('"', file);
}
