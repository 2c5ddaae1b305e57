#include "ties.h"

#include <math.h>

constexpr double LEAST_GAIN = 200; /* in log-likelihood */
constexpr double FEWEST_FRAMES = 80;
constexpr size_t N_NEIGHBOURS = MKV_MOST_PHONES + 1;

typedef struct {
    mkv_speech_model *model;
    size_t capacity;
    mkv_tally by_neighbour[N_NEIGHBOURS];
} growing;

typedef struct {
    mkv_tree_node question;
    double gain;
} fork_in_tree;

bool mkv_plant_trees(mkv_speech_model *model) {
    uint32_t n_roots = model->head.n_nodes = (uint32_t)model->lexicon.units.count * model->head.n_states;
    model->head.n_emissions = MKV_SILENCE_STATES + n_roots;
    model->nodes = calloc(n_roots, sizeof *model->nodes);
    for (uint32_t root = 0; model->nodes && root < n_roots; root++)
        model->nodes[root].emission = MKV_SILENCE_STATES + root;
    return model->nodes != nullptr;
}

static mkv_tally plus(const mkv_tally *a, const mkv_tally *b, double sign) {
    mkv_tally sum = {a->count + sign * b->count};
    for (size_t d = 0; d < MKV_N_FEATURES; d++) {
        sum.sums[d] = a->sums[d] + sign * b->sums[d];
        sum.squares[d] = a->squares[d] + sign * b->squares[d];
    }
    return sum;
}

/* Under one Gaussian, less a constant for each frame. */
static double log_likelihood(const mkv_tally *tally) {
    double volume = 1;
    for (size_t d = 0; d < MKV_N_FEATURES; d++) {
        double mean = tally->sums[d] / tally->count;
        volume *= fmax(tally->squares[d] / tally->count - mean * mean, 0.01);
    }
    return -tally->count / 2 * log(volume);
}

/* Too few frames on a side count against a parting, so that the search can pass through it. */
static double gain_of(const mkv_tally *all, const mkv_tally *yes) {
    mkv_tally no = plus(all, yes, -1);
    double smaller = fmin(yes->count, no.count);
    if (smaller < 10)
        return 0;
    double gain = log_likelihood(yes) + log_likelihood(&no) - log_likelihood(all);
    return smaller < FEWEST_FRAMES ? gain * 1e-9 : gain;
}

/* Moves one neighbour at a time to the other side, while that helps. Those that were never seen go with the
 * more frames. */
static fork_in_tree best_fork(growing *work, const mkv_context_tally **tallies, size_t count, uint32_t side) {
    mkv_tally all = {}, yes = {}, *by_neighbour = memset(work->by_neighbour, 0, sizeof work->by_neighbour);
    for (size_t i = 0; i < count; i++) {
        mkv_tally *own = &by_neighbour[tallies[i]->context.neighbours[side]];
        *own = plus(own, &tallies[i]->tally, 1);
        all = plus(&all, &tallies[i]->tally, 1);
    }
    fork_in_tree best = {{MKV_NONE, side}};
    for (uint32_t moved = 0; moved != MKV_NONE;) {
        mkv_tally before = yes;
        moved = MKV_NONE;
        for (uint32_t phone = 0; phone < N_NEIGHBOURS; phone++) {
            if (by_neighbour[phone].count == 0)
                continue;
            mkv_tally tried =
                plus(&before, &by_neighbour[phone], mkv_is_member(&best.question, phone) ? -1 : 1);
            double gain = gain_of(&all, &tried);
            if (gain > best.gain * (1 + 1e-6)) {
                best.gain = gain;
                yes = tried;
                moved = phone;
            }
        }
        if (moved != MKV_NONE)
            best.question.members[moved / 32] ^= 1U << moved % 32;
    }
    for (uint32_t phone = 0; 2 * yes.count > all.count && phone < N_NEIGHBOURS; phone++)
        best.question.members[phone / 32] |= (uint32_t)(by_neighbour[phone].count == 0) << phone % 32;
    return best;
}

static bool grow(growing *work, uint32_t node, const mkv_context_tally **tallies, size_t count) {
    mkv_speech_model *model = work->model;
    fork_in_tree before = best_fork(work, tallies, count, 0), after = best_fork(work, tallies, count, 1),
                 best = before.gain >= after.gain ? before : after;
    if (best.gain < LEAST_GAIN)
        return true;
    uint32_t no = best.question.no = model->head.n_nodes;
    if (!mkv_reserve(&model->nodes, &work->capacity, no + 2, sizeof *model->nodes))
        return false;
    model->nodes[model->head.n_nodes++] = model->nodes[node];
    model->nodes[model->head.n_nodes++] = (mkv_tree_node){model->head.n_emissions++};
    model->nodes[node] = best.question;
    size_t n_no = 0;
    for (size_t i = 0; i < count; i++)
        if (!mkv_is_member(&best.question, tallies[i]->context.neighbours[best.question.side])) {
            const mkv_context_tally *first = tallies[n_no];
            tallies[n_no++] = tallies[i];
            tallies[i] = first;
        }
    return grow(work, no, tallies, n_no) && grow(work, no + 1, tallies + n_no, count - n_no);
}

bool mkv_grow_trees(mkv_speech_model *model, const mkv_context_tally *tallies, size_t count) {
    growing *work = calloc(1, sizeof *work);
    const mkv_context_tally **chosen = calloc(count + 1, sizeof *chosen);
    bool has_room = work && chosen;
    if (has_room)
        work->model = model;
    for (uint32_t root = 0, n_roots = model->head.n_nodes; has_room && root < n_roots; root++) {
        size_t n_chosen = 0;
        for (size_t i = 0; i < count; i++)
            if (tallies[i].context.unit * model->head.n_states + tallies[i].context.state == root)
                chosen[n_chosen++] = &tallies[i];
        has_room = grow(work, root, chosen, n_chosen);
    }
    free(work);
    free(chosen);
    return has_room;
}
