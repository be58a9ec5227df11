#include "broadcast/hooks.h"

void fc_graph_rewind(fc_graph *graph, const fc_graph *mark) {
    if (graph->arena.next == mark->arena.next) return;
    for (fc_retained *entry = graph->retained; entry != mark->retained; entry = entry->next)
        fc_array_release(entry->array);
    fc_arena_rewind(&graph->arena, mark->arena);
    *graph = *mark;
}
