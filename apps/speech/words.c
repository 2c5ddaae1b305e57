#include "words.h"

#include "io/words.h"

#include <utf8proc.h>

constexpr size_t SMALL_LEXICON = 1000;
constexpr size_t MOST_SOUNDS = 100000000;

void mkv_pronouncer_clear(mkv_pronouncer *lexicon) {
    for (size_t i = 0; i < lexicon->keys.count; i++)
        free(lexicon->words[i].spelling);
    mkv_dictionary_clear(&lexicon->keys);
    mkv_dictionary_clear(&lexicon->units);
    free(lexicon->words);
    free(lexicon->pronunciations);
    free(lexicon->sounds);
    *lexicon = (mkv_pronouncer){};
}

void mkv_expect_words(mkv_pronouncer *lexicon, bool is_meant) {
    for (size_t word = 0; (is_meant || lexicon->keys.count <= SMALL_LEXICON) && word < lexicon->keys.count;
         word++)
        lexicon->words[word].is_expected = true;
}

/* The size of the first character if it is a space, or punctuation that is no part of a word; or 0. */
static size_t margin_size(const char *text, size_t length) {
    int32_t code = 0;
    utf8proc_ssize_t size = utf8proc_iterate((const uint8_t *)text, (utf8proc_ssize_t)length, &code);
    const char *category = size > 0 ? utf8proc_category_string(code) : "";
    return (*category == 'P' || *category == 'Z') && !strchr("'#%&*/@[]_-", *text) ? (size_t)size : 0;
}

static mkv_span without_punctuation(mkv_span word) {
    for (size_t size; word.length > 0 && (size = margin_size(word.text, word.length));)
        word = mkv_span_from(word, size);
    for (size_t last = word.length; last-- > 0;) {
        if ((word.text[last] & 0xc0) == 0x80)
            continue;
        if (margin_size(word.text + last, word.length - last) == 0)
            break;
        word.length = last;
    }
    bool is_quoted = word.length > 2 && *word.text == '\'' && word.text[word.length - 1] == '\'';
    return is_quoted ? without_punctuation((mkv_span){word.text + 1, word.length - 2}) : word;
}

char *mkv_word_key(mkv_span word) {
    uint8_t *key = nullptr;
    word = without_punctuation(word);
    if (word.length == 0 || mkv_is_one_of(word.text, word.length, "<s>|</s>|<sil>|<eps>|-"))
        return strdup("");
    utf8proc_ssize_t length = utf8proc_map((const uint8_t *)word.text, (utf8proc_ssize_t)word.length, &key,
                                           UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD |
                                               UTF8PROC_LUMP | UTF8PROC_STABLE);
    return length == UTF8PROC_ERROR_INVALIDUTF8 ? strdup("") : (char *)key;
}

mkv_span mkv_take_word(const char **text) {
    static const char spaces[] = " \t\r\n";
    const char *word = *text + strspn(*text, spaces);
    *text = word + strcspn(word, spaces);
    return (mkv_span){word, (size_t)(*text - word)};
}

bool mkv_find_word(const mkv_pronouncer *lexicon, mkv_span word, uint32_t *number, bool *is_mark) {
    char *key = mkv_word_key(word);
    *is_mark = key && !*key;
    *number = key ? (uint32_t)mkv_dictionary_find(&lexicon->keys, key) : MKV_NONE;
    free(key);
    return key != nullptr;
}

static mkv_entry_word *add_word(mkv_pronouncer *lexicon, mkv_span word, const char *key) {
    size_t count = lexicon->keys.count;
    size_t number = mkv_reserve(&lexicon->words, &lexicon->word_capacity, count + 1, sizeof *lexicon->words)
                        ? mkv_dictionary_add(&lexicon->keys, key)
                        : MKV_NOWHERE;
    word = without_punctuation(word);
    if (number == count)
        lexicon->words[number] = (mkv_entry_word){strndup(word.text, word.length), MKV_NONE};
    return number != MKV_NOWHERE && lexicon->words[number].spelling ? &lexicon->words[number] : nullptr;
}

/* Puts them after the last sound, and gives their number; 0 if one is not allowed. */
static bool spell_out(mkv_pronouncer *lexicon, const char *units, bool only_known, uint32_t *length) {
    *length = 0;
    for (mkv_span unit; (unit = mkv_take_word(&units)).length > 0;) {
        char *name = strndup(unit.text, unit.length);
        size_t number = !name        ? MKV_NOWHERE
                        : only_known ? mkv_dictionary_find(&lexicon->units, name)
                                     : mkv_dictionary_add(&lexicon->units, name),
               end = lexicon->n_sounds + *length;
        bool is_unknown = name && only_known && number == MKV_NOWHERE;
        free(name);
        if (number == MKV_NOWHERE || end >= MOST_SOUNDS ||
            !mkv_reserve(&lexicon->sounds, &lexicon->sound_capacity, end + 1, sizeof *lexicon->sounds)) {
            *length = 0;
            lexicon->n_left_out += is_unknown;
            return is_unknown;
        }
        lexicon->sounds[end] = (uint32_t)number;
        ++*length;
    }
    return true;
}

/* A pronunciation that the word already has, as two that differed in stress would be, is left out. */
static void link_pronunciation(mkv_pronouncer *lexicon, mkv_entry_word *word, uint32_t length) {
    uint32_t *link = &word->pronunciation;
    for (; *link != MKV_NONE; link = &lexicon->pronunciations[*link].next)
        if (lexicon->pronunciations[*link].length == length &&
            memcmp(lexicon->sounds + lexicon->pronunciations[*link].first,
                   lexicon->sounds + lexicon->n_sounds, length * sizeof *lexicon->sounds) == 0)
            return;
    *link = (uint32_t)lexicon->n_pronunciations++;
    lexicon->pronunciations[*link] =
        (mkv_pronunciation){(uint32_t)lexicon->n_sounds, length, (uint32_t)(word - lexicon->words), MKV_NONE};
    lexicon->n_sounds += length;
}

bool mkv_add_pronunciation(mkv_pronouncer *lexicon, mkv_span word, const char *units, bool only_known) {
    char *key = mkv_word_key(word);
    uint32_t length = 0;
    bool has_room = key && (!*key || spell_out(lexicon, units, only_known, &length)) &&
                    mkv_reserve(&lexicon->pronunciations, &lexicon->pronunciation_capacity,
                                lexicon->n_pronunciations + 1, sizeof(mkv_pronunciation));
    mkv_entry_word *entry = has_room && length > 0 ? add_word(lexicon, word, key) : nullptr;
    if (entry)
        link_pronunciation(lexicon, entry, length);
    free(key);
    return has_room && (entry || length == 0);
}

/* Only ARPAbet's vowels, since elsewhere a digit may be a tone. */
static void drop_stress(char *phones) {
    for (char *c = phones; *c; c++)
        if (*c >= '0' && *c <= '2' && c >= phones + 2 && (c == phones + 2 || c[-3] <= ' ') && c[1] <= ' ' &&
            mkv_is_one_of(c - 2, 2, "AA|AE|AH|AO|AW|AX|AY|EH|ER|EY|IH|IX|IY|OW|OY|UH|UW") && c[-1] <= 'Z')
            *c = ' ';
}

/* Some lexicons give probabilities before the phones. */
static char *phones_in(mkv_word_reader *reader) {
    char *phones = mkv_rest_of_line(reader), *comment = strstr(phones, " #");
    if (comment)
        *comment = '\0';
    for (size_t length; (length = strspn(phones, "0123456789.")) > 1 && memchr(phones, '.', length) &&
                        (phones[length] == ' ' || phones[length] == '\t');)
        phones += length + strspn(phones + length, " \t");
    drop_stress(phones);
    return phones;
}

mkv_status mkv_pronouncer_read(mkv_pronouncer *lexicon, const char *path, bool only_known, mkv_error *error) {
    mkv_word_reader reader;
    if (mkv_words_open(&reader, path, error))
        return reader.status;
    while (mkv_next_line(&reader)) {
        const char *word = mkv_next_word(&reader), *bracket = strrchr(word, '('),
                   *phones = phones_in(&reader);
        if (strncmp(word, ";;", 2) == 0 || strcmp(word, "#") == 0 || strncmp(word, "##", 2) == 0)
            continue;
        bool is_variant =
            bracket && bracket > word && strcmp(bracket + 1 + strspn(bracket + 1, "0123456789"), ")") == 0;
        if (!*phones)
            mkv_refuse_line(&reader, "\"%.100s\" has no phones after it", word);
        else if (!mkv_add_pronunciation(
                     lexicon, (mkv_span){word, is_variant ? (size_t)(bracket - word) : strlen(word)}, phones,
                     only_known))
            reader.status = mkv_io_no_memory(error);
    }
    if (!reader.status && lexicon->keys.count == 0)
        reader.status = mkv_fail(error, MKV_BAD_DATA, "%s: there are no words%s", mkv_path_name(path),
                                 only_known ? " that are made of the model's phones" : "");
    return mkv_words_close(&reader);
}
