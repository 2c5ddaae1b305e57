/* A profile as the kernels take it, and the calls on it. Each kernel's tables are laid out when it is first
 * needed, since most profiles meet most targets only in the first filter. */
#include "base/error.h"
#include "kernel/kernel.h"
#include "kernel/profile.h"

#include <float.h>
#include <limits.h>
#include <math.h>
#include <string.h>

/* No more is within the filters' range. */
constexpr double MOST_FILTERED_BITS = 40;

enum { SEGMENTS, BEST_PATH, SUMS, DOUBLE_SUMS, LONG_SUMS, N_LAYOUTS };

struct mkv_aligner {
    mkv_arena arena;
    const mkv_kernels *kernels;
    mkv_nodes profile;
    int segment_entry;
    void *tables[N_LAYOUTS];
    float *uses;
    mkv_scratch rows, cells, results;
};

static mkv_status check_profile(const mkv_profile *profile, mkv_error *error) {
    if (profile->n_nodes == 0 || profile->n_nodes > MKV_MOST_NODES || profile->n_symbols == 0 ||
        profile->n_symbols > UINT8_MAX + 1)
        return mkv_fail(error, MKV_BAD_MODEL, "a profile has 1 to %zu nodes, and 1 to 256 symbols",
                        MKV_MOST_NODES);
    for (size_t i = 0; i < profile->n_nodes * profile->n_symbols; i++)
        if (!(profile->odds[i] >= 0 && profile->odds[i] <= 256))
            return mkv_fail(error, MKV_BAD_MODEL, "node %zu: odds must be from 0 to 256",
                            i / profile->n_symbols + 1);
    for (size_t k = 0; k < profile->n_nodes; k++) {
        const float *moves = profile->moves + k * MKV_N_MOVES;
        bool is_valid = fabsf(moves[MKV_MM] + moves[MKV_MI] + moves[MKV_MD] - 1) < 0.01F &&
                        moves[MKV_IM] + moves[MKV_II] < 1.01F && moves[MKV_DM] + moves[MKV_DD] < 1.01F;
        for (size_t move = 0; move < MKV_N_MOVES; move++)
            is_valid &= moves[move] >= 0 && moves[move] <= 1;
        if (!is_valid)
            return mkv_fail(error, MKV_BAD_MODEL, "node %zu: the moves are not probabilities", k);
    }
    return MKV_OK;
}

double mkv_next_node_use(double use, const float *moves) {
    return fmax(use * ((double)moves[MKV_MM] + moves[MKV_MI]) + (1 - use) * moves[MKV_DM], 0);
}

/* Every stretch of nodes is as likely as the use of its first, in a pass through the whole profile. */
static void link_nodes(const mkv_profile *profile, mkv_node_weights *nodes) {
    size_t n_nodes = profile->n_nodes;
    double use = 1, all_uses = 0;
    for (size_t k = 0; k < n_nodes; k++) {
        const float *in = profile->moves + k * MKV_N_MOVES, *out = in + MKV_N_MOVES;
        use = mkv_next_node_use(use, in);
        all_uses += use * (double)(n_nodes - k);
        nodes[k] =
            k + 1 == n_nodes
                ? (mkv_node_weights){use}
                : (mkv_node_weights){use,         0,           out[MKV_MM], (double)out[MKV_MI] * out[MKV_IM],
                                     out[MKV_II], out[MKV_MD], out[MKV_DD], out[MKV_DM]};
    }
    double from_next_delete = 0;
    for (size_t k = n_nodes; k-- > 0;) {
        nodes[k].entry /= fmax(all_uses, DBL_MIN);
        nodes[k].exit = 1 + nodes[k].open * from_next_delete;
        from_next_delete = 1 + nodes[k].extend * from_next_delete;
    }
}

mkv_status mkv_aligner_new(const mkv_profile *profile, mkv_aligner **aligner, mkv_error *error) {
    *aligner = nullptr;
    const mkv_kernels *kernels = mkv_require_kernels(error);
    mkv_status status = kernels ? check_profile(profile, error) : MKV_BAD_ARGUMENT;
    if (status)
        return status;
    size_t n_nodes = profile->n_nodes;
    mkv_arena arena = {};
    mkv_aligner *made = mkv_arena_take(&arena, 1, sizeof *made);
    mkv_node_weights *nodes = mkv_arena_take(&arena, n_nodes, sizeof *nodes);
    float *odds = mkv_arena_take(&arena, n_nodes * profile->n_symbols, sizeof *odds),
          *uses = mkv_arena_take(&arena, n_nodes, sizeof *uses);
    if (arena.failed) {
        mkv_arena_free(&arena);
        return mkv_no_memory(error);
    }
    memcpy(odds, profile->odds, n_nodes * profile->n_symbols * sizeof *odds);
    link_nodes(profile, nodes);
    double n_stretches = (double)n_nodes * (double)(n_nodes + 1) / 2;
    *made = (mkv_aligner){arena,
                          kernels,
                          {n_nodes, profile->n_symbols, odds, nodes},
                          (int)lrint(-MKV_SEGMENT_UNITS * log2(n_stretches)),
                          .uses = uses};
    *aligner = made;
    return MKV_OK;
}

void mkv_aligner_free(mkv_aligner *aligner) {
    if (!aligner)
        return;
    mkv_scratch_free(&aligner->rows);
    mkv_scratch_free(&aligner->cells);
    mkv_scratch_free(&aligner->results);
    mkv_arena_free(&aligner->arena);
}

static mkv_status check_target(const mkv_aligner *aligner, const mkv_target *target, mkv_error *error) {
    if (target->length > MKV_LONGEST_TARGET || target->whole_length > MKV_LONGEST_TARGET ||
        (target->whole_length && target->whole_length < target->length))
        return mkv_fail(error, MKV_BAD_DATA,
                        "a target has at most %zu symbols, and no more than its whole has",
                        MKV_LONGEST_TARGET);
    uint8_t largest = 0;
    for (size_t i = 0; i < target->length; i++)
        largest = target->symbols[i] > largest ? target->symbols[i] : largest;
    return largest < aligner->profile.n_symbols
               ? MKV_OK
               : mkv_fail(error, MKV_BAD_DATA, "the profile has no symbol %d", largest);
}

static mkv_status make_ready(mkv_aligner *aligner, const mkv_target *target, int layout, mkv_striper *stripe,
                             mkv_error *error) {
    if (check_target(aligner, target, error))
        return MKV_BAD_DATA;
    aligner->arena.failed = false;
    if (!aligner->tables[layout] && !(aligner->tables[layout] = stripe(&aligner->profile, &aligner->arena)))
        return mkv_no_memory(error);
    return MKV_OK;
}

double mkv_background_bits(size_t length) {
    double n = (double)length;
    return length ? n * log2(n) - (n + 1) * log2(n + 1) : 0;
}

static size_t whole_length_of(const mkv_target *target) {
    return target->whole_length ? target->whole_length : target->length;
}

/* The symbols outside domains are expected to be as many as the whole target has. They are shared between the
 * two ends and, if domains may repeat, one stretch between them. */
static double chance_to_leave(const mkv_target *target, bool may_repeat) {
    double n_stretches = may_repeat ? 3 : 2;
    return n_stretches / ((double)whole_length_of(target) + n_stretches);
}

static mkv_status filter(mkv_aligner *aligner, const mkv_target *target, int layout, double enough,
                         double *score, mkv_error *error) {
    const mkv_filter_kernels *kernels =
        layout == SEGMENTS ? aligner->kernels->segments : aligner->kernels->profile_path;
    mkv_status status = make_ready(aligner, target, layout, kernels->stripe, error);
    *score = -INFINITY;
    if (status || target->length == 0)
        return status;
    int units = layout == SEGMENTS ? MKV_SEGMENT_UNITS : MKV_PATH_UNITS,
        leaving = (int)lrint(units * log2(chance_to_leave(target, true))),
        opening = leaving - units + (layout == SEGMENTS ? aligner->segment_entry : 0);
    double rest = (double)leaving / units - 3 * M_LOG2E - mkv_background_bits(whole_length_of(target));
    enough = enough < MOST_FILTERED_BITS ? enough > -MOST_FILTERED_BITS ? enough : -MOST_FILTERED_BITS
                                         : MOST_FILTERED_BITS;
    int found = kernels->score(aligner->tables[layout], target, opening, (int)((enough - rest) * units) + 1);
    *score = found == INT_MAX ? INFINITY : (double)found / units + rest;
    return MKV_OK;
}

mkv_status mkv_score_segments(mkv_aligner *aligner, const mkv_target *target, double enough, double *score,
                              mkv_error *error) {
    return filter(aligner, target, SEGMENTS, enough, score, error);
}

mkv_status mkv_score_best_path(mkv_aligner *aligner, const mkv_target *target, double enough, double *score,
                               mkv_error *error) {
    return filter(aligner, target, BEST_PATH, enough, score, error);
}

/* After a domain that may repeat, it is even odds that it does. */
static mkv_comparison comparison_of(mkv_aligner *aligner, const mkv_target *target, bool may_repeat) {
    double leave = chance_to_leave(target, may_repeat);
    return (mkv_comparison){target->symbols, target->length, may_repeat ? leave / 2 : leave,
                            1 - leave,       &aligner->rows, &aligner->cells};
}

static double score_of(const mkv_target *target, bool may_repeat, double bits) {
    return bits + log2(chance_to_leave(target, may_repeat)) - mkv_background_bits(whole_length_of(target));
}

mkv_status mkv_sum_alignments(mkv_aligner *aligner, const mkv_target *target, double least,
                              mkv_domain_ends *found, mkv_error *error) {
    const mkv_profile_sum_kernels *kernels = aligner->kernels->profile_sums;
    mkv_status status = make_ready(aligner, target, SUMS, kernels->stripe, error);
    *found = (mkv_domain_ends){-INFINITY};
    if (status || target->length == 0)
        return status;
    mkv_comparison job = comparison_of(aligner, target, true);
    float *begins = mkv_scratch_reserve(&aligner->results, target->length, 2 * sizeof *begins);
    uint64_t mode = mkv_flush_subnormals();
    double bits = -INFINITY;
    bool has_room = begins && kernels->forward(aligner->tables[SUMS], &job, &bits);
    found->score = score_of(target, true, bits);
    if (has_room && isfinite(bits) && found->score >= least) {
        kernels->find_ends(aligner->tables[SUMS], &job, begins, begins + target->length);
        *found = (mkv_domain_ends){found->score, begins, begins + target->length};
    }
    mkv_restore_subnormals(mode);
    return has_room ? MKV_OK : mkv_no_memory(error);
}

mkv_status mkv_align_domain(mkv_aligner *aligner, const mkv_target *target, mkv_alignment *found,
                            mkv_error *error) {
    if (check_target(aligner, target, error))
        return MKV_BAD_DATA;
    const mkv_profile_sum_kernels *tiers[] = {aligner->kernels->profile_sums, &mkv_profile_sums_double,
                                              &mkv_profile_sums_long};
    mkv_comparison job = comparison_of(aligner, target, false);
    mkv_run *runs = mkv_scratch_reserve(&aligner->results, target->length + 1, sizeof *runs + sizeof(float));
    if (!runs)
        return mkv_no_memory(error);
    mkv_best_domain best = {-INFINITY, .runs = runs, .confidence = (float *)(runs + target->length),
                            .uses = memset(aligner->uses, 0, aligner->profile.n_nodes * sizeof(float))};
    memset(best.confidence, 0, target->length * sizeof(float));
    for (int layout = SUMS; target->length > 0 && !best.is_exact; layout++) {
        if (layout == N_LAYOUTS)
            return mkv_fail(error, MKV_BAD_DATA,
                            "a target has two domains that are too strong to choose between");
        const mkv_profile_sum_kernels *kernels = tiers[layout - SUMS];
        mkv_status status = make_ready(aligner, target, layout, kernels->stripe, error);
        if (status)
            return status;
        uint64_t mode = mkv_flush_subnormals();
        bool has_room = kernels->align(aligner->tables[layout], &job, &best);
        mkv_restore_subnormals(mode);
        if (!has_room)
            return mkv_no_memory(error);
    }
    *found =
        (mkv_alignment){score_of(target, false, best.bits), best.n_runs, runs, best.confidence, best.uses};
    return MKV_OK;
}

mkv_status mkv_draw_alignments(mkv_aligner *aligner, const mkv_target *target,
                               const mkv_alignment_draws *draws, mkv_error *error) {
    const mkv_profile_sum_kernels *kernels = aligner->kernels->profile_sums;
    mkv_status status = make_ready(aligner, target, SUMS, kernels->stripe, error);
    if (status || target->length == 0)
        return status;
    mkv_comparison job = comparison_of(aligner, target, true);
    mkv_run *runs = mkv_scratch_reserve(&aligner->results, target->length, sizeof *runs);
    uint64_t mode = mkv_flush_subnormals();
    bool is_kept = runs && kernels->keep_forward(aligner->tables[SUMS], &job);
    mkv_restore_subnormals(mode);
    if (!is_kept)
        return mkv_no_memory(error);
    return kernels->draw(aligner->tables[SUMS], &job, draws, runs) ? MKV_OK : mkv_cancelled(error);
}
