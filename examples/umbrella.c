/* Infers the weather from whether a colleague brings an umbrella.
 *
 *     cc -std=c23 umbrella.c $(pkg-config --cflags --libs markovia) */
#include <markovia/markovia.h>

#include <stdio.h>

enum { UMBRELLA, NONE };

int main() {
    const char *const states[] = {"Sunny", "Rainy"};
    const double start[] = {0.6, 0.4}, transitions[] = {0.7, 0.3, 0.4, 0.6}, seen[] = {0.1, 0.9, 0.8, 0.2};
    mkv_emission_spec emission = {
        .family = "categorical", .n_symbols = 2, .fields = {{"probabilities", seen}}};
    mkv_model_spec spec = {.n_states = 2,
                           .states = states,
                           .start = start,
                           .transitions = transitions,
                           .emissions = &emission,
                           .n_emissions = 1};

    const double days[] = {UMBRELLA, UMBRELLA, NONE};
    mkv_data data = {.values = days, .n_rows = 3, .n_columns = 1};

    mkv_model *model;
    mkv_error error;
    double log_likelihood, posterior[3][2];
    size_t path[3];
    bool failed = mkv_model_new(&spec, nullptr, &model, &error) ||
                  mkv_score(model, &data, nullptr, &log_likelihood, nullptr, &error) ||
                  mkv_decode(model, &data, nullptr, path, nullptr, &error) ||
                  mkv_smooth(model, &data, nullptr, (double *)posterior, &error);
    mkv_model_free(model);
    if (failed) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }

    printf("log-likelihood %.6f\n", log_likelihood);
    for (int day = 0; day < 3; day++)
        printf("day %d: %s, P(rain) = %.3f\n", day + 1, states[path[day]], posterior[day][1]);
    return 0;
}
