#ifndef MKV_PYTHON_MODEL_H
#define MKV_PYTHON_MODEL_H

#include "binding.h"

static inline const mkv_model *model_in(PyObject *self) {
    return ((model_object *)self)->model;
}

static inline call begin_method(PyObject *self) {
    return begin_call(PyType_GetModuleState(Py_TYPE(self)));
}

/* Takes over `item`, and clears the list on failure. */
void append_to(PyObject **list, PyObject *item);

/* The methods that take data. _core.pyi gives their signatures. */
PyObject *model_score(PyObject *self, PyObject *request);
PyObject *model_filter(PyObject *self, PyObject *request);
PyObject *model_smooth(PyObject *self, PyObject *request);
PyObject *model_decode(PyObject *self, PyObject *request);
PyObject *model_expect_counts(PyObject *self, PyObject *arguments);
PyObject *model_log_densities(PyObject *self, PyObject *request);
PyObject *model_trellis(PyObject *self, PyObject *request);
PyObject *model_forecast(PyObject *self, PyObject *arguments);
PyObject *model_expect_symbols(PyObject *self, PyObject *arguments);
PyObject *model_paths(PyObject *self, PyObject *arguments);
PyObject *model_predict_each(PyObject *self, PyObject *arguments);
PyObject *model_parameters(PyObject *self, PyObject *arguments);
PyObject *model_score_and_count(PyObject *self, PyObject *request);
PyObject *model_sample(PyObject *self, PyObject *arguments);

#endif
