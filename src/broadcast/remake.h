/* Building a tree's calls again over other terms. A term is a leaf, a view or a reduction: unlike
 * fc_expr_rebuild, this looks into none of them and asks no style for an eager answer. */
#ifndef FC_BROADCAST_REMAKE_H
#define FC_BROADCAST_REMAKE_H

#include "expr/walk.h"

/* Lists the calls and terms of `tree`, or of its expansion. False when out of memory. */
bool fc_walk_terms(fc_walk *walk, fc_arena *arena, const fc_expr *tree, bool expand);

/* Whether `x` is the leaf of an fc_scalar. */
static inline bool fc_is_own_scalar(const fc_expr *x) {
    return x->kind == FC_EXPR_ARRAY && x->as.array.copied;
}

/* `replace` is asked for each term in the order of the walk, and never returns NULL. The calls of
 * an expansion come out dense; others keep their styles. */
const fc_expr *fc_remake(fc_graph *graph, const fc_walk *walk, bool expanded, fc_replacer *replace,
                         void *data);

#endif
