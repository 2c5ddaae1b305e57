/* The Python binding: it moves arrays, trees and errors across, and holds no numerics. */
#ifndef MKV_PYTHON_BINDING_H
#define MKV_PYTHON_BINDING_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <markovia/markovia.h>

#include <string.h>

typedef struct {
    PyObject *model_type;
    PyObject *new_array; /* numpy.empty */
    PyObject *errors;    /* markovia.errors */
} module_state;

typedef struct {
    PyObject ob_base;
    mkv_model *model;
} model_object;

extern PyType_Spec model_spec, stream_spec, system_spec;

static inline bool has_memory(bool ok) {
    if (!ok)
        PyErr_NoMemory();
    return ok;
}

/* Takes over `model`, even on failure. */
PyObject *wrap_model(const module_state *state, mkv_model *model);

/* One call into the library. Its helpers return false or nullptr with an exception set, and then the call
 * ends as it would have, with finish_call. */
typedef struct {
    const module_state *state;
    PyObject *held; /* a list of memory views, which keep the arrays' memory in place */
    mkv_data data;
    mkv_options options;
    PyObject *progress, *watch, *gather; /* borrowed, or nullptr */
    PyThreadState *paused;
    double next_poll;
    mkv_error error;
} call;

call begin_call(const module_state *state);

/* Passes `result` on. */
PyObject *finish_call(call *work, PyObject *result);

/* The memory of a C-contiguous array of doubles, which is not copied. None gives nullptr and a count of 0. */
bool borrow_doubles(call *work, PyObject *array, bool writable, double **values, size_t *count);

/* The same, if the array has this many. */
bool borrow_exactly(call *work, PyObject *array, size_t expected, double **values);

/* From a tuple (values, lengths, threads, progress), which labels and weights may follow. */
bool borrow_data(call *work, PyObject *request);

/* A new NumPy array that lives at least as long as the call; the reference is borrowed. */
PyObject *new_array(call *work, const char *dtype, size_t rank, const size_t *extents, void *memory_pointer);

/* Other threads run between these two. The second is false, with an exception set, unless all went well. */
void release_python(call *work);
bool resume_python(call *work, mkv_status status);

/* Raises the exception that fits a status, unless it is MKV_OK. */
bool succeeded(const call *work, mkv_status status);

/* From a FitOptions tuple. Call release_options afterwards, whatever the result. */
bool borrow_options(call *work, PyObject *tuple, mkv_fit_options *options);
void release_options(const mkv_fit_options *options);

/* Releases the options, and wraps the model or, after a failure, frees it. */
PyObject *take_result(const call *work, bool ok, mkv_model *model, const mkv_fit_options *options);

/* Takes over `fitted`, which may be nullptr, and pairs it with a list of reports. `counts` has each report's
 * number of states, or is nullptr if there is one report. */
PyObject *with_reports(PyObject *fitted, const size_t *counts, size_t n_reports,
                       const mkv_fit_report *reports);

/* As a Report. It takes over `warnings`. */
PyObject *tuple_of_report(const mkv_fit_report *report, PyObject *warnings);

/* A NumPy array of `expected` indexes, or of any number if that is MKV_NOWHERE. None gives nullptr. */
bool borrow_indexes(call *work, PyObject *array, size_t expected, const size_t **indexes, size_t *count);

/* For mkv_fit_options.watch, with the call as its context. */
bool tell_watcher(void *context, double log_likelihood);

/* Collects a library's notes in a Python list. */
mkv_notes notes_into(PyObject *list);

PyObject *name_of_kind(mkv_column_kind kind);

/* Dicts, lists, text, numbers and arrays. */
bool tree_from_python(PyObject *object, mkv_value *tree);
PyObject *tree_to_python(const mkv_value *tree);

PyObject *fit(PyObject *module, PyObject *arguments);
PyObject *take_steps(PyObject *module, PyObject *arguments);
PyObject *maximise(PyObject *module, PyObject *arguments);

#endif
