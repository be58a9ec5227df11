/* The arguments of `evaluate`. Python's own parsers would cost as much as a small evaluation. */
#include "binding.h"

static const char *const parameter_texts[ARG_COUNT] = {
    "formula", "local_dict", "global_dict", "out",         "order",   "casting",
    "strict",  "align",      "memory_cap",  "element_cap", "work_cap"};
static PyObject *parameter_names[ARG_COUNT];

bool init_options(void) {
    for (int i = 0; i < ARG_COUNT; i++) {
        parameter_names[i] = PyUnicode_InternFromString(parameter_texts[i]);
        if (!parameter_names[i]) return false;
    }
    return true;
}

/* -1 for a keyword that is none of those from `first` on. */
static int parameter_named(PyObject *keyword, parameter first) {
    for (int i = (int)first; i < ARG_COUNT; i++)
        if (keyword == parameter_names[i]) return i;
    for (int i = (int)first; i < ARG_COUNT; i++)
        if (PyUnicode_Check(keyword) && PyUnicode_Compare(keyword, parameter_names[i]) == 0)
            return i;
    if (first == ARG_FORMULA && PyUnicode_CompareWithASCIIString(keyword, "ex") == 0)
        return ARG_FORMULA; /* numexpr's name for it */
    PyErr_Format(PyExc_TypeError, "unexpected keyword argument %R", keyword);
    return -1;
}

/* numexpr's settings, none of which has anything to choose here. */
static bool is_ignored(PyObject *keyword) {
    static const char *const ignored[] = {"truediv", "optimization", "sanitize", "disable_cache"};
    for (size_t i = 0; i < COUNT_OF(ignored); i++)
        if (PyUnicode_CompareWithASCIIString(keyword, ignored[i]) == 0) return true;
    return false;
}

static PyObject *unless_none(PyObject *value) { return value == Py_None ? NULL : value; }

bool read_arguments(PyObject *const *values, Py_ssize_t count, PyObject *keywords, parameter first,
                    parameter last, arguments *into) {
    *into = (arguments){0};
    Py_ssize_t most = (Py_ssize_t)last - (Py_ssize_t)first + 1;
    if (count > most) {
        PyErr_Format(PyExc_TypeError, "expected at most %zd positional arguments, got %zd", most,
                     count);
        return false;
    }
    for (Py_ssize_t i = 0; i < count; i++) into->given[first + i] = unless_none(values[i]);

    Py_ssize_t keyword_count = keywords ? PyTuple_Size(keywords) : 0;
    for (Py_ssize_t i = 0; i < keyword_count; i++) {
        int which = parameter_named(PyTuple_GetItem(keywords, i), first);
        if (which < 0 && !is_ignored(PyTuple_GetItem(keywords, i))) return false;
        if (which < 0) {
            PyErr_Clear();
            continue;
        }
        if (which < first + count || into->given[which]) {
            PyErr_Format(PyExc_TypeError, "got multiple values for argument '%s'",
                         parameter_texts[which]);
            return false;
        }
        into->given[which] = unless_none(values[count + i]);
    }
    return true;
}

PyObject *options_as_dict(const arguments *from) {
    PyObject *dict = PyDict_New();
    for (int i = ARG_OUT; dict && i < ARG_COUNT; i++)
        if (from->given[i] && PyDict_SetItem(dict, parameter_names[i], from->given[i]) < 0)
            Py_CLEAR(dict);
    return dict;
}

bool options_from_dict(PyObject *dict, options *into) {
    arguments call = {0};
    PyObject *keyword = NULL;
    PyObject *value = NULL;
    for (Py_ssize_t position = 0; PyDict_Next(dict, &position, &keyword, &value);) {
        int which = parameter_named(keyword, ARG_OUT);
        if (which < 0) return false;
        call.given[which] = unless_none(value);
    }
    return options_from_arguments(&call, into);
}

static bool read_casting(PyObject *value, fc_casting *casting) {
    NPY_CASTING mode = NPY_SAME_KIND_CASTING;
    if (!PyArray_CastingConverter(value, &mode)) return false;
    switch (mode) {
    case NPY_NO_CASTING: *casting = FC_CASTING_NO; break;
    case NPY_EQUIV_CASTING: *casting = FC_CASTING_EQUIV; break;
    case NPY_SAFE_CASTING: *casting = FC_CASTING_SAFE; break;
    case NPY_UNSAFE_CASTING: *casting = FC_CASTING_UNSAFE; break;
    default: *casting = FC_CASTING_SAME_KIND; break;
    }
    return true;
}

static bool read_strict(PyObject *value, unsigned *rules) {
    int strict = PyObject_IsTrue(value);
    if (strict > 0) *rules |= FC_STRICT;
    return strict >= 0;
}

static bool read_align(PyObject *value, unsigned *rules) {
    if (PyUnicode_Check(value)) {
        if (PyUnicode_CompareWithASCIIString(value, "trailing") == 0) return true;
        if (PyUnicode_CompareWithASCIIString(value, "leading") == 0) {
            *rules |= FC_ALIGN_LEADING;
            return true;
        }
    }
    PyErr_Format(PyExc_ValueError, "align must be 'trailing' or 'leading', not %R", value);
    return false;
}

static bool read_cap(const arguments *from, parameter which, size_t *cap) {
    if (!from->given[which]) return true;
    Py_ssize_t value = PyNumber_AsSsize_t(from->given[which], NULL);
    if (value >= 0) {
        *cap = (size_t)value;
        return true;
    }
    if (!PyErr_Occurred())
        PyErr_Format(PyExc_ValueError, "%s must not be negative", parameter_texts[which]);
    return false;
}

static bool read_work_cap(PyObject *value, float *cap) {
    double work = PyFloat_AsDouble(value);
    *cap = (float)work;
    if (work >= 0) return true;
    if (!PyErr_Occurred()) PyErr_SetString(PyExc_ValueError, "work_cap must be 0 or more");
    return false;
}

bool options_from_arguments(const arguments *from, options *into) {
    PyObject *const *given = from->given;
    *into = (options){given[ARG_OUT], NPY_KEEPORDER, FC_CASTING_SAME_KIND,           0,
                      SIZE_MAX,       SIZE_MAX,      .work_cap = FC_DEFAULT_WORK_CAP};
    return (!given[ARG_ORDER] || PyArray_OrderConverter(given[ARG_ORDER], &into->order)) &&
           (!given[ARG_CASTING] || read_casting(given[ARG_CASTING], &into->casting)) &&
           (!given[ARG_STRICT] || read_strict(given[ARG_STRICT], &into->rules)) &&
           (!given[ARG_ALIGN] || read_align(given[ARG_ALIGN], &into->rules)) &&
           (!given[ARG_WORK_CAP] || read_work_cap(given[ARG_WORK_CAP], &into->work_cap)) &&
           read_cap(from, ARG_MEMORY_CAP, &into->memory_cap) &&
           read_cap(from, ARG_ELEMENT_CAP, &into->element_cap);
}
