/* The lengths of genes, and the gaps between them. */
#include "learn.h"

/* Gaps are learnt from the model's own calls, so their scores are drawn toward that of a far one, and each
 * base of an overlap costs a little more. */
constexpr double GAP_WEIGHT = 0.45;
constexpr double FAR_SCORE = -7;
constexpr double OVERLAP_COST = 0.05;

/* The gaps from MKV_FAR to this tell how likely any one far gap is. */
constexpr ptrdiff_t FAR_REACH = 200;

enum { TANDEM, CONVERGING, DIVERGING, N_MEETINGS };

static size_t meeting_of(bool is_reverse_before, bool is_reverse_after) {
    return is_reverse_before == is_reverse_after ? TANDEM : is_reverse_after ? CONVERGING : DIVERGING;
}

/* The share of all gaps that are just so long, in a usual genome. Genes in tandem often share the bases of a
 * stop and a start. */
static double usual_share(size_t meeting, ptrdiff_t gap) {
    double overlap = gap < 0 ? (double)-gap : 0;
    if (meeting != TANDEM)
        return meeting == CONVERGING ? 0.001 * exp(-overlap / 25)
               : gap == MKV_FAR      ? 0.0005
                                     : 0.0002 * exp(-overlap / 12);
    return gap == -4 ? 0.08 : gap == -1 ? 0.03 : gap == MKV_FAR ? 0.0012 : 0.004 * exp(-overlap / 12);
}

static double mean_count(const double *counts, ptrdiff_t low, ptrdiff_t high) {
    double total = 0;
    low = low < -MKV_LONGEST_OVERLAP ? -MKV_LONGEST_OVERLAP : low;
    for (ptrdiff_t gap = low; gap <= high; gap++)
        total += counts[gap + MKV_LONGEST_OVERLAP];
    return total / (double)(high - low + 1);
}

/* Only short overlaps in tandem differ from one length to the next. */
static double smoothed(const double *counts, size_t meeting, ptrdiff_t gap) {
    constexpr ptrdiff_t LONG_OVERLAP = -12;
    if (gap == MKV_FAR)
        return mean_count(counts, MKV_FAR, FAR_REACH - 1);
    if (meeting != TANDEM)
        return mean_count(counts, gap - 8, gap + 8);
    if (gap <= LONG_OVERLAP)
        return mean_count(counts, gap - 6, gap + 6 < LONG_OVERLAP ? gap + 6 : LONG_OVERLAP);
    ptrdiff_t reach = gap < 0 ? 0 : 1 + gap / 10;
    return mean_count(counts, gap == 0 ? 0 : gap - reach, gap + reach);
}

static void learn_gaps(const mkv_lesson *lesson, mkv_gene_model *model) {
    double counts[N_MEETINGS][MKV_LONGEST_OVERLAP + FAR_REACH] = {}, n_gaps = 0, n_made_up = 300;
    for (size_t w = 0; w < lesson->n_results; w++)
        for (size_t i = 1; i < lesson->results[w].calls.count; i++, n_gaps++) {
            const mkv_gene *gene = &lesson->results[w].calls.items[i];
            ptrdiff_t gap = (ptrdiff_t)gene->left - gene[-1].right;
            if (gap >= -MKV_LONGEST_OVERLAP && gap < FAR_REACH)
                counts[meeting_of(gene[-1].is_reverse, gene->is_reverse)][gap + MKV_LONGEST_OVERLAP]++;
        }
    for (size_t strands = 0; strands < 4; strands++)
        for (ptrdiff_t gap = -MKV_LONGEST_OVERLAP; gap <= MKV_FAR; gap++) {
            /* Either strand has half the tandem gaps, and all of one other kind. */
            size_t meeting = meeting_of(strands / 2, strands % 2);
            double share = (smoothed(counts[meeting], meeting, gap) + n_made_up * usual_share(meeting, gap)) /
                           (n_gaps + n_made_up) * (meeting == TANDEM ? 1 : 2);
            model->gaps[strands / 2][strands % 2][gap + MKV_LONGEST_OVERLAP] =
                (float)(FAR_SCORE + GAP_WEIGHT * (log(share) - FAR_SCORE) +
                        (gap < 0 ? OVERLAP_COST * (double)gap : 0));
        }
}

static void learn_lengths(const mkv_lesson *lesson, mkv_gene_model *model) {
    constexpr double USUAL = 5.55;
    double count = 100, sum = 0, squares = 0.5 * count;
    for (size_t w = 0; w < lesson->n_results; w++)
        for (size_t i = 0; i < lesson->results[w].calls.count; i++) {
            const mkv_gene *gene = &lesson->results[w].calls.items[i];
            double deviation =
                gene->lacks_start || gene->lacks_stop ? 0 : log((gene->right - gene->left) / 3.0) - USUAL;
            count += !gene->lacks_start && !gene->lacks_stop;
            sum += deviation;
            squares += deviation * deviation;
        }
    model->log_length = (float)(USUAL + sum / count);
    model->spread = (float)(0.9 * sqrt(squares / count - sum * sum / count / count));
}

void mkv_learn_layout(const mkv_lesson *lesson, mkv_gene_model *model) {
    learn_gaps(lesson, model);
    learn_lengths(lesson, model);
}
