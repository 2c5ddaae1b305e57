/* The lexicon that a model is trained with. It has only the units that the transcripts use. */
#include "train.h"

static bool add_whole_words(const char *text, mkv_pronouncer *lexicon) {
    bool has_room = true;
    for (mkv_span word; has_room && (word = mkv_take_word(&text)).length > 0;) {
        char *key = mkv_word_key(word);
        for (char *space = key; space && (space = strchr(space, ' '));)
            *space = '_';
        has_room = key && mkv_add_pronunciation(lexicon, word, key, false);
        free(key);
    }
    return has_room;
}

static bool add_phones(const mkv_pronouncer *all, const mkv_transcript *transcript, mkv_pronouncer *lexicon) {
    for (size_t i = 0; i < transcript->count; i++)
        for (uint32_t number = all->words[transcript->words[i]].pronunciation; number != MKV_NONE;
             number = all->pronunciations[number].next)
            for (uint32_t sound = 0; sound < all->pronunciations[number].length; sound++)
                if (mkv_dictionary_add(
                        &lexicon->units,
                        all->units.texts[all->sounds[all->pronunciations[number].first + sound]]) ==
                    MKV_NOWHERE)
                    return false;
    return true;
}

static bool add_words_of_known_phones(const mkv_pronouncer *all, mkv_pronouncer *lexicon) {
    char *phones = nullptr;
    size_t capacity = 0;
    bool has_room = true;
    for (const mkv_pronunciation *own = all->pronunciations;
         has_room && own < all->pronunciations + all->n_pronunciations; own++) {
        size_t length = 0;
        for (uint32_t sound = 0; has_room && sound < own->length; sound++) {
            const char *name = all->units.texts[all->sounds[own->first + sound]];
            if ((has_room = mkv_reserve(&phones, &capacity, length + strlen(name) + 2, 1)))
                length = (size_t)(stpcpy(stpcpy(phones + length, name), " ") - phones);
        }
        const char *spelling = all->words[own->word].spelling;
        has_room =
            has_room && mkv_add_pronunciation(lexicon, (mkv_span){spelling, strlen(spelling)}, phones, true);
    }
    free(phones);
    return has_room;
}

static mkv_status take_from_file(mkv_speech_corpus *corpus, const char *path, mkv_pronouncer *lexicon,
                                 mkv_transcript *scratch, mkv_error *error) {
    mkv_pronouncer all = {};
    mkv_status status = mkv_pronouncer_read(&all, path, false, error);
    for (mkv_recording *own = corpus->recordings; !status && own < corpus->recordings + corpus->count;
         own++) {
        status = mkv_spell_transcript(&all, own, scratch, error);
        if (!status && !own->fault && !add_phones(&all, scratch, lexicon))
            status = mkv_io_no_memory(error);
        scratch->count = 0;
    }
    if (!status && lexicon->units.count > MKV_MOST_PHONES)
        status = mkv_fail(error, MKV_BAD_DATA, "%s: the words use %zu phones, past the limit of %zu",
                          mkv_path_name(path), lexicon->units.count, MKV_MOST_PHONES);
    if (!status && !add_words_of_known_phones(&all, lexicon))
        status = mkv_io_no_memory(error);
    mkv_pronouncer_clear(&all);
    return status;
}

mkv_status mkv_prepare_words(mkv_speech_corpus *corpus, const char *lexicon_path, mkv_pronouncer *lexicon,
                             mkv_transcript *transcripts, mkv_error *error) {
    mkv_status status =
        lexicon_path ? take_from_file(corpus, lexicon_path, lexicon, transcripts, error) : MKV_OK;
    for (size_t i = 0; !status && i < corpus->count; i++) {
        mkv_recording *own = &corpus->recordings[i];
        if (own->fault)
            continue;
        status = lexicon_path || add_whole_words(own->text, lexicon)
                     ? mkv_spell_transcript(lexicon, own, &transcripts[i], error)
                     : mkv_io_no_memory(error);
        if (!status && transcripts[i].count == 0)
            status = mkv_set_fault(own, error, "it has no transcript");
    }
    return status;
}
