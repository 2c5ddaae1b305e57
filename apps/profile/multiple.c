#include "multiple.h"

#include <markovia/parallel.h>

#include <ctype.h>

typedef struct {
    mkv_aligner *aligner;
    mkv_error error;
} worker;

typedef struct {
    const mkv_hmm *hmm;
    const mkv_options *options;
    mkv_multiple_alignment *aligned;
    worker *workers;
} aligning;

void mkv_multiple_alignment_clear(mkv_multiple_alignment *aligned) {
    for (size_t i = 0; aligned->rows && i < aligned->proteins->n_entries; i++)
        free(aligned->rows[i].runs);
    free(aligned->rows);
    free(aligned->confidence);
    free(aligned->rooms);
    free(aligned->tallies);
    *aligned = (mkv_multiple_alignment){};
}

static bool align_one(void *context, size_t item, size_t number) {
    const aligning *work = context;
    const mkv_protein_block *proteins = work->aligned->proteins;
    worker *own = &work->workers[number];
    mkv_target target = mkv_target_in(proteins, item);
    mkv_alignment found;
    if (number == 0 && work->options->progress &&
        !work->options->progress(work->options->context, (double)item / (double)proteins->n_entries))
        return !mkv_fail(&own->error, MKV_CANCELLED, "cancelled");
    if ((!own->aligner && mkv_hmm_aligner(work->hmm, &own->aligner, &own->error)) ||
        mkv_align_domain(own->aligner, &target, &found, &own->error))
        return false;
    mkv_run *runs = calloc(found.n_runs + 1, sizeof *runs);
    if (!runs)
        return !mkv_io_no_memory(&own->error);
    work->aligned->rows[item] =
        (mkv_aligned_row){memcpy(runs, found.runs, found.n_runs * sizeof *runs), found.n_runs};
    memcpy(work->aligned->confidence + proteins->entries[item].first, found.confidence,
           target.length * sizeof(float));
    return true;
}

/* The residues before a run, or after the last, and the node that they go in front of. */
typedef struct {
    mkv_range residues;
    size_t node;
} insert;

static insert insert_before(const mkv_multiple_alignment *aligned, size_t row, size_t number) {
    const mkv_aligned_row *own = &aligned->rows[row];
    const mkv_run *run = own->runs + number;
    size_t first = number ? run[-1].position + run[-1].length : 0;
    if (number > 0 && number < own->n_runs)
        return (insert){{first, run->position}, run[-1].node + run[-1].length};
    size_t end = number < own->n_runs ? run->position : aligned->proteins->entries[row].length;
    return (insert){{first, aligned->is_trimmed ? first : end}, number ? aligned->n_nodes : 0};
}

static void measure_row(mkv_multiple_alignment *aligned, size_t row) {
    const mkv_aligned_row *own = &aligned->rows[row];
    const float *confidence = aligned->confidence + aligned->proteins->entries[row].first;
    for (size_t number = 0; number <= own->n_runs; number++) {
        insert before = insert_before(aligned, row, number);
        size_t length = before.residues.end - before.residues.first, *room = &aligned->rooms[before.node];
        aligned->n_columns += length > *room ? length - *room : 0;
        *room = length > *room ? length : *room;
        for (size_t i = 0; i < own->runs[number].length; i++) {
            aligned->tallies[own->runs[number].node + i][0] += confidence[own->runs[number].position + i];
            aligned->tallies[own->runs[number].node + i][1]++;
        }
    }
}

mkv_status mkv_align_proteins(const mkv_hmm *hmm, const mkv_protein_block *proteins, bool trims,
                              const mkv_options *options, mkv_multiple_alignment *aligned, mkv_error *error) {
    size_t n_nodes = hmm->n_nodes,
           n_workers = mkv_workers_for(options->threads, (double)n_nodes * (double)proteins->residues.length);
    *aligned = (mkv_multiple_alignment){proteins,
                                        n_nodes,
                                        n_nodes,
                                        trims,
                                        calloc(proteins->n_entries, sizeof *aligned->rows),
                                        calloc(proteins->residues.length + 1, sizeof *aligned->confidence),
                                        calloc(n_nodes + 1, sizeof *aligned->rooms),
                                        calloc(n_nodes, sizeof *aligned->tallies)};
    aligning work = {hmm, options, aligned, calloc(n_workers, sizeof(worker))};
    mkv_status status = MKV_OK;
    if (work.workers && aligned->rows && aligned->confidence && aligned->rooms && aligned->tallies)
        mkv_parallel_for(proteins->n_entries, n_workers, align_one, &work);
    else
        status = mkv_io_no_memory(error);
    for (size_t i = 0; work.workers && i < n_workers; i++) {
        if (work.workers[i].error.status)
            status = mkv_fail(error, work.workers[i].error.status, "%s", work.workers[i].error.message);
        mkv_aligner_free(work.workers[i].aligner);
    }
    free(work.workers);
    for (size_t row = 0; !status && row < proteins->n_entries; row++)
        measure_row(aligned, row);
    return status;
}

typedef struct {
    const mkv_multiple_alignment *aligned;
    const uint8_t *codes;
    const float *chances;
    char *letters, *confidence;
} drawing;

static void draw_residue(const drawing *row, size_t column, size_t position, bool is_matched) {
    char letter = MKV_RESIDUES[row->codes[position]];
    row->letters[column] = (char)(is_matched ? letter : tolower(letter));
    row->confidence[column] = mkv_confidence_mark(row->chances[position]);
}

/* An insert is parted in the middle, so that each half stays by its own node. */
static void draw_insert(const drawing *row, size_t column, insert own) {
    size_t length = own.residues.end - own.residues.first, n_left = own.node == 0 ? 0
                                                                    : own.node == row->aligned->n_nodes
                                                                        ? length
                                                                        : length / 2;
    for (size_t i = 0; i < length; i++)
        draw_residue(row, column + i + (i < n_left ? 0 : row->aligned->rooms[own.node] - length),
                     own.residues.first + i, false);
}

static void draw_blank(const mkv_multiple_alignment *aligned, char *letters, char *confidence) {
    memset(letters, '.', aligned->n_columns);
    memset(confidence, '.', aligned->n_columns);
    letters[aligned->n_columns] = confidence[aligned->n_columns] = '\0';
}

void mkv_draw_row(const mkv_multiple_alignment *aligned, size_t row, char *letters, char *confidence) {
    const mkv_aligned_row *own = &aligned->rows[row];
    size_t first = aligned->proteins->entries[row].first, n_inserts = 0;
    drawing at = {aligned, aligned->proteins->residues.codes + first, aligned->confidence + first, letters,
                  confidence};
    draw_blank(aligned, letters, confidence);
    const mkv_run *run = own->runs;
    for (size_t k = 0, column = 0; k <= aligned->n_nodes; k++, column++) {
        for (insert next;
             n_inserts <= own->n_runs && (next = insert_before(aligned, row, n_inserts)).node == k;
             n_inserts++)
            draw_insert(&at, column, next);
        column += aligned->rooms[k];
        run += run->length > 0 && k == run->node + run->length;
        if (run->length > 0 && k >= run->node)
            draw_residue(&at, column, run->position + k - run->node, true);
        else if (k < aligned->n_nodes)
            letters[column] = '-';
    }
}

void mkv_draw_nodes(const mkv_multiple_alignment *aligned, char *letters, char *confidence) {
    draw_blank(aligned, letters, confidence);
    for (size_t k = 0, column = 0; k < aligned->n_nodes; k++, column++) {
        column += aligned->rooms[k];
        letters[column] = 'x';
        if (aligned->tallies[k][1] > 0)
            confidence[column] = mkv_confidence_mark(aligned->tallies[k][0] / aligned->tallies[k][1]);
    }
}
