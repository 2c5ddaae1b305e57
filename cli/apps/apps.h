/* The commands of the applications, and what they share.
 *
 * Each keeps its application's objects in a struct of its own, and frees them at its end. That struct is
 * static: a job that runs out of memory exits on the spot, and a leak checker must still find them then. */
#ifndef MKV_CLI_APPS_H
#define MKV_CLI_APPS_H

#include "../cli.h"

mkv_status run_tag_train(job *run);
mkv_status run_tag_apply(job *run);
mkv_status run_tag_evaluate(job *run);
mkv_status run_structure_train(job *run);
mkv_status run_structure_predict(job *run);
mkv_status run_structure_evaluate(job *run);
mkv_status run_match(job *run);
mkv_status run_genes(job *run);
mkv_status run_profile_build(job *run);
mkv_status run_profile_search(job *run);
mkv_status run_profile_align(job *run);
mkv_status run_speech_train(job *run);
mkv_status run_speech_recognize(job *run);
mkv_status run_speech_align(job *run);
mkv_status run_speech_evaluate(job *run);

/* A model is not text, so it needs a file. This opens it as the job's output. */
mkv_status open_model_output(job *run);

/* Commits it, and makes standard output the job's again, for a summary. */
mkv_status close_model_output(job *run);

/* A copy of a path without its ending, nor any .gz after that. */
char *without_ending(job *run, const char *path);

/* How often each true label was given each label. The last row is of true labels that the model lacks. */
typedef struct {
    const char *const *names;
    size_t n_labels;
    size_t *counts; /* [n_labels + 1][n_labels] */
} confusion;

confusion confusion_new(job *run, const char *const *names, size_t n_labels);

typedef struct {
    size_t n_right, n_all;
} share;

share share_right(const confusion *found);

/* As a percentage for a person, and as a fraction or null for JSON. */
const char *share_text(job *run, share part);
const char *share_json(job *run, share part);

/* Each label's count, precision and recall. For a person, the commonest mistakes follow. */
void print_confusion(job *run, const confusion *found);
void print_confusion_as_json(job *run, const confusion *found);

#endif
