/* The stack machine, and what it hands back to Python. */
#include "region.h"

enum { VALUES_ON_STACK = 24 };

uint64_t array_runs;

bool may_use_numpy(run *r) {
    if (r->is_checked) return true;
    r->why = check_surroundings();
    r->gain -= COST_DELEGATING;
    return r->is_checked = r->why == REASON_NONE;
}

static PyObject *call_with(PyObject *function, PyObject *const *objects, int count,
                           PyObject *keywords) {
    Py_ssize_t named = keywords ? PyTuple_Size(keywords) : 0;
    PyObject *positional = PyTuple_New(count - named);
    PyObject *by_name = named ? PyDict_New() : NULL;
    bool ready = positional && (by_name || !named);
    for (Py_ssize_t i = 0, first_named = count - named; ready && i < count; i++) {
        if (i < first_named)
            PyTuple_SetItem(positional, i, Py_NewRef(objects[i]));
        else
            ready =
                !PyDict_SetItem(by_name, PyTuple_GetItem(keywords, i - first_named), objects[i]);
    }
    PyObject *result = ready ? PyObject_Call(function, positional, by_name) : NULL;
    Py_XDECREF(positional);
    Py_XDECREF(by_name);
    return result;
}

value *delegate(run *r, PyObject *function, value *const *passed, int count, PyObject *keywords) {
    if (!may_use_numpy(r) || !settle(r, passed, count)) return NULL;
    PyObject *objects[MOST_ITEMS + 1];
    for (int i = 0; i < count; i++) {
        objects[i] = object_of_value(passed[i]);
        if (!objects[i]) return NULL;
    }
    r->gain -= COST_DELEGATING;
    value *result = value_of_result(&r->values, call_with(function, objects, count, keywords));
    if (result && result->kind == VALUE_MEMORY) {
        result->is_fresh = Py_REFCNT(result->object) == 1 &&
                           PyArray_CHKFLAGS((PyArrayObject *)result->object, NPY_ARRAY_OWNDATA);
        r->new_bytes += bytes_of(result);
    }
    return result;
}

/* ---- Steps ---- */

/* Once it has a name, a selection is an array of its own, and not a way to write into another. */
static bool give_name(run *r, value *x) {
    x->is_named = true;
    return x->kind != VALUE_SELECTION || settle_selection(r, x);
}

static value *gather(run *r, value_kind kind, value *const *items, int count) {
    value *x = new_value(&r->values, kind);
    if (!x) return NULL;
    for (int i = 0; i < count; i++) {
        if (!give_name(r, items[i])) return NULL;
        x->items[i] = items[i];
    }
    x->count = (uint8_t)count;
    return x;
}

static bool unpack(run *r, value *x, int count) {
    if (!open_value(&r->values, x)) return false;
    if (x->kind != VALUE_TUPLE) return decline(r, REASON_LOOKUP, x);
    if (x->count != count) return decline(r, REASON_ERROR, NULL);
    while (count > 0) r->stack[r->depth++] = current(x->items[--count]);
    return true;
}

static bool store_variable(run *r, int variable, value *x) {
    if (!give_name(r, x)) return false;
    r->stores[r->store_count++] = (store){variable, r->variables[variable]};
    r->variables[variable] = x;
    return true;
}

/* The steps that replace some values on the stack by one. */
static value *evaluate_step(run *r, step *s) {
    /* What these read could be what the statement has yet to write. */
    if (r->effect.kind && s->kind != STEP_SLICE) return decline(r, REASON_WRITES, NULL);
    int taken = s->kind == STEP_CALL                                 ? s->number + 1
                : s->kind == STEP_GLOBAL                             ? 0
                : s->kind == STEP_TUPLE || s->kind == STEP_SLICE     ? s->number
                : s->kind == STEP_ATTRIBUTE || s->kind == STEP_UNARY ? 1
                                                                     : 2;
    value **x = &r->stack[r->depth - taken];
    value *result = NULL;
    switch (s->kind) {
    case STEP_GLOBAL: result = load_global(r, s->object); break;
    case STEP_ATTRIBUTE: result = load_attribute(r, x[0], s); break;
    case STEP_ITEM: result = load_item(r, x[0], x[1]); break;
    case STEP_IN_PLACE: result = operate_in_place(r, s, x[0], x[1]); break;
    case STEP_TUPLE: result = gather(r, VALUE_TUPLE, x, taken); break;
    case STEP_SLICE: result = gather(r, VALUE_SLICE, x, taken); break;
    case STEP_CALL: result = call(r, s, x[0], x + 1); break;
    default: result = operate(r, s, x, taken); break;
    }
    r->depth -= taken;
    return result;
}

static bool take_step(run *r, step *s) {
    value **top = &r->stack[r->depth], *x = NULL;
    switch (s->kind) {
    case STEP_LOAD: x = current(r->variables[s->number]); break;
    case STEP_CONSTANT: x = s->constant; break;
    case STEP_COPY: x = top[-s->number]; break;
    case STEP_SWAP:
        x = top[-s->number];
        top[-s->number] = top[-1];
        top[-1] = x;
        return true;
    case STEP_POP: r->depth--; return true;
    case STEP_STORE: return store_variable(r, s->number, r->stack[--r->depth]);
    case STEP_ENTER:
        x = top[-s->number - 1];
        return is_helper(x->object, s->object) || decline(r, REASON_CALL, x);
    case STEP_BIND:
        r->variables[s->number] = r->stack[--r->depth];
        return give_name(r, r->variables[s->number]);
    case STEP_UNPACK: return unpack(r, r->stack[--r->depth], s->number);
    case STEP_STORE_ITEM: r->depth -= 3; return store_item(r, top[-2], top[-1], top[-3]);
    default: x = evaluate_step(r, s); break;
    }
    if (!x) return false;
    r->stack[r->depth++] = x;
    return true;
}

/* ---- Statements ---- */

static bool run_statement(run *r, statement *s) {
    r->statement = s;
    r->effect.kind = EFFECT_NONE;
    r->has_fused = false;
    int stores_before = r->store_count;
    bool done = true;
    for (step *at = (step *)s->first; done && at < s->end; at++) done = take_step(r, at);
    r->gain -= COST_STEP * (s->end - s->first);
    for (int i = 0; done && i < r->depth; i++)
        done = r->stack[i]->kind != VALUE_SELECTION || settle_selection(r, r->stack[i]);
    if (done && r->has_fused) done = may_use_numpy(r);
    if (done && (!r->effect.kind || commit_effect(r))) {
        s->is_odd = false;
        s->times_fused += r->has_fused;
        return true;
    }
    for (; r->store_count > stores_before; r->store_count--) {
        const store *undone = &r->stores[r->store_count - 1];
        r->variables[undone->variable] = undone->replaced;
    }
    r->depth = 0;
    return false;
}

/* Python will raise the error again, on the right line. Others come from a signal's handler. */
static bool forget_error(const run *r) {
    if (!PyErr_Occurred()) return true;
    PyObject *repeatable[] = {PyExc_ValueError,      PyExc_TypeError,      PyExc_LookupError,
                              PyExc_ArithmeticError, PyExc_AttributeError, PyExc_MemoryError,
                              PyExc_Warning};
    for (size_t i = 0; i < COUNT_OF(repeatable) && !r->is_interrupted; i++) {
        if (!PyErr_ExceptionMatches(repeatable[i])) continue;
        PyErr_Clear();
        return true;
    }
    return false;
}

static void note_decline(const run *r, statement *s) {
    s->is_odd = true;
    s->times_declined++;
    s->why = r->why ? r->why : REASON_ERROR;
    Py_CLEAR(s->culprit);
    if (r->culprit && r->culprit->object) s->culprit = PyType_GetName(Py_TYPE(r->culprit->object));
}

static bool has_style(PyObject *object) {
    return PyObject_HasAttrString((PyObject *)Py_TYPE(object), "__fusecast_style__");
}

/* A class with a style may have no operators, and then Python has no way to run the statement. */
static bool may_need_style(const run *r) {
    if (r->why == REASON_LOOKUP) return true;
    for (const value *x = r->values.last; x; x = x->previous)
        if (x->kind == VALUE_OBJECT && x->object && has_style(x->object)) return true;
    return false;
}

static bool has_large_library_operand(const run *r) {
    const value *x = r->culprit;
    if (!x || x->kind != VALUE_OBJECT || !x->object) return false;
    PyObject *answer = PyObject_CallFunctionObjArgs(host.is_large, x->object, NULL);
    Py_XDECREF(answer);
    return answer == Py_True;
}

/* ---- Handing back ---- */

static bool set_item(run *r, PyObject *tuple, int position, value *x) {
    if (x && !x->object) r->gain -= x->kind == VALUE_MEMORY ? GAIN_VIEW : GAIN_SCALAR;
    PyObject *object = x ? object_of_value(x) : Py_None;
    return object && PyTuple_SetItem(tuple, position, Py_NewRef(object)) == 0;
}

/* Leaves in each store's `replaced` what Python is to store: NULL, for None, if it is dead. Returns
 * how many values in `results` need objects. */
static int choose_results(run *r, const statement *last, value **results) {
    int count = 0;
    for (int i = r->store_count - 1; i >= 0; i--) {
        store *s = &r->stores[i];
        value *stored = r->variables[s->variable];
        r->variables[s->variable] = NULL;
        /* An object is kept even if it is dead, since its destructor could tell. */
        bool is_needed = stored && (is_live(last, s->variable) || stored->kind == VALUE_OBJECT);
        s->replaced = is_needed ? stored : NULL;
        if (is_needed) results[count++] = stored;
    }
    for (int i = 0; i < r->depth; i++) results[count++] = r->stack[i];
    memset((void *)r->variables, 0, (size_t)r->region->variable_count * sizeof(value *));
    return count;
}

static PyObject *link_statements(run *r, const statement *first, const statement *last) {
    bool ends_region = last == &r->region->statements[r->region->statement_count - 1];
    PyObject *next = ends_region ? NULL : Py_NewRef(Py_None);
    const store *stores = r->stores + r->store_count;
    for (ptrdiff_t at = last - first; at >= 0; at--) {
        int count = first[at].store_count;
        stores -= count;
        PyObject *link = PyTuple_New(count + (next ? 1 : r->depth));
        bool ready = link != NULL;
        for (int i = 0; ready && i < count; i++) ready = set_item(r, link, i, stores[i].replaced);
        for (int i = 0; ready && !next && i < r->depth; i++)
            ready = set_item(r, link, count + i, r->stack[r->depth - 1 - i]);
        if (!ready) {
            Py_XDECREF(link);
            Py_XDECREF(next);
            return NULL;
        }
        if (next) PyTuple_SetItem(link, count, next);
        next = link;
    }
    return next;
}

static PyObject *hand_back(run *r, const statement *first, const statement *last) {
    value *results[MOST_STORES + DEEPEST_STACK];
    r->statement = last;
    int count = choose_results(r, last, results);
    if (r->has_pending && !settle_results(r, results, count)) return NULL;
    return link_statements(r, first, last);
}

static bool load_inputs(run *r, const entrance *from, PyObject *inputs, value **stacked) {
    memset((void *)r->variables, 0, (size_t)r->region->variable_count * sizeof(value *));
    for (int i = 0, count = (int)PyTuple_Size(inputs); i < count; i++) {
        value *x = value_of_object(&r->values, PyTuple_GetItem(inputs, i));
        if (!x) return false;
        x->is_expendable = i < 32 && from->expendable >> i & 1;
        if (i < from->stacked) {
            x->is_fresh = x->is_expendable && is_only_ours(x);
            stacked[i] = r->stack[r->depth++] = x;
        } else {
            int variable = from->variables[i - from->stacked];
            x->input_of = (int16_t)(variable + 1);
            r->variables[variable] = x;
        }
    }
    return true;
}

static PyObject *run_statements(run *r, const entrance *from, PyObject *inputs, handover *over) {
    value *stacked[DEEPEST_STACK];
    if (!load_inputs(r, from, inputs, stacked)) return NULL;
    statement *first = &r->region->statements[from->first], *s = first;
    const statement *stop = &r->region->statements[from->stop];
    bool has_fused = false;
    for (; s < stop && (s == first || !s->is_odd); s++) {
        if (r->new_bytes >= BYTES_WORTH_RELEASING && release_dead_arrays(r)) break;
        ptrdiff_t gain_before = r->gain;
        if (run_statement(r, s)) {
            has_fused |= r->has_fused;
            continue;
        }
        if (!forget_error(r)) return NULL;
        if (s > first) {
            r->gain = gain_before;
            break;
        }
        note_decline(r, s);
        r->gain = -COST_PLANNING;
        over->needs_style = host.has_styles && may_need_style(r);
        over->may_defer = has_large_library_operand(r) && check_surroundings() == REASON_NONE;
        return forget_error(r) ? Py_NewRef(Py_None) : NULL;
    }
    array_runs += has_fused;
    if (r->has_pending) find_spares(r, stacked, from->stacked);
    PyObject *link = hand_back(r, first, s - 1);
    /* With nothing written, Python can still run it all and meet the lack of memory itself. */
    return link || r->has_written || !forget_error(r) ? link : Py_NewRef(Py_None);
}

PyObject *run_region(region *self, const entrance *from, PyObject *inputs, ptrdiff_t *gain,
                     handover *over) {
    value room[VALUES_ON_STACK];
    run r; /* its arrays are large, and are filled as they are used */
    memset(&r.depth, 0, sizeof r - offsetof(run, depth));
    r.region = self;
    r.values = (pool){.room = room, .room_end = room + VALUES_ON_STACK};
    r.gain = -COST_ENTRY;
    PyObject *link = run_statements(&r, from, inputs, over);
    free_pool(&r.values);
    *gain = r.gain - (COST_VALUE * (ptrdiff_t)r.values.count);
    return link;
}
