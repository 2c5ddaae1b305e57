/* A file is first surveyed, for the order of its times and the lengths of its sequences, so that nothing is
 * answered from rows that turn out to be in the wrong order. A pipe is checked as it passes. */
#include "blocks.h"

#include "reader.h"

constexpr int TELLING_ROWS = 32;

static mkv_status begin(mkv_blocks *blocks, mkv_table *table, const mkv_selection *selection,
                        const mkv_notes *notes, mkv_error *error) {
    bool is_large_file = table->has_more && !table->is_pipe;
    mkv_status status = is_large_file ? mkv_table_reopen(table, notes, &blocks->own_table, error) : MKV_OK;
    blocks->table = is_large_file ? blocks->own_table : table;
    if (!status && !(status = mkv_conversion_begin(&blocks->work, blocks->table, selection, notes, error)) &&
        is_large_file)
        mkv_conversion_preview(&blocks->work, table);
    return status;
}

static void clear(mkv_blocks *blocks) {
    mkv_conversion_clear(&blocks->work);
    mkv_timeline_clear(&blocks->line);
    mkv_table_free(blocks->own_table);
    mkv_table_free(blocks->opening);
    free(blocks->lengths);
}

static mkv_status read_on(mkv_blocks *blocks, mkv_error *error) {
    bool is_first = !blocks->has_begun;
    blocks->has_begun = true;
    return is_first ? MKV_OK : mkv_table_read_on(blocks->table, error);
}

/* The first block of a live pipe may be one row, which shows little of which column is the time. So for a
 * while the rows are kept, and judged afresh with each block. */
static mkv_status judge_opening(mkv_blocks *blocks, mkv_error *error) {
    if (!mkv_table_append(&blocks->opening, blocks->table))
        return mkv_io_no_memory(error);
    mkv_conversion all;
    bool has_told = blocks->line.has_told;
    mkv_status status = mkv_conversion_begin(&all, blocks->opening, blocks->work.selection, nullptr, error);
    if (!status && !(status = mkv_list_rows(&all, error))) {
        mkv_timeline_clear(&blocks->line);
        status = mkv_timeline_begin(&blocks->line, &all, error);
        blocks->line.has_told = has_told;
        all.notes = blocks->work.notes;
    }
    if (!status)
        status = mkv_timeline_follow(&blocks->line, &all, error);
    mkv_conversion_clear(&all);
    return status;
}

static mkv_status list_in_order(mkv_blocks *blocks, mkv_error *error) {
    mkv_status status = mkv_list_rows(&blocks->work, error);
    if (status)
        return status;
    if (blocks->table->is_pipe && blocks->table->n_passed < TELLING_ROWS)
        return judge_opening(blocks, error);
    return !blocks->own_table && !blocks->table->is_pipe
               ? mkv_sort_rows(&blocks->work, &(mkv_observations){}, error)
               : mkv_timeline_follow(&blocks->line, &blocks->work, error);
}

static mkv_status keep_lengths(const mkv_conversion *surveyed, mkv_blocks *blocks, mkv_error *error) {
    if (!(blocks->lengths = calloc(surveyed->n_sequences + 1, sizeof(size_t))))
        return mkv_io_no_memory(error);
    for (; blocks->n_lengths < surveyed->n_sequences; blocks->n_lengths++)
        blocks->lengths[blocks->n_lengths] = surveyed->tallies[blocks->n_lengths].n_rows;
    return MKV_OK;
}

/* It stops at the first fall, unless later rows could show that the column is no time. */
static mkv_status scout_file(mkv_blocks *scout, bool *needs_sorting, mkv_error *error) {
    bool is_doubtful = scout->line.clock.trust <= MKV_POSSIBLE_TIME;
    mkv_status status = MKV_OK;
    while ((!*needs_sorting || is_doubtful) && !(status = read_on(scout, error)) &&
           scout->table->n_rows > 0 && !(status = list_in_order(scout, error)))
        *needs_sorting = mkv_timeline_goes_back(&scout->line);
    return status;
}

/* The clock is told from the caller's table, which has more rows than a block. */
static mkv_status survey(mkv_blocks *blocks, mkv_table *table, const mkv_selection *selection,
                         const mkv_notes *notes, mkv_error *error) {
    mkv_blocks scout = {};
    mkv_conversion first;
    mkv_status status = mkv_conversion_begin(&first, table, selection, nullptr, error);
    bool needs_sorting = false;
    if (!status && !(status = mkv_timeline_begin(&scout.line, &first, error)) &&
        (scout.line.clock.trust != MKV_NO_TIME || first.sequence_column != MKV_NOWHERE) &&
        !(status = begin(&scout, table, selection, nullptr, error)) &&
        !(status = scout_file(&scout, &needs_sorting, error)) && !needs_sorting) {
        mkv_timeline_end(&scout.line, &scout.work, notes);
        status = keep_lengths(&scout.work, blocks, error);
    }
    if (!status && needs_sorting)
        mkv_io_note(notes,
                    "%s: column \"%s\" goes back in time, so the whole file is read into memory (if it need "
                    "not be sorted, see --sequence and --time none)",
                    table->source, mkv_table_name(table, *scout.line.clock.columns));
    mkv_conversion_clear(&first);
    clear(&scout);
    return status || !needs_sorting ? status : mkv_table_read_rest(table, error);
}

mkv_status mkv_blocks_open(mkv_table *table, const mkv_selection *selection, const mkv_notes *notes,
                           mkv_blocks **blocks, mkv_error *error) {
    mkv_blocks *made = calloc(1, sizeof *made);
    mkv_status status = !made                                ? mkv_io_no_memory(error)
                        : table->has_more && !table->is_pipe ? survey(made, table, selection, notes, error)
                                                             : MKV_OK;
    if (!status)
        status = begin(made, table, selection, notes, error);
    if (status)
        mkv_blocks_free(made);
    *blocks = status ? nullptr : made;
    return status;
}

void mkv_blocks_free(mkv_blocks *blocks) {
    if (blocks)
        clear(blocks);
    free(blocks);
}

/* Rows that are added to a file after its survey have not been checked. */
static mkv_status check_lengths(const mkv_blocks *blocks, bool is_at_end, mkv_error *error) {
    const mkv_conversion *work = &blocks->work;
    bool differs = blocks->lengths && (work->n_sequences > blocks->n_lengths ||
                                       (is_at_end && work->n_sequences < blocks->n_lengths));
    for (size_t i = 0; blocks->lengths && !differs && i < (is_at_end ? work->n_sequences : work->n_runs);
         i++) {
        size_t s = is_at_end ? i : work->runs[i];
        differs = is_at_end ? work->tallies[s].n_rows != blocks->lengths[s]
                            : work->tallies[s].n_rows > blocks->lengths[s];
    }
    return differs ? mkv_fail(error, MKV_FILE_ERROR,
                              "%s: the file changed while it was read (to follow one that grows, pipe it "
                              "from tail -f)",
                              blocks->table->source)
                   : MKV_OK;
}

mkv_status mkv_blocks_next(mkv_blocks *blocks, mkv_block *block, mkv_error *error) {
    mkv_conversion *work = &blocks->work;
    mkv_status status;
    *block = (mkv_block){{.table = blocks->table}};
    while (!(status = read_on(blocks, error)) && blocks->table->n_rows > 0) {
        if ((status = mkv_read_cells(work, error)) || (status = list_in_order(blocks, error)) ||
            (status = check_lengths(blocks, false, error)))
            return status;
        block->sequences = work->runs;
        if (work->n_listed > 0)
            return mkv_gather_rows(work, &block->rows, error);
    }
    if (status || (status = check_lengths(blocks, true, error)))
        return status;
    if (blocks->table->is_pipe)
        mkv_timeline_end(&blocks->line, work, work->notes);
    return mkv_conversion_end(work, error);
}

double mkv_blocks_share_read(const mkv_blocks *blocks) {
    const mkv_reader *in = blocks->table->reader;
    return in ? mkv_source_share_read(in->source) : 1;
}

size_t mkv_blocks_n_sequences(const mkv_blocks *blocks) {
    return blocks->work.n_sequences;
}

mkv_sequence_so_far mkv_blocks_sequence(const mkv_blocks *blocks, size_t sequence) {
    const mkv_tally *tally = &blocks->work.tallies[sequence];
    return (mkv_sequence_so_far){
        blocks->work.sequence_column != MKV_NOWHERE ? blocks->work.ids.texts[sequence] : nullptr,
        tally->n_rows, tally->last_line, tally->weight,
        !blocks->table->has_more || (blocks->lengths && tally->n_rows == blocks->lengths[sequence])};
}
