/* The candidates are the steps of a lattice, from the left. A step's states say that the last gene is this
 * one, or that it was on either strand and ended too far back to matter. A gene follows one of those, or a
 * near gene by the score of their gap. */
#include "decode.h"

enum { FAR_FORWARD, FAR_REVERSE, THIS_GENE, N_STATES };

constexpr float LEAST_LESSON = 0.02F;

static int from_the_left(const void *one, const void *other) {
    const mkv_gene *a = one, *b = other;
    return a->left != b->left     ? (a->left > b->left) - (a->left < b->left)
           : a->right != b->right ? (a->right > b->right) - (a->right < b->right)
                                  : a->is_reverse - b->is_reverse;
}

static int ascending(const void *one, const void *other) {
    uint64_t a = *(const uint64_t *)one, b = *(const uint64_t *)other;
    return (a > b) - (a < b);
}

typedef struct {
    const mkv_gene_decoder *decoder;
    const mkv_gene *genes;
    size_t count;
    size_t n_passed; /* in the order of their right ends */
} chaining;

static const mkv_gene *by_right_end(const chaining *work, size_t rank) {
    return &work->genes[(uint32_t)work->decoder->order[rank]];
}

static mkv_node node_of(const chaining *work, const mkv_gene *gene) {
    return (mkv_node){(size_t)(gene - work->genes), THIS_GENE};
}

/* Into a far state and, if there is one, into the step's gene. */
static void link_far(const chaining *work, mkv_node from, bool strand, const mkv_gene *gene) {
    mkv_lattice_link(work->decoder->lattice, from, strand, from.step == MKV_NOWHERE ? -M_LN2 : 0, 0);
    if (gene)
        mkv_lattice_link(work->decoder->lattice, from, THIS_GENE,
                         work->decoder->model->gaps[strand][gene->is_reverse][MKV_N_GAPS - 1] -
                             (from.step == MKV_NOWHERE ? M_LN2 : 0),
                         0);
}

/* One more step at the end has no gene. */
static mkv_status add_step(chaining *work, size_t step, mkv_error *error) {
    mkv_lattice *lattice = work->decoder->lattice;
    const mkv_gene *gene = step < work->count ? &work->genes[step] : nullptr;
    mkv_lattice_open(lattice, N_STATES, (double[]){0, 0, gene ? gene->score : 0}, 0);
    for (size_t strand = 0; strand < 2; strand++)
        link_far(work, (mkv_node){step - 1, step > 0 ? strand : 0}, strand, gene);
    for (; work->n_passed < work->count &&
           (!gene || by_right_end(work, work->n_passed)->right + MKV_FAR <= gene->left);
         work->n_passed++)
        link_far(work, node_of(work, by_right_end(work, work->n_passed)),
                 by_right_end(work, work->n_passed)->is_reverse, gene);
    for (size_t rank = work->n_passed; gene && rank < work->count; rank++) {
        const mkv_gene *before = by_right_end(work, rank);
        ptrdiff_t gap = (ptrdiff_t)gene->left - before->right;
        if (gap < -MKV_LONGEST_OVERLAP || before->right >= gene->right)
            break;
        if (before->left < gene->left && before->frame != gene->frame)
            mkv_lattice_link(
                lattice, node_of(work, before), THIS_GENE,
                work->decoder->model->gaps[before->is_reverse][gene->is_reverse][gap + MKV_LONGEST_OVERLAP],
                0);
    }
    return mkv_lattice_close(lattice, error);
}

static bool list_candidates(mkv_gene_decoder *decoder, const mkv_window *window) {
    mkv_genes *all = &decoder->candidates;
    all->count = 0;
    for (size_t frame = window->first_frame; frame < window->end_frame; frame++)
        if (!mkv_score_frame(decoder, &decoder->frames->frames[frame]))
            return false;
    if (!mkv_reserve(&decoder->order, &decoder->order_capacity, all->count + 1, sizeof(uint64_t)))
        return false;
    if (all->count > 0)
        qsort(all->items, all->count, sizeof *all->items, from_the_left);
    for (size_t i = 0; i < all->count; i++)
        decoder->order[i] = (uint64_t)all->items[i].right << 32 | i;
    qsort(decoder->order, all->count, sizeof(uint64_t), ascending);
    return true;
}

/* In a small circle, an open frame may run round more than once. */
static bool is_own(const mkv_gene_decoder *decoder, const mkv_window *window, const mkv_gene *gene) {
    size_t last_base = gene->is_reverse ? gene->left : gene->right - 1;
    return last_base >= window->first && last_base < window->end &&
           gene->right - gene->left <=
               decoder->genome->records[decoder->genome->contigs[window->contig].record].length;
}

/* A frame is called if it more likely has a gene than not, which makes fewer mistakes than the likeliest path
 * does. */
static bool call_genes(mkv_gene_decoder *decoder, const mkv_window *window, const mkv_visit *visits,
                       mkv_window_result *result) {
    mkv_gene *all = decoder->candidates.items;
    size_t n_frames = window->end_frame - window->first_frame;
    if (!mkv_reserve(&decoder->likeliest, &decoder->likeliest_capacity, n_frames + 1, sizeof(size_t)))
        return false;
    size_t *best = memset(decoder->likeliest, 0xff, n_frames * sizeof *best);
    for (size_t i = 0; i < decoder->candidates.count; i++) {
        size_t *own = &best[all[i].frame - window->first_frame];
        all[i].confidence = all[i].start_confidence = (float)visits[i].posteriors[THIS_GENE];
        float total = all[i].confidence + (*own == MKV_NOWHERE ? 0 : all[*own].confidence);
        *own = *own == MKV_NOWHERE || all[i].start_confidence > all[*own].start_confidence ? i : *own;
        all[*own].confidence = total;
    }
    result->calls.count = result->starts.count = 0;
    for (size_t i = 0; i < decoder->candidates.count; i++) {
        if (!is_own(decoder, window, &all[i]))
            continue;
        if ((best[all[i].frame - window->first_frame] == i && all[i].confidence > 0.5 &&
             !mkv_genes_add(&result->calls, all[i])) ||
            (all[i].start_confidence > LEAST_LESSON && !all[i].lacks_start &&
             !mkv_genes_add(&result->starts, all[i])))
            return false;
    }
    return true;
}

mkv_status mkv_decode_window(mkv_gene_decoder *decoder, const mkv_window *window, mkv_window_result *result,
                             mkv_error *error) {
    mkv_status status = decoder->lattice ? MKV_OK
                                         : mkv_lattice_new(&(mkv_lattice_options){.has_long_links = true},
                                                           &decoder->lattice, error);
    if (status || !list_candidates(decoder, window))
        return status ? status : mkv_io_no_memory(error);
    chaining work = {decoder, decoder->candidates.items, decoder->candidates.count};
    for (size_t step = 0; !status && step <= work.count; step++)
        status = add_step(&work, step, error);
    mkv_decision decision;
    if (status || (status = mkv_lattice_decide(decoder->lattice, true, &decision, error)))
        return status;
    result->log_odds = decision.log_total;
    return call_genes(decoder, window, decision.visits, result) ? MKV_OK : mkv_io_no_memory(error);
}

void mkv_gene_decoder_clear(mkv_gene_decoder *decoder) {
    mkv_lattice_free(decoder->lattice);
    free(decoder->candidates.items);
    free(decoder->order);
    free(decoder->likeliest);
    free(decoder->openings);
}
