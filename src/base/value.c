#include <markovia/value.h>

#include <stdlib.h>
#include <string.h>

bool mkv_value_set_key(mkv_value *value, const char *key) {
    value->key = strdup(key);
    return value->key != nullptr;
}

void mkv_value_set_number(mkv_value *value, double number) {
    value->kind = MKV_NUMBER;
    value->number = number;
}

bool mkv_value_set_text(mkv_value *value, const char *text) {
    value->kind = MKV_TEXT;
    value->text = strdup(text);
    return value->text != nullptr;
}

bool mkv_value_set_items(mkv_value *value, mkv_value_kind kind, size_t n_items) {
    value->kind = kind;
    value->items = calloc(n_items ? n_items : 1, sizeof *value->items);
    value->n_items = value->items ? n_items : 0;
    return value->items != nullptr;
}

bool mkv_value_set_numbers(mkv_value *value, const double *numbers, size_t count) {
    value->kind = MKV_NUMBERS;
    value->numbers = malloc(count ? count * sizeof *numbers : 1);
    value->n_items = value->numbers ? count : 0;
    return value->numbers && memcpy(value->numbers, numbers, count * sizeof *numbers);
}

mkv_value mkv_value_item(const mkv_value *value, size_t i) {
    return value->kind == MKV_NUMBERS ? (mkv_value){MKV_NUMBER, .number = value->numbers[i]}
                                      : value->items[i];
}

const mkv_value *mkv_value_find(const mkv_value *map, const char *key) {
    for (size_t i = 0; map->kind == MKV_MAP && i < map->n_items; i++)
        if (strcmp(map->items[i].key, key) == 0)
            return &map->items[i];
    return nullptr;
}

void mkv_value_clear(mkv_value *value) {
    if (!value)
        return;
    for (size_t i = 0; value->kind != MKV_NUMBERS && i < value->n_items; i++)
        mkv_value_clear(&value->items[i]);
    free(value->items);
    free(value->text);
    free(value->key);
    *value = (mkv_value){};
}
