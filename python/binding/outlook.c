/* The methods that look ahead: forecasts, one-step predictions and samples. */
#include "model.h"

bool make_outlook(call *work, size_t n_states, size_t n_columns, size_t n_sequences, PyObject *future,
                  outlook *ahead) {
    size_t n_steps = ahead->horizon.n_steps;
    return (ahead->arrays[0] =
                new_array(work, "d", 3, (size_t[]){n_sequences, n_steps, n_states}, &ahead->states)) &&
           (ahead->arrays[1] =
                new_array(work, "d", 4, (size_t[]){n_sequences, n_steps, n_columns, 3}, &ahead->intervals)) &&
           borrow_exactly(work, future, n_sequences * n_steps * n_columns, (double **)&ahead->horizon.future);
}

PyObject *model_forecast(PyObject *self, PyObject *arguments) {
    call work = begin_method(self);
    PyObject *request, *future;
    Py_ssize_t n_steps;
    double level;
    if (!PyArg_ParseTuple(arguments, "OndO", &request, &n_steps, &level, &future))
        return nullptr;
    outlook ahead = {{(size_t)n_steps, level}};
    if (!borrow_data(&work, request) ||
        !make_outlook(&work, mkv_model_n_states(model_in(self)), mkv_model_n_columns(model_in(self)),
                      work.data.n_sequences, future, &ahead))
        return finish_call(&work, nullptr);
    release_python(&work);
    bool ok = resume_python(&work, mkv_forecast(model_in(self), &work.data, &work.options, &ahead.horizon,
                                                ahead.states, ahead.intervals, &work.error));
    return finish_call(&work, ok ? PyTuple_Pack(2, ahead.arrays[0], ahead.arrays[1]) : nullptr);
}

PyObject *model_expect_symbols(PyObject *self, PyObject *arguments) {
    const mkv_model *model = model_in(self);
    call work = begin_method(self);
    PyObject *probabilities;
    Py_ssize_t signed_column;
    double *states, *out;
    size_t count, n = mkv_model_n_states(model);
    if (!PyArg_ParseTuple(arguments, "On", &probabilities, &signed_column) ||
        !borrow_doubles(&work, probabilities, false, &states, &count))
        return finish_call(&work, nullptr);
    size_t column = (size_t)signed_column,
           width = column < mkv_model_n_columns(model) ? mkv_model_columns(model)[column].n_symbols : 0;
    PyObject *array = new_array(&work, "d", 2, (size_t[]){count / n, width}, &out);
    bool ok = array != nullptr;
    for (size_t row = 0; ok && row < count / n; row++)
        ok = succeeded(&work,
                       mkv_expect_symbols(model, states + row * n, column, out + row * width, &work.error));
    return finish_call(&work, ok ? Py_NewRef(array) : nullptr);
}

/* `which` is the place of one result in an mkv_surprises. */
PyObject *model_predict_each(PyObject *self, PyObject *arguments) {
    const mkv_model *model = model_in(self);
    call work = begin_method(self);
    PyObject *request;
    unsigned char which;
    if (!PyArg_ParseTuple(arguments, "Ob", &request, &which) || !borrow_data(&work, request))
        return finish_call(&work, nullptr);
    mkv_surprises found = {};
    size_t width = which == 0 ? 1 : which == 1 ? mkv_model_n_states(model) : work.data.n_columns;
    PyObject *array = new_array(&work, "d", 2, (size_t[]){work.data.n_rows, width},
                                which == 0   ? &found.log_scores
                                : which == 1 ? &found.predicted
                                             : &found.residuals);
    if (!array)
        return finish_call(&work, nullptr);
    release_python(&work);
    bool ok = resume_python(&work, mkv_predict_each(model, &work.data, &work.options, &found, &work.error));
    return finish_call(&work, ok ? Py_NewRef(array) : nullptr);
}

/* Fills `rows`, which hold any covariates and otherwise NaN. The path stops where the sequence ends. */
PyObject *model_sample(PyObject *self, PyObject *arguments) {
    const mkv_model *model = model_in(self);
    call work = begin_method(self);
    PyObject *rows;
    unsigned long long seed;
    double *values;
    size_t *states, count, lag = mkv_transform_lag(mkv_model_transform(model)),
                           width = mkv_model_n_columns(model);
    if (!PyArg_ParseTuple(arguments, "OK", &rows, &seed) ||
        !borrow_doubles(&work, rows, true, &values, &count))
        return finish_call(&work, nullptr);
    size_t n_rows = count / width;
    PyObject *path = new_array(&work, "intp", 1, &n_rows, &states);
    if (!path || n_rows < lag || n_rows == 0)
        return finish_call(&work, Py_XNewRef(path));
    release_python(&work);
    *states = MKV_NOWHERE;
    mkv_status status =
        mkv_sample_given(model, n_rows - lag, seed, values + lag * width, states + lag, &work.error);
    while (!status && n_rows > lag && states[n_rows - 1] == MKV_NOWHERE)
        n_rows--;
    bool ok = resume_python(
        &work, status ? status
                      : mkv_untransform(mkv_model_transform(model), mkv_model_columns(model),
                                        mkv_model_n_columns(model), values, n_rows, &work.error));
    return finish_call(&work, ok ? PySequence_GetSlice(path, 0, (Py_ssize_t)n_rows) : nullptr);
}
