#include "corpus.h"

#include "io/headings.h"
#include "io/words.h"

#include <markovia/parallel.h>

#include <stdarg.h>
#include <unistd.h>

constexpr size_t MOST_FRAMES = UINT32_MAX - 1;

void mkv_corpus_clear(mkv_speech_corpus *corpus) {
    for (size_t i = 0; i < corpus->count; i++) {
        mkv_recording *own = &corpus->recordings[i];
        free(own->name);
        free(own->path);
        free(own->text);
        free(own->frames);
        free(own->fault);
    }
    free(corpus->recordings);
    free(corpus->frames);
    *corpus = (mkv_speech_corpus){};
}

mkv_status mkv_set_fault(mkv_recording *recording, mkv_error *error, const char *format, ...) {
    if (recording->fault)
        return MKV_OK;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&recording->fault, format, arguments);
    va_end(arguments);
    recording->fault = length < 0 ? nullptr : recording->fault;
    return length < 0 ? mkv_io_no_memory(error) : MKV_OK;
}

mkv_status mkv_corpus_add_file(mkv_speech_corpus *corpus, const char *path, mkv_error *error) {
    if (!mkv_reserve(&corpus->recordings, &corpus->capacity, corpus->count + 1, sizeof(mkv_recording)))
        return mkv_io_no_memory(error);
    mkv_recording *added = &corpus->recordings[corpus->count++];
    *added = (mkv_recording){strdup(path), strdup(path), .speaker = corpus->n_speakers++};
    return added->name && added->path ? MKV_OK : mkv_io_no_memory(error);
}

static bool look_beside(mkv_recording *recording, const char *list) {
    const char *slash = strrchr(list, '/');
    char *beside = nullptr;
    if (!slash || *recording->path == '/')
        return true;
    if (asprintf(&beside, "%.*s/%s", (int)(slash - list), list, recording->path) < 0)
        return false;
    bool is_there = access(beside, F_OK) == 0;
    free(is_there ? recording->path : beside);
    recording->path = is_there ? beside : recording->path;
    return true;
}

enum { AUDIO, TEXT, SPEAKER, N_COLUMNS };

typedef struct {
    mkv_speech_corpus *corpus;
    mkv_table *table;
    const char *path;
    size_t columns[N_COLUMNS];
    mkv_dictionary speakers;
    size_t *numbers, capacity; /* of those */
} listing;

static mkv_status add_row(listing *list, size_t row, mkv_error *error) {
    const char *cells[N_COLUMNS];
    for (size_t i = 0; i < N_COLUMNS; i++)
        cells[i] = list->columns[i] == MKV_NOWHERE ? "" : mkv_cell_of(list->table, row, list->columns[i]);
    mkv_speech_corpus *corpus = list->corpus;
    if (mkv_corpus_add_file(corpus, cells[AUDIO], error))
        return MKV_NO_MEMORY;
    mkv_recording *added = &corpus->recordings[corpus->count - 1];
    added->line = list->table->lines[row + 1];
    size_t n_named = list->speakers.count, speaker = mkv_dictionary_add(&list->speakers, cells[SPEAKER]);
    if (speaker == MKV_NOWHERE || !(added->text = strdup(cells[TEXT])) || !look_beside(added, list->path) ||
        !mkv_reserve(&list->numbers, &list->capacity, speaker + 1, sizeof *list->numbers))
        return mkv_io_no_memory(error);
    mkv_soften_spaces(added->text);
    if (speaker == n_named) {
        list->numbers[speaker] = added->speaker;
    } else if (*cells[SPEAKER]) {
        added->speaker = list->numbers[speaker];
        corpus->n_speakers--;
    }
    return *cells[AUDIO] ? MKV_OK : mkv_set_fault(added, error, "the row names no audio file");
}

static mkv_status read_table(const char *path, mkv_table_options options, mkv_table **table,
                             mkv_error *error) {
    options.format = MKV_TABLE;
    options.columns = &(mkv_column){"audio", MKV_SYMBOLS};
    options.n_columns = 1;
    options.empty_lines = MKV_EMPTY_LINES_SKIPPED;
    return mkv_table_read(path, &options, table, error);
}

mkv_status mkv_corpus_read_list(mkv_speech_corpus *corpus, const char *path, const mkv_table_options *options,
                                bool needs_text, mkv_error *error) {
    static const char *const names[N_COLUMNS] = {"audio|path|file|filename|wav",
                                                 "text|transcript|transcription|sentence|words",
                                                 "speaker|speaker_id|spk"};
    listing list = {corpus, .path = path};
    mkv_status status = read_table(path, *options, &list.table, error);
    for (size_t i = 0; !status && i < N_COLUMNS; i++)
        if ((list.columns[i] = mkv_column_named(list.table, names[i])) == MKV_NOWHERE &&
            (i == AUDIO || (i == TEXT && needs_text)))
            status = mkv_refuse_columns(
                list.table, i == AUDIO ? "a list of recordings needs \"audio\"" : "this list needs \"text\"",
                error);
    for (size_t row = 0; !status && row < list.table->n_rows; row++)
        status = mkv_row_is_empty(list.table, row) ? MKV_OK : add_row(&list, row, error);
    mkv_table_free(list.table);
    mkv_dictionary_clear(&list.speakers);
    free(list.numbers);
    return status || corpus->count
               ? status
               : mkv_fail(error, MKV_BAD_DATA, "%s: there are no recordings", mkv_path_name(path));
}

int mkv_choose_rate(const mkv_speech_corpus *corpus) {
    size_t n_narrow = 0, n_read = 0, stride = corpus->count / 200 + 1;
    for (size_t i = 0; i < corpus->count; i += stride) {
        int rate = mkv_audio_rate(corpus->recordings[i].path);
        n_read += rate > 0;
        n_narrow += rate > 0 && rate < MKV_WIDE_RATE;
    }
    return 10 * n_narrow >= n_read ? MKV_NARROW_RATE : MKV_WIDE_RATE;
}

typedef struct {
    mkv_speech_corpus *corpus;
    int rate;
    bool is_for_training;
    mkv_analyser *analysers[MKV_MAX_THREADS];
} analysing;

/* Trimmed recordings would teach nothing of silence, so every third is given some. */
static mkv_status analyse(void *context, size_t item, size_t worker, mkv_error *error) {
    analysing *work = context;
    mkv_recording *own = &work->corpus->recordings[item];
    if (own->fault)
        return MKV_OK;
    mkv_audio audio;
    mkv_error cause;
    mkv_status status = mkv_audio_read(own->path, work->rate, &audio, &cause);
    if (status) {
        free(audio.samples);
        return status == MKV_NO_MEMORY ? mkv_io_no_memory(error)
                                       : mkv_set_fault(own, error, "%s", cause.message);
    }
    own->rate = audio.own_rate;
    own->is_cut_off = audio.is_cut_off;
    own->has_pauses = work->is_for_training && item % 3 == 0;
    bool has_room =
        (!own->has_pauses || mkv_add_pauses(&audio, work->rate, item)) &&
        (work->analysers[worker] || (work->analysers[worker] = mkv_analyser_new(work->rate))) &&
        (own->frames = calloc(own->n_frames = mkv_count_frames(audio.length, work->rate), sizeof(mkv_frame)));
    if (has_room)
        mkv_analyse(work->analysers[worker], &audio, own->frames);
    free(audio.samples);
    return has_room ? MKV_OK : mkv_io_no_memory(error);
}

mkv_status mkv_corpus_analyse(mkv_speech_corpus *corpus, int rate, bool is_for_training,
                              const mkv_options *options, mkv_error *error) {
    analysing work = {corpus, rate, is_for_training};
    mkv_status status = mkv_run_tasks(corpus->count, 3e5, options, analyse, &work, error);
    for (size_t i = 0; i < MKV_MAX_THREADS; i++)
        mkv_analyser_free(work.analysers[i]);
    for (size_t i = 0; i < corpus->count; corpus->n_frames += corpus->recordings[i++].n_frames)
        corpus->recordings[i].first_frame = corpus->n_frames;
    if (!status && corpus->n_frames > MOST_FRAMES)
        return mkv_fail(error, MKV_BAD_DATA, "the recordings pass the limit of 11,000 hours");
    if (!status && !(corpus->frames = calloc(corpus->n_frames + 1, sizeof(mkv_frame))))
        status = mkv_io_no_memory(error);
    for (mkv_recording *own = corpus->recordings; !status && own < corpus->recordings + corpus->count;
         own++) {
        if (own->frames)
            memcpy(corpus->frames + own->first_frame, own->frames, own->n_frames * sizeof(mkv_frame));
        free(own->frames);
        own->frames = nullptr;
    }
    return status;
}
