/* What a forward pass keeps for the way back: the trellis, or Viterbi's trail.
 *
 * If that would pass the budget, only a window of it is kept, and the front is saved wherever a window
 * begins. The way back then runs each window forward again, over the very same tiles, so no result changes by
 * a bit. */
#include "infer/pass.h"

#include <math.h>
#include <string.h>

/* A window that stays in the cache repays much of the cost of running it twice. */
constexpr double BEST_WINDOW_BYTES = 1e6;

static size_t doubles_per_step(const mkv_pass *pass) {
    const mkv_model *model = pass->feed.model;
    if (pass->job->goal == MKV_GOAL_DECODE)
        return pass->viterbi->words_per_step(model->n_states) * pass->batch.width;
    return (size_t)(model->durations ? 2 + MKV_STAY_NOTES : 2) * model->n_states * pass->batch.width;
}

/* Windows and their checkpoints take least memory together when they take as much as each other. */
static size_t choose_window(const mkv_pass *pass) {
    double n_steps = (double)pass->batch.n_steps, step = (double)(doubles_per_step(pass) * sizeof(double));
    if (n_steps * step <= (double)pass->memory)
        return pass->batch.n_steps;
    double front = (double)(mkv_front_size(pass->feed.model, pass->batch.width) * sizeof(double));
    double wanted = fmax(fmin((double)pass->memory, BEST_WINDOW_BYTES) / step, sqrt(n_steps * front / step));
    return mkv_smaller(mkv_larger((size_t)wanted, 2 * pass->batch.tile_steps), pass->batch.n_steps);
}

static void choose_viterbi(mkv_pass *pass) {
    const mkv_transitions *transitions = &pass->feed.model->transitions;
    const mkv_recursions *recursions = pass->batch.recursions;
    bool keeps_scores = transitions->is_dense && !pass->feed.model->effects && recursions->by_scores &&
                        transitions->n_states >= (pass->batch.width == 1 ? 5 : 7);
    pass->viterbi = keeps_scores ? recursions->by_scores : recursions->by_pointers;
}

/* The step before the first holds no mass, and the last tile may overhang. */
static void lay_out_trellis(mkv_pass *pass, double *memory, size_t n_steps) {
    size_t step = pass->feed.model->n_states * pass->batch.width;
    pass->kept_beliefs = (double *)memset(memory, 0, step * sizeof(double)) + step;
    pass->kept_densities = (double *)memset(memory + n_steps * step, 0, step * sizeof(double)) + step;
    if (pass->feed.model->durations)
        pass->kept_notes =
            (double *)memset(memory + 2 * n_steps * step, 0, MKV_STAY_NOTES * step * sizeof(double)) +
            MKV_STAY_NOTES * step;
}

/* A window that is run again reaches up to two tiles into the next, for the tiles of the way back lie
 * otherwise. */
bool mkv_kept_reserve(mkv_pass *pass) {
    mkv_windows *windows = &pass->windows;
    if (pass->job->goal == MKV_GOAL_DECODE)
        choose_viterbi(pass);
    windows->length = choose_window(pass);
    bool is_whole = windows->length == pass->batch.n_steps;
    size_t n_steps = 1 + windows->length + MKV_LANES + (is_whole ? 0 : 2 * pass->batch.tile_steps);
    double *memory =
        mkv_scratch_reserve(&pass->trellis, mkv_times(n_steps, doubles_per_step(pass)), sizeof(double));
    if (!memory)
        return false;
    if (pass->job->goal == MKV_GOAL_DECODE)
        pass->trail = memset(memory, 0, doubles_per_step(pass) * sizeof(double));
    else
        lay_out_trellis(pass, memory, n_steps);
    windows->fronts = nullptr;
    if (is_whole)
        return true;
    size_t most = 2 + pass->batch.n_steps / (windows->length - pass->batch.tile_steps);
    windows->front_size = mkv_front_size(pass->feed.model, pass->batch.width);
    bool has_digests = pass->job->goal == MKV_GOAL_DECODE && pass->batch.width == 1 &&
                       !pass->feed.model->durations && pass->viterbi == pass->batch.recursions->by_pointers;
    windows->fronts = mkv_scratch_reserve(
        &windows->memory, most,
        (windows->front_size + 1 + (has_digests ? 2 * doubles_per_step(pass) : 0)) * sizeof(double));
    if (!windows->fronts)
        return false;
    windows->first_steps = (size_t *)(windows->fronts + most * windows->front_size);
    windows->digests = has_digests ? (uint64_t *)(windows->first_steps + most) : nullptr;
    return true;
}

static void digest_window(mkv_pass *pass, size_t n_steps) {
    size_t n_words = doubles_per_step(pass);
    uint64_t *all = pass->windows.digests + 2 * n_words * pass->windows.n_digested++, *any = all + n_words;
    for (size_t word = 0; word < n_words; word++) {
        all[word] = UINT64_MAX;
        any[word] = 0;
        for (size_t t = 1; t <= n_steps; t++) {
            all[word] &= pass->trail[t * n_words + word];
            any[word] |= pass->trail[t * n_words + word];
        }
    }
}

/* A long left-to-right path spends most windows in one state. If that state points to itself at every step up
 * to `end`, a digest serves as each step's pointers, and the window need not be run again. */
static bool recall_from_digest(mkv_pass *pass, size_t end, size_t state) {
    const mkv_windows *windows = &pass->windows;
    size_t n_words = doubles_per_step(pass), first = windows->count - 1, last = first, unused;
    while (last < windows->n_digested && windows->first_steps[last + 1] < end)
        last++;
    if (last >= windows->n_digested)
        return false;
    for (size_t row = 2 * first; row <= 2 * last + 1; row++) {
        size_t source = state;
        pass->viterbi->trace(&pass->feed.model->transitions.links, &pass->front,
                             windows->digests + row * n_words, 1, &source, (size_t *[]){&unused});
        if (source != state)
            return false;
    }
    for (size_t cell = n_words; cell < (end - windows->first_kept + 1) * n_words; cell += n_words)
        for (size_t word = 0; word < n_words; word++)
            pass->trail[cell + word] = windows->digests[2 * first * n_words + word];
    return true;
}

void mkv_kept_make_room(mkv_pass *pass, mkv_steps span) {
    mkv_windows *windows = &pass->windows;
    if (span.begin == 0)
        windows->count = windows->first_kept = windows->n_digested = 0;
    if (!windows->fronts || (span.begin > 0 && span.end - windows->first_kept <= windows->length))
        return;
    if (windows->digests && span.begin > 0)
        digest_window(pass, span.begin - windows->first_kept);
    windows->first_steps[windows->count] = windows->first_kept = span.begin;
    mkv_front_save(pass, windows->fronts + windows->count++ * windows->front_size);
}

void mkv_kept_recall(mkv_pass *pass, mkv_steps wanted, size_t state) {
    mkv_windows *windows = &pass->windows;
    if (windows->first_kept == 0 || wanted.begin > windows->first_kept)
        return;
    while (windows->count > 1 && windows->first_steps[windows->count - 1] >= wanted.begin)
        windows->count--;
    windows->first_kept = windows->first_steps[windows->count - 1];
    if (recall_from_digest(pass, wanted.end, state))
        return;
    mkv_front_save(pass, pass->aside);
    mkv_front_restore(pass, windows->fronts + (windows->count - 1) * windows->front_size);
    for (mkv_steps span = {.end = windows->first_kept}; span.end < wanted.end;) {
        span = mkv_steps_after(&pass->batch, span.end);
        mkv_feed_load(&pass->feed, &pass->batch, span);
        mkv_pass_advance(pass, span);
    }
    mkv_front_restore(pass, pass->aside);
}
