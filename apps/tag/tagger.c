/* Loading a tagger, and tagging. Each distinct word's features are summed once for each role. */
#include "tagger.h"

constexpr size_t MOST_BUNDLE_BYTES = 48 << 20;
constexpr size_t WORDS_AT_ONCE = 32;
constexpr int N_SLOTS = MKV_N_ROLES + MKV_N_JOINT_FEATURES;

const mkv_archive_kind MKV_TAGGER_FILE = {"tagger", "tag train", 1, MKV_TAGGER_N_PARTS};

static mkv_status refuse(mkv_error *error) {
    return mkv_fail(error, MKV_BAD_MODEL, "the parts of this tagger model do not agree");
}

static mkv_status read_tags(mkv_tagger *tagger, mkv_bytes part, mkv_error *error) {
    const char *text = part.bytes, *end = text + part.size;
    tagger->n_tags = mkv_labeller_n_labels(tagger->labeller);
    if (part.size < 3 || *text < '0' + MKV_UPOS || *text >= '0' + MKV_MISC || memchr(text, '\t', part.size))
        return refuse(error);
    tagger->field = (size_t)(text[0] - '0');
    tagger->lexicon.splits_hyphens = text[1] == '1';
    if (!(tagger->tags = calloc(tagger->n_tags, sizeof(mkv_span))))
        return mkv_io_no_memory(error);
    text += 3;
    for (size_t i = 0; i < tagger->n_tags; i++) {
        const char *line_end = memchr(text, '\n', (size_t)(end - text));
        if (!line_end)
            return refuse(error);
        tagger->tags[i] = (mkv_span){text, (size_t)(line_end - text)};
        text = line_end + 1;
    }
    return text == end ? MKV_OK : refuse(error);
}

static mkv_status read_features(mkv_tagger *tagger, mkv_bytes part, mkv_error *error) {
    size_t count = mkv_labeller_n_features(tagger->labeller);
    if (part.size != count * sizeof(uint64_t))
        return refuse(error);
    if (!mkv_keys_reserve(&tagger->features, count))
        return mkv_io_no_memory(error);
    for (size_t i = 0; i < count; i++) {
        uint64_t key;
        memcpy(&key, (const char *)part.bytes + (i + 16 < count ? i + 16 : i) * sizeof key, sizeof key);
        mkv_keys_prefetch(&tagger->features, key);
        memcpy(&key, (const char *)part.bytes + i * sizeof key, sizeof key);
        mkv_keys_add(&tagger->features, key);
    }
    return tagger->features.count == count ? MKV_OK : refuse(error);
}

mkv_status mkv_tagger_from_parts(mkv_tagger *tagger, const mkv_bytes *parts, mkv_error *error) {
    *tagger = (mkv_tagger){.lexicon = {parts[MKV_TAGGER_WORDS], parts[MKV_TAGGER_CONTRACTIONS]}};
    mkv_status status = mkv_labeller_load(parts[MKV_TAGGER_WEIGHTS].bytes, parts[MKV_TAGGER_WEIGHTS].size,
                                          &tagger->labeller, error);
    if (status || (status = read_tags(tagger, parts[MKV_TAGGER_TAGS], error)) ||
        (status = read_features(tagger, parts[MKV_TAGGER_FEATURES], error)))
        return status;
    return mkv_lexicon_index(&tagger->lexicon) ? MKV_OK : mkv_io_no_memory(error);
}

mkv_status mkv_tagger_load(mkv_tagger *tagger, const char *path, mkv_error *error) {
    mkv_bytes parts[MKV_TAGGER_N_PARTS];
    void *memory;
    *tagger = (mkv_tagger){};
    mkv_status status = mkv_archive_read(&MKV_TAGGER_FILE, path, &memory, parts, error);
    if (!status && (status = mkv_tagger_from_parts(tagger, parts, error)))
        mkv_error_within(error, "%s", path);
    tagger->memory = memory;
    return status;
}

void mkv_tagger_clear(mkv_tagger *tagger) {
    free(tagger->tags);
    mkv_lexicon_clear(&tagger->lexicon);
    mkv_keys_clear(&tagger->features);
    mkv_labeller_free(tagger->labeller);
    mkv_vocabulary_clear(&tagger->vocabulary);
    free(tagger->bundles);
    free(tagger->memory);
}

static bool bundle_word(void *context, uint32_t number, const uint64_t *keys) {
    mkv_tagger *tagger = context;
    size_t width = mkv_labeller_width(tagger->labeller), first = (size_t)number * MKV_N_ROLES;
    uint32_t features[MKV_N_WORD_FEATURES];
    if (!mkv_reserve(&tagger->bundles, &tagger->bundle_capacity, (first + MKV_N_ROLES) * width,
                     sizeof(float)))
        return false;
    mkv_keys_find_all(&tagger->features, keys, MKV_N_WORD_FEATURES, features);
    for (size_t role = 0; role < MKV_N_ROLES; role++)
        mkv_labeller_bundle(tagger->labeller, features + MKV_ROLE_STARTS[role],
                            MKV_ROLE_STARTS[role + 1] - MKV_ROLE_STARTS[role],
                            tagger->bundles + (first + role) * width);
    return true;
}

typedef struct {
    const mkv_tagger *tagger;
    const size_t *lengths;
} reading;

/* Joint features are looked up for many words at once, since few are in the cache. */
static void fill(const void *context, size_t sentence, size_t first, uint32_t *features) {
    const mkv_tagger *tagger = ((const reading *)context)->tagger;
    size_t length = ((const reading *)context)->lengths[sentence];
    uint32_t first_bundle = (uint32_t)tagger->features.count + 1, joint[WORDS_AT_ONCE * MKV_N_JOINT_FEATURES];
    uint64_t keys[WORDS_AT_ONCE * MKV_N_JOINT_FEATURES];
    for (size_t t = 0; t < length;) {
        size_t count = length - t < WORDS_AT_ONCE ? length - t : WORDS_AT_ONCE;
        for (size_t i = 0; i < count; i++)
            mkv_joint_keys(&tagger->vocabulary, first, length, t + i, keys + i * MKV_N_JOINT_FEATURES);
        mkv_keys_find_all(&tagger->features, keys, count * MKV_N_JOINT_FEATURES, joint);
        for (size_t i = 0; i < count; i++, t++, features += N_SLOTS) {
            for (uint32_t role = 0; role < MKV_N_ROLES; role++)
                features[role] = first_bundle +
                                 mkv_word_in_role(&tagger->vocabulary, first, length, t, role) * MKV_N_ROLES +
                                 role;
            memcpy(features + MKV_N_ROLES, joint + i * MKV_N_JOINT_FEATURES,
                   MKV_N_JOINT_FEATURES * sizeof *joint);
        }
    }
}

mkv_status mkv_tag(mkv_tagger *tagger, const mkv_sentences *sentences, const mkv_options *options,
                   size_t *tags, double *probabilities, mkv_error *error) {
    mkv_vocabulary *vocabulary = &tagger->vocabulary;
    if (vocabulary->spellings.count * MKV_N_ROLES * mkv_labeller_width(tagger->labeller) * sizeof(float) >
        MOST_BUNDLE_BYTES)
        mkv_vocabulary_clear(vocabulary);
    if (!tagger->bundles &&
        mkv_reserve(&tagger->bundles, &tagger->bundle_capacity,
                    sentences->n_words * MKV_N_ROLES * mkv_labeller_width(tagger->labeller), sizeof(float)))
        mkv_prefer_huge_pages(tagger->bundles, tagger->bundle_capacity * sizeof(float));
    if (!mkv_vocabulary_add(vocabulary, sentences, bundle_word, tagger)) {
        mkv_vocabulary_clear(vocabulary);
        return mkv_io_no_memory(error);
    }
    mkv_features features = {sentences->lengths,
                             sentences->n_sentences,
                             N_SLOTS,
                             fill,
                             &(reading){tagger, sentences->lengths},
                             tagger->bundles,
                             (vocabulary->spellings.count + 1) * MKV_N_ROLES};
    return mkv_label(tagger->labeller, &features, options, tags, probabilities, error);
}
