/* What Python asks of lazy trees. Each takes the steps, the roots and a dict of options. */
#include "binding.h"

PyObject *act_on_trees(PyObject *args, tree_action *action) {
    PyObject *steps = NULL;
    PyObject *roots = NULL;
    PyObject *keywords = NULL;
    if (!PyArg_ParseTuple(args, "O!O!O!", &PyTuple_Type, &steps, &PyTuple_Type, &roots,
                          &PyDict_Type, &keywords))
        return NULL;
    size_t count = (size_t)PyTuple_Size(roots);
    if (count == 0 || PySequence_Contains(roots, Py_None))
        return PyErr_Format(PyExc_ValueError, "expected at least one tree");
    evaluation self;
    if (!options_from_dict(keywords, &self.options) || !evaluation_begin(&self)) return NULL;
    const fc_expr **trees = build_steps(&self, steps, roots);
    PyObject *result = trees ? action(&self, trees, count) : NULL;
    evaluation_end(&self);
    return result;
}

static PyObject *tuple_from_shape(fc_shape shape) {
    return PyArray_IntTupleFromIntp(shape.rank, shape.lengths);
}

PyObject *weak_value(const fc_expr *tree) {
    if (!fc_expr_is_weak(tree)) return Py_NewRef(Py_None);
    union {
        bool truth;
        int64_t integer;
        double parts[2];
    } value;
    fc_dtype dtype = fc_expr_dtype(tree);
    if (dtype == FC_UINT64 || fc_expr_read(tree, NULL, dtype, &value, NULL))
        return Py_NewRef(Py_Ellipsis);
    if (dtype == FC_BOOL) return PyBool_FromLong(value.truth);
    if (dtype == FC_INT64) return PyLong_FromLongLong(value.integer);
    return dtype == FC_FLOAT64 ? PyFloat_FromDouble(value.parts[0])
                               : PyComplex_FromDoubles(value.parts[0], value.parts[1]);
}

static PyObject *describe(evaluation *self, const fc_expr *const *trees, size_t count) {
    (void)self, (void)count;
    if (!check_tree(trees[0])) return NULL;
    return Py_BuildValue("NNN", tuple_from_shape(fc_expr_shape(trees[0])),
                         dtype_to_numpy(fc_expr_dtype(trees[0])), weak_value(trees[0]));
}

static PyObject *put_in_words(evaluation *self, const fc_expr *const *trees, size_t count) {
    (void)self, (void)count;
    const char *text = fc_explain(trees[0]);
    return text ? PyUnicode_FromFormat("%s", text) : PyErr_NoMemory();
}

static PyObject *print(evaluation *self, const fc_expr *const *trees, size_t count) {
    (void)self, (void)count;
    char text[1024];
    return PyUnicode_FromFormat("%s", fc_expr_text(trees[0], text, sizeof text));
}

PyObject *materialize_trees(PyObject *module, PyObject *args) {
    LOCK_UNTIL_RETURN();
    (void)module;
    return act_on_trees(args, run_trees);
}

PyObject *describe_tree(PyObject *module, PyObject *args) {
    LOCK_UNTIL_RETURN();
    (void)module;
    return act_on_trees(args, describe);
}

PyObject *explain_tree(PyObject *module, PyObject *args) {
    LOCK_UNTIL_RETURN();
    (void)module;
    return act_on_trees(args, put_in_words);
}

PyObject *tree_text(PyObject *module, PyObject *args) {
    LOCK_UNTIL_RETURN();
    (void)module;
    return act_on_trees(args, print);
}

static PyObject *combine_shapes(evaluation *self, PyObject *tuples) {
    size_t count = (size_t)PyTuple_Size(tuples);
    fc_shape *shapes = evaluation_allocate(self, count, sizeof *shapes);
    ptrdiff_t(*lengths)[FC_MAX_RANK] = evaluation_allocate(self, count + 1, sizeof *lengths);
    if (!shapes || !lengths) return NULL;
    for (size_t i = 0; i < count; i++)
        if (!shape_from_tuple(PyTuple_GetItem(tuples, (Py_ssize_t)i), lengths[i], &shapes[i]))
            return NULL;
    fc_shape result;
    fc_error error;
    if (fc_broadcast_shapes(shapes, count, self->options.rules, lengths[count], &result, &error))
        return raise_error(&error);
    return tuple_from_shape(result);
}

PyObject *broadcast_shapes(PyObject *module, PyObject *args) {
    LOCK_UNTIL_RETURN();
    (void)module;
    PyObject *tuples = NULL;
    PyObject *keywords = NULL;
    evaluation self;
    if (!PyArg_ParseTuple(args, "O!O!", &PyTuple_Type, &tuples, &PyDict_Type, &keywords) ||
        !options_from_dict(keywords, &self.options) || !evaluation_begin(&self))
        return NULL;
    PyObject *result = combine_shapes(&self, tuples);
    evaluation_end(&self);
    return result;
}
