/* A system for a person to read, from its tree. */
#include "../print.h"
#include "continuous.h"

static const char *cell_text(job *run, const mkv_value *cell) {
    return cell->kind == MKV_TEXT ? cell->text : formatted(run, "%.6g", cell->number);
}

static bool begins_with(const char *text, const char *beginning) {
    return strncmp(text, beginning, strlen(beginning)) == 0;
}

static void print_matrix(job *run, const mkv_value *tree, const mkv_value *matrix) {
    const char *key = matrix->key;
    const mkv_value *rows = mkv_value_find(tree, begins_with(key, "observation") ? "columns" : "states"),
                    *columns = begins_with(key, "control")            ? mkv_value_find(tree, "controls")
                               : strstr(key, "covariance") != nullptr ? rows
                                                                      : mkv_value_find(tree, "states");
    bool is_vector = matrix->items->kind != MKV_LIST;
    grid table = grid_new(run, 1 + rows->n_items, is_vector ? 2 : 1 + columns->n_items);
    for (size_t j = 0; !is_vector && j < table.n_columns; j++)
        grid_add(&table, j ? columns->items[j - 1].text : "");
    for (size_t i = 0; i < rows->n_items; i++) {
        grid_add(&table, rows->items[i].text);
        for (size_t j = 0; j + 1 < table.n_columns; j++)
            grid_add(&table, cell_text(run, is_vector ? &matrix->items[i] : &matrix->items[i].items[j]));
    }
    bool is_derived = begins_with(key, "transition") && mkv_value_find(tree, "diffusion_covariance");
    fprintf(run->out, "\n%s%s\n", key, is_derived ? ", over one unit of time" : "");
    grid_print(&table);
}

static bool is_matrix(const mkv_value *value) {
    return value->kind == MKV_LIST && strchr(value->key, '_');
}

static void print_tree(job *run, const mkv_value *tree) {
    grid table = grid_new(run, tree->n_items, 2);
    table.is_prose = true;
    for (const mkv_value *item = tree->items + 1; item < tree->items + tree->n_items; item++) {
        const char *text = item->kind == MKV_LIST ? "" : cell_text(run, item);
        if (is_matrix(item))
            continue;
        for (size_t i = 0; i < item->n_items; i++)
            text = formatted(run, "%s%s%s", text, i ? ", " : "", cell_text(run, &item->items[i]));
        grid_add(&table, item->key);
        grid_add(&table, text);
    }
    grid_print(&table);
    for (const mkv_value *item = tree->items; item < tree->items + tree->n_items; item++)
        if (is_matrix(item))
            print_matrix(run, tree, item);
}

mkv_status print_system(job *run) {
    mkv_value tree;
    mkv_status status = mkv_system_to_tree(run->system, &tree, &run->error);
    if (!status && run->given.json)
        status = mkv_json_write(&tree, run->out, &run->error);
    else if (!status)
        print_tree(run, &tree);
    mkv_value_clear(&tree);
    return status;
}
