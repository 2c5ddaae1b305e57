/* What the tagger sees of a word and its neighbours. Most features depend on one word alone, so they are
 * worked out once for each distinct word. A change here needs a new version of the model file. */
#ifndef MKV_APPS_TAG_FEATURES_H
#define MKV_APPS_TAG_FEATURES_H

#include "io/keys.h"

/* A word has features for itself, and for the words that it stands beside. */
enum { MKV_ITSELF, MKV_BEFORE, MKV_AFTER, MKV_TWO_BEFORE, MKV_TWO_AFTER, MKV_N_ROLES };

constexpr int MKV_N_WORD_FEATURES = 36;
constexpr int MKV_N_JOINT_FEATURES = 6;

/* Those of a role run from its entry here to the next. */
extern const size_t MKV_ROLE_STARTS[MKV_N_ROLES + 1];

/* How far from a word the one in each role is. */
extern const int MKV_ROLE_PLACES[MKV_N_ROLES];

typedef struct {
    uint64_t folded, shape, ending;
} mkv_traits;

/* Fills keys[MKV_N_WORD_FEATURES], with 0 for those that the word lacks. An empty word is the edge of a
 * sentence. False if out of memory. */
bool mkv_describe_word(mkv_span text, mkv_traits *traits, uint64_t *keys);

/* Fills keys[MKV_N_JOINT_FEATURES], from the traits of the word before, the word and the word after. */
void mkv_describe_joint(const mkv_traits *before, const mkv_traits *own, const mkv_traits *after,
                        uint64_t *keys);

/* The same for any letter case, composition, digits or curl of quotes. 0 if out of memory. */
uint64_t mkv_folded_key(mkv_span word);

/* Scripts that put no spaces between words have numbers from 1. Others have 0. */
int mkv_unspaced_script(int32_t code);

#endif
