/* What the libFuzzer targets share. */
#ifndef MKV_TESTS_FUZZ_H
#define MKV_TESTS_FUZZ_H

#include <markovia/blocks.h>
#include <markovia/markovia.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

#define REQUIRE(condition) ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), abort()))

/* The path of a file in memory that holds these bytes, until the next call. */
static inline const char *file_with(const void *bytes, size_t size) {
    static char path[32];
    static int descriptor = -1;
    if (descriptor < 0) {
        descriptor = memfd_create("input", 0);
        snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    }
    REQUIRE(ftruncate(descriptor, 0) == 0 && pwrite(descriptor, bytes, size, 0) == (ssize_t)size);
    return path;
}

/* A failure must say something. */
static inline bool succeeds(mkv_status status, const mkv_error *error) {
    REQUIRE(status == MKV_OK || (error->status == status && *error->message));
    return status == MKV_OK;
}

#endif
