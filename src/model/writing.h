/* Putting values in the tree of a model file. Each call returns false if memory runs out, or ran out for the
 * item that it is given. */
#ifndef MKV_MODEL_WRITING_H
#define MKV_MODEL_WRITING_H

#include <markovia/model.h>

/* Maps that mkv_add_item then fills. The second is a whole file's, and `kind` may be nullptr. */
bool mkv_write_map(mkv_value *map);
bool mkv_write_heading(mkv_value *tree, const char *kind, mkv_transform transform);
mkv_value *mkv_add_item(mkv_value *map, const char *key);

bool mkv_write_text(mkv_value *value, const char *text);
bool mkv_write_count(mkv_value *value, size_t count);
bool mkv_write_list(mkv_value *value, size_t count);
bool mkv_write_names(mkv_value *list, const char *const *names, size_t count);
bool mkv_write_columns(mkv_value *list, const mkv_column *columns, size_t count);

/* A list of `count` entries, each of `rank` levels with these extents. */
bool mkv_write_numbers(mkv_value *list, size_t count, size_t rank, const size_t *extents,
                       const double **numbers);

#endif
