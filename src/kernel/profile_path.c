/* The score of a target's best alignment to a profile, in 16-bit logs. */
#include "kernel/profile.h"
#include "kernel/vector.h"

#include <limits.h>
#include <math.h>

typedef int16_t cell;
typedef vec_shorts cells;
constexpr size_t N_LANES = sizeof(cells) / sizeof(cell);
constexpr bool HAS_EXITS = false;
#define LANE(vector, i) (vector)[i]

INLINE cell cell_of(double odds) {
    float score = odds > 0 ? MKV_PATH_UNITS * log2f((float)odds) : INT16_MIN;
    return (cell)(score > INT16_MAX ? INT16_MAX : score > INT16_MIN ? lrintf(score) : INT16_MIN);
}

INLINE cells times(cells a, cells b) {
    return shorts_add(a, b);
}

INLINE cells plus(cells a, cells b) {
    return shorts_max(a, b);
}

INLINE cells times_plus(cells a, cells b, cells c) {
    return plus(times(a, b), c);
}

INLINE cells moved(cells vector, int by, cells fill) {
    cells result = {};
    SLIDE(result, fill, vector, N_LANES - (size_t)by);
    return result;
}

#include "kernel/stripes.h"

typedef struct {
    size_t n_vectors;
    const cells *odds;
    const course *forward;
    slot *slots;
} striped;

static void *lay_out(const mkv_nodes *profile, mkv_arena *arena) {
    size_t n_vectors = mkv_divide_up(profile->n_nodes, N_LANES);
    striped laid = {n_vectors, lay_odds(profile, n_vectors, arena),
                    lay_course(profile, n_vectors, FORWARD, arena),
                    mkv_arena_take(arena, n_vectors, sizeof(slot))},
            *tables = mkv_arena_take(arena, 1, sizeof laid);
    if (arena->failed)
        return nullptr;
    *tables = laid;
    return tables;
}

/* The cells leave the opening of the last domain out, and so have the more room below. */
static int score_best_path(void *tables, const mkv_target *target, int opening, int enough) {
    const striped *own = tables;
    row now = empty_row(own->n_vectors, own->slots);
    int best = INT16_MIN, most = enough - opening < INT16_MAX ? enough - opening + 1 : INT16_MAX;
    cells begin = {};
    for (size_t i = 0; i < target->length; i++) {
        cells ending = advance(&now, own->forward, FORWARD, own->odds + target->symbols[i] * own->n_vectors,
                               begin, nullptr);
        if (!vec_has_bits((vec_bits)(ending > all_of((cell)best))))
            continue;
        for (size_t lane = 0; lane < N_LANES; lane++)
            best = ending[lane] > best ? ending[lane] : best;
        if (best >= most)
            return INT_MAX;
        begin = all_of((cell)(best + opening > 0 ? best + opening : 0));
    }
    return best + opening;
}

const mkv_filter_kernels TARGETED(mkv_profile_path) = {lay_out, score_best_path};
