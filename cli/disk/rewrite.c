#include "disk/rewrite.h"

#include <search.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "fusecast/tree.h"

typedef struct rewrite {
    node_change *change;
    void *data;
    void *replacements; /* a search tree of them */
    const fc_expr *last;
} rewrite;

typedef struct replacement {
    const fc_expr *node, *by;
} replacement;

static int compare_nodes(const void *left, const void *right) {
    uintptr_t a = (uintptr_t)((const replacement *)left)->node;
    uintptr_t b = (uintptr_t)((const replacement *)right)->node;
    return (a > b) - (a < b);
}

static const fc_expr *replacement_of(const rewrite *work, const fc_expr *node) {
    replacement key = {node, NULL};
    replacement *const *found = tfind(&key, &work->replacements, compare_nodes);
    return found ? (*found)->by : node;
}

static const fc_expr *rebuild_node(const rewrite *work, const fc_expr *node) {
    size_t count = fc_expr_operand_count(node);
    const fc_expr **operands =
        must_have(fc_graph_allocate(fc_expr_graph(node), (count + 1) * sizeof *operands));
    bool changed = false;
    for (size_t i = 0; i < count; i++) {
        operands[i] = replacement_of(work, fc_expr_operand(node, i));
        changed |= operands[i] != fc_expr_operand(node, i);
    }
    if (!changed) return node;
    fc_call call;
    if (fc_expr_call(node, &call)) {
        call.operands = operands;
        return fc_broadcasted(&call);
    }
    fc_reduction reduction = FC_SUM;
    fc_reduce_options options = {.size = sizeof options};
    fc_expr_reduction(node, &reduction, &options);
    return fc_reduce(reduction, operands[0], &options);
}

static fc_status rewrite_node(const fc_expr *node, void *data) {
    rewrite *work = data;
    work->last = work->change(rebuild_node(work, node), work->data);
    if (work->last != node) {
        replacement *entry = must_have(malloc(sizeof *entry));
        *entry = (replacement){node, work->last};
        must_have(tsearch(entry, &work->replacements, compare_nodes));
    }
    return fc_expr_status(work->last, NULL);
}

const fc_expr *rewrite_tree(const fc_expr *tree, node_change *change, void *data) {
    if (fc_expr_status(tree, NULL) != FC_OK) return tree;
    rewrite work = {change, data, NULL, tree};
    fc_error error;
    fc_status status = fc_expr_walk(tree, rewrite_node, &work, &error);
    tdestroy(work.replacements, free);
    bool walk_failed = status != FC_OK && fc_expr_status(work.last, NULL) == FC_OK;
    return walk_failed ? fc_error_node(fc_expr_graph(tree), &error) : work.last;
}

const fc_expr *new_leaf(fc_graph *graph, fc_dtype dtype, fc_shape shape, bool fortran) {
    ptrdiff_t lengths[FC_MAX_RANK];
    for (int axis = 0; axis < shape.rank; axis++)
        lengths[axis] = shape.lengths[fortran ? shape.rank - 1 - axis : axis];
    fc_error error;
    fc_array *array =
        fc_array_empty(fc_graph_context(graph), dtype, (fc_shape){shape.rank, lengths}, &error);
    const fc_expr *leaf = array ? fc_operand(graph, array) : fc_error_node(graph, &error);
    fc_array_release(array);
    return fortran ? fc_transpose(leaf, NULL) : leaf;
}

const fc_expr *computed(const fc_expr *tree, bool fortran) {
    if (fc_expr_status(tree, NULL) != FC_OK) return tree;
    fc_graph *graph = fc_expr_graph(tree);
    const fc_expr *leaf = new_leaf(graph, fc_expr_dtype(tree), fc_expr_shape(tree), fortran);
    fc_error error;
    return fc_assign(leaf, tree, &error) == FC_OK ? leaf : fc_error_node(graph, &error);
}
