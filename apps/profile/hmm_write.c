/* Writing HMMER3 text. It has no date, so the same alignment always gives the same file. */
#include "hmm.h"

#include <math.h>

constexpr int FIELD_WIDTH = 9;

/* There are 47 to a node, and printf would take longer than building the profile. */
static void write_chance(double chance, FILE *out) {
    char field[] = "        *";
    long digits = chance > 0 ? lrint(fmax(-log(chance), 0) * 1e5) : -1;
    for (int at = FIELD_WIDTH - 1; digits >= 0 && at > 0 && (digits > 0 || at >= 2); at--) {
        field[at] = (char)(at == 3 ? '.' : '0' + digits % 10);
        digits /= at == 3 ? 1 : 10;
    }
    fwrite_unlocked(field, 1, FIELD_WIDTH, out);
}

static void write_header(const mkv_hmm *hmm, FILE *out) {
    static const int marks[] = {MKV_REFERENCE, MKV_MASK, MKV_CONSENSUS, MKV_STRUCTURE};
    const mkv_heading *heading = &hmm->heading;
    fprintf(out, "HMMER3/f [markovia %s]\nNAME  %s\n", MKV_VERSION, heading->name);
    if (heading->accession)
        fprintf(out, "ACC   %s\n", heading->accession);
    if (heading->description)
        fprintf(out, "DESC  %s\n", heading->description);
    fprintf(out, "LENG  %zu\nALPH  amino\n", hmm->n_nodes);
    for (size_t i = 0; i < MKV_N_MARKS; i++)
        fprintf(out, "%-5s %s\n", MKV_MARK_NAMES[marks[i]], hmm->has_marks[marks[i]] ? "yes" : "no");
    fprintf(out, "MAP   yes\nNSEQ  %zu\nEFFN  %f\n", hmm->n_sequences, hmm->effective_count);
    for (size_t i = 0; i < MKV_N_CUTOFFS; i++)
        if (heading->cutoffs[i].is_given)
            fprintf(out, "%-5s %.2f %.2f\n", MKV_CUTOFF_NAMES[i], heading->cutoffs[i].sequence,
                    heading->cutoffs[i].domain);
    for (size_t kind = 0; kind < MKV_N_SCORES; kind++)
        fprintf(out, "STATS LOCAL %-8s %8.4f %8.5f\n", MKV_SCORE_NAMES[kind], hmm->laws[kind].location,
                hmm->laws[kind].slope);
    fputs("HMM     ", out);
    for (size_t amino = 0; amino < MKV_N_AMINO; amino++)
        fprintf(out, "     %c   ", MKV_RESIDUES[amino]);
    fputs("\n            m->m     m->i     m->d     i->m     i->i     d->m     d->d\n", out);
}

static void write_match(const mkv_hmm *hmm, size_t k, FILE *out) {
    const mkv_match_state *match = &hmm->matches[k - 1];
    fprintf(out, " %6zu ", k);
    for (size_t amino = 0; amino < MKV_N_AMINO; amino++)
        write_chance(match->emissions[amino], out);
    fprintf(out, " %6u", match->column);
    for (size_t mark = 0; mark < MKV_N_MARKS; mark++)
        fprintf(out, " %c", hmm->has_marks[mark] ? match->marks[mark] : '-');
}

void mkv_hmm_write(const mkv_hmm *hmm, FILE *out) {
    write_header(hmm, out);
    fputs("  COMPO ", out);
    for (size_t amino = 0; amino < MKV_N_AMINO; amino++)
        write_chance(hmm->composition[amino], out);
    for (size_t k = 0; k <= hmm->n_nodes; k++) {
        if (k > 0)
            write_match(hmm, k, out);
        fputs("\n        ", out);
        for (size_t amino = 0; amino < MKV_N_AMINO; amino++)
            write_chance(MKV_BACKGROUND[amino], out);
        fputs("\n        ", out);
        for (size_t move = 0; move < MKV_N_MOVES; move++)
            write_chance(hmm->moves[k][move], out);
        fputc('\n', out);
    }
    fputs("//\n", out);
}
