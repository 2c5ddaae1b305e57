/* Labellers against a plain network in doubles, with every path enumerated. */
#include "kit.h"

#include "label/slopes.h"

enum { N_FEATURES = 9, N_SLOTS = 3, N_STATES = 4, WIDEST = 40, LONGEST = 6, N_ROWS = 14 };

static const size_t LENGTHS[] = {LONGEST, 1, 0, 5, 2};
static const size_t LABEL_OF[N_STATES] = {0, 1, 1, 2};
static const size_t LABELS[N_ROWS] = {0, 1, 1, MKV_NOWHERE, 2, 0, 1, 2, 2, 0, 1, 1, 1, 2};
static const size_t STATES[N_ROWS] = {0, 1, 2, 2, 3, 0, 1, 3, 3, 0, 1, 2, 2, 3};
static const bool IS_ALLOWED[N_STATES * N_STATES] = {1, 1, 0, 1, 0, 0, 1, 1, 1, 0, 1, 1, 1, 1, 0, 1};
static const mkv_layer LAYERS[] = {{5}, {WIDEST, 1}, {WIDEST, 3}, {8}};
static const mkv_labeller_spec SPECS[] = {
    {N_FEATURES, N_STATES, N_STATES},
    {N_FEATURES, N_STATES, 3, LABEL_OF, IS_ALLOWED, LAYERS, 1},
    {N_FEATURES, N_STATES, 3, LABEL_OF, IS_ALLOWED, LAYERS, COUNT(LAYERS)}};

static uint32_t feature_at(size_t row, size_t slot) {
    return (uint32_t)((row * row + 7 * slot * row + slot) % (N_FEATURES + 1));
}

static void fill(const void *, size_t sequence, size_t first, uint32_t *features) {
    for (size_t i = 0; i < LENGTHS[sequence] * N_SLOTS; i++)
        features[i] = feature_at(first + i / N_SLOTS, i % N_SLOTS);
}

static const mkv_features FEATURES = {LENGTHS, COUNT(LENGTHS), N_SLOTS, fill};

static mkv_labeller *random_labeller(const mkv_labeller_spec *spec) {
    mkv_labeller *made;
    mkv_random random = mkv_random_stream(1, spec->n_layers);
    assert_ok(mkv_labeller_new(spec, &made, &error));
    for (size_t i = made->stages->width; i < made->n_weights; i++)
        made->weights[i] = (float)(mkv_random_uniform(&random) - 0.5);
    assert_ok(mkv_labeller_link(made, &error));
    return made;
}

typedef struct {
    double at[LONGEST][WIDEST];
} layer_values;

static layer_values next_layer(const mkv_labeller *labeller, size_t s, const layer_values *in,
                               size_t length) {
    const mkv_stage_shape *stage = &labeller->stages[s];
    const float *weights = labeller->weights + stage->offset;
    size_t depth = stage[-1].width;
    bool adds = s + 1 < labeller->n_stages && depth == stage->width;
    layer_values out = {};
    for (size_t t = 0; t < length; t++)
        for (size_t j = 0; j < stage->width; j++) {
            out.at[t][j] =
                weights[(stage->n_inputs - 1) * stage->width + j] + (adds ? fmax(in->at[t][j], 0) : 0);
            for (size_t i = 0; i + 1 < stage->n_inputs; i++) {
                size_t from = t + i / depth * stage->reach - stage->reach;
                out.at[t][j] +=
                    from < length ? fmax(in->at[from][i % depth], 0) * weights[i * stage->width + j] : 0;
            }
        }
    return out;
}

static layer_values scores_of(const mkv_labeller *labeller, size_t first, size_t length) {
    layer_values values = {};
    for (size_t t = 0, width = labeller->stages->width; t < length; t++)
        for (size_t i = 0; i < N_SLOTS * width; i++)
            values.at[t][i % width] +=
                labeller->weights[feature_at(first + t, i / width) * width + i % width];
    for (size_t s = 1; s < labeller->n_stages; s++)
        values = next_layer(labeller, s, &values, length);
    return values;
}

typedef struct {
    size_t labels[N_ROWS];
    double probabilities[N_ROWS * N_STATES], log_likelihood;
} answers;

static size_t state_at(size_t path, size_t t) {
    return path >> 2 * t & 3;
}

static double weight_of(const mkv_labeller *labeller, const layer_values *scores, size_t path,
                        size_t length) {
    const float *moves = labeller->weights + labeller->moves_at;
    double sum = 0;
    for (size_t t = 0; t < length; t++) {
        size_t to = state_at(path, t), from = t ? state_at(path, t - 1) : 0;
        sum += scores->at[t][to];
        if (t > 0)
            sum += labeller->spec.is_allowed[from * N_STATES + to] ? moves[from * MKV_OCTET + to] : -INFINITY;
    }
    return exp(sum);
}

static void enumerate_sequence(const mkv_labeller *labeller, size_t first, size_t length, answers *found) {
    const mkv_labeller_spec *spec = &labeller->spec;
    const size_t *known = (spec->n_labels == N_STATES ? STATES : LABELS) + first;
    layer_values scores = scores_of(labeller, first, length);
    double total = 0, labelled = 0, best = 0, *shares = found->probabilities + first * spec->n_labels;
    for (size_t path = 0; path < 1U << 2 * length; path++) {
        double weight = weight_of(labeller, &scores, path, length);
        bool agrees = true;
        for (size_t t = 0; t < length; t++) {
            size_t label = spec->label_of[state_at(path, t)];
            shares[t * spec->n_labels + label] += weight;
            found->labels[first + t] = weight > best ? label : found->labels[first + t];
            agrees &= known[t] == MKV_NOWHERE || known[t] == label;
        }
        best = fmax(best, weight);
        total += weight;
        labelled += agrees ? weight : 0;
    }
    for (size_t i = 0; i < length * spec->n_labels; i++)
        shares[i] /= total;
    found->log_likelihood += log(labelled / total);
}

static answers enumerate(const mkv_labeller *labeller) {
    answers found = {};
    for (size_t s = 0, first = 0; s < COUNT(LENGTHS); first += LENGTHS[s++])
        enumerate_sequence(labeller, first, LENGTHS[s], &found);
    return found;
}

static void check_answers(const mkv_labeller *labeller, const answers *expected, double tolerance) {
    answers found = {};
    assert_ok(mkv_label(labeller, &FEATURES, nullptr, found.labels, found.probabilities, &error));
    assert_memory_equal(found.labels, expected->labels, sizeof found.labels);
    assert_all_near(found.probabilities, expected->probabilities, COUNT(found.probabilities), tolerance);
}

static void labels_and_probabilities_match_every_path(void **) {
    for (const char *const *set = instruction_sets(); *set; set++)
        for (size_t i = 0; i < COUNT(SPECS); i++) {
            setenv("MARKOVIA_ISA", *set, true);
            mkv_labeller *labeller = random_labeller(&SPECS[i]);
            answers expected = enumerate(labeller);
            check_answers(labeller, &expected, 1e-5);
            mkv_labeller_free(labeller);
        }
    unsetenv("MARKOVIA_ISA");
}

static double slope_by_differences(const mkv_labeller *labeller, size_t place) {
    float centre = labeller->weights[place], above = centre + 1e-5F, below = centre - 1e-5F;
    labeller->weights[place] = above;
    double rise = enumerate(labeller).log_likelihood;
    labeller->weights[place] = below;
    rise -= enumerate(labeller).log_likelihood;
    labeller->weights[place] = centre;
    return rise / (above - below);
}

static void slopes_match_differences(void **) {
    for (size_t i = 0; i < COUNT(SPECS); i++) {
        mkv_labeller *labeller = random_labeller(&SPECS[i]);
        mkv_arena arena = {};
        mkv_label_slopes found = mkv_label_slopes_new(labeller, &arena);
        assert_ok(mkv_label_pass_load(&found.pass, labeller, &FEATURES, (size_t[]){0, 1, 2, 3, 4},
                                      COUNT(LENGTHS), mkv_first_rows_of(&FEATURES, &arena), true, &error));
        memcpy(found.pass.labels, SPECS[i].label_of ? LABELS : STATES, sizeof LABELS);
        assert_ok(mkv_label_slopes_add(&found, labeller, &FEATURES, 1, &error));
        for (size_t place = labeller->stages->width; place < labeller->n_weights;
             place += place < 80 || place + 100 > labeller->n_weights ? 3 : 61)
            assert_near(found.slopes[place], slope_by_differences(labeller, place), 2e-3);
        mkv_scratch_free(&found.pass.memory);
        mkv_arena_free(&arena);
        mkv_labeller_free(labeller);
    }
}

static void a_saved_labeller_comes_back_and_a_cut_one_is_refused(void **) {
    static char bytes[1 << 15];
    mkv_labeller *labeller = random_labeller(&SPECS[2]), *again;
    answers expected = enumerate(labeller);
    size_t size = mkv_labeller_save(labeller, nullptr, bytes, sizeof bytes);
    assert_ok(mkv_labeller_load(bytes, size, &again, &error));
    check_answers(again, &expected, 1e-3);
    mkv_labeller_free(again);
    for (size_t cut = 0; cut < size; cut += 1 + cut / 8)
        assert_fails(mkv_labeller_load(bytes, cut, &again, &error), MKV_BAD_MODEL, "damaged");
    assert_fails(mkv_labeller_load(bytes, size + 1, &again, &error), MKV_BAD_MODEL, "damaged");
    mkv_labeller_free(labeller);
}

enum { N_RUNS = 400, RUN_LENGTH = 25 };

static uint32_t bit_at(size_t row) {
    mkv_random random = mkv_random_stream(2, row);
    return (uint32_t)mkv_random_below(&random, 2);
}

static void fill_bits(const void *, size_t, size_t first, uint32_t *features) {
    for (size_t t = 0; t < RUN_LENGTH; t++)
        features[t] = 1 + bit_at(first + t);
}

/* No sum of features can give it, so the layers must learn. */
static void it_learns_whether_its_neighbours_differ(void **) {
    static size_t lengths[N_RUNS], labels[N_RUNS * RUN_LENGTH], found[COUNT(labels)];
    for (size_t row = 0; row < COUNT(labels); row++) {
        bool is_inner = row % RUN_LENGTH > 0 && (row + 1) % RUN_LENGTH > 0;
        lengths[row / RUN_LENGTH] = RUN_LENGTH;
        labels[row] = is_inner && bit_at(row - 1) != bit_at(row + 1);
    }
    mkv_labeller_spec spec = {2, 2, 2, .layers = (mkv_layer[]){{16}, {32, 1}}, .n_layers = 2};
    mkv_labeller_options options = {.passes = 5, .batch_rows = 50, .rate = 0.02, .memory = 100};
    mkv_labeller *labeller;
    assert_ok(mkv_labeller_train(&spec, &(mkv_features){lengths, N_RUNS / 4, 1, fill_bits}, labels, &options,
                                 &labeller, &error));
    for (size_t threads = 1; threads <= 3; threads += 2) {
        memset(found, 0, sizeof found);
        assert_ok(mkv_label(labeller, &(mkv_features){lengths, N_RUNS, 1, fill_bits}, &(mkv_options){threads},
                            found, nullptr, &error));
        assert_memory_equal(found, labels, sizeof found);
    }
    mkv_labeller_free(labeller);
}

static void bad_lessons_are_refused(void **) {
    mkv_labeller_options options = {.passes = 1, .batch_rows = 5, .rate = 0.1};
    mkv_labeller_spec few = {2, N_STATES, N_STATES},
                      strict = {N_FEATURES, N_STATES, N_STATES, nullptr, IS_ALLOWED};
    mkv_labeller *made;
    assert_fails(mkv_labeller_train(&few, &FEATURES, STATES, &options, &made, &error), MKV_BAD_DATA,
                 "no feature");
    assert_fails(mkv_labeller_train(&SPECS[1], &FEATURES, STATES, &options, &made, &error), MKV_BAD_DATA,
                 "no label 3");
    assert_fails(mkv_labeller_train(&strict, &FEATURES, (size_t[N_ROWS]){0, 2}, &options, &made, &error),
                 MKV_IMPOSSIBLE, "allowed moves");
    assert_fails(mkv_labeller_train(SPECS, &FEATURES, STATES, &(mkv_labeller_options){}, &made, &error),
                 MKV_BAD_ARGUMENT, "rate");
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(labels_and_probabilities_match_every_path),
        cmocka_unit_test(slopes_match_differences),
        cmocka_unit_test(a_saved_labeller_comes_back_and_a_cut_one_is_refused),
        cmocka_unit_test(it_learns_whether_its_neighbours_differ),
        cmocka_unit_test(bad_lessons_are_refused),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
