/* Python's lazy trees as the library's. A tree arrives as a tuple of steps, operands first:
 *
 *   (None, value, label)             an array or a number
 *   ("layout", shape, dtype)         an array without data
 *   (function, positions, options)   a call on earlier steps; `options` is a dict of keywords,
 *                                    or for a routine has `args` and `kwargs`
 */
#include "binding.h"

enum { MOST_INDICES = (2 * FC_MAX_RANK) + 1 };

static Py_ssize_t size_at_most(PyObject *tuple, Py_ssize_t most) {
    Py_ssize_t size = PyTuple_Size(tuple);
    if (size <= most) return size;
    PyErr_Format(PyExc_ValueError, "%zd axes are too many: the limit is %d", size, FC_MAX_RANK);
    return -1;
}

bool shape_from_tuple(PyObject *tuple, ptrdiff_t *lengths, fc_shape *shape) {
    Py_ssize_t rank = size_at_most(tuple, FC_MAX_RANK);
    for (Py_ssize_t i = 0; i < rank; i++) {
        lengths[i] = PyNumber_AsSsize_t(PyTuple_GetItem(tuple, i), PyExc_ValueError);
        if (lengths[i] == -1 && PyErr_Occurred()) return false;
    }
    *shape = (fc_shape){(int)rank, lengths};
    return rank >= 0;
}

/* Returns how many there are, or -1. */
static int axes_from_tuple(PyObject *tuple, int *axes) {
    Py_ssize_t count = size_at_most(tuple, FC_MAX_RANK);
    for (Py_ssize_t i = 0; i < count; i++)
        if (!PyArg_Parse(PyTuple_GetItem(tuple, i), "i", &axes[i])) return -1;
    return (int)count;
}

bool read_dtype(PyObject *value, fc_dtype *dtype) {
    *dtype = PyArray_DescrCheck(value) ? dtype_from_numpy((PyArray_Descr *)value) : FC_NO_DTYPE;
    if (*dtype == FC_NO_DTYPE) PyErr_Format(PyExc_TypeError, "dtype %S is not supported", value);
    return *dtype != FC_NO_DTYPE;
}

/* Borrowed; None if it was left out. */
static PyObject *option(PyObject *keywords, const char *name) {
    PyObject *value = PyDict_GetItemString(keywords, name);
    return value ? value : Py_None;
}

static bool read_bound(PyObject *slice, const char *name, ptrdiff_t *bound) {
    PyObject *value = PyObject_GetAttrString(slice, name);
    if (!value) return false;
    *bound = value == Py_None ? FC_OMITTED : PyNumber_AsSsize_t(value, NULL);
    if (value != Py_None && *bound == FC_OMITTED) ++*bound; /* as far out of range as before */
    Py_DECREF(value);
    return !PyErr_Occurred();
}

bool read_index(PyObject *item, fc_index *index) {
    if (PySlice_Check(item)) {
        *index = FC_WHOLE_AXIS;
        return read_bound(item, "start", &index->start) && read_bound(item, "stop", &index->stop) &&
               read_bound(item, "step", &index->step);
    }
    if (item == Py_None)
        *index = FC_NEW_AXIS;
    else if (item == Py_Ellipsis)
        *index = FC_ELLIPSIS;
    else
        *index = FC_AT(PyNumber_AsSsize_t(item, PyExc_IndexError));
    return !PyErr_Occurred();
}

static const fc_expr *build_slice(const fc_expr *x, PyObject *keywords) {
    PyObject *items = option(keywords, "index");
    fc_index indices[MOST_INDICES];
    Py_ssize_t count = size_at_most(items, MOST_INDICES);
    for (Py_ssize_t i = 0; i < count; i++)
        if (!read_index(PyTuple_GetItem(items, i), &indices[i])) return NULL;
    return count < 0 ? NULL : fc_slice(x, indices, (size_t)count);
}

static const fc_expr *build_transpose(const fc_expr *x, PyObject *keywords) {
    PyObject *order = option(keywords, "axes");
    if (order == Py_None || fc_expr_status(x, NULL) != FC_OK) return fc_transpose(x, NULL);
    int axes[FC_MAX_RANK];
    int count = axes_from_tuple(order, axes);
    if (count == fc_expr_shape(x).rank) return fc_transpose(x, axes);
    if (count >= 0)
        PyErr_Format(PyExc_ValueError, "transpose needs %d axes, not %R", fc_expr_shape(x).rank,
                     order);
    return NULL;
}

static const fc_expr *build_reshape(const fc_expr *x, PyObject *keywords) {
    ptrdiff_t lengths[FC_MAX_RANK];
    fc_shape shape;
    return shape_from_tuple(option(keywords, "shape"), lengths, &shape) ? fc_reshape(x, shape)
                                                                        : NULL;
}

static const fc_expr *build_broadcast(const fc_expr *x, PyObject *keywords) {
    ptrdiff_t lengths[FC_MAX_RANK];
    fc_shape shape;
    return shape_from_tuple(option(keywords, "shape"), lengths, &shape) ? fc_broadcast_to(x, shape)
                                                                        : NULL;
}

static const fc_expr *build_cast(const fc_expr *x, PyObject *keywords) {
    fc_dtype dtype = FC_NO_DTYPE;
    return read_dtype(option(keywords, "dtype"), &dtype) ? fc_cast(x, dtype) : NULL;
}

static const fc_expr *build_reduction(fc_reduction reduction, const fc_expr *x,
                                      PyObject *keywords) {
    int axes[FC_MAX_RANK];
    fc_reduce_options chosen = {.size = sizeof chosen,
                                .keepdims = option(keywords, "keepdims") == Py_True};
    PyObject *axis = option(keywords, "axis");
    PyObject *ddof = option(keywords, "ddof");
    PyObject *dtype = option(keywords, "dtype");
    if (axis != Py_None) {
        chosen.axes = axes;
        chosen.axis_count = axes_from_tuple(axis, axes);
        if (chosen.axis_count < 0) return NULL;
    }
    if (ddof != Py_None && !PyArg_Parse(ddof, "i", &chosen.ddof)) return NULL;
    if (dtype != Py_None && !read_dtype(dtype, &chosen.dtype)) return NULL;
    return fc_reduce(reduction, x, &chosen);
}

/* numexpr's `complex` is a function of formulas alone. */
static const fc_expr *build_complex(const fc_expr *const *parts) {
    static const char text[] = "complex(re, im)";
    fc_graph *graph = fc_expr_graph(parts[0]);
    fc_error error;
    fc_formula *parsed = fc_formula_parse(NULL, text, sizeof text - 1, &error);
    const fc_program *program = parsed ? fc_formula_bind(parsed, graph, parts, NULL, &error) : NULL;
    fc_formula_free(parsed);
    return program ? program->values[0] : fc_error_node(graph, &error);
}

static const fc_expr *build_call(const char *function, const fc_expr *const *operands, size_t count,
                                 PyObject *keywords) {
    static const struct {
        const char *name;
        const fc_expr *(*build)(const fc_expr *x, PyObject *keywords);
    } builders[] = {{"astype", build_cast},
                    {"getitem", build_slice},
                    {"transpose", build_transpose},
                    {"reshape", build_reshape},
                    {"broadcast_to", build_broadcast}};
    for (fc_reduction reduction = FC_SUM; fc_reduction_name(reduction); reduction++)
        if (strcmp(function, fc_reduction_name(reduction)) == 0)
            return build_reduction(reduction, operands[0], keywords);
    for (size_t i = 0; i < COUNT_OF(builders); i++)
        if (strcmp(function, builders[i].name) == 0)
            return builders[i].build(operands[0], keywords);
    if (count == 2 && strcmp(function, "complex") == 0) return build_complex(operands);
    fc_op op = fc_op_named(function);
    if (op != FC_NO_OP) return fc_apply(op, operands, count);
    PyErr_Format(PyExc_ValueError, "there is no function '%s'", function);
    return NULL;
}

static const fc_expr *node_at(PyObject *position, const fc_expr *const *nodes, Py_ssize_t built) {
    Py_ssize_t index = PyLong_AsSsize_t(position);
    if (index >= 0 && index < built) return nodes[index];
    PyErr_Format(PyExc_ValueError, "there is no step %R yet", position);
    return NULL;
}

static const fc_expr *build_leaf(evaluation *self, PyObject *value, PyObject *label) {
    const fc_expr *leaf = leaf_of(self, value);
    if (!leaf || label == Py_None) return leaf;
    const char *name = PyUnicode_AsUTF8AndSize(label, NULL);
    return name ? fc_label(leaf, name) : NULL;
}

static const fc_expr *build_layout(evaluation *self, PyObject *tuple, PyObject *descr) {
    ptrdiff_t lengths[FC_MAX_RANK];
    fc_shape shape;
    fc_dtype dtype = FC_NO_DTYPE;
    if (!shape_from_tuple(tuple, lengths, &shape) || !read_dtype(descr, &dtype)) return NULL;
    return fc_wrap(self->graph, dtype, NULL, shape);
}

static const fc_expr *build_step(evaluation *self, PyObject *step, const fc_expr *const *nodes,
                                 Py_ssize_t built) {
    const char *function = NULL;
    PyObject *subject = NULL;
    PyObject *details = NULL;
    if (!PyArg_ParseTuple(step, "zOO", &function, &subject, &details)) return NULL;
    if (!function) return build_leaf(self, subject, details);
    if (strcmp(function, "layout") == 0) return build_layout(self, subject, details);

    bool is_routine = option(details, "args") != Py_None;
    Py_ssize_t count = PyTuple_Size(subject);
    if (count < !is_routine) {
        PyErr_Format(PyExc_TypeError, "%s cannot take %zd operands", function, count);
        return NULL;
    }
    const fc_expr **operands =
        (const fc_expr **)evaluation_allocate(self, (size_t)count, sizeof(fc_expr *));
    if (!operands) return NULL;
    for (Py_ssize_t i = 0; i < count; i++) {
        operands[i] = node_at(PyTuple_GetItem(subject, i), nodes, built);
        if (!operands[i]) return NULL;
    }
    return is_routine ? build_routine(self, function, operands, (size_t)count, details)
                      : build_call(function, operands, (size_t)count, details);
}

const fc_expr **build_steps(evaluation *self, PyObject *steps, PyObject *roots) {
    Py_ssize_t count = PyTuple_Size(steps);
    Py_ssize_t root_count = PyTuple_Size(roots);
    const fc_expr **nodes = (const fc_expr **)evaluation_allocate(
        self, (size_t)(count + root_count), sizeof(fc_expr *));
    if (!nodes) return NULL;
    for (Py_ssize_t i = 0; i < count; i++) {
        nodes[i] = build_step(self, PyTuple_GetItem(steps, i), nodes, i);
        if (!nodes[i]) return NULL;
    }
    const fc_expr **trees = nodes + count;
    for (Py_ssize_t i = 0; i < root_count; i++) {
        PyObject *root = PyTuple_GetItem(roots, i);
        trees[i] = root == Py_None ? NULL : node_at(root, nodes, count);
        if (root != Py_None && !trees[i]) return NULL;
    }
    return trees;
}
