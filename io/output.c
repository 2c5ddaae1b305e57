/* Output goes to a temporary file beside its target, and is renamed over it once it is whole and on disk. */
#include "common.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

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

mkv_status mkv_output_open(const char *path, mkv_output *output, mkv_error *error) {
    *output = (mkv_output){};
    if (!path || strcmp(path, "-") == 0) {
        output->file = stdout;
        return MKV_OK;
    }
    struct stat existing;
    bool exists = stat(path, &existing) == 0, is_regular = exists && S_ISREG(existing.st_mode);
    /* The target of a link is replaced, not the link. A device or a pipe is written in place. */
    output->path = is_regular ? realpath(path, nullptr) : strdup(path);
    if (output->path && exists && !is_regular) {
        output->file = fopen(path, "we");
    } else if (output->path && (!exists || access(path, W_OK) == 0)) {
        int descriptor = create_temporary(output);
        if (descriptor >= 0 && (!exists || fchmod(descriptor, existing.st_mode & 0777) == 0))
            output->file = fdopen(descriptor, "w");
        if (descriptor >= 0 && !output->file)
            close(descriptor);
    }
    if (output->file)
        return MKV_OK;
    mkv_status status = mkv_io_failed(path, "write", error);
    mkv_output_abandon(output);
    return status;
}

mkv_status mkv_output_commit(mkv_output *output, mkv_error *error) {
    bool ok = fflush(output->file) == 0 && !ferror(output->file);
    if (ok && output->temporary)
        ok = fsync(fileno(output->file)) == 0 && rename(output->temporary, output->path) == 0;
    if (ok)
        forget_temporary(output);
    else
        mkv_io_failed(output->path ? output->path : "standard output", "write", error);
    mkv_output_abandon(output);
    return ok ? MKV_OK : MKV_FILE_ERROR;
}

void mkv_output_abandon(mkv_output *output) {
    if (output->file && output->path)
        fclose(output->file);
    if (output->temporary)
        unlink(output->temporary);
    forget_temporary(output);
    free(output->path);
    *output = (mkv_output){};
}
