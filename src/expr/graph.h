/* Making nodes. */
#ifndef FC_EXPR_GRAPH_H
#define FC_EXPR_GRAPH_H

#include "expr/node.h"

static inline bool fc_failed(const fc_expr *x) { return x->kind == FC_EXPR_ERROR; }

/* A node of rank 0 and the dense style, followed by `extra` bytes for the caller. It has a copy of
 * the list of operands, and their facts. If it is NULL, return fc_no_node(graph). */
fc_expr *fc_node_new(fc_graph *graph, fc_expr_kind kind, const fc_expr *const *operands,
                     size_t count, size_t extra);

/* Says that `node` is computed as `expansion`, which was built before it. */
void fc_node_expand(fc_expr *node, const fc_expr *expansion);

/* The error for a graph that is out of memory or full. It needs no memory. */
const fc_expr *fc_no_node(const fc_graph *graph);

/* `x`, or an error node if it is NULL. */
const fc_expr *fc_or_missing(const fc_expr *x);

/* An error node with a formatted message. */
const fc_expr *fc_refuse(fc_graph *graph, fc_status status, const char *format, ...)
    FC_PRINTF(3, 4);

/* Error nodes that keep what was being attempted, for explain. */
const fc_expr *fc_refuse_call(const fc_call *call, const fc_error *error);
const fc_expr *fc_refuse_on(const fc_expr *x, const char *operation, const fc_error *error);

/* Copies a failure into `error`, which may be NULL, and returns its status. */
fc_status fc_report(const fc_failure *failure, fc_error *error);

/* A copy that lives as long as the graph, or NULL when out of memory. */
void *fc_graph_copy(fc_graph *graph, const void *memory, size_t bytes);

/* Keeps `array` until the graph is freed. False when out of memory. */
bool fc_graph_retain(fc_graph *graph, const fc_array *array);

#endif
