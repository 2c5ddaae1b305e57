/* What is amiss in a fit, in words. */
#include "base/error.h"
#include "model/model.h"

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
    if (report->unused_state != MKV_NOWHERE)
        mkv_note(notes, "state \"%s\" explains none of the data", fitted->states[report->unused_state]);
}
