#ifndef MKV_PYTHON_MODEL_H
#define MKV_PYTHON_MODEL_H

#include "binding.h"

static inline const mkv_model *model_in(PyObject *self) {
    return ((model_object *)self)->model;
}

static inline const module_state *state_of(PyObject *self) {
    return PyType_GetModuleState(Py_TYPE(self));
}

static inline call begin_method(PyObject *self) {
    return begin_call(state_of(self));
}

bool is_model(PyObject *object);

/* As a new NumPy array. */
PyObject *copy_of(const module_state *state, const double *values, size_t count);

/* A forecast's arrays. Set the horizon's steps and level, and make_outlook does the rest. */
typedef struct {
    mkv_horizon horizon;
    PyObject *arrays[2];
    double *states;
    mkv_interval *intervals;
} outlook;

bool make_outlook(call *work, size_t n_states, size_t n_columns, size_t n_sequences, PyObject *future,
                  outlook *ahead);

/* Takes over `item`, and clears the list on failure. */
void append_to(PyObject **list, PyObject *item);

PyObject *list_of_names(const char *const *names, size_t count);
PyObject *list_of_columns(const mkv_column *columns, size_t count);
PyObject *name_of_transform(mkv_transform transform); /* None for none */

/* With a list of its warnings. */
PyObject *list_of_parameters(const mkv_parameters *found);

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
PyObject *model_with_numbers(PyObject *self, PyObject *array);
PyObject *model_collect(PyObject *self, PyObject *request);
PyObject *model_merge(PyObject *self, PyObject *parts);
PyObject *model_update(PyObject *self, PyObject *arguments);
PyObject *model_fit_in_parts(PyObject *self, PyObject *arguments);

#endif
