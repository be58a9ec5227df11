#include "formula/foresight.h"

#include "broadcast/check.h"
#include "broadcast/hooks.h"
#include "core/context.h"
#include "plan/plan.h"

static bool is_styled(const fc_assignment *assignments, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const fc_expr *destination = assignments[i].destination;
        if (assignments[i].source->style.type || destination->style.type ||
            fc_leaf_type(destination))
            return true;
    }
    return false;
}

fc_status fc_check_in_style(const fc_assignment *assignments, size_t count, fc_error *error) {
    fc_status status = FC_OK;
    for (size_t i = 0; i < count && !status; i++) status = fc_check_nodes(&assignments[i], error);
    if (status != FC_OK) return status;
    if (!is_styled(assignments, count)) return fc_check_assignments(assignments, count, error);

    fc_graph *graph = assignments->source->graph;
    const fc_graph mark = *graph;
    fc_assignment *aligned = FC_ARENA_NEW(&graph->arena, fc_assignment, count);
    if (!aligned) return fc_out_of_memory(error);
    for (size_t i = 0; i < count && !status; i++) {
        fc_style winner;
        aligned[i] = assignments[i];
        status = fc_align_assignment(&aligned[i], &winner, error);
        if (status == FC_OK && !fc_has_own_loop(winner, aligned[i].destination))
            status = fc_check_assignments(&aligned[i], 1, error);
    }
    if (status == FC_OK) status = fc_check_styled_assignments(aligned, count, error);
    fc_graph_rewind(graph, &mark);
    return status;
}

fc_status fc_check_plan(const fc_assignment *assignments, size_t count, fc_error *error) {
    /* A style's own loop cannot be asked in advance. */
    if (is_styled(assignments, count)) return FC_OK;
    char buffer[FC_CONFIG_PLAN_BYTES];
    fc_arena arena =
        fc_arena_over(buffer, sizeof buffer, &assignments->source->graph->context->allocator);
    fc_engine_plan plan;
    fc_status status = fc_plan_assignments(
        &plan, &(fc_plan_request){.assignments = assignments, .count = count}, &arena, error);
    fc_arena_free(&arena);
    return status;
}
