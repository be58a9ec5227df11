/* Calls of known functions. */
#include "known.h"

/* ---- Arguments ---- */

typedef struct invocation {
    const known_function *function;
    value *passed[MOST_ITEMS + 1]; /* as written, after the receiver of a method */
    int count;
    PyObject *keywords;
    value *given[ROLE_COUNT]; /* NULL where left out */
} invocation;

static bool assign_roles(invocation *c) {
    const char *roles = PyBytes_AsString(c->function->positional);
    Py_ssize_t positional = c->count - PyTuple_Size(c->keywords);
    if (positional > PyBytes_Size(c->function->positional)) return false;
    for (Py_ssize_t i = 0; i < positional; i++) c->given[(int)roles[i]] = c->passed[i];
    for (Py_ssize_t i = positional; i < c->count; i++) {
        PyObject *name = PyTuple_GetItem(c->keywords, i - positional);
        PyObject *number = PyDict_GetItemWithError(c->function->keywords, name);
        if (!number || c->given[PyLong_AsLong(number)]) return false;
        c->given[PyLong_AsLong(number)] = c->passed[i];
    }
    for (role optional = OUT; optional <= DTYPE; optional++)
        if (c->given[optional] && is_none(c->given[optional])) c->given[optional] = NULL;
    if (c->given[WEIGHTS] && is_none(c->given[WEIGHTS])) c->given[WEIGHTS] = NULL;
    return c->given[X] != NULL;
}

static bool names_a_dtype(const value *x) {
    PyObject *object = x->object;
    if (x->kind != VALUE_OBJECT) return false;
    if (PyArray_DescrCheck(object) || PyUnicode_CheckExact(object)) return true;
    if (!PyType_Check(object)) return false;
    PyTypeObject *type = (PyTypeObject *)object;
    return type == &PyFloat_Type || type == &PyLong_Type || type == &PyBool_Type ||
           type == &PyComplex_Type ||
           (PyType_IsSubtype(type, &PyNumberArrType_Type) &&
            !(PyType_GetFlags(type) & Py_TPFLAGS_HEAPTYPE)) ||
           type == &PyBoolArrType_Type;
}

/* `otherwise` where none is given, and FC_NO_DTYPE for one that we cannot use. */
static fc_dtype given_dtype(const value *given, fc_dtype otherwise) {
    if (!given) return otherwise;
    PyArray_Descr *descr = NULL;
    if (!names_a_dtype(given) || !PyArray_DescrConverter(given->object, &descr)) return FC_NO_DTYPE;
    fc_dtype dtype = exact_dtype(descr);
    Py_DECREF(descr);
    return dtype;
}

static bool is_plain_argument(run *r, value *x, int depth) {
    if (!open_value(&r->values, x)) return false;
    for (int i = 0; x->kind == VALUE_TUPLE && i < x->count; i++)
        if (depth == 0 || !is_plain_argument(r, x->items[i], depth - 1)) return false;
    return x->kind != VALUE_OBJECT || is_none(x) || names_a_dtype(x);
}

static bool has_only_numbers(const invocation *c) {
    for (int i = 0; i < c->count; i++)
        if (c->passed[i]->kind != VALUE_NUMBER) return false;
    return true;
}

static value *call_as_it_is(run *r, const invocation *c) {
    if (PyErr_Occurred()) return NULL;
    for (int i = 0; i < c->count; i++)
        if (!is_plain_argument(r, c->passed[i], 2)) return decline(r, REASON_OPERAND, c->passed[i]);
    return delegate(r, c->function->callable, c->passed, c->count, c->keywords);
}

/* ---- The forms ---- */

static value *unusual(run *r) { return decline(r, REASON_ARGUMENTS, NULL); }

static value *call_elementwise(run *r, const invocation *c, fc_op op, value *const *operands) {
    int count = fc_op_arity(op);
    if ((count > 1 && !operands[1]) || (count > 2 && !operands[2])) return unusual(r);
    value *result = elementwise(r, op, operands, count);
    return result && c->given[OUT] ? write_result(r, c->given[OUT], result) : result;
}

static value *call_clip(run *r, const invocation *c) {
    value *x = c->given[X], *low = c->given[Y], *high = c->given[Z];
    if (!low || !high || x->kind == VALUE_NUMBER || x->dtype == FC_BOOL) return unusual(r);
    if (is_none(low)) return call_elementwise(r, c, FC_MINIMUM, (value *[3]){x, high});
    if (is_none(high)) return call_elementwise(r, c, FC_MAXIMUM, (value *[3]){x, low});
    return call_elementwise(r, c, FC_CLIP, c->given);
}

static value *call_outer(run *r, const invocation *c) {
    value *x = c->given[X], *y = c->given[Y];
    if (!y || !is_array_value(y)) return decline(r, REASON_OPERAND, y);
    if (x->rank != 1 || y->rank != 1 || r->region->rules) return call_as_it_is(r, c);
    value *column = new_view_of(r, x);
    if (!column) return NULL;
    column->lengths[column->rank] = 1;
    column->strides[column->rank++] = 0;
    return elementwise(r, (fc_op)c->function->code, (value *[]){column, y}, 2);
}

static value *call_round(run *r, const invocation *c) {
    value *x = c->given[X], *decimals = c->given[Y];
    bool is_usual = (x->dtype == FC_FLOAT32 || x->dtype == FC_FLOAT64) && is_in_c_order(x) &&
                    !x->is_mapped &&
                    (!decimals || (decimals->is_literal && is_weak_integer(decimals)));
    if (!is_usual) return call_as_it_is(r, c);
    return elementwise(r, decimals ? FC_ROUND : FC_RINT, c->given, decimals ? 2 : 1);
}

static bool read_axes(run *r, value *given, const value *x, recipe *how) {
    if (!given) {
        how->axes = (uint8_t)((1U << x->rank) - 1);
        return true;
    }
    if (!open_value(&r->values, given)) return false;
    bool is_tuple = given->kind == VALUE_TUPLE;
    if (is_tuple && how->reduction >= FC_ARGMIN) return false;
    for (int i = 0; i < (is_tuple ? given->count : 1); i++) {
        ptrdiff_t axis = 0;
        if (!read_integer(is_tuple ? given->items[i] : given, &axis)) return false;
        if (axis < 0) axis += x->rank;
        if (axis < 0 || axis >= x->rank || how->axes >> axis & 1) return false;
        how->axes |= (uint8_t)(1U << axis);
    }
    return how->axes != 0;
}

static value *call_as_routine(run *r, const invocation *c) {
    value *result = call_routine(r, c->function, c->given);
    return result ? result : call_as_it_is(r, c);
}

value *look_up_items(run *r, value *x, value *index) {
    /* With slices among the arrays, NumPy's result need not be in C order. */
    for (int i = 0; index->kind == VALUE_TUPLE && i < index->count; i++)
        if (!is_array_value(index->items[i])) return NULL;
    const known_function *function = x->rank ? function_at(host.get_item) : NULL;
    return function ? call_routine(r, function, (value *[ROLE_COUNT]){[X] = x, [Y] = index}) : NULL;
}

/* `mean(x[mask])` is `mean(x, where=mask)`. An extreme would need `initial`. */
static value *reduce_selection(run *r, const invocation *c) {
    fc_reduction reduction = (fc_reduction)c->function->code;
    if (c->count > 1 || reduction == FC_MIN || reduction == FC_MAX || reduction >= FC_ARGMIN)
        return NULL;
    value *const *parts = c->given[X]->operands;
    return call_routine(r, c->function, (value *[ROLE_COUNT]){[X] = parts[0], [MASK] = parts[1]});
}

static value *call_reduction(run *r, const invocation *c) {
    if (c->given[MASK] || c->given[OPTION]) return call_as_routine(r, c);
    value *x = c->given[X];
    const value *keepdims = c->given[KEEPDIMS];
    recipe how = {FC_NO_OP, .reduction = (uint8_t)c->function->code};
    ptrdiff_t ddof = 0;
    if (c->given[OUT] || !read_axes(r, c->given[AXIS], x, &how) ||
        (keepdims && keepdims->object != Py_True && keepdims->object != Py_False) ||
        (c->given[DDOF] && !read_integer(c->given[DDOF], &ddof)) || ddof < 0 || ddof > INT32_MAX)
        return unusual(r);
    how.keepdims = keepdims && keepdims->object == Py_True;
    how.ddof = (int32_t)ddof;
    how.dtype = (uint8_t)given_dtype(c->given[DTYPE], FC_NO_DTYPE);
    /* NumPy rounds at every step of a narrow sum, where the engine rounds once. */
    if (c->given[DTYPE] ? how.dtype != FC_FLOAT64 || is_complex_dtype(x->dtype)
                        : x->dtype == FC_FLOAT16)
        return call_as_it_is(r, c);
    return reduce(r, x, how);
}

static value *call_like(run *r, const invocation *c) {
    value *x = c->given[X];
    fc_dtype dtype = given_dtype(c->given[DTYPE], x->dtype);
    if (!dtype || x->is_mapped || !x->elements) return call_as_it_is(r, c);
    if (c->function->form == FORM_EMPTY_LIKE) {
        value layout = {.dtype = dtype};
        copy_shape(&layout, x);
        lay_out_like(&layout, x);
        return value_of_result(&r->values, new_array(dtype, shape_of(x), layout.strides));
    }
    bool takes_number = strchr(PyBytes_AsString(c->function->positional) + 1, Y) != NULL;
    value *fill = takes_number ? c->given[Y] : new_integer(r, c->function->code);
    if (!fill || fill->kind != VALUE_NUMBER || !converts_plainly(fill, dtype)) return unusual(r);
    return cast_like(r, fill, dtype, x);
}

static value *call_cast(run *r, const invocation *c) {
    value *x = c->given[X];
    bool needs_dtype = PyBytes_Size(c->function->positional) > 1;
    if (needs_dtype && !c->given[DTYPE]) return unusual(r);
    fc_dtype dtype = given_dtype(c->given[DTYPE], x->dtype);
    if (!dtype || x->is_mapped) return unusual(r);
    value *copy = cast_like(r, x, dtype, x);
    if (copy && c->function->form == FORM_COPY_IN_C_ORDER) lay_out_in_c_order(copy);
    return copy;
}

/* The forms whose first argument must be an array with axes. */
static value *call_on_array(run *r, const invocation *c) {
    value *x = c->given[X];
    if (x->kind == VALUE_SELECTION) {
        value *reduced = c->function->form == FORM_REDUCTION ? reduce_selection(r, c) : NULL;
        if (reduced || PyErr_Occurred() || !settle_selection(r, x)) return reduced;
    }
    if (!is_array_value(x) || !x->rank) return decline(r, REASON_OPERAND, x);
    switch (c->function->form) {
    case FORM_OUTER: return call_outer(r, c);
    case FORM_ROUND: return call_round(r, c);
    case FORM_ROUTINE:
    case FORM_ROUTINE_OF_FLOATS:
    case FORM_DENSE_ROUTINE:
    case FORM_FALLIBLE_ROUTINE:
    case FORM_LOOK_UP:
    case FORM_BINCOUNT: return call_as_routine(r, c);
    case FORM_REDUCTION: return call_reduction(r, c);
    case FORM_EMPTY_LIKE:
    case FORM_FULL_LIKE: return call_like(r, c);
    case FORM_LENGTH: return new_integer(r, x->lengths[0]);
    case FORM_AS_ARRAY:
        return !x->is_mapped && given_dtype(c->given[DTYPE], x->dtype) == x->dtype
                   ? x
                   : call_as_it_is(r, c);
    default: return call_cast(r, c);
    }
}

static value *length_of_container(run *r, const value *x) {
    if (x->kind == VALUE_TUPLE) return new_integer(r, x->count);
    PyObject *object = x->object;
    if (PyList_CheckExact(object) || PyTuple_CheckExact(object) || PyDict_CheckExact(object))
        return new_integer(r, PyObject_Size(object));
    return decline(r, REASON_LOOKUP, x);
}

static value *call_known(run *r, invocation *c) {
    form kind = c->function->form;
    if (kind == FORM_UNFUSED) {
        /* Arguments beyond those listed could be an `out`. */
        return assign_roles(c) ? call_as_it_is(r, c) : unusual(r);
    }
    if (has_only_numbers(c) && kind != FORM_OUTER) return call_as_it_is(r, c);
    if (kind == FORM_OF_NUMBERS) return decline(r, REASON_OPERAND, c->passed[0]);
    if (!assign_roles(c)) return unusual(r);
    const value *x = c->given[X];
    if (kind == FORM_LENGTH && (x->kind == VALUE_OBJECT || x->kind == VALUE_TUPLE))
        return length_of_container(r, x);
    if (kind == FORM_JOIN) return call_as_routine(r, c);
    if (kind == FORM_CLIP) return call_clip(r, c);
    if (kind == FORM_FLOAT_ONLY && x->dtype != FC_FLOAT32 && x->dtype != FC_FLOAT64)
        return decline(r, REASON_OPERAND, x);
    if (kind > FORM_FLOAT_ONLY) return call_on_array(r, c);
    return call_elementwise(r, c, (fc_op)c->function->code, c->given);
}

value *call(run *r, step *s, value *callee, value *const *passed) {
    invocation c = {.keywords = s->object};
    if (callee->kind == VALUE_METHOD) {
        c.function = callee->method;
        if (is_array_value(callee->operands[0])) c.passed[c.count++] = callee->operands[0];
    } else {
        if (!s->known || s->known->callable != callee->object)
            s->known = function_at(callee->object);
        c.function = s->known;
        if (!c.function) return decline(r, REASON_CALL, callee);
    }
    for (int i = 0; i < s->number; i++) c.passed[c.count++] = passed[i];
    return call_known(r, &c);
}
