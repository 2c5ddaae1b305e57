/* A change to the features here needs a new version of the model file. */
#include "structure.h"

#include "io/archive.h"

#include <math.h>

static const mkv_archive_kind FILE_KIND = {"structure", "structure train", 1, 1};

static const unsigned char BUILT_IN[] = {
#embed "built-in.model"
};

static const char AMINO_ACIDS[] = "ACDEFGHIKLMNPQRSTVWY";
enum { UNKNOWN = sizeof AMINO_ACIDS - 1, BEYOND, N_LETTERS };

/* A residue sees its window, and how much of its whole chain each group of residues makes up. */
constexpr size_t REACH = 4;
constexpr size_t WINDOW = 2 * REACH + 1;
static const char *const GROUPS[] = {"AELMQRK", "VIYFWT", "G", "P", "DNS", "C", "EKR", "L", "AG"};
constexpr int N_GROUPS = MKV_COUNT_OF(GROUPS);
constexpr int N_SHARES = 32;
constexpr size_t N_SLOTS = WINDOW + N_GROUPS + 1;
constexpr size_t N_FEATURES = WINDOW * N_LETTERS + (size_t)(N_GROUPS + 1) * N_SHARES;

/* Each layer reaches three times as far as the last, so together they see 44 residues on either side. These
 * and the settings of training were chosen on the validation chains. */
static const mkv_layer LAYERS[] = {{32}, {32, 1}, {32, 3}, {32, 9}, {32, 27}};

/* Each kind of segment is a chain of states: some for its first residues, one that repeats, and some for its
 * last. A short segment skips from its first ones to its last, or leaves at once. */
static const struct {
    size_t n_first, n_last;
} SEGMENTS[MKV_N_STRUCTURES] = {{3, 3}, {2, 2}, {1, 2}};
constexpr int N_STATES = 16;

/* B, Z and J each stand for two residues, and are taken as one of them. U and O are rare forms of C and
 * K. */
static uint32_t letter_of(char residue) {
    static const char rare[] = "BZJUO", usual[] = "DELCK";
    const char *other = strchr(rare, residue),
               *place = strchr(AMINO_ACIDS, other ? usual[other - rare] : residue);
    return place ? (uint32_t)(place - AMINO_ACIDS) : UNKNOWN;
}

static void describe_chain(const char *residues, size_t length, uint32_t *features) {
    size_t counts[128] = {};
    uint32_t first = 1 + WINDOW * N_LETTERS;
    for (size_t t = 0; t < length; t++)
        counts[(size_t)residues[t]]++;
    for (size_t group = 0; group < N_GROUPS; group++, first += N_SHARES) {
        size_t count = 0;
        for (const char *letter = GROUPS[group]; *letter; letter++)
            count += counts[(size_t)*letter];
        features[group] = first + (uint32_t)((N_SHARES - 1) * sqrt((double)count / (double)(length + 1)));
    }
    features[N_GROUPS] = first + (uint32_t)fmin(2 * log2((double)length + 1), N_SHARES - 1);
}

static void fill(const void *context, size_t protein, size_t first, uint32_t *features) {
    const mkv_proteins *proteins = context;
    const char *residues = proteins->residues + first;
    size_t length = proteins->lengths[protein];
    uint32_t whole[N_GROUPS + 1], window[WINDOW];
    describe_chain(residues, length, whole);
    for (size_t i = 0; i < WINDOW; i++)
        window[i] = BEYOND;
    for (size_t ahead = 0; ahead < length + REACH; ahead++) {
        memmove(window, window + 1, (WINDOW - 1) * sizeof *window);
        window[WINDOW - 1] = ahead < length ? letter_of(residues[ahead]) : BEYOND;
        if (ahead < REACH)
            continue;
        for (uint32_t i = 0; i < WINDOW; i++)
            features[i] = 1 + i * N_LETTERS + window[i];
        memcpy(features + WINDOW, whole, sizeof whole);
        features += N_SLOTS;
    }
}

static mkv_features features_of(const mkv_proteins *proteins) {
    return (mkv_features){proteins->lengths, proteins->n_proteins, N_SLOTS, fill, proteins};
}

static void link_states(size_t *label_of, bool is_allowed[N_STATES][N_STATES]) {
    size_t firsts[MKV_N_STRUCTURES + 1] = {};
    for (size_t label = 0; label < MKV_N_STRUCTURES; label++)
        firsts[label + 1] = firsts[label] + SEGMENTS[label].n_first + 1 + SEGMENTS[label].n_last;
    for (size_t label = 0; label < MKV_N_STRUCTURES; label++) {
        size_t middle = firsts[label] + SEGMENTS[label].n_first, last = firsts[label + 1] - 1;
        for (size_t from = firsts[label]; from <= last; from++) {
            label_of[from] = label;
            for (size_t to = from; to <= last; to++)
                is_allowed[from][to] =
                    to == from ? from == middle : to == from + 1 || (from < middle && to > middle);
            for (size_t other = 0; other < MKV_N_STRUCTURES; other++)
                is_allowed[from][firsts[other]] |= other != label && (from == last || from == firsts[label]);
        }
    }
}

mkv_status mkv_structure_train(const mkv_proteins *proteins, const mkv_options *options, uint64_t seed,
                               size_t passes, FILE *file, mkv_error *error) {
    size_t label_of[N_STATES];
    bool is_allowed[N_STATES][N_STATES] = {};
    link_states(label_of, is_allowed);
    mkv_labeller_spec spec = {N_FEATURES,  N_STATES, MKV_N_STRUCTURES,    label_of,
                              *is_allowed, LAYERS,   MKV_COUNT_OF(LAYERS)};
    mkv_features features = features_of(proteins);
    bool is_scarce = proteins->n_residues < 1'000'000;
    mkv_labeller_options steps = {.run = *options,
                                  .seed = seed,
                                  .passes = passes      ? passes
                                            : is_scarce ? 15
                                                        : 6,
                                  .batch_rows = is_scarce ? 200 : 1500,
                                  .rate = 0.008,
                                  .memory = 200,
                                  .dropout = is_scarce ? 0.25 : 0};
    mkv_labeller *model;
    mkv_status status = mkv_labeller_train(&spec, &features, proteins->labels, &steps, &model, error);
    if (status)
        return status;
    size_t size = mkv_labeller_save(model, nullptr, nullptr, 0);
    void *bytes = malloc(size);
    if (bytes)
        mkv_archive_write(&FILE_KIND, &(mkv_bytes){bytes, mkv_labeller_save(model, nullptr, bytes, size)},
                          file);
    status = bytes ? MKV_OK : mkv_io_no_memory(error);
    free(bytes);
    mkv_labeller_free(model);
    return status;
}

mkv_status mkv_structure_load(const char *path, mkv_labeller **model, mkv_error *error) {
    mkv_bytes weights;
    void *memory = nullptr;
    *model = nullptr;
    mkv_status status =
        path ? mkv_archive_read(&FILE_KIND, path, &memory, &weights, error)
             : mkv_archive_split(&FILE_KIND, (mkv_bytes){BUILT_IN, sizeof BUILT_IN}, &weights, error);
    if (status)
        goto done;
    status = mkv_labeller_load(weights.bytes, weights.size, model, error);
    if (!status &&
        (mkv_labeller_n_features(*model) != N_FEATURES || mkv_labeller_n_labels(*model) != MKV_N_STRUCTURES))
        status = mkv_fail(error, MKV_BAD_MODEL, "its weights are not those of a structure model");
    if (status)
        mkv_error_within(error, "%s", path ? path : "the built-in model");
done:
    free(memory);
    return status;
}

mkv_status mkv_structure_predict(const mkv_labeller *model, const mkv_proteins *proteins,
                                 const mkv_options *options, double *probabilities, mkv_error *error) {
    mkv_features features = features_of(proteins);
    return mkv_label(model, &features, options, nullptr, probabilities, error);
}
