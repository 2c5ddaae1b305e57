/* A system's questions of data. */
#include "system.h"

typedef struct {
    call work;
    mkv_track_options options;
    mkv_notes notes;
} tracking;

static bool begin_tracking(tracking *job, PyObject *request, PyObject *method) {
    return borrow_data(&job->work, request) && borrow_method(&job->work, method, &job->options, &job->notes);
}

static PyObject *new_beliefs(call *work, const mkv_system *system, size_t count, bool has_covariances,
                             mkv_beliefs *beliefs) {
    size_t n = mkv_system_n_states(system), extents[] = {count, n, n};
    PyObject *means = new_array(work, "d", 2, extents, &beliefs->means);
    PyObject *covariances =
        means && has_covariances ? new_array(work, "d", 3, extents, &beliefs->covariances) : Py_None;
    return means && covariances ? PyTuple_Pack(2, means, covariances) : nullptr;
}

/* Takes over `result`, and gives it back if the call went well. */
static PyObject *conclude(call *work, mkv_status status, PyObject *result) {
    if (!resume_python(work, status))
        Py_CLEAR(result);
    return finish_call(work, result);
}

PyObject *system_score(PyObject *self, PyObject *arguments) {
    tracking job = {begin_method(self)};
    call *work = &job.work;
    PyObject *request, *method, *scores;
    double total, *each;
    if (!PyArg_ParseTuple(arguments, "OO", &request, &method) || !begin_tracking(&job, request, method) ||
        !(scores = new_array(work, "d", 1, &work->data.n_sequences, &each)))
        return finish_call(work, nullptr);
    release_python(work);
    bool ok = resume_python(
        work, mkv_system_score(system_in(self), &work->data, &job.options, &total, each, &work->error));
    return finish_call(work, ok ? Py_BuildValue("dO", total, scores) : nullptr);
}

PyObject *system_beliefs(PyObject *self, PyObject *arguments) {
    tracking job = {begin_method(self)};
    call *work = &job.work;
    PyObject *request, *method, *result;
    int smooths, has_covariances;
    mkv_beliefs beliefs = {};
    if (!PyArg_ParseTuple(arguments, "OOpp", &request, &method, &smooths, &has_covariances) ||
        !begin_tracking(&job, request, method) ||
        !(result = new_beliefs(work, system_in(self), work->data.n_rows, has_covariances, &beliefs)))
        return finish_call(work, nullptr);
    release_python(work);
    return conclude(work,
                    (smooths ? mkv_system_smooth : mkv_system_filter)(system_in(self), &work->data,
                                                                      &job.options, &beliefs, &work->error),
                    result);
}

/* `which` is the place of one result in an mkv_surprises. */
PyObject *system_predict_each(PyObject *self, PyObject *arguments) {
    tracking job = {begin_method(self)};
    call *work = &job.work;
    PyObject *request, *method, *array;
    unsigned char which;
    mkv_surprises found = {};
    if (!PyArg_ParseTuple(arguments, "OOb", &request, &method, &which) ||
        !begin_tracking(&job, request, method) ||
        !(array = new_array(work, "d", 2,
                            (size_t[]){work->data.n_rows, which ? mkv_system_n_observed(system_in(self)) : 1},
                            which == 0   ? &found.log_scores
                            : which == 1 ? &found.predicted
                                         : &found.residuals)))
        return finish_call(work, nullptr);
    Py_INCREF(array);
    release_python(work);
    return conclude(work,
                    mkv_system_predict_each(system_in(self), &work->data, &job.options, &found, &work->error),
                    array);
}

PyObject *system_forecast(PyObject *self, PyObject *arguments) {
    tracking job = {begin_method(self)};
    call *work = &job.work;
    const mkv_system *system = system_in(self);
    PyObject *request, *method, *future, *result;
    Py_ssize_t n_steps;
    double level;
    if (!PyArg_ParseTuple(arguments, "OOndO", &request, &method, &n_steps, &level, &future))
        return nullptr;
    outlook ahead = {{(size_t)n_steps, level}};
    mkv_beliefs beliefs = {};
    if (!begin_tracking(&job, request, method) ||
        !make_outlook(work, 0, mkv_system_n_columns(system), work->data.n_sequences, future, &ahead) ||
        !(result = Py_BuildValue(
              "NO", new_beliefs(work, system, work->data.n_sequences * (size_t)n_steps, true, &beliefs),
              ahead.arrays[1])))
        return finish_call(work, nullptr);
    release_python(work);
    return conclude(work,
                    mkv_system_forecast(system, &work->data, &job.options, &ahead.horizon, &beliefs,
                                        ahead.intervals, &work->error),
                    result);
}

/* It fills the rows in place. A transform uses up the first, which has no state. */
PyObject *system_sample(PyObject *self, PyObject *arguments) {
    call work = begin_method(self);
    const mkv_system *system = system_in(self);
    mkv_transform transform = mkv_system_transform(system);
    size_t count, width = mkv_system_n_columns(system), lag = mkv_transform_lag(transform);
    PyObject *rows, *array;
    unsigned long long seed;
    double *values, *states;
    if (!PyArg_ParseTuple(arguments, "OK", &rows, &seed) ||
        !borrow_doubles(&work, rows, true, &values, &count))
        return finish_call(&work, nullptr);
    size_t n_rows = count / width, n_steps = n_rows > lag ? n_rows - lag : 0;
    if (!(array = new_array(&work, "d", 2, (size_t[]){n_steps, mkv_system_n_states(system)}, &states)))
        return finish_call(&work, nullptr);
    Py_INCREF(array);
    release_python(&work);
    mkv_status status =
        mkv_system_sample(system, n_steps, seed, values + (n_rows - n_steps) * width, states, &work.error);
    return conclude(
        &work,
        status ? status
               : mkv_untransform(transform, mkv_system_columns(system), width, values, n_rows, &work.error),
        array);
}

/* Gives the fitted system as its tree, with a report. */
PyObject *system_fit(PyObject *self, PyObject *arguments) {
    call work = begin_method(self);
    PyObject *request, *settings, *result = nullptr;
    mkv_fit_options options = {};
    mkv_fit_report report;
    mkv_system *fitted = nullptr;
    mkv_value tree = {};
    if (PyArg_ParseTuple(arguments, "OO", &request, &settings) && borrow_data(&work, request) &&
        borrow_options(&work, settings, &options)) {
        release_python(&work);
        mkv_status status =
            mkv_system_fit(system_in(self), &work.data, &options, &fitted, &report, &work.error);
        PyObject *warnings =
            resume_python(&work, status ? status : mkv_system_to_tree(fitted, &tree, &work.error))
                ? PyList_New(0)
                : nullptr;
        mkv_notes notes = notes_into(warnings);
        if (warnings) {
            mkv_system_fit_warnings(&report, &notes);
            result = Py_BuildValue("NN", tree_to_python(&tree), tuple_of_report(&report, warnings));
        }
    }
    mkv_value_clear(&tree);
    mkv_system_free(fitted);
    release_options(&options);
    return finish_call(&work, result);
}

PyObject *system_parameters(PyObject *self, PyObject *arguments) {
    call work = begin_method(self);
    PyObject *request, *settings, *result = nullptr;
    double level;
    mkv_fit_options options = {};
    mkv_parameters found = {};
    if (PyArg_ParseTuple(arguments, "OOd", &request, &settings, &level) && borrow_data(&work, request) &&
        borrow_options(&work, settings, &options)) {
        release_python(&work);
        if (resume_python(&work, mkv_system_standard_errors(system_in(self), &work.data, &options, level,
                                                            &found, &work.error)))
            result = list_of_parameters(&found);
    }
    mkv_parameters_clear(&found);
    release_options(&options);
    return finish_call(&work, result);
}
