/* A jansson object serves as the hash table. */
#include "dictionary.h"

#include <jansson.h>

/* Up to this many texts, comparing is quicker than hashing. */
constexpr int FEW = 8;

size_t mkv_dictionary_find(const mkv_dictionary *dictionary, const char *text) {
    if (dictionary->count > FEW) {
        const json_t *number = json_object_get(dictionary->numbers, text);
        return number ? (size_t)json_integer_value(number) : MKV_NOWHERE;
    }
    for (size_t i = 0; i < dictionary->count; i++)
        if (*text == *dictionary->texts[i] && strcmp(text, dictionary->texts[i]) == 0)
            return i;
    return MKV_NOWHERE;
}

size_t mkv_dictionary_add(mkv_dictionary *dictionary, const char *text) {
    size_t number = mkv_dictionary_find(dictionary, text);
    if (number != MKV_NOWHERE)
        return number;
    if (!dictionary->numbers)
        dictionary->numbers = json_object();
    if (!mkv_reserve(&dictionary->texts, &dictionary->capacity, dictionary->count + 1, sizeof(char *)) ||
        json_object_set_new_nocheck(dictionary->numbers, text, json_integer((json_int_t)dictionary->count)) !=
            0)
        return MKV_NOWHERE;
    dictionary->texts[dictionary->count] =
        json_object_iter_key(json_object_iter_at(dictionary->numbers, text));
    return dictionary->count++;
}

const char **mkv_dictionary_pack(const mkv_dictionary *dictionary) {
    size_t size = (dictionary->count + 1) * sizeof(char *);
    for (size_t i = 0; i < dictionary->count; i++)
        size += strlen(dictionary->texts[i]) + 1;
    const char **list = malloc(size);
    if (!list)
        return nullptr;
    char *next = (char *)(list + dictionary->count);
    for (size_t i = 0; i < dictionary->count; i++) {
        list[i] = next;
        next = stpcpy(next, dictionary->texts[i]) + 1;
    }
    return list;
}

void mkv_dictionary_clear(mkv_dictionary *dictionary) {
    json_decref(dictionary->numbers);
    free(dictionary->texts);
    *dictionary = (mkv_dictionary){};
}
