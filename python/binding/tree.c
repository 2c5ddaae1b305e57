/* A model file's tree, to and from Python's own containers. */
#include "binding.h"

/* nullptr, with an exception set, unless it is text that C can hold. */
static const char *text_in(PyObject *object) {
    const char *text;
    return PyArg_Parse(object, "s", &text) ? text : nullptr;
}

static bool read_map(PyObject *dict, mkv_value *map) {
    /* A copy of the items, since converting one may run code that changes the dict. */
    PyObject *items = PyDict_Items(dict);
    bool ok = items && has_memory(mkv_value_set_items(map, MKV_MAP, (size_t)PyList_Size(items)));
    for (size_t i = 0; ok && i < map->n_items; i++) {
        PyObject *pair = PyList_GetItem(items, (Py_ssize_t)i);
        const char *key = text_in(PyTuple_GetItem(pair, 0));
        ok = key && has_memory(mkv_value_set_key(&map->items[i], key)) &&
             tree_from_python(PyTuple_GetItem(pair, 1), &map->items[i]);
    }
    Py_XDECREF(items);
    return ok;
}

static bool read_list(PyObject *sequence, mkv_value *list) {
    PyObject *items = PySequence_Tuple(sequence);
    bool ok = items && has_memory(mkv_value_set_items(list, MKV_LIST, (size_t)PyTuple_Size(items)));
    for (size_t i = 0; ok && i < list->n_items; i++)
        ok = tree_from_python(PyTuple_GetItem(items, (Py_ssize_t)i), &list->items[i]);
    Py_XDECREF(items);
    return ok;
}

static bool read_doubles(const double *values, int rank, const Py_ssize_t *extents, mkv_value *list) {
    if (rank == 1)
        return has_memory(mkv_value_set_numbers(list, values, (size_t)*extents));
    size_t size = 1;
    for (int level = 1; level < rank; level++)
        size *= (size_t)extents[level];
    bool ok = has_memory(mkv_value_set_items(list, MKV_LIST, (size_t)*extents));
    for (size_t i = 0; ok && i < list->n_items; i++)
        ok = read_doubles(values + i * size, rank - 1, extents + 1, &list->items[i]);
    return ok;
}

/* A class written in Python, such as NumPy's masked array, may mean more than its memory says. */
static bool view_doubles(PyObject *object, Py_buffer *view) {
    if (PyType_GetFlags(Py_TYPE(object)) & Py_TPFLAGS_HEAPTYPE ||
        PyObject_GetBuffer(object, view, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) != 0) {
        PyErr_Clear();
        return false;
    }
    bool fits =
        view->ndim > 0 && strcmp(view->format, "d") == 0 && (uintptr_t)view->buf % sizeof(double) == 0;
    if (!fits)
        PyBuffer_Release(view);
    return fits;
}

static bool read_container(PyObject *object, mkv_value *tree) {
    if (PyDict_Check(object))
        return read_map(object, tree);
    if (PyList_Check(object) || PyTuple_Check(object))
        return read_list(object, tree);
    Py_buffer view;
    if (view_doubles(object, &view)) {
        bool ok = read_doubles(view.buf, view.ndim, view.shape, tree);
        PyBuffer_Release(&view);
        return ok;
    }
    /* Anything else stays nothing, and the library says what belongs there. */
    if (!PyObject_HasAttrString(object, "tolist"))
        return true;
    PyObject *plain = PyObject_CallMethod(object, "tolist", nullptr);
    bool ok = plain && tree_from_python(plain, tree);
    Py_XDECREF(plain);
    return ok;
}

bool tree_from_python(PyObject *object, mkv_value *tree) {
    if (PyFloat_Check(object) || (PyLong_Check(object) && !PyBool_Check(object))) {
        mkv_value_set_number(tree, PyFloat_AsDouble(object));
        return !PyErr_Occurred();
    }
    if (PyUnicode_Check(object)) {
        const char *text = text_in(object);
        return text && has_memory(mkv_value_set_text(tree, text));
    }
    if (Py_EnterRecursiveCall(" in a model"))
        return false;
    bool ok = read_container(object, tree);
    Py_LeaveRecursiveCall();
    return ok;
}

PyObject *tree_to_python(const mkv_value *tree) {
    if (tree->kind == MKV_NUMBER)
        return PyFloat_FromDouble(tree->number);
    if (tree->kind == MKV_TEXT)
        return PyUnicode_FromString(tree->text);
    PyObject *container = tree->kind == MKV_MAP ? PyDict_New() : PyList_New(0);
    for (size_t i = 0; container && i < tree->n_items; i++) {
        PyObject *item = tree_to_python(&tree->items[i]);
        if (!item || (tree->kind == MKV_MAP ? PyDict_SetItemString(container, tree->items[i].key, item)
                                            : PyList_Append(container, item)) != 0)
            Py_CLEAR(container);
        Py_XDECREF(item);
    }
    return container;
}
