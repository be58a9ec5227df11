/* The classes Region and Entry, whose instances are constants of a rewritten function. */
#include "region.h"

static PyTypeObject *region_type;

/* ---- Region(steps, statements, variable_count, strict) ---- */

/* Constants are shared by all runs, so they are opened now and never change. */
static bool open_constant(pool *constants, value *x) {
    x->is_literal = x->is_named = true;
    if (!open_value(constants, x)) return false;
    for (int i = 0; i < x->count; i++)
        if (!open_constant(constants, x->items[i])) return false;
    return true;
}

/* A step is (kind, number or name of a function, object). */
static bool read_step(region *self, PyObject *tuple, step *s) {
    int kind = 0;
    PyObject *detail = NULL;
    if (!PyArg_ParseTuple(tuple, "iOO", &kind, &detail, &s->object)) return false;
    s->kind = (step_kind)kind;
    if (PyUnicode_Check(detail)) {
        const char *name = PyUnicode_AsUTF8AndSize(detail, NULL);
        s->number = name ? fc_op_named(name) : FC_NO_OP;
    } else {
        s->number = (int)PyLong_AsLong(detail);
    }
    if (s->kind == STEP_ATTRIBUTE) {
        bool is_called = s->number;
        s->number = array_attribute_named(s->object, is_called);
        s->known = is_called ? method_named(s->object) : NULL;
    } else if (s->kind == STEP_CONSTANT) {
        s->constant = value_of_object(&self->constants, s->object);
        if (!s->constant || !open_constant(&self->constants, s->constant)) return false;
    }
    return !PyErr_Occurred();
}

/* A statement is (the position after its last step, the live variables as bits). */
static bool read_statement(region *self, PyObject *tuple, const step *first, statement *s) {
    Py_ssize_t end = 0, size = 0;
    if (!PyArg_ParseTuple(tuple, "ny#", &end, &s->live, &size)) return false;
    s->first = first;
    s->end = self->steps + end;
    for (const step *at = first; at < s->end; at++) s->store_count += at->kind == STEP_STORE;
    return true;
}

void free_instance(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    PyObject_Free(self);
    Py_DECREF(type);
}

static void region_free(region *self) {
    for (int i = 0; i < self->statement_count; i++) Py_XDECREF(self->statements[i].culprit);
    free_pool(&self->constants);
    PyMem_Free(self->steps);
    PyMem_Free(self->statements);
    Py_XDECREF(self->arguments);
    free_instance((PyObject *)self);
}

static bool read_region(region *self, PyObject *steps, PyObject *statements) {
    Py_ssize_t step_count = PyTuple_Size(steps), count = PyTuple_Size(statements);
    self->steps = PyMem_Calloc((size_t)step_count, sizeof(step));
    self->statements = PyMem_Calloc((size_t)count, sizeof(statement));
    if (!self->steps || !self->statements) return PyErr_NoMemory();
    self->statement_count = (int)count;
    for (Py_ssize_t i = 0; i < step_count; i++)
        if (!read_step(self, PyTuple_GetItem(steps, i), &self->steps[i])) return false;
    for (Py_ssize_t i = 0; i < count; i++) {
        const step *first = i ? self->statements[i - 1].end : self->steps;
        if (!read_statement(self, PyTuple_GetItem(statements, i), first, &self->statements[i]))
            return false;
    }
    return true;
}

static PyObject *region_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    LOCK_UNTIL_RETURN();
    (void)keywords;
    PyObject *steps = NULL, *statements = NULL;
    int variable_count = 0, strict = 0;
    if (!PyArg_ParseTuple(args, "O!O!ip", &PyTuple_Type, &steps, &PyTuple_Type, &statements,
                          &variable_count, &strict))
        return NULL;
    region *self = (region *)PyType_GenericAlloc(type, 0);
    if (!self) return NULL;
    self->arguments = Py_NewRef(args);
    self->variable_count = variable_count;
    self->rules = strict ? FC_STRICT : 0;
    if (!read_region(self, steps, statements)) Py_CLEAR(self);
    return (PyObject *)self;
}

static PyObject *region_outcomes(region *self, PyObject *unused) {
    LOCK_UNTIL_RETURN();
    (void)unused;
    PyObject *outcomes = PyTuple_New(self->statement_count);
    for (int i = 0; outcomes && i < self->statement_count; i++) {
        const statement *s = &self->statements[i];
        PyObject *outcome =
            Py_BuildValue("nniO", (Py_ssize_t)s->times_fused, (Py_ssize_t)s->times_declined,
                          (int)s->why, s->culprit ? s->culprit : Py_None);
        if (!outcome || PyTuple_SetItem(outcomes, i, outcome) < 0) Py_CLEAR(outcomes);
    }
    return outcomes;
}

/* cloudpickle sends a function's code, constants and all, to other processes. */
static PyObject *region_reduce(region *self, PyObject *unused) {
    (void)unused;
    return Py_BuildValue("OO", Py_TYPE((PyObject *)self), self->arguments);
}

/* ---- Entry(region, first, stop, stacked, expendable, variables) ----
 *
 * The rewritten code is `if entry: link = entry[inputs]`. An entry that keeps costing more than it
 * saves *rests*: it is false for a while, which is the cheapest thing that Python can ask. */

enum { LOSSES_BEFORE_RESTING = 8, LONGEST_REST = 250 };

typedef struct entry {
    PyObject_HEAD PyObject *arguments;
    region *region;
    entrance from;
    ptrdiff_t debt;
    int losses, rest;
} entry;

static PyObject *entry_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    (void)keywords;
    entry *self = (entry *)PyType_GenericAlloc(type, 0);
    if (!self) return NULL;
    self->arguments = Py_NewRef(args);
    entrance *from = &self->from;
    Py_ssize_t count = 0;
    if (!PyArg_ParseTuple(args, "O!iiiIy#", region_type, &self->region, &from->first, &from->stop,
                          &from->stacked, &from->expendable, &from->variables, &count))
        Py_CLEAR(self);
    return (PyObject *)self;
}

static void entry_free(entry *self) {
    Py_DECREF(self->arguments);
    free_instance((PyObject *)self);
}

static int entry_is_awake(entry *self) {
    LOCK_UNTIL_RETURN();
    if (!self->rest) return 1;
    self->rest--;
    return host.has_styles;
}

static void start_resting(entry *self, ptrdiff_t loss) {
    if (host.has_styles) return;
    /* The next try then costs about a nanosecond for each pass. */
    self->rest = loss < LONGEST_REST ? (int)loss : LONGEST_REST;
    statement *first = &self->region->statements[self->from.first];
    if (first->is_odd || !first->times_fused) return;
    first->times_declined++;
    first->why = REASON_COST;
}

/* A balance, since a plan that is found now and then does not pay for those that are not. */
static void count_gain(entry *self, ptrdiff_t gain) {
    enum { DEEPEST_DEBT = 10000 };
    self->debt -= gain;
    if (self->debt > DEEPEST_DEBT) self->debt = DEEPEST_DEBT;
    if (self->debt <= 0) self->debt = self->losses = 0;
    if (gain >= 0) return;
    if (self->losses < LOSSES_BEFORE_RESTING)
        self->losses++;
    else
        start_resting(self, -gain);
}

static PyObject *run_in_python(entry *self, PyObject *inputs, handover over, ptrdiff_t *gain) {
    enum { GAIN_DEFERRING = 100000 };
    PyObject *answer = PyObject_CallFunctionObjArgs(
        host.run_styled, self->region->arguments, self->arguments, inputs, PyEval_GetGlobals(),
        PyEval_GetBuiltins(), over.needs_style ? Py_True : Py_False,
        over.may_defer ? Py_True : Py_False, NULL);
    if (!answer) return NULL;
    if (PyTuple_GetItem(answer, 1) == Py_True) {
        statement *first = &self->region->statements[self->from.first];
        first->times_declined--;
        first->times_fused++;
        *gain = GAIN_DEFERRING;
    }
    PyObject *link = Py_NewRef(PyTuple_GetItem(answer, 0));
    Py_DECREF(answer);
    return link;
}

static PyObject *entry_run(entry *self, PyObject *inputs) {
    LOCK_UNTIL_RETURN();
    ptrdiff_t gain = 0;
    handover over = {0};
    PyObject *link = run_region(self->region, &self->from, inputs, &gain, &over);
    if (link && (over.needs_style || over.may_defer)) {
        Py_DECREF(link);
        link = run_in_python(self, inputs, over, &gain);
    }
    count_gain(self, gain);
    return link;
}

static PyObject *entry_reduce(entry *self, PyObject *unused) {
    (void)unused;
    return Py_BuildValue("OO", Py_TYPE((PyObject *)self), self->arguments);
}

bool init_regions(PyObject *module) {
    static PyMethodDef region_methods[] = {
        {"outcomes", (PyCFunction)region_outcomes, METH_NOARGS, NULL},
        {"__reduce__", (PyCFunction)region_reduce, METH_NOARGS, NULL},
        {0}};
    static PyType_Slot region_slots[] = {{Py_tp_new, (void *)region_new},
                                         {Py_tp_dealloc, (void *)region_free},
                                         {Py_tp_methods, region_methods},
                                         {0}};
    static PyMethodDef entry_methods[] = {
        {"__reduce__", (PyCFunction)entry_reduce, METH_NOARGS, NULL}, {0}};
    static PyType_Slot entry_slots[] = {
        {Py_tp_new, (void *)entry_new},       {Py_tp_dealloc, (void *)entry_free},
        {Py_nb_bool, (void *)entry_is_awake}, {Py_mp_subscript, (void *)entry_run},
        {Py_tp_methods, entry_methods},       {0}};
    enum { FLAGS = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE };
    static PyType_Spec region_spec = {"fusecast._core.Region", sizeof(region), 0, FLAGS,
                                      region_slots};
    static PyType_Spec entry_spec = {"fusecast._core.Entry", sizeof(entry), 0, FLAGS, entry_slots};
    region_type = (PyTypeObject *)PyType_FromSpec(&region_spec);
    PyTypeObject *entry_type = (PyTypeObject *)PyType_FromSpec(&entry_spec);
    return region_type && entry_type && PyModule_AddType(module, region_type) == 0 &&
           PyModule_AddType(module, entry_type) == 0;
}
