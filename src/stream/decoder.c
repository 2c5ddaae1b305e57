/* The best path goes on from one of the nodes that are alive at the last step. Where all their paths have
 * merged, everything earlier is settled.
 *
 * After each run, the paths are followed back only to where they were last looked at. `origins` then tells
 * whether they merge further back, so a model whose paths never do still costs the same at every step. */
#include "stream/decoder.h"

#include <string.h>

constexpr int FIRST_CAPACITY = 256;

bool mkv_decoder_begin(mkv_decoder *decoder, const mkv_model *model, const mkv_data *rows,
                       const mkv_stream_options *options) {
    if (!mkv_cursor_begin(&decoder->cursor, model, rows, true))
        return false;
    decoder->longest_delay = options->limits_delay ? options->longest_delay : SIZE_MAX;
    decoder->n_words = decoder->cursor.pass->viterbi->words_per_step(model->n_states);
    decoder->n_ages = model->durations ? model->durations->longest_stay + 1 : 1;
    decoder->n_nodes = model->n_states * decoder->n_ages;
    size_t **lists[] = {&decoder->origins, &decoder->survivors, &decoder->survivor_of, &decoder->merged_into,
                        &decoder->place_of};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        *lists[i] = mkv_arena_zeros(&decoder->arena, decoder->n_nodes, sizeof(size_t));
    return !decoder->arena.failed && mkv_decoder_reserve(decoder, FIRST_CAPACITY);
}

void mkv_decoder_free(mkv_decoder *decoder) {
    mkv_pass_free(decoder->cursor.pass);
    mkv_arena_free(&decoder->path_memory);
    mkv_arena_free(&decoder->arena);
}

/* What is in hand moves to the front, or to larger arrays if it would still fill over half. */
bool mkv_decoder_reserve(mkv_decoder *decoder, size_t count) {
    size_t n_in_hand = decoder->in_hand.n_settled + decoder->in_hand.n_pending,
           needed = n_in_hand + count + 1;
    if (decoder->first + needed <= decoder->capacity)
        return true;
    mkv_arena larger = {};
    bool grows = 2 * needed > decoder->capacity;
    size_t *states = grows ? mkv_arena_take(&larger, 2 * needed, sizeof *states) : decoder->states;
    uint64_t *trail =
        grows ? mkv_arena_zeros(&larger, 2 * needed, decoder->n_words * sizeof *trail) : decoder->trail;
    if (larger.failed) {
        mkv_arena_free(&larger);
        return false;
    }
    if (decoder->capacity > 0) {
        memmove(states, decoder->states + decoder->first, decoder->in_hand.n_settled * sizeof *states);
        memmove(trail + decoder->in_hand.n_settled * decoder->n_words, mkv_decoder_trail(decoder, 0),
                (decoder->in_hand.n_pending + 1) * decoder->n_words * sizeof *trail);
    }
    if (grows) {
        mkv_arena_free(&decoder->path_memory);
        decoder->path_memory = larger;
        decoder->capacity = 2 * needed;
    }
    decoder->states = states;
    decoder->trail = trail;
    decoder->first = 0;
    return true;
}

/* Follows a path from its node at pending step `end` - 1 over `count` steps, whose states go to `path`. An
 * age of SIZE_MAX is the best of a stay that goes on. Returns its node at the step before them. */
static size_t follow(const mkv_decoder *decoder, size_t state, size_t age, size_t end, size_t count,
                     size_t *path) {
    mkv_pass *pass = decoder->cursor.pass;
    pass->front.stay_left = age;
    pass->viterbi->trace(&pass->feed.model->transitions.links, &pass->front,
                         mkv_decoder_trail(decoder, end - count), count, &state, &path);
    return state * decoder->n_ages +
           (decoder->n_ages > 1 ? mkv_smaller(pass->front.stay_left, decoder->n_ages - 1) : 0);
}

/* Any age is taken to be alive, which can only delay a merge. survivor_of[node] is its place among the
 * survivors. */
static size_t list_survivors(mkv_decoder *decoder) {
    const double *scores = decoder->cursor.pass->front.belief;
    size_t count = 0;
    for (size_t node = 0; node < decoder->n_nodes; node++) {
        bool is_alive = scores[node / decoder->n_ages] > -INFINITY;
        decoder->survivor_of[node] = is_alive ? count : MKV_NOWHERE;
        decoder->merged_into[count] = count;
        decoder->survivors[count] = node;
        count += is_alive;
    }
    return count;
}

/* Moves the survivors that are still apart from `step` to the one before, and returns how many then are. */
static size_t step_back(mkv_decoder *decoder, size_t n_listed, size_t step) {
    size_t n_apart = 0, unused;
    for (size_t i = 0; i < n_listed; i++) {
        if (decoder->merged_into[i] != i)
            continue;
        size_t node = decoder->survivors[i];
        node = decoder->survivors[i] =
            follow(decoder, node / decoder->n_ages, node % decoder->n_ages, step + 1, 1, &unused);
        size_t other = decoder->place_of[node];
        bool has_met = other < i && decoder->merged_into[other] == other && decoder->survivors[other] == node;
        decoder->merged_into[i] = decoder->place_of[node] = has_met ? other : i;
        n_apart += !has_met;
    }
    return n_apart;
}

/* Takes survivors[i] for the origin of survivor i. Each merged into an earlier one. */
static void note_origins(mkv_decoder *decoder, size_t n_listed) {
    for (size_t i = 0; i < n_listed; i++)
        decoder->survivors[i] = decoder->survivors[decoder->merged_into[i]];
    for (size_t node = 0; node < decoder->n_nodes; node++)
        decoder->origins[node] = decoder->survivor_of[node] == MKV_NOWHERE
                                     ? MKV_NOWHERE
                                     : decoder->survivors[decoder->survivor_of[node]];
}

/* Settles `count` steps by the path from a node at pending step `end` - 1. */
static void settle(mkv_decoder *decoder, size_t state, size_t age, size_t end, size_t count) {
    follow(decoder, state, age, end, end, decoder->states + decoder->first + decoder->in_hand.n_settled);
    decoder->in_hand.n_settled += count;
    decoder->in_hand.n_pending -= count;
}

/* At the step that was last looked at, do all the survivors have one origin? If not, their origins
 * are noted. */
static bool merge_earlier(mkv_decoder *decoder, size_t n_listed) {
    size_t origin = decoder->origins[*decoder->survivors];
    bool is_shared = true;
    for (size_t i = 0; i < n_listed; i++)
        is_shared &= decoder->merged_into[i] != i ||
                     (decoder->origins[decoder->survivors[i]] == origin && origin != MKV_NOWHERE);
    for (size_t i = 0; !is_shared && i < n_listed; i++)
        if (decoder->merged_into[i] == i)
            decoder->survivors[i] = decoder->origins[decoder->survivors[i]];
    return is_shared;
}

/* `n_known` pending steps have been looked at before. Returns how many steps it settled. */
static size_t settle_merged(mkv_decoder *decoder, size_t n_known) {
    size_t n_listed = list_survivors(decoder), n_apart = n_listed, step = decoder->in_hand.n_pending - 1;
    for (; n_apart > 1 && step > 0; step--) {
        if (step + 1 == n_known && !merge_earlier(decoder, n_listed))
            break;
        n_apart = step_back(decoder, n_listed, step);
    }
    if (n_apart > 1) {
        note_origins(decoder, n_listed);
        return 0;
    }
    settle(decoder, *decoder->survivors / decoder->n_ages, *decoder->survivors % decoder->n_ages, step + 1,
           step + 1);
    return step + 1;
}

static void settle_by_best(mkv_decoder *decoder, size_t count, const mkv_emission *ends) {
    const mkv_pass *pass = decoder->cursor.pass;
    size_t best = 0;
    double top = -INFINITY;
    for (size_t k = 0; k < pass->feed.model->n_states; k++) {
        double score = pass->front.belief[k] + (ends ? log(ends->parameters[k]) : 0);
        best = score > top ? k : best;
        top = fmax(top, score);
    }
    settle(decoder, best, SIZE_MAX, decoder->in_hand.n_pending, count);
}

void mkv_decoder_run(mkv_decoder *decoder, size_t first_row, size_t count) {
    mkv_pass *pass = decoder->cursor.pass;
    size_t n_known = decoder->in_hand.n_pending;
    pass->trail = mkv_decoder_trail(decoder, n_known);
    pass->windows.first_kept = first_row;
    mkv_cursor_run(&decoder->cursor, first_row, count, nullptr);
    decoder->in_hand.n_pending += count;
    size_t n_settled = settle_merged(decoder, n_known), n_pending = decoder->in_hand.n_pending;
    if (n_pending > decoder->longest_delay)
        settle_by_best(decoder, n_pending - decoder->longest_delay, nullptr);
    /* The first pending step has moved, and the origins with it. */
    if (decoder->in_hand.n_pending > 0 && (n_settled > 0 || decoder->in_hand.n_pending < n_pending))
        settle_merged(decoder, 0);
}

void mkv_decoder_pass_over(mkv_decoder *decoder) {
    decoder->states[decoder->first + decoder->in_hand.n_settled++] = MKV_NOWHERE;
}

void mkv_decoder_end(mkv_decoder *decoder) {
    if (decoder->in_hand.n_pending > 0)
        settle_by_best(decoder, decoder->in_hand.n_pending, decoder->cursor.pass->feed.model->ends);
}

size_t mkv_decoder_take(mkv_decoder *decoder, size_t *states, size_t most) {
    size_t count = mkv_smaller(most, decoder->in_hand.n_settled);
    for (size_t i = 0; i < count; i++)
        states[i] = decoder->states[decoder->first + i];
    decoder->first += count;
    decoder->in_hand.n_settled -= count;
    return count;
}
