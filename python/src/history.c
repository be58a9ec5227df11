/* What re_evaluate repeats. It lives in the thread's own dict, so it goes when the thread does. */
#include "binding.h"

static PyObject *history_key;

/* Most calls repeat the last formula, with no argument but perhaps a dict, which is never kept.
 * Those leave the record as it is. */
static _Thread_local struct {
    uint64_t thread_state;
    const PyObject *record; /* only compared */
    bool took_a_dict;
} last;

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

/* What cannot be referred to weakly, such as a dict, is remembered as gone. */
static PyObject *weaken(PyObject *object) {
    PyObject *reference = PyDict_CheckExact(object) ? NULL : PyWeakref_NewRef(object, NULL);
    if (reference) return reference;
    PyErr_Clear();
    return Py_NewRef(Py_False);
}

/* None if it is gone. */
static PyObject *referent(PyObject *reference) {
    return reference == Py_False ? Py_NewRef(Py_None) : PyObject_CallNoArgs(reference);
}

/* ---- `out`. A view such as o[1:-1] dies with the call, so it is made again from its base. ---- */

typedef struct view_layout {
    const char *base_data;
    npy_intp base_bytes;
    char *data;
    int rank;
    npy_intp lengths[FC_MAX_RANK], strides[FC_MAX_RANK];
} view_layout;

enum { WEAK_VIEW, WEAK_BASE, DESCR, LAYOUT };

/* A weak reference, or for a view a list of the four above. */
static PyObject *weaken_out(PyObject *out) {
    PyArrayObject *view = (PyArrayObject *)out;
    PyArrayObject *base = PyArray_CheckExact(out) ? (PyArrayObject *)PyArray_BASE(view) : NULL;
    if (!base || !PyArray_Check((PyObject *)base) || PyArray_NDIM(view) > FC_MAX_RANK ||
        !PyArray_ISWRITEABLE(view))
        return weaken(out);
    view_layout layout = {PyArray_DATA(base), PyArray_NBYTES(base), PyArray_DATA(view),
                          .rank = PyArray_NDIM(view)};
    for (int axis = 0; axis < layout.rank; axis++) {
        layout.lengths[axis] = PyArray_DIM(view, axis);
        layout.strides[axis] = PyArray_STRIDE(view, axis);
    }
    return Py_BuildValue("[NNOy#]", weaken(out), weaken((PyObject *)base), PyArray_DESCR(view),
                         (const char *)&layout, (Py_ssize_t)sizeof layout);
}

static PyObject *view_again(PyObject *record) {
    view_layout layout;
    memcpy(&layout, PyBytes_AsString(PyList_GetItem(record, LAYOUT)), sizeof layout);
    PyArrayObject *base = (PyArrayObject *)referent(PyList_GetItem(record, WEAK_BASE));
    if (!base || (PyObject *)base == Py_None) return (PyObject *)base;
    if (PyArray_DATA(base) != layout.base_data || PyArray_NBYTES(base) != layout.base_bytes) {
        Py_DECREF((PyObject *)base); /* it has been resized */
        return Py_NewRef(Py_None);
    }
    PyObject *view = PyArray_NewFromDescr(&PyArray_Type,
                                          (PyArray_Descr *)Py_NewRef(PyList_GetItem(record, DESCR)),
                                          layout.rank, layout.lengths, layout.strides, layout.data,
                                          PyArray_FLAGS(base) & NPY_ARRAY_WRITEABLE, NULL);
    if (view && PyArray_SetBaseObject((PyArrayObject *)view, Py_NewRef((PyObject *)base)) < 0)
        Py_CLEAR(view);
    Py_DECREF((PyObject *)base);
    return view;
}

static PyObject *strengthen_out(PyObject *record) {
    bool is_view = PyList_Check(record);
    PyObject *array = referent(is_view ? PyList_GetItem(record, WEAK_VIEW) : record);
    if (array == Py_None && is_view) {
        Py_DECREF(array);
        array = view_again(record);
    }
    if (array != Py_None) return array;
    Py_DECREF(array);
    PyErr_SetString(PyExc_RuntimeError, "the `out` of the last evaluation no longer exists: "
                                        "keep a reference to it, or pass `out` again");
    return NULL;
}

static PyObject *strengthen_names(PyObject *reference) {
    PyObject *mapping = referent(reference);
    if (mapping != Py_None) return mapping;
    Py_DECREF(mapping);
    PyErr_SetString(PyExc_RuntimeError,
                    "the last evaluation took its names from a dict, which is not kept, so that "
                    "its arrays can be freed: pass it again, as in re_evaluate(local_dict)");
    return NULL;
}

/* ---- Records ---- */

static bool needs_a_record(const arguments *call) {
    for (int i = ARG_LOCAL_DICT + 1; i < ARG_COUNT; i++)
        if (call->given[i]) return true;
    return call->given[ARG_LOCAL_DICT] && !PyDict_CheckExact(call->given[ARG_LOCAL_DICT]);
}

static bool names_operands(int which) {
    return which == ARG_LOCAL_DICT || which == ARG_GLOBAL_DICT;
}

/* The formula alone, or a tuple with an item per parameter. */
static PyObject *record_of(formula *parsed, const arguments *call) {
    if (!needs_a_record(call)) return Py_NewRef((PyObject *)parsed);
    PyObject *record = PyTuple_New(ARG_COUNT);
    for (int i = 0; record && i < ARG_COUNT; i++) {
        PyObject *item = i == ARG_FORMULA ? (PyObject *)parsed : call->given[i];
        item = !item               ? Py_NewRef(Py_None)
               : i == ARG_OUT      ? map_out(item, weaken_out)
               : names_operands(i) ? weaken(item)
                                   : Py_NewRef(item);
        if (!item || PyTuple_SetItem(record, i, item) < 0) Py_CLEAR(record);
    }
    return record;
}

bool remember_call(formula *parsed, const arguments *call) {
    uint64_t thread_state = PyThreadState_GetID(PyThreadState_Get());
    last.took_a_dict = call->given[ARG_LOCAL_DICT];
    if (last.record == (PyObject *)parsed && last.thread_state == thread_state &&
        !needs_a_record(call))
        return true;
    PyObject *thread = PyThreadState_GetDict();
    PyObject *record = thread ? record_of(parsed, call) : PyErr_NoMemory();
    bool kept = record && PyDict_SetItem(thread, history_key, record) == 0;
    last.thread_state = thread_state;
    last.record = kept ? record : NULL;
    Py_XDECREF(record);
    return kept;
}

PyObject *recall_call(arguments *call) {
    PyObject *thread = PyThreadState_GetDict();
    PyObject *record = thread ? PyDict_GetItem(thread, history_key) : NULL;
    if (!record) return PyErr_Format(PyExc_RuntimeError, "this thread has not called evaluate yet");
    if (!PyTuple_Check(record)) {
        if (last.took_a_dict && !call->given[ARG_LOCAL_DICT]) return strengthen_names(Py_False);
        call->given[ARG_FORMULA] = record;
        return PyTuple_Pack(1, record);
    }
    bool has_own_names = call->given[ARG_LOCAL_DICT];
    PyObject *recalled = PyTuple_New(ARG_COUNT);
    for (int i = 0; recalled && i < ARG_COUNT; i++) {
        PyObject *item = PyTuple_GetItem(record, i);
        bool needed = !call->given[i] && item != Py_None && !(names_operands(i) && has_own_names);
        item = !needed             ? Py_NewRef(Py_None)
               : i == ARG_OUT      ? map_out(item, strengthen_out)
               : names_operands(i) ? strengthen_names(item)
                                   : Py_NewRef(item);
        if (needed) call->given[i] = item;
        if (!item || PyTuple_SetItem(recalled, i, item) < 0) Py_CLEAR(recalled);
    }
    return recalled;
}
