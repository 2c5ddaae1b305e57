#include "model.h"

static bool borrow_rule(call *work, PyObject *tuple, mkv_rule *rule) {
    Py_ssize_t emission;
    int is_frozen;
    PyObject *arrays[3];
    double *values[3] = {0};
    if (!PyArg_ParseTuple(tuple, "nspOOO", &emission, &rule->field, &is_frozen, &arrays[0], &arrays[1],
                          &arrays[2]))
        return false;
    for (size_t i = 0, count; i < 3; i++) {
        if (!borrow_doubles(work, arrays[i], i == 2, &values[i], &count))
            return false;
        /* Arrays that disagree get a count that no field has, which the library refuses. */
        rule->count = !values[i] ? rule->count : rule->count == 0 || rule->count == count ? count : SIZE_MAX;
    }
    *rule =
        (mkv_rule){(size_t)emission, rule->field, is_frozen, rule->count, values[0], values[1], values[2]};
    return true;
}

/* From a FitOptions tuple. The caller frees options->rules. */
static bool borrow_options(call *work, PyObject *tuple, mkv_fit_options *options) {
    unsigned long long seed;
    Py_ssize_t starts, max_iterations;
    int accelerate, variational;
    double tolerance;
    PyObject *rules, *watch;
    if (!PyArg_ParseTuple(tuple, "KnndppO!O", &seed, &starts, &max_iterations, &tolerance, &accelerate,
                          &variational, &PyTuple_Type, &rules, &watch))
        return false;
    if (starts < 0 || max_iterations < 0) {
        PyErr_SetString(PyExc_ValueError, "the numbers of starts and iterations cannot be negative");
        return false;
    }
    size_t n_rules = (size_t)PyTuple_Size(rules);
    mkv_rule *parsed = PyMem_Calloc(n_rules, sizeof *parsed);
    work->watch = watch == Py_None ? NULL : watch;
    *options = (mkv_fit_options){.run = work->options,
                                 .seed = seed,
                                 .starts = (size_t)starts,
                                 .max_iterations = (size_t)max_iterations,
                                 .tolerance = tolerance,
                                 .accelerate = accelerate,
                                 .rules = parsed,
                                 .n_rules = n_rules,
                                 .variational = variational,
                                 .watch = work->watch ? tell_watcher : NULL};
    bool ok = has_memory(parsed != NULL);
    for (size_t i = 0; ok && i < n_rules; i++)
        ok = borrow_rule(work, PyTuple_GetItem(rules, (Py_ssize_t)i), &parsed[i]);
    return ok;
}

/* Frees the rules, and wraps the model or, after a failure, frees it. */
static PyObject *take_result(const call *work, bool ok, mkv_model *model, const mkv_fit_options *options) {
    PyMem_Free((void *)options->rules);
    if (!ok)
        mkv_model_free(model);
    return ok ? wrap_model(work->state, model) : NULL;
}

static PyObject *with_report(PyObject *fitted, const mkv_fit_report *report) {
    PyObject *warnings = fitted ? PyList_New(0) : NULL;
    if (!warnings) {
        Py_XDECREF(fitted);
        return NULL;
    }
    mkv_notes notes = notes_into(warnings);
    mkv_fit_warnings(model_in(fitted), report, &notes);
    return Py_BuildValue("N(dddnnOnnN)", fitted, report->log_likelihood, report->aic, report->bic,
                         (Py_ssize_t)report->n_parameters, (Py_ssize_t)report->iterations,
                         report->converged ? Py_True : Py_False, (Py_ssize_t)report->starts,
                         (Py_ssize_t)report->passes, warnings);
}

PyObject *fit(PyObject *module, PyObject *arguments) {
    call work = begin_call(PyModule_GetState(module));
    PyObject *shape, *request, *settings;
    mkv_fit_options options = {0};
    mkv_fit_report report;
    mkv_value tree = {0};
    mkv_model *fitted = NULL;
    bool ok = PyArg_ParseTuple(arguments, "OOO", &shape, &request, &settings) &&
              tree_from_python(shape, &tree) && borrow_data(&work, request) &&
              borrow_options(&work, settings, &options);
    if (ok) {
        release_python(&work);
        ok = resume_python(&work, mkv_fit_tree(&tree, &work.data, &options, &fitted, &report, &work.error));
    }
    mkv_value_clear(&tree);
    return finish_call(&work, with_report(take_result(&work, ok, fitted, &options), &report));
}

PyObject *take_steps(PyObject *module, PyObject *arguments) {
    call work = begin_call(PyModule_GetState(module));
    PyObject *initial, *request, *settings;
    mkv_fit_options options = {0};
    mkv_model *stepped = NULL;
    bool ok = PyArg_ParseTuple(arguments, "O!OO", work.state->model_type, &initial, &request, &settings) &&
              borrow_data(&work, request) && borrow_options(&work, settings, &options);
    if (ok) {
        release_python(&work);
        ok = resume_python(&work,
                           mkv_take_steps(model_in(initial), &work.data, &options, &stepped, &work.error));
    }
    return finish_call(&work, take_result(&work, ok, stepped, &options));
}

static bool borrow_counts(call *work, PyObject *array, size_t expected, double **values) {
    size_t count;
    if (!borrow_doubles(work, array, false, values, &count))
        return false;
    if (*values && count != expected)
        PyErr_Format(PyExc_ValueError, "%zu expected counts were given where %zu belong", count, expected);
    return !PyErr_Occurred();
}

PyObject *maximise(PyObject *module, PyObject *arguments) {
    call work = begin_call(PyModule_GetState(module));
    PyObject *current, *request, *settings, *posterior, *first_states, *moves;
    mkv_fit_options options = {0};
    mkv_counts counts;
    mkv_model *updated = NULL;
    bool ok = PyArg_ParseTuple(arguments, "O!OOOOO", work.state->model_type, &current, &request, &settings,
                               &posterior, &first_states, &moves) &&
              borrow_data(&work, request) && borrow_options(&work, settings, &options);
    size_t n = ok ? mkv_model_n_states(model_in(current)) : 0;
    ok = ok && borrow_counts(&work, posterior, work.data.n_rows * n, &counts.posterior) &&
         borrow_counts(&work, first_states, n, &counts.first_states) &&
         borrow_counts(&work, moves, n * n, &counts.moves);
    if (ok) {
        release_python(&work);
        ok = resume_python(
            &work, mkv_maximise(model_in(current), &work.data, &counts, &options, &updated, &work.error));
    }
    return finish_call(&work, take_result(&work, ok, updated, &options));
}
