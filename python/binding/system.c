/* The type System: an mkv_system, which never changes. */
#include "system.h"

static PyObject *wrap(PyTypeObject *type, PyObject *functions) {
    system_object *self = (system_object *)PyType_GenericAlloc(type, 0);
    if (self)
        self->functions = Py_NewRef(functions);
    return (PyObject *)self;
}

static PyObject *system_new(PyTypeObject *type, PyObject *arguments, PyObject *) {
    call work = begin_call(PyType_GetModuleState(type));
    PyObject *source, *callable, *self = nullptr;
    unsigned given;
    mkv_value tree = {};
    if (PyArg_ParseTuple(arguments, "OOI", &source, &callable, &given) && tree_from_python(source, &tree) &&
        (self = wrap(type, callable))) {
        mkv_functions functions = functions_of((system_object *)self, given);
        if (!succeeded(&work, mkv_system_from_tree(&tree, &functions, &((system_object *)self)->system,
                                                   &work.error)))
            Py_CLEAR(self);
    }
    mkv_value_clear(&tree);
    return self;
}

static bool borrow_names(PyObject *tuple, const char **names, size_t *count) {
    *count = (size_t)PyTuple_Size(tuple);
    bool ok = true;
    for (size_t i = 0; ok && i < *count && i < MKV_MAX_COORDINATES; i++)
        ok = PyArg_Parse(PyTuple_GetItem(tuple, (Py_ssize_t)i), "s", &names[i]);
    return ok;
}

static PyObject *system_sketch(PyObject *type, PyObject *arguments) {
    call work = begin_call(PyType_GetModuleState((PyTypeObject *)type));
    const char *kind, *transform, *observed[MKV_MAX_COORDINATES], *controls[MKV_MAX_COORDINATES];
    PyObject *observed_names, *control_names, *noise, *self = nullptr;
    mkv_system_spec outline = {.observed = observed, .controls = controls};
    int has_radians, turns_from_east, is_correlated;
    if (!PyArg_ParseTuple(arguments, "sO!O!zds(ddpp)pO", &kind, &PyTuple_Type, &observed_names, &PyTuple_Type,
                          &control_names, &outline.time, &outline.time_unit, &transform, &outline.sensor.east,
                          &outline.sensor.north, &has_radians, &turns_from_east, &is_correlated, &noise))
        return nullptr;
    outline.sensor.has_radians = has_radians;
    outline.sensor.turns_from_east = turns_from_east;
    if (borrow_names(observed_names, observed, &outline.n_observed) &&
        borrow_names(control_names, controls, &outline.n_controls) &&
        borrow_exactly(&work, noise, outline.n_observed * outline.n_observed,
                       (double **)&outline.matrices[MKV_OBSERVATION_COVARIANCE].values) &&
        succeeded(&work, mkv_transform_named(transform, &outline.transform, &work.error)) &&
        (self = wrap((PyTypeObject *)type, Py_None)) &&
        !succeeded(&work, mkv_system_sketch(kind, &outline, is_correlated, &((system_object *)self)->system,
                                            &work.error)))
        Py_CLEAR(self);
    return finish_call(&work, self);
}

static PyObject *system_wants_times(PyObject *type, PyObject *arguments) {
    call work = begin_call(PyType_GetModuleState((PyTypeObject *)type));
    const char *kind;
    PyObject *request, *list;
    const char *name;
    int has_dates, was_asked_for;
    double unit;
    if (!PyArg_ParseTuple(arguments, "ssOppO!", &kind, &name, &request, &has_dates, &was_asked_for,
                          &PyList_Type, &list) ||
        !borrow_data(&work, request))
        return finish_call(&work, nullptr);
    mkv_notes notes = notes_into(list);
    bool is_wanted = mkv_system_wants_times(
        kind, &(mkv_time_column){name, work.data, has_dates, was_asked_for}, &notes, &unit);
    return finish_call(&work, PyErr_Occurred() ? nullptr
                              : is_wanted      ? PyFloat_FromDouble(unit)
                                               : Py_NewRef(Py_None));
}

static void system_dealloc(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    PyObject_GC_UnTrack(self);
    mkv_system_free(((system_object *)self)->system);
    Py_DECREF(((system_object *)self)->functions);
    PyObject_GC_Del(self);
    Py_DECREF(type);
}

static int system_traverse(PyObject *self, visitproc visit, void *arg) {
    Py_VISIT(((system_object *)self)->functions);
    Py_VISIT(Py_TYPE(self));
    return 0;
}

bool is_system(PyObject *object) {
    return PyType_GetSlot(Py_TYPE(object), Py_tp_dealloc) == system_dealloc;
}

static PyObject *system_tree(PyObject *self, PyObject *) {
    call work = begin_method(self);
    mkv_value tree;
    PyObject *result = succeeded(&work, mkv_system_to_tree(system_in(self), &tree, &work.error))
                           ? tree_to_python(&tree)
                           : nullptr;
    mkv_value_clear(&tree);
    return result;
}

static PyObject *system_outline(PyObject *self, PyObject *) {
    const mkv_system *system = system_in(self);
    size_t n_columns = mkv_system_n_columns(system);
    return Py_BuildValue("NNNnd", list_of_names(mkv_system_states(system), mkv_system_n_states(system)),
                         list_of_columns(mkv_system_columns(system), n_columns),
                         name_of_transform(mkv_system_transform(system)),
                         (Py_ssize_t)mkv_transform_lag(mkv_system_transform(system)),
                         mkv_system_columns(system)[n_columns - 1].time_unit);
}

static PyMethodDef methods[] = {
    {"sketch", system_sketch, METH_VARARGS | METH_CLASS},
    {"wants_times", system_wants_times, METH_VARARGS | METH_CLASS},
    {"tree", system_tree, METH_NOARGS},
    {"outline", system_outline, METH_NOARGS},
    {"score", system_score, METH_VARARGS},
    {"beliefs", system_beliefs, METH_VARARGS},
    {"predict_each", system_predict_each, METH_VARARGS},
    {"forecast", system_forecast, METH_VARARGS},
    {"sample", system_sample, METH_VARARGS},
    {"fit", system_fit, METH_VARARGS},
    {"parameters", system_parameters, METH_VARARGS},
    {},
};

static PyType_Slot slots[] = {{Py_tp_new, system_new},
                              {Py_tp_dealloc, system_dealloc},
                              {Py_tp_traverse, system_traverse},
                              {Py_tp_methods, methods},
                              {0}};

PyType_Spec system_spec = {"markovia._core.System", sizeof(system_object), 0,
                           Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_IMMUTABLETYPE, slots};
