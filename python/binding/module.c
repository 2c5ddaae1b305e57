#include "binding.h"

PyObject *name_of_kind(mkv_column_kind kind) {
    static const char *const kinds[] = {
        [MKV_REALS] = "reals",           [MKV_COUNTS] = "counts",
        [MKV_SYMBOLS] = "symbols",       [MKV_LOG_LIKELIHOODS] = "log-likelihoods",
        [MKV_COVARIATES] = "covariates", [MKV_TIMES] = "times"};
    return PyUnicode_FromString(kinds[kind]);
}

static PyObject *observes(PyObject *module, PyObject *arguments) {
    call work = begin_call(PyModule_GetState(module));
    const char *family;
    mkv_column_kind kind;
    unsigned traits;
    if (!PyArg_ParseTuple(arguments, "s", &family) ||
        !succeeded(&work, mkv_family_observes(family, &kind, &traits, &work.error)))
        return nullptr;
    return Py_BuildValue("NI", name_of_kind(kind), traits);
}

static PyObject *criteria(PyObject *, PyObject *arguments) {
    double log_likelihood, n_observations;
    Py_ssize_t n_parameters;
    if (!PyArg_ParseTuple(arguments, "dnd", &log_likelihood, &n_parameters, &n_observations))
        return nullptr;
    mkv_criteria found = mkv_information_criteria(log_likelihood, (size_t)n_parameters, n_observations);
    return Py_BuildValue("dd", found.aic, found.bic);
}

/* From a tuple of (name, is_numeric) for each column of the data. */
static bool borrow_columns(PyObject *tuple, size_t count, mkv_column *columns) {
    for (size_t c = 0; c < count; c++) {
        PyObject *pair = PyTuple_GetItem(tuple, (Py_ssize_t)c);
        int is_numeric;
        if (!pair || !PyArg_ParseTuple(pair, "sp", &columns[c].name, &is_numeric))
            return false;
        columns[c].kind = is_numeric ? MKV_REALS : MKV_SYMBOLS;
    }
    return true;
}

static PyObject *transform(PyObject *module, PyObject *arguments) {
    call work = begin_call(PyModule_GetState(module));
    const char *name;
    PyObject *about, *request;
    mkv_transform chosen;
    mkv_data steps;
    double *values;
    size_t *lengths;
    bool ok = PyArg_ParseTuple(arguments, "sOO", &name, &about, &request) && borrow_data(&work, request) &&
              succeeded(&work, mkv_transform_named(name, &chosen, &work.error));
    mkv_column *columns = ok ? PyMem_Calloc(work.data.n_columns, sizeof *columns) : nullptr;
    ok = ok && has_memory(columns != nullptr) && borrow_columns(about, work.data.n_columns, columns);
    PyObject *rows =
        ok ? new_array(&work, "d", 2, (size_t[]){work.data.n_rows, work.data.n_columns}, &values) : nullptr;
    PyObject *sizes = rows ? new_array(&work, "intp", 1, &work.data.n_sequences, &lengths) : nullptr;
    ok = sizes && succeeded(&work, mkv_transform_data(chosen, columns, &work.data, values, lengths, &steps,
                                                      &work.error));
    PyMem_Free(columns);
    return finish_call(&work,
                       ok ? Py_BuildValue("NO", PySequence_GetSlice(rows, 0, (Py_ssize_t)steps.n_rows), sizes)
                          : nullptr);
}

static PyObject *instruction_set(PyObject *, PyObject *) {
    return Py_BuildValue("z", mkv_instruction_set());
}

static bool add_type(PyObject *module, PyType_Spec *spec) {
    PyObject *type = PyType_FromModuleAndSpec(module, spec, nullptr);
    bool ok = type && PyModule_AddType(module, (PyTypeObject *)type) == 0;
    Py_XDECREF(type);
    return ok;
}

static int set_up(PyObject *module) {
    module_state *state = PyModule_GetState(module);
    PyObject *numpy = PyImport_ImportModule("numpy");
    mkv_fit_options defaults = mkv_default_fit_options();
    bool ok = numpy && (state->new_array = PyObject_GetAttrString(numpy, "empty")) &&
              (state->errors = PyImport_ImportModule("markovia.errors")) &&
              (state->model_type = PyType_FromModuleAndSpec(module, &model_spec, nullptr)) &&
              PyModule_AddObjectRef(module, "Model", state->model_type) == 0 &&
              PyModule_AddStringConstant(module, "VERSION", MKV_VERSION) == 0 &&
              PyModule_AddIntConstant(module, "MAX_STATES", MKV_MAX_STATES) == 0 &&
              PyModule_AddIntConstant(module, "MAX_ITERATIONS", (long)defaults.max_iterations) == 0;
    PyObject *tolerance = ok ? PyFloat_FromDouble(defaults.tolerance) : nullptr;
    ok = tolerance && PyModule_AddObjectRef(module, "TOLERANCE", tolerance) == 0;
    ok = ok && add_type(module, &stream_spec) && add_type(module, &system_spec);
    Py_XDECREF(tolerance);
    Py_XDECREF(numpy);
    return ok ? 0 : -1;
}

static int traverse(PyObject *module, visitproc visit, void *arg) {
    module_state *state = PyModule_GetState(module);
    Py_VISIT(state->model_type);
    Py_VISIT(state->new_array);
    Py_VISIT(state->errors);
    return 0;
}

static int clear(PyObject *module) {
    module_state *state = PyModule_GetState(module);
    Py_CLEAR(state->model_type);
    Py_CLEAR(state->new_array);
    Py_CLEAR(state->errors);
    return 0;
}

static PyMethodDef functions[] = {
    {"fit", fit, METH_VARARGS},
    {"take_steps", take_steps, METH_VARARGS},
    {"maximise", maximise, METH_VARARGS},
    {"observes", observes, METH_VARARGS},
    {"criteria", criteria, METH_VARARGS},
    {"transform", transform, METH_VARARGS},
    {"instruction_set", instruction_set, METH_NOARGS},
    {},
};

static PyModuleDef_Slot slots[] = {{Py_mod_exec, set_up}, {0}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT,
                                 "markovia._core",
                                 nullptr,
                                 sizeof(module_state),
                                 functions,
                                 slots,
                                 traverse,
                                 clear};

PyMODINIT_FUNC PyInit__core();

PyMODINIT_FUNC PyInit__core() {
    return PyModuleDef_Init(&definition);
}
