/* Every family on every kind of chain, each with a model and data. */
#ifndef MKV_TESTS_PAIRS_H
#define MKV_TESTS_PAIRS_H

#include "kit.h"

constexpr int N_STATES = 2;
constexpr int N_ROWS = 12400;
constexpr int N_SEQUENCES = 7;

extern const size_t LENGTHS[N_SEQUENCES];
extern const mkv_custom_family RAYLEIGH;

void check_every_pair(void (*check)(problem *));

/* All but the last, which is long. */
mkv_data short_sequences(const problem *made);

double score_of(const mkv_model *model, const mkv_data *data, size_t threads);

#endif
