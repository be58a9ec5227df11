/* The life of one call: its context and graph, the GIL, and Ctrl-C. */
#include "binding.h"

#include <time.h>

/* Below this, taking the GIL back from a busy thread costs far more than the work. */
enum { ELEMENTS_WORTH_RELEASING = 2048 };
/* Each look at the signals takes the GIL, and may wait 5 ms for it. */
static const double seconds_between_signal_checks = 0.05;

static PyObject *shared_context;
static int thread_limit; /* 0 for the library's default */
static unsigned long main_thread;
static _Thread_local evaluation *running;
static _Thread_local double last_signal_check;

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + ((double)now.tv_nsec * 1e-9);
}

/* Small operands can broadcast to long work, so this also releases a GIL that is still held.
 * Only the main thread handles signals, and no other may take the GIL here: once Python is exiting
 * that ends the thread, while workers still use its stack. */
static bool keep_going(void *data, uint64_t done, uint64_t total) {
    (void)data;
    evaluation *self = running;
    if (!self) return true;
    if (self->options.progress && !report_progress(self->options.progress, done, total))
        return false;
    if (PyThread_get_thread_ident() != main_thread) {
        if (!self->released) self->released = PyEval_SaveThread();
        return true;
    }
    double now = seconds_now();
    if (now - last_signal_check < seconds_between_signal_checks) return true;
    last_signal_check = now;
    if (self->released) PyEval_RestoreThread(self->released);
    self->warnings |= fc_take_warnings(); /* a handler may evaluate too */
    bool interrupted = PyErr_Occurred() || PyErr_CheckSignals() < 0;
    self->released = PyEval_SaveThread();
    return !interrupted;
}

static void free_context(PyObject *capsule) {
    fc_context_free(PyCapsule_GetPointer(capsule, NULL));
}

static PyObject *new_context(int threads, const options *caps) {
    fc_context *context = fc_context_new(NULL);
    if (!context) return PyErr_NoMemory();
    fc_context_set_threads(context, threads);
    if (caps) {
        fc_context_set_memory_cap(context, caps->memory_cap);
        fc_context_set_element_cap(context, caps->element_cap);
        fc_context_set_work_cap(context, caps->work_cap);
        fc_context_set_store_budget(context, caps->store_budget);
    }
    fc_context_set_progress(context, keep_going, NULL);
    PyObject *capsule = PyCapsule_New(context, NULL, free_context);
    if (!capsule) fc_context_free(context);
    return capsule;
}

PyObject *set_main_thread(PyObject *module, PyObject *identity) {
    (void)module;
    main_thread = PyLong_AsUnsignedLong(identity);
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

bool init_evaluations(void) {
    shared_context = new_context(0, NULL);
    return shared_context != NULL;
}

bool evaluation_begin(evaluation *self) {
    const options *chosen = &self->options;
    self->context =
        has_own_caps(chosen) ? new_context(thread_limit, chosen) : Py_NewRef(shared_context);
    if (!self->context) return false;
    self->largest = 0;
    self->fortran_operands = true;
    self->has_stores = false;
    self->released = NULL;
    self->graph = fc_graph_new_with(
        &(fc_graph_options){sizeof(fc_graph_options), PyCapsule_GetPointer(self->context, NULL),
                            chosen->rules, self->buffer, sizeof self->buffer});
    if (self->graph) return true;
    Py_DECREF(self->context);
    PyErr_NoMemory();
    return false;
}

void evaluation_end(evaluation *self) {
    fc_graph_free(self->graph);
    Py_DECREF(self->context);
}

void *evaluation_allocate(evaluation *self, size_t count, size_t item_size) {
    void *items = fc_graph_allocate(self->graph, (count ? count : 1) * item_size);
    return items ? items : PyErr_NoMemory();
}

void evaluation_enter_engine(evaluation *self) {
    fc_take_warnings(); /* of something that was only built or explained */
    self->outer = running;
    self->warnings = 0;
    running = self;
    if (self->largest >= ELEMENTS_WORTH_RELEASING || self->has_stores)
        self->released = PyEval_SaveThread();
}

/* In NumPy's words, which users' filters may match. */
static bool warn_of_complex_cast(void) {
    PyObject *exceptions = PyImport_ImportModule("numpy.exceptions");
    PyObject *category = exceptions ? PyObject_GetAttrString(exceptions, "ComplexWarning") : NULL;
    bool ok = category &&
              PyErr_WarnEx(category, "Casting complex values to real discards the imaginary part",
                           1) == 0;
    Py_XDECREF(category);
    Py_XDECREF(exceptions);
    return ok;
}

/* In NumPy's words, which programs filter by. */
static bool warn_of_few_numbers(unsigned warnings) {
    static const char *const messages[] = {
        "Mean of empty slice", "Degrees of freedom <= 0 for slice.", "All-NaN slice encountered"};
    static const unsigned flags[] = {FC_WARNING_EMPTY_MEAN, FC_WARNING_NO_FREEDOM,
                                     FC_WARNING_ALL_NAN};
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (warnings & flags[i] && PyErr_WarnEx(PyExc_RuntimeWarning, messages[i], 1) < 0)
            return false;
    return true;
}

evaluation *evaluation_pause(void) {
    evaluation *self = running;
    if (self) self->warnings |= fc_take_warnings();
    running = NULL;
    return self;
}

void evaluation_resume(evaluation *self) { running = self; }

static bool give_warnings(unsigned warnings) {
    if (!warn_of_few_numbers(warnings)) return false;
    return (!(warnings & FC_WARNING_COMPLEX_CAST) || warn_of_complex_cast()) &&
           (!(warnings & FC_WARNING_ZERO_DIVISION) ||
            PyUFunc_GiveFloatingpointErrors("integer division", NPY_FPE_DIVIDEBYZERO) == 0) &&
           (!(warnings & FC_WARNING_INVALID_CAST) ||
            PyUFunc_GiveFloatingpointErrors("cast", NPY_FPE_INVALID) == 0);
}

bool evaluation_leave_engine(evaluation *self, const fc_error *failure) {
    unsigned warnings = fc_take_warnings() | self->warnings;
    if (self->released) PyEval_RestoreThread(self->released);
    self->released = NULL;
    running = self->outer;
    return failure ? raise_error(failure) != NULL : give_warnings(warnings);
}

PyObject *get_num_threads(PyObject *module, PyObject *unused) {
    LOCK_UNTIL_RETURN();
    (void)module, (void)unused;
    return PyLong_FromLong(fc_context_threads(PyCapsule_GetPointer(shared_context, NULL)));
}

PyObject *set_num_threads(PyObject *module, PyObject *count) {
    LOCK_UNTIL_RETURN();
    int threads = 0;
    if (count != Py_None) {
        if (!PyArg_Parse(count, "i", &threads)) return NULL;
        if (threads < 1)
            return PyErr_Format(PyExc_ValueError, "the number of threads must be 1 or more, not %d",
                                threads);
    }
    PyObject *context = new_context(threads, NULL);
    if (!context) return NULL;
    PyObject *previous = get_num_threads(module, NULL);
    Py_DECREF(shared_context);
    shared_context = context;
    thread_limit = threads;
    return previous;
}
