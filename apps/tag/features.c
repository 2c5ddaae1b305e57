#include "features.h"

#include <utf8proc.h>

/* A longer word is known by its two ends. */
constexpr int LONGEST_WORD = 48;

const size_t MKV_ROLE_STARTS[MKV_N_ROLES + 1] = {0, 20, 25, 30, 33, MKV_N_WORD_FEATURES};
const int MKV_ROLE_PLACES[MKV_N_ROLES] = {0, -1, 1, -2, 2};

typedef struct {
    int32_t codes[LONGEST_WORD], folded[LONGEST_WORD];
    size_t length;
} letters;

int mkv_unspaced_script(int32_t code) {
    enum { THAI = 1, LAO, MYANMAR, KHMER, HIRAGANA, KATAKANA, HAN };
    static const struct {
        int32_t first, last;
        int script;
    } blocks[] = {{0xe00, 0xe7f, THAI},       {0xe80, 0xeff, LAO},    {0x1000, 0x109f, MYANMAR},
                  {0x1780, 0x17ff, KHMER},    {0x3005, 0x3007, HAN},  {0x3040, 0x309f, HIRAGANA},
                  {0x30a0, 0x30ff, KATAKANA}, {0x3400, 0x9fff, HAN},  {0xf900, 0xfaff, HAN},
                  {0xff66, 0xff9f, KATAKANA}, {0x20000, 0x3ffff, HAN}};
    for (size_t i = 0; i < MKV_COUNT_OF(blocks) && code >= blocks[i].first; i++)
        if (code <= blocks[i].last)
            return blocks[i].script;
    return 0;
}

/* Through the capital, so that Greek's two sigmas are one. Turkish keeps its dotless i. */
static int32_t fold(int32_t code) {
    if (utf8proc_category(code) == UTF8PROC_CATEGORY_ND)
        return '0';
    if (code == 0x2018 || code == 0x2019 || code == 0x2bc)
        return '\'';
    return code == 0x201c || code == 0x201d ? '"'
           : code == 0x131                  ? code
                                            : utf8proc_tolower(utf8proc_toupper(code));
}

static bool spell(mkv_span word, letters *found) {
    const uint8_t *at = (const uint8_t *)word.text;
    uint8_t *composed = nullptr;
    utf8proc_ssize_t left = (utf8proc_ssize_t)word.length;
    bool is_ascii = true;
    for (size_t i = 0; i < word.length; i++)
        is_ascii &= at[i] < 0x80;
    if (!is_ascii && (left = utf8proc_map(at, left, &composed, UTF8PROC_STABLE | UTF8PROC_COMPOSE)) < 0)
        return false;
    at = composed ? composed : at;
    found->length = 0;
    for (utf8proc_ssize_t size; left > 0; at += size, left -= size) {
        if (found->length == LONGEST_WORD)
            memmove(found->codes + LONGEST_WORD / 2, found->codes + LONGEST_WORD / 2 + 1,
                    (--found->length - LONGEST_WORD / 2) * sizeof(int32_t));
        size = utf8proc_iterate(at, left, &found->codes[found->length++]);
    }
    free(composed);
    for (size_t i = 0; i < found->length; i++)
        found->folded[i] = fold(found->codes[i]);
    return true;
}

static uint64_t key_of_codes(const int32_t *codes, size_t count) {
    uint64_t key = 0;
    for (size_t i = 0; i < count; i++)
        key = (key ^ (uint32_t)codes[i]) * 0x100000001b3U + (key >> 40);
    return mkv_key_with(key, count);
}

uint64_t mkv_folded_key(mkv_span word) {
    letters own;
    return spell(word, &own) ? key_of_codes(own.folded, own.length) : 0;
}

/* Latin letters are apart from others, since they mark foreign words in other scripts. 0 is for what has no
 * shape. */
static int32_t class_of(int32_t code) {
    bool is_latin = code < 0x250 || (code >= 0x1e00 && code <= 0x1eff);
    switch (utf8proc_category(code)) {
    case UTF8PROC_CATEGORY_LU:
    case UTF8PROC_CATEGORY_LT:
        return is_latin ? 'A' : 'B';
    case UTF8PROC_CATEGORY_LL:
        return is_latin ? 'a' : 'b';
    case UTF8PROC_CATEGORY_LO:
    case UTF8PROC_CATEGORY_LM:
        return 'c' + mkv_unspaced_script(code);
    case UTF8PROC_CATEGORY_MN:
    case UTF8PROC_CATEGORY_MC:
    case UTF8PROC_CATEGORY_CF:
        return 0;
    case UTF8PROC_CATEGORY_ND:
        return '0';
    case UTF8PROC_CATEGORY_SC:
        return '$';
    case UTF8PROC_CATEGORY_SO:
        return 'S';
    default:
        return fold(code);
    }
}

typedef struct {
    uint64_t runs;     /* the letters' classes, with repeats closed up */
    uint64_t full;     /* the first few, as they stand */
    uint64_t opening;  /* the first */
    uint64_t contents; /* the set of them */
} shapes;

static shapes shapes_of(const letters *word) {
    int32_t classes[LONGEST_WORD] = {}, runs[LONGEST_WORD] = {};
    size_t count = 0, n_runs = 0;
    uint64_t contents = 0;
    for (size_t i = 0; i < word->length; i++) {
        int32_t own = class_of(word->codes[i]);
        if (own && (n_runs == 0 || runs[n_runs - 1] != own))
            runs[n_runs++] = own;
        classes[count] = own;
        count += own != 0;
        contents |= 1ULL << own % 61;
    }
    return (shapes){key_of_codes(runs, n_runs < 6 ? n_runs : 6), key_of_codes(classes, count < 8 ? count : 8),
                    mkv_key_with(0, (uint32_t)*runs), mkv_key_with(0, contents)};
}

static uint64_t beginning(const letters *word, size_t count) {
    return count <= word->length ? key_of_codes(word->folded, count) : 0;
}

static uint64_t ending(const letters *word, size_t count) {
    return count <= word->length ? key_of_codes(word->folded + word->length - count, count) : 0;
}

/* The place of a feature in its list tells it from others with the same value. */
static void place_keys(const uint64_t *values, size_t count, uint64_t first, uint64_t *keys) {
    for (size_t i = 0; i < count; i++)
        keys[i] = values[i] ? mkv_key_with(values[i], first + i) : 0;
}

bool mkv_describe_word(mkv_span text, mkv_traits *traits, uint64_t *keys) {
    letters word;
    if (!spell(text, &word))
        return false;
    shapes shape = shapes_of(&word);
    uint64_t folded = key_of_codes(word.folded, word.length), one = ending(&word, 1), two = ending(&word, 2),
             three = ending(&word, 3);
    *traits = (mkv_traits){folded, shape.runs, two ? two : folded};
    const uint64_t values[MKV_N_WORD_FEATURES] = {
        /* itself */
        1, key_of_codes(word.codes, word.length), folded, shape.runs, shape.full, shape.opening,
        shape.contents, one, two, three, ending(&word, 4), ending(&word, 5), beginning(&word, 1),
        beginning(&word, 2), beginning(&word, 3), beginning(&word, 4), beginning(&word, 6),
        mkv_key_with(shape.opening, two), mkv_key_with(shape.opening, three),
        word.length > 4 ? key_of_codes(word.folded + word.length - 5, 3) : 0,
        /* before, and after */
        folded, shape.runs, one, two, three, folded, shape.runs, one, two, three,
        /* two before, and two after */
        folded, shape.runs, two, folded, shape.runs, two};
    place_keys(values, MKV_N_WORD_FEATURES, 0, keys);
    return true;
}

void mkv_describe_joint(const mkv_traits *before, const mkv_traits *own, const mkv_traits *after,
                        uint64_t *keys) {
    const uint64_t values[MKV_N_JOINT_FEATURES] = {3 * before->folded + own->folded,
                                                   3 * own->folded + after->folded,
                                                   9 * before->shape + 3 * own->shape + after->shape,
                                                   3 * before->folded + own->ending,
                                                   3 * own->ending + after->folded,
                                                   3 * own->folded + after->ending};
    place_keys(values, MKV_N_JOINT_FEATURES, MKV_N_WORD_FEATURES, keys);
}
