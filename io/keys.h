/* Numbering things by 64-bit hashes, which are too wide to meet by chance. They are part of the tagger's
 * model file, so they must never change. */
#ifndef MKV_IO_KEYS_H
#define MKV_IO_KEYS_H

#include "span.h"

static inline uint64_t mkv_key_with(uint64_t key, uint64_t more) {
    key = (key + more + 1) * 0xff51afd7ed558ccdU;
    key = (key ^ key >> 33) * 0xc4ceb9fe1a85ec53U;
    return key ^ key >> 29;
}

static inline uint64_t mkv_key_of(mkv_span span) {
    uint64_t key = span.length, word = 0;
    for (size_t at = 0; at < span.length; at++) {
        word = word << 8 | (unsigned char)span.text[at];
        if (at % 8 == 7)
            key = mkv_key_with(key, word);
    }
    return mkv_key_with(key, word);
}

/* Numbers keys from 1, in the order of their coming. Zero it to begin. */
typedef struct {
    struct mkv_key_slot {
        uint64_t key;
        uint32_t number;
    } *slots;
    size_t count, mask;
} mkv_keys;

static inline struct mkv_key_slot *mkv_keys_slot(const mkv_keys *keys, uint64_t key) {
    size_t at = key & keys->mask;
    while (keys->slots[at].number && keys->slots[at].key != key)
        at = (at + 1) & keys->mask;
    return &keys->slots[at];
}

/* Both give 0 on failure: it is not there, or memory ran out. */
static inline uint32_t mkv_keys_find(const mkv_keys *keys, uint64_t key) {
    return keys->slots ? mkv_keys_slot(keys, key)->number : 0;
}

static inline void mkv_keys_prefetch(const mkv_keys *keys, uint64_t key) {
    __builtin_prefetch(&keys->slots[key & keys->mask]);
}

/* Its slots are fetched side by side, since most are not in the cache. A key of 0 is never there. */
static inline void mkv_keys_find_all(const mkv_keys *keys, const uint64_t *wanted, size_t count,
                                     uint32_t *numbers) {
    for (size_t i = 0; i < count; i++)
        mkv_keys_prefetch(keys, wanted[i]);
    for (size_t i = 0; i < count; i++)
        numbers[i] = mkv_keys_slot(keys, wanted[i])->number;
}

uint32_t mkv_keys_add(mkv_keys *keys, uint64_t key);

bool mkv_keys_reserve(mkv_keys *keys, size_t count);

/* Fills list[number - 1]. */
void mkv_keys_list(const mkv_keys *keys, uint64_t *list);
void mkv_keys_clear(mkv_keys *keys);

#endif
