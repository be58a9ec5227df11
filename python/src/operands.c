/* NumPy's arrays and scalars, and Python's numbers, as leaves. */
#include "binding.h"

static const int numpy_types[] = {[FC_BOOL] = NPY_BOOL,           [FC_INT8] = NPY_INT8,
                                  [FC_UINT8] = NPY_UINT8,         [FC_INT16] = NPY_INT16,
                                  [FC_UINT16] = NPY_UINT16,       [FC_INT32] = NPY_INT32,
                                  [FC_UINT32] = NPY_UINT32,       [FC_INT64] = NPY_INT64,
                                  [FC_UINT64] = NPY_UINT64,       [FC_FLOAT16] = NPY_FLOAT16,
                                  [FC_FLOAT32] = NPY_FLOAT32,     [FC_FLOAT64] = NPY_FLOAT64,
                                  [FC_COMPLEX64] = NPY_COMPLEX64, [FC_COMPLEX128] = NPY_COMPLEX128};

fc_dtype dtype_from_numpy(const PyArray_Descr *descr) {
    switch (descr->type_num) {
    case NPY_BOOL: return FC_BOOL;
    case NPY_BYTE: return FC_INT8;
    case NPY_UBYTE: return FC_UINT8;
    case NPY_SHORT: return FC_INT16;
    case NPY_USHORT: return FC_UINT16;
    case NPY_INT: return FC_INT32;
    case NPY_UINT: return FC_UINT32;
    case NPY_LONG: return sizeof(long) == sizeof(int64_t) ? FC_INT64 : FC_INT32;
    case NPY_ULONG: return sizeof(long) == sizeof(int64_t) ? FC_UINT64 : FC_UINT32;
    case NPY_LONGLONG: return FC_INT64;
    case NPY_ULONGLONG: return FC_UINT64;
    case NPY_HALF: return FC_FLOAT16;
    case NPY_FLOAT: return FC_FLOAT32;
    case NPY_DOUBLE: return FC_FLOAT64;
    case NPY_CFLOAT: return FC_COMPLEX64;
    case NPY_CDOUBLE: return FC_COMPLEX128;
    default: return FC_NO_DTYPE;
    }
}

PyArray_Descr *dtype_to_numpy(fc_dtype dtype) { return PyArray_DescrFromType(numpy_types[dtype]); }

fc_view view_of_array(PyArrayObject *array) {
    unsigned flags = (PyArray_ISWRITEABLE(array) ? 0U : FC_READ_ONLY) |
                     (PyArray_ISBYTESWAPPED(array) ? FC_BYTE_SWAPPED : 0U);
    return (fc_view){PyArray_DATA(array), dtype_from_numpy(PyArray_DESCR(array)), flags,
                     (fc_shape){PyArray_NDIM(array), PyArray_DIMS(array)}, PyArray_STRIDES(array)};
}

fc_dtype dtype_of_scalar(PyObject *value) {
    if (!PyArray_IsScalar(value, Generic)) return FC_NO_DTYPE;
    PyArray_Descr *descr = PyArray_DescrFromScalar(value);
    if (!descr) {
        PyErr_Clear();
        return FC_NO_DTYPE;
    }
    fc_dtype dtype = dtype_from_numpy(descr);
    Py_DECREF(descr);
    return dtype;
}

bool is_plain(PyObject *value) {
    if (PyArray_CheckExact(value))
        return dtype_from_numpy(PyArray_DESCR((PyArrayObject *)value)) != FC_NO_DTYPE;
    return PyFloat_CheckExact(value) || PyLong_CheckExact(value) || PyBool_Check(value) ||
           PyComplex_CheckExact(value) || dtype_of_scalar(value) != FC_NO_DTYPE ||
           array_in_capsule(value);
}

/* Arithmetic on weak numbers is exact, so an integer beyond 64 bits is put together from its
 * digits. The library refuses one that grows too large, which ends the loop. */
static const fc_expr *long_integer_leaf(fc_graph *graph, PyObject *value, int sign) {
    PyObject *hex = PyNumber_ToBase(value, 16);
    const char *text = hex ? PyUnicode_AsUTF8AndSize(hex, NULL) : NULL;
    const fc_expr *number = NULL;
    if (text) {
        number = fc_int(graph, 0);
        for (const char *c = strchr(text, 'x') + 1; *c && !fc_expr_status(number, NULL); c++) {
            int64_t digit = *c <= '9' ? *c - '0' : *c - 'a' + 10;
            number = fc_add(fc_multiply(number, fc_int(graph, 16)), fc_int(graph, sign * digit));
        }
    }
    Py_XDECREF(hex);
    return number;
}

static const fc_expr *integer_leaf(fc_graph *graph, PyObject *value) {
    int sign = 0;
    long long small = PyLong_AsLongLongAndOverflow(value, &sign);
    return sign ? long_integer_leaf(graph, value, sign) : fc_int(graph, small);
}

static const fc_expr *array_leaf(evaluation *self, PyArrayObject *array) {
    fc_view view = view_of_array(array);
    if (view.dtype == FC_NO_DTYPE) {
        PyErr_Format(PyExc_TypeError, "arrays of dtype %S are not supported", PyArray_DESCR(array));
        return NULL;
    }
    ptrdiff_t elements = 1;
    for (int axis = 0; axis < view.shape.rank; axis++) elements *= view.shape.lengths[axis];
    if (elements > self->largest) self->largest = elements;
    if (!PyArray_IS_F_CONTIGUOUS(array)) self->fortran_operands = false;
    return fc_wrap_view(self->graph, &view);
}

const fc_expr *leaf_of(evaluation *self, PyObject *value) {
    fc_graph *graph = self->graph;
    if (PyArray_Check(value)) return array_leaf(self, (PyArrayObject *)value);
    if (PyFloat_CheckExact(value)) return fc_num(graph, PyFloat_AsDouble(value));
    if (PyLong_CheckExact(value)) return integer_leaf(graph, value);
    if (PyBool_Check(value)) return fc_weak(graph, FC_BOOL, &(bool){value == Py_True});
    if (PyComplex_CheckExact(value)) {
        double parts[] = {PyComplex_RealAsDouble(value), PyComplex_ImagAsDouble(value)};
        return fc_weak(graph, FC_COMPLEX128, parts);
    }
    const fc_array *array = array_in_capsule(value);
    if (array) {
        ptrdiff_t elements = fc_shape_size(fc_array_shape(array));
        if (elements > self->largest) self->largest = elements;
        self->fortran_operands = false;
        self->has_stores |= fc_store_of(array) != NULL;
        return fc_operand(graph, array);
    }
    fc_dtype dtype = dtype_of_scalar(value);
    if (dtype == FC_NO_DTYPE) {
        PyErr_Format(PyExc_TypeError, "expected an array or a number, not %R", Py_TYPE(value));
        return NULL;
    }
    npy_cdouble element;
    PyArray_ScalarAsCtype(value, &element);
    return fc_scalar(graph, dtype, &element);
}
