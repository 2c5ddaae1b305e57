/* Lists of names: copying, checking and looking up. */
#ifndef MKV_BASE_NAMES_H
#define MKV_BASE_NAMES_H

#include "base/memory.h"

#include <markovia/common.h>

/* A copy of `names` or, if that is nullptr, `prefix` followed by first_number, first_number + 1, ... */
const char **mkv_names_copy(mkv_arena *arena, const char *const *names, size_t count, const char *prefix,
                            size_t first_number);

/* Fails with MKV_BAD_MODEL if a name is empty or repeated. `what` is the singular noun for them. */
mkv_status mkv_names_check(const char *const *names, size_t count, const char *what, mkv_error *error);

typedef struct {
    const char *name;
    size_t position;
} mkv_name_entry;

/* An index of `names` for mkv_names_find, which returns a position or MKV_NOWHERE. */
mkv_name_entry *mkv_names_index(mkv_arena *arena, const char *const *names, size_t count);
size_t mkv_names_find(const mkv_name_entry *index, size_t count, const char *name);

#endif
