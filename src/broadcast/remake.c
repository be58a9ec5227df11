#include "broadcast/remake.h"

#include "expr/call.h"

static bool is_reduction(const fc_expr *node, const void *data) {
    (void)data;
    return node->kind == FC_EXPR_REDUCTION;
}

bool fc_walk_terms(fc_walk *walk, fc_arena *arena, const fc_expr *tree, bool expand) {
    return fc_walk_trees(walk, arena, &tree, 1,
                         &(fc_walk_options){.expand = expand, .stops_at = is_reduction});
}

/* An exponent and a number of decimals mean something else once they are no longer scalars. */
static bool needs_scalar(const fc_call *call, size_t operand) {
    const fc_expr *x = call->operands[operand];
    return operand == 1 && (call->op == FC_POWER || call->op == FC_ROUND) && fc_is_own_scalar(x) &&
           x->graph == call->graph;
}

static const fc_expr *remake_call(fc_graph *graph, const fc_walk *walk, bool expanded,
                                  const fc_expr *node, const fc_expr *const *results) {
    const fc_expr **operands = fc_graph_allocate(graph, node->operand_count * sizeof(fc_expr *));
    if (!operands) return fc_no_node(graph);
    fc_call call = fc_call_of(node);
    call.graph = graph;
    for (size_t i = 0; i < call.count; i++) {
        const fc_expr *x = expanded ? fc_expanded(call.operands[i]) : call.operands[i];
        operands[i] = needs_scalar(&call, i) ? x : results[fc_walk_position(walk, x)];
    }
    call.operands = operands;
    return expanded ? fc_plain_call(&call) : fc_default_broadcasted(node->style, &call);
}

const fc_expr *fc_remake(fc_graph *graph, const fc_walk *walk, bool expanded, fc_replacer *replace,
                         void *data) {
    const fc_expr **results = fc_graph_allocate(graph, walk->count * sizeof(fc_expr *));
    if (!results) return fc_no_node(graph);
    for (uint32_t i = 0; i < walk->count; i++) {
        const fc_expr *node = walk->nodes[i];
        results[i] = node->kind == FC_EXPR_CALL ? remake_call(graph, walk, expanded, node, results)
                                                : replace(node, data);
        if (fc_failed(results[i])) return results[i];
    }
    return results[walk->count - 1];
}
