/* A tree as one function of its leaves. The engine computes the tree itself, as the expansion of
 * the call. The function's own kernel serves when it is applied to other operands. */
#include "broadcast/rewrite.h"
#include "core/context.h"
#include "expr/call.h"
#include "expr/walk.h"

typedef struct flat_function {
    fc_function function;
    fc_signature signature;
    const fc_expr *tree;
    fc_dtype operands[];
} flat_function;

static bool is_argument(const fc_expr *node) {
    return node->kind != FC_EXPR_CALL && node->kind != FC_EXPR_NUMBER && !fc_is_own_scalar(node);
}

static bool ends_function(const fc_expr *node, const void *data) {
    (void)data;
    return node->kind != FC_EXPR_CALL;
}

typedef struct block {
    fc_graph *graph;
    fc_shape shape;
    const void *const *next_operand;
} block;

static const fc_expr *block_term(const fc_expr *term, void *data) {
    block *b = data;
    if (!is_argument(term)) return NULL;
    return fc_wrap_const(b->graph, term->dtype, *b->next_operand++, b->shape);
}

static fc_status compute_block(ptrdiff_t count, void *results, const void *const *operands,
                               void *data, fc_error *error) {
    const flat_function *flat = data;
    char buffer[FC_WALK_BYTES];
    fc_graph_options options = {sizeof options, flat->tree->graph->context, .buffer = buffer,
                                .buffer_size = sizeof buffer};
    block b = {fc_graph_new_with(&options), {1, &count}, operands};
    fc_rewrite_options over_block = {sizeof over_block, fc_is_no_call, block_term, .data = &b,
                                     .styles = FC_DROP_STYLES};
    const fc_expr *tree = fc_rewrite_expanded(b.graph, flat->tree, &over_block);
    fc_status status =
        fc_default_copyto(fc_wrap(b.graph, flat->signature.result, results, b.shape), tree, error);
    fc_graph_free(b.graph);
    return status;
}

static bool calls_flat_kernel(const fc_expr *node) {
    return node->kind == FC_EXPR_CALL && node->as.call.op == FC_USER_FUNCTION &&
           node->as.call.signature->block == compute_block;
}

static const fc_expr *flat_call(const fc_expr *tree, flat_function *flat,
                                const fc_expr *const *arguments, size_t count) {
    flat->signature = (fc_signature){tree->dtype, flat->operands, .block = compute_block};
    flat->function =
        (fc_function){sizeof(fc_function), "flattened", (int)count, tree->facts & FC_TREE_IMPURE,
                      &flat->signature,    1,           flat};
    fc_expr *node = fc_node_new(tree->graph, FC_EXPR_CALL, arguments, count, 0);
    if (!node) return fc_no_node(tree->graph);
    node->dtype = tree->dtype;
    node->facts = tree->facts;
    node->shape = tree->shape;
    node->elements = tree->elements;
    node->style = tree->style;
    node->as.call = (fc_call_node){FC_USER_FUNCTION, tree->dtype,      flat->operands,
                                   &flat->function,  &flat->signature, node->id};
    fc_node_expand(node, tree);
    return node;
}

const fc_expr *fc_expr_flatten(const fc_expr *tree) {
    tree = fc_or_missing(tree);
    if (fc_failed(tree) || tree->number) return tree;
    fc_graph *graph = tree->graph;
    fc_walk walk;
    fc_walk_options options = {.expand = true, .stops_at = ends_function};
    if (!fc_walk_trees(&walk, &graph->arena, &tree, 1, &options)) return fc_no_node(graph);
    flat_function *flat = fc_graph_allocate(graph, sizeof *flat + walk.count * sizeof(fc_dtype));
    const fc_expr **arguments = fc_graph_allocate(graph, walk.count * sizeof(fc_expr *));
    if (!flat || !arguments) return fc_no_node(graph);

    flat->tree = tree;
    size_t count = 0;
    for (uint32_t i = 0; i < walk.count; i++) {
        const fc_expr *node = walk.nodes[i];
        /* Each kernel within a kernel would take another engine's worth of stack. */
        if (calls_flat_kernel(node))
            return fc_refuse(graph, FC_ERROR_LIMIT,
                             "cannot flatten a tree that was flattened and then viewed or rebuilt");
        if (!is_argument(node)) continue;
        flat->operands[count] = node->dtype;
        arguments[count++] = node;
    }
    return flat_call(tree, flat, arguments, count);
}
