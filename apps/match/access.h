/* What OpenStreetMap's tags say of who may go where, and how fast. */
#ifndef MKV_APPS_MATCH_ACCESS_H
#define MKV_APPS_MATCH_ACCESS_H

#include "draft.h"

constexpr int MKV_N_KEYS = 26;
constexpr int MKV_VALUE_SIZE = 256;

/* Those of one way or relation that matter. An absent one is empty. */
typedef struct {
    char values[MKV_N_KEYS][MKV_VALUE_SIZE];
} mkv_tags;

void mkv_tags_clear(mkv_tags *tags);
void mkv_tags_set(mkv_tags *tags, mkv_span key, mkv_span value);

/* MKV_CLOSED if it is no road for this mode. */
int mkv_ways_of(const mkv_tags *tags, mkv_mode mode);

/* For a car, in km/h. */
double mkv_speed_of(const mkv_tags *tags);
const char *mkv_name_of(const mkv_tags *tags);

typedef enum { MKV_ANY_TURN, MKV_NO_TURN, MKV_ONLY_TURN } mkv_turn_rule;

mkv_turn_rule mkv_turn_rule_of(const mkv_tags *tags, mkv_mode mode);

/* Both also read the cells of an edge table. They give MKV_CLOSED or NaN for what they do not know. */
int mkv_read_oneway(const char *text);
double mkv_read_speed(const char *text);

#endif
