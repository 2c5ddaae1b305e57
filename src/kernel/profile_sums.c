/* Sums over the alignments of a target to a profile, and what follows from them. */
#include "kernel/profile_align.h"
#include "kernel/profile_draw.h"

static void *lay_out(const mkv_nodes *profile, mkv_arena *arena) {
    size_t n_vectors = mkv_divide_up(profile->n_nodes, N_LANES);
    uint32_t *places = mkv_arena_take(arena, profile->n_nodes, sizeof *places);
    striped laid = {profile,
                    n_vectors,
                    lay_odds(profile, n_vectors, arena),
                    lay_course(profile, n_vectors, FORWARD, arena),
                    lay_course(profile, n_vectors, BACKWARD, arena),
                    mkv_arena_take(arena, n_vectors, sizeof(slot)),
                    mkv_arena_take(arena, 2 * n_vectors, sizeof(slot)),
                    mkv_arena_take(arena, n_vectors, sizeof(cells)),
                    places},
            *tables = mkv_arena_take(arena, 1, sizeof laid);
    if (arena->failed)
        return nullptr;
    for (size_t k = 0; k < profile->n_nodes; k++)
        places[k] = (uint32_t)(k % n_vectors * 2 * N_LANES + k / n_vectors);
    *tables = laid;
    return tables;
}

static bool forward(void *tables, const mkv_comparison *job, double *bits) {
    if (!run_forward(tables, job, true, false))
        return false;
    *bits = bits_in(last_flank(job));
    return true;
}

static void find_ends(void *own, const mkv_comparison *job, float *begins, float *ends) {
    const striped *tables = own;
    const flank *flanks = job->rows->bytes;
    normaliser scale = normaliser_of(job);
    row now = empty_row(tables->n_vectors, tables->slots);
    flank sums = FIRST_FLANK;
    for (size_t i = job->length; i-- > 0;) {
        take_symbol(tables, job, i, BACKWARD, true, &now, &sums, nullptr);
        total factor = factor_at(&scale, &flanks[i], &sums);
        begins[i] = (float)(flanks[i].begin * sums.end * factor);
        ends[i] = (float)(flanks[i].end * sums.begin * factor);
    }
}

const mkv_profile_sum_kernels TARGETED(mkv_profile_sums) = {lay_out, forward,      find_ends,
                                                            align,   keep_forward, draw};
