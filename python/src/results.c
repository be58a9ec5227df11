/* Running trees and programs into NumPy arrays. */
#include "binding.h"

/* The values that a call computes, and the arrays that receive them. */
typedef struct delivery {
    const fc_expr *const *values;
    size_t count;
    PyObject **arrays; /* owned; the first `ready` are set */
    const fc_expr **destinations;
    const fc_expr *const *given; /* NULL, or for each value a destination or NULL */
    size_t ready;
} delivery;

static void fortran_strides(fc_shape shape, size_t item_size, ptrdiff_t *strides) {
    size_t stride = item_size; /* it may wrap only for a result that cannot be allocated */
    for (int axis = 0; axis < shape.rank; axis++) {
        strides[axis] = (ptrdiff_t)stride;
        stride *= (size_t)shape.lengths[axis];
    }
}

static PyObject *new_result(const evaluation *self, const fc_expr *value) {
    fc_shape shape = fc_expr_shape(value);
    fc_dtype dtype = fc_expr_dtype(value);
    size_t cap = self->options.element_cap;
    if (cap != SIZE_MAX && (size_t)fc_shape_size(shape) > cap)
        return PyErr_Format(PyExc_ValueError, "a result of %zd elements is over the cap of %zu",
                            fc_shape_size(shape), cap);

    NPY_ORDER order = self->options.order;
    if (order == NPY_ANYORDER) order = self->fortran_operands ? NPY_FORTRANORDER : NPY_CORDER;
    if (order == NPY_CORDER || shape.rank < 2) return new_array(dtype, shape, NULL);
    ptrdiff_t strides[FC_MAX_RANK];
    if (order == NPY_FORTRANORDER)
        fortran_strides(shape, fc_dtype_size(dtype), strides);
    else
        fc_natural_strides(value, strides);
    return new_array(dtype, shape, strides);
}

/* A new reference to what `out` gives for one result, which may be None. */
static PyObject *given_result(PyObject *out, size_t index, size_t count) {
    if (!out) return Py_NewRef(Py_None);
    size_t given = PyTuple_Check(out) ? (size_t)PyTuple_Size(out) : 1;
    if (given != count)
        return PyErr_Format(PyExc_ValueError, "out must have one array per result: %zu, not %zu",
                            count, given);
    PyObject *array = PyTuple_Check(out) ? PyTuple_GetItem(out, (Py_ssize_t)index) : out;
    if (array == Py_None || PyArray_CheckExact(array)) return Py_NewRef(array);

    PyObject *operands = PyImport_ImportModule("fusecast._operands");
    if (!operands) return NULL;
    PyObject *checked = PyObject_CallMethod(operands, "checked_out", "(O)", array);
    Py_DECREF(operands);
    return checked;
}

static bool add_destination(evaluation *self, delivery *to) {
    const fc_expr *value = to->values[to->ready];
    if (!check_tree(value)) return false;
    if (to->given && to->given[to->ready]) {
        to->arrays[to->ready] = Py_NewRef(Py_None);
        to->destinations[to->ready] = to->given[to->ready];
        return check_tree(to->destinations[to->ready++]);
    }
    PyObject *array = given_result(self->options.out, to->ready, to->count);
    if (array == Py_None) {
        Py_DECREF(array);
        array = new_result(self, value);
    }
    if (!array) return false;
    to->arrays[to->ready] = array;
    to->destinations[to->ready] = leaf_of(self, array);
    return to->destinations[to->ready++] != NULL;
}

static bool delivery_begin(evaluation *self, delivery *to) {
    size_t count = to->count;
    to->arrays = (PyObject **)evaluation_allocate(self, count, sizeof(PyObject *));
    to->destinations = (const fc_expr **)evaluation_allocate(self, count, sizeof(fc_expr *));
    if (!to->arrays || !to->destinations) return false;
    while (to->ready < count)
        if (!add_destination(self, to)) return false;
    return true;
}

/* As from NumPy's own functions, a new result of rank 0 is a scalar. */
static PyObject *result_at(const delivery *from, size_t index, bool is_new) {
    PyObject *array = Py_NewRef(from->arrays[index]);
    return is_new ? PyArray_Return((PyArrayObject *)array) : array;
}

static PyObject *results_of(const delivery *from, bool as_tuple, bool are_new) {
    if (!as_tuple) return result_at(from, 0, are_new);
    PyObject *tuple = PyTuple_New((Py_ssize_t)from->count);
    for (size_t i = 0; tuple && i < from->count; i++) {
        PyObject *result = result_at(from, i, are_new);
        if (!result || PyTuple_SetItem(tuple, (Py_ssize_t)i, result) < 0) Py_CLEAR(tuple);
    }
    return tuple;
}

static void delivery_end(delivery *to) {
    while (to->ready > 0) {
        to->ready--;
        Py_DECREF(to->arrays[to->ready]);
    }
}

static bool assign_trees(evaluation *self, const delivery *to) {
    fc_assignment *assignments = evaluation_allocate(self, to->count, sizeof *assignments);
    if (!assignments) return false;
    for (size_t i = 0; i < to->count; i++)
        assignments[i] = (fc_assignment){to->destinations[i], to->values[i], self->options.casting};
    fc_error error;
    evaluation_enter_engine(self);
    fc_status status = fc_assign_all(assignments, to->count, &error);
    return evaluation_leave_engine(self, status ? &error : NULL);
}

PyObject *run_trees(evaluation *self, const fc_expr *const *trees, size_t count) {
    return run_trees_into(self, trees, NULL, count);
}

PyObject *run_trees_into(evaluation *self, const fc_expr *const *trees,
                         const fc_expr *const *destinations, size_t count) {
    delivery to = {trees, count, .given = destinations};
    PyObject *results = NULL;
    if (delivery_begin(self, &to) && assign_trees(self, &to))
        results = results_of(&to, true, !self->options.out);
    delivery_end(&to);
    return results;
}

static bool assign_program(evaluation *self, const fc_program *program,
                           const fc_expr *const *destinations) {
    fc_error error;
    evaluation_enter_engine(self);
    fc_status status = fc_program_assign(program, destinations, self->options.casting, &error);
    return evaluation_leave_engine(self, status ? &error : NULL);
}

static bool same_view(const fc_view *a, const fc_view *b) {
    if (a->data != b->data || a->dtype != b->dtype || a->shape.rank != b->shape.rank) return false;
    for (int axis = 0; axis < a->shape.rank; axis++)
        if (a->shape.lengths[axis] != b->shape.lengths[axis] ||
            (a->shape.lengths[axis] > 1 && a->strides[axis] != b->strides[axis]))
            return false;
    return true;
}

static PyObject *view_into(PyObject *base, const fc_view *view) {
    PyArray_Descr *descr = dtype_to_numpy(view->dtype);
    if (view->flags & FC_BYTE_SWAPPED) {
        PyArray_Descr *native = descr;
        descr = PyArray_DescrNewByteorder(native, NPY_SWAP);
        Py_DECREF(native);
        if (!descr) return NULL;
    }
    PyObject *array =
        PyArray_NewFromDescr(&PyArray_Type, descr, view->shape.rank, view->shape.lengths,
                             view->strides, view->data, NPY_ARRAY_WRITEABLE, NULL);
    if (array && PyArray_SetBaseObject((PyArrayObject *)array, Py_NewRef(base)) < 0)
        Py_CLEAR(array);
    return array;
}

/* The operand that `destination` is, or a view of the one that it lies in. An empty view lies in
 * none, and any empty array will do for it. */
static PyObject *written_array(const fc_expr *destination, PyObject *const *operands,
                               size_t count) {
    const fc_view *written = fc_expr_view(destination);
    PyObject *base = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!operands[i] || !PyArray_Check(operands[i])) continue;
        fc_view whole = view_of_array((PyArrayObject *)operands[i]);
        if (whole.flags & FC_READ_ONLY) continue;
        if (same_view(&whole, written)) return Py_NewRef(operands[i]);
        if (!base && fc_views_may_overlap(&whole, written)) base = operands[i];
    }
    return base ? view_into(base, written) : new_array(written->dtype, written->shape, NULL);
}

static PyObject *run_in_place(evaluation *self, const fc_program *program,
                              PyObject *const *operands, size_t operand_count) {
    delivery to = {.count = program->value_count};
    to.arrays = (PyObject **)evaluation_allocate(self, to.count, sizeof(PyObject *));
    if (!to.arrays || !assign_program(self, program, NULL)) return NULL;
    for (; to.ready < to.count; to.ready++) {
        to.arrays[to.ready] = written_array(program->values[to.ready], operands, operand_count);
        if (!to.arrays[to.ready]) break;
    }
    PyObject *results = to.ready == to.count ? results_of(&to, program->is_tuple, false) : NULL;
    delivery_end(&to);
    return results;
}

PyObject *run_program(evaluation *self, const fc_program *program, PyObject *const *operands,
                      size_t operand_count) {
    if (program->in_place && !self->options.out)
        return run_in_place(self, program, operands, operand_count);
    delivery to = {program->values, .count = program->value_count};
    PyObject *results = NULL;
    if (delivery_begin(self, &to) && assign_program(self, program, to.destinations))
        results = results_of(&to, program->is_tuple, !self->options.out);
    delivery_end(&to);
    return results;
}
