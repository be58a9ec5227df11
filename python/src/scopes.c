/* Looking names up, in the mappings that were passed or in the caller's frame. */
#include "binding.h"

static PyObject *locals_attribute, *flags_attribute, *builtins_key;

bool init_scopes(void) {
    locals_attribute = PyUnicode_InternFromString("f_locals");
    flags_attribute = PyUnicode_InternFromString("co_flags");
    builtins_key = PyUnicode_InternFromString("__builtins__");
    return locals_attribute && flags_attribute && builtins_key;
}

bool scope_open(scope *self, PyObject *local_dict, PyObject *global_dict) {
    *self = (scope){.globals = global_dict};
    if (local_dict) {
        self->locals = Py_NewRef(local_dict);
        return true;
    }
    self->frame = PyEval_GetFrame();
    if (!self->frame) return true;
    if (!global_dict) self->globals = PyEval_GetGlobals();
    self->locals = PyObject_GetAttr((PyObject *)self->frame, locals_attribute);
    return self->locals != NULL;
}

static bool runs_a_function(PyFrameObject *frame) {
    enum { OPTIMIZED = 1 }; /* inspect.CO_OPTIMIZED */
    PyObject *code = (PyObject *)PyFrame_GetCode(frame);
    PyObject *flags = PyObject_GetAttr(code, flags_attribute);
    bool optimized = flags && (PyLong_AsLong(flags) & OPTIMIZED);
    Py_XDECREF(flags);
    Py_DECREF(code);
    return optimized;
}

/* Before Python 3.13 a function's `f_locals` is a snapshot that its frame keeps, so `del a` would
 * free nothing. It is emptied unless someone besides us and the frame holds it. */
void scope_close(scope *self) {
    if (!self->locals) return;
    if (self->frame && self->locals != self->globals && PyDict_CheckExact(self->locals) &&
        Py_REFCNT(self->locals) == 2) {
        PyObject *type = NULL;
        PyObject *value = NULL;
        PyObject *traceback = NULL;
        PyErr_Fetch(&type, &value, &traceback);
        if (runs_a_function(self->frame)) PyDict_Clear(self->locals);
        PyErr_Restore(type, value, traceback);
    }
    Py_DECREF(self->locals);
}

static bool is_ambient(PyObject *mapping) {
    if (!mapping) return false;
    if (PyDict_Check(mapping)) return PyDict_GetItem(mapping, builtins_key) != NULL;
    /* A DataFrame, a Dataset, an array of records. */
    return PyObject_HasAttrString(mapping, "columns") ||
           PyObject_HasAttrString(mapping, "data_vars") || PyArray_Check(mapping);
}

bool scope_is_ambient(const scope *self) {
    return is_ambient(self->locals) || is_ambient(self->globals);
}

/* A table of Polars raises an error of its own for a column that it lacks. */
static bool lacks_column(PyObject *mapping, PyObject *name) {
    PyObject *type = NULL;
    PyObject *value = NULL;
    PyObject *traceback = NULL;
    PyErr_Fetch(&type, &value, &traceback);
    bool lacks =
        PyObject_HasAttrString(mapping, "columns") && PySequence_Contains(mapping, name) == 0;
    PyErr_Restore(type, value, traceback);
    return lacks;
}

static bool find_in(PyObject *mapping, PyObject *name, PyObject **value) {
    if (PyDict_CheckExact(mapping)) {
        *value = dict_item(mapping, name);
    } else {
        *value = PyObject_GetItem(mapping, name);
        if (!*value && (PyErr_ExceptionMatches(PyExc_KeyError) || lacks_column(mapping, name)))
            PyErr_Clear();
    }
    return *value || !PyErr_Occurred();
}

static bool find_as_spelt(const scope *self, PyObject *name, PyObject **value) {
    *value = NULL;
    if (self->locals && !find_in(self->locals, name, value)) return false;
    return *value || !self->globals || find_in(self->globals, name, value);
}

static bool is_ascii(PyObject *name) {
    Py_ssize_t bytes = 0;
    return PyUnicode_AsUTF8AndSize(name, &bytes) && bytes == PyUnicode_GetLength(name);
}

/* Python keeps its variables under their NFKC form: one typed with a micro sign, under mu. */
bool scope_find(const scope *self, PyObject *name, PyObject **value) {
    if (!find_as_spelt(self, name, value)) return false;
    if (*value || is_ascii(name)) return true;
    PyObject *unicodedata = PyImport_ImportModule("unicodedata");
    PyObject *normal =
        unicodedata ? PyObject_CallMethod(unicodedata, "normalize", "sO", "NFKC", name) : NULL;
    bool looked = normal && find_as_spelt(self, normal, value);
    Py_XDECREF(normal);
    Py_XDECREF(unicodedata);
    return looked;
}

/* A mapping that cannot list its keys has none to suggest. */
static void add_keys(PyObject *names, PyObject *mapping) {
    PyObject *keys = mapping ? PyMapping_Keys(mapping) : NULL;
    if (keys) PyList_SetSlice(names, PY_SSIZE_T_MAX, PY_SSIZE_T_MAX, keys);
    Py_XDECREF(keys);
    PyErr_Clear();
}

PyObject *scope_names(const scope *self) {
    PyObject *names = PyList_New(0);
    if (!names) return NULL;
    add_keys(names, self->locals);
    add_keys(names, self->globals);
    return names;
}
