#include "expr/graph.h"

#include <string.h>

#include "core/context.h"

fc_graph *fc_graph_new(const fc_context *context) {
    return fc_graph_new_with(&(fc_graph_options){sizeof(fc_graph_options), .context = context});
}

fc_graph *fc_graph_new_with(const fc_graph_options *options) {
    if (!options) return fc_graph_new(NULL);
    const fc_context *context = fc_context_or_default(options->context);
    size_t bytes = options->buffer ? options->buffer_size : 0;
    fc_arena arena = fc_arena_over(options->buffer, bytes, &context->allocator);
    fc_graph *graph = FC_ARENA_NEW(&arena, fc_graph, 1);
    if (graph) *graph = (fc_graph){.arena = arena, .context = context, .rules = options->rules};
    return graph;
}

void fc_graph_free(fc_graph *graph) {
    if (!graph) return;
    for (fc_retained *entry = graph->retained; entry; entry = entry->next)
        fc_array_release(entry->array);
    fc_arena_free(&graph->arena);
}

const fc_context *fc_graph_context(const fc_graph *graph) {
    return graph ? graph->context : &fc_default_context;
}

unsigned fc_graph_rules(const fc_graph *graph) { return graph ? graph->rules : 0; }

void *fc_graph_allocate(fc_graph *graph, size_t bytes) {
    return graph ? fc_arena_take(&graph->arena, bytes) : NULL;
}

void *fc_graph_copy(fc_graph *graph, const void *memory, size_t bytes) {
    void *copy = fc_graph_allocate(graph, bytes);
    return copy && bytes ? memcpy(copy, memory, bytes) : copy;
}

static void count_below(fc_expr *node, const fc_expr *below) {
    node->size += below->size;
    if (node->size > node->id + 1) node->size = node->id + 1;
}

fc_expr *fc_node_new(fc_graph *graph, fc_expr_kind kind, const fc_expr *const *operands,
                     size_t count, size_t extra) {
    if (!graph || fc_visible_nodes(graph) >= FC_MAX_NODES) return NULL;
    size_t before_list = fc_round_up(sizeof(fc_expr) + extra, sizeof(fc_expr *));
    fc_expr *node = fc_arena_take(&graph->arena, before_list + count * sizeof(fc_expr *));
    if (!node) return NULL;
    const fc_expr **list = (const fc_expr **)((char *)node + before_list);

    /* Copying is quicker than the string instruction that compilers clear this much with. */
    static const fc_expr blank = {.size = 1, .elements = 1};
    *node = blank;
    node->graph = graph;
    node->kind = kind;
    node->id = graph->node_count++;
    node->operands = list;
    node->operand_count = count;
    for (size_t i = 0; i < count; i++) {
        list[i] = operands[i];
        node->facts |= operands[i]->facts;
        count_below(node, operands[i]);
    }
    return node;
}

void fc_node_expand(fc_expr *node, const fc_expr *expansion) {
    node->expansion = expansion;
    count_below(node, expansion);
}
