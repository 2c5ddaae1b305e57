/* Loads a model of one numeric column, and filters the numbers on standard input as they come.
 *
 *     cc -std=c23 filter.c $(pkg-config --cflags --libs markovia-io)
 */
#include <markovia/io.h>
#include <markovia/markovia.h>

#include <stdlib.h>

static mkv_status follow(const mkv_model *model, mkv_stream *stream, double *belief, mkv_error *error) {
    for (char line[100], *end; fgets(line, sizeof line, stdin);) {
        double value = strtod(line, &end);
        if (end == line)
            return mkv_fail(error, MKV_BAD_DATA, "each line needs a number");
        if (mkv_stream_push(stream, &value, error))
            return error->status;
        mkv_stream_belief(stream, belief);
        printf("P(%s) = %.3f\n", *mkv_model_states(model), *belief);
    }
    return MKV_OK;
}

int main(int argc, char **argv) {
    mkv_model *model = nullptr;
    mkv_stream *stream = nullptr;
    double *belief = nullptr;
    mkv_error error = {.message = "usage: filter MODEL, for a model of one column"};
    bool is_done = argc == 2 && !mkv_model_load(argv[1], nullptr, &model, &error) &&
                   mkv_model_n_columns(model) == 1 && !mkv_stream_new(model, nullptr, &stream, &error) &&
                   (belief = calloc(mkv_model_n_states(model), sizeof *belief)) &&
                   !follow(model, stream, belief, &error);
    if (!is_done)
        fprintf(stderr, "%s\n", error.message);
    free(belief);
    mkv_stream_free(stream);
    mkv_model_free(model);
    return !is_done;
}
