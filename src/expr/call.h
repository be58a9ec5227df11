/* Nodes for calls and reductions, made without asking any style. */
#ifndef FC_EXPR_CALL_H
#define FC_EXPR_CALL_H

#include "expr/graph.h"

/* The error node for a call that is malformed or has a failed operand, or else NULL. */
const fc_expr *fc_call_fault(const fc_call *call);

/* The name of the function, for messages. */
const char *fc_call_name(const fc_call *call);

/* The shape rule. The lengths live as long as the graph. */
fc_status fc_call_shape(const fc_call *call, unsigned rules, fc_shape *shape, fc_error *error);

/* Types a faultless call and makes its node, which has the dense style. `shape` is its result's. */
fc_expr *fc_call_node_new(const fc_call *call, fc_shape shape, fc_error *error);

/* All of the above, and never strict. */
const fc_expr *fc_plain_call(const fc_call *call);

/* NULL options reduce over every axis. */
const fc_expr *fc_plain_reduce(fc_reduction reduction, const fc_expr *x,
                               const fc_reduce_options *options);

#endif
