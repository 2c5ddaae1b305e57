/* Output goes to a temporary file beside its target, and is renamed over it once it is whole and on disk. */
#include "common.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

/* A signal handler may look at the name, so it never dangles. */
static void forget_temporary(mkv_output *output) {
    char *name = output->temporary;
    *(char *volatile *)&output->temporary = nullptr;
    free(name);
}

static int create_temporary(mkv_output *output) {
    size_t size = strlen(output->path) + 48;
    output->temporary = calloc(size, 1);
    int descriptor = -1;
    if (!output->temporary)
        return descriptor;
    errno = EEXIST;
    for (unsigned attempt = 0; descriptor < 0 && errno == EEXIST && attempt < 1000; attempt++) {
        snprintf(output->temporary, size, "%s.%ld-%u.tmp", output->path, (long)getpid(), attempt);
        descriptor = open(output->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    }
    if (descriptor < 0)
        forget_temporary(output);
    return descriptor;
}

/* The target of a link is replaced, not the link. A device or a pipe is written in place. */
static FILE *open_target(const char *path, mkv_output *output) {
    struct stat existing;
    bool exists = stat(path, &existing) == 0, is_regular = exists && S_ISREG(existing.st_mode);
    if (!(output->path = is_regular ? realpath(path, nullptr) : strdup(path)))
        return nullptr;
    if (exists && !is_regular)
        return fopen(path, "we");
    int descriptor = !exists || access(path, W_OK) == 0 ? create_temporary(output) : -1;
    if (descriptor < 0)
        return nullptr;
    FILE *file =
        !exists || fchmod(descriptor, existing.st_mode & 0777) == 0 ? fdopen(descriptor, "w") : nullptr;
    if (!file)
        close(descriptor);
    return file;
}

static ssize_t write_gzipped(void *zip, const char *bytes, size_t size) {
    return (ssize_t)gzfwrite(bytes, 1, size, zip);
}

static int close_gzipped(void *zip) {
    return gzclose(zip) == Z_OK ? 0 : EOF;
}

/* zlib closes its descriptor, and the target has yet to be synced then. */
static FILE *open_gzipped(FILE *target) {
    int descriptor = fcntl(fileno(target), F_DUPFD_CLOEXEC, 0);
    gzFile zip = descriptor < 0 ? nullptr : gzdopen(descriptor, "wb");
    FILE *file =
        zip ? fopencookie(zip, "w", (cookie_io_functions_t){.write = write_gzipped, .close = close_gzipped})
            : nullptr;
    if (!file && zip)
        gzclose(zip);
    else if (!file && descriptor >= 0)
        close(descriptor);
    return file;
}

mkv_status mkv_output_open(const char *path, mkv_output *output, mkv_error *error) {
    *output = (mkv_output){};
    if (!path || strcmp(path, "-") == 0) {
        output->file = output->target = stdout;
        return MKV_OK;
    }
    if (mkv_has_ending(path, "bz2|xz|zst|zip|xlsx|parquet"))
        return mkv_fail(error, MKV_BAD_ARGUMENT,
                        "%s: markovia cannot write a %s file (a name that ends in .gz gives a gzipped one)",
                        path, strrchr(path, '.'));
    output->file = output->target = open_target(path, output);
    if (output->target && mkv_has_ending(path, "gz"))
        output->file = open_gzipped(output->target);
    if (output->file)
        return MKV_OK;
    mkv_status status = mkv_io_failed(path, "write", error);
    mkv_output_abandon(output);
    return status;
}

/* Closing the gzip stream writes its last bytes. */
static bool end_gzipping(mkv_output *output) {
    bool ok = !output->file || output->file == output->target || fclose(output->file) == 0;
    output->file = output->target;
    return ok;
}

mkv_status mkv_output_commit(mkv_output *output, mkv_error *error) {
    bool ok = fflush(output->file) == 0 && !ferror(output->file);
    ok &= end_gzipping(output);
    if (ok && output->temporary)
        ok = fsync(fileno(output->target)) == 0 && rename(output->temporary, output->path) == 0;
    if (ok)
        forget_temporary(output);
    mkv_status status =
        ok ? MKV_OK : mkv_io_failed(output->path ? output->path : "standard output", "write", error);
    mkv_output_abandon(output);
    return status;
}

void mkv_output_abandon(mkv_output *output) {
    end_gzipping(output);
    if (output->target && output->path)
        fclose(output->target);
    if (output->temporary)
        unlink(output->temporary);
    forget_temporary(output);
    free(output->path);
    *output = (mkv_output){};
}
