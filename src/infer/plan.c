#include "infer/plan.h"

#include <math.h>
#include <string.h>

/* Piece lengths, in margins: the first wastes little and still fits the cache; under the second, lanes gain
 * nothing over one chain alone. */
constexpr int IDEAL_PIECE = 24;
constexpr int SHORTEST_PIECE = 3;

/* From these sizes on, a step of eight chains, or a dense matrix, outgrows the cache that it would best be
 * in. */
constexpr int LONG_BAND = 96;
constexpr int LARGE_MATRIX = 128;

/* A band this long mixes so slowly that its seams would fail. */
constexpr int SLOW_BAND = 32;

/* A batch costs as much as this many chains run alone: as a rule, and where reading the matrix is most of the
 * work. */
constexpr double BATCH_COST = 3;
constexpr double LARGE_BATCH_COST = 1.8;

constexpr double CHUNK_NANOSECONDS = 60e3;
constexpr double NANOSECONDS_PER_STATISTIC = 40;
constexpr double STATISTICS_BUDGET = 2e6;
constexpr double FEWEST_CHUNKS = 16;

/* Beyond this, pieces grow so that their seams take no more memory. */
constexpr int MOST_BATCHES = 2048;

/* A length that fills whole batches, or SIZE_MAX to cut nothing. */
static size_t choose_piece_length(size_t n_rows, size_t margin) {
    if (margin > n_rows / ((size_t)SHORTEST_PIECE * MKV_LANES))
        return SIZE_MAX;
    size_t n_batches = mkv_smaller(mkv_divide_up(n_rows, margin * IDEAL_PIECE * MKV_LANES), MOST_BATCHES);
    /* An even count shares out better, and costs little once the pieces are long. */
    n_batches += n_batches > 1 && n_batches % 2;
    return mkv_divide_up(n_rows, n_batches * MKV_LANES);
}

static size_t pieces_in(size_t length, size_t piece_length) {
    if (length <= piece_length)
        return length > 0;
    return (length + piece_length / 2) / piece_length;
}

/* The rows that only supply lags are no steps. */
static size_t steps_in(const mkv_data *data, size_t sequence, size_t n_lags) {
    return mkv_larger(mkv_data_length(data, sequence), n_lags) - n_lags;
}

static void cut(mkv_plan *plan, const mkv_data *data, size_t n_lags) {
    mkv_piece *piece = plan->pieces;
    plan->n_seams = 0;
    for (size_t sequence = 0, row = 0; sequence < mkv_data_n_sequences(data); sequence++) {
        size_t latest = row + mkv_data_length(data, sequence),
               earliest = row = latest - steps_in(data, sequence, n_lags);
        for (size_t left = pieces_in(latest - earliest, plan->piece_length); left > 0; left--) {
            size_t end = left == 1 ? latest : row + (latest - row) / left;
            *piece++ = (mkv_piece){sequence, row, end, earliest, latest, .seam = plan->n_seams};
            plan->n_seams += left > 1;
            row = end;
        }
    }
}

static size_t length_of(const mkv_piece *piece) {
    return piece->end - piece->begin;
}

constexpr int CLASSES_PER_OCTAVE = 32;
constexpr int N_CLASSES = 64 * CLASSES_PER_OCTAVE;

/* Lengths within about 3% share a class. Longer ones come first. */
static size_t class_of(const mkv_piece *piece) {
    unsigned shift = 58 - (unsigned)__builtin_clzll(length_of(piece) | CLASSES_PER_OCTAVE);
    return N_CLASSES - 1 - ((size_t)shift * CLASSES_PER_OCTAVE + (length_of(piece) >> shift));
}

/* A counting sort, so that a million short sequences cost no more than reading them. */
static void sort_by_length(mkv_plan *plan) {
    bool is_sorted = true;
    for (size_t p = 0; p < plan->n_pieces; p++) {
        plan->order[p] = p;
        is_sorted = is_sorted && (p == 0 || class_of(&plan->pieces[p - 1]) <= class_of(&plan->pieces[p]));
    }
    if (is_sorted)
        return;
    size_t next[N_CLASSES + 1] = {};
    for (size_t p = 0; p < plan->n_pieces; p++)
        next[class_of(&plan->pieces[p]) + 1]++;
    for (size_t c = 0; c < N_CLASSES; c++)
        next[c + 1] += next[c];
    for (size_t p = 0; p < plan->n_pieces; p++)
        plan->order[next[class_of(&plan->pieces[p])]++] = p;
}

/* Durations run only alone. So does a long band that never forgets: it needs wide arithmetic, which is
 * quicker across its states. */
static double chains_worth_a_batch(const mkv_model *model, mkv_plan_needs needs) {
    const mkv_transitions *transitions = &model->transitions;
    bool is_long_band =
        transitions->links.band.is_narrow && model->n_states >= LONG_BAND && !transitions->is_irreducible;
    if (model->durations || (is_long_band && !needs.is_viterbi))
        return INFINITY;
    bool is_large = transitions->is_dense && model->n_states >= LARGE_MATRIX;
    return is_large && !needs.is_viterbi && needs.n_statistics == 0 ? LARGE_BATCH_COST : BATCH_COST;
}

static bool may_be_cut(const mkv_model *model) {
    const mkv_transitions *transitions = &model->transitions;
    return transitions->is_irreducible && !model->durations &&
           !(transitions->links.band.is_narrow && model->n_states >= SLOW_BAND);
}

/* A full batch from `first` on, or that piece alone if it would leave the lanes too empty. */
static size_t batch_size(const mkv_plan *plan, size_t first, double least_chains) {
    size_t count = mkv_smaller(MKV_LANES, plan->n_pieces - first), steps = 0, longest = 0;
    for (size_t i = first; i < first + count; i++) {
        steps += length_of(&plan->pieces[plan->order[i]]);
        longest = mkv_larger(longest, length_of(&plan->pieces[plan->order[i]]));
    }
    return (double)steps >= least_chains * (double)longest ? count : 1;
}

static void group(mkv_plan *plan, double least_chains, double steps_per_chunk) {
    size_t steps = 0;
    plan->n_batches = plan->n_chunks = 0;
    for (size_t next = 0; next < plan->n_pieces;) {
        if (plan->n_chunks == 0 || (double)steps >= steps_per_chunk) {
            plan->chunk_start[plan->n_chunks++] = plan->n_batches;
            steps = 0;
        }
        plan->batch_start[plan->n_batches++] = next;
        for (size_t end = next + batch_size(plan, next, least_chains); next < end; next++) {
            plan->pieces[plan->order[next]].chunk = plan->n_chunks - 1;
            steps += length_of(&plan->pieces[plan->order[next]]);
        }
    }
    plan->batch_start[plan->n_batches] = plan->n_pieces;
    plan->chunk_start[plan->n_chunks] = plan->n_batches;
}

/* A large model still gets some chunks for the threads, though not gigabytes of them. */
static double share_of_budget(size_t n_statistics) {
    double size = (double)n_statistics;
    return fmax(fmin(size / STATISTICS_BUDGET, 1 / FEWEST_CHUNKS),
                size / (FEWEST_CHUNKS * STATISTICS_BUDGET));
}

bool mkv_plan_make(mkv_plan *plan, const mkv_model *model, const mkv_data *data, mkv_plan_needs needs) {
    plan->piece_length = may_be_cut(model) ? choose_piece_length(data->n_rows, needs.margin) : SIZE_MAX;
    plan->n_pieces = 0;
    for (size_t sequence = 0; sequence < mkv_data_n_sequences(data); sequence++)
        plan->n_pieces += pieces_in(steps_in(data, sequence, model->n_lags), plan->piece_length);
    plan->pieces = mkv_scratch_reserve(&plan->piece_memory, plan->n_pieces, sizeof(mkv_piece));
    plan->order = mkv_scratch_reserve(&plan->index_memory, plan->n_pieces + 1, 3 * sizeof(size_t));
    if (!plan->pieces || !plan->order)
        return false;
    plan->batch_start = plan->order + plan->n_pieces + 1;
    plan->chunk_start = plan->batch_start + plan->n_pieces + 1;

    cut(plan, data, model->n_lags);
    sort_by_length(plan);
    /* A chunk must be worth handing out, and worth the time and memory of its own statistics. */
    double worthwhile =
        (CHUNK_NANOSECONDS + NANOSECONDS_PER_STATISTIC * (double)needs.n_statistics) / model->cost;
    double affordable = (double)data->n_rows * share_of_budget(needs.n_statistics);
    group(plan, chains_worth_a_batch(model, needs), fmax(worthwhile, affordable));
    return true;
}

void mkv_plan_free(mkv_plan *plan) {
    mkv_scratch_free(&plan->piece_memory);
    mkv_scratch_free(&plan->index_memory);
}
