/* The entries of a model's array: which are parameters, and what they are called. */
#include "model/model.h"

#include <stdio.h>
#include <string.h>

const mkv_emission *mkv_model_part_of(const mkv_model *model, size_t field) {
    MKV_EACH_PART (part, model)
        if (field >= part->fields_at && field < part->fields_at + part->n_fields)
            return part;
    return nullptr;
}

const mkv_field_layout *mkv_model_layout_of(const mkv_model *model, size_t field) {
    static const mkv_field_layout of_chain = {.is_distribution = true};
    const mkv_emission *part = mkv_model_part_of(model, field);
    return part ? &part->fields[field - part->fields_at] : &of_chain;
}

size_t mkv_model_find_field(const mkv_model *model, size_t emission, const char *name) {
    MKV_EACH_PART (part, model) {
        bool is_meant = part->n_columns == 0 || (size_t)(part - model->emissions) == emission;
        const mkv_field_layout *field = is_meant ? mkv_emission_field(part, name) : nullptr;
        if (field)
            return part->fields_at + (size_t)(field - part->fields);
    }
    return MKV_NOWHERE;
}

size_t mkv_model_original_of(const mkv_model *model, size_t field, size_t parameter) {
    const mkv_emission *part = mkv_model_part_of(model, field);
    if (model->fields[field].is_implied)
        return MKV_NOWHERE;
    if (mkv_model_layout_of(model, field)->is_distribution)
        return model->parameters[parameter] > 0 ? parameter : MKV_NOWHERE;
    size_t own = parameter - part->parameters_at,
           original = part->family->original_of ? part->family->original_of(part, own) : own;
    return original == MKV_NOWHERE ? original : part->parameters_at + original;
}

bool mkv_model_field_shape(const mkv_model *model, size_t field, mkv_field_shape *shape) {
    if (field >= model->n_fields)
        return false;
    const mkv_emission *part = mkv_model_part_of(model, field);
    *shape = (mkv_field_shape){model->fields[field].name,
                               part && part->n_columns ? (size_t)(part - model->emissions) : MKV_NOWHERE,
                               field == MKV_TRANSITIONS_FIELD ? 2 : 1,
                               {model->n_states, model->n_states}};
    for (size_t level = 0; part && level < part->fields[field - part->fields_at].rank; level++)
        shape->extents[shape->rank++] = part->fields[field - part->fields_at].extents[level];
    return true;
}

static void add_index(char *name, const char *index) {
    size_t length = strlen(name);
    snprintf(name + length, MKV_NAME_SIZE - length, "[%s]", index);
}

static void add_place(const mkv_model *model, const mkv_emission *part, mkv_axis axis, size_t place,
                      char *name) {
    const mkv_column *columns = model->columns + part->first_column;
    char number[24];
    snprintf(number, sizeof number, "%zu", place + 1);
    if (axis == MKV_BY_SYMBOL)
        add_index(name, columns->name);
    add_index(name, axis == MKV_BY_COLUMN   ? columns[place].name
                    : axis == MKV_BY_SYMBOL ? columns->symbols[place]
                    : axis == MKV_BY_INPUT  ? part->input_names[place]
                    : axis == MKV_BY_STATE  ? model->states[place]
                                            : number);
}

static size_t source_of_move(const mkv_transitions *transitions, size_t move) {
    return transitions->links.source[transitions->link[move]];
}

const char *mkv_model_name_of(const mkv_model *model, size_t field, size_t parameter,
                              char name[MKV_NAME_SIZE]) {
    const mkv_emission *part = mkv_model_part_of(model, field);
    size_t entry = parameter - model->fields[field].offset;
    snprintf(name, MKV_NAME_SIZE, "%s", model->fields[field].name);
    if (field == MKV_TRANSITIONS_FIELD)
        add_index(name, model->states[source_of_move(&model->transitions, entry)]);
    if (!part) {
        add_index(name, model->states[field == MKV_START_FIELD ? entry : model->transitions.target[entry]]);
        return name;
    }
    const mkv_field_layout *layout = &part->fields[field - part->fields_at];
    add_index(name, model->states[entry / layout->size]);
    if (layout->rank == 0 && part->n_columns == 1)
        add_index(name, model->columns[part->first_column].name);
    for (size_t level = 0, size = layout->size; level < layout->rank; level++) {
        size /= layout->extents[level];
        add_place(model, part, layout->axes[level], entry / size % layout->extents[level], name);
    }
    return name;
}

static size_t count_free_in(const mkv_model *model, const mkv_distribution *row, const bool *is_held,
                            bool zeros_are_free) {
    size_t count = zeros_are_free && row->field == MKV_TRANSITIONS_FIELD ? model->n_states - row->count : 0;
    for (size_t i = row->offset; i < row->offset + row->count; i++)
        count += (zeros_are_free || model->parameters[i] > 0) && !(is_held && is_held[i]);
    return count > 0 && !model->fields[row->field].is_implied ? count - 1 : 0;
}

size_t mkv_model_count_free(const mkv_model *model, const bool *is_held, bool zeros_are_free) {
    size_t count = 0;
    MKV_EACH_DISTRIBUTION (row, model)
        count += count_free_in(model, row, is_held, zeros_are_free);
    MKV_EACH_PART (part, model)
        MKV_EACH_FIELD (field, part)
            for (size_t i = field->offset;
                 !field->is_distribution && i < field->offset + part->n_states * field->size; i++)
                count += !(is_held && is_held[part->parameters_at + i]) &&
                         (!part->family->original_of || part->family->original_of(part, i) == i);
    return count;
}

size_t mkv_model_n_parameters(const mkv_model *model, bool zeros_are_free) {
    return mkv_model_count_free(model, nullptr, zeros_are_free);
}
