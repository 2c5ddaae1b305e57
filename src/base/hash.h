/* A 64-bit hash that tells apart things that differ by accident. It is no defence against design. */
#ifndef MKV_BASE_HASH_H
#define MKV_BASE_HASH_H

#include <stdint.h>
#include <string.h>

static inline uint64_t mkv_hash_word(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93U;
    return (hash ^ hash >> 29) + 1;
}

static inline uint64_t mkv_hash_bytes(uint64_t hash, const void *bytes, size_t size) {
    uint64_t word = 0;
    size_t at = 0;
    for (; at + sizeof word <= size; at += sizeof word)
        hash = mkv_hash_word(hash, *(uint64_t *)memcpy(&word, (const char *)bytes + at, sizeof word));
    for (word = size; at < size; at++)
        word = word << 8 | ((const unsigned char *)bytes)[at];
    return mkv_hash_word(hash, word);
}

static inline uint64_t mkv_hash_text(uint64_t hash, const char *text) {
    return mkv_hash_bytes(hash, text, text ? strlen(text) : 0);
}

#endif
