#ifndef FC_BROADCAST_REWRITE_H
#define FC_BROADCAST_REWRITE_H

#include "expr/graph.h"

/* fc_expr_rewrite on what the engine computes: each node's expansion stands in its place. */
const fc_expr *fc_rewrite_expanded(fc_graph *graph, const fc_expr *tree,
                                   const fc_rewrite_options *options);

/* For `stops_at`: leaves only the element-wise calls at the top of a tree to be made again. */
bool fc_is_no_call(const fc_expr *node, void *data);

/* Whether `x` is the leaf of an fc_scalar. */
static inline bool fc_is_own_scalar(const fc_expr *x) {
    return x->kind == FC_EXPR_ARRAY && x->as.array.copied;
}

#endif
