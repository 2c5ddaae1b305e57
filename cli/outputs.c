/* Files that a command writes beside its main result. */
#include "cli.h"

#include <libgen.h>
#include <sys/stat.h>

/* The file may not be there yet, so it goes by its folder and its name. */
static bool are_one_place(job *run, const char *a, const char *b) {
    struct stat folders[2];
    if (!a || !b)
        return false;
    return strcmp(basename(formatted(run, "%s", a)), basename(formatted(run, "%s", b))) == 0 &&
           stat(dirname(formatted(run, "%s", a)), &folders[0]) == 0 &&
           stat(dirname(formatted(run, "%s", b)), &folders[1]) == 0 &&
           folders[0].st_dev == folders[1].st_dev && folders[0].st_ino == folders[1].st_ino;
}

mkv_status open_side_outputs(job *run, const side_output *outputs, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const char *path = outputs[i].path;
        for (size_t other = 0; other <= i; other++)
            if (are_one_place(run, path, other < i ? outputs[other].path : run->given.output) &&
                strcmp(path, "/dev/null") != 0)
                return mkv_fail(&run->error, MKV_BAD_ARGUMENT, "two results cannot both go to %s", path);
        if (path && (check_not_input(run, path) || mkv_output_open(path, &run->side_outputs[i], &run->error)))
            return run->error.status;
    }
    return MKV_OK;
}

static mkv_status commit_side_outputs(job *run) {
    mkv_status status = MKV_OK;
    for (size_t i = 0; !status && i < MOST_SIDE_OUTPUTS; i++)
        status = run->side_outputs[i].file ? mkv_output_commit(&run->side_outputs[i], &run->error) : MKV_OK;
    return status;
}

/* A reader of standard output may leave early, and that must not cost the files. Otherwise none is replaced
 * until all are written. */
mkv_status write_outputs(job *run, const side_output *outputs, size_t count, result_writer *write_main,
                         const void *results) {
    bool is_taken = false;
    for (size_t i = 0; i < count; i++) {
        if ((run->out = run->side_outputs[i].file))
            outputs[i].write(results);
        is_taken |= run->out == stdout;
    }
    run->out = run->output.file;
    mkv_status status = run->out == stdout ? commit_side_outputs(run) : MKV_OK;
    if (status || (is_taken && run->out == stdout))
        return status;
    write_main(results);
    return fflush(run->out) == 0 && !ferror(run->out) ? commit_side_outputs(run)
                                                      : MKV_OK; /* the caller reports that failure */
}
