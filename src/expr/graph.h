/* Making nodes. */
#ifndef FC_EXPR_GRAPH_H
#define FC_EXPR_GRAPH_H

#include "expr/node.h"

/* For a rare path with an fc_error on its stack, which the common path should not pay for. */
#define FC_OUT_OF_LINE __attribute__((noinline))

/* Whether to have the short cuts that build the commonest nodes sooner. */
#ifdef __OPTIMIZE_SIZE__
#define FC_SHORT_CUTS false
#define FC_HOT inline
#else
#define FC_SHORT_CUTS true
#define FC_HOT inline __attribute__((always_inline))
#endif

typedef struct fc_retained {
    struct fc_retained *next; /* retained earlier */
    fc_array *array;
} fc_retained;

static inline bool fc_failed(const fc_expr *x) { return x->kind == FC_EXPR_ERROR; }

/* The error for a graph that is NULL, out of memory or full. It needs no memory. */
const fc_expr *fc_no_node(const fc_graph *graph);

/* Around the building of an expansion, whose nodes do not count towards FC_MAX_NODES. */
static inline uint32_t fc_visible_nodes(const fc_graph *graph) {
    return graph->node_count - graph->hidden_count;
}
static inline void fc_hide_nodes_since(fc_graph *graph, uint32_t visible) {
    graph->hidden_count = graph->node_count - visible;
}

static inline void fc_count_below(fc_expr *node, const fc_expr *below) {
    uint32_t size = node->size + below->size;
    node->size = size <= node->id ? size : node->id + 1;
}

/* A node of rank 0 and the dense style, followed by `extra` bytes for the caller, who also sets
 * `as`. It has a copy of the list of operands, and their facts. If it is NULL, return
 * fc_no_node(graph). */
static FC_HOT fc_expr *fc_node_new(fc_graph *graph, fc_expr_kind kind,
                                   const fc_expr *const *operands, size_t count, size_t extra) {
    if (!graph || fc_visible_nodes(graph) >= FC_MAX_NODES) return NULL;
    size_t before_list = fc_round_up(sizeof(fc_expr) + extra, sizeof(fc_expr *));
    fc_expr *node = fc_arena_take(&graph->arena, before_list + count * sizeof(fc_expr *));
    if (!node) return NULL;
    const fc_expr **list = (const fc_expr **)((char *)node + before_list);

    /* Field by field: compilers clear a struct of this size with a slow string instruction. */
    node->graph = graph;
    node->kind = kind;
    node->dtype = FC_NO_DTYPE;
    node->id = graph->node_count++;
    node->size = 1;
    node->facts = 0;
    node->restyled = false;
    node->shape = FC_SCALAR_SHAPE;
    node->elements = 1;
    node->style = (fc_style){0};
    node->label = NULL;
    node->operands = list;
    node->operand_count = count;
    node->number = NULL;
    node->expansion = NULL;
    for (size_t i = 0; i < count; i++) {
        list[i] = operands[i];
        node->facts |= operands[i]->facts;
        fc_count_below(node, operands[i]);
    }
    return node;
}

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

/* Whether `x` is made of numbers alone, weak or not, so that its value is known now. */
bool fc_is_fixed(const fc_expr *x);

fc_style fc_array_style(const fc_array *array);

/* A leaf that is no view, again in another graph. */
const fc_expr *fc_leaf_copy(fc_graph *graph, const fc_expr *leaf);

#endif
