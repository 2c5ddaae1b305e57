/* Checked allocation. Every block is aligned for the widest vector. */
#ifndef MKV_BASE_MEMORY_H
#define MKV_BASE_MEMORY_H

#include <stdckdint.h>
#include <stddef.h>
#include <stdint.h>

/* Saturates, so that a size that overflows fails to allocate. */
static inline size_t mkv_times(size_t a, size_t b) {
    size_t product;
    return ckd_mul(&product, a, b) ? SIZE_MAX : product;
}

static inline size_t mkv_smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t mkv_larger(size_t a, size_t b) {
    return a > b ? a : b;
}

static inline size_t mkv_divide_up(size_t count, size_t unit) {
    return (count + unit - 1) / unit;
}

bool mkv_enlarge(void *array_pointer, size_t *capacity, size_t count, size_t size);

/* Makes room for `count` items in a growing array, which is for free(). False, with it intact, if out of
 * memory. */
static inline bool mkv_make_room(void *array_pointer, size_t *capacity, size_t count, size_t size) {
    return count <= *capacity || mkv_enlarge(array_pointer, capacity, count, size);
}

/* Blocks that are freed together. `failed` stays set, so a run of requests needs one check. */
typedef struct {
    void *newest;
    bool failed;
} mkv_arena;

void *mkv_arena_take(mkv_arena *arena, size_t count, size_t size);
void *mkv_arena_zeros(mkv_arena *arena, size_t count, size_t size);
char *mkv_arena_text(mkv_arena *arena, const char *text);
void mkv_arena_free(mkv_arena *arena);

static inline double *mkv_arena_doubles(mkv_arena *arena, size_t count) {
    return mkv_arena_take(arena, count, sizeof(double));
}

/* Scratch memory that is reused while it is large enough. Growing it loses its contents. */
typedef struct {
    mkv_arena arena;
    void *bytes;
    size_t capacity;
} mkv_scratch;

void *mkv_scratch_reserve(mkv_scratch *scratch, size_t count, size_t size);
void mkv_scratch_free(mkv_scratch *scratch);

#endif
