/* The words that were heard, and how far they are from the transcripts. */
#include "../print.h"
#include "speech.h"

static void write_cell(const job *run, const char *text, char end) {
    if (strpbrk(text, "\t\r\n\"") || (*text && strchr("=+-@'", *text)))
        mkv_csv_write_cell(text, run->out);
    else
        fputs(text, run->out);
    fputc(end, run->out);
}

static size_t list_words(const mkv_hearing *hearing, uint32_t *words) {
    size_t count = 0;
    for (size_t i = 0; i < hearing->count; i++)
        if (hearing->marks[i].label % MKV_N_LABEL_KINDS == MKV_WORD_LABEL)
            words[count++] = hearing->marks[i].label / MKV_N_LABEL_KINDS;
    return count;
}

static void write_words(const speech_job *work) {
    job *run = work->run;
    char *text = nullptr;
    size_t capacity = 0;
    fputs("audio\ttext\n", run->out);
    for (size_t i = 0; i < work->corpus.count; i++) {
        if (work->corpus.recordings[i].fault)
            continue;
        uint32_t *words = allocate(run, work->hearings[i].count, sizeof *words);
        size_t length = 0;
        for (size_t each = 0, count = list_words(&work->hearings[i], words); each < count; each++) {
            const char *spelling = work->model.lexicon.words[words[each]].spelling;
            reserve(run, &text, &capacity, length + strlen(spelling) + 2, 1);
            length = (size_t)(stpcpy(stpcpy(text + length, each ? " " : ""), spelling) - text);
        }
        write_cell(run, work->corpus.recordings[i].name, '\t');
        write_cell(run, length ? printable(run, text) : "", '\n');
    }
}

mkv_status run_speech_recognize(job *run) {
    static speech_job work;
    mkv_status status = hear_recordings(run, TO_RECOGNISE, &work);
    if (!status)
        write_words(&work);
    return end_speech_job(&work, status);
}

typedef struct {
    size_t all, substituted, deleted, inserted;
} errors;

typedef struct {
    errors found;
    size_t n_words, n_unknown, n_recordings, n_wrong;
} marks;

/* The fewest edits, with a row of the table for each word of the transcript. */
static void compare(const speech_job *work, size_t number, marks *total) {
    job *run = work->run;
    uint32_t *heard = allocate(run, work->hearings[number].count, sizeof *heard);
    size_t n_heard = list_words(&work->hearings[number], heard);
    errors *row = allocate(run, n_heard + 1, sizeof *row);
    for (size_t j = 0; j <= n_heard; j++)
        row[j] = (errors){j, .inserted = j};
    const char *text = work->corpus.recordings[number].text;
    for (mkv_span word; (word = mkv_take_word(&text)).length > 0;) {
        uint32_t said = MKV_NONE;
        bool is_mark = false;
        if (!mkv_find_word(&work->model.lexicon, word, &said, &is_mark))
            fail_for_memory(run);
        total->n_words += !is_mark;
        total->n_unknown += !is_mark && said == MKV_NONE;
        errors diagonal = {};
        for (size_t j = 0; !is_mark && j <= n_heard; j++) {
            errors above = row[j];
            row[j] = (errors){above.all + 1, above.substituted, above.deleted + 1, above.inserted};
            if (j > 0 && row[j - 1].all + 1 < row[j].all)
                row[j] = (errors){row[j - 1].all + 1, row[j - 1].substituted, row[j - 1].deleted,
                                  row[j - 1].inserted + 1};
            size_t differs = j > 0 && heard[j - 1] != said;
            if (j > 0 && diagonal.all + differs <= row[j].all)
                row[j] = (errors){diagonal.all + differs, diagonal.substituted + differs, diagonal.deleted,
                                  diagonal.inserted};
            diagonal = above;
        }
    }
    errors own = row[n_heard], sum = total->found;
    total->found = (errors){sum.all + own.all, sum.substituted + own.substituted, sum.deleted + own.deleted,
                            sum.inserted + own.inserted};
    total->n_recordings++;
    total->n_wrong += own.all > 0;
}

static void write_marks(const speech_job *work) {
    job *run = work->run;
    marks total = {};
    for (size_t i = 0; i < work->corpus.count; i++)
        if (!work->corpus.recordings[i].fault)
            compare(work, i, &total);
    if (total.n_unknown > 0)
        note("warning: words of the transcripts that the lexicon lacks count as errors: %zu",
             total.n_unknown);
    share rate = {total.found.all, total.n_words};
    fprintf(run->out,
            run->given.json
                ? "{\"word_error_rate\": %s, \"words\": %zu, \"substituted\": %zu, \"deleted\": %zu, "
                  "\"inserted\": %zu, \"recordings_with_errors\": %zu, \"recordings\": %zu}\n"
                : "Word error rate: %s of %zu words (%zu substituted, %zu deleted, %zu inserted)\n"
                  "Recordings with an error: %zu of %zu\n",
            run->given.json ? share_json(run, rate) : share_text(run, rate), total.n_words,
            total.found.substituted, total.found.deleted, total.found.inserted, total.n_wrong,
            total.n_recordings);
}

mkv_status run_speech_evaluate(job *run) {
    static speech_job work;
    mkv_status status = hear_recordings(run, TO_EVALUATE, &work);
    if (!status)
        write_marks(&work);
    return end_speech_job(&work, status);
}
