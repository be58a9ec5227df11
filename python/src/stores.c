/* Python's arrays in files as the library's stores. fusecast/_stores.py has the Python side.
 *
 * The library calls these without the GIL, and also after one has raised, to end its loans. So the
 * first exception is set aside meanwhile. One that is raised on a thread of the pool would be lost
 * with that thread's state, so a concurrent store keeps its own. */
#include "binding.h"

typedef struct callback {
    PyGILState_STATE gil;
    evaluation *paused;
    PyObject *type, *value, *traceback;
} callback;

static callback enter_python(void) {
    callback self = {PyGILState_Ensure(), .paused = evaluation_pause()};
    PyErr_Fetch(&self.type, &self.value, &self.traceback);
    return self;
}

static fc_status leave_python(callback *self) {
    fc_status status = PyErr_Occurred() ? FC_ERROR_USER : FC_OK;
    if (self->type) PyErr_Restore(self->type, self->value, self->traceback);
    evaluation_resume(self->paused);
    PyGILState_Release(self->gil);
    return status;
}

/* A tuple of ranges. */
static PyObject *ranges_of(fc_box box) {
    PyObject *ranges = PyTuple_New(box.shape.rank);
    for (int axis = 0; ranges && axis < box.shape.rank; axis++) {
        ptrdiff_t first = box.first[axis];
        ptrdiff_t step = box.steps[axis];
        ptrdiff_t stop = first + ((box.shape.lengths[axis] - 1) * step) + 1;
        PyObject *range =
            PyObject_CallFunction((PyObject *)&PyRange_Type, "nnn", first, stop, step);
        if (!range || PyTuple_SetItem(ranges, axis, range) < 0) Py_CLEAR(ranges);
    }
    return ranges;
}

static bool is_as_asked(PyObject *array, const fc_view *wanted) {
    if (!PyArray_Check(array)) return false;
    fc_view given = view_of_array((PyArrayObject *)array);
    return given.dtype == wanted->dtype && given.shape.rank == wanted->shape.rank &&
           PyArray_CompareLists(given.shape.lengths, wanted->shape.lengths, given.shape.rank);
}

/* The libraries give and take whole ndarrays, so each box is lent as one. */
static fc_status lend(void *store, fc_box box, bool to_write, fc_view *view, ptrdiff_t *strides,
                      void **loan, fc_error *error) {
    (void)error;
    callback call = enter_python();
    PyObject *array =
        to_write ? PyArray_Empty(box.shape.rank, box.shape.lengths, dtype_to_numpy(view->dtype), 0)
                 : PyObject_CallMethod(store, "read", "(N)", ranges_of(box));
    if (array && !is_as_asked(array, view)) {
        PyErr_SetString(PyExc_ValueError, "an array in a file has changed its shape or its dtype");
        Py_CLEAR(array);
    }
    if (array) {
        fc_view own = view_of_array((PyArrayObject *)array);
        view->data = own.data;
        view->flags = own.flags;
        for (int axis = 0; axis < own.shape.rank; axis++) strides[axis] = own.strides[axis];
    }
    *loan = array;
    return leave_python(&call);
}

static fc_status take_back(void *store, fc_box box, bool written, void *loan, fc_error *error) {
    (void)error;
    callback call = enter_python();
    if (written) Py_XDECREF(PyObject_CallMethod(store, "write", "NO", ranges_of(box), loan));
    Py_DECREF((PyObject *)loan);
    return leave_python(&call);
}

static void release(void *store) {
    callback call = enter_python();
    Py_DECREF((PyObject *)store);
    leave_python(&call);
}

PyObject *wrap_store(PyObject *module, PyObject *args) {
    LOCK_UNTIL_RETURN();
    (void)module;
    PyObject *shares = NULL;
    PyObject *owner = NULL;
    PyObject *shape = NULL;
    PyObject *dtype = NULL;
    PyObject *chunks = NULL;
    int is_read_only = 0;
    int is_concurrent = 0;

    ptrdiff_t lengths[FC_MAX_RANK];
    ptrdiff_t chunk_lengths[FC_MAX_RANK] = {0};
    fc_shape chunk;
    fc_store store = {sizeof store, .lend = lend, .take_back = take_back, .release = release};
    if (!PyArg_ParseTuple(args, "OO!OO!ppO", &owner, &PyTuple_Type, &shape, &dtype, &PyTuple_Type,
                          &chunks, &is_read_only, &is_concurrent, &shares) ||
        !shape_from_tuple(shape, lengths, &store.shape) || !read_dtype(dtype, &store.dtype) ||
        !shape_from_tuple(chunks, chunk_lengths, &chunk))
        return NULL;
    store.flags = is_read_only ? FC_READ_ONLY : 0;
    store.chunks = chunk.rank ? chunk_lengths : NULL;
    store.shares = shares == Py_None ? NULL : shares;
    store.concurrent = is_concurrent;
    store.data = owner;
    fc_error error;
    fc_array *array = fc_array_store(NULL, &store, &error);
    if (!array) return raise_error(&error);
    Py_INCREF(owner);
    return capsule_of(array, NULL);
}

PyObject *owner_of_store(const fc_array *array) {
    const fc_store *store = fc_store_of(array);
    return store && store->lend == lend ? store->data : NULL;
}

bool report_progress(PyObject *progress, uint64_t done, uint64_t total) {
    callback call = enter_python();
    if (!call.type)
        Py_XDECREF(PyObject_CallFunction(progress, "KK", (unsigned long long)done,
                                         (unsigned long long)total));
    return leave_python(&call) == FC_OK && !call.type;
}

/* The roots are the trees, and then for each a destination or None. */
PyObject *materialize_stores(PyObject *module, PyObject *args) {
    LOCK_UNTIL_RETURN();
    (void)module;
    PyObject *steps = NULL;
    PyObject *roots = NULL;
    PyObject *keywords = NULL;
    PyObject *progress = NULL;
    Py_ssize_t budget = 0;
    evaluation self;
    if (!PyArg_ParseTuple(args, "O!O!O!nO", &PyTuple_Type, &steps, &PyTuple_Type, &roots,
                          &PyDict_Type, &keywords, &budget, &progress) ||
        !options_from_dict(keywords, &self.options))
        return NULL;
    self.options.store_budget = (size_t)budget;
    self.options.progress = progress == Py_None ? NULL : progress;
    if (!evaluation_begin(&self)) return NULL;
    size_t count = (size_t)PyTuple_Size(roots) / 2;
    const fc_expr **trees = build_steps(&self, steps, roots);
    PyObject *results = trees ? run_trees_into(&self, trees, trees + count, count) : NULL;
    evaluation_end(&self);
    return results;
}
