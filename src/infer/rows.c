/* Work in which rows are independent of each other. */
#include "base/error.h"
#include "base/sum.h"
#include "infer/infer.h"

#include <string.h>

mkv_pass *mkv_pass_over_rows(const mkv_model *model, const mkv_data *data, mkv_piece *whole) {
    mkv_pass *pass = mkv_pass_new(model, data);
    *whole = (mkv_piece){.end = data->n_rows, .latest = data->n_rows};
    if (pass) {
        pass->batch = mkv_batch_new(model, 1, pass->feed.tile_rows);
        mkv_batch_add(&pass->batch, whole, 0, 0);
    }
    return pass;
}

bool mkv_accumulate_known(const mkv_model *model, const mkv_data *data, mkv_known_weights weights,
                          double *statistics) {
    mkv_piece whole;
    mkv_pass *pass = mkv_pass_over_rows(model, data, &whole);
    if (!pass)
        return false;
    mkv_feed *feed = &pass->feed;
    mkv_fill(statistics, model->n_statistics, 0);
    for (mkv_steps span = {}; span.end < data->n_rows;) {
        span = mkv_steps_after(&pass->batch, span.end);
        double *weight = pass->posterior;
        for (size_t t = span.begin, run = 1 + model->n_lags; t < span.end; t++)
            for (size_t k = 0; k < model->n_states; k++)
                *weight++ = weights.states ? t % run == run - 1 && weights.states[t / run] == (int32_t)k
                                           : weights.matrix[t * model->n_states + k];
        mkv_feed_load(feed, &pass->batch, span);
        mkv_feed_accumulate(
            feed, mkv_feed_as_tile(feed, &pass->batch, model->n_states, pass->posterior, feed->tile),
            statistics);
    }
    mkv_pass_free(pass);
    return true;
}

mkv_status mkv_log_densities(const mkv_model *model, const mkv_data *data, double *log_density,
                             mkv_error *error) {
    mkv_status status = mkv_model_check_whole(model, error);
    if (status || (status = mkv_data_check_shape(model, data, error)))
        return status;
    mkv_piece whole;
    mkv_data unlabelled = *data;
    unlabelled.labels = nullptr;
    mkv_pass *pass = mkv_pass_over_rows(model, &unlabelled, &whole);
    if (!pass)
        return mkv_no_memory(error);
    for (mkv_steps span = {}; span.end < data->n_rows;) {
        span = mkv_steps_after(&pass->batch, span.end);
        if (!mkv_feed_load(&pass->feed, &pass->batch, span)) {
            status = mkv_data_check_values(model, data, error);
            break;
        }
        mkv_feed_log_densities(&pass->feed, &pass->batch, pass->density);
        mkv_feed_store(&pass->feed, &pass->batch, span, pass->density, log_density);
    }
    mkv_blank_heads(model, data, model->n_states, log_density, nullptr);
    mkv_pass_free(pass);
    return status;
}

bool mkv_log_moves(const mkv_model *model, const mkv_data *data, double *log_moves) {
    size_t n_links = model->transitions.n_moves;
    mkv_piece whole;
    mkv_pass *pass = mkv_pass_over_rows(model, data, &whole);
    for (mkv_steps span = {}; pass && span.end < data->n_rows;) {
        span = mkv_steps_after(&pass->batch, span.end);
        mkv_feed_load(&pass->feed, &pass->batch, span);
        memcpy(log_moves + span.begin * n_links,
               mkv_feed_links(&pass->feed, &pass->batch, MKV_LOGS_ONWARD).log_weight,
               (span.end - span.begin) * n_links * sizeof *log_moves);
    }
    mkv_pass_free(pass);
    return pass != nullptr;
}
