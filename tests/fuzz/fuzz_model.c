/* Any bytes are refused, or give a model that can be used, and that is saved and read back unchanged. */
#include "fuzz.h"

constexpr int N_STEPS = 6;
constexpr int MOST_COLUMNS = 32;

static char *text_of(const mkv_model *model, size_t *size) {
    char *text = nullptr;
    FILE *file = open_memstream(&text, size);
    mkv_value tree;
    REQUIRE(mkv_model_to_tree(model, &tree, nullptr) == MKV_OK &&
            mkv_json_write(&tree, file, nullptr) == MKV_OK);
    mkv_value_clear(&tree);
    fclose(file);
    return text;
}

static void check_round_trip(const mkv_model *model) {
    size_t size;
    char *first = text_of(model, &size);
    mkv_model *again;
    mkv_error error;
    if (mkv_model_load(file_with(first, size), nullptr, &again, &error))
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
    if (succeeds(mkv_score(model, &data, nullptr, &log_likelihood, nullptr, &error), &error))
        REQUIRE(!isnan(log_likelihood));
    succeeds(mkv_decode(model, &data, nullptr, states, nullptr, &error), &error);
}

static void use_system(const mkv_system *system) {
    size_t width = mkv_system_n_columns(system), n = mkv_system_n_states(system);
    double values[N_STEPS * MOST_COLUMNS], means[N_STEPS * MOST_COLUMNS], log_likelihood;
    static double covariances[N_STEPS * MOST_COLUMNS * MOST_COLUMNS];
    mkv_value tree;
    mkv_system *again;
    mkv_error error;
    REQUIRE(mkv_system_to_tree(system, &tree, nullptr) == MKV_OK &&
            mkv_system_from_tree(&tree, nullptr, &again, nullptr) == MKV_OK);
    mkv_system_free(again);
    mkv_value_clear(&tree);
    for (size_t cell = 0; width <= MOST_COLUMNS && cell < N_STEPS * width; cell++)
        values[cell] = (double)cell;
    if (width > MOST_COLUMNS || n > MOST_COLUMNS ||
        !succeeds(mkv_system_sample(system, N_STEPS, 1, values, means, &error), &error))
        return;
    mkv_data data = {values, N_STEPS, width};
    for (size_t n_particles = mkv_system_method(system, nullptr) == MKV_PARTICLE ? 9 : 0; n_particles <= 9;
         n_particles += 9) {
        mkv_track_options options = {.n_particles = n_particles};
        if (succeeds(mkv_system_score(system, &data, &options, &log_likelihood, nullptr, &error), &error))
            REQUIRE(!isnan(log_likelihood));
        succeeds(mkv_system_smooth(system, &data, &options, &(mkv_beliefs){means, covariances}, &error),
                 &error);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    mkv_value tree;
    mkv_model *model = nullptr, *sketch = nullptr;
    mkv_system *system = nullptr;
    mkv_error error;
    if (succeeds(mkv_json_read(file_with(bytes, size), &tree, &error), &error)) {
        succeeds(mkv_model_sketch_from_tree(&tree, nullptr, 0, nullptr, &sketch, &error), &error);
        succeeds(mkv_model_from_tree(&tree, nullptr, &model, &error), &error);
        succeeds(mkv_system_from_tree(&tree, nullptr, &system, &error), &error);
    }
    if (system)
        use_system(system);
    mkv_system_free(system);
    if (model) {
        check_round_trip(model);
        use(model);
    }
    mkv_model_free(model);
    mkv_model_free(sketch);
    mkv_value_clear(&tree);
    return 0;
}
