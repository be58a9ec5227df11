/* What re_evaluate repeats. It lives in the thread's own dict, so it goes when the thread does. */
#include "binding.h"

static PyObject *history_key;

bool init_history(void) {
    history_key = PyUnicode_InternFromString("fusecast.last_call");
    return history_key != NULL;
}

/* Applies `change` to an array, or to each array of a tuple, passing over None. */
static PyObject *map_out(PyObject *out, PyObject *(*change)(PyObject *)) {
    if (!PyTuple_Check(out)) return change(out);
    PyObject *changed = PyTuple_New(PyTuple_Size(out));
    for (Py_ssize_t i = 0; changed && i < PyTuple_Size(out); i++) {
        PyObject *item = PyTuple_GetItem(out, i);
        item = item == Py_None ? Py_NewRef(item) : change(item);
        if (!item || PyTuple_SetItem(changed, i, item) < 0) Py_CLEAR(changed);
    }
    return changed;
}

/* What cannot be referred to weakly is no ndarray, and is remembered as gone. */
static PyObject *weaken(PyObject *array) {
    PyObject *reference = PyWeakref_NewRef(array, NULL);
    if (reference) return reference;
    PyErr_Clear();
    return Py_NewRef(Py_False);
}

static PyObject *strengthen(PyObject *reference) {
    PyObject *array = reference == Py_False ? Py_NewRef(Py_None) : PyObject_CallNoArgs(reference);
    if (array != Py_None) return array;
    Py_DECREF(array);
    PyErr_SetString(PyExc_RuntimeError, "the `out` of the last evaluation no longer exists: "
                                        "keep a reference to it, or pass `out` again");
    return NULL;
}

static bool has_options(const arguments *call) {
    for (int i = ARG_OUT; i < ARG_COUNT; i++)
        if (call->given[i]) return true;
    return false;
}

/* The formula alone, or a tuple with an item per parameter. */
static PyObject *record_of(formula *parsed, const arguments *call) {
    if (!has_options(call)) return Py_NewRef((PyObject *)parsed);
    PyObject *record = PyTuple_New(ARG_COUNT);
    for (int i = 0; record && i < ARG_COUNT; i++) {
        PyObject *item = i == ARG_FORMULA ? (PyObject *)parsed
                         : i < ARG_OUT    ? NULL
                                          : call->given[i];
        item = item && i == ARG_OUT ? map_out(item, weaken) : Py_NewRef(item ? item : Py_None);
        if (!item || PyTuple_SetItem(record, i, item) < 0) Py_CLEAR(record);
    }
    return record;
}

bool remember_call(formula *parsed, const arguments *call) {
    PyObject *thread = PyThreadState_GetDict();
    PyObject *record = thread ? record_of(parsed, call) : PyErr_NoMemory();
    bool kept = record && PyDict_SetItem(thread, history_key, record) == 0;
    Py_XDECREF(record);
    return kept;
}

PyObject *recall_call(arguments *call) {
    PyObject *thread = PyThreadState_GetDict();
    PyObject *record = thread ? PyDict_GetItem(thread, history_key) : NULL;
    if (!record) return PyErr_Format(PyExc_RuntimeError, "this thread has not called evaluate yet");
    if (!PyTuple_Check(record)) {
        call->given[ARG_FORMULA] = record;
        return PyTuple_Pack(1, record);
    }
    bool needs_out = !call->given[ARG_OUT];
    for (int i = 0; i < ARG_COUNT; i++) {
        PyObject *item = PyTuple_GetItem(record, i);
        if (!call->given[i] && item != Py_None) call->given[i] = item;
    }
    if (!needs_out || !call->given[ARG_OUT]) return PyTuple_Pack(1, record);
    call->given[ARG_OUT] = map_out(call->given[ARG_OUT], strengthen);
    return call->given[ARG_OUT] ? Py_BuildValue("ON", record, call->given[ARG_OUT]) : NULL;
}
