/* Taking values from the tree of a model file. The first error sticks, so a run of reads needs one check. */
#ifndef MKV_MODEL_READING_H
#define MKV_MODEL_READING_H

#include "base/memory.h"

#include <markovia/model.h>

typedef struct {
    mkv_arena arena;
    mkv_status status;
    mkv_error *error;
    bool is_sketch;
    const mkv_custom_family *const *customs;
    size_t n_customs;
} mkv_tree_reader;

#define MKV_REFUSE(in, ...) \
    ((in)->status = (in)->status ? (in)->status : mkv_fail((in)->error, MKV_BAD_MODEL, __VA_ARGS__))

/* Zeros, or nullptr once there is an error. */
void *mkv_reader_take(mkv_tree_reader *in, size_t count, size_t size);

/* Lists of keys end with nullptr. */
bool mkv_is_among(const char *key, const char *const *keys);
void mkv_refuse_other_keys(mkv_tree_reader *in, const mkv_value *map, const char *const *keys,
                           const char *owner);

/* Checks the format and the keys of a whole file. */
mkv_transform mkv_read_heading(mkv_tree_reader *in, const mkv_value *tree, const char *const *keys);

/* Never nullptr. */
const mkv_value *mkv_require(mkv_tree_reader *in, const mkv_value *map, const char *key);
const char **mkv_read_names(mkv_tree_reader *in, const mkv_value *list, size_t *count);

/* These take nullptr for a value that is absent. */
const char *mkv_read_text(mkv_tree_reader *in, const mkv_value *value);
const char **mkv_read_optional_names(mkv_tree_reader *in, const mkv_value *list, size_t *count);

/* True for `word`, which is the only text that the value may be. */
bool mkv_says(mkv_tree_reader *in, const mkv_value *value, const char *word);

#endif
