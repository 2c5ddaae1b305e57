#include "model/writing.h"

#include "model/schema.h"

/* No map of a model has more keys than this. */
constexpr int MOST_KEYS = 24;

bool mkv_write_map(mkv_value *map) {
    bool ok = map && mkv_value_set_items(map, MKV_MAP, MOST_KEYS);
    if (ok)
        map->n_items = 0;
    return ok;
}

mkv_value *mkv_add_item(mkv_value *map, const char *key) {
    mkv_value *item = &map->items[map->n_items++];
    return mkv_value_set_key(item, key) ? item : nullptr;
}

bool mkv_write_text(mkv_value *value, const char *text) {
    return value && mkv_value_set_text(value, text);
}

bool mkv_write_count(mkv_value *value, size_t count) {
    if (value)
        mkv_value_set_number(value, (double)count);
    return value != nullptr;
}

bool mkv_write_list(mkv_value *value, size_t count) {
    return value && mkv_value_set_items(value, MKV_LIST, count);
}

bool mkv_write_names(mkv_value *list, const char *const *names, size_t count) {
    bool ok = mkv_write_list(list, count);
    for (size_t i = 0; ok && i < count; i++)
        ok = mkv_write_text(&list->items[i], names[i]);
    return ok;
}

bool mkv_write_numbers(mkv_value *list, size_t count, size_t rank, const size_t *extents,
                       const double **numbers) {
    bool ok = mkv_write_list(list, count);
    for (size_t i = 0; ok && i < count; i++) {
        if (rank == 0)
            mkv_value_set_number(&list->items[i], *(*numbers)++);
        else
            ok = mkv_write_numbers(&list->items[i], *extents, rank - 1, extents + 1, numbers);
    }
    return ok;
}

bool mkv_write_columns(mkv_value *list, const mkv_column *columns, size_t count) {
    bool ok = mkv_write_list(list, count);
    for (size_t d = 0; ok && d < count; d++)
        ok = mkv_write_text(&list->items[d], columns[d].name);
    return ok;
}

bool mkv_write_heading(mkv_value *tree, const char *kind, mkv_transform transform) {
    return mkv_write_map(tree) && mkv_write_text(mkv_add_item(tree, "format"), MKV_FORMAT) &&
           (!kind || mkv_write_text(mkv_add_item(tree, "kind"), kind)) &&
           (transform == MKV_AS_IS ||
            mkv_write_text(mkv_add_item(tree, "transform"), mkv_transform_name(transform)));
}
