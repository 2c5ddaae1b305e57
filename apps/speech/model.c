#include "model.h"

#include "io/archive.h"

/* The units have a line each. So does each pronunciation: + if its word is expected or else -, the word, and
 * the units. Each mixture is its number of Gaussians, as a float, and then their numbers. */
enum { HEAD, UNITS, LEXICON, NODES, STAYS, MIXTURES };
constexpr int N_PARTS = MIXTURES + MKV_N_VIEWS;
static const mkv_archive_kind KIND = {"speech", "speech train", 1, N_PARTS};

constexpr size_t GAUSSIAN_SIZE = 1 + 2 * MKV_N_FEATURES;

void mkv_speech_model_clear(mkv_speech_model *model) {
    mkv_pronouncer_clear(&model->lexicon);
    free(model->nodes);
    free(model->stays);
    for (size_t view = 0; view < MKV_N_VIEWS; view++)
        mkv_mixtures_free(model->mixtures[view]);
    *model = (mkv_speech_model){};
}

mkv_context mkv_context_of(const mkv_pronouncer *lexicon, const mkv_pronunciation *pronunciation,
                           uint32_t sound, uint32_t state) {
    const uint32_t *own = lexicon->sounds + pronunciation->first + sound;
    return (mkv_context){*own,
                         state,
                         {sound > 0 ? own[-1] : MKV_MOST_PHONES,
                          sound + 1 < pronunciation->length ? own[1] : MKV_MOST_PHONES}};
}

uint32_t mkv_emission_for(const mkv_speech_model *model, const mkv_context *context) {
    const mkv_tree_node *node = &model->nodes[context->unit * model->head.n_states + context->state];
    while (node->emission == MKV_NONE)
        node = &model->nodes[node->no + mkv_is_member(node, context->neighbours[node->side])];
    return node->emission;
}

static void write_units(const mkv_pronouncer *lexicon, FILE *out) {
    for (size_t unit = 0; unit < lexicon->units.count; unit++)
        fprintf(out, "%s\n", lexicon->units.texts[unit]);
}

static void write_pronunciations(const mkv_pronouncer *lexicon, FILE *out) {
    for (size_t i = 0; i < lexicon->n_pronunciations; i++) {
        const mkv_pronunciation *own = &lexicon->pronunciations[i];
        fprintf(out, "%c%s", "-+"[lexicon->words[own->word].is_expected], lexicon->words[own->word].spelling);
        for (size_t sound = 0; sound < own->length; sound++)
            fprintf(out, " %s", lexicon->units.texts[lexicon->sounds[own->first + sound]]);
        fputc('\n', out);
    }
}

static void write_mixtures(const mkv_mixtures *mixtures, size_t n_emissions, FILE *out) {
    for (size_t emission = 0; emission < n_emissions; emission++) {
        float numbers[1 + MKV_MOST_GAUSSIANS * GAUSSIAN_SIZE];
        size_t count = mkv_mixtures_get(mixtures, emission, numbers + 1);
        *numbers = (float)count;
        fwrite(numbers, sizeof *numbers, 1 + count * GAUSSIAN_SIZE, out);
    }
}

/* For the parts that are not saved as they lie in memory. The caller frees `*bytes`, even if this fails. */
static bool make_part(const mkv_speech_model *model, int part, char **bytes, size_t *size) {
    FILE *out = open_memstream(bytes, size);
    if (!out)
        return false;
    if (part == UNITS)
        write_units(&model->lexicon, out);
    else if (part == LEXICON)
        write_pronunciations(&model->lexicon, out);
    else if (part >= MIXTURES)
        write_mixtures(model->mixtures[part - MIXTURES], model->head.n_emissions, out);
    bool is_whole = !ferror(out);
    return fclose(out) == 0 && is_whole && *bytes;
}

mkv_status mkv_speech_model_write(const mkv_speech_model *model, FILE *file, mkv_error *error) {
    mkv_bytes parts[N_PARTS] = {[HEAD] = {&model->head, sizeof model->head},
                                [NODES] = {model->nodes, model->head.n_nodes * sizeof *model->nodes},
                                [STAYS] = {model->stays, model->head.n_emissions * sizeof *model->stays}};
    char *made[N_PARTS] = {};
    bool has_room = true;
    for (int part = 0; has_room && part < N_PARTS; part++) {
        if (parts[part].bytes)
            continue;
        has_room = make_part(model, part, &made[part], &parts[part].size);
        parts[part].bytes = made[part];
    }
    if (has_room)
        mkv_archive_write(&KIND, parts, file);
    for (int part = 0; part < N_PARTS; part++)
        free(made[part]);
    return has_room ? MKV_OK : mkv_io_no_memory(error);
}

static bool read_unit(mkv_pronouncer *lexicon, const char *line) {
    return mkv_dictionary_add(&lexicon->units, line) != MKV_NOWHERE;
}

static bool read_pronunciation(mkv_pronouncer *lexicon, const char *line) {
    bool is_expected = *line++ == '+';
    mkv_span word = mkv_take_word(&line);
    size_t count = lexicon->keys.count;
    bool has_room = mkv_add_pronunciation(lexicon, word, line, true);
    if (lexicon->keys.count > count)
        lexicon->words[count].is_expected = is_expected;
    return has_room;
}

/* False if out of memory. */
static bool read_lines(mkv_pronouncer *lexicon, mkv_bytes part,
                       bool (*read)(mkv_pronouncer *, const char *)) {
    char *text = strndup(part.bytes, part.size), *rest = text;
    bool has_room = text != nullptr;
    for (const char *line; has_room && (line = strsep(&rest, "\n")) && *line;)
        has_room = read(lexicon, line);
    free(text);
    return has_room;
}

static mkv_status refuse(mkv_error *error) {
    return mkv_fail(error, MKV_BAD_MODEL, "this speech model's parts do not fit together");
}

static mkv_status read_mixtures(mkv_bytes part, size_t count, mkv_mixtures **mixtures, mkv_error *error) {
    mkv_status status = mkv_mixtures_new(count, MKV_N_FEATURES, mixtures, error);
    for (size_t emission = 0, at = 0; !status && emission < count; emission++) {
        float n_gaussians = 0, numbers[MKV_MOST_GAUSSIANS * GAUSSIAN_SIZE];
        if (at + sizeof(float) <= part.size)
            memcpy(&n_gaussians, (const char *)part.bytes + at, sizeof(float));
        size_t size = n_gaussians >= 1 && n_gaussians <= MKV_MOST_GAUSSIANS
                          ? (size_t)n_gaussians * GAUSSIAN_SIZE * sizeof(float)
                          : 0;
        if (size == 0 || (at += sizeof(float) + size) > part.size)
            return refuse(error);
        status = mkv_mixtures_set(*mixtures, emission, (size_t)n_gaussians,
                                  memcpy(numbers, (const char *)part.bytes + at - size, size), error);
    }
    return status;
}

static bool is_sound(const mkv_speech_model *model) {
    const typeof(model->head) *head = &model->head;
    size_t n_units = model->lexicon.units.count;
    bool holds = (head->rate == MKV_NARROW_RATE || head->rate == MKV_WIDE_RATE) && head->n_states > 0 &&
                 head->n_states <= MKV_MOST_UNIT_STATES && head->n_nodes >= n_units * head->n_states &&
                 head->n_emissions > MKV_SILENCE_STATES && model->lexicon.keys.count > 0;
    for (size_t d = 0; d < MKV_N_FEATURES; d++)
        holds &= head->voice.variances[d] > 1e-9F && head->voice.variances[d] < 1e4F &&
                 head->voice.means[d] * head->voice.means[d] < 1e4F;
    for (size_t i = 0; i < head->n_emissions; i++)
        holds &= model->stays[i] > 0 && model->stays[i] < 1;
    for (uint32_t i = 0; i < head->n_nodes; i++) {
        const mkv_tree_node *node = &model->nodes[i];
        holds &= node->emission == MKV_NONE ? n_units <= MKV_MOST_PHONES && node->side < 2 && node->no > i &&
                                                  node->no < head->n_nodes - 1
                                            : node->emission < head->n_emissions;
    }
    return holds;
}

static void *copy_of(mkv_bytes part) {
    void *copy = malloc(part.size + 1);
    return copy ? memcpy(copy, part.bytes, part.size) : nullptr;
}

static mkv_status take_parts(mkv_speech_model *model, const mkv_bytes *parts, mkv_error *error) {
    if (parts[HEAD].size != sizeof model->head)
        return refuse(error);
    memcpy(&model->head, parts[HEAD].bytes, sizeof model->head);
    if (parts[NODES].size != model->head.n_nodes * sizeof *model->nodes ||
        parts[STAYS].size != model->head.n_emissions * sizeof *model->stays)
        return refuse(error);
    if (!(model->nodes = copy_of(parts[NODES])) || !(model->stays = copy_of(parts[STAYS])) ||
        !read_lines(&model->lexicon, parts[UNITS], read_unit) ||
        !read_lines(&model->lexicon, parts[LEXICON], read_pronunciation))
        return mkv_io_no_memory(error);
    mkv_status status = is_sound(model) ? MKV_OK : refuse(error);
    for (size_t view = 0; !status && view < MKV_N_VIEWS; view++)
        status =
            read_mixtures(parts[MIXTURES + view], model->head.n_emissions, &model->mixtures[view], error);
    return status;
}

mkv_status mkv_speech_model_load(const char *path, mkv_speech_model *model, mkv_error *error) {
    mkv_bytes parts[N_PARTS];
    void *memory;
    *model = (mkv_speech_model){};
    mkv_status status = mkv_archive_read(&KIND, path, &memory, parts, error);
    if (!status && (status = take_parts(model, parts, error)))
        mkv_error_within(error, "%s", path);
    free(memory);
    return status;
}
