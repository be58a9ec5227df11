/* Within one plan, plan/sharing.c sees that an impure value is computed once. This does the same
 * for loops that no one plan knows: those of a style, and the passes of a formula. */
#ifndef FC_BROADCAST_IMPURE_H
#define FC_BROADCAST_IMPURE_H

#include "core/config.h"
#include "expr/node.h"

/* Gives a leaf with the values of `x`, which is a part of tree number `tree`, or an error node. */
typedef const fc_expr *fc_holder(const fc_expr *x, size_t tree, void *data);

/* Each tree is a loop, as is each node that is no call. Every impure value that two loops need is
 * given to `hold`, operands first, and the trees are changed to read what that returns. */
fc_status fc_hold_shared_impure(const fc_expr **trees, size_t count, fc_holder *hold, void *data,
                                fc_error *error);

/* The same for a style's loops: the values are computed now, within the memory cap. */
fc_status fc_compute_shared_impure(const fc_expr **trees, size_t count, fc_error *error);

static inline fc_status fc_refuse_impure(fc_error *error) {
    return fc_fail(error, FC_ERROR_UNSUPPORTED, "materialize the impure call first");
}

/* For the calls that all firmware links, which has no room for the rewriter. It refuses trees that
 * may need it. */
static inline fc_status fc_settle_impure(const fc_expr **trees, size_t count, fc_error *error) {
    if (FC_ROOMY) return fc_compute_shared_impure(trees, count, error);
    size_t loops = 0;
    for (size_t i = 0; i < count; i++)
        if (trees[i]->facts & FC_TREE_IMPURE) loops += trees[i]->facts & FC_TREE_REDUCES ? 2 : 1;
    return loops < 2 ? FC_OK : fc_refuse_impure(error);
}

#endif
