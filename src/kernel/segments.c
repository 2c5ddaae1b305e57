/* The best gapless segments of a target and a profile, in bytes.
 *
 * A byte holds a segment's score less 128, so that a sum that falls below zero starts afresh by saturating.
 * The nodes are padded with at least one that matches nothing, and bent into a ring. A diagonal then never
 * ends, and a few vectors of diagonals can stay in registers for the whole target. That finds the best one
 * segment, which settles nearly every target: a second adds to the score only if it outweighs its own
 * opening. */
#include "kernel/profile.h"
#include "kernel/vector.h"

#include <limits.h>
#include <math.h>

constexpr size_t N_BYTES = sizeof(vec_bytes);
constexpr size_t STRIP = 4;

/* A walk goes this many vectors along the ring, if it can, before its lanes must turn. */
constexpr size_t LONG_WALK = 20;

typedef struct {
    size_t n_vectors;
    size_t n_turned;   /* lanes, at the end of a walk */
    size_t stride;     /* a symbol's vectors run on round the ring for a whole walk and a strip */
    vec_bytes *scores; /* [symbol][stride] */
    vec_bytes *row;
} ring;

static int8_t byte_of(float odds) {
    float score = MKV_SEGMENT_UNITS * log2f(odds);
    return (int8_t)(score > INT8_MAX ? INT8_MAX : score > INT8_MIN ? lrintf(score) : INT8_MIN);
}

INLINE vec_bytes bytes_of(int value) {
    return (vec_bytes){} + (int8_t)value;
}

/* Moves every byte up by 1 to 7 lanes, and the last ones round to the first. */
INLINE vec_bytes turned(vec_bytes bytes, size_t n_lanes) {
    vec_bits words = (vec_bits)bytes, again = words, before = {};
    SLIDE(before, words, again, WIDTH - 1);
    return (vec_bytes)(words << 8 * n_lanes | before >> (64 - 8 * n_lanes));
}

static void *stripe(const mkv_nodes *profile, mkv_arena *arena) {
    size_t n_vectors = profile->n_nodes / N_BYTES + 1,
           n_turned = mkv_smaller(mkv_larger(LONG_WALK / n_vectors, 1), 7),
           stride = n_turned * n_vectors + STRIP - 1;
    ring *tables = mkv_arena_take(arena, 1, sizeof *tables);
    vec_bytes *scores = mkv_arena_take(arena, profile->n_symbols * stride + n_vectors, N_BYTES);
    if (arena->failed)
        return nullptr;
    *tables = (ring){n_vectors, n_turned, stride, scores, scores + profile->n_symbols * stride};
    for (size_t symbol = 0; symbol < profile->n_symbols; symbol++, scores += stride)
        for (size_t q = 0; q < stride; q++)
            for (size_t lane = 0, k = q; lane < N_BYTES; lane++, k += n_vectors)
                if (q >= n_vectors)
                    scores[q][lane] = scores[q - n_vectors][(lane + 1) % N_BYTES];
                else
                    scores[q][lane] =
                        byte_of(k < profile->n_nodes ? profile->odds[k * profile->n_symbols + symbol] : 0);
    return tables;
}

INLINE int largest(vec_bytes bytes) {
    int8_t most = INT8_MIN;
    for (size_t lane = 0; lane < N_BYTES; lane++)
        most = (int8_t)(bytes[lane] > most ? bytes[lane] : most);
    return most;
}

INLINE void walk_diagonals(size_t size, size_t first, const ring *tables, const mkv_target *target,
                           vec_bytes *best) {
    vec_bytes diagonals[STRIP], bests[STRIP];
    UNROLLED
    for (size_t d = 0; d < size; d++)
        diagonals[d] = bests[d] = bytes_of(INT8_MIN);
    size_t walk = tables->n_turned * tables->n_vectors, stride = tables->stride * N_BYTES;
    for (const uint8_t *symbol = target->symbols, *end = symbol + target->length; symbol < end; first = 0) {
        const uint8_t *stop = symbol + mkv_smaller(walk - first, (size_t)(end - symbol));
        UNROLLED_TWICE
        for (const vec_bytes *along = tables->scores + first; symbol < stop; symbol++, along++) {
            const vec_bytes *scores = (const vec_bytes *)((const char *)along + *symbol * stride);
            UNROLLED
            for (size_t d = 0; d < size; d++) {
                diagonals[d] = bytes_add(diagonals[d], scores[d]);
                bests[d] = bytes_max(bests[d], diagonals[d]);
            }
        }
        UNROLLED
        for (size_t d = 0; d < size; d++)
            diagonals[d] = turned(diagonals[d], tables->n_turned);
    }
    UNROLLED
    for (size_t d = 0; d < size; d++)
        *best = bytes_max(*best, bests[d]);
}

/* A row at a time, since a new segment builds on the best of all that have ended. */
static int chain_segments(const ring *tables, const mkv_target *target, int opening, int enough) {
    size_t n_vectors = tables->n_vectors;
    vec_bytes *row = tables->row, floor = bytes_of(INT8_MIN);
    int best = INT8_MIN;
    for (size_t q = 0; q < n_vectors; q++)
        row[q] = floor;
    for (size_t i = 0; i < target->length && best < enough; i++) {
        const vec_bytes *scores = tables->scores + target->symbols[i] * tables->stride;
        vec_bytes before = turned(row[n_vectors - 1], 1), peak = floor;
        before[0] = INT8_MIN;
        for (size_t q = 0; q < n_vectors; q++) {
            vec_bytes now = bytes_add(bytes_max(before, floor), scores[q]);
            before = row[q];
            row[q] = now;
            peak = bytes_max(peak, now);
        }
        if (vec_has_bits((vec_bits)(peak > bytes_of(best)))) {
            best = largest(peak);
            floor = bytes_of(best + opening > INT8_MIN ? best + opening : INT8_MIN);
        }
    }
    return best;
}

static int score_segments(void *tables, const mkv_target *target, int opening, int enough) {
    const ring *own = tables;
    vec_bytes bests = bytes_of(INT8_MIN);
    EACH_STRIP(own->n_vectors, 1, STRIP, walk_diagonals, own, target, &bests);
    /* Up to 0, a padding node is sure to end a segment. */
    int best = largest(bests), most = enough - opening + INT8_MIN + 1;
    most = most < INT8_MAX ? most : INT8_MAX;
    if (best > 0 || (best < most && best + opening > INT8_MIN))
        best = chain_segments(own, target, opening, most);
    return best < most ? best - INT8_MIN + opening : INT_MAX;
}

const mkv_filter_kernels TARGETED(mkv_segments) = {stripe, score_segments};
