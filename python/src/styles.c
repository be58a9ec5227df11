/* Python's styles as the library's, for as long as it takes to combine two of them. */
#include "binding.h"

typedef struct contest contest;

/* A style object that the contest has met. The `data` of a style that is not dense is an entry. */
typedef struct entry {
    fc_style_type type; /* used by the first entry of each class */
    fc_style style;
    PyObject *object;
    contest *owner;
    struct entry *next;
} entry;

struct contest {
    fc_graph *graph;
    PyObject *added_rule;
    PyObject *kept; /* a list of what the entries borrow */
    entry *entries;
};

static bool enter(contest *self, PyObject *object, fc_style *style);

/* Borrowed. None stands for the one style that the library makes itself, conflict. */
static PyObject *object_of(const contest *self, fc_style style) {
    for (const entry *e = self->entries; e; e = e->next)
        if (e->style.type == style.type && e->style.rank == style.rank &&
            e->style.data == style.data)
            return e->object;
    return Py_None;
}

static contest *contest_of(fc_style style) { return ((const entry *)style.data)->owner; }

/* Takes over the reference to `answer`. An exception stays set for `raise_error` to find. */
static fc_status take_answer(contest *self, PyObject *answer, fc_style *style) {
    if (!answer) return FC_ERROR_STYLE;
    fc_status status = FC_DECLINED;
    if (answer != Py_None) status = enter(self, answer, style) ? FC_OK : FC_ERROR_STYLE;
    Py_DECREF(answer);
    return status;
}

static fc_status ask_own_rule(fc_graph *graph, fc_style left, fc_style right, fc_style *winner,
                              fc_error *error) {
    (void)graph, (void)error;
    contest *self = contest_of(left);
    return take_answer(
        self, PyObject_CallMethod(object_of(self, left), "rule", "(O)", object_of(self, right)),
        winner);
}

static fc_status ask_added_rule(fc_graph *graph, fc_style left, fc_style right, fc_style *winner,
                                fc_error *error) {
    (void)graph, (void)error;
    contest *self = contest_of(left.type ? left : right);
    return take_answer(self,
                       PyObject_CallFunctionObjArgs(self->added_rule, object_of(self, left),
                                                    object_of(self, right), NULL),
                       winner);
}

static fc_style ask_at_rank(fc_style style, int rank) {
    contest *self = contest_of(style);
    PyObject *answer = PyObject_CallMethod(object_of(self, style), "at_rank", "i", rank);
    if (answer) enter(self, answer, &style);
    Py_XDECREF(answer);
    return style;
}

/* Objects of one class share a type, and those that differ in nothing but rank share their data. */
static bool find_kin(const contest *self, entry *fresh) {
    fresh->style.type = &fresh->type;
    fresh->style.data = fresh;
    for (const entry *e = self->entries; e; e = e->next) {
        if (Py_TYPE(e->object) != Py_TYPE(fresh->object)) continue;
        fresh->style.type = e->style.type;
        PyObject *same = PyObject_CallMethod(fresh->object, "_has_data_of", "(O)", e->object);
        if (!same) return false;
        if (same == Py_True) fresh->style.data = e->style.data;
        Py_DECREF(same);
    }
    return true;
}

/* Reads the tuple of `Style._for_engine`, in which the dense style has no name. */
static bool read_description(contest *self, entry *fresh) {
    PyObject *description = PyObject_CallMethod(fresh->object, "_for_engine", NULL);
    if (!description) {
        if (PyErr_ExceptionMatches(PyExc_AttributeError))
            PyErr_Format(PyExc_TypeError, "a style's hook returned %R, not a Style", fresh->object);
        return false;
    }
    int kind = 0;
    int refuses_conflict = 0;
    bool is_read = PyList_Append(self->kept, description) == 0 &&
                   PyArg_ParseTuple(description, "zipi", &fresh->type.name, &kind,
                                    &refuses_conflict, &fresh->style.rank);
    fresh->type.kind = (fc_style_kind)kind;
    fresh->type.refuses_conflict = refuses_conflict;
    Py_DECREF(description);
    return is_read;
}

static bool enter(contest *self, PyObject *object, fc_style *style) {
    entry *fresh = fc_graph_allocate(self->graph, sizeof *fresh);
    if (!fresh) {
        PyErr_NoMemory();
        return false;
    }
    *fresh =
        (entry){.type = {.size = sizeof fresh->type, .at_rank = ask_at_rank, .rule = ask_own_rule},
                .object = object,
                .owner = self,
                .next = self->entries};
    if (PyList_Append(self->kept, object) < 0 || !read_description(self, fresh)) return false;
    if (fresh->type.name && !find_kin(self, fresh)) return false;
    self->entries = fresh;
    *style = fresh->style;
    return true;
}

static PyObject *decide(contest *self, PyObject *left_object, PyObject *right_object) {
    fc_style left;
    fc_style right;
    fc_style winner;
    fc_error error;
    if (!enter(self, left_object, &left) || !enter(self, right_object, &right)) return NULL;
    if (fc_style_combine(self->graph, left, right, &winner, &error) || PyErr_Occurred())
        return raise_error(&error);
    return Py_NewRef(object_of(self, winner));
}

PyObject *combine_styles(PyObject *module, PyObject *args) {
    LOCK_UNTIL_RETURN();
    (void)module;
    PyObject *left = NULL;
    PyObject *right = NULL;
    const char *rule_name = NULL;
    contest self = {0};
    if (!PyArg_ParseTuple(args, "OO|sO", &left, &right, &rule_name, &self.added_rule)) return NULL;
    fc_context *context = fc_context_new(NULL);
    if (context && (!self.added_rule ||
                    fc_context_add_rule(context, rule_name, ask_added_rule, NULL) == FC_OK))
        self.graph = fc_graph_new(context);
    self.kept = self.graph ? PyList_New(0) : PyErr_NoMemory();
    PyObject *winner = self.kept ? decide(&self, left, right) : NULL;
    Py_XDECREF(self.kept);
    fc_graph_free(self.graph);
    fc_context_free(context);
    return winner;
}
