/* The domains of a target, and its score.
 *
 * A region is a stretch that is likely to be in some domain. Most hold one, and are then its envelope. Each
 * envelope is aligned alone, and is scored against a second background too: the mean of the states that it
 * uses, in any order. That takes off what it owes to its composition. */
#include "hit.h"

#include <math.h>

/* A region must somewhere be this likely to be in a domain, and stretches as far as the second. */
constexpr double PEAK = 0.25;
constexpr double EDGE = 0.1;

/* It may hold several if so many domains are expected both to end before some residue and to begin after
 * it. */
constexpr double SEVERAL = 0.2;

constexpr double SECOND_BACKGROUND_BITS = -8; /* its prior odds */

static bool may_hold_several(const mkv_domain_ends *ends, mkv_range region) {
    double n_ended = 0, n_to_begin = 0;
    for (size_t i = region.first; i < region.end; i++)
        n_to_begin += ends->begins[i];
    for (size_t i = region.first; i < region.end; n_to_begin -= ends->begins[i++])
        if ((n_ended += ends->ends[i]) >= SEVERAL && n_to_begin >= SEVERAL)
            return true;
    return false;
}

static bool find_regions(mkv_comparer *comparer, size_t length, const mkv_domain_ends *ends, mkv_hit *hit) {
    double inside = 0;
    bool has_peaked = false;
    for (size_t i = 0, first = 0; i < length; i++) {
        first = !has_peaked && inside < EDGE ? i : first;
        hit->n_expected += ends->begins[i];
        double here = inside + ends->begins[i];
        inside = here - ends->ends[i];
        if (!has_peaked || inside >= EDGE) {
            has_peaked |= here >= PEAK;
            continue;
        }
        if (!mkv_reserve(&comparer->regions, &comparer->region_capacity, hit->n_regions + 1,
                         sizeof(mkv_region)))
            return false;
        mkv_range range = {first, i + 1};
        comparer->regions[hit->n_regions++] = (mkv_region){range, may_hold_several(ends, range)};
        has_peaked = false;
        first = i + 1;
    }
    return true;
}

static mkv_target part_of(const mkv_target *target, mkv_range range) {
    return (mkv_target){target->symbols + range.first, range.end - range.first, target->length};
}

/* What is not matched is background. */
static double bias_by_uses(const mkv_hmm *hmm, const mkv_target *envelope, const float *uses) {
    float emitted[MKV_N_AMINO] = {};
    double n_unmatched = (double)envelope->length, odds[MKV_N_RESIDUES], bits = 0;
    for (size_t k = 0; k < hmm->n_nodes; n_unmatched -= uses[k++])
        for (size_t amino = 0; amino < MKV_N_AMINO; amino++)
            emitted[amino] += uses[k] * hmm->matches[k].emissions[amino];
    for (size_t amino = 0; amino < MKV_N_AMINO; amino++)
        odds[amino] =
            (emitted[amino] / MKV_BACKGROUND[amino] + fmax(n_unmatched, 0)) / (double)envelope->length;
    mkv_average_over_codes(odds, nullptr);
    size_t counts[MKV_N_RESIDUES] = {};
    for (size_t i = 0; i < envelope->length; i++)
        counts[envelope->symbols[i]]++;
    for (size_t code = 0; code < MKV_STOP; code++)
        bits += counts[code] ? (double)counts[code] * log2(odds[code]) : 0;
    return bits;
}

static bool keep_alignment(mkv_domain *domain, const mkv_target *target, const mkv_alignment *found) {
    size_t length = domain->aligned.end - domain->aligned.first, skipped = found->runs->position;
    if (!(domain->runs = malloc(found->n_runs * sizeof *domain->runs + 2 * length)))
        return false;
    for (const mkv_run *run = found->runs; run < found->runs + found->n_runs; run++)
        domain->runs[domain->n_runs++] = (mkv_run){run->position - skipped, run->node, run->length};
    domain->codes = memcpy(domain->runs + domain->n_runs, target->symbols + domain->aligned.first, length);
    domain->confidence = (char *)domain->codes + length;
    for (size_t i = 0; i < length; i++)
        domain->confidence[i] = mkv_confidence_mark(found->confidence[skipped + i]);
    return true;
}

/* It leaves the score without its bias or its flanks, and the bias as plain log odds. */
static mkv_status add_domain(const mkv_comparer *comparer, const mkv_target *target, mkv_range envelope,
                             mkv_hit *hit, mkv_error *error) {
    mkv_target part = part_of(target, envelope);
    mkv_alignment found;
    mkv_status status = mkv_align_domain(comparer->aligner, &part, &found, error);
    if (status || found.n_runs == 0)
        return status;
    if (!mkv_reserve(&hit->domains, &hit->capacity, hit->n_domains + 1, sizeof *hit->domains))
        return mkv_io_no_memory(error);
    const mkv_run *first = found.runs, *last = first + found.n_runs - 1;
    mkv_domain *domain = &hit->domains[hit->n_domains++];
    *domain = (mkv_domain){envelope,
                           {envelope.first + first->position, envelope.first + last->position + last->length},
                           {first->node, last->node + last->length},
                           found.score,
                           bias_by_uses(comparer->hmm, &part, found.uses)};
    for (size_t i = 0; i < part.length; i++)
        domain->accuracy += found.confidence[i] / (double)part.length;
    return !comparer->options->keeps_alignments || keep_alignment(domain, target, &found)
               ? MKV_OK
               : mkv_io_no_memory(error);
}

static double sum_within(const double *values, size_t first, size_t end) {
    double sum = 0;
    for (size_t i = first; i < end; i++)
        sum += values[i];
    return sum;
}

/* Envelopes that overlap would count a residue's bias twice, so a parted region has its own for each. */
static mkv_status add_region(mkv_comparer *comparer, const mkv_target *target, const mkv_region *region,
                             mkv_hit *hit, mkv_error *error) {
    size_t n_before = hit->n_domains, first = region->range.first;
    if (!region->may_hold_several) {
        mkv_status status = add_domain(comparer, target, region->range, hit, error);
        hit->bias += hit->n_domains > n_before ? hit->domains[n_before].bias : 0;
        return status;
    }
    mkv_target part = part_of(target, region->range);
    mkv_status status = mkv_part_region(comparer, &part, error);
    hit->n_clustered++;
    hit->bias += status ? 0 : sum_within(comparer->bias, 0, part.length);
    for (size_t i = 0; !status && i < comparer->n_envelopes; i++) {
        const mkv_range *envelope = &comparer->envelopes[i].range;
        hit->n_overlaps += i > 0 && envelope->first < comparer->envelopes[i - 1].range.end;
        status = add_domain(comparer, target, (mkv_range){first + envelope->first, first + envelope->end},
                            hit, error);
    }
    for (mkv_domain *domain = hit->domains + n_before; !status && domain < hit->domains + hit->n_domains;
         domain++)
        domain->bias =
            sum_within(comparer->bias, domain->envelope.first - first, domain->envelope.end - first);
    return status;
}

/* The bits that the second background takes off a score, given its log odds. */
static double correction(const mkv_comparer *comparer, double bits) {
    bits += SECOND_BACKGROUND_BITS;
    return comparer->options->corrects_bias ? fmax(bits, 0) + log2(1 + exp2(-fabs(bits))) : 0;
}

/* A target has the better of two scores: that of all its alignments, and that of its good domains alone. The
 * second saves a real domain from the bias of a weak one elsewhere. */
static void settle_scores(const mkv_comparer *comparer, double length, double whole, mkv_hit *hit) {
    double per_flank_residue = log2(length / (length + 3)), background = mkv_background_bits(hit->length);
    double good = length * per_flank_residue - background, good_bias = 0;
    bool has_good = false;
    for (size_t i = 0; i < hit->n_domains; i++) {
        mkv_domain *domain = &hit->domains[i];
        double width = (double)(domain->envelope.end - domain->envelope.first),
               odds = domain->score + background;
        if (odds > (comparer->options->corrects_bias ? domain->bias : 0)) {
            good += odds - width * per_flank_residue;
            good_bias += domain->bias;
            has_good = true;
        }
        domain->bias = correction(comparer, domain->bias);
        domain->score += (length - width) * per_flank_residue - domain->bias;
        hit->best_domain = domain->score > hit->domains[hit->best_domain].score ? i : hit->best_domain;
    }
    hit->bias = correction(comparer, hit->bias);
    hit->score = whole - hit->bias;
    if (has_good && good - correction(comparer, good_bias) > hit->score) {
        hit->bias = correction(comparer, good_bias);
        hit->score = good - hit->bias;
    }
}

mkv_status mkv_find_domains(mkv_comparer *comparer, const mkv_target *target, const mkv_domain_ends *ends,
                            mkv_hit *hit, mkv_error *error) {
    hit->length = target->length;
    mkv_status status = find_regions(comparer, target->length, ends, hit) ? MKV_OK : mkv_io_no_memory(error);
    for (size_t i = 0; !status && i < hit->n_regions; i++)
        status = add_region(comparer, target, &comparer->regions[i], hit, error);
    settle_scores(comparer, (double)target->length, ends->score, hit);
    return status;
}
