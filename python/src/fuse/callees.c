/* Following calls into helpers. Rewritten code calls `site[function]` in place of `function`, and
 * gets a twin: a function like it but for its code, which is rewritten too. */
#include "region.h"

enum { IDLE_CALLS_BEFORE_RESTING = 16, REST = 250 };

typedef struct site {
    PyObject_HEAD PyObject *arguments; /* for `host.follow`: the caller's package, and `strict` */
    PyObject *code;                    /* of the function last called here */
    PyObject *rewritten;               /* the same code rewritten, or None */
    PyObject *twin;                    /* kept only if that keeps nothing else alive */
    uint64_t runs_seen;
    int idle_calls, rest;
    bool is_strict;
} site;

/* What a twin shares with its function, in the order that the class takes them. */
enum { CODE, GLOBALS, NAME, DEFAULTS, CLOSURE, KEYWORD_DEFAULTS, QUALIFIED_NAME, PART_COUNT };
static PyObject *part_names[PART_COUNT];
static PyObject *function_name, *receiver_name;

static PyObject *new_twin(PyObject *code, PyObject *const *parts) {
    PyObject *twin =
        PyObject_CallFunctionObjArgs(host.function_type, code, parts[GLOBALS], parts[NAME],
                                     parts[DEFAULTS], parts[CLOSURE], NULL);
    for (int i = KEYWORD_DEFAULTS; twin && i < PART_COUNT; i++)
        if (PyObject_SetAttr(twin, part_names[i], parts[i]) < 0) Py_CLEAR(twin);
    return twin;
}

/* Code is not seen by the garbage collector, so a site must not hold what could be garbage. */
static bool may_keep(PyObject *const *parts) {
    if (parts[CLOSURE] != Py_None) return false;
    PyObject *name = dict_item(parts[GLOBALS], part_names[NAME]);
    PyObject *module =
        name && PyUnicode_CheckExact(name) ? dict_item(PyImport_GetModuleDict(), name) : NULL;
    bool may = module && PyModule_Check(module) && PyModule_GetDict(module) == parts[GLOBALS];
    Py_XDECREF(name);
    Py_XDECREF(module);
    return may;
}

static bool is_twin_current(const site *self, PyObject *function) {
    static const int changeable[] = {GLOBALS, DEFAULTS, KEYWORD_DEFAULTS};
    bool same = self->twin != NULL;
    for (size_t i = 0; same && i < COUNT_OF(changeable); i++) {
        PyObject *own = PyObject_GetAttr(function, part_names[changeable[i]]);
        PyObject *kept = PyObject_GetAttr(self->twin, part_names[changeable[i]]);
        same = own && own == kept;
        Py_XDECREF(own);
        Py_XDECREF(kept);
    }
    return same;
}

static PyObject *make_twin(site *self, PyObject *function, PyObject *code) {
    PyObject *parts[PART_COUNT] = {NULL};
    bool ready = true;
    for (int i = GLOBALS; ready && i < PART_COUNT; i++) {
        parts[i] = PyObject_GetAttr(function, part_names[i]);
        ready = parts[i] != NULL;
    }
    PyObject *twin = ready ? new_twin(code, parts) : NULL;
    if (twin && code == self->rewritten && may_keep(parts))
        replace_object(&self->twin, Py_NewRef(twin));
    for (int i = GLOBALS; i < PART_COUNT; i++) Py_XDECREF(parts[i]);
    return twin;
}

static PyObject *twin_of(site *self, PyObject *function) {
    PyObject *code = PyObject_GetAttr(function, part_names[CODE]);
    if (!code) return NULL;
    bool is_new = code != self->code;
    PyObject *rewritten =
        is_new ? PyObject_CallFunctionObjArgs(host.follow, function, self->arguments, NULL)
               : Py_NewRef(self->rewritten);
    if (is_new && rewritten) {
        Py_CLEAR(self->twin);
        replace_object(&self->rewritten, Py_NewRef(rewritten));
        replace_object(&self->code, Py_NewRef(code));
    }
    PyObject *twin = !rewritten                        ? NULL
                     : rewritten == Py_None            ? Py_NewRef(function)
                     : is_twin_current(self, function) ? Py_NewRef(self->twin)
                                                       : make_twin(self, function, rewritten);
    Py_XDECREF(rewritten);
    Py_DECREF(code);
    return twin;
}

static PyObject *twin_of_method(site *self, PyObject *method) {
    PyObject *function = PyObject_GetAttr(method, function_name);
    if (!function) return NULL;
    bool is_plain_function = (PyObject *)Py_TYPE(function) == host.function_type;
    PyObject *twin = is_plain_function ? twin_of(self, function) : Py_NewRef(function);
    PyObject *bound = twin == function ? Py_NewRef(method) : NULL;
    PyObject *receiver = twin && !bound ? PyObject_GetAttr(method, receiver_name) : NULL;
    if (receiver) bound = PyObject_CallFunctionObjArgs(host.method_type, twin, receiver, NULL);
    Py_XDECREF(receiver);
    Py_XDECREF(twin);
    Py_DECREF(function);
    return bound;
}

/* Between calls that do no work on arrays, finding the twin would be most of the time. */
static bool is_resting(site *self) {
    if (self->rest) {
        self->rest--;
        return true;
    }
    if (self->runs_seen != array_runs) self->idle_calls = 0;
    self->runs_seen = array_runs;
    if (self->idle_calls < IDLE_CALLS_BEFORE_RESTING)
        self->idle_calls++;
    else
        self->rest = REST;
    return false;
}

static PyObject *site_follow(site *self, PyObject *callee) {
    LOCK_UNTIL_RETURN();
    bool must_see_all = self->is_strict || host.has_styles;
    if (!must_see_all && is_resting(self)) return Py_NewRef(callee);
    if (must_see_all && is_known_function(callee))
        return PyObject_CallFunctionObjArgs(host.watch, callee,
                                            self->is_strict ? Py_True : Py_False, NULL);
    if ((PyObject *)Py_TYPE(callee) == host.function_type) return twin_of(self, callee);
    if ((PyObject *)Py_TYPE(callee) == host.method_type) return twin_of_method(self, callee);
    return Py_NewRef(callee);
}

bool is_helper(PyObject *callee, PyObject *code) {
    if (!callee || (PyObject *)Py_TYPE(callee) != host.function_type) return false;
    PyObject *own_code = PyObject_GetAttr(callee, part_names[CODE]);
    PyObject *globals = own_code == code ? PyObject_GetAttr(callee, part_names[GLOBALS]) : NULL;
    bool is_same = globals && globals == PyEval_GetGlobals();
    Py_XDECREF(own_code);
    Py_XDECREF(globals);
    return is_same;
}

static PyObject *site_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    (void)keywords;
    PyObject *package = NULL;
    int strict = 0;
    if (!PyArg_ParseTuple(args, "Op", &package, &strict)) return NULL;
    site *self = (site *)PyType_GenericAlloc(type, 0);
    if (!self) return NULL;
    self->arguments = Py_NewRef(args);
    self->is_strict = strict;
    return (PyObject *)self;
}

static void site_free(site *self) {
    Py_DECREF(self->arguments);
    Py_XDECREF(self->code);
    Py_XDECREF(self->rewritten);
    Py_XDECREF(self->twin);
    free_instance((PyObject *)self);
}

static PyObject *site_followed(site *self, PyObject *unused) {
    LOCK_UNTIL_RETURN();
    (void)unused;
    return Py_NewRef(self->rewritten ? self->rewritten : Py_None);
}

static PyObject *site_reduce(site *self, PyObject *unused) {
    (void)unused;
    return Py_BuildValue("OO", Py_TYPE((PyObject *)self), self->arguments);
}

bool init_callees(PyObject *module) {
    static const char *const texts[PART_COUNT] = {"__code__",     "__globals__", "__name__",
                                                  "__defaults__", "__closure__", "__kwdefaults__",
                                                  "__qualname__"};
    static PyMethodDef methods[] = {{"followed", (PyCFunction)site_followed, METH_NOARGS, NULL},
                                    {"__reduce__", (PyCFunction)site_reduce, METH_NOARGS, NULL},
                                    {0}};
    static PyType_Slot slots[] = {{Py_tp_new, (void *)site_new},
                                  {Py_tp_dealloc, (void *)site_free},
                                  {Py_mp_subscript, (void *)site_follow},
                                  {Py_tp_methods, methods},
                                  {0}};
    static PyType_Spec spec = {"fusecast._core.CallSite", sizeof(site), 0,
                               Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE, slots};
    for (int i = 0; i < PART_COUNT; i++) part_names[i] = PyUnicode_InternFromString(texts[i]);
    function_name = PyUnicode_InternFromString("__func__");
    receiver_name = PyUnicode_InternFromString("__self__");
    PyTypeObject *type = PyErr_Occurred() ? NULL : (PyTypeObject *)PyType_FromSpec(&spec);
    return type && PyModule_AddType(module, type) == 0;
}
