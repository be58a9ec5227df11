#include "disk/rewrite.h"

#include "fusecast/tree.h"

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
