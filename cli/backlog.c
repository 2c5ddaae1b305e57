/* Rows leave in the order in which they came. But a sequence in a pipe may fall silent with rows unanswered,
 * and would hold up all the others for ever. So when the pipe is live, or the wait too large, others overtake
 * it. */
#include "backlog.h"

#include <sys/queue.h>

constexpr int MOST_HELD_BYTES = 32 << 20;

typedef struct held_row {
    TAILQ_ENTRY(held_row) link;
    struct held_row *next_owed; /* of the same sequence */
    size_t size;
    bool is_answered;
    double answer[]; /* then the row's cells, as they are to be written */
} held_row;

typedef struct {
    held_row *first, *last;
} owed_rows;

struct backlog {
    job *run;
    const answering *form;
    TAILQ_HEAD(, held_row) held;
    size_t held_bytes;
    bool has_header, has_told_of_file, overtakes;
    owed_rows *owed; /* [sequence] */

    /* Of the block. `debtors` has the sequence of each step that is still owed an answer, or else
     * MKV_NOWHERE. */
    char *answers, *room;
    size_t *debtors;
    size_t sequence, next_step;
    size_t owed_capacity, answer_capacity, room_capacity, debtor_capacity;

    FILE *draft;
    char *draft_text;
    size_t draft_size;
};

static char *cells_of(const backlog *rows, held_row *row) {
    return (char *)row->answer + rows->form->answer_size;
}

static void write_answer(const backlog *rows, const void *answer) {
    rows->form->write_answer(rows->run, 0, answer);
    putc_unlocked('\n', rows->run->out);
}

static void release(backlog *rows, held_row *row) {
    fputs_unlocked(cells_of(rows, row), rows->run->out);
    write_answer(rows, row->answer);
    rows->held_bytes -= row->size;
    TAILQ_REMOVE(&rows->held, row, link);
    free(row);
}

static void release_answered(backlog *rows) {
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it misses that removing the first row moves the head. */
    for (held_row *row = TAILQ_FIRST(&rows->held), *next; row && (row->is_answered || rows->overtakes);
         row = next) {
        next = TAILQ_NEXT(row, link);
        if (row->is_answered)
            release(rows, row);
    }
}

void *room_for_answers(backlog *rows, size_t count) {
    reserve(rows->run, &rows->room, &rows->room_capacity, count + 1, rows->form->answer_size);
    return rows->room;
}

void give_answers(backlog *rows, const void *answers, size_t count) {
    size_t size = rows->form->answer_size;
    const char *next = answers;
    for (owed_rows *owed = &rows->owed[rows->sequence]; owed->first && count > 0; count--, next += size) {
        held_row *row = owed->first;
        owed->first = row->next_owed;
        memcpy(row->answer, next, size);
        row->is_answered = true;
        if (rows->overtakes)
            release(rows, row);
    }
    memcpy(rows->answers + rows->next_step * size, next, count * size);
    for (; count > 0; count--)
        rows->debtors[rows->next_step++] = MKV_NOWHERE;
}

static mkv_status take_piece(job *run, const piece *next, void *context) {
    backlog *rows = context;
    size_t end = next->first_step + next->rows.n_rows;
    reserve(run, &rows->owed, &rows->owed_capacity, next->sequence + 1, sizeof(owed_rows));
    reserve(run, &rows->answers, &rows->answer_capacity, end + 1, rows->form->answer_size);
    reserve(run, &rows->debtors, &rows->debtor_capacity, end + 1, sizeof(size_t));
    rows->sequence = next->sequence;
    rows->next_step = next->first_step;
    mkv_status status = rows->form->answer(run, next, rows);
    for (size_t step = rows->next_step; step < end; step++)
        rows->debtors[step] = next->sequence;
    return status;
}

static void hold(backlog *rows, const mkv_table *table, size_t table_row, size_t step) {
    bool is_rewound = fseek(rows->draft, 0, SEEK_SET) == 0;
    csv_input_cells(table, table_row, rows->draft);
    putc_unlocked('\0', rows->draft);
    size_t answer_size = rows->form->answer_size;
    bool is_drafted = is_rewound && fflush(rows->draft) == 0 && !ferror(rows->draft);
    size_t size = sizeof(held_row) + answer_size + rows->draft_size;
    held_row *row = is_drafted ? malloc(size) : nullptr;
    if (!row)
        fail_for_memory(rows->run);
    *row = (held_row){.size = size, .is_answered = rows->debtors[step] == MKV_NOWHERE};
    memcpy(row->answer, rows->answers + step * answer_size, answer_size);
    memcpy(cells_of(rows, row), rows->draft_text, rows->draft_size);
    TAILQ_INSERT_TAIL(&rows->held, row, link);
    rows->held_bytes += size;
    if (row->is_answered)
        return;
    owed_rows *owed = &rows->owed[rows->debtors[step]];
    *(owed->first ? &owed->last->next_owed : &owed->first) = row;
    owed->last = row;
}

static void consider_overtaking(backlog *rows) {
    const job *run = rows->run;
    if (rows->overtakes || TAILQ_EMPTY(&rows->held) || !mkv_table_is_pipe(run->table) ||
        mkv_blocks_n_sequences(run->blocks) < 2 ||
        !(mkv_table_is_live(run->table) || rows->held_bytes > MOST_HELD_BYTES))
        return;
    note("note: from here on each row is written as soon as it is settled, so rows of different sequences "
         "may change places");
    rows->overtakes = true;
    release_answered(rows);
}

static void end_block(job *run, const mkv_observations *block, void *context) {
    backlog *rows = context;
    if (!rows->has_header)
        csv_header_beside_input(run, rows->form->names, rows->form->n_names);
    rows->has_header = true;
    if (!rows->overtakes)
        release_answered(rows);
    for (size_t row = 0, n_rows = mkv_table_n_rows(block->table); row < n_rows; row++) {
        size_t step = block->data_row[row];
        if (step == MKV_EMPTY_ROW)
            continue;
        if (rows->debtors[step] != MKV_NOWHERE || !(rows->overtakes || TAILQ_EMPTY(&rows->held))) {
            hold(rows, block->table, row, step);
            continue;
        }
        csv_input_cells(block->table, row, run->out);
        write_answer(rows, rows->answers + step * rows->form->answer_size);
    }
    consider_overtaking(rows);
    if (!rows->has_told_of_file && run->output.temporary && mkv_table_is_live(run->table)) {
        note("note: %s is written only if the pipe ends (for one that does not, redirect standard output)",
             run->given.output);
        rows->has_told_of_file = true;
    }
}

mkv_status stream_beside_input(job *run, const mkv_stream_options *options, const answering *form) {
    backlog rows = {run, form};
    TAILQ_INIT(&rows.held);
    if (!(rows.draft = open_memstream(&rows.draft_text, &rows.draft_size)))
        fail_for_memory(run);
    mkv_status status = follow_blocks(run, options, &(follower){take_piece, end_block, &rows});
    for (held_row *row = TAILQ_FIRST(&rows.held), *next; row; row = next) {
        next = TAILQ_NEXT(row, link);
        free(row);
    }
    fclose(rows.draft);
    free(rows.draft_text);
    return status;
}

/* A filter is a smoother with no lag. Each row brings the answer for the one `lag` before it. */
mkv_status answer_with_beliefs(job *run, const piece *next, backlog *rows) {
    size_t lag = run->given.lag, size = belief_size(run), count = next->rows.n_rows;
    size_t n_before = mkv_stream_n_rows(next->stream), n_early = lag > n_before ? lag - n_before : 0;
    double *answers = room_for_answers(rows, count > lag ? count : lag + 1);
    mkv_stream_results results =
        lag ? (mkv_stream_results){.smoothed = answers} : (mkv_stream_results){answers};
    mkv_status status = mkv_stream_push_rows(next->stream, &next->rows, &results, &run->error);
    if (!status && count > n_early)
        give_answers(rows, answers + n_early * size, count - n_early);
    if (status || !next->is_last || (status = mkv_stream_end(next->stream, &run->error)) || lag == 0)
        return status;
    size_t n_owed = n_before + count < lag ? n_before + count : lag;
    mkv_stream_smooth(next->stream, answers);
    give_answers(rows, answers + (lag + 1 - n_owed) * size, n_owed);
    return MKV_OK;
}
