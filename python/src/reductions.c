/* A reduction piece by piece, for Dask's tasks. Its state crosses to Python as a tuple of arrays:
 * the value and, for the reductions that have them, the extra and the residue
 * (fusecast/reduction.h). */
#include "binding.h"

/* The first root is the reduction, over an operand without data. */
typedef struct pieces {
    evaluation call;
    const fc_expr **roots;
    size_t root_count;
} pieces;

static bool pieces_begin(pieces *self, PyObject *steps, PyObject *roots, PyObject *keywords) {
    self->root_count = (size_t)PyTuple_Size(roots);
    if (self->root_count < 2 || PySequence_Contains(roots, Py_None)) {
        PyErr_SetString(PyExc_ValueError, "expected a reduction and its pieces");
        return false;
    }
    if (!options_from_dict(keywords, &self->call.options) || !evaluation_begin(&self->call))
        return false;
    self->roots = build_steps(&self->call, steps, roots);
    if (!self->roots) evaluation_end(&self->call);
    return self->roots != NULL;
}

static PyObject *run_state(evaluation *call, fc_reduction_state state) {
    if (!state.value) return PyErr_Format(PyExc_ValueError, "a piece has no elements");
    const fc_expr *parts[] = {state.value, state.extra, state.residue};
    return run_trees(call, parts, state.residue ? 3 : state.extra ? 2 : 1);
}

/* The state of one piece, the second root, whose first element is at `corner` in the operand. */
PyObject *reduce_piece(PyObject *module, PyObject *args) {
    LOCK_UNTIL_RETURN();
    (void)module;
    PyObject *steps = NULL;
    PyObject *roots = NULL;
    PyObject *keywords = NULL;
    PyObject *corner = NULL;
    ptrdiff_t indices[FC_MAX_RANK] = {0};
    pieces self;
    if (!PyArg_ParseTuple(args, "O!O!O!O!", &PyTuple_Type, &steps, &PyTuple_Type, &roots,
                          &PyDict_Type, &keywords, &PyTuple_Type, &corner) ||
        !shape_from_tuple(corner, indices, &(fc_shape){0}) ||
        !pieces_begin(&self, steps, roots, keywords))
        return NULL;
    PyObject *result = run_state(
        &self.call, fc_reduction_add(fc_reduction_start(self.roots[0]), self.roots[1], indices));
    evaluation_end(&self.call);
    return result;
}

static PyObject *merge(pieces *self, PyObject *counts, bool finish) {
    size_t count = (size_t)PyTuple_Size(counts);
    size_t parts = count ? (self->root_count - 1) / count : 0;
    if (parts < 1 || parts > 3) return PyErr_Format(PyExc_ValueError, "expected states");
    fc_reduction_state merged = fc_reduction_start(self->roots[0]);
    for (size_t i = 0; i < count; i++) {
        const fc_expr *const *own = self->roots + 1 + (i * parts);
        fc_reduction_state state = {self->roots[0],
                                    PyLong_AsSsize_t(PyTuple_GetItem(counts, (Py_ssize_t)i)),
                                    own[0], parts > 1 ? own[1] : NULL, parts > 2 ? own[2] : NULL};
        if (PyErr_Occurred()) return NULL;
        merged = fc_reduction_merge(merged, state);
    }
    if (!finish) return run_state(&self->call, merged);
    return run_trees(&self->call, (const fc_expr *[]){fc_reduction_finish(merged)}, 1);
}

/* The state of several, whose parts are the other roots, or the result that it comes to. */
PyObject *merge_states(PyObject *module, PyObject *args) {
    LOCK_UNTIL_RETURN();
    (void)module;
    PyObject *steps = NULL;
    PyObject *roots = NULL;
    PyObject *keywords = NULL;
    PyObject *counts = NULL;
    int finish = 0;
    pieces self;
    if (!PyArg_ParseTuple(args, "O!O!O!O!p", &PyTuple_Type, &steps, &PyTuple_Type, &roots,
                          &PyDict_Type, &keywords, &PyTuple_Type, &counts, &finish) ||
        !pieces_begin(&self, steps, roots, keywords))
        return NULL;
    PyObject *result = merge(&self, counts, finish);
    evaluation_end(&self.call);
    return result;
}
