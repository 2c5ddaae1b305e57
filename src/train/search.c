#include "train/search.h"

#include <string.h>

constexpr int FEWEST_STARTS = 12;
constexpr int FEWEST_STARTS_AFTER_EXCERPT = 4;
constexpr int MOST_STARTS_PER_STATE = 48;
constexpr int STEPS_PER_START = 30;
constexpr int EXCERPT_ROWS = 20000;
constexpr int EXCERPT_ROWS_PER_PARAMETER = 20;
constexpr int EXCERPT_RUNS = 64;
constexpr int FINALISTS = 2;

/* What a race may cost, by the model's own rough estimate. No clock is read, so a fit is repeatable. */
constexpr double NANOSECONDS_PER_STATE = 70e6;

/* A variation needs the best path in memory. Data this long has had its variations on an excerpt. */
constexpr int MOST_VARIED_ROWS = 1 << 21;

constexpr int MOST_FORCED_VARIATIONS = 32;
constexpr int STEPS_TO_SNAP_BACK = 6;
constexpr int MOST_SEARCHES = 3;

/* A smaller gain does not earn another round of variations. */
constexpr double WORTHWHILE_GAIN = 0.01;

static size_t count_starts(const mkv_race *race, size_t fewest) {
    const mkv_model *model = race->training->model;
    size_t n_parts = race->training->is_supervised ? 1 : model->n_states;
    MKV_EACH_EMISSION (emission, model)
        n_parts = mkv_larger(n_parts, emission->n_components);
    if (race->training->options.starts || n_parts == 1)
        return mkv_larger(race->training->options.starts, 1);
    double affordable = NANOSECONDS_PER_STATE * (double)model->n_states /
                        (STEPS_PER_START * mkv_step_cost(model, race->data));
    return mkv_larger(fewest, mkv_smaller((size_t)affordable, MOST_STARTS_PER_STATE * model->n_states));
}

static mkv_status decode_winner(const mkv_race *race, size_t *path) {
    mkv_climber *climber = mkv_race_climber(race);
    mkv_climber_load(climber, race->candidates->at.parameters);
    return mkv_climber_sweep(climber, &(mkv_job){.goal = MKV_GOAL_DECODE, .path = path});
}

static mkv_status vary_winner(mkv_race *race) {
    size_t n_states = race->training->model->n_states, failures = 0, patience = n_states > 2 ? 2 : 1;
    size_t *path = mkv_arena_take(&race->arena, race->data->n_rows, sizeof *path);
    mkv_status status = path ? MKV_OK : MKV_NO_MEMORY;
    /* The more states, the more ways there are to pair one that is given up with one that is split. */
    size_t n_variations =
        mkv_larger(mkv_divide_up(race->n_candidates, 2), mkv_smaller(n_states, MOST_FORCED_VARIATIONS));
    if (!mkv_race_resize(race, 1 + n_variations))
        return MKV_NO_MEMORY;
    for (size_t round = 0; !status && failures < patience && round < 2 * n_states; round++) {
        mkv_candidate winner = race->candidates[0];
        if (winner.score == -INFINITY || (status = decode_winner(race, path)))
            break;
        status = mkv_race_run(race, 1, &(mkv_parent){&winner, path});
        failures = race->candidates->score > winner.score + WORTHWHILE_GAIN ? 0 : failures + 1;
    }
    return status;
}

/* The best of `earlier`, if there is one, run in the first race. */
static mkv_status search(mkv_race *race, const mkv_race *earlier) {
    const mkv_model *model = race->training->model;
    size_t n_kept = earlier ? mkv_smaller(FINALISTS, earlier->n_candidates) : 0;
    size_t n_starts = count_starts(race, earlier ? FEWEST_STARTS_AFTER_EXCERPT : FEWEST_STARTS);
    if (!mkv_race_resize(race, n_kept + n_starts))
        return MKV_NO_MEMORY;
    for (size_t i = 0; i < n_kept; i++) {
        memcpy(race->candidates[i].at.parameters, earlier->candidates[i].at.parameters,
               model->n_parameters * sizeof(double));
        mkv_candidate_restart(&race->candidates[i]);
    }
    mkv_status status = mkv_race_run(race, n_kept, nullptr);
    /* Variations are for leaving an optimum, and they move states about. */
    bool is_varied = n_starts > 1 && race->candidates->converged && race->training->is_free &&
                     !race->training->options.starts && model->n_states > 1 &&
                     race->data->n_rows <= MOST_VARIED_ROWS;
    return !status && is_varied ? vary_winner(race) : status;
}

/* Runs of rows from all over the data, cut wherever a sequence ends. Check arena->failed afterwards. */
static mkv_data excerpt_of(const mkv_data *data, size_t run_length, mkv_arena *arena) {
    size_t width = data->n_columns, n_rows = run_length * EXCERPT_RUNS;
    double *values = mkv_arena_doubles(arena, n_rows * width);
    size_t *lengths = mkv_arena_take(arena, n_rows, sizeof *lengths);
    size_t *labels = data->labels ? mkv_arena_take(arena, n_rows, sizeof *labels) : nullptr;
    double *weights = mkv_arena_doubles(arena, n_rows);
    mkv_data excerpt = {values,  n_rows,           width,
                        lengths, .labels = labels, .weights = data->weights ? weights : nullptr};
    for (size_t run = 0, sequence = 0, sequence_end = 0; run < EXCERPT_RUNS && !arena->failed; run++) {
        size_t row = run * (data->n_rows / EXCERPT_RUNS), end = row + run_length;
        mkv_data_copy_rows(data, row, run_length, values + run * run_length * width);
        if (labels)
            memcpy(labels + run * run_length, data->labels + row, run_length * sizeof *labels);
        for (; row < end; row += lengths[excerpt.n_sequences++]) {
            while (sequence_end <= row)
                sequence_end += mkv_data_length(data, sequence++);
            lengths[excerpt.n_sequences] = mkv_smaller(sequence_end, end) - row;
            weights[excerpt.n_sequences] = mkv_data_weight(data, sequence - 1);
        }
    }
    return excerpt;
}

static double expected_steps(const mkv_race *race, size_t fewest) {
    return 2.5 * STEPS_PER_START * (double)count_starts(race, fewest) * (double)race->data->n_rows;
}

static mkv_status search_any_length(mkv_race *race) {
    mkv_training *training = race->training;
    size_t excerpt_rows =
        mkv_larger(EXCERPT_ROWS, EXCERPT_ROWS_PER_PARAMETER * training->model->n_parameters);
    /* Runs cut from anywhere say nothing of a chain that depends on where its sequences begin and end. */
    const mkv_model *model = training->model;
    bool needs_whole_sequences =
        !model->transitions.is_irreducible || model->ends ||
        (model->durations && 4 * model->durations->longest_stay > excerpt_rows / EXCERPT_RUNS);
    if (race->data->n_rows < 3 * excerpt_rows || needs_whole_sequences ||
        count_starts(race, FEWEST_STARTS) == 1 || training->options.starts) {
        training->expected_steps = expected_steps(race, FEWEST_STARTS);
        return search(race, nullptr);
    }
    mkv_race earlier = {.training = training};
    mkv_data excerpt = excerpt_of(race->data, excerpt_rows / EXCERPT_RUNS, &earlier.arena);
    earlier.data = &excerpt;
    training->expected_steps =
        expected_steps(&earlier, FEWEST_STARTS) + expected_steps(race, FEWEST_STARTS_AFTER_EXCERPT);
    mkv_status status = earlier.arena.failed ? MKV_NO_MEMORY : search(&earlier, nullptr);
    race->n_started += earlier.n_started;
    if (!status)
        status = search(race, &earlier);
    if (status == MKV_CANCELLED && (status = mkv_race_salvage(race, race)) == MKV_CANCELLED)
        status = mkv_race_salvage(race, &earlier);
    mkv_race_free(&earlier);
    return status;
}

/* A real state of equal values, such as a machine that is off, snaps back when it is widened. A spike amid
 * other states' values only creeps back. Then this holds its column at the narrowest of the others. */
static mkv_status hold_if_spurious(mkv_race *race, bool *is_held) {
    mkv_training *training = race->training;
    mkv_climber *climber = mkv_race_climber(race);
    mkv_candidate widened = mkv_candidate_new(training, &race->arena);
    if (race->arena.failed)
        return MKV_NO_MEMORY;
    mkv_climber_widen(climber, race->candidates, widened.at.parameters);
    mkv_status status = mkv_climb(climber, &widened, STEPS_TO_SNAP_BACK);
    *is_held = !status && widened.collapsed_state == MKV_NOWHERE;
    mkv_climber_widen(climber, race->candidates, widened.at.parameters);
    for (size_t column = 0; *is_held && column < training->model->n_columns; column++)
        training->summaries[column].held_variance =
            fmax(training->summaries[column].held_variance, climber->narrowest[column]);
    return status;
}

static mkv_status climb_from_model(mkv_race *race) {
    const mkv_model *model = race->training->model;
    if (!mkv_race_resize(race, 1))
        return MKV_NO_MEMORY;
    memcpy(race->candidates->at.parameters, model->parameters, model->n_parameters * sizeof(double));
    race->training->expected_steps = 3.0 * STEPS_PER_START * (double)race->data->n_rows;
    return mkv_race_run(race, 1, nullptr);
}

mkv_status mkv_search(mkv_race *race) {
    bool needs_starts = false;
    MKV_EACH_EMISSION (emission, race->training->model)
        needs_starts |= mkv_needs_starts(race->training->model, emission);
    mkv_status status = needs_starts ? search_any_length(race) : climb_from_model(race);
    for (size_t n_searches = 1;
         !status && needs_starts && !race->training->was_cut_short && n_searches < MOST_SEARCHES &&
         race->candidates->collapsed_state != MKV_NOWHERE;
         n_searches++) {
        bool is_held;
        if ((status = hold_if_spurious(race, &is_held)) || !is_held)
            break;
        status = search_any_length(race);
    }
    return status == MKV_CANCELLED ? mkv_race_salvage(race, race) : status;
}
