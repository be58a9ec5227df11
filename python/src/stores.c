/* Python's arrays in files as the library's stores. fusecast/_stores.py has the Python side.
 *
 * The library calls these without the GIL, and also after one has raised, to end its loans. So the
 * first exception is set aside meanwhile. One that is raised on a thread of the pool would be lost
 * with that thread's state, so a concurrent store keeps its own. */
#include "binding.h"

#ifdef _WIN32
#define pthread_cleanup_push(function, argument) ((void)0)
#define pthread_cleanup_pop(execute) ((void)0)
#else
#include <pthread.h>
#include <unistd.h>

/* Once Python is exiting, it ends a daemon thread that asks for the GIL. Other threads still use
 * this one's stack, so it must stay. */
static void wait_for_exit(void *unused) {
    (void)unused;
    for (;;) pause();
}
#endif

/* What the library asks of a store. */
typedef struct request {
    PyObject *store;
    fc_box box;
    bool writes;
    fc_view *view;
    ptrdiff_t *strides;
    PyObject *loan;
} request;

static bool call_with_gil(void (*act)(void *data), void *data) {
    PyGILState_STATE gil = PyGILState_Ensure();
    evaluation *paused = evaluation_pause();
    PyObject *type = NULL;
    PyObject *value = NULL;
    PyObject *traceback = NULL;
    PyErr_Fetch(&type, &value, &traceback);
    act(data);
    bool has_raised = PyErr_Occurred();
    if (type) PyErr_Restore(type, value, traceback);
    evaluation_resume(paused);
    PyGILState_Release(gil);
    return !has_raised;
}

static fc_status in_python(void (*act)(void *data), void *data) {
    volatile bool is_ok = false;
    pthread_cleanup_push(wait_for_exit, NULL);
    is_ok = call_with_gil(act, data);
    pthread_cleanup_pop(0);
    return is_ok ? FC_OK : FC_ERROR_USER;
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
static void make_loan(void *data) {
    request *r = data;
    fc_shape shape = r->box.shape;
    r->loan = r->writes
                  ? PyArray_Empty(shape.rank, shape.lengths, dtype_to_numpy(r->view->dtype), 0)
                  : PyObject_CallMethod(r->store, "read", "(N)", ranges_of(r->box));
    if (r->loan && !is_as_asked(r->loan, r->view)) {
        PyErr_SetString(PyExc_ValueError, "an array in a file has changed its shape or its dtype");
        Py_CLEAR(r->loan);
    }
    if (!r->loan) return;
    fc_view own = view_of_array((PyArrayObject *)r->loan);
    r->view->data = own.data;
    r->view->flags = own.flags;
    for (int axis = 0; axis < shape.rank; axis++) r->strides[axis] = own.strides[axis];
}

/* NOLINTNEXTLINE(readability-non-const-parameter): make_loan writes the strides */
static fc_status lend(void *store, fc_box box, bool to_write, fc_view *view, ptrdiff_t *strides,
                      void **loan, fc_error *error) {
    (void)error;
    request r = {store, box, to_write, view, strides, NULL};
    fc_status status = in_python(make_loan, &r);
    *loan = r.loan;
    return status;
}

static void end_loan(void *data) {
    const request *r = data;
    if (r->writes)
        Py_XDECREF(PyObject_CallMethod(r->store, "write", "NO", ranges_of(r->box), r->loan));
    Py_DECREF(r->loan);
}

static fc_status take_back(void *store, fc_box box, bool written, void *loan, fc_error *error) {
    (void)error;
    return in_python(end_loan, &(request){store, box, written, .loan = loan});
}

/* Graphs and capsules go while the GIL is held. */
static void release(void *store) { Py_DECREF((PyObject *)store); }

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

typedef struct report {
    PyObject *progress;
    unsigned long long done, total;
} report;

static void make_report(void *data) {
    const report *r = data;
    Py_XDECREF(PyObject_CallFunction(r->progress, "KK", r->done, r->total));
}

bool report_progress(PyObject *progress, uint64_t done, uint64_t total) {
    return in_python(make_report, &(report){progress, done, total}) == FC_OK;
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
