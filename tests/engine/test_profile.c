/* Enumerated paths check a plain recursion, which checks the striped kernels on every instruction set. */
#include "kit.h"

constexpr size_t N_SYMBOLS = 5;
constexpr size_t MOST_NODES = 300;
constexpr size_t LONGEST = 700;

typedef struct {
    size_t n_nodes, length;
    float odds[MOST_NODES][N_SYMBOLS], moves[MOST_NODES + 1][MKV_N_MOVES];
    long double entries[MOST_NODES];
    uint8_t symbols[LONGEST];
} example;

typedef enum { OUTSIDE, MATCH, INSERT, DELETE, BEGIN, END } kind;

typedef struct {
    kind what;
    size_t i, k; /* either may be MKV_NOWHERE, for any */
} event;

typedef struct {
    bool may_repeat, takes_best, is_gapless;
    event banned;
} rules;

static void draw_shares(mkv_random *random, float *shares, size_t count, double first) {
    double weights[3], total = 0;
    for (size_t i = 0; i < count; i++)
        total += weights[i] = i == 0 ? first : mkv_random_below(random, 8) ? mkv_random_uniform(random) : 0;
    for (size_t i = 0; i < count; i++)
        shares[i] = (float)(weights[i] / total);
}

/* The target has this many rough copies of the profile's favourite symbols. Delete states chain strongly. */
static const example *example_of(size_t n_nodes, size_t length, size_t n_copies, uint64_t seed) {
    static example made;
    made = (example){n_nodes, length};
    mkv_random random = mkv_random_stream(seed, 0);
    uint8_t favourites[MOST_NODES];
    long double use = 1, total = 0;
    for (size_t k = 0; k < n_nodes; k++) {
        float *moves = made.moves[k];
        draw_shares(&random, moves + MKV_MM, 3, n_nodes < 9 ? 1 : 15);
        draw_shares(&random, moves + MKV_IM, 2, 0.5);
        draw_shares(&random, moves + MKV_DM, 2, 0.1);
        use = use * ((long double)moves[MKV_MM] + moves[MKV_MI]) + (1 - use) * moves[MKV_DM];
        total += (made.entries[k] = use) * (long double)(n_nodes - k);
        for (size_t symbol = 0; symbol < N_SYMBOLS; symbol++)
            made.odds[k][symbol] = mkv_random_below(&random, 30) ? (float)mkv_random_uniform(&random) / 2 : 0;
        made.odds[k][favourites[k] = (uint8_t)mkv_random_below(&random, N_SYMBOLS)] = 4;
    }
    for (size_t k = 0; k < n_nodes; k++)
        made.entries[k] /= total;
    for (size_t i = 0, k = 0; i < length; i++, k += mkv_random_below(&random, 60) ? 1 : 9)
        made.symbols[i] = k / (n_nodes + 9) < n_copies && k % (n_nodes + 9) < n_nodes
                              ? favourites[k % (n_nodes + 9)]
                              : (uint8_t)mkv_random_below(&random, N_SYMBOLS);
    return &made;
}

static mkv_aligner *aligner_of(const example *made, const char *set) {
    mkv_aligner *aligner = nullptr;
    setenv("MARKOVIA_ISA", set, true);
    assert_ok(mkv_aligner_new(&(mkv_profile){made->n_nodes, N_SYMBOLS, *made->odds, *made->moves}, &aligner,
                              &error));
    unsetenv("MARKOVIA_ISA");
    return aligner;
}

static long double allowed(const rules *by, kind what, size_t i, size_t k) {
    const event *ban = &by->banned;
    return ban->what == OUTSIDE || ban->what != what || (ban->i != i && ban->i != MKV_NOWHERE) ||
           (ban->k != k && ban->k != MKV_NOWHERE);
}

static long double join(const rules *by, long double a, long double b) {
    return by->takes_best ? (a > b ? a : b) : a + b;
}

static long double leaving(const example *made, const rules *by) {
    return (2.0L + by->may_repeat) / (long double)(made->length + 2 + by->may_repeat);
}

typedef struct {
    long double match[MOST_NODES + 1], insert[MOST_NODES + 1], deleted[MOST_NODES + 1];
} row;

/* Nodes count from 1 here. Returns the weight of ending a domain. */
static long double plain_row(const example *made, const rules *by, size_t i, long double begin,
                             const row *last, row *now) {
    long double end = 0;
    for (size_t k = 1; k <= made->n_nodes; k++) {
        const float *in = made->moves[k - 1], *out = made->moves[k];
        long double odds = made->odds[k - 1][made->symbols[i]], n = (long double)made->n_nodes;
        long double gapped = join(by, last->insert[k - 1] * in[MKV_IM], last->deleted[k - 1] * in[MKV_DM]);
        gapped = join(by, join(by, gapped, last->match[k - 1] * in[MKV_MM]), begin * made->entries[k - 1]);
        now->match[k] = by->is_gapless ? exp2l(roundl(3 * log2l(odds)) / 3) *
                                             join(by, last->match[k - 1],
                                                  begin * exp2l(roundl(3 * log2l(2 / n / (n + 1))) / 3))
                                       : odds * gapped * allowed(by, MATCH, i, k - 1);
        now->insert[k] = join(by, last->match[k] * out[MKV_MI], last->insert[k] * out[MKV_II]) *
                         allowed(by, INSERT, i, k - 1);
        now->deleted[k] = join(by, now->match[k - 1] * in[MKV_MD], now->deleted[k - 1] * in[MKV_DD]);
        end = join(by, end, join(by, now->match[k], now->deleted[k]));
    }
    return end;
}

/* The odds, before they are set against the background's length. */
static long double plain_sum(const example *made, rules by) {
    static row rows[2];
    rows[1] = (row){};
    long double leave = leaving(made, &by), loop = by.takes_best ? 1 : 1 - leave, before = 1, after = 0;
    leave = by.is_gapless ? exp2l(roundl(3 * log2l(leave)) / 3) : leave;
    for (size_t i = 0; i < made->length; i++) {
        long double begin = join(&by, before, by.may_repeat * after) * leave * allowed(&by, BEGIN, i, 0),
                    end = plain_row(made, &by, i, begin, &rows[(i + 1) % 2], &rows[i % 2]);
        before *= loop;
        after = join(&by, after * loop, end * allowed(&by, END, i, 0) / (1 + by.may_repeat));
    }
    return after * leave * (by.takes_best ? expl(-3) : 1);
}

static double plain_score(const example *made, rules by) {
    double n = (double)made->length;
    return (double)log2l(plain_sum(made, by)) - n * log2(n / (n + 1)) + log2(n + 1);
}

static double chance_of(const example *made, bool may_repeat, event what) {
    return (double)(1 - plain_sum(made, (rules){may_repeat, .banned = what}) /
                            plain_sum(made, (rules){may_repeat}));
}

static long double move_to_match(const example *made, const rules *by, kind what, size_t k, size_t next,
                                 bool has_domain) {
    if (what == OUTSIDE)
        return (by->may_repeat || !has_domain) * leaving(made, by) * made->entries[next];
    return next == k + 1 ? made->moves[next][what == MATCH ? MKV_MM : what == INSERT ? MKV_IM : MKV_DM] : 0;
}

/* Every path on from a state that has taken i symbols. */
static long double enumerate(const example *made, const rules *by, kind what, size_t i, size_t k,
                             bool has_domain) {
    long double leave = leaving(made, by),
                sum = what == OUTSIDE && has_domain && i == made->length ? leave : 0;
    const float *out = made->moves[k + 1];
    if (what == MATCH || what == DELETE)
        sum = enumerate(made, by, OUTSIDE, i, 0, true) / (1 + by->may_repeat);
    if (what != OUTSIDE && what != INSERT && k + 1 < made->n_nodes)
        sum =
            join(by, sum, out[what == MATCH ? MKV_MD : MKV_DD] * enumerate(made, by, DELETE, i, k + 1, true));
    if (i == made->length || (what != OUTSIDE && k + 1 == made->n_nodes))
        return sum;
    for (size_t next = 0; next < made->n_nodes; next++) {
        long double move = move_to_match(made, by, what, k, next, has_domain);
        if (move > 0)
            sum = join(by, sum,
                       move * made->odds[next][made->symbols[i]] *
                           enumerate(made, by, MATCH, i + 1, next, true));
    }
    if (what == OUTSIDE)
        return join(by, sum,
                    (by->takes_best ? 1 : 1 - leave) * enumerate(made, by, OUTSIDE, i + 1, 0, has_domain));
    return what == DELETE
               ? sum
               : join(by, sum,
                      out[what == MATCH ? MKV_MI : MKV_II] * enumerate(made, by, INSERT, i + 1, k, true));
}

static void the_plain_recursion_matches_every_path(void **) {
    for (size_t seed = 0; seed < 60; seed++) {
        const example *made = example_of(1 + seed % 4, 1 + seed % 5, 0, seed);
        rules by = {seed % 3 > 0, seed % 3 > 1};
        long double all = enumerate(made, &by, OUTSIDE, 0, 0, false) * (by.takes_best ? expl(-3) : 1);
        assert_near(1e3 * (double)plain_sum(made, by), 1e3 * (double)all, 1e-12);
    }
}

static const size_t SIZES[] = {1, 2, 15, 16, 17, 31, 32, 63, 64, 65, 127, 128, 200, 256, 300};

static void check_filter(mkv_status (*score)(mkv_aligner *, const mkv_target *, double, double *,
                                             mkv_error *),
                         mkv_aligner *aligner, const example *made, double expected, double tolerance) {
    mkv_target target = {made->symbols, made->length};
    for (int side = -1; side <= 1; side += 2) {
        double found = NAN;
        assert_ok(score(aligner, &target, expected + side, &found, &error));
        if (found != INFINITY || (side > 0 && expected < 39))
            assert_near(found - expected, 0, tolerance);
    }
}

static void scores_match_the_plain_recursion(void **) {
    for (size_t seed = 0; seed < 4 * COUNT(SIZES); seed++) {
        const example *made = example_of(SIZES[seed / 4], 20 + seed * 37 % 150, seed % 4 / 2 * 3, seed);
        double segments = plain_score(made, (rules){true, true, true}),
               best = plain_score(made, (rules){true, true}), sum = plain_score(made, (rules){true});
        for (const char *const *set = instruction_sets(); *set; set++) {
            mkv_aligner *aligner = aligner_of(made, *set);
            mkv_domain_ends ends;
            check_filter(mkv_score_segments, aligner, made, segments, 1e-6);
            check_filter(mkv_score_best_path, aligner, made, best, 0.03);
            assert_ok(mkv_sum_alignments(aligner, &(mkv_target){made->symbols, made->length}, sum + 1, &ends,
                                         &error));
            assert_near(ends.score, sum, 1e-5);
            assert_null(ends.begins);
            mkv_aligner_free(aligner);
        }
    }
}

typedef struct {
    double begins[LONGEST], ends[LONGEST], matches[LONGEST][MOST_NODES];
} tally;

constexpr size_t N_DRAWS = 3000;

static bool count_domain(void *context, size_t, const mkv_run *runs, size_t n_runs) {
    tally *seen = context;
    seen->begins[runs->position] += 1.0 / N_DRAWS;
    seen->ends[runs[n_runs - 1].position + runs[n_runs - 1].length - 1] += 1.0 / N_DRAWS;
    for (const mkv_run *run = runs; run < runs + n_runs; run++)
        for (size_t step = 0; step < run->length; step++)
            seen->matches[run->position + step][run->node + step] += 1.0 / N_DRAWS;
    return true;
}

static void ends_and_draws_follow_the_posterior(void **) {
    static tally seen;
    for (size_t seed = 0; seed < 4; seed++)
        for (const char *const *set = instruction_sets(); *set; set++) {
            const example *made = example_of((size_t[]){3, 9, 21, 40}[seed], 20 + 25 * seed, 2, seed);
            mkv_target target = {made->symbols, made->length};
            mkv_aligner *aligner = aligner_of(made, *set);
            mkv_domain_ends found;
            memset(&seen, 0, sizeof seen);
            assert_ok(mkv_draw_alignments(aligner, &target,
                                          &(mkv_alignment_draws){N_DRAWS, 1, count_domain, &seen}, &error));
            assert_ok(mkv_sum_alignments(aligner, &target, -INFINITY, &found, &error));
            for (size_t i = 0; i < made->length; i++) {
                size_t commonest = 0;
                for (size_t k = 0; k < made->n_nodes; k++)
                    commonest = seen.matches[i][k] > seen.matches[i][commonest] ? k : commonest;
                assert_near(found.begins[i], chance_of(made, true, (event){BEGIN, i}), 1e-5);
                assert_near(found.ends[i], chance_of(made, true, (event){END, i}), 1e-5);
                assert_near(seen.begins[i], found.begins[i], 0.04);
                assert_near(seen.ends[i], found.ends[i], 0.04);
                assert_near(seen.matches[i][commonest], chance_of(made, true, (event){MATCH, i, commonest}),
                            0.04);
            }
            mkv_aligner_free(aligner);
        }
}

static void check_alignment(const example *made, const mkv_alignment *found, size_t stride) {
    assert_near(found->score, plain_score(made, (rules){}), 1e-5);
    for (size_t k = 0; k < made->n_nodes; k += stride)
        assert_near(found->uses[k], chance_of(made, false, (event){MATCH, MKV_NOWHERE, k}), 1e-4);
    for (const mkv_run *run = found->runs; run < found->runs + found->n_runs; run++) {
        size_t end = run->position + run->length, last = run->node + run->length - 1;
        assert_near(found->confidence[end - 1], chance_of(made, false, (event){MATCH, end - 1, last}), 1e-3);
        if (run + 1 == found->runs + found->n_runs)
            break;
        assert_true((run[1].position > end) != (run[1].node > last + 1));
        if (run[1].position > end)
            assert_near(found->confidence[end], chance_of(made, false, (event){INSERT, end, last}), 1e-3);
    }
}

/* In the last, each of two copies has more bits than a float has range, and the first is the shorter. */
static void one_domain_is_aligned_exactly(void **) {
    for (size_t seed = 0; seed < 6; seed++) {
        example made = *example_of((size_t[]){1, 5, 17, 33, 70, 300}[seed],
                                   (size_t[]){1, 20, 40, 60, 90, 560}[seed], 2, seed);
        if (seed == 5)
            memmove(made.symbols, made.symbols + 90, made.length -= 90);
        for (const char *const *set = instruction_sets(); *set; set++) {
            mkv_aligner *aligner = aligner_of(&made, *set);
            mkv_alignment found;
            assert_ok(mkv_align_domain(aligner, &(mkv_target){made.symbols, made.length}, &found, &error));
            check_alignment(&made, &found, 1 + made.n_nodes / 4);
            assert_true(found.n_runs > 0 && (seed < 5 || found.runs->position > 100));
            mkv_aligner_free(aligner);
        }
    }
}

/* The most posterior that any path collects from symbol i on, after this state. */
static double best_gain(const example *made, size_t i, kind last, size_t k) {
    if (i == made->length)
        return last == MATCH || last == END ? 0 : -INFINITY;
    double outside = 0, best = -INFINITY;
    for (size_t other = last == BEGIN ? i + 1 : 0; other < (last == BEGIN ? made->length : i); other++)
        outside += chance_of(made, false, (event){last == BEGIN ? BEGIN : END, other});
    if (last != INSERT)
        best = outside + best_gain(made, i + 1, last == BEGIN ? BEGIN : END, 0);
    if (last == MATCH || last == INSERT)
        best = fmax(best, chance_of(made, false, (event){INSERT, i, k}) + best_gain(made, i + 1, INSERT, k));
    for (size_t next = last == BEGIN ? 0 : k + 1;
         last != END && next < made->n_nodes && (last != INSERT || next == k + 1); next++)
        best =
            fmax(best, chance_of(made, false, (event){MATCH, i, next}) + best_gain(made, i + 1, MATCH, next));
    return best;
}

static void no_alignment_is_expected_to_be_more_accurate(void **) {
    for (size_t seed = 0; seed < 20; seed++) {
        const example *made = example_of(2 + seed % 4, 3 + seed % 3, seed % 2, seed);
        mkv_aligner *aligner = aligner_of(made, "");
        mkv_alignment found;
        double gain = 0;
        assert_ok(mkv_align_domain(aligner, &(mkv_target){made->symbols, made->length}, &found, &error));
        for (size_t i = 0; i < made->length; i++)
            gain += found.confidence[i];
        assert_near(gain, best_gain(made, 0, BEGIN, 0), 1e-5);
        mkv_aligner_free(aligner);
    }
}

static void bad_profiles_and_targets_are_refused(void **) {
    example made = *example_of(4, 9, 0, 0);
    mkv_aligner *aligner = aligner_of(&made, "");
    mkv_profile profile = {made.n_nodes, N_SYMBOLS, *made.odds, *made.moves};
    double score = 0;
    assert_ok(mkv_score_segments(aligner, &(mkv_target){}, 0, &score, &error));
    assert_true(score == -INFINITY);
    assert_fails(mkv_score_segments(aligner, &(mkv_target){(uint8_t[]){N_SYMBOLS}, 1}, 0, &score, &error),
                 MKV_BAD_DATA, "no symbol 5");
    mkv_aligner_free(aligner);
    made.moves[2][MKV_MM] = 2;
    assert_fails(mkv_aligner_new(&profile, &aligner, &error), MKV_BAD_MODEL, "node 2");
    made.odds[0][0] = NAN;
    assert_fails(mkv_aligner_new(&profile, &aligner, &error), MKV_BAD_MODEL, "node 1");
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_plain_recursion_matches_every_path),
        cmocka_unit_test(scores_match_the_plain_recursion),
        cmocka_unit_test(ends_and_draws_follow_the_posterior),
        cmocka_unit_test(one_domain_is_aligned_exactly),
        cmocka_unit_test(no_alignment_is_expected_to_be_more_accurate),
        cmocka_unit_test(bad_profiles_and_targets_are_refused),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
