/* Where a command's results go: the file of -o, and those beside it. */
#include "cli.h"
#include "io/common.h"

#include <libgen.h>
#include <strings.h>
#include <sys/stat.h>

static bool is_same_file(const struct stat *file, const char *input) {
    struct stat other;
    return input && (strcmp(input, "-") == 0 ? fstat(fileno(stdin), &other) : stat(input, &other)) == 0 &&
           file->st_dev == other.st_dev && file->st_ino == other.st_ino;
}

/* A fit may replace the model that it began from. */
mkv_status check_not_input(job *run, const char *output) {
    input_paths inputs = inputs_of(&run->given);
    struct stat file;
    if (!output || stat(output, &file) != 0 || !S_ISREG(file.st_mode))
        return MKV_OK;
    for (size_t i = 0; i < MOST_INPUTS; i++)
        if (inputs.paths[i] != run->given.init && is_same_file(&file, inputs.paths[i]))
            return mkv_fail(&run->error, MKV_FILE_ERROR,
                            "%s: this is an input, so it cannot be the output too", output);
    return MKV_OK;
}

size_t output_stem_length(const job *run, const char *ending) {
    const char *path = run->given.output;
    size_t length = strlen(path) - (mkv_has_ending(path, "gz") ? strlen(".gz") : 0), size = strlen(ending);
    return length >= size && strncasecmp(path + length - size, ending, size) == 0 ? length - size : length;
}

bool output_ends_in(const job *run, const char *ending) {
    return run->given.output && output_stem_length(run, ending) < output_stem_length(run, "");
}

bool has_output_file(const job *run) {
    return run->given.output && strcmp(run->given.output, "-") != 0;
}

mkv_status switch_output(job *run, const char *path) {
    mkv_status status = mkv_output_commit(&run->output, &run->error);
    if (!status && !(status = mkv_output_open(path, &run->output, &run->error)))
        run->out = run->output.file;
    return status;
}

static bool are_one_file(const char *a, const char *b) {
    struct stat files[2];
    return stat(a, &files[0]) == 0 && stat(b, &files[1]) == 0 && files[0].st_dev == files[1].st_dev &&
           files[0].st_ino == files[1].st_ino;
}

/* A file that is not there yet goes by its folder and its name. */
static bool are_one_place(job *run, const char *a, const char *b) {
    return a && b &&
           (are_one_file(a, b) ||
            (strcmp(basename(formatted(run, "%s", a)), basename(formatted(run, "%s", b))) == 0 &&
             are_one_file(dirname(formatted(run, "%s", a)), dirname(formatted(run, "%s", b)))));
}

mkv_status open_side_outputs(job *run, const side_output *outputs, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const char *path = outputs[i].path;
        for (size_t other = 0; other <= i; other++)
            if (are_one_place(run, path, other < i ? outputs[other].path : run->given.output) &&
                strcmp(path, "/dev/null") != 0)
                return mkv_fail(&run->error, MKV_BAD_ARGUMENT, "two results cannot both go to %s", path);
        path = path && are_one_file(path, "/dev/stdout") ? "-" : path;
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
        if (!(run->out = run->side_outputs[i].file))
            continue;
        outputs[i].write(results);
        if (fflush(run->out) != 0 || ferror(run->out))
            return mkv_output_commit(&run->side_outputs[i], &run->error); /* which fails, and says why */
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
