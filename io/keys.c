#include "keys.h"

bool mkv_keys_reserve(mkv_keys *keys, size_t count) {
    if (keys->slots && 3 * count <= 2 * keys->mask)
        return true;
    mkv_keys larger = {.count = keys->count, .mask = 255};
    while (3 * count > 2 * larger.mask)
        larger.mask = 2 * larger.mask + 1;
    if (count >= UINT32_MAX / 2 || !(larger.slots = calloc(larger.mask + 1, sizeof *larger.slots)))
        return false;
    mkv_prefer_huge_pages(larger.slots, (larger.mask + 1) * sizeof *larger.slots);
    for (size_t at = 0; keys->slots && at <= keys->mask; at++)
        if (keys->slots[at].number)
            *mkv_keys_slot(&larger, keys->slots[at].key) = keys->slots[at];
    free(keys->slots);
    *keys = larger;
    return true;
}

uint32_t mkv_keys_add(mkv_keys *keys, uint64_t key) {
    if (!mkv_keys_reserve(keys, keys->count + 1))
        return 0;
    struct mkv_key_slot *slot = mkv_keys_slot(keys, key);
    if (!slot->number)
        *slot = (struct mkv_key_slot){key, (uint32_t)++keys->count};
    return slot->number;
}

void mkv_keys_list(const mkv_keys *keys, uint64_t *list) {
    for (size_t at = 0; keys->slots && at <= keys->mask; at++)
        if (keys->slots[at].number)
            list[keys->slots[at].number - 1] = keys->slots[at].key;
}

void mkv_keys_clear(mkv_keys *keys) {
    free(keys->slots);
    *keys = (mkv_keys){};
}
