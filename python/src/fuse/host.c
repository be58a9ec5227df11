/* What the Python half of @fuse hands over, and the state of the interpreter that forbids fusing.
 */
#include "region.h"

host_objects host;

static PyObject *filters_name;
/* The errstate and the warning filters that `is_quiet` last judged. */
static PyObject *judged_errstate, *judged_filters;
static bool was_quiet, always_asks;

static bool are_judged_filters(PyObject *filters) {
    Py_ssize_t count = PyList_Size(filters);
    if (!judged_filters || count != PyTuple_Size(judged_filters)) return false;
    for (Py_ssize_t i = 0; i < count; i++)
        if (PyList_GetItem(filters, i) != PyTuple_GetItem(judged_filters, i)) return false;
    return true;
}

static bool is_quiet_with(PyObject *filters) {
    PyObject *errstate =
        filters && PyList_Check(filters) ? PyObject_CallNoArgs(host.get_errstate) : NULL;
    if (!errstate) return false;
    if (errstate == judged_errstate && !always_asks && are_judged_filters(filters)) {
        Py_DECREF(errstate);
        return was_quiet;
    }
    PyObject *snapshot = PyList_AsTuple(filters);
    PyObject *answer = snapshot ? PyObject_CallNoArgs(host.is_quiet) : NULL;
    bool quiet = was_quiet = answer == Py_True;
    if (!answer) Py_CLEAR(errstate);
    Py_XDECREF(answer);
    replace_object(&judged_errstate, errstate);
    replace_object(&judged_filters, snapshot);
    return quiet;
}

reason check_surroundings(void) {
    PyObject *tracer = PyObject_CallNoArgs(host.get_trace);
    Py_XDECREF(tracer);
    if (tracer != Py_None) return REASON_TRACER;
    PyObject *filters = dict_item(host.warnings_names, filters_name);
    bool quiet = is_quiet_with(filters);
    Py_XDECREF(filters);
    return quiet ? REASON_NONE : REASON_ERRSTATE;
}

static PyObject *set_host(PyObject *module, PyObject *args, PyObject *keywords) {
    (void)module;
    static char *names[] = {"memmap",       "function_type", "method_type", "field_type",
                            "get_errstate", "get_trace",     "get_item",    "warnings_names",
                            "is_quiet",     "run_styled",    "is_large",    "follow",
                            "watch",        "always_asks",   NULL};
    int asks = 0;
    if (!PyArg_ParseTupleAndKeywords(
            args, keywords, "OOOOOOOO!OOOOOp", names, &host.memmap, &host.function_type,
            &host.method_type, &host.field_type, &host.get_errstate, &host.get_trace,
            &host.get_item, &PyDict_Type, &host.warnings_names, &host.is_quiet, &host.run_styled,
            &host.is_large, &host.follow, &host.watch, &asks))
        return NULL;
    always_asks = asks;
    static PyObject *kept;
    replace_object(&kept, PyDict_Copy(keywords));
    return kept ? Py_NewRef(Py_None) : NULL;
}

static PyObject *expect_styles(PyObject *module, PyObject *expected) {
    LOCK_UNTIL_RETURN();
    (void)module;
    bool before = host.has_styles;
    host.has_styles = expected == Py_True;
    return PyBool_FromLong(before);
}

bool init_fuse(PyObject *module) {
    static PyMethodDef functions[] = {
        {"set_host", (PyCFunction)(void (*)(void))set_host, METH_VARARGS | METH_KEYWORDS, NULL},
        {"expect_styles", expect_styles, METH_O, NULL},
        {"add_known_function", add_known_function, METH_VARARGS, NULL},
        {0}};
    filters_name = PyUnicode_InternFromString("filters");
    return filters_name && PyModule_AddFunctions(module, functions) == 0 && init_regions(module) &&
           init_callees(module);
}
