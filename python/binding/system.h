#ifndef MKV_PYTHON_SYSTEM_H
#define MKV_PYTHON_SYSTEM_H

#include "model.h"

/* `functions` is one callable, or None, that stands for all of a system's. */
typedef struct {
    PyObject ob_base;
    mkv_system *system;
    PyObject *functions;
} system_object;

static inline const mkv_system *system_in(PyObject *self) {
    return ((system_object *)self)->system;
}

bool is_system(PyObject *object);

/* `given` has a bit for each function in turn. */
mkv_functions functions_of(system_object *self, unsigned given);

/* From a Method tuple, which must outlive both results. */
bool borrow_method(const call *work, PyObject *tuple, mkv_track_options *options, mkv_notes *notes);

/* The methods that take data. _core.pyi gives their signatures. */
PyObject *system_score(PyObject *self, PyObject *arguments);
PyObject *system_beliefs(PyObject *self, PyObject *arguments);
PyObject *system_predict_each(PyObject *self, PyObject *arguments);
PyObject *system_forecast(PyObject *self, PyObject *arguments);
PyObject *system_sample(PyObject *self, PyObject *arguments);
PyObject *system_fit(PyObject *self, PyObject *arguments);
PyObject *system_parameters(PyObject *self, PyObject *arguments);

#endif
