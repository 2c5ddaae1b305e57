#include "model/reading.h"

#include "base/error.h"
#include "model/schema.h"

#include <markovia/system.h>

#include <stdio.h>
#include <string.h>

void *mkv_reader_take(mkv_tree_reader *in, size_t count, size_t size) {
    void *block = in->status ? nullptr : mkv_arena_zeros(&in->arena, count, size);
    if (!block && !in->status)
        in->status = mkv_no_memory(in->error);
    return block;
}

bool mkv_is_among(const char *key, const char *const *keys) {
    for (; *keys; keys++)
        if (strcmp(key, *keys) == 0)
            return true;
    return false;
}

const mkv_value *mkv_require(mkv_tree_reader *in, const mkv_value *map, const char *key) {
    static const mkv_value nothing = {.key = ""};
    const mkv_value *value = mkv_value_find(map, key);
    if (!value)
        MKV_REFUSE(in, "\"%s\" is missing", key);
    return value ? value : &nothing;
}

const char *mkv_read_text(mkv_tree_reader *in, const mkv_value *value) {
    if (value && value->kind != MKV_TEXT)
        MKV_REFUSE(in, "\"%s\" must be text in quotes", value->key);
    return value ? value->text : nullptr;
}

const char **mkv_read_names(mkv_tree_reader *in, const mkv_value *list, size_t *count) {
    if (list->kind != MKV_LIST || list->n_items == 0)
        MKV_REFUSE(in, "\"%s\" must be a list of names, such as [\"a\", \"b\"]", list->key);
    const char **names = mkv_reader_take(in, list->n_items, sizeof *names);
    for (size_t i = 0; !in->status && i < list->n_items; i++) {
        if (list->items[i].kind != MKV_TEXT)
            MKV_REFUSE(in, "entry %zu of \"%s\" must be a name in quotes", i + 1, list->key);
        names[i] = list->items[i].text;
    }
    *count = list->n_items;
    return names;
}

const char **mkv_read_optional_names(mkv_tree_reader *in, const mkv_value *list, size_t *count) {
    return list ? mkv_read_names(in, list, count) : nullptr;
}

void mkv_refuse_other_keys(mkv_tree_reader *in, const mkv_value *map, const char *const *keys,
                           const char *owner) {
    char known[512] = "";
    for (const char *const *key = keys; *key; key++)
        snprintf(known + strlen(known), sizeof known - strlen(known), "%s%s", *known ? ", " : "", *key);
    if (map->kind != MKV_MAP)
        MKV_REFUSE(in, "%s must be an object (it has: %s)", owner, known);
    for (size_t i = 0; !in->status && i < map->n_items; i++)
        if (!mkv_is_among(map->items[i].key, keys))
            MKV_REFUSE(in, "unknown key \"%s\" (%s has: %s)", map->items[i].key, owner, known);
}

bool mkv_says(mkv_tree_reader *in, const mkv_value *value, const char *word) {
    bool is_word = value && value->kind == MKV_TEXT && strcmp(value->text, word) == 0;
    if (value && value->kind == MKV_TEXT && !is_word)
        MKV_REFUSE(in, "\"%s\" cannot be \"%s\" (its only word is \"%s\")", value->key, value->text, word);
    return is_word;
}

mkv_transform mkv_read_heading(mkv_tree_reader *in, const mkv_value *tree, const char *const *keys) {
    if (!mkv_value_find(tree, "format"))
        MKV_REFUSE(in, "a model must be an object that has \"format\": \"" MKV_FORMAT "\"");
    const char *format = mkv_read_text(in, mkv_value_find(tree, "format"));
    if (!in->status && strcmp(format, MKV_FORMAT) != 0)
        MKV_REFUSE(in, "format \"%s\" is unknown: this version reads \"" MKV_FORMAT "\"", format);
    mkv_refuse_other_keys(in, tree, keys, "a model");
    const char *name = mkv_read_text(in, mkv_value_find(tree, "transform"));
    mkv_transform transform = MKV_AS_IS;
    if (!in->status && name && mkv_transform_named(name, &transform, nullptr))
        MKV_REFUSE(in, "\"transform\" must be log-return, difference or log, not \"%s\"", name);
    return transform;
}

bool mkv_tree_has_system(const mkv_value *tree) {
    return mkv_value_find(tree, "kind") != nullptr;
}
