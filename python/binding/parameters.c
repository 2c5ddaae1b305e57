/* What the data says of a model's parameters. */
#include "model.h"

PyObject *list_of_parameters(const mkv_parameters *found) {
    PyObject *list = PyList_New(0), *warnings = PyList_New(0);
    for (const mkv_parameter *item = found->items; list && item < found->items + found->count; item++)
        append_to(&list,
                  Py_BuildValue("Nddddsd",
                                PyUnicode_DecodeUTF8(item->name, (Py_ssize_t)strlen(item->name), "replace"),
                                item->value, item->standard_error, item->lower, item->upper,
                                mkv_standing_name(item->standing), item->gradient));
    mkv_notes notes = notes_into(warnings);
    if (warnings)
        mkv_parameters_warnings(found, &notes);
    return Py_BuildValue("NN", list, warnings);
}

/* With no options, only the gradient. */
PyObject *model_parameters(PyObject *self, PyObject *arguments) {
    call work = begin_method(self);
    PyObject *request, *settings = nullptr;
    double level = 0;
    mkv_fit_options options = {};
    mkv_parameters found = {};
    bool ok = PyArg_ParseTuple(arguments, "O|Od", &request, &settings, &level) &&
              borrow_data(&work, request) && (!settings || borrow_options(&work, settings, &options));
    if (ok) {
        release_python(&work);
        ok = resume_python(
            &work, settings
                       ? mkv_standard_errors(model_in(self), &work.data, &options, level, &found, &work.error)
                       : mkv_gradient(model_in(self), &work.data, &work.options, &found, &work.error));
    }
    PyObject *result = ok ? list_of_parameters(&found) : nullptr;
    release_options(&options);
    mkv_parameters_clear(&found);
    return finish_call(&work, result);
}

PyObject *model_score_and_count(PyObject *self, PyObject *request) {
    call work = begin_method(self);
    double total;
    if (!borrow_data(&work, request))
        return finish_call(&work, nullptr);
    release_python(&work);
    bool ok = resume_python(
        &work, mkv_score(model_in(self), &work.data, &work.options, &total, nullptr, &work.error));
    return finish_call(
        &work, ok ? Py_BuildValue("dd", total, mkv_count_observations(model_in(self), &work.data)) : nullptr);
}
