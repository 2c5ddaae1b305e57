/* While one thread reads the next block, the others take the last one's pieces, a profile at a time. */
#include "search.h"

#include <markovia/parallel.h>

#include <math.h>
#include <pthread.h>

/* A block must be long enough to repay laying each profile out for it. */
constexpr size_t BLOCK_SIZE = 2 << 20;

/* For each thread, among all the profiles. A thread lays out every profile that it takes a piece for. */
constexpr size_t N_PIECES = 64;

typedef struct {
    const mkv_search_options *options;
    const mkv_options *running;
    mkv_search_results *results;
    mkv_database *database;
    mkv_protein_block block, next;
    size_t n_read;        /* entries, to the end of the block */
    double shares[2];     /* of the file, before the block and after it */
    pthread_mutex_t lock; /* over the results */
    size_t n_pieces;      /* for each profile */
    mkv_comparer comparers[MKV_MAX_THREADS];
} searching;

mkv_search_options mkv_default_search_options() {
    return (mkv_search_options){{{0.02, 1e-3, 1e-5}, true, true, true},
                                {{10, NAN}, {10, NAN}},
                                {{0.01, NAN}, {0.01, NAN}},
                                MKV_NOWHERE};
}

void mkv_search_results_clear(mkv_search_results *results) {
    for (size_t i = 0; i < results->count; i++) {
        for (size_t hit = 0; hit < results->finds[i].n_hits; hit++)
            mkv_hit_clear(&results->finds[i].hits[hit]);
        free(results->finds[i].hits);
    }
    free(results->finds);
    *results = (mkv_search_results){};
}

/* The least score that meets a threshold, among this many targets. */
static double least_score(const mkv_search_options *options, const mkv_hmm *hmm, const mkv_thresholds *wanted,
                          bool is_domain, double n_targets) {
    if (options->cutoff != MKV_NOWHERE)
        return is_domain ? hmm->heading.cutoffs[options->cutoff].domain
                         : hmm->heading.cutoffs[options->cutoff].sequence;
    const mkv_threshold *own = is_domain ? &wanted->domain : &wanted->sequence;
    return isnan(own->score) ? mkv_least_score(hmm, MKV_SUM_SCORES, own->e_value / n_targets) : own->score;
}

static double count_targets(const searching *work) {
    return work->options->n_targets > 0 ? work->options->n_targets : (double)work->n_read;
}

static bool keep_hit(searching *work, mkv_finds *finds, size_t entry, mkv_hit *hit) {
    const char *name = mkv_name_in(&work->block, entry), *description = mkv_description_after(name);
    size_t size = (size_t)(description - name) + strlen(description) + 1;
    if (!(hit->name = malloc(size)))
        return false;
    memcpy(hit->name, name, size);
    hit->number = work->n_read - work->block.n_entries + entry;
    pthread_mutex_lock(&work->lock);
    bool has_room = mkv_reserve(&finds->hits, &finds->capacity, finds->n_hits + 1, sizeof *hit);
    if (has_room) {
        finds->hits[finds->n_hits++] = *hit;
        *hit = (mkv_hit){};
    }
    pthread_mutex_unlock(&work->lock);
    return has_room;
}

/* The first entry of a piece. Pieces have about as many residues. */
static size_t start_of_piece(const searching *work, size_t piece) {
    size_t low = 0, high = work->block.n_entries,
           wanted = work->block.residues.length * piece / work->n_pieces;
    while (low < high)
        if (piece == work->n_pieces || work->block.entries[(low + high) / 2].first < wanted)
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    return low;
}

/* E-values only grow as more is read, so what falls short now always will. */
static mkv_status search_piece(searching *work, mkv_finds *finds, size_t piece, mkv_comparer *comparer,
                               mkv_error *error) {
    const mkv_search_options *options = work->options;
    size_t n_passed[MKV_N_FILTERS] = {}, end = start_of_piece(work, piece + 1);
    double least = least_score(options, finds->hmm, &options->reporting, false, count_targets(work));
    mkv_status status = MKV_OK;
    for (size_t entry = start_of_piece(work, piece); !status && entry < end; entry++) {
        mkv_target target = mkv_target_in(&work->block, entry);
        mkv_hit hit = {};
        if (!(status = mkv_comparer_use(comparer, finds->hmm, &options->comparison, error)))
            status = mkv_compare(comparer, &target, least, n_passed, &hit, error);
        if (!status && hit.n_domains > 0 && hit.score >= least && !keep_hit(work, finds, entry, &hit))
            status = mkv_io_no_memory(error);
        mkv_hit_clear(&hit);
    }
    pthread_mutex_lock(&work->lock);
    for (size_t filter = 0; filter < MKV_N_FILTERS; filter++)
        finds->n_passed[filter] += n_passed[filter];
    pthread_mutex_unlock(&work->lock);
    return status;
}

static mkv_status do_task(void *context, size_t item, size_t worker, mkv_error *error) {
    searching *work = context;
    if (item-- > 0)
        return search_piece(work, &work->results->finds[item / work->n_pieces], item % work->n_pieces,
                            &work->comparers[worker], error);
    mkv_source_report_to(work->database->fasta.source, error);
    return mkv_read_block(work->database, BLOCK_SIZE, &work->next, error);
}

static bool tell_progress(void *context, double done) {
    const searching *work = context;
    return !work->running->progress ||
           work->running->progress(work->running->context,
                                   work->shares[0] + (work->shares[1] - work->shares[0]) * done);
}

static mkv_status search_blocks(searching *work, mkv_error *error) {
    mkv_options running = {work->running->threads, tell_progress, work};
    mkv_status status = mkv_read_block(work->database, BLOCK_SIZE, &work->next, error);
    while (!status && work->next.n_entries > 0) {
        mkv_protein_block used = work->block;
        work->block = work->next;
        work->next = used;
        work->n_read = work->database->n_entries;
        work->shares[0] = work->shares[1];
        work->shares[1] = mkv_source_share_read(work->database->fasta.source);
        status =
            mkv_run_tasks(1 + work->results->count * work->n_pieces, 1e6, &running, do_task, work, error);
    }
    mkv_source_report_to(work->database->fasta.source, error);
    return status;
}

static int by_rank(const void *first, const void *second) {
    const mkv_hit *a = first, *b = second;
    int by_name = strcmp(a->name, b->name);
    return a->score != b->score ? (a->score < b->score) - (a->score > b->score)
           : by_name            ? by_name
                                : (a->number > b->number) - (a->number < b->number);
}

/* Two envelopes may have one alignment, which then counts once, for the better. */
static bool is_repeated(const mkv_hit *hit, size_t i) {
    const mkv_domain *own = &hit->domains[i];
    for (size_t other = i > 2 ? i - 2 : 0; other < hit->n_domains && other <= i + 2; other++)
        if (hit->domains[other].aligned.first == own->aligned.first &&
            hit->domains[other].aligned.end == own->aligned.end &&
            (hit->domains[other].score > own->score ||
             (hit->domains[other].score == own->score && other < i)))
            return true;
    return false;
}

/* A domain's E-value is conditional: it is reckoned among the targets that are reported. */
static void settle(const searching *work, mkv_finds *finds) {
    const mkv_search_options *options = work->options;
    const mkv_hmm *hmm = finds->hmm;
    double n_targets = finds->n_targets = count_targets(work),
           least = least_score(options, hmm, &options->reporting, false, n_targets);
    if (finds->n_hits > 0)
        qsort(finds->hits, finds->n_hits, sizeof *finds->hits, by_rank);
    while (finds->n_hits > 0 && finds->hits[finds->n_hits - 1].score < least)
        mkv_hit_clear(&finds->hits[--finds->n_hits]);
    finds->n_domain_targets =
        options->n_domain_targets > 0 ? options->n_domain_targets : (double)finds->n_hits;
    double to_report = least_score(options, hmm, &options->reporting, true, finds->n_domain_targets),
           to_include = least_score(options, hmm, &options->inclusion, true, finds->n_domain_targets);
    for (size_t rank = 0; rank < finds->n_hits; rank++) {
        mkv_hit *hit = &finds->hits[rank];
        hit->is_included = hit->score >= least_score(options, hmm, &options->inclusion, false, n_targets);
        for (size_t i = 0; i < hit->n_domains; i++) {
            mkv_domain *domain = &hit->domains[i];
            if (is_repeated(hit, i))
                continue;
            hit->n_reported += domain->is_reported = domain->score >= to_report;
            hit->n_included += domain->is_included = hit->is_included && domain->score >= to_include;
        }
    }
}

mkv_status mkv_search_database(const mkv_hmm_list *hmms, mkv_database *database,
                               const mkv_search_options *options, const mkv_options *running,
                               mkv_search_results *results, mkv_error *error) {
    for (const mkv_hmm *hmm = hmms->items; hmm < hmms->items + hmms->count; hmm++)
        if (options->cutoff != MKV_NOWHERE && !hmm->heading.cutoffs[options->cutoff].is_given)
            return mkv_fail(error, MKV_BAD_MODEL, "profile \"%.200s\" has no %s line to take a cutoff from",
                            hmm->heading.name, MKV_CUTOFF_NAMES[options->cutoff]);
    size_t n_workers = mkv_workers_for(running->threads, INFINITY);
    searching work = {options,
                      running,
                      results,
                      database,
                      .lock = PTHREAD_MUTEX_INITIALIZER,
                      .n_pieces = N_PIECES * n_workers / hmms->count + 1};
    *results = (mkv_search_results){calloc(hmms->count, sizeof(mkv_finds))};
    for (; results->finds && results->count < hmms->count; results->count++)
        results->finds[results->count].hmm = &hmms->items[results->count];
    mkv_status status = results->finds ? search_blocks(&work, error) : mkv_io_no_memory(error);
    for (size_t i = 0; !status && i < results->count; i++)
        settle(&work, &results->finds[i]);
    for (size_t i = 0; i < MKV_MAX_THREADS; i++)
        mkv_comparer_clear(&work.comparers[i]);
    mkv_protein_block_clear(&work.block);
    mkv_protein_block_clear(&work.next);
    return status;
}
