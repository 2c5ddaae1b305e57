#include "hmm.h"

#include "io/number.h"

#include <math.h>
#include <strings.h>

const char *const MKV_CUTOFF_NAMES[] = {"GA", "TC", "NC"};
const char *const MKV_MARK_NAMES[] = {"CONS", "RF", "MM", "CS"};
const char *const MKV_SCORE_NAMES[] = {"MSV", "VITERBI", "FORWARD"};

void mkv_heading_clear(mkv_heading *heading) {
    free(heading->name);
    free(heading->accession);
    free(heading->description);
    *heading = (mkv_heading){};
}

void mkv_hmm_clear(mkv_hmm *hmm) {
    mkv_heading_clear(&hmm->heading);
    free(hmm->matches);
    free(hmm->moves);
    *hmm = (mkv_hmm){};
}

void mkv_hmms_clear(mkv_hmm_list *list) {
    for (size_t i = 0; i < list->count; i++)
        mkv_hmm_clear(&list->items[i]);
    free(list->items);
    *list = (mkv_hmm_list){};
}

/* Reads "24.5 24.5;", or one number for both. It changes the text. */
static bool read_scores(char *text, mkv_cutoff *cutoff) {
    const char *first = strtok_r(text, " \t;", &text),
               *second = first ? strtok_r(nullptr, " \t;", &text) : nullptr;
    return cutoff->is_given = first && mkv_read_number(first, '.', &cutoff->sequence) &&
                              mkv_read_number(second ? second : first, '.', &cutoff->domain);
}

void mkv_read_cutoff(mkv_word_reader *words, const char *tag, mkv_heading *heading) {
    for (int cutoff = 0; cutoff < MKV_N_CUTOFFS; cutoff++)
        if (strcasecmp(tag, MKV_CUTOFF_NAMES[cutoff]) == 0 &&
            !read_scores(words->rest, &heading->cutoffs[cutoff]))
            mkv_refuse_line(words, "%s needs two scores", tag);
}

bool mkv_hmm_reserve(mkv_hmm *hmm, size_t n_nodes) {
    hmm->n_nodes = n_nodes;
    hmm->matches = calloc(n_nodes, sizeof *hmm->matches);
    hmm->moves = calloc(n_nodes + 1, sizeof *hmm->moves);
    return hmm->matches && hmm->moves;
}

/* It is a capital if it is likelier than not. */
void mkv_find_consensus(mkv_hmm *hmm) {
    for (mkv_match_state *match = hmm->matches; match < hmm->matches + hmm->n_nodes; match++) {
        size_t best = 0;
        for (size_t amino = 1; amino < MKV_N_AMINO; amino++)
            best = match->emissions[amino] > match->emissions[best] ? amino : best;
        match->marks[MKV_CONSENSUS] = (char)(MKV_RESIDUES[best] | (match->emissions[best] < 0.5F ? ' ' : 0));
    }
    hmm->has_marks[MKV_CONSENSUS] = true;
}

/* Of all that a pass through the whole profile emits. */
void mkv_find_composition(mkv_hmm *hmm) {
    double use = 1, all = 0, sums[MKV_N_AMINO] = {};
    for (size_t k = 0; k <= hmm->n_nodes; k++) {
        const float *moves = hmm->moves[k];
        double inserts = moves[MKV_IM] > 0 ? use * moves[MKV_MI] / moves[MKV_IM] : 0;
        for (size_t amino = 0; amino < MKV_N_AMINO; amino++)
            sums[amino] +=
                inserts * MKV_BACKGROUND[amino] + (k ? use * hmm->matches[k - 1].emissions[amino] : 0);
        all += inserts + (k ? use : 0);
        use = mkv_next_node_use(use, moves);
    }
    for (size_t amino = 0; amino < MKV_N_AMINO; amino++)
        hmm->composition[amino] = all > 0 ? sums[amino] / all : MKV_BACKGROUND[amino];
}

double mkv_bits_per_node(const mkv_hmm *hmm) {
    double bits = 0;
    for (size_t k = 0; k < hmm->n_nodes; k++)
        for (size_t amino = 0; amino < MKV_N_AMINO; amino++) {
            float chance = hmm->matches[k].emissions[amino];
            bits += chance > 0 ? chance * log2f(chance / (float)MKV_BACKGROUND[amino]) : 0;
        }
    return bits / (double)hmm->n_nodes;
}

/* A letter that stands for several amino acids has their mean score, and a stop matches nothing. */
mkv_status mkv_hmm_aligner(const mkv_hmm *hmm, mkv_aligner **aligner, mkv_error *error) {
    float (*odds)[MKV_N_RESIDUES] = calloc(hmm->n_nodes, sizeof *odds);
    if (!odds)
        return mkv_io_no_memory(error);
    for (size_t k = 0; k < hmm->n_nodes; k++) {
        double scores[MKV_N_RESIDUES];
        for (size_t amino = 0; amino < MKV_N_AMINO; amino++)
            scores[amino] =
                logf(odds[k][amino] = hmm->matches[k].emissions[amino] / (float)MKV_BACKGROUND[amino]);
        mkv_average_over_codes(scores, MKV_BACKGROUND);
        for (size_t code = MKV_N_AMINO; code < MKV_STOP; code++)
            odds[k][code] = expf((float)scores[code]);
    }
    mkv_status status = mkv_aligner_new(
        &(mkv_profile){hmm->n_nodes, MKV_N_RESIDUES, (const float *)odds, (const float *)hmm->moves}, aligner,
        error);
    free(odds);
    return status;
}
