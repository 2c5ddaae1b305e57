#include "model.h"

/* An array [row][state]. */
static PyObject *new_cells(call *work, const mkv_model *model, const char *dtype, void *memory_pointer) {
    return new_array(work, dtype, 2, (size_t[]){work->data.n_rows, mkv_model_n_states(model)},
                     memory_pointer);
}

PyObject *model_score(PyObject *self, PyObject *request) {
    call work = begin_method(self);
    double total, *each;
    PyObject *scores =
        borrow_data(&work, request) ? new_array(&work, "d", 1, &work.data.n_sequences, &each) : nullptr;
    if (!scores)
        return finish_call(&work, nullptr);
    release_python(&work);
    bool ok =
        resume_python(&work, mkv_score(model_in(self), &work.data, &work.options, &total, each, &work.error));
    return finish_call(&work, ok ? Py_BuildValue("dO", total, scores) : nullptr);
}

typedef mkv_status (*per_cell)(const mkv_model *, const mkv_data *, const mkv_options *, double *,
                               mkv_error *);

static PyObject *fill_cells(PyObject *self, PyObject *request, per_cell infer) {
    call work = begin_method(self);
    double *cells;
    PyObject *array = borrow_data(&work, request) ? new_cells(&work, model_in(self), "d", &cells) : nullptr;
    if (!array)
        return finish_call(&work, nullptr);
    release_python(&work);
    bool ok = resume_python(&work, infer(model_in(self), &work.data, &work.options, cells, &work.error));
    return finish_call(&work, ok ? Py_NewRef(array) : nullptr);
}

PyObject *model_filter(PyObject *self, PyObject *request) {
    return fill_cells(self, request, mkv_filter);
}

PyObject *model_smooth(PyObject *self, PyObject *request) {
    return fill_cells(self, request, mkv_smooth);
}

static mkv_status log_densities(const mkv_model *model, const mkv_data *data, const mkv_options *,
                                double *cells, mkv_error *error) {
    return mkv_log_densities(model, data, cells, error);
}

PyObject *model_log_densities(PyObject *self, PyObject *request) {
    return fill_cells(self, request, log_densities);
}

PyObject *model_decode(PyObject *self, PyObject *request) {
    call work = begin_method(self);
    double *each;
    size_t *states;
    PyObject *scores =
        borrow_data(&work, request) ? new_array(&work, "d", 1, &work.data.n_sequences, &each) : nullptr;
    PyObject *path = scores ? new_array(&work, "intp", 1, &work.data.n_rows, &states) : nullptr;
    if (!path)
        return finish_call(&work, nullptr);
    release_python(&work);
    mkv_status status = mkv_decode(model_in(self), &work.data, &work.options, states, each, &work.error);
    return finish_call(&work, resume_python(&work, status) ? PyTuple_Pack(2, scores, path) : nullptr);
}

PyObject *model_expect_counts(PyObject *self, PyObject *arguments) {
    call work = begin_method(self);
    size_t n = mkv_model_n_states(model_in(self));
    mkv_counts counts = {};
    double total;
    PyObject *request;
    int wants_moves;
    bool ok = PyArg_ParseTuple(arguments, "Op", &request, &wants_moves) && borrow_data(&work, request);
    PyObject *posterior = ok ? new_cells(&work, model_in(self), "d", &counts.posterior) : nullptr;
    PyObject *moves =
        posterior && wants_moves ? new_array(&work, "d", 2, (size_t[]){n, n}, &counts.moves) : Py_None;
    if (!posterior || !moves)
        return finish_call(&work, nullptr);
    release_python(&work);
    ok = resume_python(
        &work, mkv_expect_counts(model_in(self), &work.data, &work.options, &counts, &total, &work.error));
    return finish_call(&work, ok ? Py_BuildValue("dOO", total, posterior, moves) : nullptr);
}

/* Python reads these bytes as the fields of an mkv_trellis_cell. */
PyObject *model_trellis(PyObject *self, PyObject *request) {
    static_assert(sizeof(mkv_trellis_cell) == 4 * sizeof(double), "a cell is three doubles and an index");
    call work = begin_method(self);
    mkv_trellis_cell *cells;
    PyObject *array = borrow_data(&work, request) ? new_cells(&work, model_in(self), "S32", &cells) : nullptr;
    if (!array)
        return finish_call(&work, nullptr);
    release_python(&work);
    bool ok = resume_python(&work, mkv_trellis(model_in(self), &work.data, cells, &work.error));
    return finish_call(&work, ok ? Py_NewRef(array) : nullptr);
}

/* With a seed of None, the best ones. */
PyObject *model_paths(PyObject *self, PyObject *arguments) {
    call work = begin_method(self);
    PyObject *request, *seed;
    Py_ssize_t signed_count;
    size_t *paths;
    double *scores;
    if (!PyArg_ParseTuple(arguments, "OnO", &request, &signed_count, &seed) || !borrow_data(&work, request))
        return finish_call(&work, nullptr);
    size_t count = (size_t)signed_count;
    uint64_t bits = seed == Py_None ? 0 : PyLong_AsUnsignedLongLongMask(seed);
    PyObject *states =
        PyErr_Occurred() ? nullptr : new_array(&work, "intp", 2, (size_t[]){count, work.data.n_rows}, &paths);
    PyObject *each = states
                         ? new_array(&work, "d", 2,
                                     (size_t[]){work.data.n_sequences, seed == Py_None ? count : 0}, &scores)
                         : nullptr;
    if (!each)
        return finish_call(&work, nullptr);
    release_python(&work);
    mkv_status status =
        seed == Py_None
            ? mkv_best_paths(model_in(self), &work.data, &work.options, count, paths, scores, &work.error)
            : mkv_draw_paths(model_in(self), &work.data, &work.options, count, bits, paths, &work.error);
    return finish_call(&work, resume_python(&work, status) ? PyTuple_Pack(2, each, states) : nullptr);
}
