/* Any bytes are refused, or give a model that can be used, and that is saved and read back unchanged. */
#include "fuzz.h"

enum { N_STEPS = 6, MOST_COLUMNS = 32 };

static char *text_of(const mkv_model *model, size_t *size) {
    char *text = NULL;
    FILE *file = open_memstream(&text, size);
    mkv_value tree;
    REQUIRE(mkv_model_to_tree(model, &tree, NULL) == MKV_OK && mkv_json_write(&tree, file, NULL) == MKV_OK);
    mkv_value_clear(&tree);
    fclose(file);
    return text;
}

static void check_round_trip(const mkv_model *model) {
    size_t size;
    char *first = text_of(model, &size);
    mkv_model *again;
    mkv_error error;
    if (mkv_model_load(file_with(first, size), NULL, &again, &error))
        fprintf(stderr, "%s\n%s\n", first, error.message);
    REQUIRE(again);
    char *second = text_of(again, &size);
    REQUIRE(strcmp(first, second) == 0);
    mkv_model_free(again);
    free(first);
    free(second);
}

static void use(const mkv_model *model) {
    size_t width = mkv_model_n_columns(model), states[N_STEPS];
    double values[N_STEPS * MOST_COLUMNS], log_likelihood;
    for (size_t cell = 0; width <= MOST_COLUMNS && cell < N_STEPS * width; cell++)
        values[cell] = mkv_model_columns(model)[cell % width].kind == MKV_COVARIATES ? 1 : NAN;
    mkv_data data = {values, N_STEPS, width};
    mkv_error error;
    if (width > MOST_COLUMNS ||
        !succeeds(mkv_sample_given(model, N_STEPS, 1, values, states, &error), &error))
        return;
    if (succeeds(mkv_score(model, &data, NULL, &log_likelihood, NULL, &error), &error))
        REQUIRE(!isnan(log_likelihood));
    succeeds(mkv_decode(model, &data, NULL, states, NULL, &error), &error);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    mkv_value tree;
    mkv_model *model = NULL, *sketch = NULL;
    mkv_error error;
    if (succeeds(mkv_json_read(file_with(bytes, size), &tree, &error), &error)) {
        succeeds(mkv_model_sketch_from_tree(&tree, NULL, 0, NULL, &sketch, &error), &error);
        succeeds(mkv_model_from_tree(&tree, NULL, &model, &error), &error);
    }
    if (model) {
        check_round_trip(model);
        use(model);
    }
    mkv_model_free(model);
    mkv_model_free(sketch);
    mkv_value_clear(&tree);
    return 0;
}
