/* The library's split of a tree over stores, for fusecast/_dask_runner.py. Each assignment is
 *
 *   (key of the store that it fills, shape that is cut, dtype, steps, reduction of the last or
 * None)
 *
 * The steps are those of steps.c, but a store's leaf is ("window", key, spans), with a tuple of
 * (first, step, length, axis of the cut shape or None) for each axis of the store. A key is the
 * Python object behind a store, or an integer for one that an earlier assignment fills. */
#include "binding.h"

typedef struct lister {
    PyObject *steps;
    PyObject *positions; /* by the address of a node */
    int rank;
} lister;

static PyObject *key_of(const fc_array *store) {
    PyObject *owner = owner_of_store(store);
    return owner ? Py_NewRef(owner) : PyLong_FromVoidPtr((void *)store);
}

static PyObject *window_step(const lister *self, const fc_expr *leaf, const fc_array *store,
                             const fc_span *spans) {
    bool is_leading = fc_graph_rules(fc_expr_graph(leaf)) & FC_ALIGN_LEADING;
    int first_axis = is_leading ? 0 : self->rank - fc_expr_shape(leaf).rank;
    int rank = fc_array_shape(store).rank;
    PyObject *tuple = PyTuple_New(rank);
    for (int axis = 0; tuple && axis < rank; axis++) {
        fc_span span = spans[axis];
        PyObject *along =
            span.along < 0 ? Py_NewRef(Py_None) : PyLong_FromLong(first_axis + span.along);
        PyObject *item = Py_BuildValue("nnnN", span.first, span.step, span.length, along);
        if (!item || PyTuple_SetItem(tuple, axis, item) < 0) Py_CLEAR(tuple);
    }
    return Py_BuildValue("sNN", "window", key_of(store), tuple);
}

/* What is left in memory is a scalar, perhaps stretched, or is empty. */
static PyObject *constant_of(const fc_expr *leaf) {
    fc_shape shape = fc_expr_shape(leaf);
    if (!fc_shape_size(shape)) return new_array(fc_expr_dtype(leaf), shape, NULL);
    PyObject *value = new_array(fc_expr_dtype(leaf), FC_SCALAR_SHAPE, NULL);
    fc_error error;
    if (value && fc_expr_read(leaf, (ptrdiff_t[FC_MAX_RANK]){0}, fc_expr_dtype(leaf),
                              PyArray_DATA((PyArrayObject *)value), &error)) {
        Py_DECREF(value);
        return raise_error(&error);
    }
    return value;
}

/* Arithmetic on weak numbers is exact, so an integer beyond 64 bits is taken apart by it. */
static PyObject *exact_number(const fc_expr *number) {
    enum { BITS = 32 };
    PyObject *value = weak_value(number);
    if (value != Py_Ellipsis) return value;
    const fc_expr *base = fc_int(fc_expr_graph(number), (int64_t)1 << BITS);
    const fc_expr *high = fc_floor_divide(number, base);
    const fc_expr *low = fc_remainder(number, base);
    Py_DECREF(value);
    if (!check_tree(high) || !check_tree(low)) return NULL;
    PyObject *upper = exact_number(high);
    PyObject *shifted = upper ? PyObject_CallMethod(upper, "__lshift__", "i", BITS) : NULL;
    value = shifted ? PyObject_CallMethod(shifted, "__add__", "N", weak_value(low)) : NULL;
    Py_XDECREF(upper);
    Py_XDECREF(shifted);
    return value;
}

static PyObject *call_step(const lister *self, const fc_call *call) {
    PyObject *operands = PyTuple_New((Py_ssize_t)call->count);
    for (size_t i = 0; operands && i < call->count; i++) {
        PyObject *address = PyLong_FromVoidPtr((void *)call->operands[i]);
        PyObject *position = address ? PyObject_GetItem(self->positions, address) : NULL;
        if (!position || PyTuple_SetItem(operands, (Py_ssize_t)i, position) < 0) Py_CLEAR(operands);
        Py_XDECREF(address);
    }
    if (call->op == FC_CAST)
        return Py_BuildValue("sN{sN}", "astype", operands, "dtype", dtype_to_numpy(call->dtype));
    return Py_BuildValue("sN{}", call->function ? call->function->name : fc_op_name(call->op),
                         operands);
}

static PyObject *step_of(const lister *self, const fc_expr *node) {
    fc_call call;
    fc_span spans[FC_MAX_RANK];
    const fc_array *store = fc_expr_window(node, spans);
    if (store) return window_step(self, node, store, spans);
    if (fc_expr_call(node, &call)) return call_step(self, &call);
    if (fc_expr_is_weak(node)) return Py_BuildValue("ONO", Py_None, exact_number(node), Py_None);
    if (fc_expr_view(node)) return Py_BuildValue("ONO", Py_None, constant_of(node), Py_None);
    return PyErr_Format(PyExc_TypeError, "this tree cannot be computed a chunk at a time");
}

static fc_status list_node(const fc_expr *node, void *data) {
    const lister *self = data;
    PyObject *address = PyLong_FromVoidPtr((void *)node);
    PyObject *position = PyLong_FromSsize_t(PyList_Size(self->steps));
    PyObject *step = address && position ? step_of(self, node) : NULL;
    bool is_listed = step && PyDict_SetItem(self->positions, address, position) == 0 &&
                     PyList_Append(self->steps, step) == 0;
    Py_XDECREF(address);
    Py_XDECREF(position);
    Py_XDECREF(step);
    return is_listed ? FC_OK : FC_ERROR_USER;
}

static PyObject *steps_of(const fc_expr *tree, int rank) {
    lister self = {PyList_New(0), PyDict_New(), rank};
    fc_error error = {.status = FC_ERROR_MEMORY};
    if (!self.steps || !self.positions || fc_expr_walk(tree, list_node, &self, &error)) {
        raise_error(&error);
        Py_CLEAR(self.steps);
    }
    Py_XDECREF(self.positions);
    return self.steps;
}

/* Its name and options, and the dtype of its operand. */
static PyObject *reduction_of(const fc_expr *node) {
    fc_reduction reduction = FC_SUM;
    fc_reduce_options how = {.size = sizeof how};
    if (!fc_expr_reduction(node, &reduction, &how)) return Py_NewRef(Py_None);
    ptrdiff_t axes[FC_MAX_RANK];
    for (int i = 0; i < how.axis_count; i++) axes[i] = how.axes[i];
    PyObject *dtype = how.dtype ? (PyObject *)dtype_to_numpy(how.dtype) : Py_NewRef(Py_None);
    return Py_BuildValue("s{sNsNsisN}N", fc_reduction_name(reduction), "axis",
                         PyArray_IntTupleFromIntp(how.axis_count, axes), "keepdims",
                         PyBool_FromLong(how.keepdims), "ddof", how.ddof, "dtype", dtype,
                         dtype_to_numpy(fc_expr_dtype(fc_expr_operand(node, 0))));
}

static PyObject *listed(const fc_assignment *assignment) {
    fc_span spans[FC_MAX_RANK];
    const fc_expr *source = assignment->source;
    bool reduces = fc_expr_kind_of(source) == FC_EXPR_REDUCTION;
    const fc_expr *tree = reduces ? fc_expr_operand(source, 0) : source;
    fc_shape shape = fc_expr_shape(reduces ? tree : assignment->destination);
    PyObject *steps = steps_of(tree, shape.rank);
    if (!steps) return NULL;
    return Py_BuildValue("NNNNN", key_of(fc_expr_window(assignment->destination, spans)),
                         PyArray_IntTupleFromIntp(shape.rank, shape.lengths),
                         dtype_to_numpy(fc_expr_dtype(assignment->destination)), steps,
                         reduction_of(source));
}

static PyObject *split(evaluation *self, const fc_expr *const *trees, size_t count) {
    (void)self;
    fc_error error;
    const fc_assignment *assignments = fc_split(trees[0], &count, &error);
    if (!assignments) return raise_error(&error);
    PyObject *list = PyList_New((Py_ssize_t)count);
    for (size_t i = 0; list && i < count; i++) {
        PyObject *item = listed(&assignments[i]);
        if (!item || PyList_SetItem(list, (Py_ssize_t)i, item) < 0) Py_CLEAR(list);
    }
    return list;
}

PyObject *split_tree(PyObject *module, PyObject *args) {
    LOCK_UNTIL_RETURN();
    (void)module;
    return act_on_trees(args, split);
}
