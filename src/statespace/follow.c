/* Smoothing records a window of rows at a time. A first pass leaves a checkpoint before each window, so
 * memory grows with the root of a sequence's length. Only the rounding of Gaussian covariances depends on the
 * windows. */
#include "statespace/follow.h"

#include "base/error.h"
#include "model/data.h"

/* A Gaussian window stays in the cache. Particles are dearer to make again than to fetch. */
constexpr int GAUSSIAN_BYTES = 1 << 20;
constexpr int PARTICLE_BYTES = 64 << 20;
constexpr int MOST_TILE_ROWS = 1024;

constexpr double TILE_NANOSECONDS = 1e6;

static size_t choose_window(const mkv_system *system, const mkv_track_options *options, size_t longest) {
    size_t budget = options->method != MKV_PARTICLE ? GAUSSIAN_BYTES
                    : options->run.memory           ? options->run.memory
                                                    : PARTICLE_BYTES;
    return mkv_smaller(
        longest, mkv_larger(budget / mkv_recorded_bytes(system, options), 1 + (size_t)sqrt((double)longest)));
}

mkv_status mkv_follower_begin(mkv_follower *follower, const mkv_system *system,
                              const mkv_track_options *options, mkv_tracker_use use, size_t longest,
                              mkv_error *error) {
    size_t n = system->spec.n_states;
    *follower =
        (mkv_follower){.tile_rows = (size_t)mkv_clamp(TILE_NANOSECONDS / mkv_row_nanoseconds(system, options),
                                                      1, MOST_TILE_ROWS),
                       .window = choose_window(system, options, longest)};
    follower->tile = mkv_arena_doubles(&follower->arena, follower->tile_rows * system->n_columns);
    mkv_status status = mkv_tracker_new(system, options, use, &follower->tracker, error);
    use.n_recorded = follower->window;
    if (!status && longest > 0 &&
        !(status = mkv_tracker_new(system, options, use, &follower->recorder, error))) {
        follower->checkpoints =
            mkv_arena_doubles(&follower->arena, mkv_times(mkv_divide_up(longest, follower->window),
                                                          mkv_tracker_state_size(follower->tracker)));
        follower->unwanted = mkv_arena_doubles(&follower->arena, n);
    }
    return !status && follower->arena.failed ? mkv_no_memory(error) : status;
}

void mkv_follower_clear(mkv_follower *follower) {
    mkv_tracker_free(follower->tracker);
    mkv_tracker_free(follower->recorder);
    mkv_arena_free(&follower->arena);
}

static void note_findings(mkv_tracker *tracker, const double *values, size_t row, const mkv_findings *found) {
    const mkv_surprises *surprises = &found->surprises;
    if (found->scores) {
        mkv_sum_add(&found->scores->all, tracker->log_score);
        if (tracker->diffuse_score != 0)
            mkv_sum_add(&found->scores->diffuse, tracker->diffuse_score);
    }
    if (found->beliefs.means)
        mkv_describe_into(tracker, mkv_beliefs_from(found->beliefs, row));
    if (surprises->log_scores)
        surprises->log_scores[row] = tracker->log_score;
    for (size_t c = 0, m = tracker->system->spec.n_observed;
         (surprises->predicted || surprises->residuals) && c < m; c++)
        mkv_judge_value(tracker, c, values[c],
                        surprises->predicted ? surprises->predicted + row * m + c : nullptr,
                        surprises->residuals ? surprises->residuals + row * m + c : nullptr);
}

static mkv_status fail_at(mkv_status status, size_t row, mkv_error *error) {
    if (error && (status == MKV_BAD_DATA || status == MKV_IMPOSSIBLE))
        error->row = row;
    return status;
}

static mkv_status tick(const mkv_follower *follower, size_t n_rows, mkv_error *error) {
    return !follower->tick || follower->tick(follower->context, n_rows) ? MKV_OK : mkv_cancelled(error);
}

typedef struct {
    size_t first, end;
} span;

static bool wants_each_row(const mkv_findings *found) {
    return found->beliefs.means || found->surprises.log_scores || found->surprises.predicted ||
           found->surprises.residuals;
}

/* `values` begins at the first of the rows. */
static mkv_status take_tile(mkv_tracker *tracker, const double *values, span rows, const mkv_findings *found,
                            mkv_error *error) {
    size_t width = tracker->system->n_columns;
    bool may_coast = tracker->coast && !(found && wants_each_row(found));
    mkv_sum unwanted = {}, *total = found && found->scores ? &found->scores->all : &unwanted;
    for (size_t row = rows.first; row < rows.end; row++) {
        const double *own = values + (row - rows.first) * width;
        mkv_status status = mkv_tracker_take(tracker, own, error);
        if (status)
            return fail_at(status, row, error);
        if (found)
            note_findings(tracker, own, row, found);
        if (may_coast)
            row += tracker->coast(tracker, own + width, rows.end - row - 1, total);
    }
    return MKV_OK;
}

static mkv_status take_rows(const mkv_follower *follower, mkv_tracker *tracker, const mkv_data *data,
                            span rows, const mkv_findings *found, mkv_error *error) {
    mkv_status status = MKV_OK;
    for (size_t row = rows.first; !status && row < rows.end; row += follower->tile_rows) {
        size_t count = mkv_smaller(follower->tile_rows, rows.end - row);
        const double *values = data->values ? data->values + row * data->n_columns : follower->tile;
        if (!data->values)
            mkv_data_copy_rows(data, row, count, follower->tile);
        status = take_tile(tracker, values, (span){row, row + count}, found, error);
        if (!status)
            status = tick(follower, tracker == follower->tracker && !found ? 0 : count, error);
    }
    return status;
}

mkv_status mkv_follow(mkv_follower *follower, const mkv_data *rows, const mkv_findings *found,
                      mkv_error *error) {
    return take_rows(follower, follower->tracker, rows, (span){0, rows->n_rows}, found, error);
}

static mkv_status retrace_rows(const mkv_follower *follower, span rows, size_t n_wanted,
                               mkv_belief_rows beliefs, mkv_error *error) {
    mkv_tracker *recorder = follower->recorder;
    mkv_belief_rows unwanted = {
        follower->unwanted, beliefs.covariances || beliefs.variances ? recorder->spare_covariance : nullptr};
    mkv_status status = MKV_OK;
    for (size_t row = rows.end, left = follower->tile_rows; !status && row-- > rows.first;) {
        mkv_belief_rows own = row < n_wanted ? mkv_beliefs_from(beliefs, row) : unwanted;
        if ((status =
                 recorder->kind->retrace(recorder, own.means, mkv_covariance_room(recorder, own), error)))
            return fail_at(status, row, error);
        mkv_keep_variances(recorder, own);
        if (--left == 0) {
            left = follower->tile_rows;
            status = tick(follower, 0, error);
        }
    }
    return status;
}

mkv_status mkv_follow_and_smooth(mkv_follower *follower, const mkv_data *rows, size_t n_wanted,
                                 mkv_belief_rows beliefs, mkv_error *error) {
    mkv_tracker *tracker = follower->tracker, *recorder = follower->recorder;
    size_t window = follower->window, n_windows = rows->n_rows ? mkv_divide_up(rows->n_rows, window) : 0,
           size = mkv_tracker_state_size(tracker);
    mkv_status status = MKV_OK;
    for (size_t w = 0; !status && w < n_windows; w++) {
        mkv_tracker_save(tracker, follower->checkpoints + w * size);
        if (w + 1 < n_windows)
            status = take_rows(follower, tracker, rows, (span){w * window, (w + 1) * window}, nullptr, error);
    }
    for (size_t w = n_windows; !status && w-- > 0;) {
        span own = {w * window, mkv_smaller((w + 1) * window, rows->n_rows)};
        if (w + 1 == n_windows)
            recorder->thinnest = tracker->thinnest;
        mkv_tracker_restore(recorder, follower->checkpoints + w * size);
        if ((status = take_rows(follower, recorder, rows, own, nullptr, error)))
            break;
        if (w + 1 == n_windows)
            recorder->kind->turn(recorder);
        status = retrace_rows(follower, own, n_wanted, beliefs, error);
        tracker->thinnest = recorder->thinnest;
    }
    return status;
}
