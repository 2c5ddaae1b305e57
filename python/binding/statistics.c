/* The methods for data in parts. */
#include "model.h"

static PyObject *new_statistics(call *work, const mkv_model *model, double **values) {
    return new_array(work, "d", 1, &(size_t){mkv_statistics_size(model)}, values);
}

static bool borrow_needed(call *work, PyObject *array, size_t count, double **values) {
    if (array == Py_None)
        PyErr_SetString(PyExc_TypeError, "an array is needed");
    return array != Py_None && borrow_exactly(work, array, count, values);
}

PyObject *model_collect(PyObject *self, PyObject *request) {
    call work = begin_method(self);
    double *statistics;
    PyObject *array =
        borrow_data(&work, request) ? new_statistics(&work, model_in(self), &statistics) : nullptr;
    if (!array)
        return finish_call(&work, nullptr);
    release_python(&work);
    bool ok =
        resume_python(&work, mkv_collect(model_in(self), &work.data, &work.options, statistics, &work.error));
    return finish_call(&work, ok ? Py_NewRef(array) : nullptr);
}

/* From a list of arrays. */
static mkv_status merge_all(call *work, const mkv_model *model, PyObject *parts, double *total,
                            mkv_error *error) {
    mkv_status status = MKV_OK;
    memset(total, 0, mkv_statistics_size(model) * sizeof *total);
    for (Py_ssize_t i = 0; !status && i < PyList_Size(parts); i++) {
        double *part;
        status = borrow_needed(work, PyList_GetItem(parts, i), mkv_statistics_size(model), &part)
                     ? mkv_merge(model, total, part, error)
                     : MKV_CANCELLED;
    }
    return PyErr_Occurred() ? MKV_CANCELLED : status;
}

PyObject *model_merge(PyObject *self, PyObject *parts) {
    call work = begin_method(self);
    double *total;
    PyObject *array = new_statistics(&work, model_in(self), &total);
    mkv_status status = array ? merge_all(&work, model_in(self), parts, total, &work.error) : MKV_CANCELLED;
    return finish_call(&work,
                       status != MKV_CANCELLED && succeeded(&work, status) ? Py_NewRef(array) : nullptr);
}

PyObject *model_update(PyObject *self, PyObject *arguments) {
    call work = begin_method(self);
    PyObject *array, *settings;
    mkv_fit_options options = {};
    mkv_model *updated = nullptr;
    double *statistics;
    bool ok = PyArg_ParseTuple(arguments, "OO", &array, &settings) &&
              borrow_needed(&work, array, mkv_statistics_size(model_in(self)), &statistics) &&
              borrow_options(&work, settings, &options) &&
              succeeded(&work, mkv_update(model_in(self), statistics, &options, &updated, &work.error));
    return finish_call(&work, take_result(&work, ok, updated, &options));
}

PyObject *model_with_numbers(PyObject *self, PyObject *array) {
    call work = begin_method(self);
    size_t count;
    double *numbers;
    mkv_model *made;
    mkv_model_numbers(model_in(self), &count);
    bool ok = borrow_needed(&work, array, count, &numbers) &&
              succeeded(&work, mkv_model_with_numbers(model_in(self), numbers, &made, &work.error));
    return finish_call(&work, ok ? wrap_model(work.state, made) : nullptr);
}

/* The function is given a model's numbers, and returns a list of statistics, or else why the data is
 * impossible. */
static mkv_status gather(void *context, const mkv_model *model, double *statistics, mkv_error *error) {
    call *outer = context, work = begin_call(outer->state);
    size_t count;
    const double *numbers = mkv_model_numbers(model, &count);
    PyEval_RestoreThread(outer->paused);
    PyObject *parts = PyObject_CallFunction(outer->gather, "N", copy_of(work.state, numbers, count));
    const char *reason = parts && PyUnicode_Check(parts) ? PyUnicode_AsUTF8AndSize(parts, nullptr) : nullptr;
    mkv_status status = reason  ? mkv_fail(error, MKV_IMPOSSIBLE, "%s", reason)
                        : parts ? merge_all(&work, model, parts, statistics, error)
                                : MKV_CANCELLED;
    Py_XDECREF(finish_call(&work, parts));
    release_python(outer);
    return status;
}

PyObject *model_fit_in_parts(PyObject *self, PyObject *arguments) {
    call work = begin_method(self);
    PyObject *settings;
    mkv_fit_options options = {};
    mkv_fit_report report;
    mkv_model *fitted = nullptr;
    work.options.context = &work;
    bool ok = PyArg_ParseTuple(arguments, "OO", &work.gather, &settings) &&
              borrow_options(&work, settings, &options);
    if (ok) {
        release_python(&work);
        ok = resume_python(&work,
                           mkv_fit_in_parts(model_in(self), gather, &options, &fitted, &report, &work.error));
    }
    return finish_call(&work, with_reports(take_result(&work, ok, fitted, &options), nullptr, 1, &report));
}
