#include "statespace/terms.h"

#include "base/error.h"

#include <math.h>
#include <string.h>

static mkv_status refuse_covariance(const mkv_terms *terms, mkv_matrix_role role, mkv_status status,
                                    mkv_error *error) {
    return mkv_fail(error, status,
                    "\"%s\" is not a covariance: some mix of its coordinates has a negative variance",
                    mkv_role_name(&terms->system->spec, role));
}

static void find_offset(mkv_terms *terms, const double *row) {
    const mkv_system_spec *spec = &terms->system->spec;
    const double *control = mkv_terms_numbers(terms, MKV_CONTROL_MATRIX);
    double *sum = spec->is_continuous || !row ? terms->rate_of_offset : terms->offset;
    for (size_t i = 0; i < spec->n_states; i++) {
        sum[i] = mkv_terms_numbers(terms, MKV_TRANSITION_OFFSET)[i];
        for (size_t k = 0; row && k < spec->n_controls; k++)
            sum[i] += *control++ * row[spec->n_observed + k];
    }
    if (sum != terms->offset)
        terms->flow.kernels->apply(&terms->flow.response, sum, nullptr, terms->offset);
}

static void set_flow(mkv_terms *terms) {
    (terms->system->spec.is_continuous ? mkv_flow_set_rates : mkv_flow_set_step)(
        &terms->flow, mkv_terms_numbers(terms, MKV_TRANSITION_MATRIX),
        mkv_terms_numbers(terms, MKV_TRANSITION_COVARIANCE));
}

static bool find_root(const mkv_terms *terms, mkv_matrix_role role, mkv_columns *root) {
    size_t n = terms->system->places[role].n_rows;
    return mkv_root_of(mkv_terms_numbers(terms, role), n, n, root);
}

static bool find_root_of_flow(const mkv_flow *flow, mkv_columns *root) {
    return mkv_root_of(flow->covariance.entries, flow->n, flow->covariance.stride, root);
}

static mkv_status settle_start(mkv_terms *terms, mkv_error *error) {
    set_flow(terms);
    if (terms->system->spec.is_continuous)
        mkv_flow_over(&terms->flow, 1 / terms->flow.rate);
    if (!mkv_flow_settle(&terms->flow) || !find_root_of_flow(&terms->flow, &terms->start))
        return mkv_fail(
            error, MKV_BAD_MODEL,
            "the start cannot be stationary, because \"%s\" never forgets the state (make it \"diffuse\")",
            mkv_role_name(&terms->system->spec, MKV_TRANSITION_MATRIX));
    find_offset(terms, nullptr);
    memcpy(terms->start_mean, terms->offset, terms->flow.n * sizeof(double));
    return MKV_OK;
}

static mkv_status copy_start(mkv_terms *terms, mkv_error *error) {
    size_t n = terms->flow.n;
    const double *given = mkv_numbers_of(terms->system, MKV_START_COVARIANCE);
    double *finite = terms->numbers + terms->system->places[MKV_START_COVARIANCE].offset;
    for (size_t i = 0; i < n * n; i += n + 1)
        finite[i] = isinf(given[i]) ? 0 : given[i];
    if (!find_root(terms, MKV_START_COVARIANCE, &terms->start))
        return refuse_covariance(terms, MKV_START_COVARIANCE, MKV_BAD_MODEL, error);
    for (size_t i = 0; i < n; i++)
        if (isinf(given[i * (n + 1)])) {
            mkv_column_at(&terms->start, terms->start.count)[i] = 1;
            terms->start.weights[terms->start.count++] = -1;
        }
    memcpy(terms->start_mean, mkv_terms_numbers(terms, MKV_START_MEAN), n * sizeof(double));
    return MKV_OK;
}

static void load_observation(mkv_terms *terms) {
    const double *matrix = mkv_terms_numbers(terms, MKV_OBSERVATION_MATRIX);
    for (size_t i = 0; i < terms->system->spec.n_observed; i++) {
        terms->observation_offset[i] = mkv_terms_numbers(terms, MKV_OBSERVATION_OFFSET)[i];
        for (size_t j = 0; j < terms->flow.n; j++)
            mkv_column_at(&terms->observation, j)[i] = *matrix++;
    }
}

static bool allocate(mkv_terms *terms, const mkv_system *system, mkv_arena *arena) {
    const mkv_root_kernels *kernels = system->kernels->roots;
    const mkv_matrix_place *places = system->places;
    size_t n = system->spec.n_states, m = system->spec.n_observed, stride = mkv_padded(kernels, n),
           observed_stride = mkv_padded(kernels, m);
    *terms = (mkv_terms){
        system,
        mkv_arena_doubles(arena, system->n_numbers),
        mkv_arena_zeros(arena, stride, sizeof(double)),
        mkv_columns_new(arena, n, stride),
        mkv_flow_new(kernels, n, system->spec.is_continuous, arena),
        mkv_columns_new(arena, n, stride),
        mkv_arena_zeros(arena, stride, sizeof(double)),
        mkv_arena_zeros(arena, stride, sizeof(double)),
        NAN,
        mkv_columns_new(arena, n, observed_stride),
        mkv_columns_new(arena, m, observed_stride),
        mkv_arena_zeros(arena, observed_stride, sizeof(double)),
        .move_varies = places[MKV_TRANSITION_MATRIX].varies || places[MKV_TRANSITION_COVARIANCE].varies,
        .offset_varies = places[MKV_TRANSITION_OFFSET].varies || places[MKV_CONTROL_MATRIX].is_given,
        .observation_varies = places[MKV_OBSERVATION_MATRIX].varies || places[MKV_OBSERVATION_OFFSET].varies,
        .error_varies = places[MKV_OBSERVATION_COVARIANCE].varies};
    return !arena->failed;
}

mkv_status mkv_terms_begin(mkv_terms *terms, const mkv_system *system, mkv_arena *arena, mkv_error *error) {
    if (!allocate(terms, system, arena))
        return mkv_no_memory(error);
    memcpy(terms->numbers, system->numbers, system->n_numbers * sizeof(double));
    if (!system->places[MKV_TRANSITION_COVARIANCE].varies &&
        !find_root(terms, MKV_TRANSITION_COVARIANCE, &terms->noise))
        return refuse_covariance(terms, MKV_TRANSITION_COVARIANCE, MKV_BAD_MODEL, error);
    if (!terms->error_varies && !find_root(terms, MKV_OBSERVATION_COVARIANCE, &terms->errors))
        return refuse_covariance(terms, MKV_OBSERVATION_COVARIANCE, MKV_BAD_MODEL, error);
    mkv_status status = (system->spec.has_stationary_start ? settle_start : copy_start)(terms, error);
    terms->start.count = system->spec.n_states;
    set_flow(terms);
    load_observation(terms);
    return status;
}

static mkv_status refuse_missing(const mkv_terms *terms, size_t column, mkv_matrix_role role,
                                 mkv_error *error) {
    mkv_fail(error, MKV_BAD_DATA,
             role < MKV_OBSERVATION_MATRIX
                 ? "column \"%s\" is missing on the row before, and \"%s\" needs it for the move to this one"
                 : "column \"%s\" is missing, and \"%s\" needs it for this row's values",
             terms->system->columns[column].name, mkv_role_name(&terms->system->spec, role));
    if (error)
        error->column = column;
    return MKV_BAD_DATA;
}

static mkv_status fill_in(mkv_terms *terms, mkv_matrix_role role, const double *row, mkv_error *error) {
    mkv_matrix_place place = terms->system->places[role];
    const size_t *sources = terms->system->sources + place.offset;
    for (size_t i = 0; place.varies && i < place.n_rows * place.n_columns; i++) {
        if (sources[i] == MKV_NOWHERE || !isnan(terms->numbers[place.offset + i] = row[sources[i]]))
            continue;
        if (role < MKV_OBSERVATION_MATRIX ||
            !(isnan(row[i / place.n_columns]) ||
              (MKV_ROLES[role].is_covariance && isnan(row[i % place.n_columns]))))
            return refuse_missing(terms, sources[i], role, error);
        terms->numbers[place.offset + i] = 0;
        terms->is_blind = true;
    }
    return MKV_OK;
}

static mkv_status renew_flow(mkv_terms *terms, double gap, mkv_error *error) {
    bool is_continuous = terms->system->spec.is_continuous;
    terms->gap = NAN;
    if (terms->move_varies)
        set_flow(terms);
    if (is_continuous)
        mkv_flow_over(&terms->flow, gap);
    if (!find_root_of_flow(&terms->flow, &terms->noise))
        return terms->move_varies
                   ? refuse_covariance(terms, MKV_TRANSITION_COVARIANCE, MKV_BAD_DATA, error)
                   : mkv_fail(error, MKV_BAD_DATA,
                              "over this gap of %g, the state leaves the range of a double", gap);
    terms->gap = gap;
    return MKV_OK;
}

mkv_status mkv_terms_renew_move(mkv_terms *terms, const double *row, double gap, mkv_error *error) {
    const mkv_system *system = terms->system;
    bool is_new = terms->move_varies || gap != terms->gap,
         has_controls = system->places[MKV_CONTROL_MATRIX].is_given;
    mkv_status status = MKV_OK;
    for (mkv_matrix_role role = MKV_TRANSITION_MATRIX;
         (terms->move_varies || terms->offset_varies) && !status && role < MKV_OBSERVATION_MATRIX; role++)
        status = fill_in(terms, role, row, error);
    for (size_t k = 0; has_controls && !status && k < system->spec.n_controls; k++)
        if (isnan(row[system->spec.n_observed + k]))
            status = refuse_missing(terms, system->spec.n_observed + k, MKV_CONTROL_MATRIX, error);
    if (!status && is_new)
        status = renew_flow(terms, gap, error);
    if (!status && (terms->offset_varies || (is_new && system->places[MKV_TRANSITION_OFFSET].is_given)))
        find_offset(terms, row);
    return status;
}

mkv_status mkv_terms_renew_observation(mkv_terms *terms, const double *row, mkv_error *error) {
    size_t m = terms->system->spec.n_observed;
    double *errors = terms->numbers + terms->system->places[MKV_OBSERVATION_COVARIANCE].offset;
    if (terms->is_blind)
        memcpy(errors, mkv_numbers_of(terms->system, MKV_OBSERVATION_COVARIANCE), m * m * sizeof *errors);
    terms->is_blind = false;
    for (mkv_matrix_role role = MKV_OBSERVATION_MATRIX; role < MKV_N_MATRICES; role++)
        if (fill_in(terms, role, row, error))
            return MKV_BAD_DATA;
    for (size_t i = 0; terms->is_blind && terms->error_varies && i < m * m; i++)
        errors[i] = isnan(row[i / m] + row[i % m]) ? 0 : errors[i];
    if (terms->observation_varies)
        load_observation(terms);
    if (terms->error_varies && !find_root(terms, MKV_OBSERVATION_COVARIANCE, &terms->errors))
        return refuse_covariance(terms, MKV_OBSERVATION_COVARIANCE, MKV_BAD_DATA, error);
    return MKV_OK;
}
