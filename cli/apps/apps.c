#include "apps.h"

#include "../print.h"

#include <math.h>
#include <sys/stat.h>

constexpr int MOST_MISTAKES = 6;

mkv_status open_model_output(job *run) {
    struct stat own, usual;
    if (!run->given.output || strcmp(run->given.output, "-") == 0 ||
        (stat(run->given.output, &own) == 0 && !S_ISCHR(own.st_mode) && fstat(fileno(stdout), &usual) == 0 &&
         own.st_dev == usual.st_dev && own.st_ino == usual.st_ino))
        return mkv_fail(&run->error, MKV_BAD_ARGUMENT, "say which file to save the model in, with -o");
    mkv_output_abandon(&run->output);
    return mkv_output_open(run->given.output, &run->output, &run->error);
}

mkv_status close_model_output(job *run) {
    clear_progress();
    return switch_output(run, nullptr);
}

char *without_ending(job *run, const char *path) {
    char *name = formatted(run, "%s", path), *point = strrchr(name, '.');
    if (point && strcmp(point, ".gz") == 0) {
        *point = '\0';
        point = strrchr(name, '.');
    }
    if (point && point > name && !strchr(point, '/'))
        *point = '\0';
    return name;
}

confusion confusion_new(job *run, const char *const *names, size_t n_labels) {
    return (confusion){names, n_labels, allocate(run, (n_labels + 1) * n_labels, sizeof(size_t))};
}

static share recall_of(const confusion *found, size_t label) {
    const size_t *row = found->counts + label * found->n_labels;
    share part = {label < found->n_labels ? row[label] : 0};
    for (size_t given = 0; given < found->n_labels; given++)
        part.n_all += row[given];
    return part;
}

static share precision_of(const confusion *found, size_t label) {
    share part = {found->counts[label * (found->n_labels + 1)]};
    for (size_t truth = 0; truth <= found->n_labels; truth++)
        part.n_all += found->counts[truth * found->n_labels + label];
    return part;
}

share share_right(const confusion *found) {
    share all = {};
    for (size_t label = 0; label <= found->n_labels; label++) {
        share part = recall_of(found, label);
        all = (share){all.n_right + part.n_right, all.n_all + part.n_all};
    }
    return all;
}

const char *share_text(job *run, share part) {
    return part.n_all ? formatted(run, "%.2f%%", 100 * (double)part.n_right / (double)part.n_all) : "-";
}

const char *share_json(job *run, share part) {
    return json_number(part.n_all ? (double)part.n_right / (double)part.n_all : NAN,
                       allocate(run, MKV_NUMBER_SIZE, 1));
}

static void print_mistakes(job *run, const confusion *found) {
    size_t n = found->n_labels,
           *left = memcpy(allocate(run, n * n, sizeof *left), found->counts, n * n * sizeof *left);
    for (int listed = 0; listed < MOST_MISTAKES; listed++) {
        size_t worst = MKV_NOWHERE;
        for (size_t cell = 0; cell < n * n; cell++)
            if (cell % (n + 1) != 0 && left[cell] > (worst == MKV_NOWHERE ? 0 : left[worst]))
                worst = cell;
        if (worst == MKV_NOWHERE)
            return;
        fprintf(run->out, "%s  %s taken for %s: %zu\n", listed ? "" : "\nCommonest mistakes\n",
                printable(run, found->names[worst / n]), printable(run, found->names[worst % n]),
                left[worst]);
        left[worst] = 0;
    }
}

void print_confusion(job *run, const confusion *found) {
    grid table =
        grid_with_header(run, found->n_labels, (const char *[]){"", "count", "precision", "recall"}, 4);
    for (size_t label = 0; label < found->n_labels; label++) {
        share recall = recall_of(found, label), precision = precision_of(found, label);
        if (recall.n_all + precision.n_all == 0)
            continue;
        grid_add(&table, found->names[label]);
        grid_add(&table, formatted(run, "%zu", recall.n_all));
        grid_add(&table, share_text(run, precision));
        grid_add(&table, share_text(run, recall));
    }
    fputc('\n', run->out);
    grid_print(&table);
    print_mistakes(run, found);
}

void print_confusion_as_json(job *run, const confusion *found) {
    for (size_t label = 0; label < found->n_labels; label++)
        fprintf(run->out, "%s\n  {\"name\": %s, \"count\": %zu, \"precision\": %s, \"recall\": %s}",
                label ? "," : "[", json_text(run, found->names[label]), recall_of(found, label).n_all,
                share_json(run, precision_of(found, label)), share_json(run, recall_of(found, label)));
    fputs("\n]", run->out);
}
