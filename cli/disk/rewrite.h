/* Tools for replacing parts of a tree by arrays that are computed ahead of it. */
#ifndef CLI_DISK_REWRITE_H
#define CLI_DISK_REWRITE_H

#include "fusecast/expr.h"

/* Calls `change` on each distinct node, already rebuilt over its changed operands. Unlike
 * fc_expr_rebuild, it offers a view such as `x.T` itself, and not the `x` under it. */
typedef const fc_expr *node_change(const fc_expr *node, void *data);
const fc_expr *rewrite_tree(const fc_expr *tree, node_change *change, void *data);

/* An uninitialised array from the graph's allocator, or an error node. */
const fc_expr *new_leaf(fc_graph *graph, fc_dtype dtype, fc_shape shape, bool fortran);

/* Computes `tree` now, and returns a leaf with its values, or an error node. */
const fc_expr *computed(const fc_expr *tree, bool fortran);

#endif
