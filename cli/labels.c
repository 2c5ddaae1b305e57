/* Naming a model's states after a column of labels. */
#include "shape.h"

/* Puts the labels in the order in which they first appear in time. */
static mkv_status order_by_appearance(job *run, mkv_selection selection, const char **labels) {
    size_t n_labels = selection.labels.n_symbols, n_placed = 0;
    const char **ordered = allocate(run, n_labels, sizeof *ordered);
    bool *is_placed = allocate(run, n_labels, sizeof *is_placed);
    mkv_observations steps;
    mkv_status status = mkv_observations_spool(run->table, &selection, nullptr, &steps, &run->error);
    for (size_t row = 0; row < steps.data.n_rows; row++) {
        size_t label = steps.data.labels[row];
        if (label != MKV_NOWHERE && !is_placed[label]) {
            is_placed[label] = true;
            ordered[n_placed++] = labels[label];
        }
    }
    memcpy(labels, ordered, n_placed * sizeof *labels);
    mkv_observations_clear(&steps);
    return status;
}

/* With one state there would be nothing to learn of the rows that have no label. */
static mkv_status count_states_for(job *run, mkv_selection selection, size_t *n_states) {
    *n_states = selection.labels.n_symbols;
    if (*n_states >= DEFAULT_STATES)
        return MKV_OK;
    mkv_observations steps;
    mkv_status status = mkv_observations_spool(run->table, &selection, nullptr, &steps, &run->error);
    for (size_t row = 0; row < steps.data.n_rows; row++)
        if (steps.data.labels[row] == MKV_NOWHERE)
            *n_states = DEFAULT_STATES;
    mkv_observations_clear(&steps);
    return status;
}

/* Python, among others, writes -1 for a state that is unknown. */
static void tell_of_minus_one(const mkv_column *labels) {
    for (size_t i = 0; i < labels->n_symbols; i++) {
        char *end;
        if (strtod(labels->symbols[i], &end) == -1 && !*end)
            note("note: the label %s in column \"%s\" names a state (if it means unknown, leave those cells "
                 "empty)",
                 labels->symbols[i], labels->name);
    }
}

mkv_status name_states_by_labels(job *run, const mkv_column *modelled, size_t n_modelled,
                                 mkv_model_spec *shape) {
    size_t column, n_labels = 0;
    const char **labels;
    mkv_status status = mkv_table_find(run->table, run->given.labels, &column, &run->error);
    if (status || (status = mkv_table_symbols(run->table, column, &labels, &n_labels, &run->error)))
        return status;
    own(run, labels);
    run->given.labels = mkv_table_name(run->table, column);
    if (n_labels > MKV_MAX_DENSE_STATES || (run->given.states && shape->n_states < n_labels))
        return mkv_fail(&run->error, MKV_BAD_ARGUMENT,
                        "column \"%s\" has %zu different labels, which is too many for %zu states",
                        run->given.labels, n_labels,
                        run->given.states ? shape->n_states : MKV_MAX_DENSE_STATES);
    mkv_selection selection = selection_of(run, modelled, n_modelled);
    selection.labels = (mkv_column){run->given.labels, MKV_SYMBOLS, n_labels, labels};
    tell_of_minus_one(&selection.labels);
    if (!run->given.states && (status = count_states_for(run, selection, &shape->n_states)))
        return status;
    if (shape->topology == MKV_LEFT_TO_RIGHT && shape->n_states > n_labels)
        return mkv_fail(&run->error, MKV_BAD_ARGUMENT,
                        "a state with no label has no known place from left to right: list the states in a "
                        "sketch for --init");
    if (shape->topology == MKV_LEFT_TO_RIGHT && (status = order_by_appearance(run, selection, labels)))
        return status;
    const char **names = allocate(run, shape->n_states, sizeof *names);
    for (size_t k = 0; k < shape->n_states; k++)
        names[k] = k < n_labels ? labels[k] : formatted(run, "unlabelled%zu", k + 1 - n_labels);
    shape->states = names;
    return MKV_OK;
}
