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

void fc_node_expand(fc_expr *node, const fc_expr *expansion) {
    node->expansion = expansion;
    fc_count_below(node, expansion);
}
