/* From an alignment to a profile: weigh the sequences, choose the nodes, count, and add the priors. */
#include "seed.h"

#include <math.h>

/* Counts are scaled down until the profile has no more than this much information. Less finds remoter
 * relatives. A short profile needs more at each node, to stand out from chance at all. */
constexpr double BITS_PER_NODE = 0.59;
constexpr double LEAST_BITS = 45;

typedef struct {
    size_t first, end; /* the columns that it tells of: all, unless it is a fragment */
    double weight;
} member;

typedef struct {
    size_t symbols[MKV_N_AMINO], n_kinds;
    double residues, all; /* weights */
    bool is_node;
} column;

typedef struct {
    double emissions[MKV_N_AMINO], moves[MKV_N_MOVES];
} node_counts;

/* A sequence at a node: its residue or a gap, and what is inserted after that. */
typedef struct {
    uint8_t code, first_inserted, last_inserted;
    size_t n_inserted;
} visit;

typedef struct {
    const mkv_seed *seed;
    const mkv_build_options *options;
    member *members;
    column *columns;
    node_counts *counts; /* [1 + n_nodes], as are the visits */
    visit *visits;
} building;

static bool is_residue(uint8_t code) {
    return code < MKV_STOP;
}

/* One that spans under half the columns is a fragment, whose ends are missing and not deleted. */
static member member_of(const mkv_residues *row) {
    size_t first = 0, end = row->length;
    while (first < end && !is_residue(row->codes[first]))
        first++;
    while (end > first && !is_residue(row->codes[end - 1]))
        end--;
    return 2 * (end - first) < row->length ? (member){first, end, 1} : (member){0, row->length, 1};
}

static size_t choose_nodes(const building *work) {
    const mkv_seed *seed = work->seed;
    for (size_t c = 0; c < seed->n_columns; c++)
        work->columns[c].residues = work->columns[c].all = 0;
    for (size_t i = 0; i < seed->n_rows; i++)
        for (size_t c = work->members[i].first; c < work->members[i].end; c++) {
            work->columns[c].residues += is_residue(seed->rows[i].codes[c]) * work->members[i].weight;
            work->columns[c].all += work->members[i].weight;
        }
    size_t n_nodes = 0;
    for (size_t c = 0; c < seed->n_columns; c++) {
        column *own = &work->columns[c];
        n_nodes += own->is_node =
            work->options->is_by_hand
                ? !strchr("-._~", seed->marks[MKV_REFERENCE].letters[c])
                : own->residues > 0 && own->residues >= work->options->residue_share * own->all * (1 - 1e-9);
    }
    return n_nodes;
}

/* NOLINTBEGIN(clang-analyzer-security.ArrayBound): it cannot tell that n_nodes columns are nodes. */

/* Henikoff and Henikoff (1994): each column shares its weight equally among its kinds of residue, and each
 * kind among its sequences. A sequence has its mean share, over the columns that look like nodes. */
static void weigh_members(const building *work) {
    const mkv_seed *seed = work->seed;
    for (const mkv_residues *row = seed->rows; row < seed->rows + seed->n_rows; row++)
        for (size_t c = 0; c < seed->n_columns; c++)
            if (row->codes[c] < MKV_N_AMINO)
                work->columns[c].n_kinds += work->columns[c].symbols[row->codes[c]]++ == 0;
    double all = 0;
    for (size_t i = 0; i < seed->n_rows; i++) {
        double sum = 0, count = 0;
        for (size_t c = 0; c < seed->n_columns; c++) {
            const column *own = &work->columns[c];
            if (own->is_node && seed->rows[i].codes[c] < MKV_N_AMINO) {
                sum += 1 / (double)(own->n_kinds * own->symbols[seed->rows[i].codes[c]]);
                count++;
            }
        }
        all += work->members[i].weight = sum / fmax(count, 1);
    }
    for (size_t i = 0; i < seed->n_rows; i++)
        work->members[i].weight = all > 0 ? work->members[i].weight * (double)seed->n_rows / all : 1;
}

/* A profile has no move between insert and delete states, so an insert next to a gap gives a residue to fill
 * it. */
static void trace(const building *work, const mkv_residues *row, size_t n_nodes) {
    visit *at = work->visits;
    *at = (visit){};
    for (size_t c = 0; c < row->length; c++) {
        uint8_t code = row->codes[c];
        if (work->columns[c].is_node) {
            *++at = (visit){is_residue(code) ? code : MKV_GAP};
        } else if (is_residue(code)) {
            at->first_inserted = at->n_inserted++ ? at->first_inserted : code;
            at->last_inserted = code;
        }
    }
    for (at = work->visits; at <= work->visits + n_nodes; at++) {
        if (at->code == MKV_GAP && at->n_inserted > 0) {
            at->code = at->first_inserted;
            at->n_inserted--;
        }
        if (at < work->visits + n_nodes && at[1].code == MKV_GAP && at->n_inserted > 0) {
            at[1].code = at->last_inserted;
            at->n_inserted--;
        }
    }
}

static void count_move(double *counts, const visit *from, bool is_to_gap, double weight) {
    if (from->code == MKV_GAP) {
        counts[is_to_gap ? MKV_DD : MKV_DM] += weight;
    } else if (from->n_inserted == 0) {
        counts[is_to_gap ? MKV_MD : MKV_MM] += weight;
    } else {
        counts[MKV_MI] += weight;
        counts[MKV_II] += weight * (double)(from->n_inserted - 1);
        counts[MKV_IM] += weight;
    }
}

static void count_member(const building *work, size_t i, size_t n_nodes) {
    const member *own = &work->members[i];
    const visit *visits = work->visits;
    trace(work, &work->seed->rows[i], n_nodes);
    size_t first = 0, end = n_nodes + 1;
    if (own->end - own->first < work->seed->n_columns) {
        for (first = 1; first < n_nodes && visits[first].code == MKV_GAP;)
            first++;
        for (end = n_nodes; end > first && visits[end].code == MKV_GAP;)
            end--;
    }
    for (size_t k = 0; k <= n_nodes; k++) {
        if (k > 0 && visits[k].code != MKV_GAP)
            mkv_count_residue(work->counts[k].emissions, visits[k].code, own->weight);
        if (k >= first && k < end)
            count_move(work->counts[k].moves, &visits[k], k < n_nodes && visits[k + 1].code == MKV_GAP,
                       own->weight);
    }
}

/* NOLINTEND(clang-analyzer-security.ArrayBound) */

/* Returns the bits at each node. A masked node has the background's emissions. */
static double estimate(const building *work, mkv_hmm *hmm, double effective_count) {
    double scale = (hmm->effective_count = effective_count) / (double)hmm->n_sequences;
    for (size_t k = 0; k <= hmm->n_nodes; k++)
        mkv_estimate_moves(work->counts[k].moves, scale, k > 0, k < hmm->n_nodes, hmm->moves[k]);
    for (size_t k = 0; k < hmm->n_nodes; k++) {
        mkv_match_state *match = &hmm->matches[k];
        mkv_estimate_emissions(work->counts[k + 1].emissions, scale, match->emissions);
        for (size_t amino = 0; match->marks[MKV_MASK] == 'm' && amino < MKV_N_AMINO; amino++)
            match->emissions[amino] = (float)MKV_BACKGROUND[amino];
    }
    return mkv_bits_per_node(hmm);
}

/* The bits rise with the count, about as its logarithm does. Secants there are kept within a bracket. */
static void estimate_with_effective_count(const building *work, mkv_hmm *hmm) {
    double n_nodes = (double)hmm->n_nodes,
           wanted = fmax(BITS_PER_NODE, (LEAST_BITS + log2(n_nodes * (n_nodes + 1) / 2)) / n_nodes);
    double low = log(0.01), high = log((double)hmm->n_sequences), last = high,
           last_excess = estimate(work, hmm, (double)hmm->n_sequences) - wanted;
    if (last_excess <= 0)
        return;
    for (double guess = fmin(1, high - 0.5); high - low > 1e-3 && fabs(last_excess) > 2e-4;) {
        double excess = estimate(work, hmm, exp(guess)) - wanted,
               next = guess - excess * (guess - last) / (excess - last_excess);
        high = excess > 0 ? guess : high;
        low = excess > 0 ? low : guess;
        last = guess;
        last_excess = excess;
        guess = next > low && next < high ? next : (low + high) / 2;
    }
}

static void mark_nodes(const building *work, mkv_hmm *hmm) {
    mkv_match_state *match = hmm->matches;
    for (size_t c = 0; c < work->seed->n_columns; c++) {
        if (!work->columns[c].is_node)
            continue;
        for (size_t mark = 0; mark < MKV_N_MARKS; mark++)
            if ((hmm->has_marks[mark] = work->seed->marks[mark].letters))
                match->marks[mark] = work->seed->marks[mark].letters[c];
        match++->column = (uint32_t)(c + 1);
    }
}

static mkv_status build(building *work, mkv_hmm *hmm, mkv_error *error) {
    const mkv_seed *seed = work->seed;
    for (size_t i = 0; i < seed->n_rows; i++)
        work->members[i] = member_of(&seed->rows[i]);
    choose_nodes(work);
    weigh_members(work);
    size_t n_nodes = choose_nodes(work);
    if (n_nodes == 0)
        return mkv_fail(error, MKV_BAD_DATA, "no column %s",
                        work->options->is_by_hand ? "is marked in the RF line"
                                                  : "has enough residues to be a node");
    if (n_nodes > MKV_MOST_NODES)
        return mkv_fail(error, MKV_BAD_DATA, "it has %zu nodes, past the limit of %zu", n_nodes,
                        MKV_MOST_NODES);
    work->counts = calloc(n_nodes + 1, sizeof *work->counts);
    work->visits = calloc(n_nodes + 1, sizeof *work->visits);
    if (!work->counts || !work->visits || !mkv_hmm_reserve(hmm, n_nodes))
        return mkv_io_no_memory(error);
    for (size_t i = 0; i < seed->n_rows; i++)
        count_member(work, i, n_nodes);
    mark_nodes(work, hmm);
    estimate_with_effective_count(work, hmm);
    mkv_find_consensus(hmm);
    mkv_find_composition(hmm);
    return mkv_calibrate(hmm, work->options->seed, error);
}

mkv_status mkv_build_hmm(mkv_seed *seed, const mkv_build_options *options, mkv_hmm *hmm, mkv_error *error) {
    *hmm = (mkv_hmm){seed->heading, .n_sequences = seed->n_rows};
    seed->heading = (mkv_heading){};
    if (seed->n_rows == 0 || seed->n_columns == 0)
        return mkv_fail(error, MKV_BAD_DATA, "the alignment is empty");
    if (options->is_by_hand && !seed->marks[MKV_REFERENCE].letters)
        return mkv_fail(error, MKV_BAD_DATA, "--hand needs a #=GC RF line, and the alignment has none");
    mkv_build_options chosen = {
        options->is_by_hand ||
            (isnan(options->residue_share) && seed->is_from_profile && seed->marks[MKV_REFERENCE].letters),
        isnan(options->residue_share) ? 0.5 : options->residue_share, options->seed};
    building work = {seed, &chosen, calloc(seed->n_rows, sizeof(member)),
                     calloc(seed->n_columns, sizeof(column))};
    mkv_status status = work.members && work.columns ? build(&work, hmm, error) : mkv_io_no_memory(error);
    free(work.members);
    free(work.columns);
    free(work.counts);
    free(work.visits);
    return status;
}
