/* Reading HMMER3 text. Its probabilities are negative natural logs, with a star for zero. */
#include "hmm.h"
#include "io/number.h"

#include <math.h>
#include <strings.h>

typedef struct {
    mkv_word_reader words;
    mkv_hmm *hmm;
    char revision;
    double n_nodes;
    bool is_protein;
} reading;

static const char *name_of(const reading *work) {
    return work->hmm->heading.name ? work->hmm->heading.name : "";
}

static bool refuse_cut(reading *work) {
    return mkv_refuse_line(&work->words, "profile \"%.200s\" is cut off", name_of(work));
}

/* Only the line that ends a profile may end the file. */
static bool need_line(reading *work) {
    mkv_word_reader *words = &work->words;
    return (mkv_next_line(words) && words->line.has_ending && strcmp(words->rest, "//") != 0 &&
            !(work->hmm->n_nodes > 0 ? strstr(words->rest, "HMMER3/") != nullptr
                                     : strncmp(words->rest, "HMMER3/", 7) == 0)) ||
           refuse_cut(work);
}

static bool read_number(reading *work, double *number) {
    const char *word = mkv_next_word(&work->words);
    if (!*word)
        return mkv_refuse_line(&work->words, "the line has too few numbers");
    *number = INFINITY;
    return strcmp(word, "*") == 0 || mkv_read_number(word, '.', number) ||
           mkv_refuse_line(&work->words, "\"%.50s\" is not a number", word);
}

static bool read_chances(reading *work, float *chances, size_t count, bool must_sum_to_one) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        double cost = 0;
        if (!read_number(work, &cost))
            return false;
        if (cost < 0)
            return mkv_refuse_line(&work->words, "%g stands for a probability above 1", cost);
        sum += chances[i] = expf((float)-cost);
    }
    return (must_sum_to_one ? fabs(sum - 1) < 0.009 : sum < 1.009) ||
           mkv_refuse_line(&work->words, "some probabilities here sum to %.4g, not 1", sum);
}

static bool read_law(reading *work) {
    const char *mode = mkv_next_word(&work->words), *name = mkv_next_word(&work->words);
    for (int kind = 0; kind < MKV_N_SCORES; kind++) {
        mkv_score_law *law = &work->hmm->laws[kind];
        if (strcasecmp(mode, "LOCAL") == 0 && strcasecmp(name, MKV_SCORE_NAMES[kind]) == 0)
            return (read_number(work, &law->location) && read_number(work, &law->slope) && law->slope > 0 &&
                    isfinite(law->location + law->slope)) ||
                   mkv_refuse_line(&work->words, "STATS needs a location and a slope above 0");
    }
    return true;
}

/* Tags that it does not know are skipped, as are those that only tell where a profile came from. */
static bool read_tag(reading *work, const char *tag) {
    mkv_word_reader *words = &work->words;
    mkv_heading *heading = &work->hmm->heading;
    for (int mark = 0; mark < MKV_N_MARKS; mark++)
        if (strcasecmp(tag, MKV_MARK_NAMES[mark]) == 0)
            work->hmm->has_marks[mark] = strcasecmp(mkv_next_word(words), "yes") == 0;
    mkv_read_cutoff(words, tag, heading);
    if (strcasecmp(tag, "NAME") == 0)
        return mkv_keep_text(words, &heading->name, mkv_next_word(words));
    if (strcasecmp(tag, "ACC") == 0)
        return mkv_keep_text(words, &heading->accession, mkv_next_word(words));
    if (strcasecmp(tag, "DESC") == 0)
        return mkv_keep_text(words, &heading->description, mkv_rest_of_line(words));
    if (strcasecmp(tag, "LENG") == 0)
        return (read_number(work, &work->n_nodes) && work->n_nodes >= 1 && work->n_nodes <= MKV_MOST_NODES &&
                work->n_nodes == floor(work->n_nodes)) ||
               mkv_refuse_line(words, "LENG must be a whole number from 1 to %zu", MKV_MOST_NODES);
    if (strcasecmp(tag, "ALPH") == 0)
        return (work->is_protein = strcasecmp(mkv_rest_of_line(words), "amino") == 0) ||
               mkv_refuse_line(words, "profile \"%.200s\" is for %.20s, not for proteins", name_of(work),
                               words->rest);
    return strcasecmp(tag, "STATS") != 0 || read_law(work);
}

static bool read_header(reading *work) {
    mkv_word_reader *words = &work->words;
    for (const char *tag; need_line(work) && strcasecmp(tag = mkv_next_word(words), "HMM") != 0;)
        if (!read_tag(work, tag))
            return false;
    const char *missing = !work->hmm->heading.name ? "NAME" : work->n_nodes == 0 ? "LENG" : "ALPH";
    if (words->status || !work->hmm->heading.name || work->n_nodes == 0 || !work->is_protein) {
        mkv_refuse_line(words, "the profile has no %s line", missing);
        return false;
    }
    if (!mkv_hmm_reserve(work->hmm, (size_t)work->n_nodes))
        return mkv_lack_memory(words);
    return need_line(work);
}

/* Revision e added the consensus, and f the mask. */
static bool read_match(reading *work, size_t k) {
    mkv_word_reader *words = &work->words;
    mkv_match_state *match = &work->hmm->matches[k - 1];
    if (strtoull(mkv_next_word(words), nullptr, 10) != k)
        return mkv_refuse_line(words, "node %zu of profile \"%.200s\" should begin here", k, name_of(work));
    if (!read_chances(work, match->emissions, MKV_N_AMINO, true))
        return false;
    match->column = (uint32_t)strtoul(mkv_next_word(words), nullptr, 10);
    for (int mark = 0; mark < MKV_N_MARKS; mark++) {
        bool is_written = work->revision >= (mark == MKV_CONSENSUS ? 'e' : mark == MKV_MASK ? 'f' : 'a');
        match->marks[mark] = *(is_written ? mkv_next_word(words) : "");
        work->hmm->has_marks[mark] &= match->marks[mark] > ' ';
    }
    return true;
}

/* Inserts are scored as background, whatever the file says. */
static bool read_inserts_and_moves(reading *work, size_t k) {
    float inserts[MKV_N_AMINO], *moves = work->hmm->moves[k];
    return read_chances(work, inserts, MKV_N_AMINO, false) && need_line(work) &&
           read_chances(work, moves + MKV_MM, 3, true) && read_chances(work, moves + MKV_IM, 2, false) &&
           read_chances(work, moves + MKV_DM, 2, false);
}

static bool read_nodes(reading *work) {
    mkv_word_reader *words = &work->words;
    mkv_hmm *hmm = work->hmm;
    float composition[MKV_N_AMINO] = {};
    bool has_composition = need_line(work) && strncasecmp(words->rest, "COMPO", 5) == 0;
    if (words->status ||
        (has_composition &&
         !(mkv_next_word(words) && read_chances(work, composition, MKV_N_AMINO, true) && need_line(work))))
        return false;
    for (size_t k = 0; k <= hmm->n_nodes; k++)
        if ((k > 0 && !(need_line(work) && read_match(work, k) && need_line(work))) ||
            !read_inserts_and_moves(work, k))
            return false;
    for (size_t amino = 0; amino < MKV_N_AMINO; amino++)
        hmm->composition[amino] = composition[amino];
    if (!has_composition)
        mkv_find_composition(hmm);
    if (!hmm->has_marks[MKV_CONSENSUS])
        mkv_find_consensus(hmm);
    if (!mkv_next_line(words) || strcmp(words->rest, "/") == 0)
        return refuse_cut(work);
    return strcmp(words->rest, "//") == 0 ||
           mkv_refuse_line(words, "profile \"%.200s\" should end here with //, after its %zu nodes",
                           name_of(work), hmm->n_nodes);
}

static const char *mistaken_for(const char *line) {
    return strncmp(line, "HMMER2", 6) == 0 ? " (hmmconvert converts HMMER2 files)"
           : strcasestr(line, "# STOCKHOLM")
               ? " (this is an alignment: markovia profile build makes a profile)"
           : *line == '>' ? " (this is FASTA: the profiles come first, then the sequences)"
                          : "";
}

static bool read_profile(reading *work, mkv_hmm_list *list) {
    mkv_word_reader *words = &work->words;
    const char *first = words->rest;
    if (strncasecmp(first, "HMMER3/", 7) != 0)
        return mkv_refuse_line(words, "a profile begins with a line such as HMMER3/f%s", mistaken_for(first));
    if (!mkv_reserve(&list->items, &list->capacity, list->count + 1, sizeof *list->items))
        return mkv_lack_memory(words);
    *work = (reading){*words, &list->items[list->count++], (char)(first[7] | ' ')};
    *work->hmm = (mkv_hmm){};
    if (!read_header(work) || !read_nodes(work))
        return false;
    const mkv_score_law *laws = work->hmm->laws;
    if (laws[MKV_SEGMENT_SCORES].slope * laws[MKV_PATH_SCORES].slope * laws[MKV_SUM_SCORES].slope == 0)
        words->status = mkv_calibrate(work->hmm, 0, words->error);
    return !words->status;
}

mkv_status mkv_hmms_read(const char *path, mkv_hmm_list *list, mkv_error *error) {
    reading work = {};
    mkv_word_reader *words = &work.words;
    if (mkv_words_open(words, path, error))
        return words->status;
    while (mkv_next_line(words))
        if (*words->rest != '#' || *mistaken_for(words->rest))
            read_profile(&work, list);
    if (!words->status && list->count == 0)
        words->status = mkv_fail(error, MKV_BAD_DATA, "%s: there are no profiles", mkv_path_name(path));
    return mkv_words_close(words);
}
