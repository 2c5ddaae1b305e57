/* The working behind a score and a path, read off the same kernels one step at a time. */
#include "base/error.h"
#include "base/sum.h"
#include "infer/infer.h"

static void read_forward(mkv_pass *pass, mkv_trellis_cell *cells, size_t t, mkv_sum *scale) {
    const mkv_links *links = &pass->feed.model->transitions.links;
    mkv_front *front = &pass->front;
    for (size_t k = 0; k < links->n_states; k++)
        cells[t * links->n_states + k].log_emission = pass->density[k];
    pass->feed.model->kernels->tile->split(true, pass->density, links->n_states, pass->belief);
    pass->batch.recursions->wide->forward(links, front, &(mkv_stretch){1, 1, pass->density, pass->belief});
    mkv_sum_add(scale, front->doublings[0] * M_LN2);
    for (size_t k = 0; k < links->n_states; k++)
        cells[t * links->n_states + k].log_forward =
            mkv_sum_value(*scale) + front->belief_exponent[k] * M_LN2 + log(front->belief[k]);
}

static void read_best(mkv_pass *pass, mkv_trellis_cell *cells, size_t t, mkv_sum *scale) {
    const mkv_links *links = &pass->feed.model->transitions.links;
    const mkv_viterbi_kernels *viterbi = pass->viterbi;
    uint64_t *trail = mkv_pass_trail(pass, (mkv_steps){t, t + 1});
    viterbi->forward(links, &pass->front, &(mkv_stretch){1, 1, pass->density}, trail);
    mkv_sum_add(scale, pass->front.log_scale[0]);
    for (size_t k = 0; k < links->n_states; k++) {
        mkv_trellis_cell *cell = &cells[t * links->n_states + k];
        size_t here, *path = &here;
        cell->log_best = mkv_sum_value(*scale) + pass->front.belief[k];
        cell->came_from = t > 0 && cell->log_best > -INFINITY ? k : MKV_NOWHERE;
        if (cell->came_from != MKV_NOWHERE)
            viterbi->trace(links, &pass->front, trail, 1, &cell->came_from, &path);
    }
}

static void step_through(mkv_pass *pass, mkv_arithmetic arithmetic, mkv_trellis_cell *cells) {
    mkv_sum scale = {};
    pass->arithmetic = arithmetic;
    mkv_front_start(pass);
    for (size_t t = 0; t < pass->batch.n_steps; t++) {
        mkv_feed_load(&pass->feed, &pass->batch, (mkv_steps){t, t + 1});
        mkv_feed_log_densities(&pass->feed, &pass->batch, pass->density);
        (arithmetic == MKV_WIDE ? read_forward : read_best)(pass, cells, t, &scale);
    }
}

mkv_status mkv_trellis(const mkv_model *model, const mkv_data *data, mkv_trellis_cell *cells,
                       mkv_error *error) {
    if (mkv_data_n_sequences(data) != 1)
        return mkv_fail(error, MKV_BAD_DATA, "a trellis is of one sequence, not %zu", data->n_sequences);
    if (!mkv_model_is_plain(model))
        return mkv_fail(error, MKV_BAD_MODEL,
                        "a trellis is only for fixed transitions, with no lags, ends or durations");
    mkv_status status = mkv_model_check_whole(model, error);
    if (status || (status = mkv_data_check_shape(model, data, error)) ||
        (status = mkv_data_check_values(model, data, error)))
        return status;
    mkv_piece whole;
    mkv_pass *pass = mkv_pass_over_rows(model, data, &whole);
    if (!pass)
        return mkv_no_memory(error);
    pass->job = &(mkv_job){MKV_GOAL_DECODE};
    status = mkv_kept_reserve(pass) ? MKV_OK : mkv_no_memory(error);
    if (!status) {
        step_through(pass, MKV_WIDE, cells);
        step_through(pass, MKV_BEST_PATH, cells);
    }
    mkv_pass_free(pass);
    return status;
}
