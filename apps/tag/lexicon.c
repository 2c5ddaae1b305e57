#include "lexicon.h"

#include "features.h"

static int ascending(const void *left, const void *right) {
    uint64_t a, b;
    memcpy(&a, left, sizeof a);
    memcpy(&b, right, sizeof b);
    return (a > b) - (a < b);
}

static bool has_key(const mkv_lexicon *lexicon, uint64_t key) {
    return bsearch(&key, lexicon->keys.bytes, lexicon->keys.size / sizeof key, sizeof key, ascending);
}

bool mkv_lexicon_has(const mkv_lexicon *lexicon, mkv_span word) {
    return has_key(lexicon, mkv_key_of(word));
}

bool mkv_lexicon_has_folded(const mkv_lexicon *lexicon, mkv_span word) {
    return has_key(lexicon, mkv_folded_key(word));
}

bool mkv_lexicon_has_habit(const mkv_lexicon *lexicon, mkv_span word, mkv_habit habit) {
    return has_key(lexicon, mkv_key_with(mkv_key_of(word), habit));
}

/* How often each spelling is a word, less how often a contraction; and how often it opens a sentence. */
typedef struct {
    mkv_keys spellings;
    ptrdiff_t *counts, *openings;
} tally;

static bool count_words(tally *seen, const mkv_sentences *sentences) {
    if (!(seen->counts = calloc(sentences->n_words + 1, 2 * sizeof *seen->counts)))
        return false;
    seen->openings = seen->counts + sentences->n_words + 1;
    for (const mkv_word *word = sentences->words; word < sentences->words + sentences->n_words; word++) {
        uint32_t number = mkv_keys_add(&seen->spellings, mkv_key_of(mkv_text_at(sentences, word->form)));
        if (!number)
            return false;
        seen->counts[number]++;
    }
    for (size_t s = 0, first = 0; s < sentences->n_sentences; first += sentences->lengths[s++])
        seen->openings[mkv_keys_find(&seen->spellings,
                                     mkv_key_of(mkv_text_at(sentences, sentences->words[first].form)))]++;
    return true;
}

static ptrdiff_t *count_of(const tally *seen, mkv_span word) {
    return &seen->counts[mkv_keys_find(&seen->spellings, mkv_key_of(word))];
}

static bool has_punctuation(mkv_span word) {
    for (const char *c = word.text + (*word.text == '\''); c < word.text + word.length; c++)
        if (*c > ' ' && *c < 0x7f && *c != '-' && !mkv_is_letter(*c) && !mkv_is_digit(*c))
            return true;
    return false;
}

/* A word with punctuation in it that came only once may be a slip, and would keep a full stop from ending a
 * sentence. */
static bool list_keys(mkv_lexicon *lexicon, const tally *seen, const mkv_sentences *sentences) {
    size_t count = seen->spellings.count;
    uint64_t *keys = lexicon->memory[0] = calloc(4 * count + 1, sizeof *keys);
    if (!keys)
        return false;
    mkv_keys_list(&seen->spellings, keys);
    for (size_t i = 0, next = 1; i < sentences->n_words; i++) {
        mkv_span word = mkv_text_at(sentences, sentences->words[i].form);
        if (count_of(seen, word) != &seen->counts[next])
            continue;
        ptrdiff_t n_times = seen->counts[next], n_openings = seen->openings[next++];
        if ((n_times > 1 || !has_punctuation(word)) && !(keys[count++] = mkv_folded_key(word)))
            return false;
        if (word.text[word.length - 1] == '.' &&
            n_times > *count_of(seen, (mkv_span){word.text, word.length - 1}))
            keys[count++] = mkv_key_with(mkv_key_of(word), MKV_KEEPS_STOP);
        if (n_times >= 3 && 3 * n_openings >= 2 * n_times)
            keys[count++] = mkv_key_with(mkv_key_of(word), MKV_OPENS_SENTENCES);
    }
    qsort(keys, count, sizeof *keys, ascending);
    lexicon->keys = (mkv_bytes){keys, count * sizeof *keys};
    return true;
}

/* Each has the words of its first coming, and is kept once it has come more often than as a word. */
static bool list_contractions(mkv_lexicon *lexicon, const tally *seen, const mkv_sentences *sentences) {
    mkv_sentences lines = {};
    mkv_keys listed = {};
    for (const mkv_contraction *each = sentences->contractions;
         each && each < sentences->contractions + sentences->n_contractions; each++) {
        mkv_span token = mkv_text_at(sentences, each->form);
        size_t n_before = listed.count;
        if (each->first_word + each->n_words > sentences->n_words || --*count_of(seen, token) >= 0)
            continue;
        lines.has_failed |= !mkv_keys_add(&listed, mkv_key_of(token));
        for (size_t i = 0; listed.count > n_before && i <= each->n_words; i++) {
            mkv_sentences_add_text(
                &lines, i ? mkv_text_at(sentences, sentences->words[each->first_word + i - 1].form) : token);
            mkv_sentences_add_text(&lines, (mkv_span){i < each->n_words ? "\t" : "\n", 1});
        }
    }
    mkv_keys_clear(&listed);
    lexicon->contractions = (mkv_bytes){lexicon->memory[1] = lines.text, lines.size};
    return !lines.has_failed;
}

static bool splits_hyphens(const mkv_sentences *sentences) {
    ptrdiff_t lead = 0;
    for (const mkv_word *word = sentences->words; word < sentences->words + sentences->n_words; word++) {
        mkv_span form = mkv_text_at(sentences, word->form);
        lead += mkv_span_is(form, "-") && mkv_span_has(mkv_text_at(sentences, word->misc), "SpaceAfter=No");
        lead -= form.length > 2 && !mkv_is_digit(*form.text) && *form.text != '-' &&
                memchr(form.text + 1, '-', form.length - 2);
    }
    return lead > 0;
}

bool mkv_lexicon_learn(mkv_lexicon *lexicon, const mkv_sentences *sentences) {
    tally seen = {};
    bool ok = count_words(&seen, sentences) && list_keys(lexicon, &seen, sentences) &&
              list_contractions(lexicon, &seen, sentences);
    lexicon->splits_hyphens = splits_hyphens(sentences);
    mkv_keys_clear(&seen.spellings);
    free(seen.counts);
    return ok;
}

bool mkv_lexicon_index(mkv_lexicon *lexicon) {
    const char *line = lexicon->contractions.bytes, *end, *tab;
    size_t capacity = 0;
    for (size_t left = lexicon->contractions.size; left > 0 && (end = memchr(line, '\n', left));
         left -= (size_t)(end + 1 - line), line = end + 1) {
        if (!(tab = memchr(line, '\t', (size_t)(end - line))))
            continue;
        uint32_t number = mkv_keys_add(&lexicon->tokens, mkv_key_of((mkv_span){line, (size_t)(tab - line)}));
        if (!number || !mkv_reserve(&lexicon->expansions, &capacity, number + 1, sizeof(mkv_span)))
            return false;
        lexicon->expansions[number] = (mkv_span){tab, (size_t)(end - tab)};
    }
    return true;
}

mkv_span mkv_lexicon_expand(const mkv_lexicon *lexicon, mkv_span token) {
    uint32_t number = mkv_keys_find(&lexicon->tokens, mkv_key_of(token));
    return number ? lexicon->expansions[number] : (mkv_span){};
}

void mkv_lexicon_clear(mkv_lexicon *lexicon) {
    mkv_keys_clear(&lexicon->tokens);
    free(lexicon->expansions);
    free(lexicon->memory[0]);
    free(lexicon->memory[1]);
}
