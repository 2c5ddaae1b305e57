/* A system's matrices as one step needs them: by columns, with roots for covariances, and with the step's own
 * entries, controls and gap of time worked in. */
#ifndef MKV_STATESPACE_TERMS_H
#define MKV_STATESPACE_TERMS_H

#include "statespace/flow.h"
#include "statespace/model/system.h"

typedef struct {
    const mkv_system *system;
    double *numbers; /* the system's, with those from columns filled in */

    double *start_mean;
    mkv_columns start; /* with a column for each state */

    mkv_flow flow;
    mkv_columns noise;
    double *offset, *rate_of_offset;
    double gap; /* that the flow is for, or NaN */

    mkv_columns observation, errors;
    double *observation_offset;
    bool is_blind; /* the row lacks an entry that only its missing values would need */

    bool move_varies, offset_varies, observation_varies, error_varies;
} mkv_terms;

/* Fails with MKV_BAD_MODEL if a covariance has no root, or the start cannot be stationary. */
mkv_status mkv_terms_begin(mkv_terms *terms, const mkv_system *system, mkv_arena *arena, mkv_error *error);

mkv_status mkv_terms_renew_move(mkv_terms *terms, const double *row, double gap, mkv_error *error);
mkv_status mkv_terms_renew_observation(mkv_terms *terms, const double *row, mkv_error *error);

/* These ready the terms for the move that leaves a row, and for observing one. Both fail with MKV_BAD_DATA,
 * and cost no call while nothing changes. */
static inline mkv_status mkv_terms_move(mkv_terms *terms, const double *row, double gap, mkv_error *error) {
    bool may_differ = terms->move_varies || terms->offset_varies || gap != terms->gap;
    return may_differ ? mkv_terms_renew_move(terms, row, gap, error) : MKV_OK;
}

static inline mkv_status mkv_terms_observe(mkv_terms *terms, const double *row, mkv_error *error) {
    bool may_differ = terms->observation_varies || terms->error_varies;
    return may_differ ? mkv_terms_renew_observation(terms, row, error) : MKV_OK;
}

static inline const double *mkv_terms_numbers(const mkv_terms *terms, mkv_matrix_role role) {
    return terms->numbers + terms->system->places[role].offset;
}

#endif
