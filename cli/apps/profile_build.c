#include "apps.h"
#include "apps/profile/seed.h"

#include <libgen.h>

/* Alignments are read in batches, for threads to share. */
constexpr size_t BATCH_SIZE = 32;
constexpr size_t MOST_BATCH_CELLS = 1 << 24;

typedef struct {
    mkv_seed seed;
    mkv_hmm hmm;
} family;

typedef struct {
    job *run;
    mkv_build_options options;
    mkv_seed_reader reader;
    family batch[BATCH_SIZE];
    size_t count, n_built;
} building;

static const char *name_from_path(job *run, const char *path) {
    return strcmp(path, "-") == 0 ? "" : without_ending(run, basename(formatted(run, "%s", path)));
}

/* A name is one word. */
static mkv_status name_profile(const building *work, mkv_heading *heading, bool is_alone) {
    job *run = work->run;
    const char *given = run->given.profile.name;
    if (!is_alone && (given || !heading->name))
        return mkv_fail(
            &run->error, MKV_BAD_DATA,
            "with several alignments, each needs its own #=GF ID line, and --name does not apply");
    const char *chosen = given && *given ? given
                         : heading->name ? heading->name
                                         : name_from_path(run, run->given.data_path);
    char *name = strdup(printable(run, *chosen ? chosen : "profile"));
    for (char *space = name; space && (space = strchr(space, ' '));)
        *space = '_';
    free(heading->name);
    return (heading->name = name) ? MKV_OK : mkv_io_no_memory(&run->error);
}

static mkv_status placed_at(const building *work, const family *own, mkv_status status, mkv_error *error) {
    if (status)
        mkv_error_within(error, "%s:%zu", mkv_path_name(work->run->given.data_path), own->seed.line);
    return status;
}

static mkv_status build_one(void *context, size_t item, size_t, mkv_error *error) {
    building *work = context;
    family *own = &work->batch[item];
    return placed_at(work, own, mkv_build_hmm(&own->seed, &work->options, &own->hmm, error), error);
}

static mkv_status write_profile(building *work, family *own) {
    job *run = work->run;
    mkv_hmm *hmm = &own->hmm;
    bool is_alone = work->n_built++ == 0 && work->count == 1 && work->reader.has_ended;
    mkv_status status = placed_at(work, own, name_profile(work, &hmm->heading, is_alone), &run->error);
    if (status)
        return status;
    mkv_hmm_write(hmm, run->out);
    if (is_alone)
        note("built %s (nodes: %zu, columns: %zu, bits a node: %.2f, sequences: %zu, effective: %.2f)",
             hmm->heading.name, hmm->n_nodes, own->seed.n_columns, mkv_bits_per_node(hmm), hmm->n_sequences,
             hmm->effective_count);
    return MKV_OK;
}

static mkv_status build_batch(building *work) {
    mkv_status status = MKV_OK;
    work->count = 0;
    for (size_t n_cells = 0;
         !status && !work->reader.has_ended && work->count < BATCH_SIZE && n_cells < MOST_BATCH_CELLS;) {
        mkv_seed *seed = &work->batch[work->count++].seed;
        status = mkv_seed_read(&work->reader, seed);
        n_cells += seed->n_rows * seed->n_columns;
    }
    if (!status)
        status = mkv_run_tasks(work->count, 1e7, &(mkv_options){work->run->options.threads}, build_one, work,
                               &work->run->error);
    for (family *own = work->batch; own < work->batch + work->count; own++) {
        status = status ? status : write_profile(work, own);
        mkv_seed_clear(&own->seed);
        mkv_hmm_clear(&own->hmm);
    }
    return status;
}

mkv_status run_profile_build(job *run) {
    static building work;
    const settings *given = &run->given;
    if (given->profile.residue_share > 1)
        return mkv_fail(&run->error, MKV_BAD_ARGUMENT, "--symfrac takes a share from 0 to 1");
    work.run = run;
    work.options = (mkv_build_options){given->profile.is_by_hand, given->profile.residue_share, given->seed};
    mkv_status status = mkv_seeds_open(&work.reader, given->data_path, given->encoding, &run->error);
    while (!status && !work.reader.has_ended) {
        show_progress(nullptr, mkv_source_share_read(work.reader.words.source));
        status = build_batch(&work);
    }
    if (!status && work.n_built > 1)
        note("built %zu profiles", work.n_built);
    mkv_seeds_close(&work.reader);
    return status;
}
