/* A step that calls one of the library's routines. fusecast/_routines.py gives its form. */
#include "binding.h"

typedef struct reader {
    evaluation *call;
    const fc_expr *const *operands;
    size_t count;
} reader;

static bool read_operand(const reader *r, PyObject *place, fc_argument *argument) {
    PyObject *number = PyDict_GetItemString(place, "operand");
    size_t position = number ? PyLong_AsSize_t(number) : SIZE_MAX;
    if (position < r->count) argument->value = r->operands[position];
    if (!argument->value) PyErr_Format(PyExc_ValueError, "there is no operand %R", place);
    return argument->value != NULL;
}

static bool read_argument(const reader *r, PyObject *value, int depth, fc_argument *argument);

static bool read_items(const reader *r, PyObject *sequence, int depth, fc_argument *argument) {
    if (depth > FC_MAX_RANK) {
        PyErr_Format(PyExc_ValueError, "lists nest more than %d deep", FC_MAX_RANK);
        return false;
    }
    bool is_tuple = PyTuple_Check(sequence);
    Py_ssize_t count = PySequence_Size(sequence);
    fc_argument *items = evaluation_allocate(r->call, (size_t)count + 1, sizeof *items);
    for (Py_ssize_t i = 0; items && i < count; i++) {
        PyObject *item = is_tuple ? PyTuple_GetItem(sequence, i) : PyList_GetItem(sequence, i);
        if (!item || !read_argument(r, item, depth + 1, &items[i])) return false;
    }
    *argument = (fc_argument){.items = items, .count = (size_t)count};
    return items != NULL;
}

static bool read_argument(const reader *r, PyObject *value, int depth, fc_argument *argument) {
    *argument = (fc_argument){0};
    if (value == Py_None) return true;
    if (PyDict_Check(value)) return read_operand(r, value, argument);
    if (PyTuple_Check(value) || PyList_Check(value)) return read_items(r, value, depth, argument);
    if (PyArray_DescrCheck(value)) return read_dtype(value, &argument->dtype);
    if (PyUnicode_Check(value)) return (argument->text = PyUnicode_AsUTF8AndSize(value, NULL));
    if (!PySlice_Check(value) && value != Py_Ellipsis)
        return (argument->value = leaf_of(r->call, value));
    fc_index *index = evaluation_allocate(r->call, 1, sizeof *index);
    argument->index = index;
    return index && read_index(value, index);
}

const fc_expr *build_routine(evaluation *self, const char *name, const fc_expr *const *operands,
                             size_t count, PyObject *details) {
    PyObject *args = PyDict_GetItemString(details, "args");
    PyObject *kwargs = PyDict_GetItemString(details, "kwargs");
    Py_ssize_t given = PyTuple_Size(args), named = kwargs ? PyDict_Size(kwargs) : 0;
    if (given < 0 || named < 0) return NULL;
    const reader r = {self, operands, count};
    fc_argument *list = evaluation_allocate(self, (size_t)(given + named), sizeof *list);
    if (!list) return NULL;
    for (Py_ssize_t i = 0; i < given; i++)
        if (!read_argument(&r, PyTuple_GetItem(args, i), 0, &list[i])) return NULL;
    PyObject *keyword = NULL, *value = NULL;
    for (Py_ssize_t next = 0; named && PyDict_Next(kwargs, &next, &keyword, &value); given++)
        if (!read_argument(&r, value, 0, &list[given]) ||
            !(list[given].keyword = PyUnicode_AsUTF8AndSize(keyword, NULL)))
            return NULL;
    /* To count `x[mask]` is to read the stores. */
    PyThreadState *released = self->has_stores ? PyEval_SaveThread() : NULL;
    const fc_expr *tree = fc_routine(self->graph, name, list, (size_t)given);
    if (released) PyEval_RestoreThread(released);
    return tree;
}

PyObject *routine_names(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    PyObject *names = PyList_New(0);
    for (size_t i = 0; names && fc_routine_name(i); i++) {
        PyObject *name = PyUnicode_FromString(fc_routine_name(i));
        if (!name || PyList_Append(names, name) < 0) Py_CLEAR(names);
        Py_XDECREF(name);
    }
    return names;
}
