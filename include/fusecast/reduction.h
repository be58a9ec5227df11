/* Reducing an operand piece by piece, for one that is never in memory whole or that has gaps.
 *
 *   fc_reduction_state state = fc_reduction_start(node);
 *   for each piece:
 *       state = fc_reduction_add(state, piece, corner);
 *       compute state.value, state.extra and state.residue, and put their leaves in their place;
 *   result = fc_reduction_finish(state);
 *
 * These only build lazy trees, so the caller says when and where a state is computed. A failure is
 * an error node in `value`. Pieces may come in any order. They span the same part of the axes that
 * are not reduced, and tile those that are. */
#ifndef FUSECAST_REDUCTION_H
#define FUSECAST_REDUCTION_H

#include "fusecast/expr.h"

FC_BEGIN_DECLS

typedef struct fc_reduction_state {
    /* Says what is computed. Its operand needs no data, and may be of another graph. */
    const fc_expr *reduction;
    ptrdiff_t count; /* the elements that have gone into each result */
    /* Both have the pieces' shape, with length 1 on the reduced axes, and are NULL while `count` is
     * 0. Sums, products and averages of floats are in double precision.
     *
     *   reduction        value           extra
     *   var, std         the mean        the sum of squared distances from it
     *   argmin, argmax   the extreme     its position
     *   mean             the sum         NULL
     *   any other        its own result  NULL */
    const fc_expr *value, *extra;
    /* For var and std, what rounding took from the mean, which counts where values lie far from
     * zero. NULL stands for 0. */
    const fc_expr *residue;
} fc_reduction_state;

/* The state before any piece. `var` and `std` with an integer dtype cannot be computed in one
 * reading, and give FC_ERROR_UNSUPPORTED. */
FC_API fc_reduction_state fc_reduction_start(const fc_expr *reduction);

/* `piece` is a box of the operand, with its rank and dtype. `corner` is the index of its first
 * element in the operand, or NULL for zeros; only argmin and argmax read it. */
FC_API fc_reduction_state fc_reduction_add(fc_reduction_state state, const fc_expr *piece,
                                           const ptrdiff_t *corner);

/* The state of the pieces of both, whose trees are of one graph. */
FC_API fc_reduction_state fc_reduction_merge(fc_reduction_state a, fc_reduction_state b);

/* The result for the pieces so far, with the reduction's dtype and its `keepdims`. */
FC_API const fc_expr *fc_reduction_finish(fc_reduction_state state);

FC_END_DECLS

#endif
