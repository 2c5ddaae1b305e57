/* A plain tree of named values: a model file without its syntax. JSON is one spelling of it. */
#ifndef MARKOVIA_VALUE_H
#define MARKOVIA_VALUE_H

#include <markovia/common.h>

/* MKV_NUMBERS is a list of numbers in a sixth of the memory. The library reads it, but never makes one. */
typedef enum { MKV_NOTHING, MKV_NUMBER, MKV_TEXT, MKV_LIST, MKV_MAP, MKV_NUMBERS } mkv_value_kind;

/* A zeroed value is MKV_NOTHING. A value owns its key, text and items. */
typedef struct mkv_value {
    mkv_value_kind kind;
    char *key; /* for the items of a map */
    double number;
    char *text;
    union {
        struct mkv_value *items;
        double *numbers;
    };
    size_t n_items;
} mkv_value;

/* The setters fill a value that is MKV_NOTHING. They copy strings, and return false if memory runs out,
 * leaving the tree fit to be cleared. A list or map starts with `n_items` zeroed items. */
MKV_API bool mkv_value_set_key(mkv_value *value, const char *key);
MKV_API void mkv_value_set_number(mkv_value *value, double number);
MKV_API bool mkv_value_set_text(mkv_value *value, const char *text);
MKV_API bool mkv_value_set_items(mkv_value *value, mkv_value_kind kind, size_t n_items);
MKV_API bool mkv_value_set_numbers(mkv_value *value, const double *numbers, size_t count);

/* Item i of a list, a map or numbers. It is borrowed, so it must not be cleared. */
MKV_API mkv_value mkv_value_item(const mkv_value *value, size_t i);

/* The item of `map` with this key, or nullptr. */
MKV_API const mkv_value *mkv_value_find(const mkv_value *map, const char *key);

/* Frees all that `value` owns, and zeroes it. */
MKV_API void mkv_value_clear(mkv_value *value);

#endif
