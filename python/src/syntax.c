/* A formula's parse for fusecast._reading, which follows it over operands that cannot be bound. */
#include "binding.h"

static const char *const kind_names[] = {
    [FC_SYNTAX_NAME] = "name",           [FC_SYNTAX_NUMBER] = "number",
    [FC_SYNTAX_STRING] = "string",       [FC_SYNTAX_DTYPE] = "dtype",
    [FC_SYNTAX_NONE] = "none",           [FC_SYNTAX_ELLIPSIS] = "ellipsis",
    [FC_SYNTAX_TUPLE] = "tuple",         [FC_SYNTAX_LIST] = "list",
    [FC_SYNTAX_SLICE] = "slice",         [FC_SYNTAX_KEYWORD] = "keyword",
    [FC_SYNTAX_OPERATOR] = "operator",   [FC_SYNTAX_FUNCTION] = "function",
    [FC_SYNTAX_METHOD] = "method",       [FC_SYNTAX_ATTRIBUTE] = "attribute",
    [FC_SYNTAX_SUBSCRIPT] = "subscript", [FC_SYNTAX_ASSIGNMENT] = "assignment",
    [FC_SYNTAX_UPDATE] = "update",       [FC_SYNTAX_EXPRESSION] = "expression"};

static PyObject *number_of(const fc_syntax *term) {
    const double *parts = term->number;
    switch (term->dtype) {
    case FC_BOOL: return PyBool_FromLong(*(const bool *)term->number);
    case FC_INT64: return PyLong_FromLongLong(*(const int64_t *)term->number);
    case FC_FLOAT64: return PyFloat_FromDouble(parts[0]);
    default: return PyComplex_FromDoubles(parts[0], parts[1]);
    }
}

/* A number's value, or else the word. */
static PyObject *content_of(const fc_syntax *term) {
    if (term->number) return number_of(term);
    PyObject *word = PyUnicode_DecodeUTF8(term->word, (Py_ssize_t)term->length, NULL);
    if (!word || term->kind != FC_SYNTAX_NUMBER) return word;
    return PyObject_CallFunction((PyObject *)&PyLong_Type, "Ni", word, 0);
}

static PyObject *operands_of(const fc_syntax *term) {
    PyObject *ids = PyTuple_New((Py_ssize_t)term->count);
    for (size_t i = 0; ids && i < term->count; i++) {
        PyObject *id = PyLong_FromSize_t(term->operands[i]);
        if (!id || PyTuple_SetItem(ids, (Py_ssize_t)i, id) < 0) Py_CLEAR(ids);
    }
    return ids;
}

static fc_status append_term(const fc_syntax *term, void *terms) {
    PyObject *content = content_of(term);
    if (!content) return FC_ERROR_VALUE;
    PyObject *entry = Py_BuildValue("nsNNnN", (Py_ssize_t)term->id, kind_names[term->kind], content,
                                    operands_of(term), (Py_ssize_t)term->at,
                                    PyBool_FromLong(term->in_parentheses));
    bool is_added = entry && PyList_Append(terms, entry) == 0;
    Py_XDECREF(entry);
    return is_added ? FC_OK : FC_ERROR_MEMORY;
}

PyObject *read_formula(PyObject *module, PyObject *args) {
    LOCK_UNTIL_RETURN();
    (void)module;
    formula *self = NULL;
    if (!PyArg_ParseTuple(args, "O!", formula_type, &self)) return NULL;
    PyObject *terms = PyList_New(0);
    if (!terms || fc_formula_read(self->parsed, append_term, terms) == FC_OK) return terms;
    Py_DECREF(terms);
    return PyErr_Occurred() ? NULL : PyErr_NoMemory();
}

static PyObject *check_kinds(evaluation *call, const formula *self, const char *codes,
                             const fc_bind_options *binding) {
    size_t count = fc_formula_name_count(self->parsed);
    fc_name_kind *kinds = evaluation_allocate(call, count, sizeof *kinds);
    if (!kinds) return NULL;
    for (size_t i = 0; i < count; i++) kinds[i] = (fc_name_kind)codes[i];
    fc_error error;
    if (fc_formula_check_names(self->parsed, kinds, binding, &error)) return raise_error(&error);
    Py_RETURN_NONE;
}

/* `codes` has a byte for each name, which is an fc_name_kind. */
PyObject *check_names(PyObject *module, PyObject *args) {
    LOCK_UNTIL_RETURN();
    (void)module;
    formula *self = NULL;
    const char *codes = NULL;
    Py_ssize_t count = 0;
    PyObject *known_names = NULL;
    int from_scope = 0;
    if (!PyArg_ParseTuple(args, "O!y#O!p", formula_type, &self, &codes, &count, &PyList_Type,
                          &known_names, &from_scope))
        return NULL;
    if ((size_t)count != fc_formula_name_count(self->parsed))
        return PyErr_Format(PyExc_ValueError, "expected one kind for each name");

    evaluation call;
    if (!options_from_arguments(&(arguments){0}, &call.options) || !evaluation_begin(&call))
        return NULL;
    fc_bind_options binding = {.size = sizeof binding, .from_scope = from_scope};
    PyObject *result = suggest_from(&call, known_names, &binding)
                           ? check_kinds(&call, self, codes, &binding)
                           : NULL;
    evaluation_end(&call);
    return result;
}

/* The line, the column and the caret that end an error's message. */
PyObject *place_in_formula(PyObject *module, PyObject *args) {
    LOCK_UNTIL_RETURN();
    (void)module;
    formula *self = NULL;
    Py_ssize_t at = 0;
    if (!PyArg_ParseTuple(args, "O!n", formula_type, &self, &at)) return NULL;
    fc_error error = {0};
    fc_formula_locate(self->parsed, (size_t)at, &error);
    return PyUnicode_FromFormat("%s", error.message);
}
