/* Preloaded into the command, this makes the allocation numbered FAIL_AT fail, whichever library asks for it.
 * It then creates a file called "failed". */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

/* NOLINTBEGIN(bugprone-reserved-identifier): glibc's names. */
void *__libc_malloc(size_t size), *__libc_calloc(size_t count, size_t size),
    *__libc_realloc(void *block, size_t size);
/* NOLINTEND(bugprone-reserved-identifier) */

/* libsndfile does not check all of its own. */
static bool is_spared(const void *caller) {
    Dl_info about;
    return dladdr(caller, &about) && strstr(about.dli_fname, "libsndfile");
}

#define fails() is_turn_of(__builtin_return_address(0))

static bool is_turn_of(const void *caller) {
    static atomic_long count;
    const char *turn = getenv("FAIL_AT");
    if (!turn || count++ != strtol(turn, nullptr, 10))
        return false;
    close(creat("failed", 0600));
    errno = ENOMEM;
    return !is_spared(caller);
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
