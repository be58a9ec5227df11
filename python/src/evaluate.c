/* Running and explaining formulas. With plain arrays and numbers it all happens here; any other
 * operand sends the call through fusecast._formulas, which comes back by `run_formula`. */
#include "binding.h"

typedef struct request {
    formula *formula;
    bool explain;
    bool must_fit; /* with `explain`: a fault is raised, and not described */
    bool from_scope;
    PyObject *known_names; /* a list to suggest from if a name is missing, or NULL */
    size_t count;
    PyObject **operands;      /* one per name, NULL where it is unbound */
    const signature *to_plan; /* set if this call should leave a plan for the next */
} request;

static PyObject *call_python(const char *function, PyObject *args) {
    PyObject *module = args ? PyImport_ImportModule("fusecast._formulas") : NULL;
    PyObject *callable = module ? PyObject_GetAttrString(module, function) : NULL;
    PyObject *result = callable ? PyObject_CallObject(callable, args) : NULL;
    Py_XDECREF(callable);
    Py_XDECREF(module);
    Py_XDECREF(args);
    return result;
}

static bool lacks_a_name(const request *asked) {
    for (size_t i = 0; i < asked->count; i++)
        if (!asked->operands[i] &&
            fc_formula_name_use(asked->formula->parsed, i) & FC_NAME_REQUIRED)
            return true;
    return false;
}

bool suggest_from(evaluation *self, PyObject *names, fc_bind_options *binding) {
    Py_ssize_t count = PyList_Size(names);
    const char **texts = (const char **)evaluation_allocate(self, (size_t)count, sizeof(char *));
    if (!texts) return false;
    binding->known_names = texts;
    for (Py_ssize_t i = 0; i < count; i++) {
        const char *text = PyUnicode_AsUTF8AndSize(PyList_GetItem(names, i), NULL);
        if (text)
            texts[binding->known_name_count++] = text;
        else
            PyErr_Clear(); /* a key that is no string */
    }
    return true;
}

static PyObject *answer(evaluation *self, const request *asked, const fc_expr *const *leaves) {
    fc_bind_options binding = {
        .size = sizeof binding, .casting = self->options.casting, .from_scope = asked->from_scope};
    if (asked->known_names && !suggest_from(self, asked->known_names, &binding)) return NULL;
    const fc_formula *parsed = asked->formula->parsed;
    fc_error error;
    if (asked->explain) {
        const char *text = NULL;
        fc_status status = fc_explain_formula(parsed, self->graph, leaves, &binding, &text, &error);
        if (status != FC_OK && asked->must_fit) return raise_error(&error);
        return text ? PyUnicode_FromFormat("%s", text) : PyErr_NoMemory();
    }
    const fc_program *program = fc_formula_bind(parsed, self->graph, leaves, &binding, &error);
    if (!program) return raise_error(&error);
    PyObject *result = run_program(self, program, asked->operands, asked->count);
    if (result && asked->to_plan)
        keep_plan(asked->formula, asked->to_plan, self, program, asked->operands, leaves, result);
    return result;
}

static PyObject *answer_plainly(evaluation *self, request asked) {
    signature call;
    if (!asked.explain && sign_call(&call, self, asked.operands, asked.count)) {
        if (plan_fits(asked.formula->plan, &call))
            return run_plan(asked.formula->plan, self, asked.operands, asked.count);
        if (is_worth_planning(asked.formula, &call)) asked.to_plan = &call;
    }
    const fc_expr **leaves =
        (const fc_expr **)evaluation_allocate(self, asked.count, sizeof(fc_expr *));
    if (!leaves) return NULL;
    for (size_t i = 0; i < asked.count; i++) {
        PyObject *operand = asked.operands[i];
        leaves[i] = operand ? leaf_of(self, operand) : NULL;
        if (operand && !leaves[i]) return NULL;
    }
    return answer(self, &asked, leaves);
}

static PyObject *answer_in_python(const request *asked, const arguments *call) {
    PyObject *operands = PyDict_New();
    for (size_t i = 0; operands && i < asked->count; i++) {
        PyObject *name = PyTuple_GetItem(asked->formula->names, (Py_ssize_t)i);
        if (asked->operands[i] && PyDict_SetItem(operands, name, asked->operands[i]) < 0)
            Py_CLEAR(operands);
    }
    PyObject *known_names = asked->known_names ? Py_NewRef(asked->known_names) : PyList_New(0);
    return call_python("run", Py_BuildValue("ONNNNN", asked->formula, operands, known_names,
                                            PyBool_FromLong(asked->from_scope),
                                            PyBool_FromLong(asked->explain),
                                            operands ? options_as_dict(call) : NULL));
}

/* `asked->count` counts the operands found so far. A number that is only assigned to is left
 * unbound, since its name is then a temporary. */
static bool find_operands(evaluation *self, const scope *names, request *asked, bool *all_plain) {
    const fc_formula *parsed = asked->formula->parsed;
    size_t count = fc_formula_name_count(parsed);
    asked->operands = (PyObject **)evaluation_allocate(self, count, sizeof(PyObject *));
    if (!asked->operands) return false;
    for (size_t i = 0; i < count; i++) {
        PyObject **operand = &asked->operands[i];
        PyObject *name = PyTuple_GetItem(asked->formula->names, (Py_ssize_t)i);
        if (!scope_find(names, name, operand)) return false;
        asked->count++;
        if (!*operand) continue;
        if (!is_plain(*operand))
            *all_plain = false;
        else if (!PyArray_CheckExact(*operand) && !(fc_formula_name_use(parsed, i) & FC_NAME_READ))
            Py_CLEAR(*operand);
    }
    if (!lacks_a_name(asked)) return true;
    asked->known_names = scope_names(names);
    return asked->known_names != NULL;
}

static bool is_plain_out(PyObject *out) {
    if (!out || PyArray_CheckExact(out)) return true;
    if (!PyTuple_Check(out)) return false;
    for (Py_ssize_t i = 0; i < PyTuple_Size(out); i++)
        if (!PyArray_CheckExact(PyTuple_GetItem(out, i))) return false;
    return true;
}

static PyObject *answer_in_scope(const scope *names, request *asked, const arguments *call) {
    evaluation self;
    if (!options_from_arguments(call, &self.options) || !evaluation_begin(&self)) return NULL;
    bool all_plain = is_plain_out(self.options.out);
    PyObject *result = NULL;
    if (find_operands(&self, names, asked, &all_plain))
        result = all_plain ? answer_plainly(&self, *asked) : answer_in_python(asked, call);
    for (size_t i = 0; i < asked->count; i++) Py_XDECREF(asked->operands[i]);
    Py_XDECREF(asked->known_names);
    evaluation_end(&self);
    return result;
}

typedef enum purpose { EVALUATE, REPEAT, EXPLAIN, VALIDATE } purpose;

static PyObject *answer_call(const arguments *call, purpose why) {
    if (!call->given[ARG_FORMULA]) return PyErr_Format(PyExc_TypeError, "a formula is required");
    formula *parsed = formula_of(call->given[ARG_FORMULA]);
    if (!parsed) return NULL;
    PyObject *result = NULL;
    scope names;
    if ((why == REPEAT || why == EXPLAIN || remember_call(parsed, call)) &&
        scope_open(&names, call->given[ARG_LOCAL_DICT], call->given[ARG_GLOBAL_DICT])) {
        request asked = {
            parsed, .explain = why == EXPLAIN || why == VALIDATE, .must_fit = why == VALIDATE,
            .from_scope = !call->given[ARG_LOCAL_DICT] || scope_is_ambient(&names, parsed)};
        result = answer_in_scope(&names, &asked, call);
        scope_close(&names);
    }
    Py_DECREF(parsed);
    return result;
}

PyObject *evaluate(PyObject *module, PyObject *const *values, Py_ssize_t count,
                   PyObject *keywords) {
    LOCK_UNTIL_RETURN();
    (void)module;
    arguments call;
    if (!read_arguments(values, count, keywords, ARG_FORMULA, ARG_CASTING, &call)) return NULL;
    return answer_call(&call, EVALUATE);
}

PyObject *re_evaluate(PyObject *module, PyObject *const *values, Py_ssize_t count,
                      PyObject *keywords) {
    LOCK_UNTIL_RETURN();
    (void)module;
    arguments call;
    if (!read_arguments(values, count, keywords, ARG_LOCAL_DICT, ARG_GLOBAL_DICT, &call))
        return NULL;
    PyObject *recalled = recall_call(&call);
    if (!recalled) return NULL;
    PyObject *result = answer_call(&call, REPEAT);
    Py_DECREF(recalled);
    return result;
}

PyObject *explain(PyObject *module, PyObject *const *values, Py_ssize_t count, PyObject *keywords) {
    LOCK_UNTIL_RETURN();
    (void)module;
    arguments call;
    if (!read_arguments(values, count, keywords, ARG_FORMULA, ARG_CASTING, &call)) return NULL;
    PyObject *subject = call.given[ARG_FORMULA];
    bool is_formula = !subject || PyUnicode_Check(subject) || Py_IS_TYPE(subject, formula_type);
    PyObject *text = is_formula ? answer_call(&call, EXPLAIN)
                                : call_python("explain_lazy", Py_BuildValue("(O)", subject));
    return text ? call_python("Text", Py_BuildValue("(N)", text)) : NULL;
}

/* As in numexpr, the exception is returned. */
PyObject *validate(PyObject *module, PyObject *const *values, Py_ssize_t count,
                   PyObject *keywords) {
    LOCK_UNTIL_RETURN();
    (void)module;
    arguments call;
    if (!read_arguments(values, count, keywords, ARG_FORMULA, ARG_CASTING, &call)) return NULL;
    PyObject *text = answer_call(&call, VALIDATE);
    Py_XDECREF(text);
    if (text) Py_RETURN_NONE;
    if (!PyErr_ExceptionMatches(PyExc_Exception)) return NULL;
    PyObject *type = NULL;
    PyObject *exception = NULL;
    PyObject *traceback = NULL;
    PyErr_Fetch(&type, &exception, &traceback);
    PyErr_NormalizeException(&type, &exception, &traceback);
    Py_XDECREF(type);
    Py_XDECREF(traceback);
    return exception;
}

/* What the steps at `roots` hold: a leaf its value, and any other a tuple. */
static PyObject **leaf_values(evaluation *self, PyObject *steps, PyObject *roots, size_t count) {
    PyObject **values = (PyObject **)evaluation_allocate(self, count, sizeof(PyObject *));
    for (size_t i = 0; values && i < count; i++) {
        PyObject *root = PyTuple_GetItem(roots, (Py_ssize_t)i);
        PyObject *step = root == Py_None ? NULL : PyTuple_GetItem(steps, PyLong_AsSsize_t(root));
        values[i] = step ? PyTuple_GetItem(step, 1) : NULL;
    }
    return values;
}

PyObject *run_formula(PyObject *module, PyObject *args) {
    LOCK_UNTIL_RETURN();
    (void)module;
    request asked = {0};
    PyObject *steps = NULL;
    PyObject *roots = NULL;
    PyObject *keywords = NULL;
    int from_scope = 0;
    int explaining = 0;
    if (!PyArg_ParseTuple(args, "O!O!O!O!ppO!", formula_type, &asked.formula, &PyTuple_Type, &steps,
                          &PyTuple_Type, &roots, &PyList_Type, &asked.known_names, &from_scope,
                          &explaining, &PyDict_Type, &keywords))
        return NULL;
    asked.from_scope = from_scope;
    asked.explain = explaining;
    asked.count = fc_formula_name_count(asked.formula->parsed);
    if ((size_t)PyTuple_Size(roots) != asked.count)
        return PyErr_Format(PyExc_ValueError, "expected one root for each name");

    evaluation self;
    if (!options_from_dict(keywords, &self.options) || !evaluation_begin(&self)) return NULL;
    const fc_expr **trees = build_steps(&self, steps, roots);
    asked.operands = trees ? leaf_values(&self, steps, roots, asked.count) : NULL;
    PyObject *result = asked.operands ? answer(&self, &asked, trees) : NULL;
    evaluation_end(&self);
    return result;
}
