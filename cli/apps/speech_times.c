/* The times of words and phones, as CTM and as Praat's TextGrid. */
#include "speech.h"

#include <sys/stat.h>

typedef struct {
    speech_job heard;
    const char **names; /* of the recordings */
} aligning;

typedef struct {
    size_t first, end; /* frames */
    const char *text;  /* empty for a pause */
} interval;

/* Takes the next word or phone, or the pauses before it. `*at` begins as 0. */
static bool next_interval(const speech_job *work, size_t number, mkv_label_kind kind, size_t *at,
                          interval *found) {
    const mkv_hearing *hearing = &work->hearings[number];
    const mkv_pronouncer *lexicon = &work->model.lexicon;
    *found = (interval){.end = work->corpus.recordings[number].n_frames};
    for (; *at < hearing->count; ++*at) {
        uint32_t label = hearing->marks[*at].label, own = label / MKV_N_LABEL_KINDS;
        bool is_pause = label == MKV_PAUSE_LABEL;
        if (is_pause ? found->text && !*found->text : label % MKV_N_LABEL_KINDS != kind)
            continue;
        if (found->text) {
            found->end = hearing->marks[*at].step;
            break;
        }
        found->first = hearing->marks[*at].step;
        found->text = is_pause ? ""
                               : printable(work->run, kind == MKV_WORD_LABEL ? lexicon->words[own].spelling
                                                                             : lexicon->units.texts[own]);
    }
    return found->text != nullptr;
}

static double seconds(size_t frames) {
    return (double)frames / MKV_FRAMES_PER_SECOND;
}

static void write_ctm(const aligning *work, mkv_label_kind kind) {
    const speech_job *heard = &work->heard;
    for (size_t i = 0; i < heard->corpus.count; i++) {
        interval next;
        for (size_t at = 0; !heard->corpus.recordings[i].fault && next_interval(heard, i, kind, &at, &next);)
            if (*next.text)
                fprintf(heard->run->out, "%s 1 %.2f %.2f %s\n", work->names[i], seconds(next.first),
                        seconds(next.end - next.first), next.text);
    }
}

static void write_word_times(const void *work) {
    write_ctm(work, MKV_WORD_LABEL);
}

static void write_phone_times(const void *work) {
    write_ctm(work, MKV_UNIT_LABEL);
}

static void write_tier(const speech_job *work, size_t number, int tier, FILE *out) {
    mkv_label_kind kind = tier == 1 ? MKV_WORD_LABEL : MKV_UNIT_LABEL;
    size_t count = 0;
    interval next;
    for (size_t at = 0; next_interval(work, number, kind, &at, &next);)
        count++;
    fprintf(out,
            "    item [%d]:\n"
            "        class = \"IntervalTier\"\n"
            "        name = \"%s\"\n"
            "        xmin = 0\n"
            "        xmax = %.2f\n"
            "        intervals: size = %zu\n",
            tier, tier == 1 ? "words" : "phones", seconds(work->corpus.recordings[number].n_frames), count);
    for (size_t at = 0, place = 1; next_interval(work, number, kind, &at, &next); place++) {
        fprintf(out,
                "        intervals [%zu]:\n"
                "            xmin = %.2f\n"
                "            xmax = %.2f\n"
                "            text = \"",
                place, seconds(next.first), seconds(next.end));
        for (const char *c = next.text; *c; c++)
            fprintf(out, *c == '"' ? "%c\"" : "%c", *c);
        fputs("\"\n", out);
    }
}

static mkv_status write_text_grids(const aligning *work, const char *folder) {
    const speech_job *heard = &work->heard;
    job *run = heard->run;
    mkv_output *output = &run->side_outputs[MOST_SIDE_OUTPUTS - 1];
    int n_tiers = heard->model.head.has_phones ? 2 : 1;
    mkv_status status =
        mkdir(folder, 0777) == 0 || errno == EEXIST ? MKV_OK : mkv_io_failed(folder, "make", &run->error);
    for (size_t i = 0; !status && i < heard->corpus.count; i++) {
        if (heard->corpus.recordings[i].fault ||
            (status = mkv_output_open(formatted(run, "%s/%s.TextGrid", folder, work->names[i]), output,
                                      &run->error)))
            continue;
        fprintf(output->file,
                "File type = \"ooTextFile\"\nObject class = \"TextGrid\"\n\n"
                "xmin = 0\nxmax = %.2f\ntiers? <exists>\nsize = %d\nitem []:\n",
                seconds(heard->corpus.recordings[i].n_frames), n_tiers);
        for (int tier = 1; tier <= n_tiers; tier++)
            write_tier(heard, i, tier, output->file);
        status = mkv_output_commit(output, &run->error);
    }
    return status;
}

/* One word, without the ending, and from the last slash on unless it `keeps_folders`. */
static char *name_of(job *run, const char *path, bool keeps_folders) {
    const char *slash = strrchr(path, '/');
    path = slash && !keeps_folders ? slash + 1 : path + strspn(path, "./");
    char *name = without_ending(run, printable(run, path));
    for (char *c = name; (c = strpbrk(c, " /"));)
        *c = '_';
    return name;
}

/* If two files have one name, all keep their folders. Any that still match are told apart by line. */
static void name_recordings(aligning *work) {
    job *run = work->heard.run;
    const mkv_speech_corpus *corpus = &work->heard.corpus;
    static mkv_dictionary taken;
    work->names = allocate(run, corpus->count, sizeof *work->names);
    for (int attempt = 0; attempt < 2 && taken.count < corpus->count; attempt++) {
        mkv_dictionary_clear(&taken);
        for (size_t i = 0; i < corpus->count; i++) {
            work->names[i] = name_of(run, corpus->recordings[i].name, attempt > 0);
            while (attempt > 0 && mkv_dictionary_find(&taken, work->names[i]) != MKV_NOWHERE)
                work->names[i] = formatted(run, "%s_%zu", work->names[i], corpus->recordings[i].line);
            if (mkv_dictionary_add(&taken, work->names[i]) == MKV_NOWHERE)
                fail_for_memory(run);
        }
    }
    mkv_dictionary_clear(&taken);
}

static mkv_status align(job *run, aligning *work) {
    const speech_settings *given = &run->given.speech;
    const side_output phones = {given->phone_times, write_phone_times};
    work->heard.run = run;
    mkv_status status = open_side_outputs(run, &phones, 1);
    if (status || (status = hear_recordings(run, TO_ALIGN, &work->heard)))
        return status;
    name_recordings(work);
    if (given->text_grids && (status = write_text_grids(work, given->text_grids)))
        return status;
    return write_outputs(run, &phones, 1, write_word_times, work);
}

mkv_status run_speech_align(job *run) {
    static aligning work;
    return end_speech_job(&work.heard, align(run, &work));
}
