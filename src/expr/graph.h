/* Making nodes. */
#ifndef FC_EXPR_GRAPH_H
#define FC_EXPR_GRAPH_H

#include "expr/node.h"

/* For a rare path with an fc_error on its stack, which the common path should not pay for. */
#define FC_OUT_OF_LINE __attribute__((noinline))

typedef struct fc_retained {
    struct fc_retained *next; /* retained earlier */
    fc_array *array;
} fc_retained;

static inline bool fc_failed(const fc_expr *x) { return x->kind == FC_EXPR_ERROR; }

/* The error for a graph that is NULL, out of memory or full. It needs no memory. */
const fc_expr *fc_no_node(const fc_graph *graph);

/* A node of rank 0 and the dense style, followed by `extra` bytes for the caller. It has a copy of
 * the list of operands, and their facts. If it is NULL, return fc_no_node(graph). */
fc_expr *fc_node_new(fc_graph *graph, fc_expr_kind kind, const fc_expr *const *operands,
                     size_t count, size_t extra);

/* Says that `node` is computed as `expansion`, which was built before it. */
void fc_node_expand(fc_expr *node, const fc_expr *expansion);

extern const fc_expr fc_missing_node;

/* `x`, or an error node if it is NULL. */
static inline const fc_expr *fc_or_missing(const fc_expr *x) { return x ? x : &fc_missing_node; }

/* An error node with a formatted message. */
const fc_expr *fc_refuse(fc_graph *graph, fc_status status, const char *format, ...)
    FC_PRINTF(3, 4);

/* Error nodes that keep what was being attempted, for explain. */
const fc_expr *fc_refuse_call(const fc_call *call, const fc_error *error);
const fc_expr *fc_refuse_on(const fc_expr *x, const char *operation, const fc_error *error);

/* `x`, which came from `maker`, the user's code, or an error node if it is not of `graph`. */
const fc_expr *fc_own_node(fc_graph *graph, const fc_expr *x, const char *maker);

/* Copies a failure into `error`, which may be NULL, and returns its status. */
fc_status fc_report(const fc_failure *failure, fc_error *error);

/* A copy that lives as long as the graph, or NULL when out of memory. */
void *fc_graph_copy(fc_graph *graph, const void *memory, size_t bytes);

/* A leaf for a checked view. It is its own base. NULL as for fc_node_new. */
fc_expr *fc_leaf_new(fc_graph *graph, const fc_view *view, ptrdiff_t elements);

fc_style fc_array_style(const fc_array *array);

/* A leaf that is no view, again in another graph. */
const fc_expr *fc_leaf_copy(fc_graph *graph, const fc_expr *leaf);

/* Around the building of an expansion, whose nodes do not count towards FC_MAX_NODES. */
static inline uint32_t fc_visible_nodes(const fc_graph *graph) {
    return graph->node_count - graph->hidden_count;
}
static inline void fc_hide_nodes_since(fc_graph *graph, uint32_t visible) {
    graph->hidden_count = graph->node_count - visible;
}

#endif
