#include "profile.h"

#include <math.h>

mkv_status open_profile_job(job *run, profile_job *work) {
    const settings *given = &run->given;
    work->run = run;
    mkv_status status = mkv_hmms_read(given->model_path, &work->hmms, &run->error);
    return status ? status
                  : mkv_fasta_open(&work->database.fasta, given->data_path, given->encoding, "proteins",
                                   &run->error);
}

void close_profile_job(profile_job *work) {
    mkv_search_results_clear(&work->results);
    mkv_fasta_close(&work->database.fasta);
    mkv_hmms_clear(&work->hmms);
}

void warn_of_dna(const profile_job *work) {
    const mkv_database *database = &work->database;
    if (database->n_dna > 0)
        note("warning: %s:%zu: this record seems to be DNA, but was read as a protein (%zu of %zu do)",
             mkv_source_name(database->fasta.source), database->first_dna_line, database->n_dna,
             database->n_entries);
}

static mkv_status take_thresholds(job *run, mkv_search_options *options) {
    const profile_settings *given = &run->given.profile;
    mkv_threshold *thresholds[] = {&options->reporting.sequence, &options->reporting.domain,
                                   &options->inclusion.sequence, &options->inclusion.domain};
    int n_cutoffs = 0;
    for (size_t i = 0; i < MKV_N_CUTOFFS; n_cutoffs += given->cutoffs[i++])
        options->cutoff = given->cutoffs[i] ? i : options->cutoff;
    for (size_t i = 0; i < MKV_COUNT_OF(thresholds); i++) {
        if (n_cutoffs + (given->e_values[i] > 0) + !isnan(given->scores[i]) > 1)
            return mkv_fail(
                &run->error, MKV_BAD_ARGUMENT,
                "a threshold is an E-value, a score or one of the profiles' cutoffs, but not two of them");
        *thresholds[i] = (mkv_threshold){given->e_values[i] > 0 ? given->e_values[i] : thresholds[i]->e_value,
                                         given->scores[i]};
    }
    return MKV_OK;
}

static mkv_status take_options(job *run, mkv_search_options *options) {
    const profile_settings *given = &run->given.profile;
    *options = mkv_default_search_options();
    mkv_comparison_options *comparison = &options->comparison;
    for (size_t i = 0; i < MKV_N_SCORES; i++) {
        if (given->pass_rates[i] > 0 && given->is_unfiltered)
            return mkv_fail(&run->error, MKV_BAD_ARGUMENT, "--max and --F%zu cannot be combined", i + 1);
        if (given->pass_rates[i] > 0 || given->is_unfiltered)
            comparison->pass_rates[i] = given->is_unfiltered ? 1 : fmin(given->pass_rates[i], 1);
    }
    comparison->filters_bias = !given->skips_bias_filter && !given->is_unfiltered;
    comparison->corrects_bias = !given->skips_correction;
    comparison->keeps_alignments = !given->omits_alignments;
    comparison->seed = run->given.seed;
    options->n_targets = given->n_targets;
    options->n_domain_targets = given->n_domain_targets;
    if (given->n_cpus != MKV_NOWHERE)
        run->options.threads = given->n_cpus ? given->n_cpus : 1;
    return take_thresholds(run, options);
}

static mkv_status search(job *run, profile_job *work) {
    const side_output outputs[] = {{run->given.profile.hit_table, write_hit_table},
                                   {run->given.profile.domain_table, write_domain_table}};
    mkv_status status = take_options(run, &work->options);
    if (status || (status = open_side_outputs(run, outputs, MKV_COUNT_OF(outputs))) ||
        (status = open_profile_job(run, work)))
        return status;
    status = mkv_search_database(&work->hmms, &work->database, &work->options, &run->options, &work->results,
                                 &run->error);
    if (status == MKV_BAD_MODEL)
        mkv_error_within(&run->error, "%s", mkv_path_name(run->given.model_path));
    if (status)
        return status;
    clear_progress();
    warn_of_dna(work);
    return write_outputs(run, outputs, MKV_COUNT_OF(outputs), write_hit_report, work);
}

mkv_status run_profile_search(job *run) {
    static profile_job work;
    mkv_status status = search(run, &work);
    close_profile_job(&work);
    return status;
}
