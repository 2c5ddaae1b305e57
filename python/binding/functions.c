/* Calls from a system back into Python. They come on the calling thread, which may or may not hold the GIL.
 * Points go as copies, so a function can keep or change them. */
#include "system.h"

/* In the order of an mkv_functions. */
enum { MOVE, OBSERVE, MOVE_SLOPES, OBSERVE_SLOPES, LOG_DENSITY, DRAW, LOG_MOVE_DENSITY };

typedef struct {
    int which;
    const mkv_points *points;
    const double *to;
    uint64_t seed;
} question;

static PyObject *copy_points(const module_state *state, size_t n, const mkv_points *points,
                             const double *values) {
    call work = begin_call(state);
    double *copy;
    PyObject *array = values ? new_array(&work, "d", 2, (size_t[]){n, points->count}, &copy) : Py_None;
    for (size_t i = 0; array && values && i < n; i++)
        memcpy(copy + i * points->count, values + i * points->stride, points->count * sizeof *copy);
    return finish_call(&work, Py_XNewRef(array));
}

static bool answer(PyObject *self, question asked, double *out) {
    PyGILState_STATE held = PyGILState_Ensure();
    const mkv_system *system = system_in(self);
    const mkv_points *points = asked.points;
    call work = begin_method(self);
    bool is_slopes = asked.which == MOVE_SLOPES || asked.which == OBSERVE_SLOPES;
    size_t n = mkv_system_n_states(system), width = is_slopes ? n : points->count,
           n_rows = asked.which == LOG_DENSITY || asked.which == LOG_MOVE_DENSITY ? 1
                    : asked.which == OBSERVE || asked.which == OBSERVE_SLOPES ? mkv_system_n_observed(system)
                                                                              : n;
    PyObject *result =
        PyErr_Occurred() || PyErr_CheckSignals() != 0
            ? nullptr
            : PyObject_CallFunction(((system_object *)self)->functions, "inNNNndK", asked.which,
                                    (Py_ssize_t)n_rows, copy_points(work.state, n, points, points->states),
                                    copy_points(work.state, n, points, asked.to),
                                    copy_of(work.state, points->row, mkv_system_n_columns(system)),
                                    (Py_ssize_t)points->step, points->gap, (unsigned long long)asked.seed);
    double *values = nullptr;
    bool ok = result && borrow_exactly(&work, result, n_rows * width, &values) && values;
    for (size_t i = 0; ok && i < n_rows; i++)
        memcpy(out + i * (is_slopes ? n : points->stride), values + i * width, width * sizeof *out);
    finish_call(&work, nullptr);
    Py_XDECREF(result);
    PyGILState_Release(held);
    return ok;
}

static bool move(void *self, const mkv_points *from, double *out) {
    return answer(self, (question){MOVE, from}, out);
}

static bool observe(void *self, const mkv_points *at, double *out) {
    return answer(self, (question){OBSERVE, at}, out);
}

static bool move_slopes(void *self, const mkv_points *from, double *out) {
    return answer(self, (question){MOVE_SLOPES, from}, out);
}

static bool observe_slopes(void *self, const mkv_points *at, double *out) {
    return answer(self, (question){OBSERVE_SLOPES, at}, out);
}

static bool log_density(void *self, const mkv_points *at, double *out) {
    return answer(self, (question){LOG_DENSITY, at}, out);
}

static bool draw(void *self, const mkv_points *from, uint64_t seed, double *out) {
    return answer(self, (question){DRAW, from, .seed = seed}, out);
}

static bool log_move_density(void *self, const mkv_points *from, const double *to, double *out) {
    return answer(self, (question){LOG_MOVE_DENSITY, from, to}, out);
}

mkv_functions functions_of(system_object *self, unsigned given) {
    return (mkv_functions){self,
                           given >> MOVE & 1 ? move : nullptr,
                           given >> OBSERVE & 1 ? observe : nullptr,
                           given >> MOVE_SLOPES & 1 ? move_slopes : nullptr,
                           given >> OBSERVE_SLOPES & 1 ? observe_slopes : nullptr,
                           given >> LOG_DENSITY & 1 ? log_density : nullptr,
                           given >> DRAW & 1 ? draw : nullptr,
                           given >> LOG_MOVE_DENSITY & 1 ? log_move_density : nullptr};
}

static void tell(void *listener, const char *note) {
    PyGILState_STATE held = PyGILState_Ensure();
    if (!PyErr_Occurred())
        Py_XDECREF(PyObject_CallFunction(listener, "s", note));
    PyGILState_Release(held);
}

bool borrow_method(const call *work, PyObject *tuple, mkv_track_options *options, mkv_notes *notes) {
    int method, resampling;
    Py_ssize_t n_particles;
    double resample_below;
    unsigned long long seed;
    PyObject *listener;
    if (!PyArg_ParseTuple(tuple, "inidKO", &method, &n_particles, &resampling, &resample_below, &seed,
                          &listener))
        return false;
    *notes = (mkv_notes){tell, listener};
    *options = (mkv_track_options){work->options,
                                   (mkv_method)method,
                                   (size_t)n_particles,
                                   (mkv_resampling)resampling,
                                   resample_below,
                                   seed,
                                   notes};
    return true;
}
