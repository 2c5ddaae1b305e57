#include "binding.h"

#include <time.h>

/* Taking the GIL can wait for another thread, so a call asks Python about signals only this often. */
constexpr double POLL_SECONDS = 0.05;

call begin_call(const module_state *state) {
    return (call){.state = state, .options = mkv_default_options()};
}

PyObject *finish_call(call *work, PyObject *result) {
    Py_CLEAR(work->held);
    return result;
}

/* `view` stays valid for the call, but must not be released. */
static bool hold(call *work, PyObject *array, int flags, Py_buffer *view) {
    if (!work->held && !(work->held = PyList_New(0)))
        return false;
    PyObject *keeper = PyMemoryView_FromObject(array);
    bool ok = keeper && PyList_Append(work->held, keeper) == 0 &&
              PyObject_GetBuffer(keeper, view, flags | PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) == 0;
    if (ok) {
        Py_buffer second_hold = *view;
        PyBuffer_Release(&second_hold);
    }
    Py_XDECREF(keeper);
    return ok;
}

static bool has_type(const Py_buffer *view, const char *codes, size_t size, const char *name) {
    bool fits = view->format[0] && strchr(codes, view->format[0]) && !view->format[1] &&
                (size_t)view->itemsize == size && (uintptr_t)view->buf % size == 0;
    if (!fits)
        PyErr_Format(PyExc_TypeError, "an aligned array of %s is needed", name);
    return fits;
}

bool borrow_doubles(call *work, PyObject *array, bool writable, double **values, size_t *count) {
    Py_buffer view = {};
    bool ok = array == Py_None || (hold(work, array, writable ? PyBUF_WRITABLE : 0, &view) &&
                                   has_type(&view, "d", sizeof(double), "float64"));
    *values = view.buf;
    *count = (size_t)view.len / sizeof(double);
    return ok;
}

static bool has_count(size_t count, size_t expected) {
    if (count != expected)
        PyErr_Format(PyExc_ValueError, "%zu numbers were given where %zu belong", count, expected);
    return count == expected;
}

bool borrow_indexes(call *work, PyObject *array, size_t expected, const size_t **indexes, size_t *count) {
    Py_buffer view;
    *indexes = nullptr;
    if (array == Py_None)
        return true;
    if (!hold(work, array, 0, &view) || !has_type(&view, "ilqnILQN", sizeof(size_t), "intp"))
        return false;
    *indexes = view.buf;
    *count = (size_t)view.len / sizeof(size_t);
    return expected == MKV_NOWHERE || has_count(*count, expected);
}

bool borrow_exactly(call *work, PyObject *array, size_t expected, double **values) {
    size_t count;
    return borrow_doubles(work, array, false, values, &count) &&
           (array == Py_None || has_count(count, expected));
}

static double seconds_now() {
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    return (double)clock.tv_sec + 1e-9 * (double)clock.tv_nsec;
}

/* Runs signal handlers, then calls `function` if there is one. False if either raised, or it
 * returned False. */
static bool call_back(call *work, PyObject *function, double argument) {
    PyEval_RestoreThread(work->paused);
    bool go_on = !PyErr_Occurred() && PyErr_CheckSignals() == 0;
    if (go_on && function) {
        PyObject *answer = PyObject_CallFunction(function, "d", argument);
        go_on = answer && answer != Py_False;
        Py_XDECREF(answer);
    }
    release_python(work);
    return go_on;
}

static bool poll_python(void *context, double done) {
    call *work = context;
    double now = seconds_now();
    if (work->next_poll != 0 && now < work->next_poll)
        return true;
    bool is_first = work->next_poll == 0;
    work->next_poll = now + POLL_SECONDS;
    return is_first || call_back(work, work->progress, done);
}

bool tell_watcher(void *context, double log_likelihood) {
    return call_back(context, ((call *)context)->watch, log_likelihood);
}

bool borrow_data(call *work, PyObject *request) {
    PyObject *values, *lengths, *progress, *labels = Py_None, *weights = Py_None;
    Py_ssize_t threads;
    Py_buffer view;
    if (!PyArg_ParseTuple(request, "OOnO|OO", &values, &lengths, &threads, &progress, &labels, &weights) ||
        !hold(work, values, 0, &view))
        return false;
    bool is_whole = *view.format != 'd';
    if (!has_type(&view, "dlq", sizeof(double), "float64 or int64"))
        return false;
    if (view.ndim != 2) {
        PyErr_SetString(PyExc_TypeError, "the values need two dimensions");
        return false;
    }
    work->data =
        (mkv_data){is_whole ? nullptr : view.buf, (size_t)view.shape[0], (size_t)view.shape[1], nullptr, 1,
                   is_whole ? view.buf : nullptr};
    work->progress = progress == Py_None ? nullptr : progress;
    work->options = (mkv_options){(size_t)threads, poll_python, work};
    mkv_data *data = &work->data;
    return borrow_indexes(work, lengths, MKV_NOWHERE, &data->lengths, &data->n_sequences) &&
           borrow_indexes(work, labels, data->n_rows, &data->labels, &(size_t){}) &&
           borrow_exactly(work, weights, data->n_sequences, (double **)&data->weights);
}

PyObject *new_array(call *work, const char *dtype, size_t rank, const size_t *extents, void *memory_pointer) {
    PyObject *shape = PyTuple_New((Py_ssize_t)rank);
    for (size_t i = 0; shape && i < rank; i++) {
        PyObject *extent = PyLong_FromSize_t(extents[i]);
        if (!extent || PyTuple_SetItem(shape, (Py_ssize_t)i, extent) != 0)
            Py_CLEAR(shape);
    }
    PyObject *array = shape ? PyObject_CallFunction(work->state->new_array, "Ns", shape, dtype) : nullptr;
    Py_buffer view;
    bool ok = array && hold(work, array, PyBUF_WRITABLE, &view);
    Py_XDECREF(array);
    if (ok)
        memcpy(memory_pointer, &view.buf, sizeof view.buf);
    return ok ? array : nullptr;
}

void release_python(call *work) {
    work->paused = PyEval_SaveThread();
}

bool resume_python(call *work, mkv_status status) {
    PyEval_RestoreThread(work->paused);
    return succeeded(work, status);
}

/* A message may have been cut within a character. */
static PyObject *text_of(const char *message) {
    return PyUnicode_DecodeUTF8(message, (Py_ssize_t)strlen(message), "replace");
}

bool succeeded(const call *work, mkv_status status) {
    static const char *const names[] = {
        [MKV_BAD_MODEL] = "ModelError", [MKV_BAD_DATA] = "DataError", [MKV_IMPOSSIBLE] = "ImpossibleError"};
    if (status == MKV_OK || PyErr_Occurred())
        return !PyErr_Occurred();
    if (status == MKV_NO_MEMORY)
        return has_memory(false);
    const char *name = (size_t)status < sizeof names / sizeof *names ? names[status] : nullptr;
    const mkv_error *error = &work->error;
    PyObject *type = name ? PyObject_GetAttrString(work->state->errors, name) : Py_NewRef(PyExc_ValueError);
    PyObject *exception = type ? PyObject_CallFunction(type, "N", text_of(error->message)) : nullptr;
    if (exception && error->row != MKV_NOWHERE) {
        PyObject *placed = PyObject_CallMethod(exception, "_place", "nN", (Py_ssize_t)error->row,
                                               text_of(error->message + error->cause_at));
        Py_XDECREF(placed);
    }
    if (exception && !PyErr_Occurred())
        PyErr_SetObject(type, exception);
    Py_XDECREF(exception);
    Py_XDECREF(type);
    return false;
}

static void append_note(void *list, const char *note) {
    PyObject *text = PyErr_Occurred() ? nullptr : text_of(note);
    if (text)
        PyList_Append(list, text);
    Py_XDECREF(text);
}

mkv_notes notes_into(PyObject *list) {
    return (mkv_notes){append_note, list};
}
