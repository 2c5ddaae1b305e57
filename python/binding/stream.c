/* The type Stream: an mkv_stream. A plain row is read here, since a step costs less than a line of Python.
 * The subclass's `_encode` turns any other into a list of floats. */
#include "system.h"

typedef struct {
    PyObject ob_base;
    const module_state *state;
    mkv_stream *stream;
    PyObject *model;  /* which must outlive it */
    PyObject *layout; /* for each column: its place in a caller's row, and a dict of its codes or None */
    PyObject *method; /* of a system, which must outlive it too */
    mkv_notes notes;
    PyObject *belief_size;
    size_t n_columns, width, lag; /* the second is that of a belief */
    double *row;
    bool is_busy; /* while it runs without the GIL, or may call back */
} stream_object;

/* nullptr, with an exception set, if it cannot be used now. */
static stream_object *ready(PyObject *object) {
    stream_object *self = (stream_object *)object;
    if (self->stream && !self->is_busy)
        return self;
    PyErr_SetString(PyExc_RuntimeError, self->stream
                                            ? "this stream is in use, by another thread or its own model"
                                            : "this stream has not begun");
    return nullptr;
}

static PyObject *none_if(const call *work, mkv_status status) {
    return succeeded(work, status) ? Py_NewRef(Py_None) : nullptr;
}

static bool adopt(stream_object *self, PyObject *model, PyObject *layout, size_t width, Py_ssize_t lag) {
    self->state = state_of(model);
    self->model = Py_NewRef(model);
    self->layout = Py_NewRef(layout);
    self->n_columns =
        is_model(model) ? mkv_model_n_columns(model_in(model)) : mkv_system_n_columns(system_in(model));
    self->width = width;
    self->lag = (size_t)lag;
    return (self->belief_size = PyLong_FromSize_t(width)) &&
           has_memory((self->row = PyMem_Calloc(self->n_columns, sizeof(double))) != nullptr);
}

static PyObject *stream_begin_system(PyObject *object, PyObject *arguments) {
    stream_object *self = (stream_object *)object;
    PyObject *system, *layout, *method;
    Py_ssize_t lag;
    mkv_track_options options;
    if (!PyArg_ParseTuple(arguments, "OO!nO", &system, &PyTuple_Type, &layout, &lag, &method))
        return nullptr;
    if (self->model || !is_system(system))
        return PyErr_Format(PyExc_TypeError, "a stream begins once, with a model");
    call work = begin_method(system);
    size_t n = mkv_system_n_states(system_in(system));
    self->method = Py_NewRef(method);
    return adopt(self, system, layout, n + n * n, lag) && borrow_method(&work, method, &options, &self->notes)
               ? none_if(&work, mkv_system_stream(system_in(system), &options, self->lag, &self->stream,
                                                  &work.error))
               : nullptr;
}

static PyObject *stream_begin(PyObject *object, PyObject *arguments) {
    stream_object *self = (stream_object *)object;
    PyObject *model, *layout, *settings;
    Py_ssize_t lag, delay;
    int decodes, learns;
    double memory;
    if (!PyArg_ParseTuple(arguments, "OO!npnpdO", &model, &PyTuple_Type, &layout, &lag, &decodes, &delay,
                          &learns, &memory, &settings))
        return nullptr;
    if (self->model || !is_model(model))
        return PyErr_Format(PyExc_TypeError, "a stream begins once, with a model");
    call work = begin_method(model);
    mkv_fit_options fit = {};
    mkv_stream_options options = {(size_t)lag, decodes, delay >= 0, (size_t)delay, learns, memory, &fit};
    bool ok = adopt(self, model, layout, mkv_model_n_states(model_in(model)), lag) &&
              borrow_options(&work, settings, &fit);
    PyObject *result =
        ok ? none_if(&work, mkv_stream_new(model_in(model), &options, &self->stream, &work.error)) : nullptr;
    release_options(&fit);
    return finish_call(&work, result);
}

static void stream_dealloc(PyObject *object) {
    stream_object *self = (stream_object *)object;
    PyTypeObject *type = Py_TYPE(object);
    PyObject_GC_UnTrack(object);
    mkv_stream_free(self->stream);
    PyMem_Free(self->row);
    Py_XDECREF(self->model);
    Py_XDECREF(self->layout);
    Py_XDECREF(self->method);
    Py_XDECREF(self->belief_size);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(object);
    Py_DECREF(type);
}

static int stream_traverse(PyObject *object, visitproc visit, void *arg) {
    Py_VISIT(((stream_object *)object)->model);
    Py_VISIT(Py_TYPE(object));
    return 0;
}

static bool read_cell(PyObject *cell, PyObject *codes, double *value) {
    if (codes != Py_None)
        cell = PyUnicode_Check(cell) || PyLong_CheckExact(cell) ? PyDict_GetItem(codes, cell) : nullptr;
    if (!cell || !(PyFloat_Check(cell) || PyLong_CheckExact(cell)))
        return false;
    *value = PyFloat_AsDouble(cell);
    return *value != -1 || !PyErr_Occurred();
}

static bool read_plain_row(stream_object *self, PyObject *row) {
    bool is_tuple = PyTuple_CheckExact(row), is_list = PyList_CheckExact(row);
    bool ok = (size_t)(is_tuple || is_list ? PyObject_Size(row) : 1) == self->n_columns;
    for (size_t c = 0; ok && c < self->n_columns; c++) {
        PyObject *about = PyTuple_GetItem(self->layout, (Py_ssize_t)c);
        Py_ssize_t place = PyLong_AsSsize_t(PyTuple_GetItem(about, 0));
        ok = read_cell(is_tuple  ? PyTuple_GetItem(row, place)
                       : is_list ? PyList_GetItem(row, place)
                                 : row,
                       PyTuple_GetItem(about, 1), &self->row[c]);
    }
    return ok;
}

/* NumPy's arrays and scalars become plain through `tolist`. */
static bool read_row(stream_object *self, PyObject *row) {
    if (read_plain_row(self, row))
        return true;
    PyErr_Clear();
    PyObject *list = PyObject_CheckBuffer(row) ? PyObject_CallMethod(row, "tolist", nullptr) : nullptr;
    bool ok = list && read_plain_row(self, list);
    Py_XDECREF(list);
    if (ok)
        return true;
    PyErr_Clear();
    list = PyObject_CallMethod((PyObject *)self, "_encode", "(O)", row);
    for (size_t c = 0; list && c < self->n_columns && !PyErr_Occurred(); c++)
        self->row[c] = PyFloat_AsDouble(PyList_GetItem(list, (Py_ssize_t)c));
    Py_XDECREF(list);
    return !PyErr_Occurred() && ready((PyObject *)self);
}

static PyObject *stream_push(PyObject *object, PyObject *row) {
    stream_object *self = ready(object);
    if (!self || !read_row(self, row))
        return nullptr;
    mkv_error error;
    self->is_busy = true;
    mkv_status status = mkv_stream_push(self->stream, self->row, &error);
    self->is_busy = false;
    return status || (self->method && PyErr_Occurred())
               ? none_if(&(call){self->state, .error = error}, status)
               : Py_NewRef(Py_None);
}

/* `which` is the place of one result in an mkv_stream_results, and `array` has room for it, or is None. */
static PyObject *stream_push_rows(PyObject *object, PyObject *arguments) {
    stream_object *self = ready(object);
    PyObject *request, *array;
    unsigned char which;
    if (!self || !PyArg_ParseTuple(arguments, "ObO", &request, &which, &array))
        return nullptr;
    call work = begin_call(self->state);
    mkv_stream_results results = {};
    double **wanted = which == 0 ? &results.beliefs : which == 1 ? &results.surprises : &results.smoothed;
    size_t width = which == 1 ? 1 : self->width;
    if (!borrow_data(&work, request) || !borrow_exactly(&work, array, work.data.n_rows * width, wanted) ||
        !ready(object))
        return finish_call(&work, nullptr);
    self->is_busy = true;
    release_python(&work);
    bool ok = resume_python(&work, mkv_stream_push_rows(self->stream, &work.data, &results, &work.error));
    self->is_busy = false;
    return finish_call(&work, ok ? Py_NewRef(Py_None) : nullptr);
}

static PyObject *stream_end(PyObject *object, PyObject *) {
    stream_object *self = ready(object);
    call work = begin_call(self ? self->state : nullptr);
    return self ? none_if(&work, mkv_stream_end(self->stream, &work.error)) : nullptr;
}

static PyObject *stream_belief(PyObject *object, void *) {
    stream_object *self = ready(object);
    PyObject *array =
        self ? PyObject_CallFunctionObjArgs(self->state->new_array, self->belief_size, nullptr) : nullptr;
    Py_buffer view;
    if (!array || PyObject_GetBuffer(array, &view, PyBUF_WRITABLE) != 0) {
        Py_XDECREF(array);
        return nullptr;
    }
    mkv_stream_belief(self->stream, view.buf);
    PyBuffer_Release(&view);
    return array;
}

static PyObject *stream_log_likelihood(PyObject *object, void *) {
    stream_object *self = ready(object);
    return self ? PyFloat_FromDouble(mkv_stream_log_likelihood(self->stream)) : nullptr;
}

static PyObject *stream_surprise(PyObject *object, void *) {
    stream_object *self = ready(object);
    return self ? PyFloat_FromDouble(mkv_stream_surprise(self->stream)) : nullptr;
}

static PyObject *stream_n_rows(PyObject *object, void *) {
    stream_object *self = ready(object);
    return self ? PyLong_FromSize_t(mkv_stream_n_rows(self->stream)) : nullptr;
}

static PyObject *stream_smoothed(PyObject *object, void *) {
    stream_object *self = ready(object);
    if (!self)
        return nullptr;
    call work = begin_call(self->state);
    double *posterior;
    PyObject *array = new_array(&work, "d", 2, (size_t[]){self->lag + 1, self->width}, &posterior);
    if (!array || !ready(object))
        return finish_call(&work, nullptr);
    self->is_busy = true;
    mkv_stream_smooth(self->stream, posterior);
    self->is_busy = false;
    return finish_call(&work, PyErr_Occurred() ? nullptr : Py_NewRef(array));
}

static PyObject *stream_take_path(PyObject *object, PyObject *) {
    stream_object *self = ready(object);
    PyObject *list = self ? PyList_New(0) : nullptr;
    for (size_t state; list && mkv_stream_take_path(self->stream, &state, 1) > 0;)
        append_to(&list, PyLong_FromSsize_t((Py_ssize_t)state));
    return list;
}

static PyObject *stream_forecast(PyObject *object, PyObject *arguments) {
    stream_object *self = ready(object);
    PyObject *future;
    Py_ssize_t n_steps;
    double level;
    if (!self || !PyArg_ParseTuple(arguments, "ndO", &n_steps, &level, &future))
        return nullptr;
    call work = begin_call(self->state);
    outlook ahead = {{(size_t)n_steps, level}};
    bool ok = make_outlook(&work, self->width, self->n_columns, 1, future, &ahead) && ready(object) &&
              succeeded(&work, mkv_stream_forecast(self->stream, &ahead.horizon, ahead.states,
                                                   ahead.intervals, &work.error));
    return finish_call(&work, ok ? PyTuple_Pack(2, ahead.arrays[0], ahead.arrays[1]) : nullptr);
}

static PyObject *stream_model(PyObject *object, PyObject *) {
    stream_object *self = ready(object);
    call work = begin_call(self ? self->state : nullptr);
    mkv_model *model;
    return self && succeeded(&work, mkv_stream_model(self->stream, &model, &work.error))
               ? wrap_model(work.state, model)
               : nullptr;
}

static PyObject *stream_save(PyObject *object, PyObject *) {
    stream_object *self = ready(object);
    size_t size = self ? mkv_stream_save(self->stream, nullptr, 0) : 0;
    PyObject *bytes = self ? PyBytes_FromStringAndSize(nullptr, (Py_ssize_t)size) : nullptr;
    if (bytes)
        mkv_stream_save(self->stream, PyBytes_AsString(bytes), size);
    return bytes;
}

static PyObject *stream_restore(PyObject *object, PyObject *arguments) {
    stream_object *self = ready(object);
    const char *bytes;
    Py_ssize_t size;
    if (!self || !PyArg_ParseTuple(arguments, "y#", &bytes, &size))
        return nullptr;
    call work = begin_call(self->state);
    return none_if(&work, mkv_stream_restore(self->stream, bytes, (size_t)size, &work.error));
}

static PyMethodDef methods[] = {
    {"push", stream_push, METH_O,
     "push($self, row, /)\n--\n\nTakes a value, or a row of them. One that is refused changes nothing."},
    {"end", stream_end, METH_NOARGS,
     "end($self, /)\n--\n\nEnds the sequence and settles its path. The next row begins another."},
    {"_begin", stream_begin, METH_VARARGS},
    {"_begin_system", stream_begin_system, METH_VARARGS},
    {"_push_rows", stream_push_rows, METH_VARARGS},
    {"_take_path", stream_take_path, METH_NOARGS},
    {"_forecast", stream_forecast, METH_VARARGS},
    {"_model", stream_model, METH_NOARGS},
    {"_save", stream_save, METH_NOARGS},
    {"_restore", stream_restore, METH_VARARGS},
    {},
};

static PyGetSetDef properties[] = {
    {"belief", stream_belief, nullptr, "Each state's probability at the last row, given the rows so far."},
    {"log_likelihood", stream_log_likelihood, nullptr, "Of the present sequence so far."},
    {"surprise", stream_surprise, nullptr,
     "Minus the log probability of the last row, given those before it."},
    {"n_rows", stream_n_rows, nullptr, "Of the present sequence so far."},
    {"smoothed", stream_smoothed, nullptr,
     "Each state's probability at the last lag + 1 rows, oldest first, given the rows so far."},
    {},
};

static PyType_Slot slots[] = {{Py_tp_dealloc, stream_dealloc},
                              {Py_tp_traverse, stream_traverse},
                              {Py_tp_methods, methods},
                              {Py_tp_getset, properties},
                              {0}};

PyType_Spec stream_spec = {
    "markovia._core.Stream", sizeof(stream_object), 0,
    Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_IMMUTABLETYPE, slots};
