#include "tagger.h"

static bool describe(mkv_vocabulary *vocabulary, uint32_t number, mkv_span word, mkv_word_listener *listen,
                     void *context) {
    uint64_t keys[MKV_N_WORD_FEATURES];
    return mkv_reserve(&vocabulary->traits, &vocabulary->trait_capacity, (size_t)number + 1,
                       sizeof(mkv_traits)) &&
           mkv_describe_word(word, &vocabulary->traits[number], keys) && listen(context, number, keys);
}

bool mkv_vocabulary_add(mkv_vocabulary *vocabulary, const mkv_sentences *sentences, mkv_word_listener *listen,
                        void *context) {
    bool ok =
        mkv_reserve(&vocabulary->of_word, &vocabulary->word_capacity, sentences->n_words, sizeof(uint32_t)) &&
        (vocabulary->traits || describe(vocabulary, 0, (mkv_span){"", 0}, listen, context));
    for (size_t i = 0; ok && i < sentences->n_words; i++) {
        mkv_span word = mkv_text_at(sentences, sentences->words[i].form);
        uint64_t key = mkv_key_of(word);
        uint32_t number = mkv_keys_find(&vocabulary->spellings, key);
        ok = number || ((number = mkv_keys_add(&vocabulary->spellings, key)) &&
                        describe(vocabulary, number, word, listen, context));
        vocabulary->of_word[i] = number;
    }
    return ok;
}

void mkv_vocabulary_clear(mkv_vocabulary *vocabulary) {
    mkv_keys_clear(&vocabulary->spellings);
    free(vocabulary->traits);
    free(vocabulary->of_word);
    *vocabulary = (mkv_vocabulary){};
}

void mkv_joint_keys(const mkv_vocabulary *vocabulary, size_t first, size_t length, size_t t, uint64_t *keys) {
    mkv_describe_joint(&vocabulary->traits[mkv_word_in_role(vocabulary, first, length, t, MKV_BEFORE)],
                       &vocabulary->traits[vocabulary->of_word[first + t]],
                       &vocabulary->traits[mkv_word_in_role(vocabulary, first, length, t, MKV_AFTER)], keys);
}
