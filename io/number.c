#include "number.h"

#include "common.h"

#include <float.h>
#include <math.h>
#include <utf8proc.h>

constexpr int LONGEST = 400;

/* Doubles hold these exactly. */
static const double POWERS_OF_TEN[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                       1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
constexpr int EXACT_POWERS = MKV_COUNT_OF(POWERS_OF_TEN);

/* The digits go to strtod without their mark, which it would read by the locale. Up to 15 of them and a small
 * power of ten are both exact, so one operation rounds as strtod would (Clinger's fast path). */
bool mkv_read_number(const char *text, char mark, double *number) {
    constexpr int EXPONENT_DIGITS = 6;
    char plain[LONGEST + 2 + EXPONENT_DIGITS + 1], *out = plain;
    long exponent = 0, n_digits = 0;
    uint64_t digits = 0;
    if (*text == '-' || *text == '+')
        *out++ = *text++;
    for (bool in_fraction = false; out < plain + LONGEST; text++) {
        if (mkv_is_digit(*text)) {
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
    if ((*text == 'e' || *text == 'E') && mkv_is_digit(text[1 + (text[1] == '-' || text[1] == '+')])) {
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
        *out++ = (char)('0' + exponent / place % 10);
    *out = '\0';
    *number = strtod(plain, nullptr);
    return true;
}

typedef enum { OTHER, SPACE, MINUS, APOSTROPHE, CURRENCY } sign_kind;

typedef struct {
    sign_kind kind;
    size_t size;
} sign;

static sign sign_at(const char *text) {
    int32_t code;
    utf8proc_ssize_t size = utf8proc_iterate((const uint8_t *)text, -1, &code);
    utf8proc_category_t category = size > 0 ? utf8proc_category(code) : UTF8PROC_CATEGORY_CN;
    sign_kind kind = category == UTF8PROC_CATEGORY_ZS                  ? SPACE
                     : category == UTF8PROC_CATEGORY_SC                ? CURRENCY
                     : code == '-' || code == 0x2212 || code == 0x2013 ? MINUS
                     : code == '\'' || code == 0x2019                  ? APOSTROPHE
                                                                       : OTHER;
    return (sign){kind, size > 0 ? (size_t)size : 1};
}

typedef struct {
    const char *next;
    int n_signs;
    bool is_negative, is_bracketed;
    mkv_amount *amount;
} scan;

static bool take_unit(scan *at, size_t size, bool is_currency) {
    if (*at->amount->unit || size >= sizeof at->amount->unit)
        return false;
    memcpy(at->amount->unit, at->next, size);
    at->amount->is_currency = is_currency;
    at->next += size;
    return true;
}

static void take_sign(scan *at, size_t size, bool is_negative) {
    at->next += size;
    at->n_signs++;
    at->is_negative = is_negative;
}

/* Up to two letters may say whose dollar it is. */
static void take_prefix(scan *at) {
    for (;;) {
        size_t n_letters = 0;
        while (n_letters < 2 && mkv_is_letter(at->next[n_letters]))
            n_letters++;
        sign found = sign_at(at->next + n_letters);
        if (found.kind == CURRENCY && take_unit(at, n_letters + found.size, true))
            continue;
        if (n_letters == 0 && found.kind == SPACE) {
            at->next += found.size;
        } else if (n_letters == 0 && (found.kind == MINUS || *at->next == '+' || *at->next == '(')) {
            at->is_bracketed |= *at->next == '(';
            take_sign(at, found.size, *at->next != '+');
        } else {
            return;
        }
    }
}

static size_t count_digits(const char *text) {
    size_t count = 0;
    while (mkv_is_digit(text[count]))
        count++;
    return count;
}

/* Copies the digits before the mark. Groups have three, or in India two but for the last. */
static char *take_whole_part(scan *at, char mark, char *out) {
    size_t count = count_digits(at->next);
    bool may_group = count > 0 && count <= 3 && *at->next != '0';
    for (char separator = '\0';;) {
        out = mempcpy(out, at->next, count);
        at->next += count;
        sign found = sign_at(at->next);
        bool is_separator =
            found.kind == SPACE || found.kind == APOSTROPHE || *at->next == (mark == '.' ? ',' : '.');
        if (!may_group || !is_separator || (separator && separator != *at->next))
            return out;
        const char *group = at->next + found.size;
        count = count_digits(group);
        if (count != 3 && !(count == 2 && *at->next == ',' && group[2] == ','))
            return out;
        separator = *at->next;
        at->next = group;
    }
}

/* Copies the fraction and the exponent. */
static char *take_rest(scan *at, char mark, char *out) {
    const char *end = at->next;
    if (*end == mark)
        end += 1 + count_digits(end + 1);
    bool is_fortran = (*end == 'D' || *end == 'd') && (end[1] == '-' || end[1] == '+');
    char *letter = out + (end - at->next);
    if (*end == 'e' || *end == 'E' || is_fortran) {
        const char *digits = end + 1 + (end[1] == '-' || end[1] == '+');
        end = mkv_is_digit(*digits) ? digits + count_digits(digits) : end;
    }
    out = mempcpy(out, at->next, (size_t)(end - at->next));
    at->next = end;
    if (letter < out)
        *letter = 'e';
    return out;
}

static bool is_unit_byte(char c) {
    return mkv_is_letter(c) || c == '%' || (c & 0x80);
}

/* "m3/s" may be a unit, but "e-3" and "x10^3" change the number. */
static bool take_word(scan *at) {
    size_t length = strcspn(at->next, " )");
    for (size_t i = 1; i < length; i++)
        if (mkv_is_digit(at->next[i]) && (!mkv_is_letter(at->next[i - 1]) || strchr("eEx", at->next[i - 1])))
            return false;
    return take_unit(at, length, false);
}

/* A word must stand apart from a whole number, since "1A" is more likely a name. */
static void take_suffix(scan *at, bool may_have_word) {
    for (;;) {
        sign found = sign_at(at->next);
        if (found.kind == SPACE) {
            at->next += found.size;
            may_have_word = true;
        } else if (found.kind == MINUS) {
            take_sign(at, found.size, true);
        } else if (*at->next == ')' && at->is_bracketed) {
            at->is_bracketed = false;
            at->next++;
        } else if (found.kind == CURRENCY || *at->next == '%') {
            if (!take_unit(at, found.size, found.kind == CURRENCY))
                return;
        } else if (!is_unit_byte(*at->next) || (mkv_is_letter(*at->next) && !may_have_word) ||
                   !take_word(at)) {
            return;
        }
    }
}

bool mkv_read_amount(const char *text, char mark, mkv_amount *amount) {
    char bare[LONGEST];
    scan at = {text, .amount = amount};
    *amount = (mkv_amount){};
    if (strnlen(text, LONGEST) == LONGEST)
        return false;
    take_prefix(&at);
    char *whole_end = take_whole_part(&at, mark, bare), *end = take_rest(&at, mark, whole_end);
    *end = '\0';
    take_suffix(&at, end > whole_end);
    if (*at.next || at.n_signs > 1 || at.is_bracketed || !mkv_read_number(bare, mark, &amount->value))
        return false;
    amount->value = at.is_negative ? -amount->value : amount->value;
    return true;
}

bool mkv_is_amount(const char *text) {
    mkv_amount amount;
    return mkv_read_amount(text, '.', &amount) || mkv_read_amount(text, ',', &amount);
}

bool mkv_looks_numeric(const char *text) {
    bool has_digit = false, has_letter = false;
    for (const char *c = text; *c; c++) {
        has_digit |= mkv_is_digit(*c);
        has_letter |= mkv_is_letter(*c) || (*c & 0x80);
    }
    return has_digit && (!has_letter || mkv_is_amount(text));
}

const char *mkv_format_number(double number, char text[MKV_NUMBER_SIZE]) {
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, MKV_NUMBER_SIZE, "%.*g", digits, number);
        if (strtod(text, nullptr) == number)
            break;
    }
    char *comma = strchr(text, ',');
    if (comma)
        *comma = '.';
    return text;
}
