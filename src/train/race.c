#include "train/race.h"

#include <string.h>

constexpr int FIRST_HEAT = 9;
constexpr int STARTS_PER_PILOT = 4;

/* Scores this close are one optimum reached twice. */
constexpr double SAME_SCORE = 1e-3;

typedef struct {
    mkv_race *race;
    const mkv_parent *parent;
    size_t first_new; /* candidates from here on need a start */
    size_t iterations, threads_each;
    atomic_int status;
} heat;

bool mkv_race_resize(mkv_race *race, size_t n_candidates) {
    mkv_candidate *candidates = mkv_arena_take(&race->arena, n_candidates, sizeof *candidates);
    for (size_t i = 0; i < n_candidates && !race->arena.failed; i++)
        candidates[i] =
            i < race->n_candidates ? race->candidates[i] : mkv_candidate_new(race->training, &race->arena);
    race->candidates = candidates;
    race->n_candidates = n_candidates;
    return !race->arena.failed;
}

void mkv_race_free(mkv_race *race) {
    for (size_t worker = 0; worker < MKV_MAX_THREADS; worker++)
        mkv_climber_free(race->climbers[worker]);
    mkv_arena_free(&race->arena);
}

static mkv_status run_candidate(heat *round, size_t i, mkv_climber *climber) {
    mkv_race *race = round->race;
    mkv_candidate *candidate = &race->candidates[i];
    climber->sweep.options.threads = round->threads_each;
    if (i >= round->first_new) {
        mkv_random random =
            mkv_random_stream(race->training->options.seed, race->n_started + i - round->first_new);
        mkv_candidate_restart(candidate);
        double *start = candidate->at.parameters;
        size_t number = i - round->first_new;
        if (!round->parent && number % STARTS_PER_PILOT == 0 && race->training->pilot)
            mkv_start_from_pilot(race->training, number > 0 ? &random : nullptr, start);
        else if (!(round->parent ? mkv_start_from(climber, *round->parent, &random, start)
                                 : mkv_start_afresh(climber, &random, start)))
            return MKV_NO_MEMORY;
    }
    return mkv_climb(climber, candidate, round->iterations);
}

static bool run_task(void *context, size_t i, size_t worker) {
    heat *round = context;
    mkv_climber **climber = &round->race->climbers[worker];
    if (!*climber && (*climber = mkv_climber_new(round->race->training, round->race->data)))
        (*climber)->reports_progress = worker == 0;
    mkv_status status = *climber ? run_candidate(round, i, *climber) : MKV_NO_MEMORY;
    if (status)
        round->status = (int)status;
    return !status;
}

/* Threads take whole candidates; any that are left over share each candidate's sweeps. */
static mkv_status run_heat(heat *round, size_t n_running) {
    const mkv_race *race = round->race;
    double nanoseconds = mkv_step_cost(race->training->model, race->data) * (double)(n_running * FIRST_HEAT);
    size_t n_threads = mkv_workers_for(race->training->options.run.threads, nanoseconds);
    round->threads_each = mkv_larger(n_threads / n_running, 1);
    mkv_parallel_for(n_running, n_threads, run_task, round);
    return (mkv_status)round->status;
}

static void move_candidate(mkv_candidate *candidates, size_t from, size_t to) {
    mkv_candidate moved = candidates[from];
    if (from > to)
        memmove(candidates + to + 1, candidates + to, (from - to) * sizeof moved);
    else
        memmove(candidates + from, candidates + from + 1, (to - from) * sizeof moved);
    candidates[to] = moved;
}

/* A stable insertion sort, so that ties break the same way everywhere. */
static void rank(mkv_candidate *candidates, size_t count) {
    for (size_t i = 1; i < count; i++) {
        size_t place = i;
        while (place > 0 && candidates[place - 1].score < candidates[i].score)
            place--;
        move_candidate(candidates, i, place);
    }
}

/* Moves repeats to the back, so that they do not crowd out slower climbers. Returns how many are left. */
static size_t drop_repeats(mkv_candidate *candidates, size_t count) {
    for (size_t i = 1; i < count;) {
        if (candidates[i].score < candidates[i - 1].score - SAME_SCORE)
            i++;
        else
            move_candidate(candidates, i, --count);
    }
    return count;
}

mkv_status mkv_race_run(mkv_race *race, size_t n_kept, const mkv_parent *parent) {
    heat round = {.race = race, .parent = parent, .first_new = n_kept, .iterations = FIRST_HEAT};
    size_t n_running = race->n_candidates;
    mkv_status status = run_heat(&round, n_running);
    race->n_started += race->n_candidates - n_kept;
    round.first_new = SIZE_MAX;
    while (!status && n_running > 1) {
        rank(race->candidates, n_running);
        n_running = mkv_smaller(drop_repeats(race->candidates, n_running), mkv_divide_up(n_running, 2));
        round.iterations *= 2;
        status = run_heat(&round, n_running);
    }
    /* The leader may collapse on its last stretch, and a dropped candidate then takes over. */
    for (round.iterations = SIZE_MAX; !status; status = run_heat(&round, 1)) {
        rank(race->candidates, race->n_candidates);
        if (mkv_has_stopped(race->training, race->candidates))
            break;
    }
    return status;
}

/* A pass that was cancelled leaves the parameters whole, and the history as it was. */
static double last_merit(const mkv_candidate *candidate) {
    if (candidate->n_recorded == 0)
        return -INFINITY;
    return candidate->collapsed_state == MKV_NOWHERE ? candidate->history[candidate->n_recorded - 1]
                                                     : candidate->score;
}

mkv_status mkv_race_salvage(mkv_race *race, const mkv_race *from) {
    mkv_training *training = race->training;
    const mkv_candidate *best = nullptr;
    for (const mkv_candidate *each = from->candidates; each && each < from->candidates + from->n_candidates;
         each++)
        best = last_merit(each) > (best ? last_merit(best) : -INFINITY) ? each : best;
    if (!best || !training->options.keeps_best)
        return MKV_CANCELLED;
    size_t iterations = best->iterations;
    if (!mkv_race_resize(race, 1))
        return MKV_NO_MEMORY;
    memmove(race->candidates->at.parameters, best->at.parameters, training->n_coordinates * sizeof(double));
    mkv_candidate_restart(race->candidates);
    training->options.run.progress = nullptr;
    training->options.max_iterations = 0;
    training->is_cancelled = false;
    training->was_cut_short = true;
    mkv_status status = mkv_race_run(race, 1, nullptr);
    race->candidates->iterations = iterations;
    return !status && race->candidates->at.objective == -INFINITY ? MKV_CANCELLED : status;
}

mkv_climber *mkv_race_climber(const mkv_race *race) {
    mkv_climber *const *climber = race->climbers;
    while (!*climber)
        climber++;
    (*climber)->sweep.options.threads = race->training->options.run.threads;
    return *climber;
}
