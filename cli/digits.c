/* A command spends more time writing numbers than finding them. */
#include "digits.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

constexpr int MOST_ZEROS = 3;
constexpr int ROW = 16;

static const double POWERS[ROW] = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                   1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};

static double times_power_of_ten(double value, int power) {
    static const double rows[] = {1, 1e16, 1e32, 1e48, 1e64, 1e80, 1e96, 1e112};
    double factor = POWERS[(unsigned)(power < 0 ? -power : power) % ROW] *
                    rows[(unsigned)(power < 0 ? -power : power) / ROW];
    return power < 0 ? value / factor : value * factor;
}

/* Two halves, whose divisions overlap. */
static void write_row(uint64_t whole, char digits[ROW]) {
    uint32_t high = (uint32_t)(whole / 100000000), low = (uint32_t)(whole % 100000000);
    for (int i = ROW / 2; i-- > 0; high /= 10, low /= 10) {
        digits[i] = (char)('0' + high % 10);
        digits[ROW / 2 + i] = (char)('0' + low % 10);
    }
}

static char *copy(char *to, const char *digits, int count) {
    return (char *)memcpy(to, digits, ROW) + count;
}

size_t format_digits(double number, int n_digits, char text[DIGITS_SIZE]) {
    double size = fabs(number);
    if (size == 0) {
        *text = '0';
        return 1;
    }
    if (!(size > 1e-98 && size < 1e98))
        return (size_t)snprintf(text, DIGITS_SIZE, "%.*g", n_digits, number);
    int exponent = (ilogb(size) * 1233 + 4096 * 100) / 4096 - 101; /* up to 2 below the true one */
    double scaled;
    while ((scaled = times_power_of_ten(size, n_digits - 1 - exponent)) >= POWERS[n_digits] - 0.5)
        exponent++;
    char row[3 * ROW] = {}, *digits = row + ROW - n_digits, *end = text + (number < 0);
    write_row((uint64_t)(int64_t)(scaled + 0.5), row);
    int count = n_digits;
    while (digits[count - 1] == '0')
        count--;
    *text = '-';
    bool is_plain = exponent >= -1 - MOST_ZEROS && exponent < n_digits;
    int n_whole = is_plain ? exponent + 1 : 1;
    if (n_whole <= 0)
        return (size_t)(copy((char *)memcpy(end, "0.000", 2 + MOST_ZEROS) + 2 - n_whole, digits, count) -
                        text);
    end = copy(end, digits, n_whole);
    *end = '.';
    end = count > n_whole ? copy(end + 1, digits + n_whole, count - n_whole) : end;
    int shown = exponent < 0 ? -exponent : exponent;
    memcpy(end, (char[]){'e', exponent < 0 ? '-' : '+', (char)('0' + shown / 10), (char)('0' + shown % 10)},
           4);
    return (size_t)(end - text) + (is_plain ? 0 : 4);
}

size_t format_fixed(double number, int n_decimals, char text[DIGITS_SIZE]) {
    char digits[ROW], *end = text;
    uint64_t whole = (uint64_t)(fabs(number) * POWERS[n_decimals] + 0.5);
    int first = 0, point = ROW - n_decimals;
    write_row(whole, digits);
    while (first + 1 < point && digits[first] == '0')
        first++;
    if (number < 0 && whole > 0)
        *end++ = '-';
    end = mempcpy(end, digits + first, (size_t)(point - first));
    if (n_decimals > 0)
        *end++ = '.';
    return (size_t)((char *)mempcpy(end, digits + point, (size_t)n_decimals) - text);
}
