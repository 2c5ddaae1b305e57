#include "apps.h"

#include "../digits.h"
#include "apps/tag/corpus.h"
#include "apps/tag/tagger.h"

#include <strings.h>

constexpr int BLOCK_BYTES = 1 << 19;
constexpr int PROBABILITY_DIGITS = 4;

#define PROBABILITY_KEY "TagProb="

static const char *const FIELDS[MKV_N_FIELDS] = {
    [MKV_UPOS] = "upos", "xpos", "feats", [MKV_DEPREL] = "deprel"};

typedef struct {
    job *run;
    mkv_tagger tagger;
    mkv_corpus corpus;
    mkv_sentences sentences;
    size_t *tags, tag_capacity;
    double *probabilities;
    size_t probability_capacity;
} tagging;

static mkv_status run_with(job *run, mkv_status (*act)(tagging *work)) {
    static tagging work;
    work = (tagging){run};
    mkv_status status = act(&work);
    mkv_corpus_close(&work.corpus);
    mkv_sentences_clear(&work.sentences);
    mkv_tagger_clear(&work.tagger);
    return status;
}

/* --column names a field of CoNLL-U. A number counts from 1 among the columns of the input, whatever its
 * format. */
static mkv_status open_corpus(tagging *work, bool needs_tags, size_t usual_field) {
    job *run = work->run;
    const char *name = run->given.tag_column;
    size_t number = name && !name[strspn(name, "0123456789")] && strlen(name) < 5
                        ? strtoull(name, nullptr, 10)
                        : 0,
           field = name ? 0 : usual_field;
    mkv_corpus_options options = {.path = run->given.data_path,
                                  .encoding = run->given.encoding,
                                  .format = (mkv_text_format)run->given.format,
                                  .needs_tags = needs_tags,
                                  .tag_column = number,
                                  .lexicon = &work->tagger.lexicon,
                                  .tags = work->tagger.tags,
                                  .n_tags = work->tagger.n_tags};
    mkv_status status = mkv_corpus_open(&work->corpus, &options, &run->error);
    if (status)
        return status;
    for (size_t i = 0; name && i < MKV_N_FIELDS; i++)
        field = FIELDS[i] && (strcasecmp(name, FIELDS[i]) == 0 || number == i + 1) ? i : field;
    if (number > 0 && work->corpus.options.format != MKV_CONLLU)
        field = work->corpus.options.format == MKV_COLUMNS ? usual_field : 0;
    work->sentences.tag_field = field;
    return work->sentences.tag_field ? MKV_OK
                                     : mkv_fail(&run->error, MKV_BAD_ARGUMENT,
                                                "--column takes upos, xpos, feats, deprel or the "
                                                "number of a column of tags, not \"%s\"",
                                                name);
}

static mkv_status train(tagging *work) {
    job *run = work->run;
    mkv_tagger_summary summary;
    mkv_status status = open_model_output(run);
    if (status || (status = open_corpus(work, true, MKV_UPOS)) ||
        (status = mkv_corpus_read(&work->corpus, SIZE_MAX, &work->sentences, &run->error)))
        return status;
    status = mkv_tagger_train(&work->sentences,
                              &(mkv_tagger_options){run->options, run->given.seed, run->given.passes},
                              run->output.file, &summary, &run->error);
    if (status == MKV_BAD_DATA)
        mkv_error_within(&run->error, "%s", mkv_path_name(run->given.data_path));
    if (status || (status = close_model_output(run)))
        return status;
    fprintf(run->out, "Learnt %zu tags from %zu words in %zu sentences, with %zu features.\n", summary.n_tags,
            work->sentences.n_words, work->sentences.n_sentences, summary.n_features);
    if (summary.n_untagged)
        note("note: %zu words had no tag, and served only as context", summary.n_untagged);
    return MKV_OK;
}

static mkv_status tag_block(tagging *work) {
    job *run = work->run;
    mkv_sentences *sentences = &work->sentences;
    size_t n_tags = run->given.probabilities ? work->tagger.n_tags : 0;
    mkv_sentences_restart(sentences);
    mkv_status status =
        mkv_corpus_read(&work->corpus, BLOCK_BYTES / (1 + n_tags / 32), sentences, &run->error);
    if (status)
        return status;
    reserve(run, &work->tags, &work->tag_capacity, sentences->n_words, sizeof(size_t));
    reserve(run, &work->probabilities, &work->probability_capacity, sentences->n_words * n_tags,
            sizeof(double));
    return mkv_tag(&work->tagger, sentences, &(mkv_options){run->options.threads}, work->tags,
                   work->probabilities, &run->error);
}

static void write_span(const tagging *work, const char *text, size_t length) {
    fwrite_unlocked(text, 1, length, work->run->out);
}

/* Any old probability goes, since it was of the old tag. A new one may be nullptr. */
static void write_misc(const tagging *work, mkv_span misc, const double *probability) {
    char digits[DIGITS_SIZE];
    size_t n_written = 0;
    for (misc.length = mkv_span_is(misc, "_") ? 0 : misc.length; misc.length > 0;) {
        const char *bar = memchr(misc.text, '|', misc.length);
        size_t length = bar ? (size_t)(bar - misc.text) : misc.length;
        if (strncmp(misc.text, PROBABILITY_KEY, strlen(PROBABILITY_KEY)) != 0) {
            fputs_unlocked(n_written++ > 0 ? "|" : "", work->run->out);
            write_span(work, misc.text, length);
        }
        misc = mkv_span_from(misc, length + (bar != nullptr));
    }
    if (!probability) {
        fputs_unlocked(n_written == 0 ? "_" : "", work->run->out);
        return;
    }
    fputs_unlocked(n_written > 0 ? "|" : "", work->run->out);
    write_span(work, PROBABILITY_KEY, strlen(PROBABILITY_KEY));
    write_span(work, digits, format_digits(*probability, PROBABILITY_DIGITS, digits));
}

static void write_block(const tagging *work) {
    const mkv_sentences *sentences = &work->sentences;
    size_t at = 0;
    for (size_t i = 0; i < sentences->n_words; i++) {
        const mkv_word *word = &sentences->words[i];
        mkv_span tag = work->tagger.tags[work->tags[i]];
        write_span(work, sentences->text + at, word->tag.at - at);
        write_span(work, tag.text, tag.length);
        at = word->tag.at + word->tag.length;
        mkv_span misc = mkv_text_at(sentences, word->misc);
        if (!work->probabilities &&
            (misc.length < strlen(PROBABILITY_KEY) || !mkv_span_has(misc, PROBABILITY_KEY)))
            continue;
        write_span(work, sentences->text + at, word->misc.at - at);
        write_misc(work, misc,
                   work->probabilities ? &work->probabilities[i * work->tagger.n_tags + work->tags[i]]
                                       : nullptr);
        at = word->misc.at + word->misc.length;
    }
    if (at < sentences->size)
        write_span(work, sentences->text + at, sentences->size - at);
}

static mkv_status apply(tagging *work) {
    job *run = work->run;
    mkv_status status = mkv_tagger_load(&work->tagger, run->given.model_path, &run->error);
    if (!status)
        status = open_corpus(work, false, work->tagger.field);
    while (!status && !work->corpus.has_ended && !ferror(run->out) && !(status = tag_block(work))) {
        write_block(work);
        fflush(run->out);
    }
    return status;
}

typedef struct {
    confusion tags;
    share unknown, sentences;
} marks;

static size_t number_of_tag(const mkv_tagger *tagger, mkv_span tag, size_t likely) {
    for (size_t i = 0; i < tagger->n_tags; i++) {
        mkv_span own = tagger->tags[(likely + i) % tagger->n_tags];
        if (mkv_spans_match(own, tag))
            return (likely + i) % tagger->n_tags;
    }
    return tagger->n_tags;
}

static void mark_block(const tagging *work, marks *found) {
    const mkv_sentences *sentences = &work->sentences;
    for (size_t s = 0, i = 0; s < sentences->n_sentences; s++) {
        size_t n_marked = 0, n_right = 0;
        for (size_t end = i + sentences->lengths[s]; i < end; i++) {
            const mkv_word *word = &sentences->words[i];
            if (mkv_tag_is_unknown(sentences, word))
                continue;
            size_t truth = number_of_tag(&work->tagger, mkv_text_at(sentences, word->tag), work->tags[i]);
            bool is_new = !mkv_lexicon_has(&work->tagger.lexicon, mkv_text_at(sentences, word->form));
            found->tags.counts[truth * work->tagger.n_tags + work->tags[i]]++;
            found->unknown = (share){found->unknown.n_right + (is_new && truth == work->tags[i]),
                                     found->unknown.n_all + is_new};
            n_right += truth == work->tags[i];
            n_marked++;
        }
        found->sentences.n_right += n_marked > 0 && n_right == n_marked;
        found->sentences.n_all += n_marked > 0;
    }
}

static void print_marks(job *run, const marks *found) {
    share all = share_right(&found->tags);
    if (run->given.json) {
        fprintf(run->out,
                "{\"words\": %zu, \"accuracy\": %s, \"unknown_words\": %zu, \"unknown_accuracy\": %s, "
                "\"sentences\": %zu, \"sentence_accuracy\": %s, \"tags\": ",
                all.n_all, share_json(run, all), found->unknown.n_all, share_json(run, found->unknown),
                found->sentences.n_all, share_json(run, found->sentences));
        print_confusion_as_json(run, &found->tags);
        fputs("}\n", run->out);
        return;
    }
    fprintf(run->out,
            "Right: %s of %zu words, %s of the %zu that training never saw, and %s of %zu whole sentences.\n",
            share_text(run, all), all.n_all, share_text(run, found->unknown), found->unknown.n_all,
            share_text(run, found->sentences), found->sentences.n_all);
    print_confusion(run, &found->tags);
}

static mkv_status evaluate(tagging *work) {
    job *run = work->run;
    mkv_status status = mkv_tagger_load(&work->tagger, run->given.model_path, &run->error);
    if (status || (status = open_corpus(work, true, work->tagger.field)))
        return status;
    size_t n_tags = work->tagger.n_tags, n_strange = 0;
    const char **names = allocate(run, n_tags, sizeof *names);
    for (size_t i = 0; i < n_tags; i++)
        names[i] = formatted(run, "%.*s", (int)work->tagger.tags[i].length, work->tagger.tags[i].text);
    marks found = {confusion_new(run, names, n_tags)};
    while (!work->corpus.has_ended && !(status = tag_block(work)))
        mark_block(work, &found);
    for (size_t i = 0; i < n_tags; i++)
        n_strange += found.tags.counts[n_tags * n_tags + i];
    if (!status && 2 * n_strange >= share_right(&found.tags).n_all)
        return mkv_fail(
            &run->error, MKV_BAD_DATA, "%s: %s (see --column)", mkv_path_name(run->given.data_path),
            n_strange ? "most of its tags are not the model's" : "no word has a tag to compare with");
    if (!status)
        print_marks(run, &found);
    return status;
}

mkv_status run_tag_train(job *run) {
    return run_with(run, train);
}

mkv_status run_tag_apply(job *run) {
    return run_with(run, apply);
}

mkv_status run_tag_evaluate(job *run) {
    return run_with(run, evaluate);
}
