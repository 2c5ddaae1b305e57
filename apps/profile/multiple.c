#include "multiple.h"

#include <markovia/parallel.h>

#include <ctype.h>

constexpr double LEAST_COPY_BITS = 10;

typedef struct {
    const mkv_hmm *hmm;
    mkv_multiple_alignment *aligned;
    mkv_aligner *aligners[MKV_MAX_THREADS];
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

/* Between equal copies of a domain every choice is half wrong, and the safest alignment is a mere stub. Its
 * surroundings, which hold one copy, are then aligned alone. */
static mkv_range window_for(const mkv_alignment *found, size_t n_nodes, size_t length) {
    double surplus = 0;
    for (size_t k = 0; k < n_nodes; k++)
        surplus += found->uses[k] / 2;
    for (size_t i = 0; i < found->n_runs; i++)
        surplus -= (double)found->runs[i].length;
    if (surplus <= 0 || found->score < LEAST_COPY_BITS)
        return (mkv_range){0, length};
    size_t before = found->runs->node + n_nodes / 4,
           end = found->runs->position + n_nodes + n_nodes / 4 - found->runs->node;
    return (mkv_range){found->runs->position > before ? found->runs->position - before : 0,
                       end < length ? end : length};
}

static mkv_status align_one(void *context, size_t item, size_t worker, mkv_error *error) {
    aligning *work = context;
    const mkv_protein_block *proteins = work->aligned->proteins;
    mkv_target target = mkv_target_in(proteins, item);
    mkv_alignment found;
    mkv_status status =
        work->aligners[worker] ? MKV_OK : mkv_hmm_aligner(work->hmm, &work->aligners[worker], error);
    if (status || (status = mkv_align_domain(work->aligners[worker], &target, &found, error)))
        return status;
    mkv_range window = window_for(&found, work->hmm->n_nodes, target.length);
    mkv_target part = {target.symbols + window.first, window.end - window.first, target.length};
    float *confidence = memcpy(work->aligned->confidence + proteins->entries[item].first, found.confidence,
                               target.length * sizeof(float));
    if (part.length < target.length &&
        (status = mkv_align_domain(work->aligners[worker], &part, &found, error)))
        return status;
    memcpy(confidence + window.first, found.confidence, part.length * sizeof(float));
    mkv_run *runs = calloc(found.n_runs + 1, sizeof *runs);
    if (!runs)
        return mkv_io_no_memory(error);
    for (size_t i = 0; i < found.n_runs; i++)
        runs[i] = (mkv_run){found.runs[i].position + window.first, found.runs[i].node, found.runs[i].length};
    work->aligned->rows[item] = (mkv_aligned_row){runs, found.n_runs};
    return MKV_OK;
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
    size_t n_nodes = hmm->n_nodes;
    *aligned = (mkv_multiple_alignment){proteins,
                                        n_nodes,
                                        n_nodes,
                                        trims,
                                        calloc(proteins->n_entries, sizeof *aligned->rows),
                                        calloc(proteins->residues.length + 1, sizeof *aligned->confidence),
                                        calloc(n_nodes + 1, sizeof *aligned->rooms),
                                        calloc(n_nodes, sizeof *aligned->tallies)};
    aligning work = {hmm, aligned};
    mkv_status status =
        aligned->rows && aligned->confidence && aligned->rooms && aligned->tallies
            ? mkv_run_tasks(proteins->n_entries, 400 * (double)n_nodes, options, align_one, &work, error)
            : mkv_io_no_memory(error);
    for (size_t i = 0; i < MKV_MAX_THREADS; i++)
        mkv_aligner_free(work.aligners[i]);
    for (size_t row = 0; !status && row < proteins->n_entries; row++)
        measure_row(aligned, row);
    return status;
}

typedef struct {
    const mkv_multiple_alignment *aligned;
    const uint8_t *codes;
    const float *chances;
    char *letters, *confidence;
} rendering;

static void render_residue(const rendering *row, size_t column, size_t position, bool is_matched) {
    char letter = MKV_RESIDUES[row->codes[position]];
    row->letters[column] = (char)(is_matched ? letter : tolower(letter));
    row->confidence[column] = mkv_confidence_mark(row->chances[position]);
}

/* An insert is parted in the middle, so that each half stays by its own node. */
static void render_insert(const rendering *row, size_t column, insert own) {
    size_t length = own.residues.end - own.residues.first, n_left = own.node == 0 ? 0
                                                                    : own.node == row->aligned->n_nodes
                                                                        ? length
                                                                        : length / 2;
    for (size_t i = 0; i < length; i++)
        render_residue(row, column + i + (i < n_left ? 0 : row->aligned->rooms[own.node] - length),
                       own.residues.first + i, false);
}

static void render_blank(const mkv_multiple_alignment *aligned, char *letters, char *confidence) {
    memset(letters, '.', aligned->n_columns);
    memset(confidence, '.', aligned->n_columns);
    letters[aligned->n_columns] = confidence[aligned->n_columns] = '\0';
}

void mkv_render_row(const mkv_multiple_alignment *aligned, size_t row, char *letters, char *confidence) {
    const mkv_aligned_row *own = &aligned->rows[row];
    size_t first = aligned->proteins->entries[row].first, n_inserts = 0;
    rendering at = {aligned, aligned->proteins->residues.codes + first, aligned->confidence + first, letters,
                    confidence};
    render_blank(aligned, letters, confidence);
    const mkv_run *run = own->runs;
    for (size_t k = 0, column = 0; k <= aligned->n_nodes; k++, column++) {
        for (insert next;
             n_inserts <= own->n_runs && (next = insert_before(aligned, row, n_inserts)).node == k;
             n_inserts++)
            render_insert(&at, column, next);
        column += aligned->rooms[k];
        run += run->length > 0 && k == run->node + run->length;
        if (run->length > 0 && k >= run->node)
            render_residue(&at, column, run->position + k - run->node, true);
        else if (k < aligned->n_nodes)
            letters[column] = '-';
    }
}

void mkv_render_nodes(const mkv_multiple_alignment *aligned, char *letters, char *confidence) {
    render_blank(aligned, letters, confidence);
    for (size_t k = 0, column = 0; k < aligned->n_nodes; k++, column++) {
        column += aligned->rooms[k];
        letters[column] = 'x';
        if (aligned->tallies[k][1] > 0)
            confidence[column] = mkv_confidence_mark(aligned->tallies[k][0] / aligned->tallies[k][1]);
    }
}
