/* A sample is one particle that is never weighed. */
#include "base/error.h"
#include "base/random.h"
#include "model/data.h"
#include "statespace/points.h"
#include "statespace/tracker.h"

/* Normals are drawn in batches, which the lanes do many times faster than one by one. */
constexpr int BATCH = 16 * MKV_LANES;

typedef struct {
    mkv_terms terms;
    mkv_random random;
    double *state, *next, *images, *noise, *normals; /* each [row][MKV_LANES] */
    mkv_columns scaled;
    double batch[BATCH];
    size_t n_unused;
} sampler;

static double next_normal(sampler *work) {
    if (work->n_unused == 0) {
        work->terms.system->kernels->clouds->draw_normals(mkv_random_bits(&work->random), BATCH, work->batch);
        work->n_unused = BATCH;
    }
    return work->batch[--work->n_unused];
}

static void add_noise(sampler *work, const mkv_columns *root, size_t n_rows, const double *base,
                      const double *offset, double *out) {
    for (size_t j = 0; j < root->count; j++)
        work->normals[j * MKV_LANES] = next_normal(work);
    mkv_add_noise(work->terms.system, root, n_rows, work->normals, base, offset, MKV_LANES, &work->scaled,
                  out);
}

static mkv_status move(sampler *work, mkv_points from, mkv_error *error) {
    const mkv_system *system = work->terms.system;
    const mkv_functions *functions = &system->functions;
    double *moved = work->next;
    work->next = work->state;
    work->state = moved;
    if (functions->draw)
        return mkv_check_answer(
            functions->draw(functions->context, &from, mkv_random_bits(&work->random), moved), "draw", &from,
            moved, system->spec.n_states, error);
    mkv_status status = mkv_terms_move(&work->terms, from.row, from.gap, error);
    if (!status && !(status = mkv_move_points(&work->terms, &from, moved, error)))
        add_noise(work, &work->terms.noise, system->spec.n_states, moved, nullptr, moved);
    return status;
}

static mkv_status observe(sampler *work, mkv_points at, double *row, mkv_error *error) {
    const mkv_system *system = work->terms.system;
    size_t m = system->spec.n_observed;
    for (size_t c = 0; c < m; c++)
        row[c] = 0; /* so that an entry that is missing is an error */
    mkv_status status = mkv_terms_observe(&work->terms, row, error);
    if (status || (status = mkv_observe_points(&work->terms, &at, work->images, error)))
        return status;
    add_noise(work, &work->terms.errors, m, nullptr, nullptr, work->noise);
    for (size_t c = 0; c < m; c++) {
        double image = work->images[c * MKV_LANES], noise = work->noise[c * MKV_LANES];
        row[c] = system->spec.kind == MKV_STOCHASTIC_VOLATILITY
                     ? work->terms.observation_offset[c] + exp(image / 2) * noise
                     : image + noise;
        if (!isfinite(row[c]))
            return mkv_fail(error, MKV_BAD_MODEL,
                            "column \"%s\" leaves the range of a double at step %zu (draw a shorter sample)",
                            system->columns[c].name, at.step + 1);
    }
    return MKV_OK;
}

static mkv_status draw_row(sampler *work, size_t step, double *row, mkv_error *error) {
    const mkv_system *system = work->terms.system;
    const double *before = step > 0 ? row - system->n_columns : nullptr;
    size_t time = system->time_column;
    double gap;
    if (time != MKV_NOWHERE && isnan(row[time]))
        row[time] = before ? before[time] + 1 : 0;
    for (size_t c = 0; c < system->spec.n_observed; c++)
        row[c] = NAN;
    mkv_status status = mkv_check_row(system, row, before, &gap, error);
    if (!before)
        add_noise(work, &work->terms.start, system->spec.n_states, nullptr, work->terms.start_mean,
                  work->state);
    else if (!status)
        status = move(work, (mkv_points){work->state, 1, MKV_LANES, before, step - 1, gap}, error);
    return status ? status
                  : observe(work, (mkv_points){work->state, 1, MKV_LANES, row, step, gap}, row, error);
}

mkv_status mkv_system_sample(const mkv_system *system, size_t n_steps, uint64_t seed, double *values,
                             double *states, mkv_error *error) {
    if (system->functions.log_density)
        return mkv_fail(error, MKV_BAD_MODEL, "a model with its own log_density cannot draw observations");
    size_t n = system->spec.n_states, widest = mkv_larger(n, system->spec.n_observed);
    mkv_arena arena = {};
    sampler work = {.random = mkv_random_stream(seed, 0), .scaled = mkv_columns_new(&arena, widest, widest)};
    double **arrays[] = {&work.state, &work.next, &work.images, &work.noise, &work.normals};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        *arrays[i] = mkv_arena_zeros(&arena, widest * MKV_LANES, sizeof(double));
    mkv_status status = mkv_system_check_whole(system, error);
    if (!status)
        status = mkv_terms_begin(&work.terms, system, &arena, error);
    for (size_t step = 0; !status && step < n_steps; step++) {
        if ((status = draw_row(&work, step, values + step * system->n_columns, error)) == MKV_BAD_DATA)
            mkv_data_place_error(&(mkv_data){.n_rows = n_steps}, step, error);
        for (size_t i = 0; i < n; i++)
            states[step * n + i] = work.state[i * MKV_LANES];
    }
    mkv_arena_free(&arena);
    return status;
}
