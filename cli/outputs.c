/* Files that a command writes beside its main result. */
#include "cli.h"

#include <libgen.h>
#include <sys/stat.h>

static bool is_standard_output(const char *path) {
    return path && strcmp(path, "-") == 0;
}

bool takes_standard_output(const job *run, const char *const *paths, size_t count) {
    bool is_taken = false;
    for (size_t i = 0; i < count; i++)
        is_taken |= is_standard_output(paths[i]);
    return is_taken && !run->given.output;
}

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

mkv_status open_side_outputs(job *run, const char *const *paths, size_t count) {
    for (size_t i = 0; i < count; i++) {
        for (size_t other = 0; other <= i; other++)
            if (are_one_place(run, paths[i], other < i ? paths[other] : run->given.output) &&
                strcmp(paths[i], "/dev/null") != 0)
                return mkv_fail(&run->error, MKV_BAD_ARGUMENT, "two results cannot both go to %s", paths[i]);
        if (paths[i] &&
            (check_not_input(run, paths[i]) || mkv_output_open(paths[i], &run->side_outputs[i], &run->error)))
            return run->error.status;
    }
    return MKV_OK;
}

mkv_status commit_side_outputs(job *run) {
    mkv_status status = MKV_OK;
    for (size_t i = 0; !status && i < MOST_SIDE_OUTPUTS; i++)
        status = run->side_outputs[i].file ? mkv_output_commit(&run->side_outputs[i], &run->error) : MKV_OK;
    return status;
}
