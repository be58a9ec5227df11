/* Masks: reductions of some elements alone, and `x[mask]`, whose length depends on the values. */
#ifndef FC_BROADCAST_MASKS_H
#define FC_BROADCAST_MASKS_H

#include "expr/graph.h"

/* What a tree says when a condition on its values fails as it is computed. */
typedef enum fc_requirement {
    FC_NEEDS_AN_ELEMENT,
    FC_NEEDS_A_NUMBER,
    FC_NEEDS_WEIGHT,
    FC_NEEDS_MONOTONIC_BINS,
    FC_NEEDS_FINITE_RANGE,
    FC_REQUIREMENT_COUNT
} fc_requirement;

/* `x`, which fails to compute unless `condition` is true everywhere. It broadcasts to `x`. */
const fc_expr *fc_provided(const fc_expr *x, const fc_expr *condition, fc_requirement requirement);

/* `x`, which gives `warning` unless `condition` is true everywhere: FC_WARNING_EMPTY_MEAN,
 * FC_WARNING_NO_FREEDOM or FC_WARNING_ALL_NAN. */
const fc_expr *fc_warned_unless(const fc_expr *x, const fc_expr *condition, unsigned warning);

/* The value that leaves a sum, a product, an extreme or a truth of `dtype` as it is. */
const fc_expr *fc_identity(fc_graph *graph, fc_reduction reduction, fc_dtype dtype);

/* How many elements of `mask` are true along the options' axes, in some integer dtype. */
const fc_expr *fc_count_true(const fc_expr *mask, fc_reduce_options options);

/* Reduces the elements of `x` at which `mask`, of the same shape, is true. Where there are none it
 * gives the identity, or NaN for an average. Both are pure. */
const fc_expr *fc_reduce_where(fc_reduction reduction, const fc_expr *x, const fc_expr *mask,
                               const fc_reduce_options *options);

/* Gives the values that `x` will have once some statements have run, in terms of the memory before
 * them, or NULL if it cannot. */
typedef struct fc_foresight {
    const fc_expr *(*foresee)(const void *statements, const fc_expr *x);
    const void *statements;
} fc_foresight;

/* Computes the scalar `length` now, and gives FC_TREE_COUNTED. It gives FC_TREE_UNCOUNTED and
 * leaves `*result` alone if the operands have no values yet, and 0 with `*fault` on a failure. */
unsigned fc_count_now(const fc_expr *length, ptrdiff_t *result, const fc_expr **fault);

/* `x[mask]`, for a bool mask of the shape of `x`. */
const fc_expr *fc_selection_of(const fc_expr *x, const fc_expr *mask);

/* From `f(x[mask], y[mask])` gives `f(x, y)`, and else NULL. `*mask` is the mask that it must have,
 * or NULL for any, and is then set. */
const fc_expr *fc_without_selection(const fc_expr *tree, const fc_expr **mask);

/* A reduction of a selection that needs neither its length nor its memory, or NULL. */
const fc_expr *fc_reduce_selection(fc_reduction reduction, const fc_expr *x,
                                   const fc_reduce_options *given);

#endif
