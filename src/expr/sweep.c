#include "expr/sweep.h"

#include "core/dtype.h"
#include "core/shape.h"
#include "expr/kinds.h"
#include "expr/lookup.h"

static const fc_expr *operand_fault(const fc_expr *const *operands, size_t count,
                                    const char *operation) {
    const fc_expr *fault = NULL;
    for (size_t i = 0; i < count && !fault; i++)
        fault = fc_whole_operand_fault(operands[i], operation);
    return fault;
}

/* NULL with `*fault` set. */
static fc_expr *held_node(fc_expr_kind kind, const fc_expr *const *operands, size_t count,
                          fc_dtype dtype, fc_shape shape, const fc_expr **fault) {
    fc_graph *graph = operands[0]->graph;
    fc_error error;
    ptrdiff_t elements;
    if (fc_check_shape(shape, fc_item_size(dtype), &elements, &error)) {
        *fault = fc_error_node(graph, &error);
        return NULL;
    }
    fc_expr *node =
        fc_node_new(graph, kind, operands, count, (size_t)shape.rank * sizeof(ptrdiff_t));
    *fault = fc_no_node(graph);
    if (!node) return NULL;
    ptrdiff_t *lengths = (ptrdiff_t *)(node + 1);
    for (int axis = 0; axis < shape.rank; axis++) lengths[axis] = shape.lengths[axis];
    node->dtype = dtype;
    node->shape = (fc_shape){shape.rank, lengths};
    node->elements = elements;
    node->style.rank = shape.rank;
    node->facts = (node->facts & ~(unsigned)(FC_TREE_VIEWED | FC_TREE_PERMUTED)) | FC_TREE_REDUCES;
    return node;
}

/* ---- Joins ---- */

const char *fc_join_name(const fc_expr *node) {
    return node->operand_count == 1 ? "copy" : "concatenate";
}

const fc_expr *fc_join(const fc_expr *const *parts, size_t count, int axis, fc_dtype dtype) {
    const fc_expr *fault = operand_fault(parts, count, "concatenate");
    if (fault) return fault;
    fc_shape first = parts[0]->shape;
    ptrdiff_t lengths[FC_CONFIG_RANK];
    for (int i = 0; i < first.rank; i++) lengths[i] = first.lengths[i];
    for (size_t k = 1; k < count; k++) {
        fc_shape shape = parts[k]->shape;
        bool fits = shape.rank == first.rank && axis < first.rank;
        for (int i = 0; fits && i < first.rank; i++)
            fits = i == axis ? !__builtin_add_overflow(lengths[i], shape.lengths[i], &lengths[i])
                             : shape.lengths[i] == first.lengths[i];
        if (!fits)
            return fc_refuse(parts[0]->graph, FC_ERROR_SHAPE,
                             "cannot join %s and %s along axis %d: their other axes must be equal",
                             FC_SHAPE_TEXT(first), FC_SHAPE_TEXT(shape), axis);
    }
    fc_expr *node =
        held_node(FC_EXPR_JOIN, parts, count, dtype, (fc_shape){first.rank, lengths}, &fault);
    if (node) node->as.join_axis = axis;
    return node ? node : fault;
}

/* The dtype and the lengths of the result were worked out from the operands that it had. */
static const fc_expr *change_fault(const fc_expr *node, const fc_expr *const *operands) {
    for (size_t i = 0; i < node->operand_count; i++) {
        const fc_expr *old = node->operands[i];
        if (operands[i]->dtype != old->dtype || !fc_same_shape(operands[i]->shape, old->shape))
            return fc_refuse(operands[i]->graph, FC_ERROR_SHAPE,
                             "rewrite: an operand of %s must stay %s %s",
                             fc_kinds[node->kind].name(node), fc_dtype_name(old->dtype),
                             FC_SHAPE_TEXT(old->shape));
    }
    return NULL;
}

const fc_expr *fc_join_with(fc_graph *graph, const fc_expr *node, const fc_expr *const *operands) {
    (void)graph;
    const fc_expr *fault = change_fault(node, operands);
    return fault ? fault : fc_join(operands, node->operand_count, node->as.join_axis, node->dtype);
}

/* ---- Sweeps ---- */

const char *fc_sweep_name(const fc_expr *node) { return node->as.sweep.name; }

const fc_expr *fc_sweep(fc_sweep_node how, const fc_expr *const *operands, size_t count,
                        fc_dtype dtype, fc_shape shape) {
    const fc_expr *fault = operand_fault(operands, count, how.name);
    fc_expr *node = fault ? NULL : held_node(FC_EXPR_SWEEP, operands, count, dtype, shape, &fault);
    if (!node) return fault;
    node->as.sweep = how;
    node->facts |= how.length_facts;
    return node;
}

static bool are_same_positions(const fc_expr *a, const fc_expr *b) {
    bool same = fc_is_positions(b) && a->as.array.offset == b->as.array.offset;
    for (int axis = 0; same && axis < a->shape.rank; axis++)
        same = a->as.array.view.strides[axis] == b->as.array.view.strides[axis];
    return same;
}

const fc_expr *fc_sweep_with(fc_graph *graph, const fc_expr *node, const fc_expr *const *operands) {
    (void)graph;
    const fc_expr *fault = change_fault(node, operands);
    if (!fault && node->operand_count == 4 && !are_same_positions(node->operands[3], operands[3]))
        fault = fc_refuse(operands[0]->graph, FC_ERROR_VALUE,
                          "rewrite: the offsets of a scatter must stay as they are");
    return fault
               ? fault
               : fc_sweep(node->as.sweep, operands, node->operand_count, node->dtype, node->shape);
}
