#include "tagger.h"

#include <math.h>

/* With more tags than this, features share a hidden layer. That keeps the model small, and lets rare tags
 * learn from those that are like them. */
constexpr int MOST_DIRECT_TAGS = 32;
constexpr int HIDDEN_WIDTH = 64;

/* The settings of training were chosen on the development sets of English EWT and Russian Taiga. */
constexpr double DIRECT_RATE = 0.1;
constexpr double HIDDEN_RATE = 0.06;
constexpr double DROPOUT = 0.3;

typedef struct {
    const mkv_sentences *sentences;
    mkv_vocabulary vocabulary;
    mkv_keys features, tags;
    uint32_t *of_type, *joint; /* the features of each distinct word, and the joint ones of each word */
    size_t type_capacity;
    size_t *labels;
    mkv_sentences heading; /* only its text */
    mkv_lexicon lexicon;
    mkv_labeller *labeller;
} lesson;

static bool number_features(void *context, uint32_t number, const uint64_t *keys) {
    lesson *work = context;
    bool ok = mkv_reserve(&work->of_type, &work->type_capacity, ((size_t)number + 1) * MKV_N_WORD_FEATURES,
                          sizeof(uint32_t));
    for (size_t i = 0; ok && i < MKV_N_WORD_FEATURES; i++) {
        uint32_t *feature = &work->of_type[(size_t)number * MKV_N_WORD_FEATURES + i];
        *feature = keys[i] ? mkv_keys_add(&work->features, keys[i]) : 0;
        ok = *feature || !keys[i];
    }
    return ok;
}

/* The first sweep marks each joint feature as it comes, and numbers it if it comes again. One that comes once
 * says little, and there are very many. */
static bool number_joint_features(lesson *work) {
    const mkv_sentences *sentences = work->sentences;
    mkv_keys seen = {};
    bool ok = (work->joint = calloc(sentences->n_words, MKV_N_JOINT_FEATURES * sizeof(uint32_t)));
    for (int sweep = 0; sweep < 2; sweep++)
        for (size_t s = 0, first = 0; ok && s < sentences->n_sentences; first += sentences->lengths[s++])
            for (size_t t = 0; t < sentences->lengths[s]; t++) {
                uint64_t keys[MKV_N_JOINT_FEATURES];
                mkv_joint_keys(&work->vocabulary, first, sentences->lengths[s], t, keys);
                for (size_t i = 0; i < MKV_N_JOINT_FEATURES; i++)
                    if (sweep == 0)
                        ok &= mkv_keys_add(mkv_keys_find(&seen, keys[i]) ? &work->features : &seen,
                                           keys[i]) != 0;
                    else
                        work->joint[(first + t) * MKV_N_JOINT_FEATURES + i] =
                            mkv_keys_find(&work->features, keys[i]);
            }
    mkv_keys_clear(&seen);
    return ok;
}

static bool number_tags(lesson *work, mkv_tagger_summary *summary) {
    const mkv_sentences *sentences = work->sentences;
    char line[] = {(char)('0' + sentences->tag_field), (char)('0' + work->lexicon.splits_hyphens), '\n'};
    mkv_sentences_add_text(&work->heading, (mkv_span){line, sizeof line});
    bool ok = (work->labels = calloc(sentences->n_words, sizeof(size_t)));
    for (size_t i = 0; ok && i < sentences->n_words; i++) {
        mkv_span tag = mkv_text_at(sentences, sentences->words[i].tag);
        size_t n_before = work->tags.count;
        bool is_unknown = mkv_tag_is_unknown(sentences, &sentences->words[i]);
        work->labels[i] = is_unknown ? MKV_NOWHERE : (size_t)mkv_keys_add(&work->tags, mkv_key_of(tag)) - 1;
        ok = is_unknown || work->labels[i] != MKV_NOWHERE;
        summary->n_untagged += is_unknown;
        if (work->tags.count > n_before) {
            mkv_sentences_add_text(&work->heading, tag);
            mkv_sentences_add_text(&work->heading, (mkv_span){"\n", 1});
        }
    }
    summary->n_tags = work->tags.count;
    return ok && !work->heading.has_failed;
}

static void fill(const void *context, size_t sentence, size_t first, uint32_t *features) {
    const lesson *work = context;
    for (size_t t = 0, length = work->sentences->lengths[sentence]; t < length; t++) {
        for (size_t role = 0; role < MKV_N_ROLES; role++) {
            const uint32_t *own =
                work->of_type +
                (size_t)mkv_word_in_role(&work->vocabulary, first, length, t, role) * MKV_N_WORD_FEATURES;
            for (size_t i = MKV_ROLE_STARTS[role]; i < MKV_ROLE_STARTS[role + 1]; i++)
                *features++ = own[i];
        }
        for (size_t i = 0; i < MKV_N_JOINT_FEATURES; i++)
            *features++ = work->joint[(first + t) * MKV_N_JOINT_FEATURES + i];
    }
}

static bool is_direct(const lesson *work) {
    return work->tags.count <= MOST_DIRECT_TAGS;
}

static bool is_scarce(const lesson *work) {
    return work->sentences->n_words < 100'000;
}

static mkv_status learn(lesson *work, const mkv_tagger_options *options, mkv_error *error) {
    const mkv_sentences *sentences = work->sentences;
    size_t n_tags = work->tags.count;
    double n_words = (double)sentences->n_words;
    mkv_labeller_spec spec = {work->features.count, n_tags, n_tags, .layers = &(mkv_layer){HIDDEN_WIDTH},
                              .n_layers = !is_direct(work)};
    mkv_features features = {sentences->lengths, sentences->n_sentences,
                             MKV_N_WORD_FEATURES + MKV_N_JOINT_FEATURES, fill, work};
    mkv_labeller_options steps = {.run = options->run,
                                  .seed = options->seed,
                                  .passes = options->passes                      ? options->passes
                                            : is_direct(work) && is_scarce(work) ? 12
                                                                                 : 6,
                                  .batch_rows = (size_t)fmin(n_words / 400, 500) + 2 * n_tags,
                                  .rate = is_direct(work) ? DIRECT_RATE : HIDDEN_RATE,
                                  .dropout = DROPOUT};
    return mkv_labeller_train(&spec, &features, work->labels, &steps, &work->labeller, error);
}

/* Features that moved by about one step are left out. A large text can spare more of them. */
static bool write_model(const lesson *work, FILE *file, size_t *n_kept) {
    size_t count = work->features.count;
    uint64_t *keys = calloc(count + 1, sizeof *keys);
    bool *is_kept = calloc(count + 1, sizeof *is_kept);
    void *weights = nullptr;
    double weakest = is_direct(work) ? DIRECT_RATE * (is_scarce(work) ? 1 : 1.6) : HIDDEN_RATE;
    if (keys && is_kept) {
        mkv_keys_list(&work->features, keys);
        for (uint32_t feature = 1; feature <= count; feature++)
            if ((is_kept[feature] = mkv_labeller_strength(work->labeller, feature) > weakest))
                keys[(*n_kept)++] = keys[feature - 1];
        size_t size = mkv_labeller_save(work->labeller, is_kept, nullptr, 0);
        if ((weights = malloc(size)))
            mkv_archive_write(
                &MKV_TAGGER_FILE,
                (mkv_bytes[]){{work->heading.text, work->heading.size},
                              {keys, *n_kept * sizeof *keys},
                              {weights, mkv_labeller_save(work->labeller, is_kept, weights, size)},
                              work->lexicon.keys,
                              work->lexicon.contractions},
                file);
    }
    bool ok = weights != nullptr;
    free(weights);
    free(is_kept);
    free(keys);
    return ok;
}

static mkv_status teach(lesson *work, const mkv_tagger_options *options, FILE *file,
                        mkv_tagger_summary *summary, mkv_error *error) {
    if (work->sentences->n_words == 0)
        return mkv_fail(error, MKV_BAD_DATA, "there are no words to learn from");
    if (!mkv_lexicon_learn(&work->lexicon, work->sentences) || !number_tags(work, summary))
        return mkv_io_no_memory(error);
    if (summary->n_tags < 2 || summary->n_tags > MKV_MAX_LABELLER_STATES)
        return mkv_fail(error, MKV_BAD_DATA,
                        "the column has %zu different tags, and a tagger needs from 2 to %d (see --column)",
                        summary->n_tags, MKV_MAX_LABELLER_STATES);
    if (!mkv_vocabulary_add(&work->vocabulary, work->sentences, number_features, work) ||
        !number_joint_features(work))
        return mkv_io_no_memory(error);
    mkv_status status = learn(work, options, error);
    return status || write_model(work, file, &summary->n_features) ? status : mkv_io_no_memory(error);
}

mkv_status mkv_tagger_train(const mkv_sentences *sentences, const mkv_tagger_options *options, FILE *file,
                            mkv_tagger_summary *summary, mkv_error *error) {
    lesson work = {sentences};
    *summary = (mkv_tagger_summary){};
    mkv_status status = teach(&work, options, file, summary, error);
    mkv_labeller_free(work.labeller);
    mkv_lexicon_clear(&work.lexicon);
    mkv_sentences_clear(&work.heading);
    mkv_vocabulary_clear(&work.vocabulary);
    mkv_keys_clear(&work.features);
    mkv_keys_clear(&work.tags);
    free(work.of_type);
    free(work.joint);
    free(work.labels);
    return status;
}
