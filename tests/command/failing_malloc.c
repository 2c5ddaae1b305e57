/* Preloaded into the command, this makes the allocation numbered FAIL_AT fail, whichever library asks for it.
 * It then creates a file called "failed". */
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

/* NOLINTBEGIN(bugprone-reserved-identifier): glibc's names. */
void *__libc_malloc(size_t size), *__libc_calloc(size_t count, size_t size),
    *__libc_realloc(void *block, size_t size);
/* NOLINTEND(bugprone-reserved-identifier) */

static bool fails() {
    static atomic_long count;
    const char *turn = getenv("FAIL_AT");
    if (!turn || count++ != strtol(turn, nullptr, 10))
        return false;
    close(creat("failed", 0600));
    errno = ENOMEM;
    return true;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
EXPORTED void *malloc(size_t size) {
    return fails() ? nullptr : __libc_malloc(size);
}

EXPORTED void *calloc(size_t count, size_t size) {
    return fails() ? nullptr : __libc_calloc(count, size);
}

EXPORTED void *realloc(void *block, size_t size) {
    return fails() ? nullptr : __libc_realloc(block, size);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
