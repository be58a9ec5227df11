/* Parsed formulas as Python objects, and a bounded cache of them by text. A formula holds names,
 * never operands. */
#include "binding.h"

#include <structmember.h>

enum { CACHED_FORMULAS = 256, LONGEST_CACHED_TEXT = 16384 };

PyTypeObject *formula_type;
static PyObject *cache;

static PyObject *interned_names(const fc_formula *parsed) {
    size_t count = fc_formula_name_count(parsed);
    PyObject *names = PyTuple_New((Py_ssize_t)count);
    for (size_t i = 0; names && i < count; i++) {
        PyObject *name = PyUnicode_InternFromString(fc_formula_name(parsed, i));
        if (!name || PyTuple_SetItem(names, (Py_ssize_t)i, name) < 0) Py_CLEAR(names);
    }
    return names;
}

static PyObject *parse(PyTypeObject *type, PyObject *text) {
    Py_ssize_t length = 0;
    const char *utf8 = PyUnicode_AsUTF8AndSize(text, &length);
    formula *self = utf8 ? (formula *)PyType_GenericAlloc(type, 0) : NULL;
    if (!self) return NULL;
    fc_error error;
    self->text = Py_NewRef(text);
    self->parsed = fc_formula_parse(NULL, utf8, (size_t)length, &error);
    self->names = self->parsed ? interned_names(self->parsed) : raise_error(&error);
    if (!self->names) Py_CLEAR(self);
    return (PyObject *)self;
}

static PyObject *formula_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    static char *names[] = {"text", NULL};
    PyObject *text = NULL;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "U:Formula", names, &text)) return NULL;
    return parse(type, text);
}

static void formula_free(formula *self) {
    PyTypeObject *type = Py_TYPE((PyObject *)self);
    release_plan(self->plan);
    fc_formula_free(self->parsed);
    Py_XDECREF(self->text);
    Py_XDECREF(self->names);
    PyObject_Free(self);
    Py_DECREF(type);
}

static PyObject *formula_repr(formula *self) {
    return PyUnicode_FromFormat("Formula(%R)", self->text);
}

static PyObject *formula_reduce(PyObject *self, PyObject *unused) {
    (void)unused;
    return Py_BuildValue("O(O)", formula_type, ((formula *)self)->text);
}

static PyObject *names_used_as(formula *self, void *use) {
    PyObject *names = PyFrozenSet_New(NULL);
    for (size_t i = 0; names && i < fc_formula_name_count(self->parsed); i++)
        if (fc_formula_name_use(self->parsed, i) & *(const unsigned *)use &&
            PySet_Add(names, PyTuple_GetItem(self->names, (Py_ssize_t)i)) < 0)
            Py_CLEAR(names);
    return names;
}

bool init_formulas(void) {
    static unsigned read = FC_NAME_READ;
    static unsigned assigned = FC_NAME_ASSIGNED;
    static PyMemberDef members[] = {
        {"text", T_OBJECT_EX, offsetof(formula, text), READONLY, "The text as it was given."},
        {"names", T_OBJECT_EX, offsetof(formula, names), READONLY,
         "The names that can be bound, in order of appearance."},
        {0}};
    static PyGetSetDef properties[] = {
        {"reads", (getter)names_used_as, NULL, "The names whose operands are read.", &read},
        {"assigns", (getter)names_used_as, NULL, "The names that are assigned to.", &assigned},
        {0}};
    static PyMethodDef methods[] = {{"__reduce__", formula_reduce, METH_NOARGS, NULL}, {0}};
    static PyType_Slot slots[] = {
        {Py_tp_doc, "Formula(text)\n--\n\nA parsed formula, which `evaluate` takes in place of its "
                    "text.\nMaking one checks the syntax and finds the names."},
        {Py_tp_new, (void *)formula_new},
        {Py_tp_dealloc, (void *)formula_free},
        {Py_tp_repr, (void *)formula_repr},
        {Py_tp_members, members},
        {Py_tp_getset, properties},
        {Py_tp_methods, methods},
        {0}};
    static PyType_Spec spec = {"fusecast.Formula", sizeof(formula), 0,
                               Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE, slots};
    formula_type = (PyTypeObject *)PyType_FromSpec(&spec);
    cache = PyDict_New();
    return formula_type && cache;
}

static bool keep(PyObject *text, PyObject *parsed) {
    if (PyUnicode_GetLength(text) > LONGEST_CACHED_TEXT) return true;
    PyObject *oldest = NULL;
    if (PyDict_Size(cache) >= CACHED_FORMULAS &&
        PyDict_Next(cache, &(Py_ssize_t){0}, &oldest, NULL) && PyDict_DelItem(cache, oldest) < 0)
        return false;
    return PyDict_SetItem(cache, text, parsed) == 0;
}

formula *formula_of(PyObject *source) {
    if (Py_IS_TYPE(source, formula_type)) return (formula *)Py_NewRef(source);
    if (!PyUnicode_Check(source))
        return (formula *)PyErr_Format(PyExc_TypeError, "a formula is a str or a Formula, not %R",
                                       Py_TYPE(source));
    PyObject *parsed = PyDict_GetItemWithError(cache, source);
    if (parsed || PyErr_Occurred()) return (formula *)Py_XNewRef(parsed);
    parsed = parse(formula_type, source);
    if (parsed && !keep(source, parsed)) Py_CLEAR(parsed);
    return (formula *)parsed;
}
