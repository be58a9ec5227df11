/* From Python's objects to values and back. */
#include "region.h"

enum { CHUNK_VALUES = 64 };

typedef struct chunk {
    struct chunk *next;
    value values[CHUNK_VALUES];
} chunk;

uint64_t new_visit(void) {
    static uint64_t visits;
    return ++visits;
}

value *new_value(pool *values, value_kind kind) {
    if (values->room == values->room_end) {
        chunk *added = PyMem_Malloc(sizeof *added);
        if (!added) return (value *)PyErr_NoMemory();
        added->next = values->chunks;
        values->chunks = added;
        values->room = added->values;
        values->room_end = added->values + CHUNK_VALUES;
    }
    value *x = values->room++;
    static const value
        blank; /* compilers copy this much in a few moves, but clear it in a slow loop */
    memcpy(x, &blank, offsetof(value, elements));
    x->previous = values->last;
    x->serial = values->count++;
    x->kind = kind;
    x->elements = 1;
    return values->last = x;
}

void free_pool(pool *values) {
    for (value *x = values->last; x; x = x->previous) Py_XDECREF(x->object);
    while (values->chunks) {
        chunk *next = values->chunks->next;
        PyMem_Free(values->chunks);
        values->chunks = next;
    }
}

fc_dtype exact_dtype(const PyArray_Descr *descr) {
    /* `long long` equals int64, but its scalars are of another class. */
    bool is_twin = descr->type_num == NPY_LONGLONG || descr->type_num == NPY_ULONGLONG;
    if (!PyArray_ISNBO(descr->byteorder) || (is_twin && NPY_INT64 != NPY_LONGLONG))
        return FC_NO_DTYPE;
    fc_dtype dtype = dtype_from_numpy(descr);
    return dtype && PyDataType_METADATA(descr) ? FC_NO_DTYPE : dtype;
}

static void describe_array(value *x, PyArrayObject *array) {
    int rank = PyArray_NDIM(array);
    fc_dtype dtype = exact_dtype(PyArray_DESCR(array));
    if (!dtype || rank > MOST_AXES) return;
    x->kind = VALUE_MEMORY;
    x->dtype = dtype;
    x->rank = (uint8_t)rank;
    x->owner = x;
    x->data = PyArray_DATA(array);
    x->is_writable = PyArray_ISWRITEABLE(array);
    for (int axis = 0; axis < rank; axis++) {
        x->lengths[axis] = PyArray_DIMS(array)[axis];
        x->strides[axis] = PyArray_STRIDES(array)[axis];
        x->elements *= x->lengths[axis];
    }
}

static void describe_scalar(value *x, PyObject *object) {
    PyArray_Descr *descr = PyArray_DescrFromScalar(object);
    if (!descr) {
        PyErr_Clear();
        return;
    }
    if (Py_IS_TYPE(object, descr->typeobj)) x->dtype = exact_dtype(descr);
    Py_DECREF(descr);
    if (x->dtype) PyArray_ScalarAsCtype(object, &x->element);
}

static void describe_number(value *x, PyObject *object) {
    x->is_weak = true;
    if (PyLong_CheckExact(object)) {
        int overflow = 0;
        x->integer = PyLong_AsLongLongAndOverflow(object, &overflow);
        x->dtype = overflow ? FC_NO_DTYPE : FC_INT64;
    } else if (PyFloat_CheckExact(object) || Py_IS_TYPE(object, &PyDoubleArrType_Type)) {
        x->is_weak = PyFloat_CheckExact(object);
        x->real = PyFloat_AsDouble(object);
        x->dtype = FC_FLOAT64;
    } else if (PyBool_Check(object)) {
        x->truth = object == Py_True;
        x->dtype = FC_BOOL;
    } else if (PyComplex_CheckExact(object)) {
        double parts[] = {PyComplex_RealAsDouble(object), PyComplex_ImagAsDouble(object)};
        memcpy(&x->element, parts, sizeof parts);
        x->dtype = FC_COMPLEX128;
    } else {
        x->is_weak = false;
        if (PyArray_IsScalar(object, Generic)) describe_scalar(x, object);
    }
    if (x->dtype) x->kind = VALUE_NUMBER;
}

value *value_of_object(pool *values, PyObject *object) {
    value *x = new_value(values, VALUE_OBJECT);
    if (!x) return NULL;
    x->object = Py_NewRef(object);
    x->is_mapped = (PyObject *)Py_TYPE(object) == host.memmap;
    if (PyArray_CheckExact(object) || x->is_mapped)
        describe_array(x, (PyArrayObject *)object);
    else if (!PyModule_CheckExact(object))
        describe_number(x, object);
    return x;
}

value *value_of_result(pool *values, PyObject *object) {
    value *x = object ? value_of_object(values, object) : NULL;
    Py_XDECREF(object);
    return x;
}

bool open_value(pool *values, value *x) {
    static const char *const slice_parts[] = {"start", "stop", "step"};
    if (x->kind != VALUE_OBJECT) return true;
    bool is_slice = PySlice_Check(x->object);
    if (!is_slice && !PyTuple_CheckExact(x->object)) return true;
    Py_ssize_t count = is_slice ? 3 : PyTuple_Size(x->object);
    if (count > MOST_ITEMS) return true;
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *item = is_slice ? PyObject_GetAttrString(x->object, slice_parts[i])
                                  : Py_NewRef(PyTuple_GetItem(x->object, i));
        x->items[i] = value_of_result(values, item);
        if (!x->items[i]) return false;
    }
    x->kind = is_slice ? VALUE_SLICE : VALUE_TUPLE;
    x->count = (uint8_t)count;
    return true;
}

bool read_integer(const value *x, ptrdiff_t *integer) {
    if (x->kind != VALUE_NUMBER) return false;
    switch (x->dtype) {
    case FC_INT64: *integer = x->integer; return true;
    case FC_INT32: *integer = x->small_integer; return true;
    default: return false;
    }
}

/* ---- Objects ---- */

static PyObject *new_number(value *x) {
    if (x->is_weak && x->dtype == FC_FLOAT64) return PyFloat_FromDouble(x->real);
    if (x->is_weak && x->dtype == FC_INT64) return PyLong_FromLongLong(x->integer);
    if (x->is_weak) return PyBool_FromLong(x->truth);
    PyArray_Descr *descr = dtype_to_numpy(x->dtype);
    PyObject *scalar = PyArray_Scalar(&x->element, descr, NULL);
    Py_DECREF(descr);
    return scalar;
}

static PyObject *new_view(const value *x) {
    PyObject *view =
        PyArray_NewFromDescr(&PyArray_Type, dtype_to_numpy(x->dtype), x->rank, x->lengths,
                             x->strides, x->data, x->is_writable ? NPY_ARRAY_WRITEABLE : 0, NULL);
    if (view && PyArray_SetBaseObject((PyArrayObject *)view, Py_NewRef(x->owner->object)) < 0)
        Py_CLEAR(view);
    return view;
}

static PyObject *new_sequence(const value *x) {
    PyObject *items[MOST_ITEMS] = {NULL};
    for (int i = 0; i < x->count; i++) {
        items[i] = object_of_value(x->items[i]);
        if (!items[i]) return NULL;
    }
    if (x->kind == VALUE_SLICE) return PySlice_New(items[0], items[1], items[2]);
    PyObject *tuple = PyTuple_New(x->count);
    for (int i = 0; tuple && i < x->count; i++) PyTuple_SetItem(tuple, i, Py_NewRef(items[i]));
    return tuple;
}

PyObject *object_of_value(value *x) {
    x = current(x);
    if (x->object) return x->object;
    if (x->kind == VALUE_NUMBER) return x->object = new_number(x);
    return x->object = x->kind == VALUE_MEMORY ? new_view(x) : new_sequence(x);
}
