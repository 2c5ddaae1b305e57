#include "model.h"

static bool borrow_rule(call *work, PyObject *tuple, mkv_rule *rule) {
    Py_ssize_t emission;
    int is_frozen;
    PyObject *arrays[3];
    double *values[3] = {};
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

bool borrow_options(call *work, PyObject *tuple, mkv_fit_options *options) {
    unsigned long long seed;
    Py_ssize_t starts, max_iterations;
    int accelerate, variational, by_viterbi;
    double tolerance, pseudocount, stickiness;
    PyObject *rules, *watch, *names;
    if (!PyArg_ParseTuple(tuple, "KnndppO!OO!ddp", &seed, &starts, &max_iterations, &tolerance, &accelerate,
                          &variational, &PyTuple_Type, &rules, &watch, &PyTuple_Type, &names, &pseudocount,
                          &stickiness, &by_viterbi))
        return false;
    if (starts < 0 || max_iterations < 0) {
        PyErr_SetString(PyExc_ValueError, "the numbers of starts and iterations cannot be negative");
        return false;
    }
    size_t n_rules = (size_t)PyTuple_Size(rules);
    mkv_rule *parsed = PyMem_Calloc(n_rules, sizeof *parsed);
    const char **freeze = PyMem_Calloc((size_t)PyTuple_Size(names), sizeof *freeze);
    work->watch = watch == Py_None ? nullptr : watch;
    *options = (mkv_fit_options){.run = work->options,
                                 .seed = seed,
                                 .starts = (size_t)starts,
                                 .max_iterations = (size_t)max_iterations,
                                 .tolerance = tolerance,
                                 .accelerate = accelerate,
                                 .rules = parsed,
                                 .n_rules = n_rules,
                                 .variational = variational,
                                 .freeze = freeze,
                                 .n_freeze = (size_t)PyTuple_Size(names),
                                 .pseudocount = pseudocount,
                                 .stickiness = stickiness,
                                 .by_viterbi = by_viterbi,
                                 .watch = work->watch ? tell_watcher : nullptr};
    bool ok = has_memory(parsed && freeze);
    for (size_t i = 0; ok && i < options->n_freeze; i++)
        ok = PyArg_Parse(PyTuple_GetItem(names, (Py_ssize_t)i), "s", &freeze[i]);
    for (size_t i = 0; ok && i < n_rules; i++)
        ok = borrow_rule(work, PyTuple_GetItem(rules, (Py_ssize_t)i), &parsed[i]);
    return ok;
}

void release_options(const mkv_fit_options *options) {
    PyMem_Free((void *)options->rules);
    PyMem_Free((void *)options->freeze);
}

PyObject *take_result(const call *work, bool ok, mkv_model *model, const mkv_fit_options *options) {
    release_options(options);
    if (!ok)
        mkv_model_free(model);
    return ok ? wrap_model(work->state, model) : nullptr;
}

PyObject *tuple_of_report(const mkv_fit_report *report, PyObject *warnings) {
    return Py_BuildValue(
        "dddnnOnnNO", report->log_likelihood, report->aic, report->bic, (Py_ssize_t)report->n_parameters,
        (Py_ssize_t)report->iterations, report->converged ? Py_True : Py_False, (Py_ssize_t)report->starts,
        (Py_ssize_t)report->passes, warnings, report->collapsed_state == MKV_NOWHERE ? Py_False : Py_True);
}

/* Only the model that was kept can have warnings. */
static PyObject *report_of(PyObject *fitted, const mkv_fit_report *report) {
    PyObject *warnings = PyList_New(0);
    mkv_notes notes = notes_into(warnings);
    if (warnings && fitted)
        mkv_fit_warnings(model_in(fitted), report, &notes);
    return tuple_of_report(report, warnings);
}

PyObject *with_reports(PyObject *fitted, const size_t *counts, size_t n_reports,
                       const mkv_fit_report *reports) {
    PyObject *list = fitted ? PyList_New((Py_ssize_t)n_reports) : nullptr;
    for (size_t i = 0; list && i < n_reports; i++) {
        PyObject *item = report_of(
            !counts || counts[i] == mkv_model_n_states(model_in(fitted)) ? fitted : nullptr, &reports[i]);
        if (!item || PyList_SetItem(list, (Py_ssize_t)i, item) != 0)
            Py_CLEAR(list);
    }
    PyObject *result = list ? Py_BuildValue("ON", fitted, list) : nullptr;
    Py_XDECREF(fitted);
    return result;
}

PyObject *fit(PyObject *module, PyObject *arguments) {
    call work = begin_call(PyModule_GetState(module));
    PyObject *sketch, *request, *settings, *sizes;
    mkv_fit_options options = {};
    mkv_model *fitted = nullptr;
    const size_t *counts = nullptr;
    size_t n_counts = 1;
    bool ok =
        PyArg_ParseTuple(arguments, "O!OOO", work.state->model_type, &sketch, &request, &settings, &sizes) &&
        borrow_data(&work, request) && borrow_options(&work, settings, &options) &&
        borrow_indexes(&work, sizes, MKV_NOWHERE, &counts, &n_counts);
    mkv_fit_report *reports = ok ? PyMem_Calloc(n_counts, sizeof *reports) : nullptr;
    if ((ok = ok && has_memory(reports != nullptr))) {
        release_python(&work);
        ok = resume_python(
            &work, counts ? mkv_choose_states(model_in(sketch), &work.data, &options, counts, n_counts,
                                              &fitted, reports, &work.error)
                          : mkv_refit(model_in(sketch), &work.data, &options, &fitted, reports, &work.error));
    }
    PyObject *result = with_reports(take_result(&work, ok, fitted, &options), counts, n_counts, reports);
    PyMem_Free(reports);
    return finish_call(&work, result);
}

PyObject *take_steps(PyObject *module, PyObject *arguments) {
    call work = begin_call(PyModule_GetState(module));
    PyObject *initial, *request, *settings;
    mkv_fit_options options = {};
    mkv_model *stepped = nullptr;
    bool ok = PyArg_ParseTuple(arguments, "O!OO", work.state->model_type, &initial, &request, &settings) &&
              borrow_data(&work, request) && borrow_options(&work, settings, &options);
    if (ok) {
        release_python(&work);
        ok = resume_python(&work,
                           mkv_take_steps(model_in(initial), &work.data, &options, &stepped, &work.error));
    }
    return finish_call(&work, take_result(&work, ok, stepped, &options));
}

PyObject *maximise(PyObject *module, PyObject *arguments) {
    call work = begin_call(PyModule_GetState(module));
    PyObject *current, *request, *settings, *posterior, *first_states, *moves;
    mkv_fit_options options = {};
    mkv_counts counts;
    mkv_model *updated = nullptr;
    bool ok = PyArg_ParseTuple(arguments, "O!OOOOO", work.state->model_type, &current, &request, &settings,
                               &posterior, &first_states, &moves) &&
              borrow_data(&work, request) && borrow_options(&work, settings, &options);
    size_t n = ok ? mkv_model_n_states(model_in(current)) : 0;
    ok = ok && borrow_exactly(&work, posterior, work.data.n_rows * n, &counts.posterior) &&
         borrow_exactly(&work, first_states, n, &counts.first_states) &&
         borrow_exactly(&work, moves, n * n, &counts.moves);
    if (ok) {
        release_python(&work);
        ok = resume_python(
            &work, mkv_maximise(model_in(current), &work.data, &counts, &options, &updated, &work.error));
    }
    return finish_call(&work, take_result(&work, ok, updated, &options));
}
