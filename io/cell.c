#include "cell.h"

#include "common.h"

#include <float.h>
#include <math.h>

static const char DIGITS[] = "0123456789";

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

bool mkv_cell_is_missing(const char *text) {
    static const char *const spellings[] = {"",    "NA",  "N/A", "n/a",  "#N/A",
                                            "NaN", "nan", "NAN", "null", "NULL"};
    for (size_t i = 0; !is_digit(*text) && i < sizeof spellings / sizeof *spellings; i++)
        if (*text == *spellings[i] && strcmp(text, spellings[i]) == 0)
            return true;
    return false;
}

/* Doubles hold these exactly. */
static const double POWERS_OF_TEN[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                       1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
enum { EXACT_POWERS = sizeof POWERS_OF_TEN / sizeof *POWERS_OF_TEN };

/* The digits go to strtod without their mark, which it would read by the locale. Up to 15 of them and a small
 * power of ten are both exact, so one operation rounds as strtod would (Clinger's fast path). */
bool mkv_cell_number(const char *text, char mark, double *number) {
    enum { LONGEST = 400, EXPONENT_DIGITS = 6 };
    char plain[LONGEST + 2 + EXPONENT_DIGITS + 1], *out = plain;
    long exponent = 0, n_digits = 0;
    uint64_t digits = 0;
    if (*text == '-' || *text == '+')
        *out++ = *text++;
    for (bool in_fraction = false; out < plain + LONGEST; text++) {
        if (is_digit(*text)) {
            *out++ = *text;
            digits = 10 * digits + (uint64_t)(*text - '0');
            n_digits++;
            exponent -= in_fraction;
        } else if (*text == mark && !in_fraction) {
            in_fraction = true;
        } else {
            break;
        }
    }
    if ((*text == 'e' || *text == 'E') && is_digit(text[1 + (text[1] == '-' || text[1] == '+')])) {
        char *end;
        exponent += lround(fmax(-99999, fmin(99999, (double)strtol(text + 1, &end, 10))));
        text = end;
    }
    if (n_digits == 0 || *text)
        return false;
    if (n_digits <= DBL_DIG && labs(exponent) < EXACT_POWERS) {
        double whole = (double)(int64_t)digits * (*plain == '-' ? -1 : 1),
               power = POWERS_OF_TEN[labs(exponent)];
        *number = exponent < 0 ? whole / power : whole * power;
        return true;
    }
    *out++ = 'e';
    *out++ = exponent < 0 ? '-' : '+';
    exponent = labs(exponent);
    for (long place = exponent < 100 ? 10 : 100000; place > 0; place /= 10)
        *out++ = DIGITS[exponent / place % 10];
    *out = '\0';
    *number = strtod(plain, NULL);
    return true;
}

bool mkv_cell_looks_numeric(const char *text) {
    bool has_digit = false;
    for (const char *c = text; *c; c++) {
        bool is_exponent = (*c == 'e' || *c == 'E') && has_digit && c[1];
        if (!is_exponent && ((*c >= 'a' && *c <= 'z') || (*c >= 'A' && *c <= 'Z')))
            return false;
        has_digit |= is_digit(*c);
    }
    return has_digit;
}

bool mkv_cell_has_decimal_mark(const char *text, char mark) {
    const char *at = strchr(text, mark);
    double number;
    if (!at || !mkv_cell_number(text, mark, &number))
        return false;
    const char *whole = text + strspn(text, "+-");
    return strspn(at + 1, DIGITS) != 3 || at[4] || at - whole > 3 || *whole == '0' || whole == at;
}

bool mkv_cell_is_iso_date(const char *text) {
    for (const char *form = "9999-99-99"; *form; form++, text++)
        if (*form == '9' ? !is_digit(*text) : *text != *form)
            return false;
    return true;
}

/* Earlier apostrophes count for nothing, so that the guard can always be undone. */
static bool needs_guard(const char *text) {
    double number;
    while (*text == '\'')
        text++;
    bool is_formula =
        *text == '=' || *text == '+' || *text == '-' || *text == '@' || *text == '\t' || *text == '\r';
    return is_formula && text[1] && !mkv_cell_number(text, '.', &number) &&
           !mkv_cell_number(text, ',', &number);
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

const char *mkv_format_number(double number, char text[MKV_NUMBER_SIZE]) {
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, MKV_NUMBER_SIZE, "%.*g", digits, number);
        if (strtod(text, NULL) == number)
            break;
    }
    char *comma = strchr(text, ',');
    if (comma)
        *comma = '.';
    return text;
}
