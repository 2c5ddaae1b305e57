/* Each scheme says where every particle's run of offspring begins. A running maximum then fills the runs in,
 * with no branch that depends on a weight. */
#include "statespace/particle/resample.h"

#include "base/error.h"
#include "base/memory.h"

#include <math.h>
#include <string.h>

/* One draw in each of `count` equal strata, at offsets[stratum * stride] within it. */
static void mark_strata(mkv_weights from, const double *offsets, size_t stride, uint32_t *ancestors) {
    double scale = (double)from.count / from.total, sum = 0;
    for (size_t i = 0, begin = 0; i < from.count; i++) {
        ancestors[begin] = (uint32_t)i;
        double reach = (sum += from.weights[i]) * scale;
        size_t whole = mkv_smaller((size_t)(int64_t)reach, from.count - 1);
        begin = whole + (offsets[whole * stride] < reach - (double)(int64_t)whole);
    }
}

/* Whole offspring are certain. The rest are independent draws, which come in order as the arrivals of a
 * Poisson process. */
static void mark_residuals(mkv_weights from, mkv_random *random, double *arrivals, uint32_t *ancestors) {
    double scale = (double)from.count / from.total, time = 0, sum = 0;
    size_t n_left = from.count;
    for (size_t i = 0; i < from.count; i++)
        n_left -= mkv_smaller(n_left, (size_t)(int64_t)(from.weights[i] * scale));
    for (size_t k = 0; k <= n_left; k++)
        arrivals[k] = time -= log(mkv_random_uniform(random));
    double pace = n_left ? time / (double)n_left : 0;
    for (size_t i = 0, n_whole = 0, n_drawn = 0; i < from.count; i++) {
        ancestors[mkv_smaller(n_whole + n_drawn, from.count)] = (uint32_t)i;
        int64_t whole = (int64_t)(from.weights[i] * scale);
        n_whole += (size_t)whole;
        sum += from.weights[i] * scale - (double)whole;
        while (n_drawn < n_left && arrivals[n_drawn] < sum * pace)
            n_drawn++;
    }
}

/* A particle with no offspring is written over by the next. The last with any weight takes what rounding
 * leaves. */
void mkv_draw_ancestors(mkv_resampling scheme, mkv_weights from, mkv_random *random, double *scratch,
                        uint32_t *ancestors) {
    memset(ancestors, 0, (from.count + 1) * sizeof *ancestors);
    if (scheme == MKV_RESIDUAL) {
        mark_residuals(from, random, scratch, ancestors);
    } else {
        for (size_t k = 0; k < (scheme == MKV_STRATIFIED ? from.count : 1); k++)
            scratch[k] = mkv_random_uniform(random);
        mark_strata(from, scratch, scheme == MKV_STRATIFIED, ancestors);
    }
    uint32_t last = (uint32_t)from.count - 1, latest = 0;
    while (last > 0 && from.weights[last] == 0)
        last--;
    for (size_t k = 0; k < from.count; k++) {
        latest = ancestors[k] > latest ? ancestors[k] : latest;
        ancestors[k] = latest < last ? latest : last;
    }
}

mkv_status mkv_resample(mkv_resampling scheme, const double *weights, size_t count, uint64_t seed,
                        uint32_t *ancestors, mkv_error *error) {
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += weights[i] >= 0 ? weights[i] : NAN;
    if ((unsigned)scheme > MKV_RESIDUAL || count > MKV_MAX_PARTICLES || !(total > 1e-290 && isfinite(total)))
        return mkv_fail(
            error, MKV_BAD_ARGUMENT,
            "resampling takes a known scheme, and up to 100,000,000 weights that are finite, 0 or more, "
            "and not all 0");
    mkv_arena arena = {};
    double *scratch = mkv_arena_doubles(&arena, count + 1);
    uint32_t *drawn = mkv_arena_take(&arena, count + 1, sizeof *drawn);
    mkv_random random = mkv_random_stream(seed, 0);
    mkv_status status = arena.failed ? mkv_no_memory(error) : MKV_OK;
    if (!status) {
        mkv_draw_ancestors(scheme, (mkv_weights){weights, count, total}, &random, scratch, drawn);
        memcpy(ancestors, drawn, count * sizeof *drawn);
    }
    mkv_arena_free(&arena);
    return status;
}
