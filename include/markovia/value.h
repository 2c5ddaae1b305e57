/* A plain tree of named values: a model file without its syntax. JSON is one spelling of it. */
#ifndef MARKOVIA_VALUE_H
#define MARKOVIA_VALUE_H

#include <markovia/common.h>

typedef enum { MKV_NOTHING, MKV_NUMBER, MKV_TEXT, MKV_LIST, MKV_MAP } mkv_value_kind;

/* A zeroed value is MKV_NOTHING. A value owns its key, text and items. */
typedef struct mkv_value {
    mkv_value_kind kind;
    char *key; /* for the items of a map */
    double number;
    char *text;
    struct mkv_value *items;
    size_t n_items;
} mkv_value;

/* The setters fill a value that is MKV_NOTHING. They copy strings, and return false if memory runs out,
 * leaving the tree fit to be cleared. A list or map starts with `n_items` zeroed items. */
MKV_API bool mkv_value_set_key(mkv_value *value, const char *key);
MKV_API void mkv_value_set_number(mkv_value *value, double number);
MKV_API bool mkv_value_set_text(mkv_value *value, const char *text);
MKV_API bool mkv_value_set_items(mkv_value *value, mkv_value_kind kind, size_t n_items);

/* The item of `map` with this key, or NULL. */
MKV_API const mkv_value *mkv_value_find(const mkv_value *map, const char *key);

/* Frees all that `value` owns, and zeroes it. */
MKV_API void mkv_value_clear(mkv_value *value);

#endif
