/* Globals, attributes and the items of containers, wherever finding them runs no code of the
 * user's: no property, no `__getattr__`, no `__getitem__`, no `__hash__`. */
#include "region.h"

static value *found(run *r, PyObject *owned) {
    return owned ? value_of_result(&r->values, owned) : decline(r, REASON_ERROR, NULL);
}

value *load_global(run *r, PyObject *name) {
    PyObject *names = PyEval_GetGlobals();
    PyObject *object = PyDict_CheckExact(names) ? dict_item(names, name) : NULL;
    if (!object && PyDict_CheckExact(names)) {
        names = PyEval_GetBuiltins();
        if (PyDict_CheckExact(names)) object = dict_item(names, name);
    }
    return PyDict_CheckExact(names) ? found(r, object) : decline(r, REASON_LOOKUP, NULL);
}

/* ---- Containers ---- */

bool is_plain_key(run *r, value *key) {
    if (!open_value(&r->values, key)) return false;
    if (key->kind == VALUE_OBJECT) return PyUnicode_CheckExact(key->object);
    for (int i = 0; key->kind == VALUE_TUPLE && i < key->count; i++) {
        const value *item = key->items[i];
        if (item->kind != VALUE_NUMBER && !(item->object && PyUnicode_CheckExact(item->object)))
            return false;
    }
    return key->kind == VALUE_NUMBER || key->kind == VALUE_TUPLE;
}

value *load_from_container(run *r, value *container, value *key) {
    ptrdiff_t position = 0;
    PyObject *object = container->object;
    if (container->kind == VALUE_TUPLE && read_integer(key, &position)) {
        if (position < 0) position += container->count;
        if (position < 0 || position >= container->count) return decline(r, REASON_ERROR, NULL);
        return current(container->items[position]);
    }
    bool is_object = container->kind == VALUE_OBJECT;
    bool is_sequence = is_object && (PyList_CheckExact(object) || PyTuple_CheckExact(object));
    if (is_sequence && read_integer(key, &position))
        return value_of_result(&r->values, PySequence_GetItem(object, position));
    if (!is_object || !PyDict_CheckExact(object) || !is_plain_key(r, key))
        return decline(r, REASON_LOOKUP, container);
    PyObject *name = object_of_value(key);
    return name ? found(r, dict_item(object, name)) : NULL;
}

/* ---- Attributes of objects ---- */

/* The namespaces of a class and its bases, as live views. Python's stable ABI has no quicker way to
 * see what a class holds without calling its descriptors. */
typedef struct class_entry {
    PyObject *mro, *namespaces;
} class_entry;

static PyObject *class_attribute(PyObject *class, const char *text, PyObject **name) {
    if (!*name) *name = PyUnicode_InternFromString(text);
    getattrofunc get = (getattrofunc)PyType_GetSlot(&PyType_Type, Py_tp_getattro);
    return *name ? get(class, *name) : NULL;
}

/* Borrowed. */
static PyObject *namespaces_of(PyObject *class) {
    static class_entry cache[31];
    static PyObject *mro_name, *dict_name;
    class_entry *cached = &cache[(uintptr_t) class % COUNT_OF(cache)];
    PyObject *mro = class_attribute(class, "__mro__", &mro_name);
    if (!mro || mro == cached->mro) {
        Py_XDECREF(mro);
        return mro ? cached->namespaces : NULL;
    }
    Py_ssize_t count = PyTuple_Size(mro) - 1; /* `object` has no attribute that code reads */
    PyObject *namespaces = count < 0 ? NULL : PyTuple_New(count);
    for (Py_ssize_t i = 0; namespaces && i < count; i++) {
        PyObject *names = class_attribute(PyTuple_GetItem(mro, i), "__dict__", &dict_name);
        if (!names || PyTuple_SetItem(namespaces, i, names) < 0) Py_CLEAR(namespaces);
    }
    class_entry evicted = namespaces ? *cached : (class_entry){mro, NULL};
    if (namespaces) *cached = (class_entry){mro, namespaces};
    Py_XDECREF(evicted.mro);
    Py_XDECREF(evicted.namespaces);
    return namespaces;
}

/* Whether the class has nothing of that name, or only data, a slot or a field of a named tuple. */
static bool has_no_accessor(PyObject *class, PyObject *name) {
    PyObject *namespaces = namespaces_of(class);
    if (!namespaces) return false;
    for (Py_ssize_t i = 0, count = PyTuple_Size(namespaces); i < count; i++) {
        PyObject *names = PyTuple_GetItem(namespaces, i);
        if (!PySequence_Contains(names, name)) continue;
        PyObject *held = PyObject_GetItem(names, name);
        if (!held) return false;
        PyTypeObject *type = Py_TYPE(held);
        bool is_data = !PyType_GetSlot(type, Py_tp_descr_get) || type == &PyMemberDescr_Type ||
                       (PyObject *)type == host.field_type;
        Py_DECREF(held);
        return is_data;
    }
    return true;
}

static value *attribute_of_object(run *r, const value *x, PyObject *name) {
    PyObject *object = x->object;
    if (PyModule_CheckExact(object)) {
        PyObject *held = dict_item(PyModule_GetDict(object), name);
        return held ? found(r, held) : decline(r, REASON_LOOKUP, x);
    }
    PyTypeObject *type = Py_TYPE(object);
    bool is_class = type == &PyType_Type;
    bool is_usual =
        is_class || PyType_GetSlot(type, Py_tp_getattro) == (void *)PyObject_GenericGetAttr;
    if (!is_usual || !has_no_accessor(is_class ? object : (PyObject *)type, name))
        return decline(r, REASON_LOOKUP, x);
    r->gain -= COST_DELEGATING;
    return value_of_result(&r->values, PyObject_GetAttr(object, name));
}

/* ---- Attributes of arrays ---- */

typedef enum array_attribute {
    SHAPE,
    SIZE,
    NDIM,
    DTYPE,
    TRANSPOSE,
    REAL,
    IMAG,
    OUTER,
    ACCUMULATE,
    OTHER
} array_attribute;

int array_attribute_named(PyObject *name, bool is_called) {
    static const char *const names[] = {"shape", "size", "ndim",  "dtype",     "T",
                                        "real",  "imag", "outer", "accumulate"};
    int i = 0;
    while (i < OTHER && PyUnicode_CompareWithASCIIString(name, names[i]) != 0) i++;
    return i >= OUTER && !is_called ? OTHER : i;
}

static value *shape_as_tuple(run *r, const value *x) {
    value *shape = new_value(&r->values, VALUE_TUPLE);
    for (int axis = 0; shape && axis < x->rank; axis++) {
        shape->items[shape->count++] = new_integer(r, x->lengths[axis]);
        if (!shape->items[axis]) return NULL;
    }
    return shape;
}

static value *part_of(run *r, value *x, bool is_imaginary) {
    if (!is_complex_dtype(x->dtype)) return is_imaginary ? decline(r, REASON_ARGUMENTS, x) : x;
    value *part = new_view_of(r, x);
    if (!part) return NULL;
    part->dtype = x->dtype == FC_COMPLEX64 ? FC_FLOAT32 : FC_FLOAT64;
    if (is_imaginary) part->data += fc_dtype_size(part->dtype);
    return part;
}

static value *bind(run *r, const known_function *method, value *receiver) {
    value *bound = new_value(&r->values, VALUE_METHOD);
    if (!bound) return NULL;
    bound->method = method;
    bound->operands[bound->count++] = receiver;
    return bound;
}

value *load_attribute(run *r, value *x, const step *s) {
    if (x->kind == VALUE_SELECTION && !settle_selection(r, x)) return NULL;
    if (!is_array_value(x)) {
        bool may_be_ufunc = s->number == OUTER || s->number == ACCUMULATE;
        const known_function *method =
            may_be_ufunc ? ufunc_method(x->object, s->number == OUTER) : NULL;
        if (method) return bind(r, method, x);
        return x->kind == VALUE_OBJECT || (x->kind == VALUE_TUPLE && x->object)
                   ? attribute_of_object(r, x, s->object)
                   : decline(r, REASON_CALL, x);
    }
    switch (s->number) {
    case SHAPE: return shape_as_tuple(r, x);
    case SIZE: return new_integer(r, x->elements);
    case NDIM: return new_integer(r, x->rank);
    case DTYPE: return value_of_result(&r->values, (PyObject *)dtype_to_numpy(x->dtype));
    case TRANSPOSE: return transposed(r, x);
    case REAL:
    case IMAG: return part_of(r, x, s->number == IMAG);
    default: return s->known ? bind(r, s->known, x) : decline(r, REASON_CALL, x);
    }
}
