/* The type Model: an mkv_model, which never changes. */
#include "model.h"

PyObject *wrap_model(const module_state *state, mkv_model *model) {
    model_object *self = PyObject_New(model_object, (PyTypeObject *)state->model_type);
    if (self)
        self->model = model;
    else
        mkv_model_free(model);
    return (PyObject *)self;
}

static PyObject *model_new(PyTypeObject *type, PyObject *arguments, PyObject *) {
    call work = begin_call(PyType_GetModuleState(type));
    PyObject *source, *list = nullptr;
    mkv_value tree = {};
    mkv_model *model = nullptr;
    int is_sketch = false;
    bool ok = PyArg_ParseTuple(arguments, "O|O!p", &source, &PyList_Type, &list, &is_sketch) &&
              tree_from_python(source, &tree);
    mkv_notes notes = notes_into(list);
    ok = ok &&
         succeeded(&work, is_sketch
                              ? mkv_model_sketch_from_tree(&tree, nullptr, 0, list ? &notes : nullptr, &model,
                                                           &work.error)
                              : mkv_model_from_tree(&tree, list ? &notes : nullptr, &model, &work.error));
    mkv_value_clear(&tree);
    return ok ? wrap_model(work.state, model) : nullptr;
}

static void model_dealloc(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    mkv_model_free(((model_object *)self)->model);
    PyObject_Free(self);
    Py_DECREF(type);
}

bool is_model(PyObject *object) {
    return PyType_GetSlot(Py_TYPE(object), Py_tp_dealloc) == model_dealloc;
}

static PyObject *model_is_whole(PyObject *self, PyObject *) {
    return PyBool_FromLong(mkv_model_is_whole(model_in(self)));
}

static PyObject *model_tree(PyObject *self, PyObject *) {
    call work = begin_method(self);
    mkv_value tree;
    PyObject *result = succeeded(&work, mkv_model_to_tree(model_in(self), &tree, &work.error))
                           ? tree_to_python(&tree)
                           : nullptr;
    mkv_value_clear(&tree);
    return result;
}

static PyObject *model_reduce(PyObject *self, PyObject *unused) {
    return Py_BuildValue("O(N)", Py_TYPE(self), model_tree(self, unused));
}

PyObject *copy_of(const module_state *state, const double *values, size_t count) {
    call work = begin_call(state);
    double *copy;
    PyObject *array = new_array(&work, "d", 1, &count, &copy);
    if (array)
        memcpy(copy, values, count * sizeof *copy);
    return finish_call(&work, Py_XNewRef(array));
}

static PyObject *model_start(PyObject *self, PyObject *) {
    return copy_of(state_of(self), mkv_model_start(model_in(self)), mkv_model_n_states(model_in(self)));
}

static PyObject *model_field(PyObject *self, PyObject *arguments) {
    Py_ssize_t emission;
    const char *name;
    size_t count;
    if (!PyArg_ParseTuple(arguments, "ns", &emission, &name))
        return nullptr;
    const double *values = mkv_model_field(model_in(self), (size_t)emission, name, &count);
    return values ? copy_of(state_of(self), values, count)
                  : PyErr_Format(PyExc_KeyError, "emission %zd has no \"%s\"", emission, name);
}

static PyObject *model_transitions(PyObject *self, PyObject *) {
    call work = begin_method(self);
    size_t n = mkv_model_n_states(model_in(self));
    double *matrix;
    PyObject *array = new_array(&work, "d", 2, (size_t[]){n, n}, &matrix);
    if (array)
        mkv_model_transitions(model_in(self), matrix);
    return finish_call(&work, Py_XNewRef(array));
}

static PyObject *model_stationary(PyObject *self, PyObject *) {
    call work = begin_method(self);
    double *shares;
    PyObject *array = new_array(&work, "d", 1, (size_t[]){mkv_model_n_states(model_in(self))}, &shares);
    if (!array)
        return finish_call(&work, nullptr);
    release_python(&work);
    bool ok = resume_python(&work, mkv_stationary(model_in(self), shares, &work.error));
    return finish_call(&work, ok ? Py_NewRef(array) : nullptr);
}

static PyObject *model_n_parameters(PyObject *self, PyObject *zeros_are_free) {
    return PyLong_FromSize_t(mkv_model_n_parameters(model_in(self), zeros_are_free == Py_True));
}

void append_to(PyObject **list, PyObject *item) {
    if (*list && (!item || PyList_Append(*list, item) != 0))
        Py_CLEAR(*list);
    Py_XDECREF(item);
}

PyObject *list_of_names(const char *const *names, size_t count) {
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < count; i++)
        append_to(&list, PyUnicode_FromString(names[i]));
    return list;
}

PyObject *list_of_columns(const mkv_column *columns, size_t count) {
    PyObject *list = PyList_New(0);
    for (const mkv_column *column = columns; list && column < columns + count; column++)
        append_to(&list, Py_BuildValue("sNN", column->name, name_of_kind(column->kind),
                                       list_of_names(column->symbols, column->n_symbols)));
    return list;
}

PyObject *name_of_transform(mkv_transform transform) {
    return Py_BuildValue("z", transform ? mkv_transform_name(transform) : nullptr);
}

static PyObject *model_outline(PyObject *self, PyObject *) {
    const mkv_model *model = model_in(self);
    size_t n_used_up = mkv_transform_lag(mkv_model_transform(model)) + mkv_model_n_lags(model);
    return Py_BuildValue("NNNn", list_of_names(mkv_model_states(model), mkv_model_n_states(model)),
                         list_of_columns(mkv_model_columns(model), mkv_model_n_columns(model)),
                         name_of_transform(mkv_model_transform(model)), (Py_ssize_t)n_used_up);
}

static PyObject *model_field_shapes(PyObject *self, PyObject *) {
    PyObject *list = PyList_New(0);
    mkv_field_shape shape;
    for (size_t f = 0; list && mkv_model_field_shape(model_in(self), f, &shape); f++) {
        PyObject *extents = PyList_New(0);
        for (size_t level = 0; level < shape.rank; level++)
            append_to(&extents, PyLong_FromSize_t(shape.extents[level]));
        append_to(&list, Py_BuildValue("nsN", (Py_ssize_t)shape.emission, shape.name, extents));
    }
    return list;
}

static PyObject *model_mean_stays(PyObject *self, PyObject *) {
    call work = begin_method(self);
    double *stays;
    PyObject *array = new_array(&work, "d", 1, (size_t[]){mkv_model_n_states(model_in(self))}, &stays);
    if (array)
        mkv_mean_stays(model_in(self), stays);
    return finish_call(&work, Py_XNewRef(array));
}

static PyMethodDef methods[] = {
    {"__reduce__", model_reduce, METH_NOARGS},
    {"tree", model_tree, METH_NOARGS},
    {"outline", model_outline, METH_NOARGS},
    {"field_shapes", model_field_shapes, METH_NOARGS},
    {"mean_stays", model_mean_stays, METH_NOARGS},
    {"start", model_start, METH_NOARGS},
    {"transitions", model_transitions, METH_NOARGS},
    {"field", model_field, METH_VARARGS},
    {"stationary", model_stationary, METH_NOARGS},
    {"n_parameters", model_n_parameters, METH_O},
    {"score", model_score, METH_O},
    {"filter", model_filter, METH_O},
    {"smooth", model_smooth, METH_O},
    {"decode", model_decode, METH_O},
    {"expect_counts", model_expect_counts, METH_VARARGS},
    {"log_densities", model_log_densities, METH_O},
    {"trellis", model_trellis, METH_O},
    {"forecast", model_forecast, METH_VARARGS},
    {"expect_symbols", model_expect_symbols, METH_VARARGS},
    {"paths", model_paths, METH_VARARGS},
    {"predict_each", model_predict_each, METH_VARARGS},
    {"parameters", model_parameters, METH_VARARGS},
    {"score_and_count", model_score_and_count, METH_O},
    {"sample", model_sample, METH_VARARGS},
    {"is_whole", model_is_whole, METH_NOARGS},
    {"with_numbers", model_with_numbers, METH_O},
    {"collect", model_collect, METH_O},
    {"merge", model_merge, METH_O},
    {"update", model_update, METH_VARARGS},
    {"fit_in_parts", model_fit_in_parts, METH_VARARGS},
    {},
};

static PyType_Slot slots[] = {
    {Py_tp_new, model_new}, {Py_tp_dealloc, model_dealloc}, {Py_tp_methods, methods}, {0}};

PyType_Spec model_spec = {"markovia._core.Model", sizeof(model_object), 0,
                          Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE, slots};
