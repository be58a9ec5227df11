/* Tools for replacing parts of a tree by arrays that are computed ahead of it. */
#ifndef CLI_DISK_REWRITE_H
#define CLI_DISK_REWRITE_H

#include "fusecast/expr.h"

/* An uninitialised array from the graph's allocator, or an error node. */
const fc_expr *new_leaf(fc_graph *graph, fc_dtype dtype, fc_shape shape, bool fortran);

/* Computes `tree` now, and returns a leaf with its values, or an error node. */
const fc_expr *computed(const fc_expr *tree, bool fortran);

#endif
