#include "base/sum.h"
#include "infer/infer.h"

bool mkv_accumulate_known(const mkv_model *model, const mkv_data *data, const int32_t *states,
                          double *statistics) {
    mkv_pass *pass = mkv_pass_new(model, data);
    if (!pass)
        return false;
    mkv_feed *feed = &pass->feed;
    mkv_piece whole = {.end = data->n_rows, .latest = data->n_rows};
    mkv_batch batch = mkv_batch_new(model->kernels, 1, feed->tile_rows);
    mkv_batch_add(&batch, &whole, 0, 0);
    mkv_fill(statistics, model->n_statistics, 0);
    for (mkv_span span = {0}; span.end < batch.n_steps;) {
        span = mkv_span_after(&batch, span.end);
        double *weight = pass->posterior;
        for (size_t t = span.begin; t < span.end; t++)
            for (size_t k = 0; k < model->n_states; k++)
                *weight++ = states[t] == (int32_t)k;
        mkv_feed_load(feed, &batch, span);
        mkv_feed_accumulate(feed, mkv_feed_as_tile(feed, &batch, span, pass->posterior, feed->tile),
                            statistics);
    }
    mkv_pass_free(pass);
    return true;
}
