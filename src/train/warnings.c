/* What is amiss in a fit, in words. */
#include "train/warnings.h"

#include "base/error.h"

constexpr size_t FAR_BACK = 16;
constexpr size_t FEWEST_ROWS = 100;
constexpr size_t ROWS_SAMPLED = 1000;

/* Within a true regime, a value is no further from that of many steps ago than from the last. */
bool mkv_states_are_eras(const mkv_model *fitted, const mkv_data *data) {
    if (!data->values || data->n_rows < FEWEST_ROWS || fitted->n_columns != 1 ||
        fitted->columns->kind != MKV_REALS || fitted->transform != MKV_AS_IS || fitted->n_states == 1 ||
        fitted->n_lags > 0 || data->labels)
        return false;
    for (size_t k = 0; k < fitted->n_states; k++)
        if (!(mkv_mean_stay(fitted, k) > 2 * FAR_BACK))
            return false;
    double near = 0, far = 0;
    for (size_t row = FAR_BACK; row < data->n_rows; row += 1 + data->n_rows / ROWS_SAMPLED) {
        double step = fabs(data->values[row] - data->values[row - 1]),
               leap = fabs(data->values[row] - data->values[row - FAR_BACK]);
        near += isnan(step + leap) ? 0 : step;
        far += isnan(step + leap) ? 0 : leap;
    }
    return far > 2.5 * near;
}

void mkv_fit_warnings(const mkv_model *fitted, const mkv_fit_report *report, const mkv_notes *notes) {
    if (!report->converged && !report->was_cut_short)
        mkv_note(notes, "the fit stopped at the limit of %zu iterations, before it had converged",
                 report->iterations);
    if (report->collapsed_state != MKV_NOWHERE)
        mkv_note(
            notes,
            "state \"%s\" has almost no spread of its own in column \"%s\", so the likelihood "
            "overstates the fit (look for an outlier, a run of equal values, or a column that the others "
            "determine)",
            fitted->states[report->collapsed_state], fitted->columns[report->collapsed_column].name);
    if (report->held_column != MKV_NOWHERE)
        mkv_note(
            notes,
            "left free, a state shrinks onto a few equal values of \"%s\", so none may be narrower than the "
            "narrowest of the others (fewer states may suit better)",
            fitted->columns[report->held_column].name);
    if (report->cramped_state != MKV_NOWHERE)
        mkv_note(notes, "stays in state \"%s\" press against the limit of %zu steps (allow a longer one)",
                 fitted->states[report->cramped_state], fitted->durations->longest_stay);
    if (report->wanders)
        mkv_note(notes,
                 "\"%s\" wanders, so these states are eras of its level (for regimes, try the transform "
                 "log-return or difference)",
                 fitted->columns->name);
    if (report->unused_state != MKV_NOWHERE)
        mkv_note(notes, "state \"%s\" explains none of the data", fitted->states[report->unused_state]);
}
