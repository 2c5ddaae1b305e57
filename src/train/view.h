/* Ways of looking at data, as points to cluster. States may differ in level or in spread, and from row to
 * row or only over a stretch, so each start looks in a way drawn at random. */
#ifndef MKV_TRAIN_VIEW_H
#define MKV_TRAIN_VIEW_H

#include "model/model.h"
#include "train/cluster.h"

typedef struct {
    mkv_data sample;   /* rows from all over the data, each after its lags */
    size_t *rows;      /* where they came from */
    mkv_points points; /* one for each, free of the data's units */
    size_t reach;      /* how many rows on either side a point averages over */
} mkv_view;

/* Check arena->failed afterwards. */
mkv_view mkv_view_new(const mkv_model *model, const mkv_data *data, const mkv_column_summary *summaries,
                      mkv_random *random, mkv_arena *arena);

#endif
