/* strptime needs the format, follows the locale and is too slow for millions of rows, so this
 * reads tokens. */
#include "date.h"

#include "number.h"

#include <math.h>
#include <strings.h>

constexpr int MINUTE = 60;
constexpr int HOUR = 3600;
constexpr int MOST_DIGITS = 4;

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

/* The rest of 20240131T235959. */
static bool take_compact(const char **text, int year, mkv_date *date) {
    *date = (mkv_date){{year}, {4, 2, 2}, 3, .has_dash = true, .has_clock = true};
    take_digits(text, 2, &date->numbers[1]);
    take_digits(text, 2, &date->numbers[2]);
    ++*text;
    for (int unit = HOUR, number; unit > 0; unit /= 60)
        date->seconds += take_digits(text, 2, &number) ? number * unit : 0;
    *text += **text == 'Z';
    return true;
}

static bool take_number(const char **text, mkv_date *date) {
    int number, digits = take_digits(text, MOST_DIGITS, &number);
    if (**text == ':')
        return take_clock(text, number, date);
    if (date->n_numbers == 0 && digits == MOST_DIGITS && strspn(*text, "0123456789") == 4 &&
        (*text)[4] == 'T')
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
    if (day.month < 1 || day.month > 12 || day.day < 1 || day.day > 31 || day.year_digits < 2)
        return NAN;
    if (day.year_digits == 2)
        day.year += 100 * (int)lround(fmin(fmax((*year - day.year) / 100.0, 0), 99));
    *year = day.year;
    int days = count_days(day) - count_days((calendar_day){.year = 1970, .month = 1, .day = 1});
    return (double)(days + (date->week ? 7 * (date->week - 1) : 0)) * MKV_DAY + date->seconds;
}
