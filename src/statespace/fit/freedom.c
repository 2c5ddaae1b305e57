#include "statespace/fit/freedom.h"

#include "base/error.h"
#include "base/sum.h"
#include "model/data.h"

#include <string.h>

static bool is_named(const mkv_system *system, const mkv_fit_options *options, mkv_matrix_role role,
                     size_t entry, mkv_arena *arena) {
    const char *name = mkv_entry_name(system, role, entry, arena);
    return name && (mkv_names_cover(system->spec.frozen, system->spec.n_frozen, name) ||
                    mkv_names_cover(options->freeze, options->n_freeze, name));
}

static bool starts_diffuse(const mkv_system *system, size_t state) {
    return isinf(mkv_numbers_of(system, MKV_START_COVARIANCE)[state * (system->spec.n_states + 1)]);
}

static void add_coordinates(mkv_freedom *freedom, mkv_matrix_role role, const mkv_fit_options *options,
                            bool holds_start, mkv_arena *arena) {
    const mkv_system *system = freedom->system;
    mkv_matrix_place place = system->places[role];
    bool is_covariance = MKV_ROLES[role].is_covariance;
    for (size_t entry = 0; entry < place.n_rows * place.n_columns; entry++) {
        size_t i = entry / place.n_columns, j = entry % place.n_columns, number = place.offset + entry;
        freedom->coordinate_of[number] = MKV_NOWHERE;
        freedom->is_frozen[number] =
            !place.is_given || place.varies || (is_covariance && j > i) ||
            (role <= MKV_START_COVARIANCE && (holds_start || starts_diffuse(system, i))) ||
            is_named(system, options, role, entry, arena) ||
            (is_covariance && is_named(system, options, role, j * place.n_columns + i, arena));
        if (freedom->is_frozen[number] || system->numbers[number] == 0)
            continue;
        freedom->coordinate_of[number] = freedom->count;
        mkv_coordinate_kind kind = !is_covariance ? MKV_PLAIN : i == j ? MKV_SD : MKV_ANGLE;
        freedom->coordinates[freedom->count++] = (mkv_coordinate){kind, number};
    }
}

mkv_status mkv_freedom_begin(mkv_freedom *freedom, const mkv_system *system, const mkv_data *data,
                             const mkv_fit_options *options, mkv_arena *arena, mkv_error *error) {
    size_t size = system->n_numbers;
    *freedom = (mkv_freedom){
        system, mkv_arena_doubles(arena, size), mkv_arena_take(arena, size, sizeof(bool)),
        mkv_arena_take(arena, size, sizeof(size_t)), mkv_arena_take(arena, size, sizeof(mkv_coordinate))};
    if (arena->failed)
        return mkv_no_memory(error);
    memcpy(freedom->numbers, system->numbers, size * sizeof(double));
    for (mkv_matrix_role role = 0; role < MKV_N_MATRICES; role++)
        add_coordinates(freedom, role, options, mkv_data_n_sequences(data) <= system->spec.n_states, arena);
    return arena->failed ? mkv_no_memory(error)
                         : mkv_system_check_frozen(system, options->freeze, options->n_freeze, error);
}

static double dot(const double *a, const double *b, size_t count) {
    double sum = 0;
    for (size_t k = 0; k < count; k++)
        sum += a[k] * b[k];
    return sum;
}

/* The entry of a factor's row i that gives it this covariance with row j. */
static double entry_for(const double *lower, size_t n, size_t i, size_t j, double covariance) {
    double own = lower[j * (n + 1)];
    return own == 0 || isinf(own) ? 0 : (covariance - dot(lower + i * n, lower + j * n, j)) / own;
}

static bool is_free_covariance(const mkv_freedom *freedom, mkv_matrix_role role) {
    return MKV_ROLES[role].is_covariance && !freedom->system->places[role].varies;
}

/* Works back from the end of each row of the factor, so `length` is what the entries from there on share. */
static void centre_covariance(mkv_freedom *freedom, mkv_matrix_place place, double *point, double *lower) {
    size_t n = place.n_rows;
    const double *matrix = freedom->numbers + place.offset;
    const size_t *coordinates = freedom->coordinate_of + place.offset;
    for (size_t i = 0; i < n; i++) {
        double *row = lower + i * n, variance = matrix[i * (n + 1)];
        size_t own = coordinates[i * (n + 1)];
        for (size_t j = 0; j < i; j++)
            row[j] = entry_for(lower, n, i, j, matrix[i * n + j]);
        double length = row[i] = sqrt(fmax(variance - dot(row, row, i), 0));
        for (size_t j = i; j-- > 0;) {
            size_t angle = coordinates[i * n + j];
            if (angle != MKV_NOWHERE)
                point[angle] = atan2(row[j], length);
            if (angle != MKV_NOWHERE || own == MKV_NOWHERE)
                length = hypot(length, row[j]);
        }
        if (own != MKV_NOWHERE) {
            freedom->coordinates[own].unit = sqrt(variance) / sinh(MKV_USUAL_SD);
            point[own] = asinh(length / freedom->coordinates[own].unit);
        }
    }
}

void mkv_freedom_centre(mkv_freedom *freedom, double *point, double *scratch) {
    for (size_t c = 0; c < freedom->count; c++)
        point[c] = freedom->numbers[freedom->coordinates[c].number];
    for (mkv_matrix_role role = 0; role < MKV_N_MATRICES; role++)
        if (is_free_covariance(freedom, role))
            centre_covariance(freedom, freedom->system->places[role], point, scratch);
}

/* `left` is the signed length that the row's later entries have to share. A frozen entry adds to a variance
 * that is free, and takes from one that is not. */
static bool compose_row(const mkv_freedom *freedom, const size_t *coordinates, size_t n, size_t i,
                        const double *point, double *matrix, double *lower) {
    size_t own = coordinates[i * (n + 1)];
    double *row = lower + i * n, left = own == MKV_NOWHERE
                                            ? sqrt(matrix[i * (n + 1)])
                                            : freedom->coordinates[own].unit * sinh(point[own]);
    for (size_t j = 0; j < i; j++) {
        size_t angle = coordinates[i * n + j];
        row[j] =
            angle == MKV_NOWHERE ? entry_for(lower, n, i, j, matrix[i * n + j]) : left * sin(point[angle]);
        if (angle != MKV_NOWHERE) {
            left *= cos(point[angle]);
            matrix[i * n + j] = matrix[j * n + i] = dot(row, lower + j * n, j + 1);
        } else if (own == MKV_NOWHERE && row[j] != 0) {
            if (fabs(row[j]) > fabs(left) * (1 + 1e-12))
                return false;
            left = copysign(sqrt(fmax(left * left - row[j] * row[j], 0)), left);
        }
    }
    row[i] = left;
    if (own != MKV_NOWHERE)
        matrix[i * (n + 1)] = dot(row, row, i + 1);
    return true;
}

bool mkv_freedom_numbers(const mkv_freedom *freedom, const double *point, double *numbers, double *scratch) {
    const mkv_system *system = freedom->system;
    bool is_valid = true;
    memcpy(numbers, freedom->numbers, system->n_numbers * sizeof *numbers);
    for (size_t c = 0; c < freedom->count; c++)
        if (freedom->coordinates[c].kind == MKV_PLAIN)
            numbers[freedom->coordinates[c].number] = point[c];
    for (mkv_matrix_role role = 0; role < MKV_N_MATRICES; role++)
        for (size_t i = 0; is_valid && is_free_covariance(freedom, role) && i < system->places[role].n_rows;
             i++)
            is_valid = compose_row(freedom, freedom->coordinate_of + system->places[role].offset,
                                   system->places[role].n_rows, i, point,
                                   numbers + system->places[role].offset, scratch);
    return is_valid;
}
