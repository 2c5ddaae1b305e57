#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

constexpr int ALIGNMENT = 64;
constexpr size_t HUGE_PAGE = 2 << 20;

bool mkv_enlarge(void *array_pointer, size_t *capacity, size_t count, size_t size) {
    void *array;
    memcpy(&array, array_pointer, sizeof array);
    if (!(array = reallocarray(array, mkv_times(count, 2), size)))
        return false;
    memcpy(array_pointer, &array, sizeof array);
    *capacity = 2 * count;
    return true;
}

void *mkv_arena_take(mkv_arena *arena, size_t count, size_t size) {
    size_t bytes = mkv_times(count, size);
    /* Each block begins with a link to the one before. malloc is several times quicker than aligned_alloc. */
    void **block = bytes < PTRDIFF_MAX - ALIGNMENT ? malloc(bytes + ALIGNMENT) : nullptr;
    if (!block) {
        arena->failed = true;
        return nullptr;
    }
    *block = arena->newest;
    arena->newest = block;
    return (char *)block + (ALIGNMENT - (uintptr_t)block % ALIGNMENT);
}

void *mkv_arena_zeros(mkv_arena *arena, size_t count, size_t size) {
    void *block = mkv_arena_take(arena, count, size);
    /* All of it is touched, and faults on small pages would cost more than the zeros. */
    if (block && count * size >= 2 * HUGE_PAGE)
        madvise((char *)block + -(uintptr_t)block % HUGE_PAGE, count * size - -(uintptr_t)block % HUGE_PAGE,
                MADV_HUGEPAGE);
    return block ? memset(block, 0, count * size) : nullptr;
}

char *mkv_arena_text(mkv_arena *arena, const char *text) {
    size_t size = strlen(text) + 1;
    char *copy = mkv_arena_take(arena, size, 1);
    return copy ? memcpy(copy, text, size) : nullptr;
}

void mkv_arena_free(mkv_arena *arena) {
    /* The arena may itself live in one of its blocks. */
    void **block = arena->newest;
    *arena = (mkv_arena){};
    while (block) {
        void **earlier = *block;
        free(block);
        block = earlier;
    }
}

void *mkv_scratch_reserve(mkv_scratch *scratch, size_t count, size_t size) {
    size_t bytes = mkv_times(count, size);
    if (!scratch->bytes || bytes > scratch->capacity) {
        mkv_arena_free(&scratch->arena);
        scratch->bytes = mkv_arena_take(&scratch->arena, bytes, 1);
        scratch->capacity = bytes;
    }
    return scratch->bytes;
}

void mkv_scratch_free(mkv_scratch *scratch) {
    mkv_arena_free(&scratch->arena);
    *scratch = (mkv_scratch){};
}
