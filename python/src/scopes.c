/* Looking names up, in the mappings that were passed or in the caller's frame. */
#include "binding.h"

static PyObject *locals_attribute, *flags_attribute, *builtins_key;
static PyObject *names_attribute, *locals_name, *vars_name;

bool init_scopes(void) {
    const struct {
        PyObject **object;
        const char *text;
    } strings[] = {{&locals_attribute, "f_locals"}, {&flags_attribute, "co_flags"},
                   {&builtins_key, "__builtins__"}, {&names_attribute, "co_names"},
                   {&locals_name, "locals"},        {&vars_name, "vars"}};
    for (size_t i = 0; i < COUNT_OF(strings); i++) {
        *strings[i].object = PyUnicode_InternFromString(strings[i].text);
        if (!*strings[i].object) return false;
    }
    return true;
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

/* What `locals()` gives is a dict like any other, and since Python 3.13 a new one each time. So the
 * sign is in the caller's code, which is only read if it has one of these names. */
static bool may_come_from_locals(PyObject *name) {
    PyFrameObject *frame = PyEval_GetFrame();
    if (!frame) return false;
    PyObject *code = (PyObject *)PyFrame_GetCode(frame);
    PyObject *names = PyObject_GetAttr(code, names_attribute);
    bool named = names && (PySequence_Contains(names, locals_name) == 1 ||
                           PySequence_Contains(names, vars_name) == 1);
    PyObject *module = named ? PyImport_ImportModule("fusecast._scopes") : NULL;
    PyObject *answer =
        module ? PyObject_CallMethod(module, "may_pass_its_variable", "OO", code, name) : NULL;
    bool found = named && answer != Py_False;
    PyErr_Clear();
    Py_XDECREF(answer);
    Py_XDECREF(module);
    Py_XDECREF(names);
    Py_DECREF(code);
    return found;
}

bool scope_is_ambient(const scope *self, const formula *text) {
    for (size_t i = 0; i < fc_formula_name_count(text->parsed); i++)
        if (fc_formula_name_use(text->parsed, i) & FC_NAME_ASSIGNED &&
            (is_ambient(self->locals) || is_ambient(self->globals) ||
             may_come_from_locals(PyTuple_GetItem(text->names, (Py_ssize_t)i))))
            return true;
    return false;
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
