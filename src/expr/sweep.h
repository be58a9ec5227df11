/* Nodes whose result is built up in memory by passes of its own, in C order. The engine holds it,
 * or builds it in the destination. None of these asks a style. */
#ifndef FC_EXPR_SWEEP_H
#define FC_EXPR_SWEEP_H

#include "expr/graph.h"

/* The parts end to end along `axis`, cast to `dtype`. Their other lengths are equal. */
const fc_expr *fc_join(const fc_expr *const *parts, size_t count, int axis, fc_dtype dtype);

/* The values of `x`, computed once. */
static inline const fc_expr *fc_held(const fc_expr *x) { return fc_join(&x, 1, 0, x->dtype); }

/* An expansion for a reduction of `x` that leaves a join in it unheld, or NULL. */
const fc_expr *fc_reduce_in_parts(const fc_reduction_node *how, const fc_expr *x, fc_shape result);

/* A sweep visits the elements of its streamed operands, in the shape of the first, and holds none.
 *
 *   op                   the result starts as   in memory           streamed
 *   FC_SWEEP_SCAN                                                   x
 *   FC_SWEEP_SELECT                                                 values, mask
 *   FC_SWEEP_SCATTER     its first operand                          values, indices, offsets
 *   FC_SWEEP_QUANTILES                          lines, fractions    the number of each line
 *   FC_SWEEP_SET         its first operand                          members; see kernels/sets.c
 *
 * A scan whose result has length 1 on its axis keeps the last value of each line. A scatter's
 * indices broadcast to its values, and count along its axis, or are bins if that is -1. Its
 * offsets, which may be left out, are positions that place each value along the other axes.
 *
 * The caller has given the operands the dtypes that the kernel takes. */
const fc_expr *fc_sweep(fc_sweep_node how, const fc_expr *const *operands, size_t count,
                        fc_dtype dtype, fc_shape shape);

static inline bool fc_sweep_has_start(fc_sweep_op op) {
    return op == FC_SWEEP_SCATTER || op == FC_SWEEP_SET;
}

/* The position of the first streamed operand. */
static inline size_t fc_first_streamed(fc_sweep_op op) {
    return op == FC_SWEEP_QUANTILES ? 2 : fc_sweep_has_start(op);
}

/* For the table of kinds. */
const char *fc_join_name(const fc_expr *node);
const char *fc_sweep_name(const fc_expr *node);
const fc_expr *fc_join_with(fc_graph *graph, const fc_expr *node, const fc_expr *const *operands);
const fc_expr *fc_sweep_with(fc_graph *graph, const fc_expr *node, const fc_expr *const *operands);

#endif
