/* SciPy's compressed arrays as the library's, and back. Neither way copies an element. */
#include "binding.h"

static const char capsule_name[] = "fusecast.array";

static void free_capsule(PyObject *capsule) {
    fc_array_release(PyCapsule_GetPointer(capsule, capsule_name));
    Py_XDECREF((PyObject *)PyCapsule_GetContext(capsule));
}

PyObject *capsule_of(fc_array *array, PyObject *owner) {
    PyObject *capsule = PyCapsule_New(array, capsule_name, free_capsule);
    if (capsule)
        PyCapsule_SetContext(capsule, Py_XNewRef(owner));
    else
        fc_array_release(array);
    return capsule;
}

const fc_array *array_in_capsule(PyObject *value) {
    return PyCapsule_IsValid(value, capsule_name) ? PyCapsule_GetPointer(value, capsule_name)
                                                  : NULL;
}

static ptrdiff_t count_starts(const fc_sparse *sparse) {
    if (sparse->format == FC_SPARSE_VECTOR) return 0;
    return sparse->shape.lengths[sparse->format == FC_SPARSE_CSC] + 1;
}

/* The library takes bare pointers, so it cannot check this itself. */
static bool holds(PyArrayObject *part, fc_dtype dtype, ptrdiff_t count) {
    return PyArray_NDIM(part) == 1 && PyArray_ISCARRAY_RO(part) && PyArray_DIM(part, 0) == count &&
           dtype_from_numpy(PyArray_DESCR(part)) == dtype;
}

PyObject *wrap_sparse(PyObject *module, PyObject *args) {
    LOCK_UNTIL_RETURN();
    (void)module;
    int by_columns = 0;
    PyObject *shape = NULL;
    PyArrayObject *values = NULL;
    PyArrayObject *indices = NULL;
    PyArrayObject *starts = NULL;
    ptrdiff_t lengths[FC_MAX_RANK];
    fc_sparse sparse = {.size = sizeof sparse};
    if (!PyArg_ParseTuple(args, "pO!O!O!O!", &by_columns, &PyTuple_Type, &shape, &PyArray_Type,
                          &values, &PyArray_Type, &indices, &PyArray_Type, &starts) ||
        !shape_from_tuple(shape, lengths, &sparse.shape))
        return NULL;
    if (sparse.shape.rank == 2) {
        sparse.format = by_columns ? FC_SPARSE_CSC : FC_SPARSE_CSR;
        sparse.starts = PyArray_DATA(starts);
    }
    sparse.dtype = dtype_from_numpy(PyArray_DESCR(values));
    sparse.index_dtype = dtype_from_numpy(PyArray_DESCR(indices));
    sparse.count = PyArray_Size((PyObject *)values);
    sparse.indices = PyArray_DATA(indices);
    sparse.values = PyArray_DATA(values);
    if (!holds(values, sparse.dtype, sparse.count) ||
        !holds(indices, sparse.index_dtype, sparse.count) ||
        (sparse.starts && !holds(starts, sparse.index_dtype, count_starts(&sparse))))
        return PyErr_Format(PyExc_ValueError,
                            "the data, indices and indptr of a sparse array of shape %R do not fit "
                            "together",
                            shape);
    fc_error error;
    fc_array *array = fc_sparse_wrap(NULL, &sparse, &error);
    return array ? capsule_of(array, args) : raise_error(&error);
}

static PyObject *array_over(PyObject *capsule, const void *data, fc_dtype dtype, fc_shape shape) {
    PyObject *array =
        PyArray_NewFromDescr(&PyArray_Type, dtype_to_numpy(dtype), shape.rank, shape.lengths, NULL,
                             (void *)data, data ? NPY_ARRAY_WRITEABLE : 0, NULL);
    if (array && data && PyArray_SetBaseObject((PyArrayObject *)array, Py_NewRef(capsule)) < 0)
        Py_CLEAR(array);
    return array;
}

static PyObject *parts_of(PyObject *capsule, const fc_sparse *sparse) {
    fc_shape entries = {1, &sparse->count};
    return Py_BuildValue(
        "NNNN", PyBool_FromLong(sparse->format == FC_SPARSE_CSC),
        array_over(capsule, sparse->values, sparse->dtype, entries),
        array_over(capsule, sparse->indices, sparse->index_dtype, entries),
        array_over(capsule, sparse->starts, sparse->index_dtype, FC_SHAPE(count_starts(sparse))));
}

/* Gives an ndarray, or the tuple (by_columns, data, indices, indptr). */
static PyObject *run_in_style(evaluation *self, const fc_expr *const *trees, size_t count) {
    (void)count;
    fc_error error;
    evaluation_enter_engine(self);
    fc_array *array = fc_materialize(trees[0], &error);
    if (!evaluation_leave_engine(self, array ? NULL : &error)) {
        fc_array_release(array);
        return NULL;
    }
    PyObject *capsule = capsule_of(array, NULL);
    if (!capsule) return NULL;
    const fc_sparse *sparse = fc_sparse_of(array);
    PyObject *result = sparse ? parts_of(capsule, sparse)
                              : array_over(capsule, fc_array_data(array), fc_array_dtype(array),
                                           fc_array_shape(array));
    Py_DECREF(capsule);
    return result;
}

PyObject *materialize_sparse(PyObject *module, PyObject *args) {
    LOCK_UNTIL_RETURN();
    (void)module;
    return act_on_trees(args, run_in_style);
}
