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
        borrow_data(&work, request) ? new_array(&work, "d", 1, &work.data.n_sequences, &each) : NULL;
    if (!scores)
        return finish_call(&work, NULL);
    release_python(&work);
    bool ok =
        resume_python(&work, mkv_score(model_in(self), &work.data, &work.options, &total, each, &work.error));
    return finish_call(&work, ok ? Py_BuildValue("dO", total, scores) : NULL);
}

typedef mkv_status (*per_cell)(const mkv_model *, const mkv_data *, const mkv_options *, double *,
                               mkv_error *);

static PyObject *fill_cells(PyObject *self, PyObject *request, per_cell infer) {
    call work = begin_method(self);
    double *cells;
    PyObject *array = borrow_data(&work, request) ? new_cells(&work, model_in(self), "d", &cells) : NULL;
    if (!array)
        return finish_call(&work, NULL);
    release_python(&work);
    bool ok = resume_python(&work, infer(model_in(self), &work.data, &work.options, cells, &work.error));
    return finish_call(&work, ok ? Py_NewRef(array) : NULL);
}

PyObject *model_filter(PyObject *self, PyObject *request) {
    return fill_cells(self, request, mkv_filter);
}

PyObject *model_smooth(PyObject *self, PyObject *request) {
    return fill_cells(self, request, mkv_smooth);
}

static mkv_status log_densities(const mkv_model *model, const mkv_data *data, const mkv_options *options,
                                double *cells, mkv_error *error) {
    (void)options;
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
        borrow_data(&work, request) ? new_array(&work, "d", 1, &work.data.n_sequences, &each) : NULL;
    PyObject *path = scores ? new_array(&work, "intp", 1, &work.data.n_rows, &states) : NULL;
    if (!path)
        return finish_call(&work, NULL);
    release_python(&work);
    mkv_status status = mkv_decode(model_in(self), &work.data, &work.options, states, each, &work.error);
    return finish_call(&work, resume_python(&work, status) ? PyTuple_Pack(2, scores, path) : NULL);
}

PyObject *model_expect_counts(PyObject *self, PyObject *arguments) {
    call work = begin_method(self);
    size_t n = mkv_model_n_states(model_in(self));
    mkv_counts counts = {0};
    double total;
    PyObject *request;
    int wants_moves;
    bool ok = PyArg_ParseTuple(arguments, "Op", &request, &wants_moves) && borrow_data(&work, request);
    PyObject *posterior = ok ? new_cells(&work, model_in(self), "d", &counts.posterior) : NULL;
    PyObject *moves =
        posterior && wants_moves ? new_array(&work, "d", 2, (size_t[]){n, n}, &counts.moves) : Py_None;
    if (!posterior || !moves)
        return finish_call(&work, NULL);
    release_python(&work);
    ok = resume_python(
        &work, mkv_expect_counts(model_in(self), &work.data, &work.options, &counts, &total, &work.error));
    return finish_call(&work, ok ? Py_BuildValue("dOO", total, posterior, moves) : NULL);
}

/* Python reads these bytes as the fields of an mkv_trellis_cell. */
PyObject *model_trellis(PyObject *self, PyObject *request) {
    _Static_assert(sizeof(mkv_trellis_cell) == 4 * sizeof(double), "a cell is three doubles and an index");
    call work = begin_method(self);
    mkv_trellis_cell *cells;
    PyObject *array = borrow_data(&work, request) ? new_cells(&work, model_in(self), "S32", &cells) : NULL;
    if (!array)
        return finish_call(&work, NULL);
    release_python(&work);
    bool ok = resume_python(&work, mkv_trellis(model_in(self), &work.data, cells, &work.error));
    return finish_call(&work, ok ? Py_NewRef(array) : NULL);
}

PyObject *model_forecast(PyObject *self, PyObject *arguments) {
    call work = begin_method(self);
    PyObject *request;
    Py_ssize_t n_steps;
    double *states;
    if (!PyArg_ParseTuple(arguments, "On", &request, &n_steps) || !borrow_data(&work, request))
        return finish_call(&work, NULL);
    PyObject *array = new_array(
        &work, "d", 3, (size_t[]){work.data.n_sequences, (size_t)n_steps, mkv_model_n_states(model_in(self))},
        &states);
    if (!array)
        return finish_call(&work, NULL);
    release_python(&work);
    bool ok = resume_python(
        &work, mkv_forecast(model_in(self), &work.data, &work.options, (size_t)n_steps, states, &work.error));
    return finish_call(&work, ok ? Py_NewRef(array) : NULL);
}

PyObject *model_expect(PyObject *self, PyObject *arguments) {
    const mkv_model *model = model_in(self);
    call work = begin_method(self);
    PyObject *probabilities;
    Py_ssize_t signed_column;
    double level, *states, *out;
    size_t count, n = mkv_model_n_states(model);
    if (!PyArg_ParseTuple(arguments, "Ond", &probabilities, &signed_column, &level) ||
        !borrow_doubles(&work, probabilities, false, &states, &count))
        return finish_call(&work, NULL);
    size_t column = (size_t)signed_column,
           n_symbols = column < mkv_model_n_columns(model) ? mkv_model_columns(model)[column].n_symbols : 0;
    size_t width = n_symbols ? n_symbols : sizeof(mkv_interval) / sizeof(double);
    PyObject *array = new_array(&work, "d", 2, (size_t[]){count / n, width}, &out);
    bool ok = array != NULL;
    for (size_t row = 0; ok && row < count / n; row++, states += n, out += width)
        ok = PyErr_CheckSignals() == 0 &&
             succeeded(&work, n_symbols ? mkv_expect_symbols(model, states, column, out, &work.error)
                                        : mkv_expect_number(model, states, column, level, (mkv_interval *)out,
                                                            &work.error));
    return finish_call(&work, ok ? Py_NewRef(array) : NULL);
}

PyObject *model_sample(PyObject *self, PyObject *arguments) {
    const mkv_model *model = model_in(self);
    call work = begin_method(self);
    Py_ssize_t length;
    unsigned long long seed;
    double *values;
    size_t *states;
    if (!PyArg_ParseTuple(arguments, "nK", &length, &seed))
        return NULL;
    size_t n_steps = (size_t)length, lag = mkv_transform_lag(mkv_model_transform(model)),
           width = mkv_model_n_columns(model);
    PyObject *path = new_array(&work, "intp", 1, &n_steps, &states);
    PyObject *rows = path ? new_array(&work, "d", 2, (size_t[]){lag + n_steps, width}, &values) : NULL;
    if (!rows)
        return finish_call(&work, NULL);
    release_python(&work);
    mkv_status status = mkv_sample(model, n_steps, seed, values + lag * width, states, &work.error);
    bool ok =
        resume_python(&work, status ? status : mkv_untransform(model, values, lag + n_steps, &work.error));
    return finish_call(&work, ok ? PyTuple_Pack(2, rows, path) : NULL);
}
