#include "base/names.h"

#include "base/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char **mkv_names_copy(mkv_arena *arena, const char *const *names, size_t count, const char *prefix,
                            size_t first_number) {
    const char **copy = mkv_arena_take(arena, count, sizeof *copy);
    for (size_t i = 0; i < count && !arena->failed; i++) {
        char numbered[32];
        if (!names)
            snprintf(numbered, sizeof numbered, "%s%zu", prefix, first_number + i);
        copy[i] = mkv_arena_text(arena, names ? names[i] : numbered);
    }
    return copy;
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const mkv_name_entry *)a)->name, ((const mkv_name_entry *)b)->name);
}

mkv_name_entry *mkv_names_index(mkv_arena *arena, const char *const *names, size_t count) {
    mkv_name_entry *index = mkv_arena_take(arena, count, sizeof *index);
    if (!index)
        return nullptr;
    for (size_t i = 0; i < count; i++)
        index[i] = (mkv_name_entry){names[i], i};
    qsort(index, count, sizeof *index, by_name);
    return index;
}

size_t mkv_names_find(const mkv_name_entry *index, size_t count, const char *name) {
    const mkv_name_entry *found = bsearch(&(mkv_name_entry){name, 0}, index, count, sizeof *index, by_name);
    return found ? found->position : MKV_NOWHERE;
}

mkv_status mkv_names_check(const char *const *names, size_t count, const char *what, mkv_error *error) {
    mkv_arena arena = {};
    const mkv_name_entry *index = mkv_names_index(&arena, names, count);
    mkv_status status = index ? MKV_OK : mkv_no_memory(error);
    for (size_t i = 0; i < count && !status; i++) {
        if (!*index[i].name)
            status = mkv_fail(error, MKV_BAD_MODEL, "a %s has an empty name", what);
        else if (i > 0 && by_name(&index[i - 1], &index[i]) == 0)
            status = mkv_fail(error, MKV_BAD_MODEL, "%s \"%s\" is named twice", what, index[i].name);
    }
    mkv_arena_free(&arena);
    return status;
}
