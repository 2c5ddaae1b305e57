/* Naming a model's states after a column of labels. */
#include "shape.h"

#include <strings.h>

static mkv_status refuse_case_variants(job *run, const char *const *labels, size_t n_labels) {
    for (size_t a = 0; a < n_labels; a++)
        for (size_t b = 0; b < a; b++)
            if (strcasecmp(labels[a], labels[b]) == 0)
                return mkv_fail(
                    &run->error, MKV_BAD_DATA,
                    "the labels \"%s\" and \"%s\" differ only in case: spell them alike or, if they are "
                    "two states, list the states in a sketch for --init",
                    labels[b], labels[a]);
    return MKV_OK;
}

/* Moves the labels into the order in which they first appear. */
static void order_by_appearance(const mkv_table *table, size_t column, const char **labels, size_t n_labels) {
    for (size_t row = 0, n_placed = 0; row < mkv_table_n_rows(table) && n_placed < n_labels; row++)
        for (size_t k = n_placed; k < n_labels; k++)
            if (strcmp(labels[k], mkv_table_cell(table, row, column)) == 0) {
                const char *found = labels[k];
                labels[k] = labels[n_placed];
                labels[n_placed++] = found;
                break;
            }
}

mkv_status name_states_by_labels(job *run, mkv_model_spec *shape) {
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
    if ((status = refuse_case_variants(run, labels, n_labels)))
        return status;
    shape->n_states = run->given.states ? shape->n_states : n_labels;
    if (shape->topology == MKV_LEFT_TO_RIGHT && shape->n_states > n_labels)
        return mkv_fail(&run->error, MKV_BAD_ARGUMENT,
                        "a state with no label has no known place from left to right: list the states in a "
                        "sketch for --init");
    if (shape->topology == MKV_LEFT_TO_RIGHT)
        order_by_appearance(run->table, column, labels, n_labels);
    const char **names = allocate(run, shape->n_states, sizeof *names);
    for (size_t k = 0; k < shape->n_states; k++)
        names[k] = k < n_labels ? labels[k] : formatted(run, "unlabelled%zu", k + 1 - n_labels);
    shape->states = names;
    return MKV_OK;
}
