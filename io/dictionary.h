/* Numbers texts in the order of their first appearance. Zero it to begin. */
#ifndef MKV_IO_DICTIONARY_H
#define MKV_IO_DICTIONARY_H

#include "common.h"

typedef struct {
    struct json_t *numbers;
    const char **texts; /* its own copies */
    size_t count, capacity;
} mkv_dictionary;

/* Both return MKV_NOWHERE on failure: out of memory, or not there. */
size_t mkv_dictionary_add(mkv_dictionary *dictionary, const char *text);
size_t mkv_dictionary_find(const mkv_dictionary *dictionary, const char *text);

/* The list of texts and the texts themselves, in one block to free; nullptr if out of memory. */
const char **mkv_dictionary_pack(const mkv_dictionary *dictionary);
void mkv_dictionary_clear(mkv_dictionary *dictionary);

#endif
