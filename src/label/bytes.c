/* A labeller's saved form. It is all 16-bit or 32-bit numbers, with the low byte first:
 *
 *     32 bits   the version, then the counts of features, states, labels and layers
 *     32 bits   each layer's width and reach, then each state's label
 *     16 bits   for each move, 1 if it is allowed
 *
 * Then come each stage's weights, and the moves' scores. Each is a 32-bit float that scales it, and its
 * 16-bit numbers row by row. A row has no padding if it is of the states. */
#include "base/error.h"
#include "label/labeller.h"

#include <math.h>
#include <string.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are saved as they lie in memory");

constexpr int VERSION = 1;

typedef struct {
    char *bytes;
    size_t at, size;
} cursor;

/* Past the end, these write nothing and read zeros, but still count. */
static void put(cursor *out, const void *value, size_t size) {
    if (out->bytes && out->at + size <= out->size)
        memcpy(out->bytes + out->at, value, size);
    out->at += size;
}

static void get(cursor *in, void *value, size_t size) {
    if (in->at + size <= in->size)
        memcpy(value, in->bytes + in->at, size);
    else
        memset(value, 0, size);
    in->at += size;
}

static void put_count(cursor *out, size_t count) {
    put(out, &(uint32_t){(uint32_t)count}, sizeof(uint32_t));
}

static size_t get_count(cursor *in) {
    uint32_t count;
    get(in, &count, sizeof count);
    return count;
}

typedef struct {
    float *weights;
    size_t n_rows, width, stride;
} block;

/* The stages, without the first one's row for no feature, and then the moves. */
static block block_of(const mkv_labeller *labeller, size_t index) {
    const mkv_stage_shape *stage = &labeller->stages[mkv_smaller(index, labeller->n_stages - 1)];
    size_t n = labeller->spec.n_states, skipped = index == 0;
    if (index == labeller->n_stages)
        return (block){labeller->weights + labeller->moves_at, n, n, stage->width};
    return (block){labeller->weights + stage->offset + skipped * stage->width, stage->n_inputs - skipped,
                   index + 1 == labeller->n_stages ? n : stage->width, stage->width};
}

static void put_block(cursor *out, block part, const bool *is_kept) {
    float largest = 0;
    for (size_t i = 0; out->bytes && i < part.n_rows * part.stride; i++)
        largest = fmaxf(largest, fabsf(part.weights[i]));
    float scale = largest / INT16_MAX;
    put(out, &scale, sizeof scale);
    for (size_t row = 0; row < part.n_rows; row++)
        for (size_t i = 0; (!is_kept || is_kept[row]) && i < part.width; i++)
            put(out, &(int16_t){scale > 0 ? (int16_t)lrintf(part.weights[row * part.stride + i] / scale) : 0},
                sizeof(int16_t));
}

static size_t put_all(cursor out, const mkv_labeller *labeller, const bool *is_kept) {
    const mkv_labeller_spec *spec = &labeller->spec;
    size_t n_kept = 0;
    for (size_t feature = 1; feature <= spec->n_features; feature++)
        n_kept += !is_kept || is_kept[feature];
    const size_t counts[] = {VERSION, n_kept, spec->n_states, spec->n_labels, spec->n_layers};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++)
        put_count(&out, counts[i]);
    for (size_t l = 0; l < spec->n_layers; l++) {
        put_count(&out, spec->layers[l].width);
        put_count(&out, spec->layers[l].reach);
    }
    for (size_t k = 0; k < spec->n_states; k++)
        put_count(&out, spec->label_of[k]);
    for (size_t i = 0; i < spec->n_states * spec->n_states; i++)
        put(&out, &(uint16_t){spec->is_allowed[i]}, sizeof(uint16_t));
    for (size_t index = 0; index <= labeller->n_stages; index++)
        put_block(&out, block_of(labeller, index), index == 0 && is_kept ? is_kept + 1 : nullptr);
    return out.at;
}

size_t mkv_labeller_save(const mkv_labeller *labeller, const bool *is_kept, void *bytes, size_t room) {
    size_t size = put_all((cursor){}, labeller, is_kept);
    return size <= room ? put_all((cursor){bytes, 0, room}, labeller, is_kept) : size;
}

static mkv_status refuse(mkv_error *error) {
    return mkv_fail(error, MKV_BAD_MODEL, "its weights are damaged, or from a later version of markovia");
}

static bool get_block(cursor *in, block part) {
    float scale;
    get(in, &scale, sizeof scale);
    if (!(scale >= 0 && scale < 1e6F) || in->at + part.n_rows * part.width * sizeof(int16_t) > in->size)
        return false;
    for (size_t row = 0; row < part.n_rows; row++, in->at += part.width * sizeof(int16_t))
        for (size_t i = 0; i < part.width; i++) {
            int16_t number;
            memcpy(&number, in->bytes + in->at + i * sizeof number, sizeof number);
            part.weights[row * part.stride + i] = scale * (float)number;
        }
    return true;
}

/* The counts are checked against the size, so that a short file cannot claim much memory. */
static mkv_status get_shape(cursor *in, mkv_labeller **labeller, mkv_arena *arena, mkv_error *error) {
    size_t counts[5];
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++)
        counts[i] = get_count(in);
    mkv_layer layers[MKV_MAX_LAYERS] = {};
    mkv_labeller_spec spec = {counts[1], counts[2], counts[3], .layers = layers, .n_layers = counts[4]};
    size_t n = spec.n_states;
    if (*counts != VERSION || spec.n_layers > MKV_MAX_LAYERS || n > MKV_MAX_LABELLER_STATES ||
        n * n > in->size)
        return refuse(error);
    for (size_t l = 0; l < spec.n_layers; l++) {
        layers[l].width = get_count(in);
        layers[l].reach = get_count(in);
    }
    size_t *label_of = mkv_arena_take(arena, n, sizeof *label_of);
    bool *is_allowed = mkv_arena_take(arena, n * n, sizeof *is_allowed);
    if (arena->failed)
        return mkv_no_memory(error);
    for (size_t k = 0; k < n; k++)
        label_of[k] = get_count(in);
    for (size_t i = 0; i < n * n; i++) {
        uint16_t flag;
        get(in, &flag, sizeof flag);
        is_allowed[i] = flag;
    }
    spec.label_of = label_of;
    spec.is_allowed = is_allowed;
    size_t n_weights = 0; /* at the least */
    for (size_t l = 0; l <= spec.n_layers; l++)
        n_weights += (l ? layers[l - 1].width : spec.n_features) * (l < spec.n_layers ? layers[l].width : n);
    if (mkv_labeller_check(&spec, nullptr) || n_weights > in->size)
        return refuse(error);
    return mkv_labeller_new(&spec, labeller, error);
}

mkv_status mkv_labeller_load(const void *bytes, size_t size, mkv_labeller **labeller, mkv_error *error) {
    cursor in = {(char *)bytes, 0, size};
    mkv_arena arena = {};
    mkv_labeller *made = nullptr;
    mkv_status status = get_shape(&in, &made, &arena, error);
    mkv_arena_free(&arena);
    for (size_t index = 0; made && !status && index <= made->n_stages; index++)
        status = get_block(&in, block_of(made, index)) ? MKV_OK : refuse(error);
    if (made && !status)
        status = in.at == size ? mkv_labeller_link(made, error) : refuse(error);
    if (status)
        mkv_labeller_free(made);
    *labeller = status ? nullptr : made;
    return status;
}
