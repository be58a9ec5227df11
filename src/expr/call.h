/* Nodes for calls and reductions, made without asking any style. */
#ifndef FC_EXPR_CALL_H
#define FC_EXPR_CALL_H

#include "expr/graph.h"

/* The error node for a call that is malformed or has a failed operand, or else NULL. */
const fc_expr *fc_call_fault(const fc_call *call);

/* The name of the function, for messages. */
const char *fc_call_name(const fc_call *call);

/* The shape rule, for a faultless call. The lengths live as long as the graph. */
fc_status fc_call_shape(const fc_call *call, unsigned rules, fc_shape *shape, fc_error *error);

/* The node of a faultless call. `shape`, unless NULL, is a style's and replaces the shape rule. */
const fc_expr *fc_styled_call(const fc_call *call, fc_style style, const fc_shape *shape);

/* A short cut for dense arithmetic in one dtype, where one operand has the result's shape. It gives
 * NULL for anything else, faults included. `operands` is not NULL. */
const fc_expr *fc_quick_call(fc_op op, const fc_expr *const *operands, size_t count);

/* The node of a faultless call on weak numbers alone. */
const fc_expr *fc_weak_call(const fc_call *call);

/* ---- For expansions and views. These check their operands, are dense, and are never strict. ----
 */

const fc_expr *fc_plain_call(const fc_call *call);
/* The same, but it is given no expansion. */
const fc_expr *fc_literal_call(const fc_call *call);
const fc_expr *fc_unary(fc_op op, const fc_expr *x);
const fc_expr *fc_binary(fc_op op, const fc_expr *x, const fc_expr *y);
/* `x` as a node of `dtype` that is not weak; itself if it already is one. */
const fc_expr *fc_as(const fc_expr *x, fc_dtype dtype);

static inline uint32_t fc_all_axes(int rank) { return rank ? UINT32_MAX >> (32 - rank) : 0; }

/* NULL options reduce over every axis. */
const fc_expr *fc_plain_reduce(fc_reduction reduction, const fc_expr *x,
                               const fc_reduce_options *options);

/* The same call or reduction as `node`, as a value. */
fc_call fc_call_of(const fc_expr *node);
fc_reduce_options fc_reduce_options_of(const fc_expr *node);

#endif
