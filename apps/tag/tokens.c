/* Unicode's classes make the first cut. The lexicon then says what else is one word, such as an abbreviation
 * or an emoticon, and where a clitic comes off. */
#include "tokens.h"

#include "features.h"

#include <utf8proc.h>

/* No longer piece of text is looked up. */
constexpr int LONGEST_ENTRY = 32;

mkv_character mkv_first_character(mkv_span text) {
    mkv_character found = {(unsigned char)*text.text, 1};
    if (found.code >= 0x80) {
        utf8proc_ssize_t size =
            utf8proc_iterate((const uint8_t *)text.text, (utf8proc_ssize_t)text.length, &found.code);
        found = size > 0 ? (mkv_character){found.code, (size_t)size} : (mkv_character){'?', 1};
    }
    found.category = (int)utf8proc_category(found.code);
    return found;
}

mkv_character mkv_last_character(mkv_span text) {
    size_t at = text.length - 1;
    while (at > 0 && (text.text[at] & 0xc0) == 0x80)
        at--;
    return mkv_first_character(mkv_span_from(text, at));
}

/* Past the end of the text, it is a space. */
static mkv_character character_at(mkv_span text, size_t at) {
    return at < text.length ? mkv_first_character(mkv_span_from(text, at))
                            : (mkv_character){' ', 0, UTF8PROC_CATEGORY_ZS};
}

static bool is_space(mkv_character c) {
    return (c.category >= UTF8PROC_CATEGORY_ZS && c.category <= UTF8PROC_CATEGORY_CC) || c.code == 0x200b;
}

static bool is_mark(mkv_character c) {
    return (c.category >= UTF8PROC_CATEGORY_MN && c.category <= UTF8PROC_CATEGORY_ME) ||
           (c.category == UTF8PROC_CATEGORY_CF && !is_space(c));
}

static bool is_digit(mkv_character c) {
    return c.category == UTF8PROC_CATEGORY_ND;
}

static bool is_alphanumeric(mkv_character c) {
    return c.category >= UTF8PROC_CATEGORY_LU && c.category <= UTF8PROC_CATEGORY_NO &&
           (c.code < 0xe00 || !mkv_unspaced_script(c.code));
}

static bool is_apostrophe(mkv_character c) {
    return c.code == '\'' || c.code == 0x2019;
}

size_t mkv_space_length(mkv_span text) {
    size_t at = 0;
    for (mkv_character c; (c = character_at(text, at)).size > 0 && is_space(c);)
        at += c.size;
    return at;
}

static size_t run_end(mkv_span text, size_t at) {
    for (mkv_character c;; at += c.size) {
        while (at < text.length && mkv_is_letter(text.text[at]))
            at++;
        if (c = character_at(text, at), !is_alphanumeric(c) && !is_mark(c))
            return at;
    }
}

static bool is_known(const mkv_lexicon *lexicon, mkv_span text, size_t begin, size_t end) {
    return end - begin <= LONGEST_ENTRY &&
           mkv_lexicon_has_folded(lexicon, (mkv_span){text.text + begin, end - begin});
}

/* The longest known word that reaches past `least`, and does not end within a run of letters; or `least`. */
static size_t longest_known(const mkv_lexicon *lexicon, mkv_span text, size_t least) {
    size_t best = least;
    mkv_character last = character_at(text, least);
    for (size_t at = least + last.size; !is_space(last) && at <= LONGEST_ENTRY;) {
        mkv_character next = character_at(text, at);
        bool is_within = (is_alphanumeric(last) && is_alphanumeric(next)) || is_mark(next) ||
                         (last.code == '.' && next.code == '.');
        bool ends_sentence = last.code == '.' && at == least + 1 && is_alphanumeric(character_at(text, 0)) &&
                             is_known(lexicon, text, 0, least) &&
                             !mkv_lexicon_has_habit(lexicon, (mkv_span){text.text, at}, MKV_KEEPS_STOP);
        best = !is_within && !ends_sentence && is_known(lexicon, text, 0, at) ? at : best;
        at += (last = next).size;
    }
    return best;
}

/* A web or mail address runs to the next space, less the punctuation that ends it. 0 if this is none. */
static size_t address_end(mkv_span text, size_t first_end) {
    size_t end = first_end, limit = text.length < 2000 ? text.length : 2000;
    bool is_address = (first_end + 3 < limit && memcmp(text.text + first_end, "://", 3) == 0) ||
                      (first_end == 3 && limit > 4 && memcmp(text.text, "www.", 4) == 0);
    for (size_t at = first_end;
         !is_address && at + 1 < limit && at < 64 &&
         (mkv_is_letter(text.text[at]) || mkv_is_digit(text.text[at]) || strchr("._-+@", text.text[at]));
         at++)
        is_address = text.text[at] == '@' && is_alphanumeric(character_at(text, at + 1));
    for (size_t at = first_end;
         is_address && at < limit && !is_space(character_at(text, at)) && !strchr("<>\"", text.text[at]);) {
        mkv_character c = character_at(text, at);
        at += c.size;
        end = is_alphanumeric(c) || c.code == '/' ? at : end;
    }
    return is_address ? end : 0;
}

/* Whether punctuation between two runs leaves them one word, as in 3.14, 10:30, AT&T or file.txt. */
static bool joins(const mkv_lexicon *lexicon, mkv_span text, size_t begin, size_t at, mkv_character mark,
                  mkv_character next) {
    mkv_character last = mkv_last_character((mkv_span){text.text, at});
    bool is_in_number = is_digit(last) && is_digit(next);
    if (mark.code == '-')
        return !lexicon->splits_hyphens || (is_in_number && at > 2 && run_end(text, at + 1) > at + 3);
    if (mark.code == '.')
        return is_in_number || next.category == UTF8PROC_CATEGORY_LL ||
               (run_end(text, at + 1) == at + 1 + next.size &&
                (at - begin == last.size || character_at(text, at + 1 + next.size).code == '.'));
    return mark.code == '_' || mark.code == '&' ||
           (is_in_number && mark.code < 0x80 && strchr(",:/", mark.code));
}

/* As in J. Smith, U.S. or e.g. */
static bool ends_in_initial(mkv_span text, size_t begin, size_t end) {
    mkv_character letter = character_at(text, begin);
    return character_at(text, end).code == '.' && character_at(text, end + 1).code != '.' &&
           end - begin == letter.size && !is_digit(letter) &&
           (begin > 0 ? text.text[begin - 1] == '.'
                      : letter.category == UTF8PROC_CATEGORY_LU && letter.code != 'I');
}

/* Where a word parts at an apostrophe, as do|n't, it|'s and l'|eau do; or 0. */
static size_t clitic_cut(const mkv_lexicon *lexicon, mkv_span text, size_t at, size_t after, size_t end) {
    if (is_known(lexicon, text, 0, end) ||
        (end <= LONGEST_ENTRY && mkv_lexicon_expand(lexicon, (mkv_span){text.text, end}).length > 0))
        return 0;
    if (at > 1 && mkv_is_letter(text.text[at - 1]) && is_known(lexicon, text, at - 1, end) &&
        !is_known(lexicon, text, at, end))
        return at - 1;
    return is_known(lexicon, text, at, end) ? at : is_known(lexicon, text, 0, after) ? after : 0;
}

static size_t word_end(const mkv_lexicon *lexicon, mkv_span text) {
    size_t begin = 0, end = run_end(text, 0), address; /* of the last run */
    if (is_space(character_at(text, end)))
        return end;
    if ((address = address_end(text, end)) > 0)
        return address;
    for (;;) {
        mkv_character mark = character_at(text, end), next = character_at(text, end + mark.size);
        if (is_space(mark) || !is_alphanumeric(next) ||
            !(is_apostrophe(mark) || joins(lexicon, text, begin, end, mark, next)))
            break;
        size_t further = run_end(text, end + mark.size),
               cut = is_apostrophe(mark) ? clitic_cut(lexicon, text, end, end + mark.size, further) : 0;
        if (cut > 0)
            return cut;
        begin = end + mark.size;
        end = further;
    }
    return ends_in_initial(text, begin, end) ? end + 1 : longest_known(lexicon, text, end);
}

/* Of what a reader takes for one character, such as a flag. */
static size_t cluster_end(mkv_span text, size_t at) {
    mkv_character last = character_at(text, at), next;
    int32_t state = 0;
    for (at += last.size; next = character_at(text, at),
                          !is_space(next) && !utf8proc_grapheme_break_stateful(last.code, next.code, &state);
         last = next)
        at += next.size;
    return at;
}

static bool is_stop(int32_t code) {
    return code == '.' || code == '!' || code == '?';
}

size_t mkv_token_length(const mkv_lexicon *lexicon, mkv_span text) {
    mkv_character first = mkv_first_character(text), next = character_at(text, first.size);
    if (is_alphanumeric(first))
        return word_end(lexicon, text);
    if ((first.code == '#' || first.code == '@') && is_alphanumeric(next) && !is_digit(next))
        return 1 + word_end(lexicon, mkv_span_from(text, 1));
    size_t end = cluster_end(text, 0);
    bool may_repeat = !mkv_unspaced_script(first.code) && first.category != UTF8PROC_CATEGORY_PS &&
                      !is_apostrophe(first) && first.code != '"' && end == first.size;
    while (next = character_at(text, end),
           may_repeat && (next.code == first.code || (is_stop(first.code) && is_stop(next.code))))
        end = cluster_end(text, end);
    return longest_known(lexicon, text, end);
}
