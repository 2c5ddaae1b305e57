/* strptime needs the format, follows the locale and is too slow for millions of rows, so this
 * reads tokens. */
#include "date.h"

#include "number.h"

#include <math.h>
#include <strings.h>

constexpr int MINUTE = 60;
constexpr int HOUR = 3600;
constexpr int MOST_DIGITS = 4;

static const char DIGITS[] = "0123456789";

/* From 1, or 0 if this is not the name of a month. */
static int month_named(const char *text, size_t length) {
    static const char *const names[] = {"january",   "february", "march",    "april",
                                        "may",       "june",     "july",     "august",
                                        "september", "october",  "november", "december"};
    for (int month = 0; length >= 3 && month < 12; month++)
        if (strncasecmp(text, names[month], length) == 0)
            return month + 1;
    return 0;
}

double mkv_period_in(const char *text) {
    double number = month_named(text, strlen(text));
    bool is_period =
        number > 0 || (*text && strchr("QqMW", *text) && mkv_read_number(text + 1, '.', &number));
    return is_period ? number : 0;
}

/* Returns how many digits it read, up to `most`. */
static int take_digits(const char **text, int most, int *number) {
    int count = 0;
    for (*number = 0; count < most && mkv_is_digit(**text); count++)
        *number = 10 * *number + *(*text)++ - '0';
    return count;
}

static size_t word_length(const char *text) {
    size_t length = 0;
    while (mkv_is_letter(text[length]))
        length++;
    return length;
}

/* Such as +01, +0100 or -05:30. */
static bool take_offset(const char **text, mkv_date *date) {
    int sign = *(*text)++ == '-' ? -1 : 1, hours, minutes;
    bool ok = take_digits(text, 2, &hours) > 0;
    *text += **text == ':';
    take_digits(text, 2, &minutes);
    date->seconds -= sign * (hours * HOUR + minutes * MINUTE);
    return ok;
}

static double take_fraction(const char **text) {
    int64_t digits = 0, scale = 1;
    if ((**text != '.' && **text != ',') || !mkv_is_digit((*text)[1]))
        return 0;
    for (++*text; mkv_is_digit(**text) && scale < 1'000'000'000'000'000; scale *= 10)
        digits = 10 * digits + (*(*text)++ - '0');
    return (double)digits / (double)scale;
}

/* From the colon after the hours to the end of any zone. */
static bool take_clock(const char **text, int hours, mkv_date *date) {
    int minutes, seconds = 0;
    ++*text;
    bool ok = !date->has_clock && take_digits(text, 2, &minutes) == 2;
    if (ok && **text == ':') {
        ++*text;
        ok = take_digits(text, 2, &seconds) == 2;
    }
    if (!ok)
        return false;
    date->has_clock = true;
    date->seconds = take_fraction(text) + seconds + minutes * MINUTE;
    for (size_t length = 1; length > 0; *text += length) {
        *text += **text == ' ';
        length = word_length(*text);
        if (length == 2 && mkv_is_one_of(*text, length, "am|pm"))
            hours = hours % 12 + (**text == 'p' || **text == 'P' ? 12 : 0);
        else if (length > 0 && !mkv_is_one_of(*text, length, "z|utc|gmt"))
            length = 0;
    }
    date->seconds += hours * HOUR;
    return minutes < 60 && seconds <= 60 && ((**text != '+' && **text != '-') || take_offset(text, date));
}

/* As much as there is of 235959. */
static bool take_compact_clock(const char **text, mkv_date *date) {
    bool ok = date->has_clock = true;
    for (int unit = HOUR, number; unit > 0 && take_digits(text, 2, &number); unit /= 60) {
        ok &= number <= (unit == HOUR ? 24 : unit == MINUTE ? 59 : 60);
        date->seconds += number * unit;
    }
    return ok;
}

static bool is_day_of_year(int month, int day) {
    return month >= 1 && month <= 12 && day >= 1 && day <= 31;
}

/* The rest of 20240131T235959 or 20240131 23:59. With no time of day it could be a number, and with a space
 * and only a few digits, two numbers. */
static bool take_compact(const char **text, int year, mkv_date *date) {
    *date = (mkv_date){{year}, {4, 2, 2}, 3, .has_dash = true};
    take_digits(text, 2, &date->numbers[1]);
    take_digits(text, 2, &date->numbers[2]);
    bool is_iso = **text == 'T';
    *text += is_iso ? 1 : strspn(*text, " -_");
    size_t n_digits = strspn(*text, DIGITS);
    if (n_digits > 0 && (*text)[n_digits] == ':')
        return true;
    bool ok = (is_iso || (n_digits == 6 && is_day_of_year(date->numbers[1], date->numbers[2]))) &&
              take_compact_clock(text, date);
    date->seconds += take_fraction(text);
    *text += **text == 'Z';
    return ok;
}

static bool take_number(const char **text, mkv_date *date) {
    int number, digits = take_digits(text, MOST_DIGITS, &number);
    if (**text == ':')
        return take_clock(text, number, date);
    if (date->n_numbers == 0 && mkv_is_digit(**text) && strspn(*text, DIGITS) == 4)
        return take_compact(text, number, date);
    if (date->n_numbers == 3 || mkv_is_digit(**text) || digits == 3)
        return false;
    date->numbers[date->n_numbers] = number;
    date->digits[date->n_numbers++] = digits;
    return true;
}

/* Q3, M07 or W28. */
static bool take_period(const char **text, mkv_date *date) {
    char letter = (char)(*(*text)++ | ' ');
    int number;
    take_digits(text, 2, &number);
    if (date->month || number == 0)
        return false;
    date->month = letter == 'q' ? 3 * number - 2 : letter == 'm' ? number : 1;
    date->week = letter == 'w' ? number : 0;
    return date->week <= 53;
}

/* A zone's name says nothing sure, so it is passed over. */
static bool take_word(const char **text, mkv_date *date) {
    const char *word = *text;
    size_t length = word_length(word);
    if (length == 1 && mkv_is_digit(word[1]) && strchr("QqMmWw", *word))
        return take_period(text, date);
    if (date->has_clock && date->n_numbers == 3 && word[length] == '/') { /* as in US/Eastern */
        *text += strlen(word);
        return true;
    }
    *text += length;
    date->has_month_first |= date->n_numbers == 0;
    if (length == 1)
        return *word == 'T' && date->n_numbers > 0;
    if (!date->month && (date->month = month_named(word, length)))
        return true;
    return (date->has_clock && length <= 4) ||
           (length == 2 && date->n_numbers > 0 && mkv_is_one_of(word, length, "st|nd|rd|th|at")) ||
           mkv_is_one_of(
               word, length,
               "mon|tue|wed|thu|fri|sat|sun|monday|tuesday|wednesday|thursday|friday|saturday|sunday");
}

/* Without marks between them, 2020.5 or 1 2 3 would pass. */
static bool has_enough_parts(const mkv_date *date, bool has_marks, int n_points) {
    int n = date->n_numbers, longest = date->digits[0] > date->digits[1] ? date->digits[0] : date->digits[1];
    if (date->month)
        return n == 1 || n == 2;
    if (n == 0)
        return date->has_clock;
    return n == 3 ? (has_marks || n_points >= 2) && (date->digits[0] == 4 || date->digits[2] > 1)
                  : n == 2 && has_marks && longest == 4 && date->digits[0] != date->digits[1];
}

bool mkv_read_date(const char *text, mkv_date *date) {
    *date = (mkv_date){};
    bool ok = mkv_is_digit(*text) || mkv_is_letter(*text), has_slash = false;
    int n_points = 0;
    while (ok && *text) {
        if (mkv_is_digit(*text)) {
            ok = take_number(&text, date);
        } else if (mkv_is_letter(*text)) {
            ok = take_word(&text, date);
        } else if (*text == '(' && date->has_clock) {
            text += strlen(text);
        } else if (*text & 0x80) {
            ok = date->has_dash = strnlen(text, 3) == 3 && memmem("年月日년월일", 18, text, 3);
            text += ok ? 3 : 0;
        } else {
            date->has_dash |= *text == '-';
            has_slash |= *text == '/';
            n_points += *text == '.';
            ok = *text == '-' || *text == '/' || *text == '.' || *text == ' ' || *text == ',';
            text++;
        }
    }
    return ok && has_enough_parts(date, date->has_dash || has_slash, n_points);
}

static bool is_likely_year(int year) {
    return year >= 1800 && year < 2100;
}

/* A spreadsheet drops the zero of 01022024. */
static bool read_year_last(const char *text, size_t n_digits, mkv_date *date) {
    *date = (mkv_date){.digits = {2, 2, 4}, .n_numbers = 3};
    int *numbers = date->numbers;
    take_digits(&text, (int)n_digits - 6, &numbers[0]);
    take_digits(&text, 2, &numbers[1]);
    take_digits(&text, 4, &numbers[2]);
    return is_likely_year(numbers[2]) &&
           (is_day_of_year(numbers[0], numbers[1]) || is_day_of_year(numbers[1], numbers[0]));
}

/* Ten digits that begin with 18 are more likely Unix time. */
static bool read_digits(const char *text, size_t n, mkv_date *date) {
    if (n < 6 || n > 14)
        return false;
    *date = (mkv_date){{0, 0, 1}, {4, 2, 2}, n > 6 ? 3 : 2};
    const char *rest = text;
    for (int i = 0; i < date->n_numbers; i++)
        take_digits(&rest, date->digits[i], &date->numbers[i]);
    if (n % 2 == 0 && is_likely_year(*date->numbers) && is_day_of_year(date->numbers[1], date->numbers[2]))
        return n <= 8 || ((n > 10 || *date->numbers >= 1900) && take_compact_clock(&rest, date));
    return (n == 7 || n == 8) && read_year_last(text, n, date);
}

/* Being a number, it may have been formatted as one: 20240131.0 or 20,240,131. */
bool mkv_read_compact_date(const char *text, mkv_date *date) {
    size_t n = 0;
    while (mkv_is_digit(text[n]))
        n++;
    if (!text[n])
        return read_digits(text, n, date);
    mkv_amount amount;
    char digits[MKV_NUMBER_SIZE];
    for (const char *mark = ".,"; *mark; mark++)
        if (mkv_read_amount(text, *mark, &amount) && !*amount.unit && amount.value == floor(amount.value))
            return amount.value > 0 && amount.value < 1e14 &&
                   read_digits(digits, (size_t)snprintf(digits, sizeof digits, "%.0f", amount.value), date);
    return false;
}

/* The first word becomes a month, and any others go, as in "31 de enero de 2024". */
bool mkv_has_foreign_month(const char *text) {
    char english[64] = "", *end = english;
    bool has_word = false;
    for (const char *at = text; *at && end + sizeof " Jan " < english + sizeof english; at++) {
        bool is_in_word = mkv_is_letter(*at) || (*at & 0x80);
        if (!is_in_word)
            *end++ = *at;
        else if (!has_word)
            end = stpcpy(end, " Jan ");
        has_word |= is_in_word;
    }
    mkv_date date;
    return has_word && !mkv_read_date(text, &date) && mkv_read_date(english + strspn(english, " "), &date);
}

bool mkv_date_is_clear(const mkv_date *date) {
    return date->digits[0] == 4 || (date->n_numbers < 3 && date->digits[1] == 4) || date->n_numbers == 0;
}

typedef struct {
    int year, month, day, year_digits;
} calendar_day;

/* Spreadsheets write a month as Jan-24, and a day as 24-Jan or Jan 24. The year's order tries the other. */
static calendar_day assign_one(const mkv_date *date, mkv_date_order order) {
    bool is_year = (date->has_month_first && date->has_dash) != (order == MKV_YEAR_FIRST);
    if (date->digits[0] == 4 || is_year)
        return (calendar_day){*date->numbers, date->month, 1, *date->digits};
    return (calendar_day){2000, date->month, *date->numbers, 4};
}

static calendar_day assign(const mkv_date *date, mkv_date_order order) {
    const int *numbers = date->numbers, *digits = date->digits;
    int last = date->n_numbers - 1;
    if (last == 0)
        return assign_one(date, order);
    bool has_day = last == 2 || date->month;
    if (digits[0] == 4 || (digits[last] < 4 && order == MKV_YEAR_FIRST))
        return (calendar_day){numbers[0], date->month ? date->month : numbers[1], has_day ? numbers[last] : 1,
                              digits[0]};
    if (last == 1)
        return (calendar_day){numbers[1], date->month ? date->month : numbers[0], has_day ? numbers[0] : 1,
                              digits[1]};
    bool is_day_first = order == MKV_DAY_FIRST;
    return (calendar_day){numbers[2], order == MKV_YEAR_FIRST ? 0 : numbers[is_day_first],
                          numbers[!is_day_first], digits[2]};
}

/* With years that begin in March, a leap day is the last. */
static int count_days(calendar_day date) {
    int year = date.year + 400 - (date.month < 3), month = (date.month + 9) % 12;
    return 365 * year + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + date.day;
}

double mkv_date_seconds(const mkv_date *date, mkv_date_order order, int *year) {
    if (date->n_numbers == 0)
        return date->seconds;
    calendar_day day = assign(date, order);
    if (!is_day_of_year(day.month, day.day) || day.year_digits < 2)
        return NAN;
    if (day.year_digits == 2)
        day.year += 100 * (int)lround(fmin(fmax((*year - day.year) / 100.0, 0), 99));
    *year = day.year;
    int days = count_days(day) - count_days((calendar_day){.year = 1970, .month = 1, .day = 1});
    return (double)(days + (date->week ? 7 * (date->week - 1) : 0)) * MKV_DAY + date->seconds;
}
