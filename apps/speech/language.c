/* A language model as a graph. Each history is a silent state. A word has a copy for each history that it can
 * lead to. */
#include "arpa.h"
#include "compose.h"

#include <math.h>

/* Up to this many pairs of a history and a word, each has its own arc. Beyond, a history has an arc that
 * backs off, which a path may take even for a word that the history lists. */
constexpr size_t MOST_PAIRS = 1000000;

/* More unknown words than this have one copy each, and so forget what came before them. */
constexpr size_t FEW_UNKNOWN = 20;

typedef struct {
    const mkv_composer *composer;
    const mkv_grammar *grammar;
    mkv_graph *graph;
    mkv_language language;
    uint32_t n_words;
    uint32_t *histories, *entries; /* each n-gram's states, or 0 */
    double *dearest_word;
    size_t n_unknown; /* expected words that the model lacks */
} composing;

static bool is_unknown(const composing *work, uint32_t word) {
    return work->composer->model->lexicon.words[word].is_expected &&
           !mkv_find_ngram(&work->language, 0, word);
}

/* The longest that it ends in and that some word follows. */
static uint32_t history_after(const composing *work, uint32_t ngram, double *weight) {
    for (; !work->language.ngrams[ngram].is_history; ngram = work->language.ngrams[ngram].shorter)
        *weight += work->language.ngrams[ngram].back_off;
    return ngram;
}

static void add_weighted_arc(const composing *work, uint32_t from, uint32_t to, double log_chance) {
    mkv_graph_add_arc(work->graph, from, to,
                      isfinite(log_chance) ? work->grammar->weight * log_chance : -INFINITY, 0);
}

static uint32_t add_entry(const composing *work, uint32_t word, uint32_t history) {
    uint32_t entry = mkv_graph_add_state(work->graph, MKV_SILENT);
    double penalty = mkv_word_penalty(work->composer->model, work->grammar);
    if (word < work->n_words)
        mkv_add_word_to(work->composer, word, entry, work->histories[history], -penalty, work->graph);
    for (uint32_t other = 0; word >= work->n_words && other < work->n_words; other++)
        if (is_unknown(work, other))
            mkv_add_word_to(work->composer, other, entry, work->histories[history],
                            -work->grammar->weight * log((double)work->n_unknown) - penalty, work->graph);
    return entry;
}

static void add_ngram(const composing *work, uint32_t from, uint32_t ngram, double weight) {
    const mkv_ngram *ngrams = work->language.ngrams;
    uint32_t word = ngrams[ngram].word;
    if (ngram == 0 || word == work->n_words + MKV_SENTENCE_START || word == work->n_words + MKV_SENTENCE_END)
        return;
    weight += ngrams[ngram].log_chance;
    bool is_shared = word >= work->n_words && work->n_unknown > FEW_UNKNOWN;
    uint32_t history =
                 history_after(work, is_shared ? mkv_find_ngram(&work->language, 0, word) : ngram, &weight),
             *entry = &work->entries[history ? history : mkv_find_ngram(&work->language, 0, word)];
    *entry = *entry ? *entry : add_entry(work, word, history);
    add_weighted_arc(work, work->histories[from], *entry, weight);
    weight -= word >= work->n_words ? log((double)work->n_unknown) : 0;
    if (isfinite(weight))
        *work->dearest_word =
            fmax(*work->dearest_word,
                 mkv_word_penalty(work->composer->model, work->grammar) - work->grammar->weight * weight);
}

static void add_history(const composing *work, uint32_t history, bool has_every_word) {
    const mkv_ngram *ngrams = work->language.ngrams;
    uint32_t state = work->histories[history];
    double weight = 0;
    uint32_t ending = mkv_back_off_to(&work->language, history, work->n_words + MKV_SENTENCE_END, &weight);
    add_weighted_arc(work, state, MKV_GRAPH_END, ending ? weight + ngrams[ending].log_chance : 0);
    mkv_allow_pauses(work->composer, state, work->graph);
    for (uint32_t word = 0; has_every_word && word < work->n_words + MKV_N_SPECIAL_WORDS; word++) {
        weight = 0;
        uint32_t ngram = mkv_back_off_to(&work->language, history, word, &weight);
        add_ngram(work, history, ngram, weight);
    }
    if (!has_every_word && history > 0) {
        weight = ngrams[history].back_off;
        uint32_t shorter = history_after(work, ngrams[history].shorter, &weight);
        add_weighted_arc(work, state, work->histories[shorter], weight);
    }
}

static void add_all(composing *work) {
    const mkv_language *language = &work->language;
    size_t n_histories = 0;
    for (uint32_t word = 0; word < work->n_words; word++)
        work->n_unknown += is_unknown(work, word);
    for (uint32_t ngram = 0; ngram <= language->keys.count; ngram++)
        if (language->ngrams[ngram].is_history) {
            work->histories[ngram] = mkv_graph_add_state(work->graph, MKV_SILENT);
            n_histories++;
        }
    bool has_every_word = n_histories * work->n_words <= MOST_PAIRS;
    for (uint32_t ngram = 0; ngram <= language->keys.count; ngram++) {
        if (language->ngrams[ngram].is_history)
            add_history(work, ngram, has_every_word);
        if (!has_every_word)
            add_ngram(work, language->ngrams[ngram].history, ngram, 0);
    }
    uint32_t start = mkv_find_ngram(language, 0, work->n_words + MKV_SENTENCE_START);
    mkv_graph_add_arc(work->graph, MKV_GRAPH_START, work->histories[history_after(work, start, &(double){})],
                      0, 0);
}

mkv_status mkv_add_language(const mkv_composer *composer, const mkv_grammar *grammar, mkv_graph *graph,
                            double *dearest_word, mkv_error *error) {
    const mkv_pronouncer *lexicon = &composer->model->lexicon;
    const char *name = mkv_path_name(grammar->language_model);
    composing work = {composer, grammar, graph, .dearest_word = dearest_word,
                      .n_words = (uint32_t)lexicon->keys.count};
    mkv_status status = mkv_language_read(&work.language, grammar->language_model, lexicon, error);
    size_t count = work.language.keys.count + 1, n_shared = 0;
    for (uint32_t word = 0; word < work.n_words; word++)
        n_shared += mkv_find_ngram(&work.language, 0, word) != 0;
    if (!status && n_shared == 0)
        status = mkv_fail(error, MKV_BAD_DATA, "%s: none of its words is in the lexicon", name);
    if (!status && !(work.histories = calloc(2 * count, sizeof *work.histories)))
        status = mkv_io_no_memory(error);
    if (!status) {
        work.entries = work.histories + count;
        add_all(&work);
        if (work.language.n_missing > 0)
            mkv_io_note(grammar->notes,
                        "%s: the lexicon lacks %zu of its words, which cannot be recognised: %s", name,
                        work.language.n_missing, work.language.missing);
    }
    free(work.histories);
    mkv_language_clear(&work.language);
    return status;
}
