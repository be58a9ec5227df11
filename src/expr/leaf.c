/* The leaves of trees: memory, arrays and numbers. */
#include <string.h>

#include "core/array.h"
#include "core/dtype.h"
#include "core/layout.h"
#include "expr/graph.h"
#include "expr/lookup.h"
#include "expr/number.h"

/* ---- Arrays ---- */

static bool is_permuted(const fc_view *view) {
    size_t previous = SIZE_MAX;
    for (int axis = 0; axis < view->shape.rank; axis++) {
        ptrdiff_t stride = view->strides[axis];
        if (view->shape.lengths[axis] < 2 || !stride) continue;
        size_t distance = stride < 0 ? -(size_t)stride : (size_t)stride;
        if (distance > previous) return true;
        previous = distance;
    }
    return false;
}

static FC_HOT fc_expr *leaf_new(fc_graph *graph, fc_view view, ptrdiff_t elements) {
    int rank = view.shape.rank;
    fc_expr *leaf =
        fc_node_new(graph, FC_EXPR_ARRAY, NULL, 0, 2 * (size_t)rank * sizeof(ptrdiff_t));
    if (!leaf) return NULL;
    ptrdiff_t *lengths = (ptrdiff_t *)(leaf + 1), *strides = lengths + rank;
    ptrdiff_t dense = (ptrdiff_t)fc_item_size(view.dtype);
    for (ptrdiff_t axis = rank; axis-- > 0;) {
        lengths[axis] = view.shape.lengths[axis];
        strides[axis] = view.strides ? view.strides[axis] : dense;
        if (!view.strides && lengths[axis]) dense *= lengths[axis];
    }
    leaf->shape = (fc_shape){rank, lengths};
    leaf->dtype = view.dtype;
    leaf->facts = FC_TREE_HAS_ARRAY;
    leaf->elements = elements;
    leaf->style.rank = rank;
    leaf->as.array = (fc_array_node){
        .view = {view.data, view.dtype, view.flags, leaf->shape, strides}, .base = leaf};
    if (view.strides && is_permuted(&leaf->as.array.view)) leaf->facts |= FC_TREE_PERMUTED;
    return leaf;
}

fc_expr *fc_leaf_new(fc_graph *graph, const fc_view *view, ptrdiff_t elements) {
    return leaf_new(graph, *view, elements);
}

const fc_expr *fc_wrap_view(fc_graph *graph, const fc_view *view) {
    if (!view) return &fc_missing_node;
    fc_error error;
    ptrdiff_t elements;
    if (fc_check_view(view, &elements, &error)) return fc_error_node(graph, &error);
    const fc_expr *leaf = fc_leaf_new(graph, view, elements);
    return leaf ? leaf : fc_no_node(graph);
}

/* The elements of an array that is plainly valid, or else 0. */
static inline ptrdiff_t plain_size(fc_dtype dtype, fc_shape shape) {
    if ((unsigned)dtype >= FC_DTYPE_COUNT || !FC_HAS_DTYPE(dtype) ||
        (unsigned)shape.rank > FC_CONFIG_RANK || !shape.lengths)
        return 0;
    ptrdiff_t elements = 1;
    for (int axis = 0; axis < shape.rank; axis++)
        if (shape.lengths[axis] < 0 ||
            __builtin_mul_overflow(elements, shape.lengths[axis], &elements))
            return 0;
    return elements <= PTRDIFF_MAX / FC_LARGEST_ITEM ? elements : 0;
}

static FC_HOT const fc_expr *wrap(fc_graph *graph, fc_dtype dtype, void *data, unsigned flags,
                                  fc_shape shape) {
    ptrdiff_t elements = FC_SHORT_CUTS ? plain_size(dtype, shape) : 0;
    if (!elements) return fc_wrap_view(graph, &(fc_view){data, dtype, flags, shape, NULL});
    const fc_expr *leaf = leaf_new(graph, (fc_view){data, dtype, flags, shape, NULL}, elements);
    return leaf ? leaf : fc_no_node(graph);
}

const fc_expr *fc_wrap(fc_graph *graph, fc_dtype dtype, void *data, fc_shape shape) {
    return wrap(graph, dtype, data, 0, shape);
}

const fc_expr *fc_wrap_const(fc_graph *graph, fc_dtype dtype, const void *data, fc_shape shape) {
    return wrap(graph, dtype, (void *)data, FC_READ_ONLY, shape);
}

fc_style fc_array_style(const fc_array *array) {
    const fc_array_type *type = array->type;
    if (type && type->style_of) return type->style_of(array);
    const fc_style_type *style = type ? type->style : NULL;
    bool ranked = !style || style->kind == FC_RANKED_STYLE;
    return (fc_style){style, ranked ? array->view.shape.rank : 0, NULL};
}

static void mark_indirect(fc_expr *leaf, const fc_array_type *type) {
    const fc_style_type *style = leaf->style.type;
    leaf->as.array.indirect = true;
    if (FC_ROOMY && type->engine) leaf->facts |= FC_TREE_OWN_ENGINE;
    if (!type->read && !type->write) leaf->facts |= FC_TREE_FOREIGN;
    if (!type->write && !type->copyto && !(style && style->copyto))
        leaf->as.array.view.flags |= FC_READ_ONLY;
}

const fc_expr *fc_operand(fc_graph *graph, const fc_array *array) {
    if (!array) return &fc_missing_node;
    fc_retained *entry = fc_graph_allocate(graph, sizeof *entry);
    fc_expr *leaf =
        entry ? fc_leaf_new(graph, &array->view, fc_shape_size(array->view.shape)) : NULL;
    if (!leaf) return fc_no_node(graph);
    *entry = (fc_retained){graph->retained, fc_array_retain(array)};
    graph->retained = entry;
    leaf->style = fc_array_style(array);
    leaf->as.array.array = array;
    if (array->indirect) mark_indirect(leaf, array->type);
    return leaf;
}

/* The error node for an element that cannot be read, or else NULL. */
static const fc_expr *element_fault(fc_graph *graph, fc_dtype dtype, const void *value) {
    fc_error error;
    if (fc_check_dtype(dtype, &error)) return fc_error_node(graph, &error);
    return value ? NULL : &fc_missing_node;
}

const fc_expr *fc_scalar(fc_graph *graph, fc_dtype dtype, const void *value) {
    const fc_expr *fault = element_fault(graph, dtype, value);
    if (fault) return fault;
    fc_view view = {fc_graph_copy(graph, value, fc_item_size(dtype)), dtype, .flags = FC_READ_ONLY};
    fc_expr *leaf = view.data ? fc_leaf_new(graph, &view, 1) : NULL;
    if (!leaf) return fc_no_node(graph);
    leaf->as.array.copied = true;
    return leaf;
}

/* ---- Numbers ---- */

void fc_node_set_number(fc_expr *node, const fc_number *number) {
    fc_number *copy = (fc_number *)(node + 1);
    *copy = *number;
    node->number = copy;
    node->dtype = fc_number_dtype(number->kind);
    /* On its own, NumPy makes 2**63 a uint64. */
    if (number->kind == FC_NUMBER_INTEGER && !(node->facts & FC_TREE_HAS_PARAMETER) &&
        !fc_number_fits(number, FC_INT64) && fc_number_fits(number, FC_UINT64))
        node->dtype = FC_UINT64;
}

static const fc_expr *number_leaf(fc_graph *graph, const fc_number *number, fc_dtype parameter) {
    fc_error error;
    if (number->kind == FC_NUMBER_COMPLEX && fc_check_dtype(fc_number_dtype(number->kind), &error))
        return fc_error_node(graph, &error);
    fc_expr *leaf = fc_node_new(graph, FC_EXPR_NUMBER, NULL, 0, sizeof *number);
    if (!leaf) return fc_no_node(graph);
    leaf->facts = parameter ? FC_TREE_HAS_PARAMETER : 0;
    leaf->as.parameter_dtype = parameter;
    fc_node_set_number(leaf, number);
    return leaf;
}

const fc_expr *fc_number_node(fc_graph *graph, const fc_number *number) {
    return number_leaf(graph, number, FC_NO_DTYPE);
}

const fc_expr *fc_float_node(fc_graph *graph, fc_float value) {
    fc_number number;
    fc_number_set_float(&number, value);
    return fc_number_node(graph, &number);
}

const fc_expr *fc_num(fc_graph *graph, double value) {
    return fc_float_node(graph, (fc_float)value);
}

const fc_expr *fc_numf(fc_graph *graph, float value) { return fc_float_node(graph, value); }

const fc_expr *fc_int(fc_graph *graph, int64_t value) {
    fc_number number;
    fc_number_set_integer(&number, value < 0, value < 0 ? -(uint64_t)value : (uint64_t)value);
    return fc_number_node(graph, &number);
}

static const fc_expr *loaded(fc_graph *graph, fc_dtype dtype, const void *value, bool parameter) {
    /* A weak integer needs no kernels of its dtype, so every build reads them all. */
    const fc_expr *fault =
        value && fc_is_integer(dtype) ? NULL : element_fault(graph, dtype, value);
    if (fault) return fault;
    fc_number number;
    fc_number_load(&number, dtype, value);
    return number_leaf(graph, &number, parameter ? dtype : FC_NO_DTYPE);
}

const fc_expr *fc_weak(fc_graph *graph, fc_dtype dtype, const void *value) {
    return loaded(graph, dtype, value, false);
}

const fc_expr *fc_parameter(fc_graph *graph, fc_dtype dtype, const void *value) {
    return loaded(graph, dtype, value, true);
}

/* ---- Any leaf ---- */

const fc_expr *fc_label(const fc_expr *leaf, const char *name) {
    leaf = fc_or_missing(leaf);
    if (fc_failed(leaf) || !name) return leaf;
    const char *copy = fc_graph_copy(leaf->graph, name, strlen(name) + 1);
    if (!copy) return fc_no_node(NULL);
    /* In place, since plans know their inputs by identity. */
    ((fc_expr *)leaf)->label = copy;
    return leaf;
}

const fc_expr *fc_leaf_copy(fc_graph *graph, const fc_expr *leaf) {
    if (leaf->number) return number_leaf(graph, leaf->number, leaf->as.parameter_dtype);
    const fc_array_node *source = &leaf->as.array;
    if (fc_is_positions(leaf))
        return fc_positions(graph, leaf->shape, source->offset, source->view.strides);
    if (source->array) return fc_operand(graph, source->array);
    if (source->copied) return fc_scalar(graph, leaf->dtype, source->view.data);
    return fc_wrap_view(graph, &source->view);
}
