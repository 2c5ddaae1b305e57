/* Model files: JSON to and from the core's tree. */
#include "source.h"

#include <jansson.h>
#include <math.h>

static bool to_tree(json_t *json, mkv_value *value) {
    if (json_is_number(json)) {
        mkv_value_set_number(value, json_number_value(json));
    } else if (json_is_string(json)) {
        return mkv_value_set_text(value, json_string_value(json));
    } else if (json_is_array(json)) {
        if (!mkv_value_set_items(value, MKV_LIST, json_array_size(json)))
            return false;
        for (size_t i = 0; i < value->n_items; i++)
            if (!to_tree(json_array_get(json, i), &value->items[i]))
                return false;
    } else if (json_is_object(json)) {
        if (!mkv_value_set_items(value, MKV_MAP, json_object_size(json)))
            return false;
        mkv_value *item = value->items;
        for (void *at = json_object_iter(json); at; at = json_object_iter_next(json, at), item++)
            if (!mkv_value_set_key(item, json_object_iter_key(at)) ||
                !to_tree(json_object_iter_value(at), item))
                return false;
    }
    return true;
}

typedef struct {
    mkv_source *source;
    mkv_line rest;
    bool is_in_line, has_text;
} feeder;

static size_t feed(void *out, size_t room, void *context) {
    feeder *from = context;
    if (!from->is_in_line && !(from->is_in_line = mkv_source_next(from->source, &from->rest)))
        return 0;
    size_t count = from->rest.length < room ? from->rest.length : room;
    memcpy(out, from->rest.text, count);
    from->rest.text += count;
    from->rest.length -= count;
    from->has_text |= count > 0;
    if (count < room) {
        ((char *)out)[count++] = '\n';
        from->is_in_line = false;
    }
    return count;
}

mkv_status mkv_json_read(const char *path, mkv_value *tree, mkv_error *error) {
    feeder from = {};
    *tree = (mkv_value){};
    mkv_status status = mkv_source_open_utf8(path, &from.source, error);
    if (status)
        return status;
    mkv_source_rewind(from.source, true);
    json_error_t fault;
    json_t *json = json_load_callback(feed, &from, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &fault);
    status = mkv_source_status(from.source);
    mkv_source_close(from.source);
    if (!status && !json && !from.has_text)
        status = mkv_fail(error, MKV_BAD_MODEL, "%s: the model file is empty", mkv_path_name(path));
    if (!status && !json && *fault.text)
        status = mkv_fail(
            error, MKV_BAD_MODEL, "%s:%d:%d: a model file must be JSON: %s%s", mkv_path_name(path),
            fault.line, fault.column, fault.text,
            strncmp(fault.text, "'[' or", 6) != 0
                ? ""
                : " (the model comes before the data, and an application's serves only its own commands)");
    if (!status && !(json && to_tree(json, tree)))
        status = mkv_io_no_memory(error);
    json_decref(json);
    return status;
}

mkv_status mkv_model_load(const char *path, const mkv_notes *notes, mkv_model **model, mkv_error *error) {
    mkv_value tree;
    *model = nullptr;
    mkv_status status = mkv_json_read(path, &tree, error);
    if (!status && (status = mkv_model_from_tree(&tree, notes, model, error)))
        mkv_error_within(error, "%s", mkv_path_name(path));
    mkv_value_clear(&tree);
    return status;
}

mkv_status mkv_system_load(const char *path, mkv_system **system, mkv_error *error) {
    mkv_value tree;
    *system = nullptr;
    mkv_status status = mkv_json_read(path, &tree, error);
    if (!status && (status = mkv_system_from_tree(&tree, nullptr, system, error)))
        mkv_error_within(error, "%s", mkv_path_name(path));
    mkv_value_clear(&tree);
    return status;
}

char *mkv_json_quote(const char *text) {
    json_t *json = json_string(text);
    char *quoted = json ? json_dumps(json, JSON_ENCODE_ANY) : nullptr;
    json_decref(json);
    return quoted;
}

static bool write_text(const char *text, FILE *file) {
    char *quoted = mkv_json_quote(text);
    if (quoted)
        fputs(quoted, file);
    free(quoted);
    return quoted != nullptr;
}

static bool has_items(mkv_value_kind kind) {
    return kind == MKV_LIST || kind == MKV_MAP || kind == MKV_NUMBERS;
}

static bool has_nested_items(const mkv_value *value) {
    for (size_t i = 0; i < value->n_items; i++)
        if (has_items(mkv_value_item(value, i).kind))
            return true;
    return false;
}

/* Unlike jansson's writer, this keeps a row on one line and writes 0.6 as 0.6, for people who edit it. */
static bool write_value(const mkv_value *value, int depth, FILE *file) {
    char number[MKV_NUMBER_SIZE];
    if (value->kind == MKV_TEXT)
        return write_text(value->text, file);
    if (!has_items(value->kind)) {
        fputs(value->kind == MKV_NUMBER && isfinite(value->number) ? mkv_format_number(value->number, number)
                                                                   : "null",
              file);
        return true;
    }
    bool is_map = value->kind == MKV_MAP, is_broken = has_nested_items(value), ok = true;
    fputc(is_map ? '{' : '[', file);
    for (size_t i = 0; ok && i < value->n_items; i++) {
        fputs(i == 0 ? "" : is_broken ? "," : ", ", file);
        if (is_broken)
            fprintf(file, "\n%*s", 2 * (depth + 1), "");
        mkv_value item = mkv_value_item(value, i);
        if (is_map && (ok = write_text(item.key, file)))
            fputs(": ", file);
        ok = ok && write_value(&item, depth + 1, file);
    }
    if (is_broken)
        fprintf(file, "\n%*s", 2 * depth, "");
    fputc(is_map ? '}' : ']', file);
    return ok;
}

mkv_status mkv_json_write(const mkv_value *tree, FILE *file, mkv_error *error) {
    errno = 0;
    if (!write_value(tree, 0, file))
        return errno == ENOMEM ? mkv_io_no_memory(error)
                               : mkv_fail(error, MKV_BAD_ARGUMENT,
                                          "a name cannot be written as JSON, because it is not UTF-8");
    fputc('\n', file);
    return MKV_OK;
}

/* These two clear the tree, whose making gave `status`. */
static mkv_status write_tree(mkv_status status, mkv_value *tree, FILE *file, mkv_error *error) {
    status = status ? status : mkv_json_write(tree, file, error);
    mkv_value_clear(tree);
    return status;
}

static mkv_status save_tree(mkv_status status, mkv_value *tree, const char *path, mkv_error *error) {
    mkv_output output = {};
    status = status ? status : mkv_output_open(path, &output, error);
    if (!(status = write_tree(status, tree, output.file, error)))
        status = mkv_output_commit(&output, error);
    mkv_output_abandon(&output);
    return status;
}

mkv_status mkv_model_write(const mkv_model *model, FILE *file, mkv_error *error) {
    mkv_value tree;
    return write_tree(mkv_model_to_tree(model, &tree, error), &tree, file, error);
}

mkv_status mkv_model_save(const mkv_model *model, const char *path, mkv_error *error) {
    mkv_value tree;
    return save_tree(mkv_model_to_tree(model, &tree, error), &tree, path, error);
}

mkv_status mkv_system_write(const mkv_system *system, FILE *file, mkv_error *error) {
    mkv_value tree;
    return write_tree(mkv_system_to_tree(system, &tree, error), &tree, file, error);
}

mkv_status mkv_system_save(const mkv_system *system, const char *path, mkv_error *error) {
    mkv_value tree;
    return save_tree(mkv_system_to_tree(system, &tree, error), &tree, path, error);
}
