#include "arpa.h"

#include "io/number.h"
#include "io/words.h"

#include <math.h>
#include <strings.h>

constexpr size_t LONGEST_NGRAM = 9;

/* By custom, this stands for a chance of zero. */
constexpr double NEVER = -99;

typedef struct {
    mkv_word_reader words;
    mkv_language *language;
    const mkv_pronouncer *lexicon;
} reading;

void mkv_language_clear(mkv_language *language) {
    free(language->ngrams);
    mkv_keys_clear(&language->keys);
    *language = (mkv_language){};
}

uint32_t mkv_back_off_to(const mkv_language *language, uint32_t history, uint32_t word, double *weight) {
    for (;; history = language->ngrams[history].shorter) {
        uint32_t found = mkv_find_ngram(language, history, word);
        if (found || history == 0)
            return found;
        *weight += language->ngrams[history].back_off;
    }
}

static bool read_log(reading *work, const char *text, float *value) {
    double number = NEVER;
    if (strcasecmp(text, "-inf") != 0 && (!mkv_read_number(text, '.', &number) || !(number < 1e3)))
        return mkv_refuse_line(&work->words, "\"%.50s\" is not a logarithm", text);
    *value = number <= NEVER + 0.5 ? -INFINITY : (float)(number * M_LN10);
    return true;
}

static uint32_t read_word(reading *work, size_t order) {
    static const char *const special[MKV_N_SPECIAL_WORDS] = {"<s>", "</s>", "<unk>"};
    const char *word = mkv_next_word(&work->words);
    for (uint32_t i = 0; i < MKV_N_SPECIAL_WORDS; i++)
        if (strcasecmp(word, special[i]) == 0)
            return (uint32_t)work->lexicon->keys.count + i;
    uint32_t number = MKV_NONE;
    bool is_mark = false;
    if (!*word)
        mkv_refuse_line(&work->words, "a %zu-gram needs %zu words", order, order);
    else if (!mkv_find_word(work->lexicon, (mkv_span){word, strlen(word)}, &number, &is_mark))
        work->words.status = mkv_io_no_memory(work->words.error);
    if (number == MKV_NONE && order == 1 && !is_mark) {
        work->language->n_missing++;
        mkv_list_name(work->language->missing, word);
    }
    return number;
}

/* Of two that differ only in case, the likelier stays. */
static void read_ngram(reading *work, size_t order) {
    mkv_language *language = work->language;
    mkv_ngram read = {};
    bool is_usable = read_log(work, mkv_next_word(&work->words), &read.log_chance);
    for (size_t i = 0; i < order; i++) {
        is_usable &= i == 0 || (read.history = mkv_find_ngram(language, read.history, read.word)) != 0;
        is_usable &= (read.word = read_word(work, order)) != MKV_NONE;
        if (order > 1 && read.word != MKV_NONE && !mkv_find_ngram(language, 0, read.word))
            mkv_refuse_line(&work->words, "word %zu here is not among the 1-grams", i + 1);
    }
    if (read.log_chance > 0.01F)
        mkv_refuse_line(&work->words, "the logarithm of a probability cannot be above 0");
    const char *back_off = mkv_next_word(&work->words);
    if (work->words.status || (*back_off && !read_log(work, back_off, &read.back_off)) || !is_usable)
        return;
    size_t count = language->keys.count;
    uint32_t number =
        mkv_reserve(&language->ngrams, &language->capacity, count + 2, sizeof read)
            ? mkv_keys_add(&language->keys, mkv_key_with((uint64_t)read.history << 32, read.word))
            : 0;
    if (!number) {
        work->words.status = mkv_io_no_memory(work->words.error);
    } else if (number > count || read.log_chance > language->ngrams[number].log_chance) {
        if (read.history)
            read.shorter =
                mkv_back_off_to(language, language->ngrams[read.history].shorter, read.word, &(double){});
        language->ngrams[number] = read;
        language->ngrams[read.history].is_history = true;
    }
}

static void read_sections(reading *work) {
    mkv_word_reader *words = &work->words;
    bool has_begun = false;
    for (size_t order = 0; mkv_next_line(words);) {
        if (!has_begun) {
            has_begun = strcasecmp(words->rest, "\\data\\") == 0;
        } else if (strcasecmp(words->rest, "\\end\\") == 0) {
            return;
        } else if (*words->rest == '\\') {
            order++;
            if (strtoul(words->rest + 1, nullptr, 10) != order || order > LONGEST_NGRAM)
                mkv_refuse_line(words, "\\%zu-grams: should come here, up to a limit of %zu", order,
                                LONGEST_NGRAM);
        } else if (order > 0 && words->line.has_ending) {
            read_ngram(work, order);
        }
    }
    mkv_refuse_line(words, has_begun ? "the language model is cut off: it should end with \\end\\"
                                     : "this is not an ARPA language model: it has no \\data\\ line");
}

mkv_status mkv_language_read(mkv_language *language, const char *path, const mkv_pronouncer *lexicon,
                             mkv_error *error) {
    reading work = {{}, language, lexicon};
    if (!mkv_reserve(&language->ngrams, &language->capacity, 1, sizeof(mkv_ngram)))
        return mkv_io_no_memory(error);
    *language->ngrams = (mkv_ngram){.is_history = true};
    if (mkv_words_open(&work.words, path, error))
        return work.words.status;
    read_sections(&work);
    return mkv_words_close(&work.words);
}
