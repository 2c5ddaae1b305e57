#include "kit.h"

#include "base/sum.h"

constexpr int N_SYMBOLS = 5;

void check_near(double found, double expected, double tolerance, const char *what, const char *file,
                int line) {
    if (found == expected ||
        (isfinite(expected) && fabs(found - expected) <= tolerance * fmax(1, fabs(expected))))
        return;
    print_error("%s is %.17g, not %.17g\n", what, found, expected);
    _fail(file, line);
}

double *doubles(problem *made, size_t count) {
    double *array = mkv_arena_zeros(&made->arena, count, sizeof *array);
    if (!array)
        abort();
    return array;
}

mkv_model *model_of(const mkv_model_spec *spec) {
    mkv_model *model;
    assert_ok(mkv_model_new(spec, nullptr, &model, &error));
    return model;
}

const mkv_model_spec *shape_of(problem *made) {
    mkv_model_spec *shape = (mkv_model_spec *)doubles(made, sizeof *shape);
    mkv_emission_spec *emissions =
        (mkv_emission_spec *)doubles(made, made->spec.n_emissions * sizeof *emissions);
    for (size_t e = 0; e < made->spec.n_emissions; e++) {
        emissions[e] = made->spec.emissions[e];
        memset(emissions[e].fields, 0, sizeof emissions[e].fields);
    }
    *shape = (mkv_model_spec){
        .n_states = made->spec.n_states, .emissions = emissions, .n_emissions = made->spec.n_emissions};
    return shape;
}

const char *const *instruction_sets() {
    static const char *const all[] = {"avx512", "avx2", "baseline", nullptr};
    unsetenv("MARKOVIA_ISA");
    const char *const *best = all;
    while (best[1] && strcmp(*best, mkv_instruction_set()) != 0)
        best++;
    return best;
}

static double rough_weight(mkv_random *random) {
    double kind = mkv_random_uniform(random), weight = mkv_random_uniform(random);
    return kind < 0.3 ? 0 : kind < 0.4 ? pow(10, -250 * weight) : weight;
}

static double move_weight(topology moves, size_t n, size_t from, size_t to, mkv_random *random) {
    double weight = 0.05 + mkv_random_uniform(random);
    switch (moves) {
    case STICKY:
        return from == to ? 300 * (double)n : weight;
    case WITH_ZEROS:
        return to == (from + 1) % n ? weight : rough_weight(random);
    case BANDED:
        return to + 1 >= from && to <= from + 1 ? weight : 0;
    case LEFT_TO_RIGHT:
        return to == from ? 20 : to == from + 1 ? weight : 0;
    case SKIPPING_RING:
        return (to + n - from) % n <= 2 ? weight : 0;
    case ONLY_FORWARD:
        return to == from ? 5 * (double)n : to > from ? weight : 0;
    case CYCLIC:
        return to == (from + 1) % n;
    case IDENTITY:
        return to == from;
    default:
        return weight;
    }
}

static double *distributions(problem *made, size_t n_rows, size_t size, bool has_zeros, mkv_random *random) {
    double *rows = doubles(made, n_rows * size);
    for (size_t row = 0; row < n_rows; row++) {
        for (size_t i = 0; i < size; i++)
            rows[row * size + i] =
                has_zeros && i != row % size ? rough_weight(random) : mkv_random_uniform(random);
        mkv_normalise(rows + row * size, size);
    }
    return rows;
}

static void fill_covariance(double *matrix, size_t n, double *root, mkv_random *random) {
    for (size_t i = 0; i < n * n; i++)
        root[i] = mkv_random_normal(random) / sqrt((double)n);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++) {
            matrix[i * n + j] = i == j ? 0.3 : 0;
            for (size_t m = 0; m < n; m++)
                matrix[i * n + j] += root[i * n + m] * root[j * n + m];
        }
}

static mkv_emission_spec gaussian(problem *made, recipe wanted, char letter, mkv_random *random) {
    size_t n = wanted.n_columns;
    bool has_matrix = letter == 'f' || letter == 't';
    size_t size = has_matrix ? n * n : n;
    double *means = doubles(made, wanted.n_states * n), *spreads = doubles(made, wanted.n_states * size);
    for (size_t i = 0; i < wanted.n_states * n; i++)
        means[i] = wanted.separation * mkv_random_normal(random);
    for (size_t k = 0; k < wanted.n_states; k++) {
        double *spread = spreads + k * size;
        if (letter == 't' && k > 0)
            memcpy(spread, spreads, size * sizeof *spread);
        else if (has_matrix)
            fill_covariance(spread, n, doubles(made, size), random);
        for (size_t d = 0; !has_matrix && d < n; d++)
            spread[d] = letter == 's' && d > 0 ? spread[0] : 0.3 + mkv_random_uniform(random);
    }
    return (mkv_emission_spec){
        .family = "gaussian",
        .n_columns = n,
        .covariance = letter == 'f'   ? "full"
                      : letter == 't' ? "tied"
                      : letter == 'd' ? "diag"
                                      : "spherical",
        .fields = {{"means", means}, {has_matrix ? "covariances" : "variances", spreads}}};
}

static mkv_emission_spec emission(problem *made, recipe wanted, char letter, mkv_random *random) {
    if (letter == 'c')
        return (mkv_emission_spec){
            .family = "categorical",
            .n_columns = 1,
            .n_symbols = N_SYMBOLS,
            .fields = {{"probabilities", distributions(made, wanted.n_states, N_SYMBOLS,
                                                       wanted.moves == WITH_ZEROS, random)}}};
    if (letter != 'p')
        return gaussian(made, wanted, letter, random);
    double *rates = doubles(made, wanted.n_states), scale = mkv_random_below(random, 3) ? 5 : 250;
    for (size_t k = 0; k < wanted.n_states; k++)
        rates[k] = scale + 0.5 * sqrt(scale) * (8 * mkv_random_uniform(random) - 4);
    return (mkv_emission_spec){.family = "poisson", .n_columns = 1, .fields = {{"rates", rates}}};
}

static void draw_data(problem *made, recipe wanted, mkv_random *random) {
    size_t width = mkv_model_n_columns(made->model), n_rows = 0;
    for (size_t s = 0; s < wanted.n_sequences; s++)
        n_rows += wanted.lengths[s];
    double *values = doubles(made, n_rows * width);
    made->true_states = (size_t *)doubles(made, n_rows);
    for (size_t s = 0, row = 0; s < wanted.n_sequences; row += wanted.lengths[s++])
        assert_ok(mkv_sample(made->model, wanted.lengths[s], mkv_random_bits(random), values + row * width,
                             made->true_states + row, &error));
    for (size_t i = 0; i < n_rows * width; i++)
        values[i] = mkv_random_uniform(random) < wanted.missing ? NAN : values[i];
    made->data = (mkv_data){values, n_rows, width, wanted.lengths, wanted.n_sequences};
}

problem problem_new(recipe wanted) {
    problem made = {};
    mkv_random random = mkv_random_stream(wanted.seed, 0);
    size_t n = wanted.n_states, n_emissions = strlen(wanted.emissions);
    wanted.n_columns = mkv_larger(wanted.n_columns, 1);
    wanted.separation = wanted.separation > 0 ? wanted.separation : 1;
    double *transitions = doubles(&made, n * n);
    for (size_t from = 0; from < n; from++) {
        for (size_t to = 0; to < n; to++)
            transitions[from * n + to] = move_weight(wanted.moves, n, from, to, &random);
        mkv_normalise(transitions + from * n, n);
    }
    mkv_emission_spec *emissions =
        (mkv_emission_spec *)doubles(&made, n_emissions * sizeof *emissions / sizeof(double));
    for (size_t e = 0; e < n_emissions; e++)
        emissions[e] = emission(&made, wanted, wanted.emissions[e], &random);
    bool has_zeros = wanted.moves == WITH_ZEROS || wanted.moves == LEFT_TO_RIGHT;
    made.spec = (mkv_model_spec){.n_states = n,
                                 .start = distributions(&made, 1, n, has_zeros, &random),
                                 .transitions = transitions,
                                 .emissions = emissions,
                                 .n_emissions = n_emissions};
    made.model = model_of(&made.spec);
    draw_data(&made, wanted, &random);
    return made;
}

void problem_free(problem *made) {
    mkv_model_free(made->model);
    mkv_arena_free(&made->arena);
}
