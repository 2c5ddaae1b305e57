/* A recogniser's model, and its file. */
#ifndef MKV_APPS_SPEECH_MODEL_H
#define MKV_APPS_SPEECH_MODEL_H

#include "corpus.h"
#include "words.h"

#include <markovia/mixtures.h>

/* The first emissions are those of silence. */
constexpr uint32_t MKV_SILENCE_STATES = 3;
constexpr size_t MKV_MOST_PHONES = 255;
constexpr size_t MKV_MOST_UNIT_STATES = 100;

/* Each state of each unit has a tree, whose root is at unit * n_states + state. A fork asks whether the phone
 * on one side is in a set, in which MKV_MOST_PHONES stands for the word's edge. */
typedef struct {
    uint32_t emission; /* MKV_NONE for a fork */
    uint32_t side;     /* 0 before, 1 after */
    uint32_t no;       /* the node for yes follows it */
    uint32_t members[(MKV_MOST_PHONES + 1) / 32];
} mkv_tree_node;

/* There are three sets of emissions. The first is for a recording that is normalised alone. The others are
 * for a speaker of whom there is more: a broad one, which is seldom badly wrong about a new voice, and a
 * sharp one for when the frames have been adapted. */
typedef enum { MKV_ALONE, MKV_ROUGH, MKV_ADAPTED, MKV_N_VIEWS } mkv_view;

typedef struct {
    mkv_frame means, variances;
} mkv_moments;

typedef struct {
    struct {
        uint32_t rate, n_states, n_emissions, n_nodes, has_phones;
        mkv_moments voice; /* of the training frames that are loud */
    } head;
    mkv_pronouncer lexicon;
    mkv_tree_node *nodes;
    float *stays; /* [n_emissions]: the chance that a state lasts another frame */
    mkv_mixtures *mixtures[MKV_N_VIEWS];
} mkv_speech_model;

void mkv_speech_model_clear(mkv_speech_model *model);
mkv_status mkv_speech_model_write(const mkv_speech_model *model, FILE *file, mkv_error *error);

/* Clear it afterwards, even if this fails. */
mkv_status mkv_speech_model_load(const char *path, mkv_speech_model *model, mkv_error *error);

/* A state of one of the sounds of a pronunciation. */
typedef struct {
    uint32_t unit, state, neighbours[2];
} mkv_context;

mkv_context mkv_context_of(const mkv_pronouncer *lexicon, const mkv_pronunciation *pronunciation,
                           uint32_t sound, uint32_t state);
uint32_t mkv_emission_for(const mkv_speech_model *model, const mkv_context *context);

static inline bool mkv_is_member(const mkv_tree_node *node, uint32_t phone) {
    return node->members[phone / 32] >> phone % 32 & 1;
}

#endif
