#ifndef MKV_CLI_DIGITS_H
#define MKV_CLI_DIGITS_H

#include <stddef.h>

constexpr int MOST_DIGITS = 15;
constexpr int DIGITS_SIZE = 48;

/* In the form of "%.*g", several times as fast; the last digit can differ by one. Returns the length, and may
 * not end the text. */
size_t format_digits(double number, int n_digits, char text[DIGITS_SIZE]);

/* In the form of "%.*f", for up to 15 digits in all. It does not end the text. */
size_t format_fixed(double number, int n_decimals, char text[DIGITS_SIZE]);

#endif
